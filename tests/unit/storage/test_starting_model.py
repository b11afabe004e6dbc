"""Finding a model by its name, and what it hands on to a model that is trained from it."""

import json
import shutil

import pytest

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.locations import SHIPPED, find_model, open_text_files
from fairseq_xlm_mnzh.storage.starting_model import folder_stages, start_from_folder
from fairseq_xlm_mnzh.text.normalising.rules import LATEST_RULES
from store import STORED, TERM, UPDATES


def test_a_run_stands_for_its_model_folder_or_else_its_translator(tmp_path):
    shutil.copytree(STORED / "version-1/bin", tmp_path / "data/bin")
    with pytest.raises(UserError, match="holds 0 finished translators"):
        find_model(tmp_path)
    (tmp_path / "unmt").mkdir()
    (tmp_path / "unmt/model.pt").touch()
    assert find_model(tmp_path) == tmp_path / "unmt/model.pt"
    shutil.copytree(STORED / "version-1/model", tmp_path / "model")
    assert find_model(tmp_path) == tmp_path / "model"
    assert open_text_files(tmp_path).path == tmp_path / "data/bin"
    shutil.rmtree(tmp_path / "data")
    assert open_text_files(tmp_path).path == tmp_path / "model"


def test_the_word_shipped_yields_to_a_folder_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_model("shipped") == SHIPPED
    shutil.copytree(STORED / "version-1/bin", "shipped")
    assert open_text_files("shipped").path.resolve() == tmp_path.resolve() / "shipped"


def test_the_shipped_model_hands_on_its_files_and_its_licences():
    *_, stage = folder_stages(SHIPPED)
    assert ("massive/train.tsv", 7131) in [(reading.origin, reading.rows) for reading in stage.read]
    assert "CC BY 4.0" in stage.notes
    assert "## Scores" not in stage.notes


def test_a_folder_hands_on_its_stages_and_its_edited_glossary(tmp_path):
    folder = shutil.copytree(STORED / "version-2/model-int8", tmp_path / "model")
    with (folder / "glossary-1.tsv").open("a", encoding="utf-8") as file:
        file.write("ᠪᠤᠭᠤᠲᠤ\t包头\n")
    history = start_from_folder(folder).history
    assert [(stage.task, stage.updates, stage.notes) for stage in history.stages] == [("xlm_translation", UPDATES, "")]
    assert history.glossaries == [(["mn", "zh"], [list(TERM), ["ᠪᠤᠭᠤᠲᠤ", "包头"]])]


@pytest.mark.parametrize(("name", "manifest"), [("bin", "manifest.json"), ("model", "model.json")])
def test_the_text_rules_are_the_first_where_unstated_and_later_ones_are_refused(tmp_path, name, manifest):
    folder = shutil.copytree(STORED / "version-1" / name, tmp_path / name)
    assert open_text_files(folder).settings["mn"].rules_version == 1
    content = json.loads((folder / manifest).read_bytes())
    content["text"]["mn"]["rules_version"] = LATEST_RULES + 1
    (folder / manifest).write_text(json.dumps(content))
    with pytest.raises(UserError, match=r"normalises mn by version \d+ of the text rules.* Upgrade"):
        open_text_files(folder)
