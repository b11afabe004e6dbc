"""Translating and scoring on a GPU: this machine's own, or else a simulated one."""

import json

import pytest

from fairseq_xlm_mnzh import Translator
from gpu import SUPPORT, any_gpu, simulated
from running import PLUGIN, output_lines, refusal, run, translate_command
from variants import SOURCES, variant

STORED = SUPPORT.parent / "stored/version-1"
GENERATE = translate_command("fairseq-generate", STORED / "bin", STORED / "checkpoint_last.pt", "-s", "mn", "-t", "zh")
EXPECTED = [json.loads(line) for line in (STORED / "model.jsonl").read_bytes().splitlines()]


@pytest.mark.real_gpu
@pytest.mark.parametrize("search", [[], ["--stock-search"]], ids=["fast", "stock"])
@pytest.mark.parametrize("precision", [[], ["--fp16"]], ids=["fp32", "fp16"])
def test_both_searches_find_what_a_cpu_finds(search, precision):
    found = output_lines(run(*GENERATE, *search, *precision, env=any_gpu()).stdout)
    assert found == [one["text"] for one in EXPECTED[:-2]]


@pytest.mark.real_gpu
@pytest.mark.parametrize("roomy", [True, False], ids=["in one batch", "in halves, for lack of memory"])
def test_mnzh_translates_with_terms_and_scores_as_on_a_cpu(roomy):
    command = ["mnzh", "translate", STORED / "sources.txt", "--model", STORED / "model", "--json", "--device", "cuda"]
    lines = run(*command, env=any_gpu() if roomy else simulated(gigabytes=0.001)).stdout.splitlines()
    for found, expected in zip(map(json.loads, lines), EXPECTED, strict=True):
        assert found["text"] == expected["text"]
        assert found["candidates"][0]["score"] == pytest.approx(expected["candidates"][0]["score"], abs=2e-3)


@pytest.mark.real_gpu
def test_pairs_are_scored_in_documents_as_on_a_cpu(tmp_path):
    checkpoint, lines = variant(tmp_path / "model.pt", memory_length=16), [*SOURCES[:3], "", *SOURCES[-3:]]
    script = tmp_path / "score.py"
    script.write_text(
        "import sys; from fairseq_xlm_mnzh import Translator\n"
        "translator, lines = Translator.load(sys.argv[1], data=sys.argv[2], device='cuda'), sys.argv[3:]\n"
        "translations = [found.text for found in translator.translate_lines(lines)]\n"
        "print([pair.score for pair in translator.score(lines, translations, memory=True)])\n"
    )
    scores = json.loads(run("python", script, checkpoint, STORED / "bin", *lines, env=any_gpu()).stdout)
    on_cpu = Translator.load(checkpoint, data=STORED / "bin").translate_lines(lines)
    assert scores == pytest.approx([found.score for found in on_cpu], abs=2e-3)


def test_a_model_that_does_not_fit_gets_one_message():
    environment = simulated(gigabytes=0.0001)
    assert "ran out of memory" in refusal(*GENERATE, env=environment)
    command = ["mnzh", "translate", STORED / "sources.txt", "--model", STORED / "model", "--device", "cuda"]
    assert "not enough memory" in refusal(*command, env=environment)


@pytest.mark.real_gpu
def test_a_language_model_scores_as_on_a_cpu(corpus, clm):
    command = ["fairseq-eval-lm", corpus.bin, *PLUGIN, "--task", "xlm_clm", "--path", clm.best, "--langs", "zh"]
    command += ["--tokens-per-sample", 32]
    on_cpu, on_gpu = run(*command), run(*command, env=any_gpu())
    losses = [
        float((log.stdout + log.stderr).partition("Loss (base 2): ")[2].split(",")[0]) for log in (on_cpu, on_gpu)
    ]
    assert losses[1] == pytest.approx(losses[0], abs=0.002)


def test_a_precision_that_translating_would_ignore_is_refused():
    assert "--bf16 has no use" in refusal(*GENERATE, "--bf16", env=simulated())


def test_the_kernels_of_a_search_do_not_grow_with_its_sentences(corpus, translator):
    command = translate_command("generate", corpus.bin, translator.best, "-s", "mn", "-t", "zh", "--beam", 1)

    def counts(sentences):
        lines = run("python", SUPPORT / "gpu_counts.py", *command, "--batch-size", sentences, env=simulated()).stdout
        return [json.loads(line.removeprefix("counts:")) for line in lines.split("\n") if line.startswith("counts:")]

    few, (many,) = counts(20), counts(100)
    assert many["kernels"] < 1.3 * max(own["kernels"] for own in few)
    steps = 1 + max(len(row[1]) for row in corpus.test)
    assert many["waits"] <= steps + 8
