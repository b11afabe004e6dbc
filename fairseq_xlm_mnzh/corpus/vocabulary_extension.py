"""Adds characters and subwords to a BPE vocabulary, so that a model which was trained with it can read new text.

The new pieces come after the old ones, in their ids and in the order of merging. So text is first cut as it always was,
and only then are some neighbours joined.
"""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..text.tokenising.subwords import CONNECTOR, CONNECTOR_MARK, Subwords, is_symbol
from .vocabulary import choose_alphabet, suitable_merges

FEWEST_USES = 20  # of a new subword; a model learns a rarer one worse than it knows its parts
_LONGEST_PIECE = 16  # in characters, as sentencepiece has it


def extend_vocabulary(old: Subwords, chunks: Counter[str], known_chunks: Iterable[str], size: int | None) -> Subwords:
    """Return the old vocabulary with the pieces that new text needs.

    Args:
        old: The vocabulary to extend.
        chunks: How often each chunk occurs in the new text, as `count_chunks` gives them.
        known_chunks: Those of the text that the model was trained on. No new subword changes how they are cut.
        size: The most pieces in all, or None for as many as suit the new text.
    """
    room = None if size is None else size - len(old.pieces)
    known = {*old.pieces, " "}
    characters = [character for character in choose_alphabet(chunks, most=None) if character not in known][:room]
    spelled = old.extended(characters)

    text_length = sum(len(chunk) * count for chunk, count in chunks.items())
    most_merges = suitable_merges(text_length) if room is None else room - len(characters)
    barred = {joined for chunk in known_chunks for joined in _joined_neighbours(_cut(spelled, chunk))}
    words = [_cut(spelled, chunk) for chunk in chunks]
    merges = _merges(words, list(chunks.values()), barred | known)
    return spelled.extended(list(itertools.islice(merges, most_merges)))


def _cut(subwords: Subwords, chunk: str) -> list[str]:
    return [subwords.pieces[index] for index in subwords.split(chunk.replace(CONNECTOR_MARK, CONNECTOR))]


def _joined_neighbours(pieces: list[str]) -> Iterator[str]:
    for left, right in itertools.pairwise(pieces):
        if not is_symbol(left) and not is_symbol(right) and len(left + right) <= _LONGEST_PIECE:
            yield left + right


def _merges(words: list[list[str]], counts: list[int], barred: set[str]) -> Iterator[str]:
    """Go on with BPE from words that are cut already, and yield each new piece. sentencepiece can only start afresh."""
    uses: Counter[str] = Counter()
    words_with: dict[str, set[int]] = defaultdict(set)
    for index, word in enumerate(words):
        for joined in _joined_neighbours(word):
            uses[joined] += counts[index]
            words_with[joined].add(index)
    queue = [(-count, joined) for joined, count in uses.items()]
    heapq.heapify(queue)

    while queue and -queue[0][0] >= FEWEST_USES:
        negated_count, piece = heapq.heappop(queue)
        if -negated_count != uses[piece] or piece in barred:  # a count that has changed is in the queue again
            continue
        yield piece
        barred.add(piece)
        changed = set()
        for index in words_with.pop(piece):
            for joined in _joined_neighbours(words[index]):
                uses[joined] -= counts[index]
                changed.add(joined)
            words[index] = _merged(words[index], piece)
            for joined in _joined_neighbours(words[index]):
                uses[joined] += counts[index]
                words_with[joined].add(index)
                changed.add(joined)
        for joined in changed:
            heapq.heappush(queue, (-uses[joined], joined))


def _merged(word: list[str], piece: str) -> list[str]:
    merged: list[str] = []
    for part in word:
        if merged and merged[-1] + part == piece:
            merged[-1] = piece
        else:
            merged.append(part)
    return merged
