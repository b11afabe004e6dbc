"""The recipes that add monolingual text to pairs, and the grid. They run too briefly to learn."""

import json

import pytest

import toy
from fairseq_xlm_mnzh.scoring.scorer import Scorer
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import MICRO, REPOSITORY, logged, refusal, run, train_command

NARROW = " ".join(MICRO) + " --log-format json --log-interval 1 --max-tokens 2000 --no-epoch-checkpoints"
BRIEFLY = ["--lm-updates", 2, "--mt-updates", 4, "--lm-args", NARROW, "--mt-args", NARROW]


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("semi"), toy.sentences(280, seed=2)
    mono = [
        f"{code}={toy.write_lines(root / code, [row[side] for row in rows[200 + side :: 2]])}"
        for side, code in enumerate(("mn", "zh"))
    ]
    splits = {"train": rows[:180], "valid": rows[180:190], "test": rows[190:200]}
    files = [word for name, own in splits.items() for word in (f"--{name}", toy.write_pairs(root / f"{name}.tsv", own))]
    return ["--langs", "mn,zh", *files, "--mono", *mono, *BRIEFLY]


def assert_scored(folder, language):
    """The folder's score.txt must hold the scores of its translations."""
    translations, references = (
        (folder / f"{name}.txt").read_text().split("\n")[:-1] for name in ("translation", "reference")
    )
    for score in Scorer(language).score(translations, references).values():
        assert score.description in (folder / "score.txt").read_text()


def test_semi_supervised_training_has_all_three_terms_and_switches_words(options, tmp_path):
    words = toy.write_pairs(tmp_path / "words.tsv", zip(toy.WORDS_MN, toy.WORDS_ZH, strict=True))
    starts = ["--encoder", "none", "--decoder", "none", "--mt-args", "--denoising-weight 0:1,2:0"]
    run(REPOSITORY / "recipes/semi_supervised.sh", *options, *starts, "--dictionary", words, "--out", tmp_path / "run")
    log = (tmp_path / "run/mt/train.log").read_text()
    assert "knows 100.0% of the words of the mn text" in log
    terms = [
        {key.split("_")[1].split("-")[0] for key, value in line.items() if key.startswith("ppl_") and value}
        for line in logged(log, "train_inner")
    ]
    assert ["noisy" in used for used in terms] == [True, True, False, False]
    assert all("back" in used and used & {"mn", "zh"} for used in terms)
    assert_scored(tmp_path / "run/test/zh-mn", "mn")


def test_offline_back_translation_trains_on_tagged_text_of_its_own_folder_alone(options, corpus, tmp_path):
    own = ["--encoder", "none", "--decoder", "none", "--second", "--clip-norm\n  3"]
    run(REPOSITORY / "recipes/back_translate.sh", *options, *own, "--out", tmp_path)
    assert "--clip-norm 3" in (tmp_path / "mt-back/finished").read_text()
    manifest = json.loads((tmp_path / "data/bin/manifest.json").read_text())
    (lines,) = (c["sizes"]["train"] for c in manifest["corpora"] if c["languages"] == ["zh"])
    assert f"train tagged-mn-zh: {lines} sentences" in (tmp_path / "mt-back/train.log").read_text()
    assert_scored(tmp_path / "test-back/mn-zh", "zh")
    command = train_command(corpus.bin, "xlm_translation", tmp_path / "other", "--back-translations", tmp_path / "back")
    assert "is not the vocabulary of" in refusal(*command)


def test_the_grid_ties_cells_alike_resumes_and_writes_its_table(options, tmp_path):
    command = [REPOSITORY / "recipes/init_grid.sh", *options, "--out", tmp_path]
    run(*command, "--cells", "emb")
    again = run(*command, "--cells", "emb random-clm")
    assert "cells/emb/seed1 is finished: skipped" in again.stderr
    for cell, start in (("emb", "--init-embeddings"), ("random-clm", "(causal LM): copied")):
        assert start in (tmp_path / f"cells/{cell}/seed1/train.log").read_text()
        assert not read_checkpoint(tmp_path / f"cells/{cell}/seed1/model.pt").record.shared_embeddings
    figures = json.loads((tmp_path / "results.json").read_text())["zh-mn"]["emb"]
    assert f"= {figures['chrf']['score']:.2f}" in (tmp_path / "cells/emb/seed1/test/zh-mn/score.txt").read_text()
    assert figures["perplexity"] > 1
    assert (tmp_path / "results.md").read_text() in again.stdout
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "cells/random-clm/seed1/finished").unlink()
    assert "random-clm/seed1 is unfinished" in run(*command, "--cells", "emb").stderr
    assert list(json.loads((tmp_path / "results.json").read_text())["zh-mn"]) == ["emb"]
    assert "--cells has no 'bert'" in refusal(*command, "--cells", "bert")
