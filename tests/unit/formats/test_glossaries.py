"""A glossary's cell with alternatives: any of them matches, and the first is written."""

import pytest

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.formats.glossaries import alternatives, glossary_source, saved_entries
from fairseq_xlm_mnzh.formats.sources import ReadingOptions

ROW = ["хурал; уулзалт", "大会；会晤"]


@pytest.mark.parametrize("cell", ["хурал (их; бага)", "AT&amp;T", "км/цаг, м", ";"])
def test_other_cells_stay_whole(cell):
    assert alternatives(cell) == [cell]


def test_a_saved_glossary_has_an_entry_for_each_term():
    assert saved_entries([(["mn", "zh"], [ROW])], "mn", "zh") == [("хурал", "大会"), ("уулзалт", "大会")]
    assert saved_entries([(["mn", "zh"], [ROW])], "zh", "mn") == [("大会", "хурал"), ("会晤", "хурал")]


def test_training_sees_one_word_on_each_side(tmp_path):
    source = glossary_source(str(toy.write_pairs(tmp_path / "a.tsv", [ROW])), ReadingOptions(["mn", "zh"]))
    assert [entry.texts for entry in source.entries] == [["хурал", "大会"], ["уулзалт", "大会"], ["хурал", "会晤"]]


def test_the_translator_matches_either_and_writes_the_first(tmp_path):
    translator = Translator.load(glossary=toy.write_pairs(tmp_path / "a.tsv", [ROW]))
    first, second, third = translator.translate(["маргааш хурал байна", "маргааш уулзалт байна", "取消明天的会晤"])
    assert first == second
    assert "大会" in first and "会晤" not in first
    assert "хурлыг" in third and "уулзалт" not in third
