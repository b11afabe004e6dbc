"""fairseq-train on a GPU: this machine's own, or else a simulated one."""

import json
import shutil

import pytest
import torch

import toy
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from gpu import SUPPORT, any_gpu, simulated
from running import TASK_FLAGS, logged, refusal, run, train, train_command

BRIEFLY = ["--log-interval", 1, "--lr", "2e-3", "--warmup-updates", 2, "--max-tokens", 300, "--max-update", 5]
BRIEFLY += ["--max-valid-steps", 1, "--max-tokens-valid", 100]
MUON = ["--optimizer", "xlm_muon", "--lr-scheduler", "xlm_linear"]
VARIANTS = {
    **{task: (task, flags) for task, flags in TASK_FLAGS.items()},
    "xlm_classification": ("xlm_classification", ["--pooling", "mean"]),
    "documents": ("xlm_translation", ["--mem-len", 8, "--r-drop", 1]),
    "frozen": ("xlm_translation", ["--frozen-layers", 1, "--checkpoint-activations", "--positions", "absolute"]),
}


@pytest.fixture(scope="module")
def data():
    """A small prepared folder with documents and labels."""
    return SUPPORT.parent / "stored/version-1/bin"


def trained_on(environment, *arguments):
    return run(*train_command(*arguments), env=environment).stdout


def curve(log):
    return [(line["loss"], line["gnorm"]) for line in logged(log, "train_inner")]


def assert_alike(log, expected, tolerance):
    assert len(curve(log)) == len(curve(expected)) > 1
    torch.testing.assert_close(curve(log), curve(expected), atol=0.002, rtol=tolerance)
    assert logged(log)[-1]["loss"] == pytest.approx(logged(expected)[-1]["loss"], rel=tolerance)


@pytest.mark.real_gpu
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_task_trains_in_half_precision_as_on_a_cpu(data, variant, tmp_path):
    task, flags = VARIANTS[variant]
    on_gpu = trained_on(any_gpu(), data, task, tmp_path / "gpu", *flags, *BRIEFLY)
    assert "'bf16': True" in on_gpu or "'fp16': True" in on_gpu
    # A back-translation may differ by a word in half precision, and the loss with it.
    assert_alike(on_gpu, train(data, task, tmp_path / "cpu", *flags, *BRIEFLY), 0.1 if task == "xlm_unmt" else 0.03)


@pytest.fixture(scope="module")
def muon_on_a_cpu(data, tmp_path_factory):
    return train(data, "xlm_translation", tmp_path_factory.mktemp("cpu"), *BRIEFLY, *MUON, "--r-drop", 2)


@pytest.mark.real_gpu
@pytest.mark.parametrize(
    ("flags", "tolerance"), [(["--fp32"], 0.003), (["--fp16", "--fp16-init-scale", 1], 0.01), (["--bf16"], 0.03)]
)
def test_muon_takes_the_same_steps_in_each_precision(data, muon_on_a_cpu, flags, tolerance, tmp_path):
    environment = simulated() if flags == ["--bf16"] else any_gpu()  # a real card may lack bf16
    log = trained_on(environment, data, "xlm_translation", tmp_path, *BRIEFLY, *MUON, "--r-drop", 2, *flags)
    assert_alike(log, muon_on_a_cpu, tolerance)
    states = read_checkpoint(tmp_path / "checkpoint_last.pt").state["last_optimizer_state"]["state"].values()
    assert sum("momentum" in state for state in states) == 30  # every matrix of the layers, and so not Adam


def test_a_card_without_bf16_gets_fp16_and_never_saves_an_untrained_model(data, tmp_path):
    flags = [*BRIEFLY, *MUON, "--fp16-init-scale", 2**16, "--stop-time-hours", "1e-9"]
    log = trained_on(simulated(capability=7), data, "xlm_translation", tmp_path, *flags)
    assert "gradient overflow detected" in log
    assert read_checkpoint(tmp_path / "checkpoint_best.pt").updates == 1


@pytest.mark.real_gpu
def test_two_gpus_train_as_one_with_their_whole_batch_and_start_their_workers_once(data, tmp_path):
    flags = [*BRIEFLY, *MUON, "--r-drop", 2, "--max-update", 9, "--max-valid-steps", 9, "--max-tokens-valid", 400]
    alone = train(data, "xlm_translation", tmp_path / "one", *flags, "--max-tokens", 6000)
    flags += ["--distributed-world-size", 2, "--max-tokens", 1500, "--update-freq", 2]
    flags += ["--ddp-backend", "pytorch_ddp", "--find-unused-parameters"]
    command = train_command(data, "xlm_translation", tmp_path / "two", *flags)
    # Each new interpreter says which modules it imports.
    result = run(*command, env={**any_gpu(count=2), "PYTHONPROFILEIMPORTTIME": "1"})
    assert_alike(result.stdout, alone, 0.05)
    assert len(logged(result.stdout)) >= 3
    assert result.stderr.count(" multiprocessing.spawn\n") <= 6  # the command, its tracker, two trainers, two workers


