"""Translation with no pairs, and the recipes that use monolingual text."""

import re
from types import SimpleNamespace

import pytest
from rapidfuzz import fuzz

import toy
from running import MICRO, REPOSITORY, interactive, logged, output_lines, refusal, run, train, train_command

NARROW = " ".join(MICRO) + " --log-format json --dropout 0 --lr 3e-3 --warmup-updates 50 --max-tokens 400"


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("topics"), toy.topical_sentences(4000, seed=0)
    test, first, second = rows[:100], rows[100::2], rows[101::2]
    toy.write_lines(root / "mn.txt", [mongolian for mongolian, _ in first])
    toy.write_lines(root / "zh.txt", [chinese for _, chinese in second])
    options = ["--langs", "mn,zh", "--mono", f"mn={root / 'mn.txt'}", f"zh={root / 'zh.txt'}", "--vocab-size", 500]
    options += ["--slot-share", 0]  # the signs that tie the two languages must reach the model, and not become slots
    return SimpleNamespace(root=root, test=test, options=options)


@pytest.fixture(scope="module")
def unsupervised(texts):
    out = texts.root / "run"
    lm = ["--lm-updates", 600, "--lm-args", f"{NARROW} --tokens-per-sample 32 --mask-prob 0.4 --validate-interval 5"]
    run(
        REPOSITORY / "recipes/unsupervised.sh",
        *texts.options,
        "--out",
        out,
        *lm,
        "--mt-updates",
        400,
        "--mt-args",
        f"{NARROW} --validate-interval 2 --word-mask 0.3 --back-translation-weight 0:0,150:0,200:1",
    )
    return SimpleNamespace(data=out / "data/bin", model=out / "mt/model.pt", log=(out / "mt/train.log").read_text())


@pytest.mark.parametrize(("source", "target"), [(0, 1), (1, 0)], ids=["mn-zh", "zh-mn"])
def test_a_pair_of_languages_is_learned_with_no_pairs_at_all(texts, unsupervised, source, target):
    flags = ["-s", ["mn", "zh"][source], "-t", ["mn", "zh"][target], "--buffer-size", 100, "--batch-size", 100]
    outputs = output_lines(
        interactive(unsupervised.data, unsupervised.model, [row[source] for row in texts.test], *flags).stdout
    )
    references = [row[target] for row in texts.test]
    right, chance = (
        sum(map(fuzz.ratio, outputs, lines)) / 100 for lines in (references, references[1:] + references[:1])
    )
    assert chance < 60
    assert right > 85


def test_the_round_trip_chooses_the_checkpoint_and_the_signals_are_healthy(unsupervised):
    validations = logged(unsupervised.log)
    last = validations[-1]
    assert "bleu" not in last
    assert last["best_round_trip"] == max(figures["round_trip"] for figures in validations) > 70
    for direction in ("mn-zh", "zh-mn"):
        assert last[f"wrong_script_{direction}"] == last[f"copy_{direction}"] == 0
        assert last[f"distinct_{direction}"] > 70
        assert 0.5 < last[f"length_ratio_{direction}"] < 2


def test_a_model_that_only_copies_is_named_as_such_and_earns_nothing(unsupervised, tmp_path):
    flags = ["--back-translation-weight", 0, "--all-subwords", "--word-shuffle", 0, "--word-drop", 0, "--word-mask", 0]
    log = train(
        unsupervised.data, "xlm_unmt", tmp_path, *NARROW.split(), *flags, "--max-update", 400, "--validate-interval", 99
    )
    assert "back_translation back-" not in log
    assert re.search(r"WARNING .* mn-zh has collapsed: \d+% of the output is in the wrong script", log)
    assert logged(log)[-1]["round_trip"] < 10


def test_output_that_translates_nothing_is_named_as_such(corpus, tmp_path):
    flags = ["--back-translation-weight", 0, "--with-pair-text", "--max-update", 1]
    assert re.search(
        "WARNING .* does not translate the input", train(corpus.bin, "xlm_unmt", tmp_path, *NARROW.split(), *flags)
    )


def test_bad_weights_are_explained(unsupervised, tmp_path):
    command = train_command(unsupervised.data, "xlm_unmt", tmp_path)
    assert "UPDATE:WEIGHT points in rising order" in refusal(*command, "--denoising-weight", "5:1,2:0")
    assert "has no training pairs" in refusal(*command, "--parallel-weight", 1)
