"""fairseq itself works once the package is installed, and other programs do not notice it."""

import copy
import pickle
import sys
from argparse import Namespace
from dataclasses import make_dataclass

import pytest
import torch
from fairseq import checkpoint_utils
from fairseq.dataclass.configs import CommonConfig
from fairseq.dataclass.utils import merge_with_parent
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


def test_a_copied_part_of_a_configuration_keeps_the_values_of_its_time():
    original = OmegaConf.create({"rate": 1, "inner": {"same": "${rate}"}, "listed": ["${rate}"]})
    inner, listed, merged = (
        copy.deepcopy(original.inner),
        copy.deepcopy(original.listed),
        OmegaConf.merge(original.inner),
    )
    original.rate = 2
    assert (inner.same, listed[0], merged.same, original.inner.same) == (1, 1, 1, 2)


def test_fairseq_builds_its_settings_without_copying_them_all_for_each_key():
    class Counted(str):
        copies = 0

        def __deepcopy__(self, memo):
            Counted.copies += 1
            return self

    whole = OmegaConf.create({"common": {"seed": 2, "cpu": True, "log_interval": 3}})
    vars(whole)["mark"] = Counted()
    assert merge_with_parent(CommonConfig(), whole.common).seed == 2
    assert Counted.copies == 0
    copy.deepcopy(whole.common)
    assert Counted.copies > 0


def test_a_program_that_loads_the_plugin_keeps_its_own_errors_and_output(tmp_path):
    (tmp_path / "program.py").write_text(
        "import logging, sys\n"
        "sys.stdout.reconfigure(encoding='gb18030')\n"
        "before = sys.excepthook, logging.Handler.handleError\n"
        "import fairseq_xlm_mnzh.tasks\n"
        "print(sys.stdout.encoding, before == (sys.excepthook, logging.Handler.handleError))\n"
    )
    assert run("python", tmp_path / "program.py").stdout == "gb18030 True\n"


def test_weights_only_stays_on(tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"model": Planted()}, tmp_path / "bad.pt")
    with pytest.raises(pickle.UnpicklingError):
        checkpoint_utils.load_checkpoint_to_cpu(str(tmp_path / "bad.pt"))
    assert not (tmp_path / "ran").exists()
