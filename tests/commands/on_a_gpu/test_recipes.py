"""recipes/best.sh and its plan on GPUs."""

import json
import re

import pytest
import torch

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.training.planning.corpus_sizes import ParallelSizes
from fairseq_xlm_mnzh.training.planning.machine import Machine
from fairseq_xlm_mnzh.training.planning.plans import plan_from_scratch
from gpu import HAS_REAL_GPU, SUPPORT, any_gpu, simulated
from running import MICRO, REPOSITORY, refusal, run

RECIPE = REPOSITORY / "recipes/best.sh"
GIGABYTE = 2**30
CORPORA = {  # each with the hours that make it plan its largest batch
    "260,000 pairs": (ParallelSizes(2, 32_000, 12_000_000, 12_000_000, 90_000, 90_000, 0, longest=256), 8),
    "5 million pairs": (ParallelSizes(2, 32_000, 230_000_000, 230_000_000, 90_000, 90_000, 0, longest=512), 200),
}


def option(options, flag, default=None):
    return options[options.index(flag) + 1] if flag in options else default


def planned(corpus, free_bytes):
    task, hours = CORPORA[corpus]
    return plan_from_scratch(task, Machine(5e13, 1.5e-3, 1, [], free_bytes), 3600 * hours).stages["mt"]


def peak_bytes(corpus, options, environment):
    task, _ = CORPORA[corpus]
    return int(run("python", SUPPORT / "gpu_peak.py", task.vocabulary, task.longest, *options, env=environment).stdout)


@pytest.mark.parametrize("gigabytes", [8, 16, 80])
@pytest.mark.parametrize("corpus", CORPORA)
def test_the_planned_batch_fits_the_card_and_the_update_keeps_its_size(corpus, gigabytes):
    options = planned(corpus, gigabytes * GIGABYTE)
    parts = option(options, "--update-freq", 1)
    assert parts * option(options, "--max-tokens") == pytest.approx(8150, abs=parts)
    peak = peak_bytes(corpus, options, simulated(gigabytes=gigabytes, computes=False))
    assert peak < 0.8 * gigabytes * GIGABYTE
    assert parts == 1 or peak > 0.4 * gigabytes * GIGABYTE  # it is not cut more than it need be


@pytest.mark.real_gpu
@pytest.mark.skipif(not HAS_REAL_GPU, reason="needs a real GPU")
@pytest.mark.parametrize("corpus", CORPORA)
def test_a_plan_for_8_gb_keeps_to_that_on_a_real_card(corpus):
    free_bytes = min(8 * GIGABYTE, torch.cuda.mem_get_info()[0])
    assert peak_bytes(corpus, planned(corpus, free_bytes), any_gpu()) < 0.85 * free_bytes


def test_a_smaller_card_gets_a_smaller_model():
    widths = [option(planned("5 million pairs", size * GIGABYTE), "--encoder-embed-dim") for size in (4, 16)]
    assert widths == [512, 1024]


@pytest.mark.real_gpu
def test_the_recipe_runs_from_raw_text_to_a_model_folder(corpus, tmp_path):
    narrow = " ".join(MICRO) + " --dropout 0 --warmup-updates 20 --lr 8e-3 --max-tokens 500 --save-interval-updates 99"
    command = [RECIPE, "--langs", "mn,zh", *corpus.options, "--from", "mn", "--to", "zh", "--minutes", 6000]
    command += ["--lm-updates", 2, "--lm-args", narrow, "--mt-updates", 240, "--mt-args", narrow, "--out", tmp_path]
    result = run(*command, env=any_gpu())

    options = json.loads((tmp_path / "plan/plan.json").read_text())["stages"]["mt"]
    assert {"--bf16", "--fp16"} & set(options)
    assert (option(options, "--optimizer"), option(options, "--r-drop")) == ("xlm_muon", 2)
    assert re.findall(r"^\+ mnzh (\w+) .* --device cuda", result.stdout + result.stderr, re.MULTILINE) == [
        "tune",
        "export",
    ]
    found = Translator.load(tmp_path / "model").translate(row[0] for row in corpus.test)
    assert sum(line == row[1] for line, row in zip(found, corpus.test, strict=True)) > 60


def test_the_recipe_halves_its_batch_when_the_plan_guessed_wrong(corpus, tmp_path):
    pairs = toy.write_pairs(tmp_path / "pairs.tsv", corpus.train[:600])
    wide = " ".join(MICRO) + " --max-tokens 4000 --max-tokens-valid 100"
    command = [REPOSITORY / "recipes/pretrain_translate.sh", "--langs", "mn,zh", "--train", pairs, "--from", "mn"]
    command += [
        "--encoder",
        "none",
        "--decoder",
        "none",
        "--mt-updates",
        2,
        "--mt-args",
        wide,
        "--out",
        tmp_path / "run",
    ]
    result = run(*command, env=simulated(gigabytes=0.02, capability=7))
    halvings = (tmp_path / "run/mt/batch-halvings").read_text().splitlines()
    assert halvings == ["--max-tokens 2000 --update-freq 2", "--max-tokens 1000 --update-freq 4"]
    assert "BLEU" in result.stdout


def test_more_devices_than_there_are_get_one_message(corpus, tmp_path):
    command = [RECIPE, "--langs", "mn,zh", "--train", toy.write_pairs(tmp_path / "a.tsv", corpus.train[:200])]
    command += ["--out", tmp_path / "run"]
    assert "more than this machine's 1 GPUs" in refusal(*command, "--devices", 2, env=simulated())
