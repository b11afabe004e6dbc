"""The recipes for XLM's other results."""

import json

import pytest

import toy
from running import MICRO, REPOSITORY, logged, run

NARROW = " ".join(MICRO) + " --log-format json"


def recipe(name, out, *options):
    run(REPOSITORY / f"recipes/{name}.sh", *options, "--out", out)
    _, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in (out / "results.md").open())
    return {row[0]: row[1:] for row in rows if row}


def test_kinds_of_masking_are_compared_in_one_direction(corpus, tmp_path):
    briefly = ["--lm-updates", 2, "--mt-updates", 2, "--lm-args", NARROW, "--mt-args", f"{NARROW} --no-eval-bleu"]
    pairs = toy.write_pairs(tmp_path / "pairs.tsv", corpus.train[:200])
    options = ["--langs", "mn,zh", "--train", pairs, "--from", "mn", "--cells", "mlm-mask", *briefly]
    assert list(recipe("compare_pretraining", tmp_path, *options, "--masked-args", "--mask-prob 0.4")) == ["mlm-mask"]
    assert "--mask-proportions 1,0,0 --mask-prob 0.4" in (tmp_path / "mlm-mask/finished").read_text()
    assert "(masked LM): copied" in (tmp_path / "cells/mlm-mask/seed1/train.log").read_text()


def test_classifiers_are_tested_directly_and_through_translation(corpus, model_folder, tmp_path):
    options = ["--langs", "mn,zh", "--from", "zh", "--to", "mn", "--model", model_folder, "--vocabulary", corpus.bin]
    for split, rows in (("train", corpus.train[:600]), ("valid", corpus.valid), ("test", corpus.test)):
        toy.write_lines(tmp_path / f"{split}.topic", [int(bool({"山", "水", "火"} & set(row[1]))) for row in rows])
        options += [f"--{split}", toy.write_pairs(tmp_path / f"{split}.tsv", rows)]
    options += ["--labels", "topic", "--methods", "tlm translate-train translate-test", "--lm-updates", 1]
    options += ["--tlm-args", "--pair-weight\n  8"]
    tuning = f"{NARROW} --max-update 80 --lr 3e-3 --warmup-updates 10 --validate-interval 99"
    table = recipe("classification", tmp_path / "run", *options, "--lm-args", NARROW, "--classifier-args", tuning)
    accuracies = {method: [float(cell.split()[0]) for cell in cells if cell] for method, cells in table.items()}
    assert "--pair-weight 8" in (tmp_path / "run/tlm/finished").read_text()
    at_home, zero_shot = accuracies["tlm"]
    assert zero_shot < 80 < min(at_home, *accuracies["translate-train"], *accuracies["translate-test"])


def test_memory_lowers_the_perplexity_of_documents_that_repeat_themselves(three_languages, tmp_path):
    flags = f"{NARROW} --tokens-per-sample 4 --lr 4e-3 --warmup-updates 30 --max-tokens 300 --dropout 0"
    options = ["--langs", "zh", "--mono", f"zh={three_languages.parent / 'zh.txt'}", "--memory", "0 10"]
    run(REPOSITORY / "recipes/language_models.sh", *options, "--lm-updates", 200, "--lm-args", flags, "--out", tmp_path)
    without, with_it = (float(line.split("|")[3]) for line in (tmp_path / "results.md").read_text().splitlines()[2:])
    assert with_it < 0.7 * without
    assert with_it == pytest.approx(logged((tmp_path / "clm/zh-10/train.log").read_text())[-1]["ppl"], rel=0.3)


def test_word_vectors_are_measured_on_words_that_they_were_not_fitted_to(corpus, tmp_path):
    pairs = list(zip(toy.WORDS_MN, toy.WORDS_ZH, strict=True))
    ratings = [(word, toy.WORDS_ZH[number // 2], str(number % 5)) for number, (word, _) in enumerate(pairs)]
    files = [
        "--words",
        toy.write_pairs(tmp_path / "w.tsv", pairs),
        "--similarity",
        toy.write_pairs(tmp_path / "s.tsv", ratings, 3),
    ]
    options = [
        "--langs",
        "mn,zh",
        *corpus.options,
        "--methods",
        "procrustes mlm",
        "--align-args",
        "--dim 16 --epochs 1",
    ]
    table = recipe("word_vectors", out := tmp_path / "run", *options, *files, "--lm-updates", 2, "--lm-args", NARROW)
    fitted, held_out = ({json.loads(line)["mn"] for line in path.open()} for path in sorted(out.glob("words/*.jsonl")))
    assert sorted([*fitted, *held_out]) == sorted(toy.WORDS_MN)
    report = json.loads((out / "vectors/mlm/report.json").read_text())
    assert report["evaluation"]["pairs"] == len(held_out)
    assert list(map(float, table["mlm"])) == [
        *list(report["evaluation"].values())[2:],
        *list(report["similarity"].values())[2:],
    ]
    assert f"\n{toy.WORDS_MN[0]} " in (out / "vectors/mlm/source.vec").read_text()
