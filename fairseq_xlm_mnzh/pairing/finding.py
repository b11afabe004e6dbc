"""Makes pairs from the sentences of two languages' documents, by aligning or by mining."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..progress import shown
from .aligning import Aligner, fitted_model
from .evidence import EmbeddedTexts, score_of
from .matching import match_documents
from .mining import mine
from .numbers import score_factor
from .reading import LocatedSentence
from .scorers import Embedder, EncoderEmbedder, embed_sides

Documents = Sequence[Sequence[LocatedSentence]]
LEAST_ALIGNED, LEAST_MINED = 0.25, 0.5  # the least scores, by default. Order itself speaks for an aligned pair.
_MOST_FITTED_DOCUMENTS = 200


class Pair(NamedTuple):
    """Sentences that translate each other. Of those that are left without a translation, one side is empty."""

    mongolian: Sequence[LocatedSentence]
    chinese: Sequence[LocatedSentence]
    score: float = 0.0

    @property
    def is_whole(self) -> bool:
        """Whether it has both sides."""
        return bool(self.mongolian and self.chinese)


class PairingResult(NamedTuple):
    """The pairs of each two documents, with the sentences between them, and the documents that have no partner."""

    documents: list[list[Pair]]
    unmatched: tuple[list[str], list[str]] = ([], [])


def aligned_pairs(
    sides: tuple[Documents, Documents], embedder: Embedder, least: float, are_matched: bool
) -> PairingResult:
    """Match the documents unless the user has, and align each two. A link must score at least `least`."""
    *texts, expected = embed_sides(embedder, *([own.text for document in side for own in document] for side in sides))
    firsts, seconds = (_by_document(own, side) for own, side in zip(texts, sides, strict=True))
    mongolian, chinese = ([document[0].document for document in side] for side in sides)
    matched = [(0, 0)] if are_matched else match_documents((firsts, seconds), (mongolian, chinese), expected)
    sample = matched[:: 1 + len(matched) // _MOST_FITTED_DOCUMENTS]
    model = fitted_model([(firsts[first], seconds[second]) for first, second in sample], expected)

    documents = []
    for first, second in shown(matched, "aligning", unit="documents"):
        aligner, own, other = Aligner(firsts[first], seconds[second]), sides[0][first], sides[1][second]
        links = aligner.links(model, by_encoder=embedder.steadiness >= EncoderEmbedder.steadiness)
        pairs, done = [], (0, 0)
        for (rows, columns), score in zip(links, score_of(model.evidence(aligner.features(links))), strict=True):
            pair = _scored(own[rows.start : rows.stop], other[columns.start : columns.stop], float(score))
            if pair.score >= least:
                pairs += _unpaired(own[done[0] : rows.start], other[done[1] : columns.start])
                pairs.append(pair)
                done = rows.stop, columns.stop
        documents.append(pairs + _unpaired(own[done[0] :], other[done[1] :]))
    taken = {first for first, _ in matched}, {second for _, second in matched}
    lone = [
        [name for index, name in enumerate(names) if index not in own]
        for names, own in zip((mongolian, chinese), taken, strict=True)
    ]
    return PairingResult(documents, (lone[0], lone[1]))


def mined_pairs(
    sides: tuple[Documents, Documents], embedder: Embedder, least: float, device: torch.device, notes: Counter[str]
) -> PairingResult:
    """Find pairs whatever their order. A sentence counts once, since a copy would take away its margin."""
    distinct = []
    for side in sides:
        by_text: dict[str, LocatedSentence] = {}
        for sentence in itertools.chain.from_iterable(side):
            if by_text.setdefault(sentence.text, sentence) is not sentence:
                notes["repeated sentences, read once"] += 1
        distinct.append(list(by_text.values()))
    mongolian, chinese = distinct
    mined = mine(*embed_sides(embedder, *([own.text for own in side] for side in distinct)), device)
    found = zip(*(part.tolist() for part in mined), strict=True)
    pairs = (_scored([mongolian[own]], [chinese[other]], score) for own, other, score in found)
    return PairingResult([[pair] for pair in pairs if pair.score >= least])


def _scored(mongolian: Sequence[LocatedSentence], chinese: Sequence[LocatedSentence], score: float) -> Pair:
    first, second = ("\n".join(sentence.text for sentence in side) for side in (mongolian, chinese))
    return Pair(mongolian, chinese, score * score_factor(first, second))


def _by_document(texts: EmbeddedTexts, documents: Documents) -> list[EmbeddedTexts]:
    bounds = itertools.accumulate(map(len, documents), initial=0)
    return [texts.rows(slice(start, end)) for start, end in itertools.pairwise(bounds)]


def _unpaired(mongolian: Sequence[LocatedSentence], chinese: Sequence[LocatedSentence]) -> list[Pair]:
    return [*(Pair([sentence], []) for sentence in mongolian), *(Pair([], [sentence]) for sentence in chinese)]
