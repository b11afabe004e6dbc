"""Alignments follow a sentence whose numbers and terms went through slots."""

import torch

from fairseq_xlm_mnzh.models.hypotheses import realigned, respelled
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS

SLOT = 7
READ, GIVEN = [SLOT, 500, EOS], [401, 402, 500, EOS]


def test_hard_alignments_count_the_subwords_of_the_given_source():
    assert realigned({"alignment": [(1, 0), (0, 1)]}, READ, GIVEN)["alignment"] == [(2, 0), (0, 1)]


def test_soft_alignments_have_a_row_and_a_column_for_each_printed_subword():
    rows = [["0.1", "0.7", "0.2"], ["0.9", "0.1", "0"], ["0", "0", "1"]]
    found = {"tokens": torch.tensor([600, SLOT, EOS]), "positional_scores": torch.zeros(3), "alignment": rows}
    changed = respelled(realigned(found, READ, GIVEN), [600, 401, 402])
    weights = [list(map(float, row)) for row in changed["alignment"]]
    assert weights == [[0.1, 0, 0.7, 0.2], [0.9, 0, 0.1, 0], [0.9, 0, 0.1, 0], [0, 0, 0, 1]]
