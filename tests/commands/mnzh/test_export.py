"""What mnzh export and mnzh tune may replace, what they refuse, and the glossaries of the folders that they write."""

import errno
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import torch

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.cli.main import main
from fairseq_xlm_mnzh.inference.loading import load_folder
from fairseq_xlm_mnzh.storage import model_folder
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from fairseq_xlm_mnzh.storage.outputs import owning
from fairseq_xlm_mnzh.training.export import evaluation
from fairseq_xlm_mnzh.training.export import exporter as exporting
from running import started
from store import STORED, TERM, TRAINING

OLD = STORED / "version-1"
DATA, CHECKPOINT = OLD / "bin", OLD / "checkpoint_last.pt"
MN, ZH = "ᠬᠥᠬᠡᠬᠣᠲᠠ", "呼和浩特"
needs_maps = pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's maps")


def mnzh(command, checkpoint, *flags):
    """Run the command in this process, to save time, and return its exit status."""
    return main([command, str(checkpoint), "--data", str(DATA), *map(str, flags)])


def export(out, *flags):
    return mnzh("export", CHECKPOINT, "--no-scores", "--out", out, *flags)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_mapped(path):
    return str(path) in Path("/proc/self/maps").read_text()


@pytest.fixture(scope="module")
def new_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new") / "model"
    assert export(folder) == 0
    return folder


@pytest.fixture
def folder(new_folder, tmp_path):
    return shutil.copytree(new_folder, tmp_path / "model")


@pytest.fixture(params=["version 1", "new"])
def either_version(request, new_folder, tmp_path):
    return shutil.copytree(OLD / "model" if request.param == "version 1" else new_folder, tmp_path / "model")


@pytest.fixture
def checkpoint(tmp_path):
    return Path(shutil.copy(CHECKPOINT, tmp_path / "model.pt"))


def test_an_unchanged_folder_is_replaced(folder, tmp_path):
    assert export(folder, "--glossary", toy.write_pairs(tmp_path / "other.tsv", [(MN, ZH)])) == 0
    assert load_folder(folder).glossaries == [(["mn", "zh"], [[MN, ZH]])]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("glossary-1.tsv", lambda text: f"{text}{MN}\t{ZH}\n"),
        ("glossary-1.tsv", lambda text: text.replace(TERM[1], "哈尔宾")),
        ("README.md", lambda text: f"{text}\nOurs.\n"),
        ("README.md", lambda text: text.replace("train.tsv", "mined.tsv")),
        ("model.json", lambda text: '{"name": "another program"}'),
        ("notes.txt", lambda text: "mine"),
        ("ctranslate2/notes.txt", lambda text: "mine"),
    ],
)
def test_a_changed_folder_is_refused_before_the_work(folder, name, change, capsys, monkeypatch):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(change(path.read_text() if path.exists() else ""))
    before = contents(folder)
    monkeypatch.setattr(exporting, "write_weights", None)
    assert export(folder) == 1
    message = capsys.readouterr().err
    assert "would be lost" in message
    assert name in message or name == "model.json"
    assert contents(folder) == before


def test_an_out_that_is_in_use_or_holds_an_input_is_refused(new_folder, tmp_path, capsys, monkeypatch):
    folder = shutil.copytree(new_folder, tmp_path / "model")
    with owning(folder):
        assert export(folder) == 1
    assert "already in use" in capsys.readouterr().err
    assert export(folder, "--notes", folder / "README.md") == 1
    assert "this command's input" in capsys.readouterr().err
    monkeypatch.chdir(folder)
    assert export(".") == 1
    assert "works from within it" in capsys.readouterr().err
    assert contents(folder) == contents(new_folder)


@pytest.mark.parametrize(
    "content",
    [
        f"{MN}\t{ZH}\n".encode(),
        f'"{MN}"\t"{ZH}"\n'.encode(),
        f"{ZH}\t{MN}\n".encode(),
        f"mn\tzh\n{MN}\t{ZH}\n".encode(),
        f"中文\t蒙古文\t备注\r\n{ZH}\t{MN}\tcity\r\n".encode("utf-8-sig"),
        f"{MN},{ZH}".encode(),
        f"{MN}\t{ZH}\r\n".encode("utf-16"),
        f"{MN}\t{ZH}\n".encode("gb18030"),
    ],
    ids=["plain", "quoted", "swapped", "header", "spreadsheet", "commas", "utf-16", "gb18030"],
)
def test_an_edited_glossary_is_read_as_the_option_is(either_version, content):
    folder = either_version
    (folder / "glossary-1.tsv").write_bytes(content)
    (folder / "README.md").write_text("Ours.")
    assert load_folder(folder).glossaries == [(["mn", "zh"], [[MN, ZH]])]


@pytest.mark.parametrize("content", ["", "\n \n", "\ufeff"])
def test_an_emptied_glossary_has_no_entries(either_version, content):
    folder = either_version
    (folder / "glossary-1.tsv").write_text(content)
    (found,) = Translator.load(folder).translate_in_detail([TERM[0]])
    assert found.terms == []


