"""mnzh convert, and the commands that use conversion. The sentences are model-written."""

import json

import pytest

import toy
from fairseq_xlm_mnzh import Translator, convert
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from fairseq_xlm_mnzh.text.menksoft.writing import to_menksoft
from running import refusal, run
from untidy import script

CYRILLIC, TRADITIONAL = "маргааш цаг агаар ямар байх вэ", script("margasi čag agar yamar bayihu bui")


@pytest.fixture(scope="module")
def shipped():
    return Translator.load()


def test_a_file_of_pairs_is_converted_whole_and_counted(tmp_path):
    given = toy.write_pairs(tmp_path / "pairs.tsv", [("Номын сан, 2 давхар.", "图书馆，2楼。"), ("", "")])
    result = run("mnzh", "convert", given, "--to", "mn_Mong", "--out", tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == script("nom_un saŋ᠂ 2 dabhur᠃\t图书馆，2楼。\n\t\n")
    assert "words spelled by the model: 3" in result.stderr
    assert "--suffixes is for" in refusal("mnzh", "convert", given, "--to", "mn_Cyrl", "--suffixes", "mvs")
    assert given.name in refusal("mnzh", "convert", given, "--to", "mn_Mong", "--out", given)


def test_a_cyrillic_model_reads_and_writes_the_other_scripts_and_says_so(shipped):
    expected = shipped.translate(CYRILLIC)
    found = shipped.translate_in_detail([CYRILLIC, TRADITIONAL, to_menksoft(TRADITIONAL)])
    assert [(one.text, one.converted) for one in found] == [(expected, ()), *[(expected, ("source",))] * 2]
    assert shipped.translate(TRADITIONAL, "mn_Mong", "zh-Hant") == convert(expected, "zh_Hant") != expected
    assert shipped.score(TRADITIONAL, expected).score == shipped.score(CYRILLIC, expected).score

    result = run("mnzh", "translate", "--to", "mn_Mong", "--json", stdin="打开灯\n删除 <b>3</b> 个文件。\nном")
    light, files, finished = map(json.loads, result.stdout.splitlines())
    assert (light["text"], light["target"]) == (convert(shipped.translate("打开灯"), "mn_Mong"), "mn_Mong")
    assert "<b>3</b>" in files["text"] and files["text"].endswith("᠃") and files["converted"] == ["target"]
    assert finished["text"] == script("nom")
    assert "2 of 3 lines were converted from the model's own script" in result.stderr
    with pytest.raises(UserError, match="does not translate anything to mn_Latn"):
        shipped.translate("打开灯", target="mn_Latn")


def test_a_glossary_and_a_memory_may_be_in_the_other_script(tmp_path):
    glossary = toy.write_pairs(tmp_path / "names.tsv", [(script("darhan"), "达尔汗")])
    memory = toy.write_pairs(tmp_path / "memory.tsv", [(script("nom uŋsi"), "念书吧")])
    translator = Translator.load(glossary=glossary, tm=memory)
    assert "达尔汗" in translator.translate(script("darhan_u čag agar yamar bayin^a"))
    assert script("darhan") in translator.translate("达尔汗的天气怎么样", target="mn_Mong")
    assert translator.translate(script("nom uŋsi")) == "念书吧"
    assert translator.translate("念书吧", target="mn_Mong") == script("nom uŋsi")


def test_a_document_is_written_in_the_script_that_is_asked_for(shipped, tmp_path):
    given = toy.write_lines(tmp_path / "a.html", ["<html><body><p>打开灯</p></body></html>"])
    report = shipped.translate_document(given, tmp_path / "b.html", target="mn-Mong", vertical=True)
    written = (tmp_path / "b.html").read_text()
    assert shipped.translate("打开灯", target="mn_Mong") in written and "vertical-lr" in written
    assert report.notes == {"passages converted from the model's own script after translating": 1}


def test_preparing_brings_cyrillic_and_menksoft_into_the_spelling_of_the_rest(tmp_path):
    own = toy.write_pairs(
        tmp_path / "own.tsv", [row[:2] for row in toy.sentences(60, seed=1)] + [(script("dolo"), "七")]
    )
    others = toy.write_pairs(
        tmp_path / "others.tsv", [("номын сан", "图书馆"), (to_menksoft(script("dulu ger")), "七家")]
    )
    held_out = toy.write_pairs(tmp_path / "valid.tsv", [(script("ger nom"), "家书")])
    options = ["--train", own, others, "--valid", held_out, "--test", held_out, "--out", tmp_path / "data"]
    output = run("mnzh", "prepare", "--langs", "mn,zh", "--script", "traditional", *options).stdout
    assert "rows converted from Cyrillic script (1)" in output and "Menksoft's private-use codes (1)" in output
    folder = PreparedFolder(tmp_path / "data/bin")
    pieces = (tmp_path / "data/text/pairs-2/train.mn").read_text().splitlines()
    assert list(map(folder.pipeline.from_pieces, pieces)) == [script("nom_un saŋ"), script("dolo ger")]
    assert [corpus.is_converted for corpus in folder.manifest.corpora][:2] == [False, True]
    assert "mnzh convert" in refusal("mnzh", "prepare", "--langs", "mn_Mong,zh", "--script", "traditional", *options)
