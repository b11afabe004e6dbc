"""What earlier releases stored still opens, and gives what it gave then. See store.py."""

import json
import shutil

import numpy as np
import pytest

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.storage import checkpoints, model_folder, model_record
from fairseq_xlm_mnzh.storage import prepared_folder as prepared
from running import ENVIRONMENT, PLUGIN, logged, output_lines, run, translate_command
from store import STORED, TERM, TRAINING, UPDATES

each_version = pytest.mark.parametrize("stored", sorted(STORED.glob("version-*")), ids=lambda path: path.name)


def recorded(stored, name):
    return [json.loads(line) for line in (stored / f"{name}.jsonl").read_bytes().splitlines()]


def test_every_version_of_every_format_is_stored():
    for module, pattern in ((prepared, "version-*/bin/manifest.json"), (model_folder, "version-*/model/model.json")):
        found = {json.loads(path.read_bytes())["version"] for path in STORED.glob(pattern)}
        assert found == set(range(1, module.FORMAT_VERSION + 1))
    states = (checkpoints.read_checkpoint(path).state for path in STORED.glob("version-*/checkpoint_last.pt"))
    found = {state["task_state"][model_record.RECORD_KEY]["version"] for state in states}
    assert found == set(range(1, model_record.FORMAT_VERSION + 1))


@each_version
@pytest.mark.parametrize("name", ["model", "model-int8", "checkpoint_last.pt"])
def test_models_translate_as_they_did(stored, name):
    is_folder = (stored / name).is_dir()
    translator = Translator.load(stored / name, data=None if is_folder else stored / "bin")
    found = translator.translate_in_detail((stored / "sources.txt").read_text().splitlines())
    expected = recorded(stored, name if is_folder else "model")
    assert [one.text for one in found] == [one["text"] for one in expected]
    assert [one.score for one in found] == pytest.approx([one["candidates"][0]["score"] for one in expected], abs=1e-3)
    assert TERM[1] in found[-2].text


@each_version
def test_fairseq_translates_the_prepared_test_set(stored):
    command = translate_command(
        "fairseq-generate", stored / "bin", stored / "checkpoint_last.pt", "-s", "mn", "-t", "zh"
    )
    assert output_lines(run(*command).stdout) == [one["text"] for one in recorded(stored, "model")[:-2]]


@each_version
def test_training_goes_on(stored, tmp_path):
    shutil.copy(stored / "checkpoint_last.pt", tmp_path)
    command = ["fairseq-train", stored / "bin", *PLUGIN, *TRAINING, "--save-dir", tmp_path]
    (figures,) = logged(run(*command, "--max-update", UPDATES + 5, "--validate-interval", 99).stdout)
    assert figures["num_updates"] == UPDATES + 5
    assert figures["chrf"] > 90


@each_version
def test_documents_and_labels_are_still_beside_their_rows(stored):
    folder = prepared.PreparedFolder(stored / "bin")
    (corpus,) = folder.parallel("test", "mn", "zh")
    assert folder.document_starts([corpus], "test").tolist() == [True, False, False, False] * 5
    assert folder.labels(corpus, "test") == [str(len(line) % 2) for line in folder.references([corpus], "test", "zh")]


each_aligned = pytest.mark.parametrize("stored", sorted(STORED.glob("aligned-*")), ids=lambda path: path.name)


@each_aligned
@pytest.mark.parametrize("name", ["model", "checkpoint_last.pt"])
def test_aligned_models_translate_as_they_did(stored, name):
    data = None if name == "model" else stored / "bin"
    translator = Translator.load(stored / name, data=data, encoder=stored / "encoder")
    found = translator.translate_in_detail((stored / "sources.txt").read_text().splitlines())
    expected = recorded(stored, "model")
    if data:  # the folder has the best checkpoint, which need not be the last
        assert sum(one.text == own["text"] for one, own in zip(found, expected, strict=True)) >= 0.9 * len(found)
        return
    assert [one.text for one in found] == [one["text"] for one in expected]
    assert [one.score for one in found] == pytest.approx([one["candidates"][0]["score"] for one in expected], abs=1e-3)


@each_aligned
def test_the_encoder_gives_the_states_that_were_stored(stored, tmp_path):
    options = ["--encoder", stored / "encoder", "--layers", 1, "--width", 64, "--out", tmp_path / "store"]
    run("mnzh", "states", stored / "bin", *options)
    sizes = sorted((stored / "store").glob("*.sizes"))
    compared = [path for path in sizes if (tmp_path / "store" / path.name).exists()]
    assert len(compared) >= 3
    for path in compared:
        assert (tmp_path / "store" / path.name).read_bytes() == path.read_bytes()
        old, new = (
            np.fromfile(folder / f"{path.stem}.states", np.int8) for folder in (path.parent, tmp_path / "store")
        )
        # The sign of each principal axis is the linear algebra library's own choice.
        assert np.abs(np.abs(old.astype(int)) - np.abs(new.astype(int))).mean() < 1


@each_aligned
def test_training_goes_on_from_a_stored_store(stored, tmp_path):
    store, moved = shutil.copytree(stored / "store", tmp_path / "store"), {"MNZH_ENCODER": str(stored / "encoder")}
    command = ["fairseq-train", stored / "bin", *PLUGIN, "--task", "xlm_translation", "--aligned-states", store]
    command += ["--finetune-from-model", stored / "checkpoint_last.pt", "--lr", "1e-5", "--max-update", 2]
    done = run(*command, "--log-format", "json", "--save-dir", tmp_path / "mt", env=ENVIRONMENT | moved)
    assert logged(done.stdout)[-1]["chrf"] > 80
