"""Drawing the language of each batch, and cutting an update into parts."""

from collections import Counter

import pytest

from batching import COMMON, batches, masker
from fairseq_xlm_mnzh.data.batches import BatchLimits, Split
from fairseq_xlm_mnzh.data.pairs import Side, TranslationPairs
from fairseq_xlm_mnzh.data.streams import CausalStream, MaskedStream
from fairseq_xlm_mnzh.storage.token_files import TokenList
from fairseq_xlm_mnzh.tasks.xlm_tlm import JoinedPairs
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, PAD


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
