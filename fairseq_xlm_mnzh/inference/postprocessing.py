"""Turns what the model wrote into finished text, by giving back all that preprocessing.py took from the source."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from ..conversion.converter import Converter
from ..text.form.casing import with_capital
from ..text.form.codes import Code
from ..text.form.placing import TargetWord, are_placed_without_alignment, with_codes
from ..text.form.punctuation import with_edges, with_matching_brackets, without_closing_mark
from ..text.languages import is_chinese
from ..text.normalising.suffixes import in_convention
from ..text.protecting.slots import Slotted
from ..text.sentences import split_words
from ..text.tokenising.segmenters import shared_jieba
from .backend import AlignmentQuery, Backend, TargetText
from .preprocessing import Sentence, tokens_before, without_model_mark

_BEFORE_A_WORD = " ,.;:!?᠂᠃"  # in an alphabet, one of these after a token shows that a word has ended


class _Alignment(NamedTuple):
    """What is needed to put a source's markup among the words of one translation."""

    shares: np.ndarray  # from `Backend.align`
    token_at: Callable[[int], int]  # gives the number of the source's tokens before a position in its text


def postprocess(
    sentences: Sequence[Sentence], targets: Sequence[Sequence[TargetText]], backend: Backend
) -> list[list[str]]:
    """Return the finished text of each of a sentence's `targets`, or its one answer if it needed no model."""
    texts = []
    for sentence, own, alignments in zip(sentences, targets, _align_markup(sentences, targets, backend), strict=True):
        if sentence.needs_model:
            texts.append([_finish(sentence, *pair, backend) for pair in zip(own, alignments, strict=True)])
        else:
            texts.append([_finish_answer(sentence, alignments[0])])

    # Convert into a script that the model does not write.
    for direction in {sentence.direction for sentence in sentences if sentence.direction.written_as}:
        indices = [index for index, sentence in enumerate(sentences) if sentence.direction is direction]
        written = [text for index in indices for text in texts[index]]
        capitals = [sentences[index].has_capital for index in indices for _ in texts[index]]
        converter = Converter(suffixes=direction.suffixes)
        converted = iter(converter.convert_sentences(written, direction.written_as, capitals))
        for index in indices:
            texts[index] = [next(converted) for _ in texts[index]]
    return texts


def _finish(sentence: Sentence, target: TargetText, alignment: _Alignment | None, backend: Backend) -> str:
    """Give one translation its slots' values, its capital, its markup, the user's suffixes and its punctuation."""
    direction, values = sentence.direction, sentence.slot_values
    text = target.text.filled(values, direction.target_language)
    opens_with_literal = text.startswith(tuple(set(values) - {term.translation for term in sentence.terms}))
    if sentence.has_capital and not opens_with_literal:
        text = with_capital(text)
    words = without_model_mark(text, sentence.edges, direction)

    characters = with_matching_brackets(words, sentence.normalized, values)
    if alignment is None:
        text = "".join(characters)
    else:
        starts = _word_starts(words, backend.prefixes(target), sentence)
        spaced, shares = [], []
        for (first, start), (last, end) in itertools.pairwise([*starts.items(), (len(alignment.shares), len(words))]):
            word = "".join(characters[start:end])
            spaced.append(TargetWord(word[: len(word) - len(word.lstrip(" "))], word.lstrip(" ")))
            shares.append(alignment.shares[first:last].sum(axis=0))
        text = _with_markup(sentence, spaced, shares, alignment)

    text = with_edges(in_convention(text, direction.suffixes), words, sentence.edges, direction.target)
    return sentence.marked.front + text + sentence.marked.back


def _finish_answer(sentence: Sentence, alignment: _Alignment | None) -> str:
    """Return the answer of a sentence that needs no model. Into the translation memory's, it puts the markup."""
    text = sentence.answer or ""
    if not sentence.is_remembered:
        return text
    if alignment is not None:
        typed = split_words(text)
        stop = typed.pop() if len(typed) > 1 and not without_closing_mark(typed[-1]) else ""
        gaps = ["", *(word[len(word.rstrip(" ")) :] for word in typed)]
        words = [TargetWord(gap, word.rstrip(" ")) for gap, word in zip(gaps, typed, strict=False)]
        text = _with_markup(sentence, words, list(alignment.shares[: len(words)]), alignment) + gaps[-1] + stop
    return sentence.marked.front + text + sentence.marked.back


