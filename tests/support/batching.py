"""Sentences of made-up ids, and shortcuts for turning them into batches."""

import numpy as np
import torch
from fairseq.data.indexed_dataset import MMapIndexedDatasetBuilder

from fairseq_xlm_mnzh.data.batches import Split
from fairseq_xlm_mnzh.data.masking import Masker, MaskingRates
from fairseq_xlm_mnzh.storage.token_files import TokenStore
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, FIRST_TEXT_ID, PAD

VOCABULARY = 5000
COMMON, RARE = FIRST_TEXT_ID, FIRST_TEXT_ID + 1


def masker(**rates):
    """A masker for a vocabulary in which COMMON is nine times as frequent as RARE."""
    counts = np.ones(VOCABULARY)
    counts[COMMON], counts[RARE] = 900, 100
    return Masker(counts, MaskingRates(**rates))


def numbered_sentences(count, first=100):
    """Sentences of 1 to 7 tokens and EOS, in which no token repeats."""
    numbers = iter(range(first, VOCABULARY))
    return [[next(numbers) for _ in range(1 + index % 7)] + [EOS] for index in range(count)]


def stored_sentences(folder):
    """A hundred numbered sentences, in two files."""
    sentences = numbered_sentences(100)
    for name, part in (("a", sentences[:30]), ("b", sentences[30:])):
        builder = MMapIndexedDatasetBuilder(str(folder / f"{name}.bin"), np.uint16)
        for sentence in part:
            builder.add_item(torch.tensor(sentence))
        builder.finalize(str(folder / f"{name}.idx"))
    return TokenStore([folder / "a.bin", folder / "b.bin"])


def batches(sources, limits, training=False, epoch=1, alpha=0.7):
    return list(Split(sources, training, alpha).epoch(limits, seed=1, number=epoch))


def unmasked(batch):
    """The tokens of a masked batch, as they were before masking."""
    return torch.where(batch["target"] != PAD, batch["target"], batch["net_input"]["tokens"])
