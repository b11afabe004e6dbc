"""Batches that keep the order of sentences within documents."""

import numpy as np
import pytest
import torch

from fairseq_xlm_mnzh.data.batches import BatchLimits, Split
from fairseq_xlm_mnzh.data.document_batches import DocumentPairs
from fairseq_xlm_mnzh.data.pairs import Side, TranslationPairs
from fairseq_xlm_mnzh.storage.token_files import TokenList
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS


@pytest.mark.parametrize("training", [False, True])
def test_a_sentence_follows_the_one_before_it_or_opens_a_document(training):
    starts = np.array([True, *(np.random.default_rng(0).random(59) < 0.3)])
    side = Side(0, TokenList([[100, 101, EOS]] * 60))
    source = DocumentPairs(TranslationPairs("a", (side, side), 9, training), starts)
    batches = list(Split([source], training).epoch(BatchLimits(12, None), 1, 1))
    rows, opens = ([batch["id"] for batch in batches], [batch["net_input"]["starts"] for batch in batches])
    assert sorted(torch.cat(rows).tolist()) == list(range(60))
    assert torch.cat(opens).tolist() == starts[torch.cat(rows)].tolist()
    for lane in torch.stack(rows, dim=1) if training else rows:
        assert (starts[lane[1:]] | (lane.diff() == 1).numpy()).all()
        assert training or starts[lane[0]]