@pytest.mark.parametrize(
    "rows",
    [
        [[f'"{MN}"', f'"{ZH}"']],
        [[f'"{MN}""{MN}"', ZH], [f'"{MN}', f'{ZH}"']],
        [["API", "API"]],
        [["эх", "译文"], [MN, ZH]],
    ],
    ids=["all in marks", "stray marks", "no script", "like a header"],
)
def test_an_unedited_glossary_gives_exactly_what_was_exported(rows, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "read_glossary_rows", lambda *_: (["mn", "zh"], rows))
    monkeypatch.setattr(model_folder, "read_glossary_rows", None)  # it is also the slower way
    folder = tmp_path / "model"
    assert export(folder, "--glossary", "any.tsv") == 0
    assert load_folder(folder).glossaries == [(["mn", "zh"], rows)]


def test_a_glossary_of_version_1_opens_though_no_script_tells_its_columns(tmp_path):
    folder = shutil.copytree(OLD / "model", tmp_path / "model")
    (folder / "glossary-1.tsv").write_text("API\tAPI\n")
    assert load_folder(folder).glossaries == [(["mn", "zh"], [["API", "API"]])]


@pytest.mark.parametrize("command", ["tune", "export"])
def test_the_device_is_checked_first_and_given_to_the_translator(command, checkpoint, tmp_path, capsys, monkeypatch):
    flags = {"tune": [], "export": ["--out", tmp_path / "model"]}[command]
    assert mnzh(command, checkpoint, *flags, "--device", "cuda:99") == 1
    assert "cannot use the device 'cuda:99'" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [checkpoint]

    devices = []
    monkeypatch.setattr(evaluation, "Translator", lambda model, device: devices.append(device) or Translator(model))
    assert mnzh(command, checkpoint, *flags, "--device", "cpu:0") == 0
    assert set(devices) == {"cpu:0"}


def test_a_checkpoint_of_no_updates_is_no_model(checkpoint, tmp_path, capsys):
    state = read_checkpoint(CHECKPOINT).state
    state["optimizer_history"][-1]["num_updates"] = 0
    torch.save(state, checkpoint)
    assert mnzh("tune", checkpoint) == mnzh("export", checkpoint, "--out", tmp_path / "model") == 1
    assert capsys.readouterr().err.count("saved after 0 updates") == 2
    assert list(tmp_path.iterdir()) == [checkpoint]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_checkpoints_are_averaged_tuned_and_exported(dtype, checkpoint, tmp_path):
    state = read_checkpoint(CHECKPOINT).state
    torch.save(state | {"model": {key: weight.to(dtype) for key, weight in state["model"].items()}}, checkpoint)
    mean = tmp_path / "mean.pt"
    assert main(["average", str(checkpoint), str(checkpoint), "--out", str(mean)]) == 0
    assert mnzh("tune", mean) == mnzh("export", mean, "--out", tmp_path / "model") == 0
    assert {weight.dtype for weight in read_checkpoint(mean).weights.values()} == {dtype}
    scores = json.loads((tmp_path / "model/model.json").read_bytes())["scores"]
    assert min(row["scores"]["chrf"]["score"] for row in scores) > 95


@needs_maps
def test_no_file_is_replaced_or_moved_while_it_is_mapped(checkpoint, tmp_path, monkeypatch):
    moved = []

    def as_on_windows(move):
        def checked(source, target):
            assert not is_mapped(source)
            assert not is_mapped(target)
            moved.append(target)
            return move(source, target)

        return checked

    for name in ("replace", "rename"):
        monkeypatch.setattr(Path, name, as_on_windows(getattr(Path, name)))
    assert mnzh("tune", checkpoint) == export(tmp_path / "out") == 0
    assert {checkpoint, tmp_path / "out"} <= set(moved)


@needs_maps
def test_training_lets_go_of_the_checkpoint_that_it_will_replace(tmp_path):
    last = shutil.copy(CHECKPOINT, tmp_path)
    task, _ = started(DATA, "xlm_translation", tmp_path, *TRAINING)
    assert task.record.kind == "translator"
    assert not is_mapped(last)


def test_tune_owns_its_checkpoint_and_writes_through_a_link(checkpoint, tmp_path, capsys):
    (link := tmp_path / "link.pt").symlink_to(checkpoint)
    with owning(checkpoint):
        assert mnzh("tune", link) == 1
    assert "already in use" in capsys.readouterr().err
    assert mnzh("tune", link) == 0
    assert link.is_symlink()
    assert checkpoint.read_bytes() != CHECKPOINT.read_bytes()
    torch.testing.assert_close(read_checkpoint(checkpoint).weights, read_checkpoint(CHECKPOINT).weights)


def test_a_full_disk_leaves_the_checkpoint_and_gives_one_message(checkpoint, tmp_path, capsys, monkeypatch):
    class Filling:
        room = 5000

        def write(self, content):
            self.room -= len(content)
            if self.room < 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return len(content)

        def flush(self):
            pass

    save = torch.save
    monkeypatch.setattr(torch, "save", lambda state, file: save(state, Filling()))
    assert mnzh("tune", checkpoint) == 1
    assert "model.pt could not be written (No space left on device)" in capsys.readouterr().err
    assert contents(tmp_path) == {Path("model.pt"): CHECKPOINT.read_bytes()}
