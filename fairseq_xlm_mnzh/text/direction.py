"""What happens to a sentence on either side of the model: slots in, slots out, and the suffix convention."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .normalising.suffixes import in_convention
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
    ids: list[int]
    values: list[str]  # of the slots, in order
    terms: list[Term]


class Direction:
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
        if fault := self.script_fault(normalized):
            self._warn("script", f"{place} is {fault}")

    def script_fault(self, normalized: str) -> str:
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
        """A sentence as the encoder is to read it."""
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
        """The text of a translation."""
        return in_convention(fill_slots(ids, values, self.pipeline, self.target), self.suffixes)

    def _warn(self, kind: str, message: str) -> None:
        self._warned[kind] += 1
        if self._warned[kind] <= _MOST_WARNINGS:
            logger.warning(message + " No more warnings of this kind follow." * (self._warned[kind] == _MOST_WARNINGS))
