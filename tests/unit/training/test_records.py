"""A stage is skipped, resumed, remade or refused, by its command and the files that it reads."""

from pathlib import Path

import pytest

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.training.input_files import files_named
from fairseq_xlm_mnzh.training.records import run_stage
from fairseq_xlm_mnzh.training.run_folder import owning_run_folder


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def ran(command, leaves=(), fails=False, folder="run/mt", remake=False):
    """Run a stage that writes the files `leaves`, and return whether it was started."""
    started = []

    def work():
        started.append(True)
        for name in leaves:
            write(f"{folder}/{name}")
        if fails:
            raise KeyboardInterrupt

    try:
        with owning_run_folder(Path("run"), [folder.split("/")[1]]):
            run_stage(Path(folder), command.split(), ["my words.tsv"], work, remake)
    except KeyboardInterrupt:
        assert fails
    return bool(started)


def test_training_goes_on_only_with_the_options_and_files_that_it_started_with():
    write("my words.tsv")
    assert ran("fairseq-train --mistyped", ["train.log"], fails=True)
    assert ran("fairseq-train --lr 1", ["checkpoint_last.pt", "model.pt"], fails=True)
    assert not Path("run/mt/train.log").exists()
    with pytest.raises(UserError, match="started with other options or inputs: its command differs"):
        ran("fairseq-train --lr 2")
    write("my words.tsv", "edited")
    with pytest.raises(UserError, match=r"my words\.tsv has changed"):
        ran("fairseq-train --lr 1")
    write("my words.tsv")
    assert ran("fairseq-train --lr 1") and not ran("fairseq-train --lr 1")
    assert Path("run/mt/checkpoint_last.pt").exists() and not Path("run/mt/model.pt").exists()


def test_training_goes_on_with_other_options_once_its_record_is_deleted(capsys):
    ran("mnzh prepare", folder="run/data")
    ran("fairseq-train --lr 1", ["train.log", "checkpoint_last.pt"], fails=True)
    Path("run/mt/started").unlink()
    assert ran("fairseq-train --lr 2")
    assert "has no record of its options" in capsys.readouterr().err


@pytest.mark.parametrize("folder", ["run/plan", "run/back-chinese/mn-zh"])
def test_any_stage_that_was_stopped_is_resumed(folder):
    assert ran("work", ["any name.tsv"], fails=True, folder=folder)
    assert ran("work", folder=folder) and not ran("work", folder=folder)


def test_a_cheap_stage_is_remade_when_its_input_changes_but_not_when_it_changes_that_itself():
    write("my words.tsv", "untuned")
    assert ran("tune", ["../../my words.tsv"], remake=True) and not ran("tune", remake=True)
    write("my words.tsv", "retrained")
    assert ran("tune", remake=True) and ran("tune harder", remake=True)


def test_a_damaged_record_is_refused():
    ran("work")
    write("run/mt/finished", '{"command": "wo')
    with pytest.raises(UserError, match="its command differs"):
        ran("work")


def test_the_inputs_are_every_file_that_is_read_and_none_that_is_written():
    read = ["a.tsv.gz", "a.intent", "a.docid", "b.mn", "b.zh.txt", "x,1.txt", "y.txt", "cut", "old/bin/pairs-1/t.bin"]
    for name in (*read, "a.other", "train.log", "json/x", "json.txt", "start.pt", "vectors/source.vec"):
        write(name)
    words = (
        "--train mn,zh=a.tsv.gz b mn=x,1.txt,zh=y.txt --labels .intent --segmenter zh=kytea:cut --vocabulary old/bin"
    )
    assert set(map(str, files_named(words.split()))) == set(read)
    words = "--log-file train.log --log-format json --init-encoder=start.pt --init-embeddings vectors " + "x" * 300
    assert list(map(str, files_named(words.split()))) == ["start.pt", "vectors/source.vec"]
