"""The fixtures that many test files share: toy corpora and models trained on them, made once by the real commands."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from filelock import FileLock
from hypothesis import settings

import failing_skips
import toy
import warm
from running import COLD, ENVIRONMENT, QUICKLY, REPOSITORY, STORY_FLAGS, run, train

settings.register_profile("seeded", derandomize=True, max_examples=300, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


def pytest_configure(config):
    if os.environ.get("CI") == "true":
        config.pluginmanager.register(failing_skips)


@pytest.fixture(scope="session", autouse=True)
def warm_commands():
    """Have commands forked from a process that has already imported torch and fairseq, which saves seconds each."""
    if sys.platform != "linux":  # where forking after these imports is known to be safe
        yield
        return
    with tempfile.TemporaryDirectory() as folder, warm.listen(Path(folder)) as listener:
        command = [sys.executable, "-u", warm.__file__, str(listener.fileno())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=COLD, pass_fds=[listener.fileno()], **pipes) as server:
            listener.close()  # so that callers fail at once if the server does
            ENVIRONMENT["PATH"] = f"{folder}{os.pathsep}{COLD['PATH']}"
            yield
            server.kill()


@pytest.fixture(scope="session")
def shared(tmp_path_factory, worker_id):
    """One folder for all of pytest's processes. MNZH_TEST_MODELS names one that is kept between runs."""
    if kept := os.environ.get("MNZH_TEST_MODELS"):
        Path(kept).mkdir(parents=True, exist_ok=True)
        return Path(kept)
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


def made_once(folder, make):
    """Call `make` to fill a folder, unless another of pytest's processes, or an earlier run, has done so."""
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "made").exists():
            folder.mkdir(exist_ok=True)
            make()
            (folder / "made").touch()


@pytest.fixture(scope="session")
def corpus(shared):
    """The pairs of `toy.sentences`, prepared in `bin`. `train`, `valid` and `test` are their rows."""
    root = shared / "toy corpus 语料"  # paths must survive the shell and hydra
    rows = toy.sentences(3200, seed=0)
    splits = {"train": rows[:3000], "valid": rows[3000:3100], "test": rows[3100:]}
    options = [word for name in splits for word in (f"--{name}", root / f"{name}.tsv")]

    def make():
        for name, its_rows in splits.items():
            toy.write_pairs(root / f"{name}.tsv", its_rows)
        run(REPOSITORY / "preprocess/prepare.sh", "--langs", "mn,zh", *options, "--vocab-size", 385, "--out", root)

    made_once(root, make)
    return SimpleNamespace(root=root, bin=root / "bin", options=options, **splits)


@pytest.fixture(scope="session")
def three_languages(shared):
    """Another vocabulary, with monolingual documents in which a line repeats the one before."""
    root = shared / "three"

    def make():
        toy.write_pairs(root / "pairs.tsv", toy.sentences(600, seed=1), columns=3)
        rng = random.Random(0)
        lines = ("".join(rng.choices(toy.WORDS_ZH, k=4)) for _ in range(3000))
        toy.write_lines(root / "zh.txt", [text for line in lines for text in (line, line, line, line, "")])
        options = ["--train", root / "pairs.tsv", "--mono", f"zh={root / 'zh.txt'}"]
        run("mnzh", "prepare", "--langs", "mn_Mong,zh,en", *options, "--out", root)

    made_once(root, make)
    return root / "bin"


def trained(corpus, name, task, *options):
    folder = corpus.root / name
    made_once(folder, lambda: (folder / "train.log").write_text(train(corpus.bin, task, folder, *QUICKLY, *options)))
    return SimpleNamespace(folder=folder, best=folder / "checkpoint_best.pt", log=(folder / "train.log").read_text())


@pytest.fixture(scope="session")
def tlm(corpus):
    """A translation language model of `corpus`, with its `folder`, its `best` checkpoint and its `log`."""
    options = ["--tokens-per-sample", 32, "--pair-weight", 8, "--best-checkpoint-metric", "acc_mn-zh"]
    return trained(corpus, "tlm", "xlm_tlm", "--max-update", 500, "--validate-interval", 1, *options)


@pytest.fixture(scope="session")
def clm(corpus):
    """A causal language model of `corpus`, with the same fields as `tlm`."""
    options = ["--tokens-per-sample", 32, "--best-checkpoint-metric", "ppl_zh"]
    return trained(corpus, "clm", "xlm_clm", "--max-update", 120, *options)


@pytest.fixture(scope="session")
def model_folder(corpus, translator):
    """The path of `translator`, exported."""
    folder = corpus.root / "exported"
    command = ["mnzh", "export", translator.folder, "--data", corpus.bin, "--summary", "A <b>toy</b>."]
    made_once(folder, lambda: run(*command, "--out", folder / "model"))
    return folder / "model"


@pytest.fixture(scope="session")
def translator(corpus, tlm, clm):
    """A translator of both directions of `corpus`, started from `tlm` and `clm`, with the same fields as those."""
    starts = ["--init-encoder", tlm.best, "--init-decoder", clm.best]
    return trained(corpus, "mt", "xlm_translation", "--max-epoch", 10, *starts)


@pytest.fixture(scope="session")
def stories(shared):
    """A translator from mn to zh with document memory, and the documents of `toy.stories` that it learned from."""
    root = shared / "stories"
    splits = {"train": toy.stories(1000, seed=0), "valid": toy.stories(20, seed=1), "test": toy.stories(40, seed=2)}

    def make():
        options = []
        for name, rows in splits.items():
            options += [f"--{name}", f"mn,zh,doc={toy.write_pairs(root / f'{name}.tsv', rows, columns=3)}"]
        run("mnzh", "prepare", "--langs", "mn,zh", *options, "--slot-share", 0, "--out", root)
        log = train(root / "bin", "xlm_translation", root / "with", *STORY_FLAGS, "--max-update", 400, "--mem-len", 8)
        (root / "train.log").write_text(log)

    made_once(root, make)
    log = (root / "train.log").read_text()
    return SimpleNamespace(
        root=root, bin=root / "bin", model=root / "with/checkpoint_last.pt", test=splits["test"], log=log
    )
