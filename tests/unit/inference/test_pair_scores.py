"""Translator.score, against a slow reference and against the search."""

import math

import pytest
import torch

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.inference import backend
from fairseq_xlm_mnzh.inference.loading import load_models
from fairseq_xlm_mnzh.modules.stack import Encoded
from fairseq_xlm_mnzh.search import forced_decoding
from fairseq_xlm_mnzh.search.allowed_subwords import allowed_by_language
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS
from store import TERM
from variants import BIN, CHECKPOINT, MODEL, SOURCES, variant

WITH_SLOTS = [f"{SOURCES[0]} {TERM[0]}", f"3.5 {SOURCES[1]}", f"{TERM[0]} {SOURCES[3]} 7"]


@pytest.fixture(scope="module")
def stored():
    return Translator.load(MODEL)


def slow_log_probs(models, source, target):
    """One pair, one model and one token at a time, with a whole pass for each."""
    pipeline, allowed = models[0].text.pipeline, allowed_by_language(models[0].text)[1]
    sources = torch.tensor([[*pipeline.encode(source, "mn", as_source=True), EOS]])
    tokens, log_probs = [EOS, *pipeline.encode(target, "zh"), EOS], []
    for step in range(1, len(tokens)):
        probabilities = []
        for encoder, decoder in (model.stacks for model in models):
            encoded = Encoded(encoder(sources, torch.tensor([[0]])).states, sources < 0)
            states = decoder(torch.tensor([tokens[:step]]), torch.tensor([[1]]), source=encoded).states
            weights = decoder.logits(states)[0, -1].double().exp()
            possible = {tokens[step], *allowed.nonzero()[:, 0].tolist()}
            probabilities.append(float(weights[tokens[step]] / weights[list(possible)].sum()))
        log_probs.append(math.log(sum(probabilities) / len(models)))
    return log_probs


@pytest.mark.parametrize("members", [1, 2])
def test_batched_scores_equal_the_slow_reference(stored, members, tmp_path, monkeypatch):
    monkeypatch.setattr(backend, "BATCH_SENTENCES", 4)
    monkeypatch.setattr(forced_decoding, "_LOGIT_ROWS", 7)
    models = load_models([CHECKPOINT, variant(tmp_path / "noisy.pt", noise=0.1)][:members], BIN)
    sources = SOURCES[:9]
    # True translations, wrong ones, one with subwords that the search may not use, and an empty one.
    targets = [*stored.translate(sources[:4]), "山水", "天地们人马牛羊风雨", "鬼", f"山{SOURCES[0]}", ""]
    scores = Translator(models).score(sources, targets)
    for source, target, found in zip(sources, targets, scores, strict=True):
        expected = slow_log_probs(models, source, target)
        assert found.log_probs == pytest.approx(expected, abs=1e-3)
        assert found.score == pytest.approx(sum(expected) / len(expected), abs=1e-3)
        assert (len(found.subwords), found.subwords[-1]) == (len(expected), "</s>")


@pytest.mark.parametrize("members", [1, 2])
def test_a_found_translation_gets_the_searchs_score_with_slots_and_memory(members, tmp_path):
    paths = [variant(tmp_path / f"{number}.pt", noise=0.05 * number, memory_length=16) for number in range(members)]
    translator = Translator.load(paths, data=BIN)
    lines = [*WITH_SLOTS, "12", SOURCES[3], "", SOURCES[4], SOURCES[5], "山水火"]
    each = {}
    for memory in (False, True):
        found = list(translator.translate_lines(lines, memory=memory))
        scores = translator.score(lines, [one.text for one in found], memory=memory)
        each[memory] = [one.score for one in scores]
        assert each[memory] == pytest.approx([one.score for one in found], abs=1e-3)
        assert {"<ph0>", "<ph1>"} < set(scores[2].subwords)
        assert (scores[-1].source, scores[-1].target) == ("zh", "mn")
    assert each[True][1] != pytest.approx(each[False][1], abs=1e-3)


def test_a_term_is_found_under_its_ending(tmp_path):
    (tmp_path / "names.tsv").write_text("mn\tzh\nЗавхан\t扎布汗\n", encoding="utf-8")
    translator, source = Translator.load(glossary=tmp_path / "names.tsv"), "扎布汗的天气怎么样"
    (found,) = translator.translate_in_detail(source)
    assert "Завхан" in found.text and "Завхан" not in found.text.split()
    scored = translator.score(source, found.text)
    assert "<ph0>" in scored.subwords
    assert scored.score == pytest.approx(found.score, abs=1e-3)


def test_awkward_pairs_get_finite_scores_and_warnings(stored):
    pairs = [("12", "12"), ("12", "山"), ("", "山"), (WITH_SLOTS[1], "山"), ("good morning to you", "山")]
    pairs.append((" ".join([SOURCES[0]] * 300), "山" * 2000))
    copied, *others = stored.score(*zip(*pairs, strict=True))
    assert (copied.score, copied.subwords) == (0, [])
    assert all(-math.inf < one.log_probability < -1 for one in others)
    assert "Latin script" in others[-2].warning
    assert "first 511 subwords" in others[-1].warning and len(others[-1].log_probs) == 512
    assert stored.score([], []) == []
    with pytest.raises(UserError, match="2 texts and 1 translations"):
        stored.score(["山", "水"], "山")
