"""The distributions of masking and of language sampling, and what batches hold."""

import pickle
from collections import Counter

import numpy as np
import pytest
import torch
from fairseq.data.indexed_dataset import MMapIndexedDatasetBuilder

from fairseq_xlm_mnzh.data.batches import BatchLimits, Split
from fairseq_xlm_mnzh.data.masking import Masker, MaskingRates, inclusion_chances
from fairseq_xlm_mnzh.data.pairs import JoinedPairs, Side, TranslationPairs
from fairseq_xlm_mnzh.data.streams import CausalStream, MaskedStream
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.token_files import TokenList, TokenStore
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, FIRST_TEXT_ID, MASK, PAD

VOCABULARY = 5000
COMMON, RARE = FIRST_TEXT_ID, FIRST_TEXT_ID + 1


def masker(**rates):
    counts = np.ones(VOCABULARY)
    counts[COMMON], counts[RARE] = 900, 100
    return Masker(counts, MaskingRates(**rates))


def numbered_sentences(count, first=100):
    """Sentences of 1 to 7 tokens and EOS, in which no token repeats."""
    numbers = iter(range(first, VOCABULARY))
    return [[next(numbers) for _ in range(1 + index % 7)] + [EOS] for index in range(count)]


@pytest.fixture
def store(tmp_path):
    sentences = numbered_sentences(100)
    for name, part in (("a", sentences[:30]), ("b", sentences[30:])):
        builder = MMapIndexedDatasetBuilder(str(tmp_path / f"{name}.bin"), np.uint16)
        for sentence in part:
            builder.add_item(torch.tensor(sentence))
        builder.finalize(str(tmp_path / f"{name}.idx"))
    return TokenStore([tmp_path / "a.bin", tmp_path / "b.bin"])


def batches(sources, limits, training=False, epoch=1, alpha=0.7):
    return list(Split(sources, training, alpha).epoch(limits, seed=1, number=epoch))


def unmasked(batch):
    return torch.where(batch["target"] != PAD, batch["target"], batch["net_input"]["tokens"])


@pytest.mark.parametrize(
    ("chosen", "mask", "random", "power"), [(0.15, 0.8, 0.1, 0.5), (0.3, 0.5, 0.4, 0), (0.15, 1, 0, 1)]
)
def test_masking_has_the_stated_distribution(chosen, mask, random, power):
    rng = np.random.default_rng(0)
    tokens = rng.choice([COMMON, RARE, EOS, PAD], (400, 500), p=[0.72, 0.08, 0.1, 0.1])
    inputs, target = masker(chosen=chosen, mask=mask, random=random, frequency_power=power)(tokens, rng)
    picked = target != PAD

    assert not picked[tokens < FIRST_TEXT_ID].any()
    assert (target[picked] == tokens[picked]).all()
    assert (inputs[~picked] == tokens[~picked]).all()
    assert picked[tokens >= FIRST_TEXT_ID].mean() == pytest.approx(chosen, abs=1e-4)
    assert picked[tokens == RARE].mean() / picked[tokens == COMMON].mean() == pytest.approx(9**power, rel=0.04)
    assert (inputs[picked] == MASK).mean() == pytest.approx(mask, abs=0.01)
    assert (inputs[picked] == tokens[picked]).mean() == pytest.approx(1 - mask - random, abs=0.01)
    assert ((inputs[picked] == MASK) | (inputs[picked] >= FIRST_TEXT_ID)).all()


def test_chances_are_capped_at_one_and_keep_their_total():
    assert inclusion_chances(np.array([100.0, 3, 1, 0]), 2).tolist() == [1, 0.75, 0.25, 0]
    assert inclusion_chances(np.array([5.0, 1, 0]), 2).tolist() == [1, 1, 0]


def test_even_the_smallest_batch_has_a_target():
    for seed in range(20):
        assert masker()(np.array([[COMMON, EOS]]), np.random.default_rng(seed))[1].tolist() == [[COMMON, PAD]]


@pytest.mark.parametrize("alpha", [0.7, 0, 1])
def test_languages_are_drawn_by_size_to_the_power_alpha(alpha):
    sizes = {"a": 900, "b": 90, "c": 10}
    sides = {name: Side(0, TokenList([[COMMON, EOS]] * size)) for name, size in sizes.items()}
    split = Split([TranslationPairs(name, (s, s), 9, True) for name, s in sides.items()], True, alpha)
    epochs = [split.epoch(BatchLimits(None, 10), 1, number).plans for number in range(1, 41)]
    drawn = Counter(source.name for plans in epochs for source, _ in plans)
    for name, size in sizes.items():
        expected = size**alpha / sum(other**alpha for other in sizes.values())
        assert drawn[name] / drawn.total() == pytest.approx(expected, abs=0.003)


