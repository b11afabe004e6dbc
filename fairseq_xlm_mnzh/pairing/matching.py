"""Tells which documents of two folders translate each other, by their content and their names."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import torch

from ..formats.headers import meaning
from ..progress import shown
from .aligning import Aligner
from .evidence import EmbeddedTexts, PairModel
from .mining import nearest

_CANDIDATES = 3  # for each document. Aligning tells apart those that are only on the same subject.
_GAIN_OF_SAME_NAME = 0.3  # where the model's `gap` is 1
_LEAST_GAP, _FEW_SENTENCES = 0.05, 10


def name_key(name: str) -> tuple[str, ...]:
    """Return what the names of a document and its translation share: all but the extension and the language."""
    parts = re.findall(r"[^\W\d_]+|\d+", str(PurePosixPath(name.lower().removesuffix(".gz")).with_suffix("")))
    return tuple(part for part in parts if meaning(part, ()) not in ("mn", "zh"))


def match_documents(
    documents: tuple[Sequence[EmbeddedTexts], Sequence[EmbeddedTexts]],
    names: tuple[Sequence[str], Sequence[str]],
    model: PairModel,
) -> list[tuple[int, int]]:
    """Return the indices of the documents that belong together. Each is in at most one pair."""
    firsts, seconds = documents
    by_name = {name_key(name): index for index, name in enumerate(names[1])}
    keys = enumerate(map(name_key, names[0]))
    named = {(index, by_name[key]) for index, key in keys if key in by_name}
    forward, backward = nearest(_whole(firsts), _whole(seconds), _CANDIDATES, torch.device("cpu"))
    candidates = named | {(own, other) for own, row in enumerate(forward.indices.tolist()) for other in row}
    candidates |= {(other, own) for own, row in enumerate(backward.indices.tolist()) for other in row[:1]}

    # The mean cosine of all the sentences is that of unrelated ones in this very kind of text.
    gap, model = (
        max(model.gap, _LEAST_GAP),
        model._replace(unrelated=float(_mean(firsts) @ _mean(seconds))),
    )
    merits = {}
    for pair in shown(sorted(candidates), "matching documents", unit="candidates"):
        likeness = _likeness(firsts[pair[0]], seconds[pair[1]], model)
        if pair in named or likeness >= max(model.least_gap, _LEAST_GAP):
            merits[pair] = likeness / gap + _GAIN_OF_SAME_NAME * (pair in named)
    matched: dict[int, int] = {}
    taken = set()
    for first, second in sorted(merits, key=lambda pair: -merits[pair]):
        if first not in matched and second not in taken:
            matched[first] = second
            taken.add(second)
    return sorted(matched.items())


def _sums(documents: Sequence[EmbeddedTexts]) -> np.ndarray:
    return np.stack([texts.vectors.sum(axis=0, dtype=np.float32) for texts in documents])


def _mean(documents: Sequence[EmbeddedTexts]) -> np.ndarray:
    """Return the mean vector. It counts for less where it is that of a few sentences, which may all be pairs."""
    return _sums(documents).sum(axis=0) / (sum(texts.size for texts in documents) + _FEW_SENTENCES)


def _whole(documents: Sequence[EmbeddedTexts]) -> np.ndarray:
    sums = _sums(documents)
    return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-6)


def _likeness(first: EmbeddedTexts, second: EmbeddedTexts, model: PairModel) -> float:
    """Return by how much the cosines of two documents' links exceed those of unrelated sentences, on average."""
    aligner = Aligner(first, second)
    links = aligner.links(model, is_first_pass=True)
    # What the longer document has beyond the shorter counts a little against them, so that a whole beats its excerpt.
    share = (min(first.size, second.size) / max(first.size, second.size)) ** 0.25
    return share * float(aligner.features(links).cosines.mean() - model.unrelated) if links else 0.0
