"""The glossary, literals and suffix conventions, through training and translating."""

import random
from types import SimpleNamespace

import pytest

import toy
from running import interactive, output_lines, refusal, run, train, translate_command
from untidy import script

NOUNS = dict(
    zip(
        ["ном", "машин", "утас", "сургууль", "ширээ", "цэцэг", "морь", "гэрэл"],
        ["图书", "汽车", "电话", "学校", "桌子", "花朵", "马匹", "灯光"],
        strict=True,
    )
)
TIMES = {"өнөөдөр": "今天", "маргааш": "明天", "өглөө": "早上", "орой": "晚上", "одоо": "现在"}
FRAMES = {"{t} {a} {b} хар": "{t}看{b}和{a}", "{a} {t} {b} авна": "{t}{a}买{b}", "{t} {a}д оч": "{t}去{a}吧"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    root = tmp_path_factory.mktemp("glossary")
    rows = {
        (mn.format(t=time, a=a, b=b), zh.format(t=TIMES[time], a=NOUNS[a], b=NOUNS[b]))
        for mn, zh in FRAMES.items()
        for time in TIMES
        for a in NOUNS
        for b in NOUNS
        if a != b
    }
    rows = random.Random(0).sample(sorted(rows), len(rows))
    test = toy.write_pairs(
        root / "test.tsv", [("орой Парисад оч", "晚上去巴黎吧"), ("одоо 3.5 ном хар", "现在看图书和3.5")]
    )
    options = ["--train", toy.write_pairs(root / "a.tsv", rows), "--test", test, "--slot-share", 1]
    options += ["--glossary", toy.write_pairs(root / "names.tsv", [("Парис", "巴黎")])]
    run("mnzh", "prepare", "--langs", "mn,zh", *options, "--out", root)
    flags = [
        "--lr",
        "4e-3",
        "--warmup-updates",
        50,
        "--max-tokens",
        600,
        "--max-update",
        600,
        "--validate-interval",
        99,
    ]
    train(root / "bin", "xlm_translation", root, *flags, "--no-epoch-checkpoints", "--save-interval", 99)
    return SimpleNamespace(root=root, bin=root / "bin", path=root / "checkpoint_last.pt")


def test_the_prepared_glossary_is_trained_on_and_used_by_generate(model):
    assert (model.root / "text/glossary-1/train.zh").read_text() == "巴 黎\n"
    output = run(*translate_command("fairseq-generate", model.bin, model.path, "-s", "mn", "-t", "zh")).stdout
    assert output_lines(output) == output_lines(output, "T") == ["晚上去巴黎吧", "现在看图书和3.5"]


def test_another_glossary_works_without_retraining_in_both_directions(model, tmp_path):
    glossary = toy.write_lines(tmp_path / "new.csv", ["中文,蒙古文", "卢森堡,Люксембург", "日本,Япон"])
    expected = {
        "маргааш Люксембургт оч": "明天去卢森堡吧",
        "өглөө Люксенбургт оч": "早上去卢森堡吧",
        "орой Япон Люксембург хар": "晚上看卢森堡和日本",
        "%1$s одоо https://a.mn/b авна": "现在%1$s买https://a.mn/b",
    }
    flags = ["--glossary", glossary, "--buffer-size", 9, "--batch-size", 9, "--print-alignment"]
    result = interactive(
        model.bin, model.path, [*expected, "орой Парисад оч", toy.WORDS_MN[0]], "-s", "mn", "-t", "zh", *flags
    )
    output = result.stdout
    assert output_lines(output)[:4] == list(expected.values())
    assert "line 6 is in traditional Mongolian script, but the model was trained on mn in Cyrillic" in result.stderr
    assert [len(line.split()) for line in output_lines(output, "P")] == [
        len(line.split()) + 1 for line in output_lines(output, "H")
    ]
    back = interactive(model.bin, model.path, ["明天去盧森堡吧"], "-s", "zh", "-t", "mn", *flags).stdout
    assert output_lines(back) == ["маргааш Люксембургт оч"]


def test_a_bad_glossary_is_refused(model, tmp_path):
    glossary = toy.write_lines(tmp_path / "bad.tsv", ["Япон\t日本", "Итали\t意大利", "Франц 法国"])
    command = translate_command("fairseq-interactive", model.bin, model.path, "-s", "mn", "-t", "zh")
    assert refusal(*command, "--glossary", glossary).startswith(f"{glossary}, line 3: this row has too few columns")


def test_any_convention_and_spelling_goes_in_and_the_chosen_one_comes_out(corpus, translator):
    mongolian, chinese, _ = next(row for row in corpus.train if toy.PLURAL_MN in row[0] and script("o") in row[0])
    variants = [
        mongolian.replace("\u202f", gap).replace(script("on"), script("un")) for gap in (" ", "\u180e", " \u202f")
    ]
    output = interactive(corpus.bin, translator.best, [mongolian, *variants], "-s", "mn", "-t", "zh").stdout
    assert len(set(output_lines(output, "S"))) == 1
    assert output_lines(output) == [chinese] * 4
    output = interactive(corpus.bin, translator.best, [chinese], "-s", "zh", "-t", "mn", "--suffixes", "mvs").stdout
    assert output_lines(output) == [mongolian.replace("\u202f", "\u180e")]
