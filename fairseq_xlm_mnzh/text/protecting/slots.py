"""Puts slots in place of glossary terms and literals, and fills the slots of a translation.

Literals are numbers, addresses, code and foreign words, which `find_protected` in finding.py finds. A slot is a symbol,
such as <ph0>, that the model has learned to carry to the right place. The model never writes the value, so it adds no
guess of its own. One that reads through a public encoder (see aligned/) is shown the value's first characters.

inference/preprocessing.py calls `Slotted.of` on a source, and postprocessing.py `Slotted.filled` on its translation.
"""

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..languages import is_chinese, is_mongolian
from ..normalising.suffixes import NNBSP
from ..pipeline import Language, TextPipeline
from ..scripts import CYRILLIC_LETTERS
from ..terms import inflection
from ..terms.glossary import Glossary, Span
from ..tokenising.subwords import FIRST_SLOT, FIRST_TEXT_ID, MASK, SLOT_COUNT, join_pieces
from .finding import NAME_KIND

_ALPHANUMERIC_PAIR = re.compile("[A-Za-z0-9]{2}")
_SPACED_PAIR = re.compile(f"[A-Za-z0-9{CYRILLIC_LETTERS}]{{2}}")


def protected_spans(normalized: str, glossary: Glossary | None, literals: Sequence[Span]) -> list[Span]:
    """Return the parts of a normalised sentence that get slots, in order: its `literals` and the glossary's terms.

    A term may hold literals or lie within a name, but cuts no literal.
    """
    terms = glossary.find(normalized) if glossary else []
    if not terms:
        return list(literals)
    uncut = {position for span in literals if span.kind != NAME_KIND for position in range(span.start + 1, span.end)}
    terms = [term for term in terms if uncut.isdisjoint((term.start, term.end))]
    return sorted([*terms, *(rest for span in literals for rest in _beside(span, terms, normalized))])


def _beside(span: Span, terms: Sequence[Span], normalized: str) -> Iterator[Span]:
    """Yield what is left of a literal or a name beside the terms: all of it, nothing, or some words of the name."""
    start = span.start
    first_term = bisect.bisect_right(terms, span.start, key=lambda term: term.end)
    within = terms[first_term : bisect.bisect_left(terms, span.end, key=lambda term: term.start)]
    if not within:
        yield span
        return
    value_end = min(span.end, span.start + len(span.value))  # any case ending follows it
    for end, following in [*((term.start, term.end) for term in within), (value_end, span.end)]:
        words = normalized[start:end]
        if words.strip(" "):
            first = start + len(words) - len(words.lstrip(" "))
            is_last = end == value_end
            last = span.end if is_last else first + len(words.strip(" "))
            yield Span(first, last, words.strip(" "), span.ending if is_last else "", NAME_KIND)
        start = following


@dataclass(frozen=True)
class Slotted:
    """A sentence with slots. The `slots`, each a number from 0, stand between the `texts`, which are one more."""

    texts: list[str]
    slots: list[int]

    @classmethod
    def of(cls, normalized: str, spans: Sequence[Span], slots: Sequence[int] = range(SLOT_COUNT)) -> "Slotted":
        """Replace the `spans` of a normalised sentence by the first `slots`. A span's case ending stays as text."""
        texts = []
        start = 0
        ending = ""
        for span in spans:
            texts.append(ending + normalized[start : span.start])
            start, ending = span.end, span.ending
        texts.append(ending + normalized[start:])
        return cls(texts, list(slots[: len(spans)]))

    @classmethod
    def decoded(cls, ids: Sequence[int], pipeline: TextPipeline) -> "Slotted":
        """Return the sentence that some ids spell, with its slots. Other symbols are left out."""
        slots: list[int] = []
        stretches: list[list[str]] = [[]]
        for token in ids:
            if FIRST_SLOT <= token < FIRST_TEXT_ID:
                slots.append(token - FIRST_SLOT)
                stretches.append([])
            else:
                stretches[-1].append(pipeline.subwords.pieces[token])
        first, *others = map(join_pieces, stretches)
        return cls([first.lstrip(" "), *others], slots)

    def encode(
        self, pipeline: TextPipeline, language: str, as_source: bool = False, shown: Sequence[str] | None = None
    ) -> list[int]:
        """Return the ids of the sentence's subwords and slots. If `as_source`, they are those that an encoder reads.

        `shown` has a text for each slot, which then follows the slot and is closed by <mask>.
        """
        ids = pipeline.split(self.texts[0], language, as_source=as_source)
        for number, (slot, text) in enumerate(zip(self.slots, self.texts[1:], strict=True)):
            ids.append(FIRST_SLOT + slot)
            if shown is not None:
                ids += [*pipeline.split(shown[number], language, starts_sentence=False), MASK]
            ids += pipeline.split(text, language, starts_sentence=False, as_source=as_source)
        return ids

    def filled(self, values: Sequence[str], language: Language, is_whole: bool = True) -> str:
        """Return a translation with each of the source's `values` in place of its slot, exactly once.

        A slot that the model repeated or invented is dropped. Any that it left out come last, unless this is only the
        start of a translation. In Mongolian, the ending after a slot is fitted to its value.
        """
        waiting = dict(enumerate(values))
        placed, stretches = [], [self.texts[0]]  # the text before the first value, and that after each
        for slot, after in zip(self.slots, self.texts[1:], strict=True):
            if slot in waiting:
                placed.append(waiting.pop(slot))
                stretches.append("")
            stretches[-1] += after
        if is_whole:
            placed += waiting.values()
            stretches += [""] * len(waiting)

        text, *following = stretches
        for value, after in zip(placed, following, strict=True):
            if _needs_space(text[-1:], value, language.code):
                text += " "
            if _ALPHANUMERIC_PAIR.fullmatch(value[-1] + after[:1]):
                after = " " + after
            if is_mongolian(language.code):
                text += inflection.attach(value, after, lambda word: language.words.count(word))
            else:
                text += value + after
        return text.strip(" ")


def _needs_space(before: str, value: str, language: str) -> bool:
    """Return whether a value would run into the character `before` it, and make one word with it."""
    if is_chinese(language):
        return bool(_SPACED_PAIR.fullmatch(before + value[0]))
    return before != NNBSP and before.isalnum() and value[0].isalnum()
