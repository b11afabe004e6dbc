"""Measures sentence retrieval: how often the nearest vector in the other language is the sentence's translation."""

from collections.abc import Hashable, Sequence

import numpy as np

_SHORTEST_LENGTH = 1e-12  # a vector at its language's mean has no direction


def count_retrieved(
    first_vectors: np.ndarray,
    second_vectors: np.ndarray,
    first_sentences: Sequence[Hashable],
    second_sentences: Sequence[Hashable],
) -> int:
    """Count the sentences, of both languages, whose nearest neighbour by cosine is their own translation.

    The vectors have the shape [pairs, width], and row i of each argument belongs to pair i. The sentences, in any
    form, are only compared: another copy of the right sentence is as good as the one that was sought.
    """
    similarities = _centred_directions(first_vectors) @ _centred_directions(second_vectors).T
    found_in_first = _count_right(similarities.argmax(axis=0), first_sentences)
    found_in_second = _count_right(similarities.argmax(axis=1), second_sentences)
    return found_in_first + found_in_second


def _centred_directions(vectors: np.ndarray) -> np.ndarray:
    """Subtract the language's own mean, which would outweigh the meaning, and scale each vector to length 1."""
    centred = vectors - vectors.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), _SHORTEST_LENGTH)


def _count_right(nearest_rows: np.ndarray, sentences: Sequence[Hashable]) -> int:
    return sum(sentences[row] == sought for row, sought in zip(nearest_rows.tolist(), sentences, strict=True))
