"""xlm_translation through fairseq-train, fairseq-generate and fairseq-interactive."""

import json
import re

import pytest
import torch

import toy
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import PLUGIN, interactive, logged, output_lines, refusal, run, translate_command

MN_ZH = ["-s", "mn", "-t", "zh"]
COLUMNS = {"mn": 0, "zh": 1}


@pytest.fixture(scope="module", params=[("mn", "zh"), ("zh", "mn")], ids="-".join)
def generated(request, corpus, translator):
    source, target = request.param
    flags = ["-s", source, "-t", target]
    output = run(*translate_command("fairseq-generate", corpus.bin, translator.best, *flags)).stdout
    return output, flags, *([row[COLUMNS[language]] for row in corpus.test] for language in (source, target))


@pytest.fixture(scope="module")
def weak(translator):
    """A perfect model would score 100 however it was scored."""
    return translator.folder / "checkpoint1.pt"


def test_the_toy_is_learned_to_the_letter_in_both_directions(generated):
    output, _, sources, references = generated
    assert (output_lines(output, "S"), output_lines(output, "T")) == (sources, references)
    assert sum(map(str.__eq__, output_lines(output), references)) >= 0.9 * len(references)


def test_interactive_agrees_with_generate(corpus, translator, generated):
    output, flags, sources, _ = generated
    one_by_one = interactive(corpus.bin, translator.best, sources, *flags).stdout
    assert output_lines(one_by_one) == output_lines(output)


def test_the_fast_search_is_the_default_and_equals_fairseqs(corpus, weak):
    command = translate_command("fairseq-generate", corpus.bin, weak, *MN_ZH, "--nbest", 2)
    fast, stock, int8 = (run(*command, *flags).stdout for flags in ([], ["--stock-search"], ["--int8"]))
    assert "own search" not in fast + int8
    assert output_lines(fast) == output_lines(stock)
    assert output_lines(fast, "P") != output_lines(int8, "P")
    assert sum(map(str.__eq__, output_lines(fast), output_lines(int8))) > 0.7 * len(output_lines(fast))


def test_generate_ends_with_the_score_of_its_text(corpus, weak, tmp_path):
    output = run(*translate_command("fairseq-generate", corpus.bin, weak, *MN_ZH)).stdout
    references = toy.write_lines(tmp_path / "ref", [row[1] for row in corpus.test])
    scores = run("mnzh", "score", "--lang", "zh", "--ref", references, stdin="\n".join(output_lines(output)) + "\n")
    assert output.endswith(" | ".join(scores.stdout.splitlines()) + "\n")
    assert "tok:zh" in scores.stdout
    assert "= 100.00" not in scores.stdout


def test_validation_scores_equal_those_of_the_text(corpus, translator, weak, tmp_path):
    flags = ["-s", "zh", "-t", "mn", "--gen-subset", "valid", "--beam", 1]
    output = run(*translate_command("fairseq-generate", corpus.bin, weak, *flags))
    references = toy.write_lines(tmp_path / "ref", [row[0] for row in corpus.valid])
    hypotheses = toy.write_lines(tmp_path / "hyp", output_lines(output.stdout))
    scores = json.loads(run("mnzh", "score", "--lang", "mn", "--ref", references, "--hyp", hypotheses, "--json").stdout)
    first = logged(translator.log)[0]
    for name in ("bleu", "chrf"):
        assert first[f"{name}_zh-mn"] == pytest.approx(scores[name]["score"], abs=0.01)
        assert first[name] == pytest.approx((first[f"{name}_zh-mn"] + first[f"{name}_mn-zh"]) / 2, abs=0.011)
    assert 0 < first["chrf_zh-mn"] < 100


def test_untidy_lines_keep_their_places(corpus, translator):
    (first, first_zh, _), (last, last_zh, _) = corpus.train[:2]
    lines = [f"\ufeff{first}\r", "", "a\rb\u2028c\0", " ".join([first] * 300), last]
    result = interactive(corpus.bin, translator.best, lines, *MN_ZH, "--buffer-size", 3, "--batch-size", 2, "--beam", 1)
    translations = output_lines(result.stdout)
    assert (len(translations), *translations[:2], translations[-1]) == (5, first_zh, "", last_zh)
    assert re.search(r"line 4 has [\d,]+ subwords, and only the first 511", result.stderr)


def test_ensembles_nbest_and_alignments_work(corpus, translator):
    ensemble = f"{translator.best}:{translator.folder / 'checkpoint_last.pt'}"
    source, reference, _ = corpus.train[0]
    output = interactive(corpus.bin, ensemble, [source], *MN_ZH, "--nbest", 3, "--print-alignment").stdout
    assert output_lines(output)[0] == reference
    assert len(set(output_lines(output, "H"))) == 3
    assert [bool(re.fullmatch(r"(\d+-\d+ ?)+", line)) for line in output_lines(output, "A")] == [True] * 3


def test_constraints_work(corpus, translator):
    source, reference, _ = corpus.train[0]
    absent = next(character for character in toy.WORDS_ZH if character not in reference)
    output = interactive(corpus.bin, translator.best, [f"{source}\t{absent}"], *MN_ZH, "--constraints").stdout
    assert absent in output_lines(output)[0]


def test_scoring_the_references_gives_the_validation_perplexity(corpus, translator, weak):
    flags = [*MN_ZH, "--gen-subset", "valid", "--score-reference"]
    output = run(*translate_command("fairseq-generate", corpus.bin, weak, *flags))
    bits = [-float(score) for line in output_lines(output.stdout, "P") for score in line.split()]
    assert 2 ** (sum(bits) / len(bits)) == pytest.approx(logged(translator.log)[0]["ppl_mn-zh"], abs=0.02)


def test_an_average_is_the_mean_and_translates(corpus, translator, tmp_path):
    run("mnzh", "average", translator.folder, "--last", 3, "--out", tmp_path / "mean.pt")
    parts = [read_checkpoint(translator.folder / f"checkpoint{epoch}.pt").weights for epoch in (8, 9, 10)]
    mean = {name: torch.stack([part[name] for part in parts]).mean(dim=0) for name in parts[0]}
    torch.testing.assert_close(read_checkpoint(tmp_path / "mean.pt").weights, mean)
    flags = ["--task", "xlm_translation", "--path", tmp_path / "mean.pt", "--log-format", "json"]
    assert logged(run("fairseq-validate", corpus.bin, *PLUGIN, *flags).stdout)[-1]["bleu"] > 90


def test_different_models_are_not_averaged(translator, tlm, tmp_path):
    assert "are different models" in refusal("mnzh", "average", tlm.best, translator.best, "--out", tmp_path / "x.pt")
    assert not list(tmp_path.iterdir())


def test_a_missing_direction_or_a_wrong_model_is_explained(corpus, three_languages, translator, tlm):
    for data, checkpoint, flags, message in [
        (corpus.bin, translator.best, [], "Give -s mn -t zh, or -s zh -t mn"),
        (corpus.bin, tlm.best, MN_ZH, "is a masked LM, and this needs a translator"),
        (three_languages, translator.best, MN_ZH, "has a different vocabulary"),
    ]:
        assert message in refusal(*translate_command("fairseq-interactive", data, checkpoint, *flags))
