"""Translating a document: choosing its direction, handing over its passages as lines, and reporting on the result."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ..errors import UserError
from ..formats import limits
from ..formats.documents.document import Document, Passage, Target
from ..formats.documents.tagging import Tagged
from ..text.direction import is_name
from ..text.languages import subtags
from ..text.protecting.literals import LITERAL
from ..text.scripts import LATIN, TRADITIONAL, main_script, scripts_of, weighted_length
from .lines import CONVERSIONS, Translation

if TYPE_CHECKING:
    from .translator import Translator


class Doubt(NamedTuple):
    """A passage whose translation is not to be trusted."""

    place: str
    warning: str
    confidence: float | None


@dataclass(frozen=True)
class DocumentReport:
    """What became of a document.

    Attributes:
        source: The language that it was translated from.
        target: The language that it was translated into.
        passages: The number of paragraphs, cells, messages or the like that were translated.
        remembered: How many of those come from the translation memory.
        doubts: Those that are doubtful, each with its `place`, its `warning` and its `confidence`.
        notes: Counts, by description, of what was left as it is, and of what was converted between scripts.
    """

    source: str
    target: str
    passages: int
    remembered: int
    doubts: list[Doubt]
    notes: dict[str, int]


class DocumentJob:
    """A document on its way through a translator. It has one direction, so that text in the target language stays.

    Attributes:
        source: The language to translate from.
        target: The language to translate into.
        lines: What to translate, with a blank line wherever document memory must start anew.
    """

    def __init__(
        self,
        document: Document,
        name: str,
        translator: "Translator",
        source: str | None = None,
        target: str | None = None,
        vertical: bool = False,
    ) -> None:
        self._document = document
        tagged = [(passage, Tagged(passage.content)) for passage in document.passages]
        tagged = [(passage, own) for passage, own in tagged if own.line]
        languages = [translator.detect(own.line) for _, own in tagged]
        sizes: Counter[str | None] = Counter()
        for (passage, own), language in zip(tagged, languages, strict=True):
            if len(own.line) > limits.LONGEST_LINE:
                raise UserError(f"{name}, {passage.place}: this has over {limits.LONGEST_LINE:,} characters. Split it.")
            sizes[language] += weighted_length(own.line)
        choice = translator.routes.chosen(source, target or _declared(document, translator))
        self.source = max(choice.target_of, key=sizes.__getitem__)
        self.target = choice.written_as or choice.target_of[self.source]
        self._target = _checked_target(document, name, translator, self.target, vertical)

        self.lines: list[str] = []
        self._places: dict[int, tuple[Passage, Tagged]] = {}  # by their numbers among the lines
        is_new = False
        for (passage, own), language in zip(tagged, languages, strict=True):
            is_new = is_new or passage.stands_alone
            if language == self.source:
                if is_new:
                    self.lines.append("")
                self._places[len(self.lines)], is_new = (passage, own), False
                self.lines.append(own.line)
            elif language is None and _needs_no_translation(own.line):
                passage.translation = passage.content
            else:
                document.notes[f"passages that are not in {self.source}, left as they are"] += 1

    def finish(self, translations: Iterable[Translation]) -> tuple[bytes, DocumentReport]:
        """Return the translated file and the report, given the translation of each of the `lines`."""
        doubts, remembered = [], 0
        converted: Counter[str] = Counter()
        for number, translation in enumerate(translations):
            if number in self._places:
                passage, tagged = self._places[number]
                passage.translation = tagged.read(translation.text)
                remembered += translation.is_remembered
                converted.update(CONVERSIONS[side].format("passages") for side in translation.converted)
                if translation.warning:
                    doubts.append(Doubt(passage.place, translation.warning, translation.confidence))
        content, notes = self._document.written(self._target), dict(self._document.notes + converted)
        return content, DocumentReport(self.source, self.target, len(self._places), remembered, doubts, notes)


def _needs_no_translation(line: str) -> bool:
    prose = LITERAL.sub(" ", line)
    return main_script(prose) is None or (main_script(prose) == LATIN and is_name(prose))


def _declared(document: Document, translator: "Translator") -> str | None:
    """Return the target that a bilingual file names, if it is one of the model's languages in any script."""
    declared = document.declared_target
    return declared if any(subtags(code)[0] == subtags(declared)[0] for code in translator.languages) else None


def _checked_target(document: Document, name: str, translator: "Translator", code: str, vertical: bool) -> Target:
    declared = document.declared_target
    if declared and subtags(declared)[0] != subtags(code)[0]:
        raise UserError(f"{name} is to be translated into {declared}, and not into {code}. Mend its target language.")
    languages = translator.model.text.pipeline.languages
    is_traditional = TRADITIONAL in (languages[code].scripts if code in languages else scripts_of(code))[:1]
    if vertical and not document.can_be_vertical:
        raise UserError(f"{name} is neither docx nor HTML, so it cannot be set vertically. Leave out --vertical.")
    if vertical and not is_traditional:
        raise UserError(
            f"The translation into {code} is not in traditional script. Leave out --vertical, or give --to mn_Mong."
        )
    return Target("mn-Mong" if is_traditional else code.replace("_", "-"), is_traditional, vertical)
