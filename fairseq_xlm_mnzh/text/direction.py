"""A direction of translation, with the glossary and the conventions that its sentences are handled by."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .pipeline import TextPipeline
from .protecting.literals import LITERAL
from .protecting.slots import LITERAL_KIND, Slotted, fill_slots, protected_spans
from .scripts import LATIN, main_script
from .terms.glossary import Glossary
from .tokenising.subwords import SLOT_COUNT

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 5  # of each kind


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
    """

    def __init__(
        self,
        pipeline: TextPipeline,
        source: str,
        target: str,
        glossary: Glossary | None = None,
        keeps_literals: bool = True,
        suffixes: str | None = None,
    ) -> None:
        self.pipeline = pipeline
        self.source, self.target = source, target
        self.glossary = glossary
        self.keeps_literals = keeps_literals
        self.suffixes = suffixes or pipeline.languages[target].suffixes
        self._warned: Counter[str] = Counter()

    def check_script(self, normalized: str, place: str) -> None:
        """Log a warning if the model does not know a source's script. `place` is what the warning calls it."""
        if fault := self.script_fault(normalized):
            self._warn("script", f"{place} is {fault}")

    def script_fault(self, normalized: str) -> str:
        """Return the end of a message about a source in a script that the model does not know, or else nothing."""
        known = self.pipeline.languages[self.source].scripts
        script = main_script(LITERAL.sub(" ", normalized))
        is_a_name = script == LATIN and len(normalized.split()) < 3
        if script is None or script in known or is_a_name:
            return ""
        return (
            f"in {script} script, but the model was trained on {self.source} in "
            f"{' and '.join(known)} script. Its translation will be meaningless."
        )

    def prepare(self, normalized: str) -> Prepared:
        """Put a slot in the place of each term and literal of a source, and cut the rest into subwords."""
        spans = protected_spans(normalized, self.glossary, self.keeps_literals)
        if len(spans) > SLOT_COUNT:
            self._warn(
                "slots", f"A line has {len(spans)} terms and numbers, and only {SLOT_COUNT} are protected. Split it."
            )
        spans = spans[:SLOT_COUNT]
        ids = Slotted.of(normalized, spans).encode(self.pipeline, self.source, as_source=True)
        terms = [Term(normalized[span.start : span.end], span.value) for span in spans if span.kind != LITERAL_KIND]
        return Prepared(ids, [span.value for span in spans], terms)

    def finish(self, ids: Sequence[int], values: Sequence[str]) -> str:
        """Join a translation's subwords into normalised text, with the `values` in the places of their slots."""
        return fill_slots(ids, values, self.pipeline, self.target)

    def _warn(self, kind: str, message: str) -> None:
        self._warned[kind] += 1
        if self._warned[kind] < _MOST_WARNINGS:
            logger.warning(message)
        elif self._warned[kind] == _MOST_WARNINGS:
            logger.warning(f"{message} No more warnings of this kind follow.")
