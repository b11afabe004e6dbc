"""Training and preparing survive a kill or a full disk, and a resumed run goes on exactly."""

import os
import signal
import subprocess
import time

import pytest
import torch

import toy
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import COLD, TASK_FLAGS, refusal, run, train_command

# Several epochs, with dropout, loader workers, and checkpoints in mid-epoch and at its end.
BUSY = ["--dropout", 0.1, "--max-tokens", 700, "--update-freq", 2, "--num-workers", 1, "--warmup-updates", 5]
BUSY += ["--save-interval-updates", 3, "--validate-after-updates", 0, "--max-valid-steps", 1, "--max-update", 16]
TECHNIQUES = ["--optimizer", "xlm_muon", "--lr-scheduler", "xlm_linear", "--r-drop", 2, "--subword-sampling", 0.1]


def killed(command, is_due, delay=0.0):
    """Run the command until `delay` after its log is due, and then kill it with all its workers."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(list(map(str, command)), env=COLD, start_new_session=True, **streams) as process:
        log = ""
        while not is_due(log) and (line := process.stdout.readline()):
            log += line.decode()
        time.sleep(delay)
        os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL, log


def with_a_full_disk(kilobytes, *command):
    return ["bash", "-c", f'ulimit -f {kilobytes} && exec "$@"', "limited", *command]


@pytest.fixture(scope="module")
def few_pairs(corpus, tmp_path_factory):
    """A third of the corpus, so that an epoch is soon over."""
    root = tmp_path_factory.mktemp("few")
    options = ["--train", toy.write_pairs(root / "train.tsv", corpus.train[:1000])]
    options += ["--valid", toy.write_pairs(root / "valid.tsv", corpus.valid[:30])]
    run("mnzh", "prepare", "--langs", "mn,zh", *options, "--vocabulary", corpus.bin, "--out", root)
    return root / "bin"


@pytest.mark.parametrize("task", [task for task in TASK_FLAGS if task != "xlm_mlm"])  # xlm_tlm includes it
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(few_pairs, task, tmp_path):
    flags = [*TASK_FLAGS[task], *BUSY, *(TECHNIQUES if task == "xlm_translation" else [])]
    unbroken, broken = (train_command(few_pairs, task, tmp_path / name, *flags) for name in "ab")
    run(*unbroken)
    killed(broken, lambda log: log.count("Saving checkpoint") == 2, delay=0.03)
    killed(broken, lambda log: log.count("Saved checkpoint") == 2, delay=0.05)
    updates = [read_checkpoint(path).updates for path in (tmp_path / "b").glob("*.pt")]
    assert 3 < max(updates) < 16
    run(*broken)
    for name in ("checkpoint_last.pt", "checkpoint_best.pt"):
        torch.testing.assert_close(*(read_checkpoint(tmp_path / run / name).weights for run in "ab"), atol=0, rtol=0)


def test_patience_is_remembered_and_a_finished_run_trains_no_further(corpus, tmp_path):
    flags = ["--lr", 0, "--stop-min-lr", -1, "--save-interval-updates", 2, "--patience", 3, "--tokens-per-sample", 32]
    command, last = train_command(corpus.bin, "xlm_mlm", tmp_path, *flags), tmp_path / "checkpoint_last.pt"
    run(*command, "--max-update", 4)
    assert "already reached its --max-update" in run(*command, "--max-update", 4).stdout
    assert read_checkpoint(last).updates == 4
    assert "early stop" in run(*command).stdout
    assert "already reached its --patience" in run(*command).stdout
    assert read_checkpoint(last).updates == 8


def test_a_full_disk_leaves_the_last_checkpoint_whole(corpus, clm, tmp_path):
    saved = (clm.folder / "checkpoint_last.pt").read_bytes()
    (tmp_path / "checkpoint_last.pt").write_bytes(saved)
    command = train_command(corpus.bin, "xlm_clm", tmp_path, "--tokens-per-sample", 32, "--max-tokens", 600)
    message = refusal(*with_a_full_disk(200, *command, "--max-update", 122), env=COLD)
    assert "could not be written (File too large)" in message
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"checkpoint_last.pt": saved}


def test_neither_a_full_disk_nor_a_kill_spoils_a_prepared_folder(corpus, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in (tmp_path / "bin").rglob("*") if path.is_file()}

    command = ["mnzh", "prepare", "--langs", "mn,zh", *corpus.options, "--out", tmp_path]
    killed(command, lambda log: "fairseq-preprocess" in log)
    assert not (tmp_path / "bin").exists()
    run(*command)
    whole = contents()
    killed([*command, "--vocab-size", 350], lambda log: "fairseq-preprocess" in log)
    assert "File too large" in refusal(*with_a_full_disk(20, *command, "--vocab-size", 350), env=COLD)
    assert contents() == whole