def test_a_store_joins_corpora_and_is_sent_to_workers_by_path(store):
    sent = pickle.dumps(store)
    assert [sentence.tolist() for sentence in map(pickle.loads(sent).__getitem__, range(100))] == numbered_sentences(
        100
    )
    assert len(sent) < store.token_count
    assert store.span(-2, 4).tolist() == [numbered_sentences(100)[-1][-2], EOS, 100, EOS]


def test_a_cut_file_is_named(store, tmp_path):
    (tmp_path / "c.bin").write_bytes((tmp_path / "a.bin").read_bytes()[:-2])
    (tmp_path / "c.idx").write_bytes((tmp_path / "a.idx").read_bytes())
    with pytest.raises(UserError, match=r"c\.bin .* cut short"):
        TokenStore([tmp_path / "c.bin"])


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


@pytest.mark.parametrize("kind", ["causal", "masked", "joined", "translation"])
@pytest.mark.parametrize("parts", [2, 5])
def test_the_parts_of_an_update_are_one_large_batch(store, kind, parts):
    sides = (Side(0, store), Side(1, store))
    source = {
        "causal": CausalStream("a", 0, store, 16),
        "masked": MaskedStream("a", 0, store, 16, masker()),
        "joined": JoinedPairs("a", sides, 20, True, masker()),
        "translation": TranslationPairs("a", sides, 20, True),
    }[kind]
    whole, cut = (
        batches([source], limits, True) for limits in (BatchLimits(14 * parts, None), BatchLimits(14, None, parts))
    )
    assert len(cut) == parts * len(whole)
    for step, batch in enumerate(whole):
        own = cut[step * parts :][:parts]
        targets = [row[row != PAD].tolist() for part in own if part["nsentences"] for row in part["target"]]
        assert targets == [row[row != PAD].tolist() for row in batch["target"]]
        assert sum(part["ntokens"] for part in own) == batch["ntokens"]
        assert all(part["nsentences"] or (part["target"] == PAD).all() for part in own)


def test_masked_validation_covers_the_stream_and_never_changes(store):
    source = MaskedStream("mn", 0, store, 16, masker())
    first, later = (batches([source], BatchLimits(64, None), epoch=epoch) for epoch in (1, 5))
    text = torch.cat([unmasked(batch).flatten() for batch in first])
    assert text[text != PAD].tolist() == store.span(0, store.token_count).tolist()
    assert all(torch.equal(a["target"], b["target"]) for a, b in zip(first, later, strict=True))


def test_tlm_rows_restart_positions_and_come_in_both_orders():
    first, second = numbered_sentences(60), numbered_sentences(60, first=1000)[::-1]
    source = JoinedPairs("a-b", (Side(0, TokenList(first)), Side(1, TokenList(second))), 20, True, masker())
    orders = Counter()
    for batch in batches([source], BatchLimits(100, None), training=True):
        assert batch["target"].numel() <= 100
        inputs = batch["net_input"]
        for row, languages, positions in zip(unmasked(batch), inputs["languages"], inputs["positions"], strict=True):
            halves = [(languages == language) & (row != PAD) for language in (0, 1)]
            assert row[halves[1]].tolist() == second[first.index(row[halves[0]].tolist())]
            assert all(positions[half].tolist() == list(range(half.sum())) for half in halves)
            orders[int(languages[0])] += 1
    assert orders.total() == 60
    assert min(orders[0], orders[1]) > 15


@pytest.mark.parametrize(("training", "rows", "fate"), [(True, 50, "skipped"), (False, 70, "cut short")])
def test_long_pairs_are_counted_and_only_training_skips_them(training, rows, fate, caplog):
    side = Side(0, TokenList(numbered_sentences(70)))
    all_batches = batches([TranslationPairs("a-b", (side, side), 6, training)], BatchLimits(30, None), training)
    ids = torch.cat([batch["id"] for batch in all_batches]).tolist()
    assert len(ids) == len(set(ids)) == rows
    assert all(batch["target"].size(1) <= 6 and batch["target"].numel() <= 30 for batch in all_batches)
    assert "20 of 70 rows" in caplog.text
    assert fate in caplog.text
