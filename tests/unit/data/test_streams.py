"""Windows of monolingual text, for the causal and the masked language model."""

import pytest
import torch

from batching import batches, masker, unmasked
from fairseq_xlm_mnzh.data.batches import BatchLimits
from fairseq_xlm_mnzh.data.streams import CausalStream, MaskedStream
from fairseq_xlm_mnzh.text.tokenising.subwords import PAD


@pytest.mark.parametrize("shards", [1, 2, 3])
def test_causal_validation_scores_every_token_once(store, shards):
    all_batches = batches([CausalStream("mn", 0, store, 16)], BatchLimits(64, None, shards))
    scored = torch.cat([batch["target"][batch["target"] != PAD] for batch in all_batches])
    assert sorted(scored.tolist()) == sorted(store.span(0, store.token_count).tolist())


@pytest.mark.parametrize("shards", [1, 2])
@pytest.mark.parametrize("training", [False, True])
def test_causal_rows_go_on_across_batches_for_each_language_and_device(store, shards, training):
    sources = [CausalStream(name, index, store, 8) for index, name in enumerate(["mn", "zh"])]
    all_batches = batches(sources, BatchLimits(24, None, shards), training)
    ring = store.span(0, 2 * store.token_count).tolist()
    for shard in range(shards):
        for language in ("mn", "zh"):
            own = [batch for batch in all_batches[shard::shards] if batch["group"] == language]
            assert [batch["net_input"]["segment"] for batch in own] == list(range(len(own)))
            targets = torch.cat([batch["target"] for batch in own], dim=1)
            inputs = torch.cat([batch["net_input"]["tokens"] for batch in own], dim=1)
            for target, given in zip(targets, inputs, strict=True):
                row = target[target != PAD].tolist()
                assert any(ring[start : start + len(row)] == row for start in range(store.token_count))
                assert given[1 : len(row)].tolist() == row[:-1]


def test_masked_validation_covers_the_stream_and_never_changes(store):
    source = MaskedStream("mn", 0, store, 16, masker())
    first, later = (batches([source], BatchLimits(64, None), epoch=epoch) for epoch in (1, 5))
    text = torch.cat([unmasked(batch).flatten() for batch in first])
    assert text[text != PAD].tolist() == store.span(0, store.token_count).tolist()
    assert all(torch.equal(a["target"], b["target"]) for a, b in zip(first, later, strict=True))
