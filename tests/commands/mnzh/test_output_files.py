"""Where mnzh's commands write, and how they end after an accident."""

import json
import os
import shlex
import shutil
import signal
import stat
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh.cli.main import main
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.muse.align import AlignOptions, align
from fairseq_xlm_mnzh.muse.vectors import Vectors
from fairseq_xlm_mnzh.storage.atomic_writes import Swap
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint, replace_record
from fairseq_xlm_mnzh.storage.output_record import RECORD
from fairseq_xlm_mnzh.storage.outputs import output_entries, owning
from fairseq_xlm_mnzh.training.report.page import write_report
from running import COLD, REPOSITORY, refusal, run

STORED = REPOSITORY / "tests/stored/version-1"
EXPECTED = json.loads((STORED / "model.jsonl").read_text().split("\n")[0])["text"] + "\n"
TRANSLATE = ["mnzh", "translate", "--model", "model"]
ALIGN = ["mnzh", "align", "--source", "a.vec", "--target", "b.vec", "--dictionary", "words.txt", "--refinements", 0]


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working directory with an input for each command."""
    monkeypatch.chdir(tmp_path)
    for name in ("model", "bin"):
        shutil.copytree(STORED / name, name)
    Path("run/mt").mkdir(parents=True)
    Path("run/mt/train.log").write_text("a log\n")
    for name in ("checkpoint1.pt", "checkpoint_last.pt"):
        shutil.copy(STORED / "checkpoint_last.pt", Path("run/mt", name))
    toy.write_lines(Path("a.txt"), (STORED / "sources.txt").read_text().split("\n")[:1])
    toy.write_lines(Path("names.mn"), toy.WORDS_MN[:3])
    toy.write_lines(Path("names.zh"), toy.WORDS_ZH[:3])
    toy.write_lines(Path("words.txt"), [f"a{row} b{row}" for row in range(20)])
    for side in "ab":
        matrix = np.random.default_rng(0).normal(size=(30, 4))
        Vectors([f"{side}{row}" for row in range(30)], matrix).write(Path(f"{side}.vec"))
    return tmp_path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def shell(line):
    return ["bash", "-o", "pipefail", "-c", line]


@pytest.mark.parametrize(
    "line",
    [
        "mnzh translate --model model a.txt --out a.txt",
        "mnzh translate --model model --out a.txt < a.txt",
        "mnzh translate --model model a.txt >> a.txt",
        "mnzh translate --model model a.txt --glossary mn,zh=names --out names.zh",
        "mnzh translate --model model a.txt --out model/glossary-1.tsv",
        "mnzh translate --model run/mt --data bin a.txt --out run/mt/checkpoint_last.pt",
        "mnzh normalize --lang mn a.txt >> a.txt",
        "mnzh average run/mt --last 1 --out run/mt/checkpoint_last.pt",
        "mnzh report run --out run/mt/train.log",
        "mnzh train-segmenter --lang mn --raw a.txt --out a.txt",
    ],
)
def test_no_command_writes_over_its_input(here, line):
    before = snapshot(here)
    assert "an input of this command" in refusal(*shell(line), cwd=here)
    assert snapshot(here) == before


@pytest.mark.parametrize(
    "command",
    [
        [*TRANSLATE, "a.txt"],
        ["mnzh", "average", "run/mt"],
        ["mnzh", "report", "run"],
        ["mnzh", "train-segmenter", "--lang", "mn", "--raw", "a.txt"],
        ALIGN,
    ],
    ids=lambda command: command[1],
)
def test_every_command_leaves_an_output_that_is_in_use(here, command):
    with owning(here / "out"):
        assert refusal(*command, "--out", "out", cwd=here).startswith("out is already in use")
    assert not Path("out").exists()


def test_a_translation_goes_through_a_link_into_a_private_file(here):
    Path("model/private.txt").touch(0o600)
    Path("link").symlink_to("model/private.txt")
    run(*TRANSLATE, "a.txt", "--out", "link", cwd=here)
    assert Path("link").is_symlink()
    assert (Path("link").read_text(), stat.S_IMODE(Path("link").stat().st_mode)) == (EXPECTED, 0o600)


def test_a_translation_goes_through_a_fifo_and_is_appended_through_standard_output(here):
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    run(*TRANSLATE, "a.txt", "--out", "fifo", cwd=here)
    assert os.read(reader, 10_000).decode() == EXPECTED
    os.close(reader)
    assert Path("fifo").is_fifo()

    Path("log").write_text("earlier\n")
    Path("stdout").symlink_to("/dev/fd/1")  # as /dev/stdout is, which a fault run as root could replace
    run(*shell("mnzh translate --model model a.txt --out stdout >> log"), cwd=here)
    assert Path("log").read_text() == f"earlier\n{EXPECTED}"


def test_an_average_can_be_piped_and_ignores_tuning(here):
    tuned = Path("run/mt/checkpoint_last.pt")
    replace_record(tuned, replace(read_checkpoint(tuned).record, length_penalties={"mn-zh": 1.75}))
    run(*shell(f"mnzh average run/mt/checkpoint1.pt {tuned} --out /dev/fd/1 | cat > mean.pt"), cwd=here)
    assert read_checkpoint("mean.pt").record == read_checkpoint(tuned).record
    assert b"the average of" not in Path("mean.pt").read_bytes()


def test_a_full_disk_leaves_the_earlier_average(here):
    Path("mean.pt").write_text("earlier")
    before = snapshot(here)
    command = shell("ulimit -f 50; mnzh average run/mt --out mean.pt")
    assert refusal(*command, cwd=here, env=COLD).startswith("mean.pt could not be written")
    assert snapshot(here) == before


def test_align_replaces_its_own_files_and_no_others(here):
    options = AlignOptions(Path(), source=Path("a.vec"), target=Path("b.vec"), dictionary="words.txt", refinements=0)
    align(replace(options, max_words=25))
    run(*ALIGN, "--out", ".", cwd=here)
    assert Path("source.vec").read_text().startswith("30 4\n")

    with pytest.raises(UserError, match=r"this command's input source\.vec"):
        align(replace(options, source=Path("source.vec")))
    Path("target.vec").write_text("mine")
    with pytest.raises(UserError, match=r"target\.vec has been changed"):
        align(options)
    Path(RECORD).unlink()
    with pytest.raises(UserError, match=r"is not a file that we wrote.* target\.vec"):
        align(options)


def test_align_leaves_the_report_of_prepare(here):
    with output_entries(Path("data"), ["report.json"]) as scratch:
        (scratch / "report.json").write_text('{"corpora": []}')
    assert refusal(*ALIGN, "--out", "data", cwd=here).startswith("data/report.json is not an alignment's")


def test_report_replaces_its_own_page_but_not_a_users(here):
    page = Path("run/report.html")
    write_report(Path("run"), page)
    Path("run/mt").rename("run/second-stage")
    assert main(["report", "run"]) == 0
    assert "second-stage" in page.read_text()
    page.write_text("<p>mine</p>")
    assert "is not a file that we wrote" in refusal("mnzh", "report", "run", cwd=here)
    assert page.read_text() == "<p>mine</p>"


def test_a_model_is_found_after_a_kill_in_the_middle_of_its_replacement(here):
    if not (child := os.fork()):
        rename = Path.rename
        Path.rename = lambda path, target: (rename(path, target), os._exit(0))
        with Swap.of_folder(Path("model").resolve()).replacing(["model"]) as new:
            (new / "model").mkdir()
    os.waitpid(child, 0)
    assert not Path("model").exists()
    assert run(*TRANSLATE, "a.txt", cwd=here).stdout == EXPECTED


@pytest.mark.parametrize(
    ("options", "message"),
    [("--out .", "is a folder"), ("--lenpen 1000", "from -10 to 10"), ("--lenpen nan", "from -10 to 10")],
)
def test_a_hurried_option_gets_one_message(here, options, message):
    assert message in refusal(*TRANSLATE, "a.txt", *shlex.split(options), cwd=here)


def test_a_size_beyond_any_memory_gets_one_message_and_an_idle_option_a_warning(here):
    flags = ["--method", "adversarial", "--discriminator-width", 10**17, "--dim", 8]
    result = run(*ALIGN[:6], *flags, "--out", "out", cwd=here, check=False)
    warning, error = result.stderr.splitlines()[0], result.stderr.splitlines()[-1]
    assert warning.endswith("nothing is changed by --dim.")
    assert error.startswith("error: There is not enough memory")
    assert not Path("out").exists()


@pytest.mark.parametrize("lines", [1, 50_000])
def test_a_pipe_that_its_reader_has_closed_ends_a_command_quietly(tmp_path, lines):
    text = toy.write_lines(tmp_path / "text", ["你好"] * lines)
    reading, writing = os.pipe()
    os.close(reading)
    buffered = {name: value for name, value in COLD.items() if name != "PYTHONUNBUFFERED"}
    command = ["mnzh", "normalize", "--lang", "zh", text]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=buffered, text=True)
    os.close(writing)
    assert result.returncode == 141
    assert "BrokenPipe" not in result.stderr


def test_ctrl_c_leaves_the_earlier_translation_and_nothing_else(here):
    Path("out").write_text("earlier")
    before = snapshot(here)
    os.mkfifo("fifo")
    command = [*TRANSLATE, "fifo", "--out", "out"]
    with (
        subprocess.Popen(command, env=COLD, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process,
        Path("fifo").open("w"),  # this returns once the command has begun to read
    ):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"interrupted\n", 130)
    assert snapshot(here) == before


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell makes its background jobs ignore it


def test_pair_replaces_its_own_page_and_no_other_that_was_not_named(tmp_path):
    (tmp_path / "mn.txt").write_text("Би 1998 онд төрсөн.\n")
    (tmp_path / "zh.txt").write_text("我生于1998年。\n")
    command = ["mnzh", "pair", "mn=mn.txt", "zh=zh.txt", "--scorer", "none", "--least-score", 0, "--out", "pairs.tsv"]
    page, mine = tmp_path / "pairs.review.html", "<!doctype html><title>Review of my pairs</title>"
    page.write_text(mine)
    assert "pairs.review.html is not a file that we wrote" in refusal(*command, cwd=tmp_path)
    assert page.read_text() == mine and not (tmp_path / "pairs.tsv").exists()
    assert "--out" not in refusal(*command, "--review", "mn.txt", cwd=tmp_path)
    run(*command, "--review", page, cwd=tmp_path)
    run(*command, cwd=tmp_path)
    assert "1998" in page.read_text()
