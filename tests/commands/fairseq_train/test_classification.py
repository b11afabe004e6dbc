"""Training a classifier with xlm_classification, from preparing its labelled files to mnzh classify."""

import itertools
import json
import statistics

import pytest

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from running import PLUGIN, QUICKLY, logged, refusal, run, started, train, train_command


def topic(row):
    return "有" if {"山", "水", "火"} & set(row[1]) else "none"


def labelled_files(root, corpus, make):
    """Training examples in Chinese alone, and validation examples in both languages."""
    files = [("train", "zh", 1, corpus.train), ("valid", "zh", 1, corpus.valid), ("valid", "mn", 0, corpus.valid)]
    options = ["--langs", "mn,zh", *corpus.options, "--vocabulary", corpus.bin, "--out", root]
    for split, language, side, rows in files:
        path = toy.write_pairs(root / f"{split}.{language}.tsv", make(rows, side), columns=3)
        options += [f"--labelled-{split}", f"{language}={path}"]
    run("mnzh", "prepare", *options)
    return root / "bin"


def test_a_classifier_tuned_on_switched_chinese_labels_mongolian(corpus, tmp_path):
    data = labelled_files(tmp_path, corpus, lambda rows, side: [(row[side], topic(row)) for row in rows])
    flags = ["--train-langs", "zh", "--pooling", "mean", "--max-tokens", 300, "--code-switch-chance", 0.6]
    flags += ["--code-switch", toy.write_pairs(tmp_path / "words.tsv", zip(toy.WORDS_MN, toy.WORDS_ZH, strict=True))]
    last = logged(train(data, "xlm_classification", tmp_path / "run", *flags, "--lr", "2e-3", "--max-update", 250))[-1]
    assert last["best_acc_zh"] > 95
    assert last["acc_mn"] > 75  # chance is 60

    best, lines = tmp_path / "run/checkpoint_best.pt", [row[0] for row in corpus.valid]
    command = ["mnzh", "classify", "--data", data, "--model", best, "--lang", "mn"]
    blank, *labels = (line.split("\t")[0] for line in run(*command, stdin="\n".join(["", *lines])).stdout.splitlines())
    validating = ["fairseq-validate", data, *PLUGIN, "--task", "xlm_classification", "--path", best]
    (figures,) = logged(run(*validating, "--log-format", "json").stdout)
    assert (blank, sum(map(str.__eq__, labels, map(topic, corpus.valid)))) == ("", figures["acc_mn"])
    assert "has 0 labels" in refusal(*train_command(corpus.bin, "xlm_classification", tmp_path / "other"))


def test_only_training_batches_get_the_embedding_of_a_language_that_has_no_labels(corpus, tmp_path):
    data = labelled_files(tmp_path, corpus, lambda rows, side: [(row[side], topic(row)) for row in rows])

    def share_given_as_mongolian(split, *flags):
        task, _ = started(data, "xlm_classification", tmp_path / "run", *flags)
        task.load_dataset(split, combine=True)
        batches = task.get_batch_iterator(task.dataset(split), max_sentences=10).next_epoch_itr()
        return statistics.mean(batch["net_input"]["language"] == 0 for batch in batches if batch["group"] == "zh")

    assert share_given_as_mongolian("train", "--train-langs", "zh", "--language-swap", 0.3) == pytest.approx(
        0.3, abs=0.08
    )
    assert share_given_as_mongolian("valid", "--train-langs", "zh") == share_given_as_mongolian("train") == 0
    with pytest.raises(UserError, match="between 0 and 1"):
        share_given_as_mongolian("train", "--language-swap", 2)


def test_pairs_of_sentences_are_learned_and_stay_together(corpus, tmp_path):
    def make(rows, side):
        pairs = [(first[side], second[side], topic(second)) for first, second in itertools.pairwise(rows)]
        extra = [("", rows[0][1], "有"), (rows[1][1], corpus.test[0][1], "有")] if rows is corpus.train else []
        return [("premise", "hypothesis", "label"), *extra, *pairs]

    data = labelled_files(tmp_path, corpus, make)
    reports = {one["name"]: one for one in json.loads((tmp_path / "report.json").read_text())["corpora"]}
    for name in ("labelled-1", "labelled-1-second"):
        assert reports[name]["dropped"] == {"header or title": 1, "empty": 1, "held-out": 1}
    flags = ["--train-langs", "zh", *QUICKLY, "--max-update", 300, "--validate-interval", 99]
    assert logged(train(data, "xlm_classification", tmp_path / "run", *flags))[-1]["acc_zh"] > 85
    command = ["mnzh", "classify", "--data", data, "--model", tmp_path / "run", "--lang", "zh"]
    assert run(*command, stdin="木金土\t山水火\n山水火\t木金土").stdout.split()[::2] == ["有", "none"]
    assert "line 2: this model labels pairs" in refusal(*command, stdin="山\t水\n火")


def test_pretraining_text_loses_the_labelled_test_sentences(corpus, tmp_path):
    rows = [(row[0], topic(row)) for row in corpus.train[:7]]
    options = ["--labelled-test", f"mn={toy.write_pairs(tmp_path / 'test.tsv', rows)}", "--out", tmp_path]
    run("mnzh", "prepare", "--langs", "mn,zh", *corpus.options, *options)
    assert PreparedFolder(tmp_path / "bin").parallel("train", "mn", "zh")[0].sizes == {"train": 2993}
