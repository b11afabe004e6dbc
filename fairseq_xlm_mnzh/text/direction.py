"""A direction of translation, with the glossary and the conventions that its sentences are handled by."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .conversion.own_words import OwnWords
from .form.casing import Casing
from .habits import Habits
from .pipeline import TextPipeline
from .protecting.finding import PROTECTED_KINDS
from .protecting.literals import LITERAL
from .protecting.slots import Slotted, fill_slots, literal_spans, protected_spans
from .scripts import LATIN, main_script
from .terms.glossary import Glossary, Span
from .tokenising.subwords import SLOT_COUNT
from .translation_memory import TranslationMemory

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 5  # of each kind
_LONGEST_NAME = 6  # words
_LOANWORD_COUNT = 10
_MOST_SHOWN = 16  # characters


class Term(NamedTuple):
    """A glossary term that a sentence holds."""

    source: str
    translation: str


class Prepared(NamedTuple):
    """A source as the encoder reads it, with what its slots stand for."""

    ids: list[int]
    values: list[str]  # of the slots, in order
    terms: list[Term]


class Direction:
    """The text handling for translating from the language `source` into `target`.

    `keeps_literals` gives numbers, addresses and placeholders slots, as the glossary's terms have. `suffixes` is the
    convention of translations into traditional script, which by default is that of the training text.
    `habits` describes the training text of the source and of the target, and `counts` has each one's use of each
    subword. Any `translation_memory` answers the sentences that it holds. `written_as` is the code of a script into
    which translations are converted, if there is one. If the encoder `is_aligned`, slots show it their text.
    `spellings` has the glossary's terms in both scripts, for converting a source into the model's.
    `in_script` writes a stored translation, which may be a term's, in the script that the user will get.
    """

    def __init__(
        self,
        pipeline: TextPipeline,
        source: str,
        target: str,
        glossary: Glossary | None = None,
        keeps_literals: bool = True,
        suffixes: str | None = None,
        *,
        habits: tuple[Habits, Habits] = (Habits(), Habits()),
        counts: tuple[np.ndarray, np.ndarray] | None = None,
        translation_memory: TranslationMemory | None = None,
        written_as: str = "",
        is_aligned: bool = False,
        spellings: OwnWords | None = None,
        in_script: Callable[[str, bool], str] = lambda text, is_term: text,
    ) -> None:
        self.pipeline = pipeline
        self.source, self.target = source, target
        self.written_as = written_as
        self.is_aligned = is_aligned
        self.spellings = spellings
        self.in_script = in_script
        self.glossary = glossary
        self.keeps_literals = keeps_literals
        self.suffixes = suffixes or pipeline.languages[target].suffixes
        self.habits, self.target_habits = habits
        self._counts = counts
        self.casing = Casing(pipeline.subwords, None if counts is None else counts[0], self.habits.capitals)
        self.translation_memory = translation_memory
        self._warned: Counter[str] = Counter()

    def check_script(self, normalized: str, place: str, is_kept: bool = False) -> None:
        """Log a warning if the model does not know a source's script. `place` is what the warning calls it."""
        if fault := self.script_fault(normalized, is_kept):
            self._warn("script", f"{place} is {fault}")

    def script_fault(self, normalized: str, is_kept: bool = False) -> str:
        """Return the end of a message about a source in a script that the model does not know, or else nothing."""
        known = self.pipeline.languages[self.source].scripts
        if main_script(normalized) in known:
            return ""
        prose = LITERAL.sub(" ", normalized)
        script = main_script(prose)
        if script is None or script in known or (script == LATIN and is_name(prose)):
            return ""
        outcome = "It is left as it is." if is_kept else "Its translation will be meaningless."
        return (
            f"in {script} script, but the model was trained on {self.source} in {' and '.join(known)} script. {outcome}"
        )

    def is_loanword(self, word: str) -> bool:
        """Tell whether a foreign word in lower case was common on both sides in training, and so needs no slot."""
        if self._counts is None or not (word.islower() and word.isalpha() and len(word) > 2):
            return False
        forms = [self.pipeline.subwords.split(form) for form in (word, f" {word}")]
        pieces = [ids[0] for ids in forms if len(ids) == 1]
        return bool(pieces) and all(
            max(counts[pieces].sum(), self.pipeline.languages[language].words.count(word)) >= _LOANWORD_COUNT
            for counts, language in zip(self._counts, (self.source, self.target), strict=True)
        )

    def check_slots(self, spans: Sequence[Span]) -> None:
        """Log a warning if a source has more terms and literals than there are slots."""
        if len(spans) > SLOT_COUNT:
            self._warn(
                "slots", f"A line has {len(spans)} terms and numbers, and only {SLOT_COUNT} are protected. Split it."
            )

    def prepare(self, normalized: str) -> Prepared:
        """Find the terms and literals of a source that is normalised already, and `encode` it."""
        literals = literal_spans(normalized, self.source) if self.keeps_literals else []
        spans = protected_spans(normalized, self.glossary, literals)
        self.check_slots(spans)
        return self.encode(normalized, spans)

    def encode(self, normalized: str, spans: Sequence[Span]) -> Prepared:
        """Put a slot in the place of each of a source's `spans`, recase the rest, and cut it into subwords."""
        spans = spans[:SLOT_COUNT]
        slotted = Slotted.of(normalized, spans)
        recased = Slotted(self.casing.as_trained(slotted.texts), slotted.slots)
        terms = [span for span in spans if span.kind not in PROTECTED_KINDS]
        shown = [_shown(normalized, span) for span in spans] if self.is_aligned else None
        return Prepared(
            recased.encode(self.pipeline, self.source, as_source=True, shown=shown),
            [span.value for span in spans],
            [Term(normalized[span.start : span.end], span.value) for span in terms],
        )

    def finish(self, ids: Sequence[int], values: Sequence[str]) -> str:
        """Join a translation's subwords into normalised text, with the `values` in the places of their slots."""
        return fill_slots(ids, values, self.pipeline, self.target)

    def _warn(self, kind: str, message: str) -> None:
        self._warned[kind] += 1
        if self._warned[kind] < _MOST_WARNINGS:
            logger.warning(message)
        elif self._warned[kind] == _MOST_WARNINGS:
            logger.warning(f"{message} No more warnings of this kind follow.")


def _shown(normalized: str, span: Span) -> str:
    """Return the start of what a slot stands for, which is enough to tell what kind of thing it is."""
    return normalized[span.start : span.end].removesuffix(span.ending)[:_MOST_SHOWN]


def is_name(text: str) -> bool:
    """Tell whether a text in Latin letters may be a name: one word, or a few, of which most have a capital."""
    words = [word for word in text.split() if any(map(str.isalpha, word))]
    lower_case = sum(word.islower() for word in words)
    return len(words) <= 1 or (len(words) <= _LONGEST_NAME and 2 * lower_case < len(words))
