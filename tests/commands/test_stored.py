"""What earlier releases stored still opens, and gives what it gave then. See store.py."""

import json
import shutil

import pytest

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.storage import checkpoints, model_folder
from fairseq_xlm_mnzh.storage import prepared_folder as prepared
from running import PLUGIN, logged, output_lines, run, translate_command
from store import STORED, TERM, TRAINING, UPDATES

each_version = pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)


def recorded(stored, name):
    return [json.loads(line) for line in (stored / f"{name}.jsonl").read_bytes().splitlines()]


def test_every_version_of_every_format_is_stored():
    for module, pattern in ((prepared, "*/bin/manifest.json"), (model_folder, "*/model/model.json")):
        found = {json.loads(path.read_bytes())["version"] for path in STORED.glob(pattern)}
        assert found == set(range(1, module.FORMAT_VERSION + 1))
    states = (checkpoints.read_checkpoint(path).state for path in STORED.glob("*/checkpoint_last.pt"))
    found = {state["task_state"][checkpoints.RECORD_KEY]["version"] for state in states}
    assert found == set(range(1, checkpoints.FORMAT_VERSION + 1))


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
