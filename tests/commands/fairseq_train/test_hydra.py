"""The examples of docs/tasks.md train under fairseq-hydra-train, with the defaults of fairseq-train."""

import re
import sys
from pathlib import Path

import pytest

from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import REPOSITORY, refusal, run

MANUAL = (REPOSITORY / "docs/tasks.md").read_text()
COMMAND = ["python", Path(sys.executable).with_name("fairseq-hydra-train")]  # this python is the warm one
QUICKLY = ["optimization.max_update=2", "dataset.disable_validation=true"]


@pytest.fixture
def project(corpus, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/data").symlink_to(corpus.root)
    return tmp_path


def test_the_command_line_of_the_manual_trains_with_the_tasks_defaults(project):
    words = re.search(r"```sh\nfairseq-hydra-train (.*?)```", MANUAL, re.DOTALL)[1].replace("\\", "").split()
    run(*COMMAND, *words, *QUICKLY, "optimization.clip_norm=0", cwd=project)
    checkpoint = read_checkpoint(project / "run/hydra/checkpoint_last.pt")
    cfg = checkpoint.state["cfg"]
    assert (checkpoint.updates, checkpoint.record.stacks["encoder"].shape.embed_dim) == (2, 128)
    assert (cfg["criterion"]["_name"], cfg["lr_scheduler"]["_name"]) == ("xlm_translation", "inverse_sqrt")
    assert (cfg["optimization"]["lr"], cfg["dataset"]["max_tokens"]) == ([2e-3], 1024)
    assert cfg["optimization"]["clip_norm"] == 0  # fairseq's own default, which holds because it was asked for


def test_the_file_of_the_manual_trains_and_a_wrong_path_gets_one_message(project):
    (project / "conf").mkdir()
    (project / "conf/mt.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
    command = [*COMMAND, "--config-dir", "conf", "--config-name", "mt", *QUICKLY]
    run(*command, cwd=project)
    (path,) = project.glob("outputs/*/*/checkpoints/checkpoint_last.pt")
    cfg = read_checkpoint(path).state["cfg"]
    assert (cfg["model"]["dropout"], cfg["lr_scheduler"]["warmup_updates"], cfg["optimization"]["clip_norm"]) == (
        0.2,
        100,
        5,
    )
    assert "nowhere has no manifest.json" in refusal(*command, "task.data=nowhere", cwd=project)
