"""fairseq itself works once the package is installed, and other programs do not notice it."""

import copy
import pickle
import sys
from argparse import Namespace
from dataclasses import make_dataclass

import pytest
import torch
from fairseq import checkpoint_utils
from omegaconf import OmegaConf

from running import COLD, output_lines, run


def test_the_stock_transformer_trains_resumes_and_generates(corpus, tmp_path):
    text = corpus.root / "text"
    splits = ["--trainpref", text / "pairs-1/train", "--validpref", text / "valid-1/valid"]
    run("fairseq-preprocess", "-s", "mn", "-t", "zh", *splits, "--destdir", tmp_path)
    flags = ["--arch", "transformer_iwslt_de_en", "--encoder-layers", 1, "--decoder-layers", 1, "--optimizer", "adam"]
    command = ["fairseq-train", tmp_path, *flags, "--lr", "1e-3", "--max-tokens", 500, "--save-dir", tmp_path]
    run(*command, "--max-update", 1, env=COLD)
    assert "Loaded checkpoint" in run(*command, "--max-update", 2).stdout
    flags = ["--path", tmp_path / "checkpoint_last.pt", "--gen-subset", "valid", "--beam", 1, "--max-len-b", 5]
    assert len(output_lines(run("fairseq-generate", tmp_path, *flags, env=COLD).stdout)) == len(corpus.valid)


def test_python_starts_with_the_hook_and_nothing_heavy(tmp_path):
    modules = run(sys.executable, "-c", "import sys; print(*sys.modules)", cwd=tmp_path).stdout.split()
    assert "fairseq_xlm_mnzh.compat.hook" in modules
    assert not {"torch", "numpy", "fairseq", "fairseq_xlm_mnzh.compat.imports"} & set(modules)


def test_other_libraries_dataclasses_and_checkpoints_are_left_alone():
    assert make_dataclass("Theirs", ["value"]).__hash__ is None
    assert Namespace not in torch.serialization.get_safe_globals()


def test_a_copied_configuration_interpolates_from_itself():
    original = OmegaConf.create({"rate": 1, "inner": {"same": "${rate}"}, "listed": ["${rate}"]})
    copied = copy.deepcopy(original)
    copied.rate = 2
    assert (copied.inner.same, copied.listed[0], original.inner.same) == (2, 2, 1)


def test_weights_only_stays_on(tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"model": Planted()}, tmp_path / "bad.pt")
    with pytest.raises(pickle.UnpicklingError):
        checkpoint_utils.load_checkpoint_to_cpu(str(tmp_path / "bad.pt"))
    assert not (tmp_path / "ran").exists()
