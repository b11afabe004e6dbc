"""Aligns the sentences of two documents in order, with gaps and with links of one to many.

It aligns runs of sentences first, and then searches only near their path. So time and memory grow as the length does.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..progress import shown
from .evidence import EmbeddedTexts, PairFeatures, PairModel, length_ratios

# What a link of so many sentences gains before any evidence, against leaving them unlinked.
LINK_GAINS = {(1, 1): 4.0, (1, 2): 3.0, (2, 1): 3.0, (2, 2): 2.0, (1, 3): 2.0, (3, 1): 2.0, (1, 4): 1.0, (4, 1): 1.0}
_MOST_LINKED = 4
# An encoder's cosine hardly shows that a link lacks a short part, such as a heading. So under an encoder, lengths count
# so many times more, and each further sentence of a link gains this. A weaker scorer would then link by lengths alone.
_MORE_FOR_LENGTHS, _MORE_FOR_A_SENTENCE = 2.0, 1.0
_GAP_STEPS = [(1, 0), (0, 1)]
_RUN = 4  # sentences that are taken as one at the next coarser level
_SEARCHED_WHOLE = 200  # sentences of the shorter document, up to which no coarser level is needed
_MARGIN = 32  # sentences to either side of the coarser level's path
_BLOCK_ROWS = 32
_RUN_GAIN, _PULL_OF_DIAGONAL = 0.05, 0.02  # in cosines; these decide where the vectors of runs say nothing
_LEAST_FIRST_EVIDENCE = -3.0


class Link(NamedTuple):
    """Consecutive sentences of each document, which translate each other."""

    first: range
    second: range


class _Runs:
    """A document's texts, with what is needed to compare any few consecutive ones as a whole."""

    def __init__(self, texts: EmbeddedTexts) -> None:
        self.size = texts.size
        # Empty texts come first, so that row `end + _MOST_LINKED - 1` is the text before `end`, wherever that is.
        self.lengths = np.pad(texts.lengths.astype(np.float32), (_MOST_LINKED, 0))
        self.vectors = np.pad(texts.vectors.astype(np.float32), ((_MOST_LINKED, 0), (0, 0)))
        self.vectors *= np.sqrt(self.lengths)[:, None]
        self.run_lengths, self.norms = {}, {}  # by the count of a run's texts, and then by its end
        lengths, sums = np.zeros(self.size + 1, np.float32), np.zeros_like(self.vectors[: self.size + 1])
        for count in range(1, _MOST_LINKED + 1):
            earliest = slice(_MOST_LINKED - count, _MOST_LINKED - count + self.size + 1)
            lengths = lengths + self.lengths[earliest]
            sums += self.vectors[earliest]
            self.run_lengths[count], self.norms[count] = lengths, np.sqrt(np.einsum("ij,ij->i", sums, sums)) + 1e-6


def _link_features(
    first: _Runs, second: _Runs, rows: range, columns: range, shapes: Sequence[tuple[int, int]]
) -> PairFeatures:
    """Return features [shapes, rows, columns] of the link of each shape that ends at each row and column."""
    products = (
        first.vectors[rows.start : rows.stop + _MOST_LINKED - 1]
        @ second.vectors[columns.start : columns.stop + _MOST_LINKED - 1].T
    )
    own, other = np.s_[rows.start : rows.stop, None], np.s_[None, columns.start : columns.stop]
    cosines, ratios = [], []
    for down, across in shapes:
        total = sum(
            products[row : row + len(rows), column : column + len(columns)]
            for row in range(_MOST_LINKED - down, _MOST_LINKED)
            for column in range(_MOST_LINKED - across, _MOST_LINKED)
        )
        cosines.append(total / (first.norms[down][own] * second.norms[across][other]))
        ratios.append(length_ratios(first.run_lengths[down][own], second.run_lengths[across][other]))
    return PairFeatures(np.stack(cosines), np.stack(ratios))


class Aligner:
    """Aligns two documents, under one model of pairs after another."""

    def __init__(self, first: EmbeddedTexts, second: EmbeddedTexts) -> None:
        self._first, self._second = _Runs(first), _Runs(second)
        self._blocks = _blocks_to_search(first, second)

    def links(self, model: PairModel, is_first_pass: bool = False, by_encoder: bool = False) -> list[Link]:
        """Return the links with the greatest gain. A first pass links freely, since its model may be too strict."""
        shapes, gains = list(LINK_GAINS), np.array(list(LINK_GAINS.values()))[:, None, None]
        if by_encoder:
            gains += _MORE_FOR_A_SENTENCE * (np.sum(shapes, axis=1) - 2)[:, None, None]

        def block_gains(rows: range, columns: range) -> np.ndarray:
            features = _link_features(self._first, self._second, rows, columns, shapes)
            evidence = model.evidence(features)
            if by_encoder:
                evidence += _MORE_FOR_LENGTHS * model.length_evidence(features.ratios)
            if is_first_pass:
                evidence = np.logaddexp(evidence, _LEAST_FIRST_EVIDENCE)
            return gains + evidence

        steps = best_path(self._blocks, (block_gains(*block) for block in self._blocks), shapes)
        return [link for link in steps if link.first and link.second]

    def features(self, links: Sequence[Link]) -> PairFeatures:
        """Return the features of some links."""

        def joined(runs: _Runs, spans: Sequence[range]) -> EmbeddedTexts:
            vectors = np.zeros((len(spans), runs.vectors.shape[1]), np.float32)
            for row, span in enumerate(spans):
                total = runs.vectors[span.start + _MOST_LINKED : span.stop + _MOST_LINKED].sum(axis=0)
                vectors[row] = total / runs.norms[len(span)][span.stop]
            return EmbeddedTexts(vectors, np.array([runs.run_lengths[len(span)][span.stop] for span in spans]))

        return PairFeatures.of(
            joined(self._first, [link.first for link in links]), joined(self._second, [link.second for link in links])
        )

    def near_misses(self, links: Sequence[Link]) -> PairFeatures:
        """Return the features of links that are one step off. They share a subject, as a link's real competitors do."""
        return self.features([Link(one.first, other.second) for one, other in itertools.pairwise(links)])


