"""xlm_mlm, xlm_tlm and xlm_clm through fairseq's commands."""

import math
import re

import pytest
import torch

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from fairseq_xlm_mnzh.tasks.validation.retrieval import retrieval_counts
from fairseq_xlm_mnzh.text.tokenising.subwords import PAD
from running import PLUGIN, logged, run, started, train, train_command


def test_tlm_learns_to_use_the_other_half(tlm):
    last = logged(tlm.log)[-1]
    # The toy's words are independent, so only the translation can give a hidden one away.
    assert last["acc_mn-zh"] > 60
    assert max(last["acc_mn"], last["acc_zh"]) < 30


def test_the_chosen_metric_picks_the_best_checkpoint_in_the_right_direction(tlm, clm):
    for model, metric, best in ((tlm, "acc_mn-zh", max), (clm, "ppl_zh", min)):
        by_update = {line["num_updates"]: line[metric] for line in logged(model.log)}
        assert by_update[read_checkpoint(model.best).updates] == best(by_update.values())


def test_clm_learns_each_language_and_eval_lm_agrees_with_validation(corpus, clm):
    best = min(logged(clm.log), key=lambda line: line["ppl_zh"])
    assert max(best["ppl_mn"], best["ppl_zh"]) < len(toy.WORDS_ZH) + 4  # an untrained model has 385

    flags = ["--task", "xlm_clm", "--tokens-per-sample", 32, "--max-tokens", 600, "--langs", "zh"]
    output = run("fairseq-eval-lm", corpus.bin, *PLUGIN, *flags, "--path", clm.best, "--gen-subset", "valid").stderr
    assert float(re.search(r"Perplexity: ([\d.]+)", output)[1]) == pytest.approx(best["ppl_zh"], abs=0.02)


def test_tlm_trains_with_no_other_option_from_any_folder(three_languages, tmp_path):
    log = run("fairseq-train", three_languages, *PLUGIN, "--task", "xlm_tlm", "--max-update", 2, cwd=tmp_path).stdout
    for group in ("mn_Mong", "zh", "en", "mn_Mong-zh", "mn_Mong-en", "zh-en"):
        assert re.search(rf'\| valid \|.*ppl_{group}[": ]+\d.*acc_{group}[": ]+\d', log)
    shape = read_checkpoint(tmp_path / "checkpoints/checkpoint_last.pt").record.stacks["encoder"].shape
    assert (shape.layers, shape.embed_dim, shape.language_count) == (3, 256, 3)


def test_mlm_runs_as_xlms_own_network_with_stock_options(corpus, tmp_path):
    xlm = ["--positions", "absolute", "--norm", "post", "--embedding-norm", "--no-scale-embedding"]
    stock = ["--update-freq", 2, "--tensorboard-logdir", tmp_path / "board", "--num-workers", 2]
    quickly = ["--tokens-per-sample", 32, "--max-tokens", 300, "--warmup-updates", 20, "--max-update", 60]
    last = logged(train(corpus.bin, "xlm_mlm", tmp_path, *xlm, *stock, *quickly))[-1]
    assert last["ppl"] < 100
    assert last["loss"] == pytest.approx(math.log2(last["ppl"]), abs=0.01)
    assert list((tmp_path / "board/valid").glob("events.*"))


@pytest.mark.parametrize("name", ["xlm_mlm", "xlm_tlm"])
def test_masks_change_between_epochs_with_loader_workers_on(corpus, tmp_path, name):
    task, _ = started(corpus.bin, name, tmp_path, "--tokens-per-sample", 32)
    task.load_dataset("train", combine=True)

    def targets(split, epoch, workers):
        batches = task.get_batch_iterator(task.dataset(split), max_tokens=4000, num_workers=workers, epoch=epoch)
        return [batch["target"][batch["target"] != PAD] for batch in batches.next_epoch_itr()]

    def same(first, second):
        return [torch.equal(a, b) for a, b in zip(first, second, strict=True)]

    assert not any(same(targets("train", 1, workers=2), targets("train", 2, workers=2)))
    assert all(same(targets("train", 2, workers=2), targets("train", 2, workers=0)))
    assert all(same(targets("valid", 1, workers=2), targets("valid", 2, workers=2)))


def test_fairseq_train_sees_new_masks_in_each_epoch(corpus, tmp_path):
    """With the weights all but frozen, only new masks can change an epoch's loss."""
    flags = ["--lr", "1e-20", "--max-epoch", 3, "--num-workers", 2, "--max-tokens", 4000, "--no-save"]
    result = run(*train_command(corpus.bin, "xlm_mlm", tmp_path, *flags))
    log = result.stdout
    assert "Traceback" not in result.stderr
    assert len({line["ppl"] for line in logged(log, "train")}) == 3
    assert len({line["ppl"] for line in logged(log, "valid")}) == 1


@pytest.mark.parametrize(
    ("task", "flags", "message"),
    [
        ("xlm_mlm", ["--mask-proportions", "0.8,0.1"], "three shares that sum to 1"),
        ("xlm_mlm", ["--mask-prob", 0], "--mask-prob must be above 0"),
        ("xlm_mlm", ["--langs", "mn,ru"], "has no language 'ru'. Use mn or zh"),
        ("xlm_mlm", ["--best-checkpoint-metric", "bleu"], "bleu is not logged. Use one of loss, ppl, acc"),
        ("xlm_mlm", ["--arch", "transformer"], "Use one of transformer_xl, "),
        ("xlm_mlm", ["--criterion", "cross_entropy"], "Leave --criterion out"),
        ("xlm_mlm", ["--encoder-attention-heads", 5], "a multiple of --encoder-attention-heads"),
        ("xlm_mlm", ["--positions", "absolute", "--max-positions", 64], "Lower --tokens-per-sample"),
        ("xlm_tlm", ["--langs", "zh"], "has no training pairs"),
        ("xlm_clm", ["--positions", "absolute", "--mem-len", 8], "Memory needs relative positions"),
    ],
)
def test_a_bad_option_is_refused_with_its_remedy(corpus, tmp_path, task, flags, message):
    with pytest.raises(UserError, match=message):
        started(corpus.bin, task, tmp_path, *flags)


def test_retrieval_tells_languages_that_share_a_space_from_those_that_do_not(corpus, clm):
    task, model = started(corpus.bin, "xlm_clm", clm.folder)
    mongolian, _ = task.sides("valid", ("mn", "zh"))
    counts = retrieval_counts(model.output_stack, [mongolian, mongolian._replace(language=1)])
    assert counts["retrieved"] > 0.9 * counts["sought"] == 180
    assert logged(clm.log)[-1]["retrieval_mn-zh"] < 10
