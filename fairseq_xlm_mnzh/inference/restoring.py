"""The last part of the path of a sentence: from the ids that the decoder wrote to the finished text."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Prefix

from ..text.form.placing import Word, are_placed_without_alignment, with_codes
from ..text.languages import is_chinese
from ..text.protecting.slots import fill_slots
from ..text.tokenising.segmenters import shared_jieba
from ..text.tokenising.subwords import FIRST_SLOT, FIRST_TEXT_ID, join_pieces
from .sentence import Sentence
from .stages import Encoding, Normalising, Punctuating

_BEFORE_A_WORD = " ,.;:!?᠂᠃"  # in an alphabet, one of these after a token shows that a word has ended


def needs_alignment(sentence: Sentence) -> bool:
    """Tell whether a sentence has codes among its words."""
    return not are_placed_without_alignment(sentence.marked.codes, sentence.tokens_before, len(sentence.prepared.ids))


def restore(ids: Sequence[int], sentence: Sentence, shares: np.ndarray | None = None) -> str:
    """Run the ids that the decoder wrote for a sentence back through the stages, and return the finished text.

    `shares` says how much each of the ids owes to each of the source's tokens. It is needed if `needs_alignment`.
    """
    direction, marked = sentence.direction, sentence.marked
    places = _places_without_markup(ids, sentence)
    ids = [ids[place] for place in places]
    punctuating = Punctuating(direction)
    written = Encoding(direction).apply_reverse(ids, sentence.prepared, sentence.has_capital)
    text = words = punctuating.words_of(written, sentence.edges)
    if marked.codes:
        shares = np.zeros((len(ids), len(sentence.prepared.ids))) if shares is None else shares[places]
        text = _with_codes(words, ids, shares, sentence)
    text = punctuating.apply_reverse(Normalising(direction).apply_reverse(text), words, sentence.edges)
    return marked.front + text + marked.back


def _places_without_markup(ids: Sequence[int], sentence: Sentence) -> list[int]:
    """Leave out any < or > that the model wrote, and in markup any &. The source's own are all in slots or codes."""
    if not sentence.direction.keeps_literals:
        return list(range(len(ids)))
    is_markup = bool(sentence.segment.elements) or "</" in sentence.segment.text
    barred, pieces = set("<>&" if is_markup else "<>"), sentence.direction.pipeline.subwords.pieces
    return [place for place, token in enumerate(ids) if barred.isdisjoint(_text_of(pieces[token]))]


@functools.lru_cache(maxsize=1 << 16)
def _text_of(piece: str) -> str:
    return join_pieces([piece])


def _with_codes(text: str, ids: list[int], shares: np.ndarray, sentence: Sentence) -> str:
    starts = _word_starts(text, ids, sentence)
    words, word_shares = [], []
    for (first, start), (last, end) in itertools.pairwise([*starts.items(), (len(ids), len(text))]):
        word = text[start:end].lstrip(" ")
        words.append(Word(text[start : end - len(word)], word))
        own = shares[first:last].sum(axis=0)
        word_shares.append(own / max(own.sum(), 1e-9))
    return with_codes(words, np.array(word_shares), sentence.marked.codes, functools.cache(sentence.tokens_before))


def _word_starts(text: str, ids: list[int], sentence: Sentence) -> dict[int, int]:
    """Return the position in `text` of each token that starts a word, by its place. A slot's value is never cut."""
    direction = sentence.direction
    between_words = set()
    if is_chinese(direction.target):
        between_words = set(itertools.accumulate(map(len, shared_jieba().cut(text.encode(errors="replace").decode()))))
    starts, latest = {0: 0}, 0
    for place in range(1, len(ids)):
        written = fill_slots(
            ids[:place], sentence.prepared.values, direction.pipeline, direction.target, is_whole=False
        )
        position = Prefix.similarity(written.lower(), text.lower())
        if not latest < position < len(text) or not text[latest:position].strip(" "):
            continue
        is_after_slot, is_slot = (FIRST_SLOT <= token < FIRST_TEXT_ID for token in ids[place - 1 : place + 1])
        if is_chinese(direction.target):
            starts_word = (position in between_words and text[position] != "的") or is_after_slot or is_slot
        else:
            starts_word = text[position] in _BEFORE_A_WORD or (is_after_slot and text[position] == "-")
        if starts_word:
            starts[place] = latest = position
    return starts
