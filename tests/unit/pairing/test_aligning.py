"""Aligning, against a search of every path, and on made-up documents whose true links are known."""

import functools

import numpy as np
import pytest

from fairseq_xlm_mnzh.pairing.aligning import LINK_GAINS, Aligner, Link, _blocks_to_search, fitted_model
from fairseq_xlm_mnzh.pairing.evidence import EmbeddedTexts, PairFeatures, PairModel

SCALE = PairModel(0.0, 0.7, 0.1, 0.1, 0.0, 0.2, 0.6, least_gap=0.4)


def texts(vectors, lengths):
    vectors = np.array(vectors)
    return EmbeddedTexts(
        (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16), np.array(lengths)
    )


def documents(shapes, seed, width=96):
    """Two documents with links and gaps of these shapes, and those links."""
    rng, sides, links = np.random.default_rng(seed), ([], []), []
    for shape in shapes:
        parts, lengths = rng.normal(size=(max(shape), width)), rng.integers(30, 120, max(shape))
        link = Link(*(range(len(side), len(side) + count) for side, count in zip(sides, shape, strict=True)))
        links += [link] * all(shape)
        for side, count in zip(sides, shape, strict=True):
            own = [(parts.mean(axis=0), lengths.sum())] if count == 1 else zip(parts[:count], lengths, strict=False)
            side += [(vector + 0.5 * vector.std() * rng.normal(size=width), length) for vector, length in own]
    return *(texts(*zip(*side, strict=True)) for side in sides), links


def random_shapes(count, seed):
    choices = [(1, 1)] * 12 + [(1, 0), (0, 1), (1, 2), (2, 1), (1, 3)]
    return [(1, 1)] + [choices[place] for place in np.random.default_rng(seed).integers(len(choices), size=count)]


def gain_of(first, second, link):
    def whole(side, span):
        vector = (side.vectors[span] * np.sqrt(side.lengths[span])[:, None]).sum(axis=0)
        return EmbeddedTexts((vector[None] / np.linalg.norm(vector)).astype(np.float32), side.lengths[span].sum()[None])

    features = PairFeatures.of(whole(first, link.first), whole(second, link.second))
    return LINK_GAINS[len(link.first), len(link.second)] + SCALE.evidence(features)[0]


@pytest.mark.parametrize("seed", range(4))
def test_no_path_gains_more(seed):
    first, second, _ = documents(random_shapes([3, 9, 14, 36][seed], seed), seed, width=6)

    @functools.cache
    def best(row, column):
        totals = [best(row - 1, column) if row else 0, best(row, column - 1) if column else 0]
        for down, across in LINK_GAINS:
            if down <= row and across <= column:
                link = Link(range(row - down, row), range(column - across, column))
                totals.append(best(row - down, column - across) + gain_of(first, second, link))
        return max(totals)

    links = Aligner(first, second).links(SCALE)
    assert sum(gain_of(first, second, link) for link in links) == pytest.approx(best(first.size, second.size), rel=1e-4)


def test_a_long_document_is_aligned_around_missing_chapters_even_from_a_wrong_scale():
    shapes = [(0, 1)] * 150 + random_shapes(600, 0) + [(1, 0)] * 400 + random_shapes(500, 1) + [(0, 1)] * 90
    first, second, true = documents(shapes, 0)
    model = fitted_model([(first, second)], SCALE._replace(unrelated=0.3, gap=0.7, ratio=0.4))
    found = Aligner(first, second).links(model)
    assert len(set(found) & set(true)) > 0.98 * max(len(found), len(true))


def test_the_search_grows_as_the_length_does():
    cells = []
    for count in (500, 4000):
        first, second, _ = documents(random_shapes(count, 0), 0, width=32)
        cells.append(sum(len(rows) * len(columns) for rows, columns in _blocks_to_search(first, second)) / count)
    assert cells[1] < 1.2 * cells[0]


def test_unrelated_documents_do_not_lower_the_standard():
    first, second = documents([(1, 1)] * 80, 1)[0], documents([(1, 1)] * 80, 2)[1]
    assert len(Aligner(first, second).links(fitted_model([(first, second)], SCALE))) < 8