def _align_markup(
    sentences: Sequence[Sentence], targets: Sequence[Sequence[TargetText]], backend: Backend
) -> list[list[_Alignment | None]]:
    """Return an alignment for each translation of a sentence with markup, and None for the others.

    The model is asked only where some markup lies among the words, and is asked about all such sentences at once.
    """
    alignments: list[list[_Alignment | None]] = [[None] * max(1, len(own)) for own in targets]
    queries, askers = [], []
    for index, sentence in enumerate(sentences):
        codes = sentence.marked.codes
        if not codes or not (sentence.needs_model or sentence.is_remembered):
            continue
        token_at = functools.cache(functools.partial(tokens_before, sentence, backend=backend))
        tokens = backend.measure(sentence.source).tokens
        cuts = sorted({0, tokens, *map(token_at, _positions(codes))})
        translations: Sequence[TargetText | list[Slotted]] = targets[index]
        if sentence.is_remembered:
            translations = [_answer_words(sentence)]
        for rank, target in enumerate(translations):
            if are_placed_without_alignment(codes, token_at, tokens):
                rows = len(backend.prefixes(target)) - 1 if isinstance(target, TargetText) else len(target)
                alignments[index][rank] = _Alignment(np.zeros((rows, tokens)), token_at)
            else:
                queries.append(AlignmentQuery(sentence.source, target, cuts))
                askers.append((index, rank, token_at))
    for (index, rank, token_at), shares in zip(askers, backend.align(queries), strict=True):
        alignments[index][rank] = _Alignment(shares, token_at)
    return alignments


def _positions(codes: Sequence[Code]) -> Iterator[int]:
    for code in codes:
        yield from (code.start, code.end, *_positions(code.children))


def _answer_words(sentence: Sentence) -> list[Slotted]:
    """Return each word of the translation memory's answer, as the model might have written it."""
    values, language = sentence.slot_values, sentence.direction.target_language
    words = (word.strip(" ") for word in split_words(sentence.answer or ""))
    return [
        Slotted(["", ""], [values.index(word)]) if word in values else Slotted([language.normalize(word.lower())], [])
        for word in words
    ]


def _with_markup(sentence: Sentence, words: list[TargetWord], shares: list[np.ndarray], alignment: _Alignment) -> str:
    """Return words with the sentence's markup among them, given what each owes to each of the source's tokens."""
    normalized = np.array([own / max(own.sum(), 1e-9) for own in shares])
    return with_codes(words, normalized, sentence.marked.codes, alignment.token_at)


def _word_starts(text: str, prefixes: list[Slotted], sentence: Sentence) -> dict[int, int]:
    """Return the position in `text` of each token that starts a word, by its index. A slot's value is never cut."""
    language, values = sentence.direction.target_language, sentence.slot_values
    between_words = set()
    if is_chinese(language.code):
        between_words = set(itertools.accumulate(map(len, shared_jieba().cut(text.encode(errors="replace").decode()))))
    is_slot = [len(after.slots) > len(before.slots) for before, after in itertools.pairwise(prefixes)]
    starts, latest = {0: 0}, 0
    for index in range(1, len(is_slot)):
        position = Prefix.similarity(prefixes[index].filled(values, language, is_whole=False).lower(), text.lower())
        if not latest < position < len(text) or not text[latest:position].strip(" "):
            continue
        if is_chinese(language.code):
            starts_word = (position in between_words and text[position] != "的") or is_slot[index - 1] or is_slot[index]
        else:
            starts_word = text[position] in _BEFORE_A_WORD or (is_slot[index - 1] and text[position] == "-")
        if starts_word:
            starts[index] = latest = position
    return starts