@pytest.mark.real_gpu
def test_a_run_resumes_exactly_in_bf16_and_may_go_on_in_another_precision(data, tmp_path):
    def weights(name):
        return read_checkpoint(tmp_path / name / "checkpoint_last.pt").weights

    flags = [*BRIEFLY, "--optimizer", "xlm_muon", "--dropout", 0.1, "--disable-validation"]
    trained_on(simulated(), data, "xlm_translation", tmp_path / "unbroken", *flags, "--max-update", 4)
    trained_on(simulated(), data, "xlm_translation", tmp_path / "broken", *flags, "--max-update", 2)
    trained_on(simulated(), data, "xlm_translation", tmp_path / "broken", *flags, "--max-update", 4)
    torch.testing.assert_close(weights("broken"), weights("unbroken"), atol=0, rtol=0)
    table = weights("broken")["encoder.stack.embeddings.tokens.weight"]
    assert (table != table.bfloat16()).float().mean() > 0.9  # it has the masters' digits

    on_cpu = train(data, "xlm_translation", tmp_path / "broken", *flags, "--max-update", 5)
    again = trained_on(any_gpu(), data, "xlm_translation", tmp_path / "broken", *flags, "--max-update", 6)
    assert [logged(log, "train_inner")[0]["num_updates"] for log in (on_cpu, again)] == [5, 6]


@pytest.mark.real_gpu
def test_a_run_that_fairseqs_own_fp16_wrapper_saved_goes_on(data, tmp_path):
    """Release 1 trained with that wrapper, which keeps Adam's state for all weights in one row."""
    flags = [*BRIEFLY, "--fp16", "--fp16-init-scale", 1, "--max-update", 2]
    theirs = [*flags, "--ddp-backend", "pytorch_ddp"]
    trained_on(any_gpu(), data, "xlm_translation", tmp_path / "theirs", *theirs)
    saved = read_checkpoint(tmp_path / "theirs/checkpoint_last.pt").state
    assert (saved["optimizer_history"][-1]["optimizer_name"], len(saved["last_optimizer_state"]["state"])) == (
        "FP16Optimizer",
        1,
    )
    shutil.copytree(tmp_path / "theirs", tmp_path / "ours")
    expected = trained_on(any_gpu(), data, "xlm_translation", tmp_path / "theirs", *theirs, "--max-update", 5)
    log = trained_on(any_gpu(), data, "xlm_translation", tmp_path / "ours", *flags, "--max-update", 5)
    assert_alike(log, expected, 0.003)


def test_a_run_whose_batches_do_not_fit_fails_with_the_remedy_and_leaves_no_model(data, tmp_path):
    command = train_command(data, "xlm_translation", tmp_path, *BRIEFLY, "--max-tokens", 2000, "--max-update", 2)
    message = refusal(*command, env=simulated(gigabytes=0.02))
    assert "ran out of memory at update 1" in message
    assert not list(tmp_path.glob("*.pt"))
    remedy = message.partition(" with ")[2].partition(" at its end")[0].split()
    assert remedy == ["--max-tokens", "1000", "--update-freq", "2"]
    run(*command, *remedy, env=simulated(gigabytes=0.02))
    assert read_checkpoint(tmp_path / "checkpoint_last.pt").updates == 2


def test_a_rare_batch_that_does_not_fit_is_counted_and_frequent_ones_end_the_run(corpus, tmp_path):
    long_rows = [(" ".join([row[0]] * 30), row[1] * 30) for row in corpus.train[:3]]
    pairs = toy.write_pairs(tmp_path / "pairs.tsv", corpus.train[:500] + long_rows)
    options = ["--train", pairs, "--valid", corpus.root / "valid.tsv", "--vocabulary", corpus.bin, "--slot-share", 0]
    run("mnzh", "prepare", "--langs", "mn,zh", *options, "--out", tmp_path)
    flags = ["-s", "mn", "-t", "zh", "--batch-size", 20, "--max-update", 100, "--seed", 5, "--disable-validation"]
    command = train_command(tmp_path / "bin", "xlm_translation", tmp_path / "mt", *flags)
    result = run(*command, env=simulated(gigabytes=0.02), check=False)
    assert "was skipped (2 so far)" in result.stdout
    assert "with --batch-size 10 --update-freq 2 at its end" in result.stderr
    assert read_checkpoint(tmp_path / "mt/checkpoint_last.pt").updates >= 10


@pytest.mark.real_gpu
def test_a_diverged_run_gets_one_message(data, tmp_path):
    command = train_command(data, "xlm_translation", tmp_path, *BRIEFLY, "--lr", "1e30")
    assert "Lower --lr" in refusal(*command, env=any_gpu())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--bf16"], "has no bf16"),
        (["--fp32", "--fp16"], "different precisions"),
        (["--bf16", "--fp16"], "different precisions"),
        (["--optimizer", "xlm_muon", "--memory-efficient-fp16"], "needs weights in fp32"),
        (["--distributed-world-size", 2], "more than this machine's 1 GPUs"),
        (["--ddp-backend", "fully_sharded"], "holds the whole model"),
    ],
)
def test_options_that_cannot_work_are_explained(data, flags, message, tmp_path):
    assert message in refusal(*train_command(data, "xlm_translation", tmp_path, *flags), env=simulated(capability=7))


@pytest.mark.parametrize(("task", "most_kernels"), [("xlm_translation", 1100), ("xlm_tlm", 550), ("xlm_clm", 600)])
def test_an_update_of_six_layers_waits_twice_and_launches_few_kernels(data, task, most_kernels, tmp_path):
    flags = [*TASK_FLAGS[task], *BRIEFLY, *MUON, "--encoder-layers", 6, "--decoder-layers", 6, "--disable-validation"]
    flags += ["--r-drop", 2] if task == "xlm_translation" else []
    command = train_command(data, task, tmp_path, *flags, "--max-update", 4, "--no-save")
    lines = run("python", SUPPORT / "gpu_counts.py", "train", *command[1:], env=simulated()).stdout.split("\n")
    _, *counts = (json.loads(line.removeprefix("counts:")) for line in lines if line.startswith("counts:"))
    assert [(own["waits"], own["cudnn"]) for own in counts] == [(2, False)] * 3
    assert max(own["kernels"] for own in counts) <= most_kernels
