"""A toy corpus and models trained on it, made once through the real commands."""

import random
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings

import toy
from running import REPOSITORY, run, train

settings.register_profile("seeded", derandomize=True, max_examples=300, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)

QUICKLY = ["--lr", "4e-3", "--warmup-updates", "50", "--max-tokens", "600"]


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("toy corpus 语料")  # paths must survive the shell and hydra
    rows = toy.sentences(3200, seed=0)
    splits = {"train": rows[:3000], "valid": rows[3000:3100], "test": rows[3100:]}
    options = [word for name in splits for word in (f"--{name}", toy.write_pairs(root / f"{name}.tsv", splits[name]))]
    run(REPOSITORY / "preprocess/prepare.sh", "--langs", "mn,zh", *options, "--vocab-size", 385, "--out", root)
    return SimpleNamespace(root=root, bin=root / "bin", options=options, **splits)


@pytest.fixture(scope="session")
def three_languages(tmp_path_factory):
    """Another vocabulary, with monolingual documents in which a line repeats the one before."""
    root = tmp_path_factory.mktemp("three")
    rows = toy.sentences(600, seed=1)
    toy.write_pairs(root / "pairs.tsv", rows, columns=3)
    rng = random.Random(0)
    lines = ("".join(rng.choices(toy.WORDS_ZH, k=4)) for _ in range(3000))
    toy.write_lines(root / "zh.txt", [text for line in lines for text in (line, line, line, line, "")])
    options = ["--train", root / "pairs.tsv", "--mono", f"zh={root / 'zh.txt'}"]
    run("mnzh", "prepare", "--langs", "mn_Mong,zh,en", *options, "--out", root)
    return root / "bin"


def trained(corpus, name, task, *options):
    folder = corpus.root / name
    log = train(corpus.bin, task, folder, *QUICKLY, *options)
    (folder / "train.log").write_text(log)
    return SimpleNamespace(folder=folder, best=folder / "checkpoint_best.pt", log=log)


@pytest.fixture(scope="session")
def tlm(corpus):
    options = ["--tokens-per-sample", 32, "--pair-weight", 8, "--best-checkpoint-metric", "acc_mn-zh"]
    return trained(corpus, "tlm", "xlm_tlm", "--max-update", 500, "--validate-interval", 1, *options)


@pytest.fixture(scope="session")
def clm(corpus):
    options = ["--tokens-per-sample", 32, "--best-checkpoint-metric", "ppl_zh"]
    return trained(corpus, "clm", "xlm_clm", "--max-update", 120, *options)


@pytest.fixture(scope="session")
def translator(corpus, tlm, clm):
    starts = ["--init-encoder", tlm.best, "--init-decoder", clm.best]
    return trained(corpus, "mt", "xlm_translation", "--max-epoch", 10, *starts)
