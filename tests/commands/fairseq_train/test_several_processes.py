"""Every task in two CPU processes, under torchrun on loopback."""

import pytest
import torch

from running import REPOSITORY, TASK_FLAGS, logged, refusal, run, train, train_command

TORCHRUN = ["torchrun", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", 2]
LOGGING = ["--log-interval", 1, "--lr", "2e-3", "--warmup-updates", 2, "--max-tokens-valid", 4000]


def in_two_processes(*arguments):
    return run(*TORCHRUN, REPOSITORY / "tests/support/replica.py", *train_command(*arguments)[1:]).stderr


@pytest.mark.parametrize("task", TASK_FLAGS)
def test_two_processes_stay_identical_and_train_as_one_with_their_whole_batch(corpus, task, tmp_path):
    flags = [*TASK_FLAGS[task], *LOGGING]
    alone = train(corpus.bin, task, tmp_path / "one", *flags, "--max-tokens", 600, "--max-update", 12)
    flags += ["--max-tokens", 150, "--update-freq", 2, "--num-workers", 1, "--checkpoint-activations"]
    stops = [6, 12] if task in ("xlm_clm", "xlm_unmt") else [12]
    together = "".join(in_two_processes(corpus.bin, task, tmp_path, *flags, "--max-update", stop) for stop in stops)

    torch.testing.assert_close(*(torch.load(tmp_path / f"replica{rank}.pt") for rank in (0, 1)), atol=0, rtol=0)
    one, two = ([(line["loss"], line["gnorm"]) for line in logged(log, "train_inner")] for log in (alone, together))
    assert len(one) == 12
    torch.testing.assert_close(two, one, atol=0.003, rtol=0)
    if task != "xlm_clm":  # whose validation lanes, and so contexts, depend on the number of devices
        assert logged(together)[-1]["ppl"] == pytest.approx(logged(alone)[-1]["ppl"], rel=0.002)


def test_options_for_a_gpu_are_explained_without_one(corpus, tmp_path):
    assert "--fp16 needs a GPU" in refusal(*train_command(corpus.bin, "xlm_mlm", tmp_path, "--fp16"))
