"""mnzh translate, and the Translator behind it."""

import itertools
import json
import subprocess

import pytest

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.inference.confidence import TWO_WAY_DEFAULT
from running import COLD, interactive, output_lines, refusal, run


@pytest.fixture(scope="module")
def loaded(model_folder):
    return Translator.load(model_folder)


def test_every_way_of_translating_agrees(corpus, translator, model_folder, loaded):
    sources = [row[1] for row in corpus.test] + ["山3.5水%s", "鬼火"]
    stock = output_lines(interactive(corpus.bin, translator.best, sources, "-s", "zh", "-t", "mn").stdout)
    assert loaded.translate(sources, source="zh", target="mn") == stock
    assert Translator.load(translator.best, data=corpus.bin).translate(sources) == stock
    assert run("mnzh", "translate", "--model", model_folder, stdin="\n".join(sources)).stdout.split("\n") == [
        *stock,
        "",
    ]


def test_text_keeps_its_lines_and_is_translated_sentence_by_sentence(corpus, loaded):
    (first_mn, first, _), (_, second, _) = corpus.train[:2]
    one, two, back = loaded.translate([f"{first}。", second, first_mn])
    text = f"  {first}。{second}\r\n\n--- 12 ---\n{first_mn}\t{first_mn}\nhello\n"
    assert loaded.translate(text) == f"  {one} {two}\r\n\n--- 12 ---\n{back}\t{back}\nhello\n"
    assert loaded.translate(f"{first}。" * 3000) == " ".join([one] * 3000)
    numbers = [str(number) for number in range(100, 170)]
    assert (
        sorted(filter(str.isdigit, loaded.translate("山".join(numbers)).replace(toy.CONNECTOR, " ").split())) == numbers
    )


def test_lines_are_read_no_further_ahead_than_the_buffer(corpus, loaded):
    lines = itertools.count()
    found = loaded.translate_lines((corpus.train[0][1] for _ in lines), buffer=7)
    assert len(list(itertools.islice(found, 10))) == 10
    assert next(lines) == 14


def test_a_pipe_is_answered_line_by_line(corpus, model_folder):
    command, pipes = ["mnzh", "translate", "--model", model_folder, "--buffer", "1"], {"stdin": -1, "stdout": -1}
    with subprocess.Popen(command, env=COLD, encoding="utf-8", **pipes) as process:
        print(corpus.train[0][0], file=process.stdin, flush=True)
        assert process.stdout.readline() == f"{corpus.train[0][1]}\n"


def test_candidates_terms_and_warnings(corpus, model_folder, tmp_path):
    glossary = toy.write_pairs(tmp_path / "names.tsv", [("ᠬᠥᠬᠡᠬᠣᠲᠠ", "呼和浩特")])
    lines = [f"ᠬᠥᠬᠡᠬᠣᠲᠠ {corpus.train[0][0]}", "", "сайн байна уу", "good morning"]
    (tmp_path / "in.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    command = ["mnzh", "translate", tmp_path / "in.txt", "--model", model_folder, "--glossary", glossary, "--nbest", 3]
    warnings = run(*command, "--json", "--out", tmp_path / "out").stderr
    first, blank, *_ = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert first["terms"] == [{"source": "ᠬᠥᠬᠡᠬᠣᠲᠠ", "translation": "呼和浩特"}]
    assert [one["text"].count("呼和浩特") for one in first["candidates"]] == [1, 1, 1]
    assert sorted(first["candidates"], key=lambda one: -one["score"]) == first["candidates"]
    assert blank["text"] == ""
    assert "1 of 4 lines were converted into the model's own script" in warnings
    assert "in.txt, line 3: " in warnings
    assert "1 lines have no words" in warnings
    assert [line.split("\t")[0] for line in run(*command).stdout.splitlines()] == list("11123334")


def test_bad_choices_are_explained(model_folder, loaded):
    with pytest.raises(UserError, match="It knows mn to zh, zh to mn"):
        loaded.translate("山", target="en")
    with pytest.raises(UserError, match="n-best of 1 to the beam"):
        loaded.translate("山", nbest=9)
    assert "cannot use the device" in refusal("mnzh", "translate", "--model", model_folder, "--device", "cuda")


def test_a_translation_memory_answers_what_it_holds_and_a_correction_holds_at_once(
    corpus, translator, model_folder, tmp_path
):
    (first, usual, _), (second, *_) = corpus.train[:2]
    memory = toy.write_pairs(tmp_path / "memory.tsv", [(f"{second} 3", "甲3"), (f"{first}᠃ {second}᠃", "乙。丙。")])
    lines = [f"<p>1. {second} 47</p>", f"{first}᠃ {second}᠃", f"{second} 8᠃ {first}", first]
    result = run("mnzh", "translate", "--model", model_folder, "--tm", memory, stdin="\n".join(lines))
    assert result.stdout.splitlines() == ["<p>1. 甲47</p>", "乙。丙。", f"甲8。{usual}", usual]
    assert "2 of 4 lines come from the translation memory" in result.stderr
    assert output_lines(interactive(corpus.bin, translator.best, ["甲5"], "-s", "zh", "--tm", memory).stdout) == [
        f"{second} 5"
    ]
    assert "input" in refusal("mnzh", "translate", "--model", model_folder, "--tm", memory, "--out", memory)

    with_memory = Translator.load(model_folder, tm=memory)
    assert with_memory.translate(f"{second} 3") == "甲3"
    with memory.open("a", encoding="utf-8") as file:
        print(f"{second} 3\t丁3", file=file)
    assert with_memory.translate(f"{second} 3") == "丁3"


def test_an_exported_model_has_its_own_confidence_and_doubtful_lines_are_counted(corpus, model_folder, loaded):
    assert set(loaded.model.calibrations) == {"mn-zh", "zh-mn"}
    assert loaded.model.calibrations["mn-zh"]["bias"] > TWO_WAY_DEFAULT["bias"]  # it is nearly always right
    result = run("mnzh", "translate", "--model", model_folder, "--json", stdin=f"{corpus.test[0][1]}\n鬼魂魄魅魍魉魈\n")
    known, unknown = map(json.loads, result.stdout.splitlines())
    assert known["confidence"] > 0.9 and not known["warning"]
    assert unknown["confidence"] < 0.5 and "never saw 鬼" in unknown["warning"]
    assert result.stderr.endswith("1 of 2 lines are doubtful.\n")


def test_a_model_that_never_saw_a_slot_gets_none(stories, tmp_path):
    translator, source = Translator.load(stories.model, data=stories.bin), f"{stories.test[0][0]} 12345"
    (found,) = translator.translate_in_detail(source)
    assert "<ph0>" not in translator.score(source, "山12345").subwords
    assert "it lacks 12345" in found.warning
    with pytest.raises(UserError, match="--slot-share 0"):
        Translator.load(stories.model, data=stories.bin, glossary=toy.write_pairs(tmp_path / "g.tsv", [("аав", "爸")]))