def fitted_model(documents: Sequence[tuple[EmbeddedTexts, EmbeddedTexts]], expected: PairModel) -> PairModel:
    """Fit a model to some pairs of documents, by aligning them loosely and then under the first fit."""
    model = expected
    for is_first_pass in (True, False):
        found, missed = [], []
        for first, second in shown(documents, "measuring the alignment", unit="documents"):
            aligner = Aligner(first, second)
            links = aligner.links(model, is_first_pass)
            found.append(aligner.features(links))
            missed.append(aligner.near_misses(links))
        model = expected.fitted(PairFeatures.joined(found), PairFeatures.joined(missed))
    # Under a steady scorer, a gap that falls to its floor is that of chance likenesses, which set no standard.
    has_no_translations = model.gap <= expected.least_gap and expected.least_gap > expected.gap / 2
    return expected if has_no_translations else model


def best_path(
    blocks: Sequence[tuple[range, range]], gains: Iterator[np.ndarray], shapes: Sequence[tuple[int, int]]
) -> list[Link]:
    """Return the steps, gaps included, of the path with the greatest sum of gains.

    Args:
        blocks: The rows and the columns within which the path must stay. A row or a column is a number of sentences
            that are done with. The rows follow each other from 0, and the last block ends at the goal.
        gains: For each block, an array [shapes, rows, columns] with the gain of each link that ends there.
        shapes: How many sentences of each document a link takes.
    """
    steps = [*shapes, *_GAP_STEPS]
    downs, acrosses = np.array(steps[:-1]).T
    recent = np.full((_MOST_LINKED + 1, _MOST_LINKED + blocks[-1][1].stop), -np.inf)  # the totals of the last rows
    choices: list[tuple[int, np.ndarray]] = []
    for (rows, columns), block in zip(blocks, gains, strict=True):
        indices = np.arange(columns.start, columns.stop) + _MOST_LINKED
        origins = indices - acrosses[:, None]
        for number, row in enumerate(rows):
            totals = recent[((row - downs) % len(recent))[:, None], origins]
            totals[:-1] += block[:, number]
            choice, best = totals.argmax(axis=0).astype(np.int8), totals.max(axis=0)
            if row == 0:
                best[0] = 0
            with_gaps = np.maximum.accumulate(best)
            choice[with_gaps > best] = len(steps) - 1
            if row >= len(recent):
                start, earlier = choices[row - len(recent)]
                recent[row % len(recent), start + _MOST_LINKED :][: len(earlier)] = -np.inf
            recent[row % len(recent), indices] = with_gaps
            choices.append((columns.start, choice))

    path, row, column = [], len(choices) - 1, blocks[-1][1].stop - 1
    while row or column:
        start, choice = choices[row]
        down, across = steps[choice[column - start]]
        path.append(Link(range(row - down, row), range(column - across, column)))
        row, column = row - down, column - across
    return path[::-1]


def _blocks_to_search(first: EmbeddedTexts, second: EmbeddedTexts) -> list[tuple[range, range]]:
    """Return the blocks for `best_path`: everything, or for long documents what is near the path of their runs."""
    lefts, rights = np.zeros(first.size + 1, int), np.full(first.size + 1, second.size)
    if min(first.size, second.size) > _SEARCHED_WHOLE:
        path = _path_of_runs(_in_runs(first), _in_runs(second))
        downs, acrosses = _RUN * np.array([(0, 0), *((link.first.stop, link.second.stop) for link in path)]).T
        rows = np.arange(first.size + 1)
        lefts = np.maximum(0, acrosses[downs.searchsorted(rows - _MARGIN)] - _MARGIN)
        rights = np.minimum(second.size, acrosses[downs.searchsorted(rows + _MARGIN, side="right") - 1] + _MARGIN)
    all_rows = [range(start, min(start + _BLOCK_ROWS, len(lefts))) for start in range(0, len(lefts), _BLOCK_ROWS)]
    return [(rows, range(lefts[rows[0]], rights[rows[-1]] + 1)) for rows in all_rows]


def _in_runs(texts: EmbeddedTexts) -> EmbeddedTexts:
    starts = np.arange(0, texts.size, _RUN)
    sums = np.add.reduceat(texts.vectors, starts, dtype=np.float32)
    sums -= sums.mean(axis=0)
    sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-6
    return EmbeddedTexts(sums, np.add.reduceat(texts.lengths, starts))


def _path_of_runs(first: EmbeddedTexts, second: EmbeddedTexts) -> list[Link]:
    own, other, blocks = _Runs(first), _Runs(second), _blocks_to_search(first, second)
    done = [np.append(0, texts.lengths.cumsum()) / max(1, texts.lengths.sum()) for texts in (first, second)]

    def block_gains(rows: range, columns: range) -> np.ndarray:
        astray = np.abs(np.subtract.outer(done[0][rows], done[1][columns]))
        return _link_features(own, other, rows, columns, [(1, 1)]).cosines + _RUN_GAIN - _PULL_OF_DIAGONAL * astray

    return best_path(blocks, (block_gains(*block) for block in blocks), [(1, 1)])
