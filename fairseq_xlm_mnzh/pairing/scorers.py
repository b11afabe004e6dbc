"""Turns Mongolian and Chinese sentences into vectors of one space, in which a translation lies near its source."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch.nn import functional

from ..aligned.reader import PublicReader
from ..conversion.converter import Converter
from ..modules.kernels.precision import fastest_dtype
from ..progress import counter
from ..storage.model_record import EncoderRecord
from ..text.conversion.chinese import in_characters_of
from ..text.normalising.normalize import normalize
from ..text.scripts import TRADITIONAL, has_script, weighted_length
from .evidence import EmbeddedTexts, PairFeatures, PairModel

# These model-written pairs show what a scorer gives translations, which a short document could not.
_SAMPLE = Path(__file__).with_name("sample.tsv")
_BLOCK_SENTENCES = 1024

Sides = tuple[Sequence[str], Sequence[str]]  # Mongolian in Cyrillic, and Chinese in simplified characters


class Embedder(Protocol):
    """A way to make the vectors of both languages."""

    steadiness: float  # the least share of its success on the sample that it has on any real translations

    def __call__(self, sides: Sides) -> tuple[np.ndarray, np.ndarray]:
        """Return each side's vectors [sentences, width], in fp16, and at unit length or zero."""


class EmbeddedSides(NamedTuple):
    """Both languages' sentences as they are compared, and the model of pairs that is expected to fit them."""

    first: EmbeddedTexts
    second: EmbeddedTexts
    model: PairModel


def embed_sides(embedder: Embedder, mongolian: Sequence[str], chinese: Sequence[str]) -> EmbeddedSides:
    """Embed raw sentences in any script."""
    sample = [line.split("\t") for line in _SAMPLE.read_text(encoding="utf-8").splitlines()]
    sides = (
        in_cyrillic([*(row[0] for row in sample), *mongolian]),
        in_simplified([*(row[1] for row in sample), *chinese]),
    )
    first, second = (
        EmbeddedTexts(vectors, np.array(list(map(weighted_length, texts))))
        for vectors, texts in zip(embedder(sides), sides, strict=True)
    )
    rows = np.arange(len(sample))
    unrelated = [PairFeatures.of(first.rows(rows), second.rows(np.roll(rows, step))) for step in rows[1:]]
    model = PairModel.of(PairFeatures.of(first.rows(rows), second.rows(rows)), PairFeatures.joined(unrelated))
    own = slice(len(sample), None)
    return EmbeddedSides(first.rows(own), second.rows(own), model._replace(least_gap=embedder.steadiness * model.gap))


def in_cyrillic(texts: Sequence[str]) -> list[str]:
    """Return Mongolian as the embedders read it."""
    result = list(texts)
    indices = [index for index, text in enumerate(texts) if has_script(text, TRADITIONAL)]
    with counter("converting", len(indices), 0, "sentences") as progress:
        for start in range(0, len(indices), _BLOCK_SENTENCES):
            block = indices[start : start + _BLOCK_SENTENCES]
            for index, text in zip(block, Converter().convert([texts[own] for own in block], "mn_Cyrl"), strict=True):
                result[index] = text
            progress.update(len(block))
    return [normalize(text, "mn") for text in result]


def in_simplified(texts: Sequence[str]) -> list[str]:
    """Return Chinese as the embedders read it."""
    return [normalize(in_characters_of("zh_Hans", text), "zh") for text in texts]


class EncoderEmbedder:
    """Gives a sentence the mean of its states in a cross-lingual encoder, less the mean of its language."""

    steadiness = 0.6

    def __init__(self, record: EncoderRecord, device: torch.device) -> None:
        self._reader, self._width, self._device = PublicReader(record), record.width, device

    def __call__(self, sides: Sides) -> tuple[np.ndarray, np.ndarray]:
        with counter("encoding", sum(map(len, sides)), 0, "sentences") as progress:
            first, second = (self._vectors(texts, progress.update) for texts in sides)
        return first, second

    def _vectors(self, texts: Sequence[str], count: Callable[[int], object]) -> np.ndarray:
        vectors = torch.zeros(len(texts), self._width, dtype=torch.float16)
        blocks, total = vectors.split(_BLOCK_SENTENCES), torch.zeros(self._width)
        for number, block in enumerate(blocks):
            sentences = [[text] for text in texts[number * _BLOCK_SENTENCES :][: len(block)]]
            states = self._reader.word_states(sentences, self._device, fastest_dtype(self._device))
            block[:] = states = functional.normalize(states, dim=1).cpu()
            total += states.sum(dim=0)
            count(len(block))
        for block in blocks:
            block[:] = functional.normalize(block - total / len(texts), dim=1)
        return vectors.numpy()
