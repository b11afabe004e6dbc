"""Our step processors in fairseq's searches, and slots in its hypotheses."""

import math
from types import SimpleNamespace

import pytest
import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch, DiverseSiblingsSearch

from fairseq_xlm_mnzh.models.generator import ProcessedSearch
from fairseq_xlm_mnzh.models.hypotheses import respelled
from fairseq_xlm_mnzh.search.step_processors import LATE_SLOT_PENALTY, LengthLimits
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, FIRST_SLOT


def test_the_search_owes_each_slot_of_the_source_and_no_other():
    dictionary = Dictionary()
    for number in range(60):
        dictionary.add_symbol(str(number))
    search = ProcessedSearch(BeamSearch(dictionary), [], LengthLimits(1, 1, 20, 100))
    search.start(torch.tensor([[50, 50], [50, FIRST_SLOT], [FIRST_SLOT, 50]]))
    lprobs = torch.full((2, 1, len(dictionary)), -9.0)
    lprobs[..., EOS], lprobs[..., FIRST_SLOT + 1] = -1, -0.5
    written = torch.tensor([[EOS, 50], [EOS, FIRST_SLOT]])
    scores, tokens, _ = search.step(1, lprobs, torch.zeros(2, 1, 1), written, torch.tensor([1, 2]))
    assert (tokens[:, 0].tolist(), scores[:, 0].tolist()) == ([FIRST_SLOT, EOS], [-1 - LATE_SLOT_PENALTY, -1])
    assert lprobs[1, 0, FIRST_SLOT] == lprobs[0, 0, EOS] == -math.inf


@pytest.mark.parametrize("strategy", [BeamSearch, lambda dictionary: DiverseSiblingsSearch(dictionary, 0.5)])
def test_every_strategy_pays_the_mean_of_the_models_ending_penalties(strategy):
    dictionary = Dictionary()
    for number in range(60):
        dictionary.add_symbol(str(number))
    models = [SimpleNamespace(decoder=SimpleNamespace(ending_penalty=torch.tensor([[own]]))) for own in (1.0, 3.0)]
    search = ProcessedSearch(strategy(dictionary), models, LengthLimits(1, 1, 20, 100))
    search.start(torch.tensor([[50, EOS]]))
    lprobs = torch.full((1, 1, len(dictionary)), -9.0)
    search.step(1, lprobs, torch.zeros(1, 1, 1), torch.tensor([[EOS, 50]]), torch.tensor([0]))
    assert lprobs[0, 0, [EOS, 50]].tolist() == [-11, -9]


def test_respelling_keeps_the_score_and_the_alignment():
    hypothesis = {
        "tokens": torch.tensor([50, FIRST_SLOT, 51, 52, EOS]),
        "positional_scores": torch.tensor([-1.0, -2, -3, -4, -5]),
        "alignment": [(3, 0), (2, 1), (1, 2), (0, 3)],
    }
    changed = respelled(hypothesis, [50, 60, 61, 52])
    assert changed["tokens"].tolist() == [50, 60, 61, 52, EOS]
    assert changed["positional_scores"].tolist() == [-1, -5, 0, -4, -5]
    assert changed["alignment"] == [(3, 0), (2, 1), (2, 2), (0, 3)]
