"""The last part of the path of a sentence: from the ids that the decoder wrote to the finished text."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Prefix

from ..text.form.brackets import with_matching_brackets
from ..text.form.edges import without_closing_mark
from ..text.form.placing import Word, are_placed_without_alignment, with_codes
from ..text.languages import is_chinese
from ..text.protecting.slots import fill_slots
from ..text.sentences import split_words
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
    words = punctuating.words_of(written, sentence.edges)
    if marked.codes:
        shares = np.zeros((len(ids), len(sentence.prepared.ids))) if shares is None else shares[places]
        text = _with_codes(words, ids, shares, sentence)
    else:
        text = "".join(_with_matching_brackets(words, sentence))
    text = punctuating.apply_reverse(Normalising(direction).apply_reverse(text), words, sentence.edges)
    return marked.front + text + marked.back


def answer_ids(sentence: Sentence) -> list[list[int]]:
    """Return the ids of each word of the translation memory's answer, as the decoder might have written them."""
    direction, values = sentence.direction, sentence.prepared.values
    words = [word.strip(" ") for word in split_words(sentence.answer or "")]
    return [
        [FIRST_SLOT + values.index(word)]
        if word in values
        else direction.pipeline.encode(word.lower(), direction.target)
        for word in words
    ]


def restore_answer(sentence: Sentence, shares: np.ndarray | None = None) -> str:
    """Return the answer of a sentence that needs no model. Into the memory's, it puts the sentence's codes.

    `shares` says how much each of the `answer_ids` owes to each of the source's tokens.
    """
    marked, text = sentence.marked, sentence.answer or ""
    if not sentence.is_remembered:
        return text
    if marked.codes:
        typed, lengths = split_words(text), [len(ids) for ids in answer_ids(sentence)]
        shares = np.zeros((sum(lengths), len(sentence.prepared.ids))) if shares is None else shares
        stop = typed.pop() if len(typed) > 1 and not without_closing_mark(typed[-1]) else ""
        gaps = ["", *(word[len(word.rstrip(" ")) :] for word in typed)]
        words = [Word(gap, word.rstrip(" ")) for gap, word in zip(gaps, typed, strict=False)]
        text = _placed(words, np.split(shares, np.cumsum(lengths))[: len(words)], sentence) + gaps[-1] + stop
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


def _with_matching_brackets(text: str, sentence: Sentence) -> list[str]:
    return with_matching_brackets(text, sentence.normalized, sentence.prepared.values)


def _with_codes(text: str, ids: list[int], shares: np.ndarray, sentence: Sentence) -> str:
    starts, mended = _word_starts(text, ids, sentence), _with_matching_brackets(text, sentence)
    words, word_shares = [], []
    for (first, start), (last, end) in itertools.pairwise([*starts.items(), (len(ids), len(text))]):
        spaced = "".join(mended[start:end])
        word = spaced.lstrip(" ")
        words.append(Word(spaced[: len(spaced) - len(word)], word))
        word_shares.append(shares[first:last])
    return _placed(words, word_shares, sentence)


def _placed(words: list[Word], shares: Sequence[np.ndarray], sentence: Sentence) -> str:
    """Return words with the sentence's codes among them, given the shares of each word's tokens."""
    totals = np.array([own.sum(axis=0) / max(own.sum(), 1e-9) for own in shares])
    return with_codes(words, totals, sentence.marked.codes, functools.cache(sentence.tokens_before))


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
