"""Hands a document's passages to a translator or a converter as lines, and reports on the result."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from ..conversion.converter import MENKSOFT, Converter, check_target
from ..errors import UserError
from ..formats import limits
from ..formats.documents.document import Document, Passage, Reason, Skipped, Target
from ..formats.documents.nodes import plain_text
from ..formats.documents.tagging import Tagged
from ..progress import shown
from ..text.languages import is_chinese, is_mongolian, subtags
from ..text.scripts import CYRILLIC, HAN, TRADITIONAL, has_script, main_script, scripts_of, weighted_length
from .confidence import Cause
from .languages import ModelLanguages, prose_script
from .pipeline import buffers
from .results import CONVERSIONS, Translation

_MENKSOFT_FONT = "Menk Qagan Tig"
_TAGS_IN_A_WORD = regex.compile(r"(?<=[\p{Cyrillic}\p{Mongolian}])((?:</?g[0-9]++>)++)([\p{Cyrillic}\p{Mongolian}]++)")
_MOST_CUTS = 10  # of one word, by formatting


class Doubt(NamedTuple):
    """A passage whose translation is not to be trusted. `text` is its source, and `causes` are those of its warning."""

    place: str
    warning: str
    confidence: float | None
    text: str = ""
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class DocumentReport:
    """What became of a document.

    Attributes:
        source: The language that it was translated from.
        target: The language that it was translated into.
        passages: The number of paragraphs, cells, messages or the like that were translated.
        remembered: How many of those come from the translation memory.
        doubts: Those that are doubtful, each with its `place`, its `warning` and its `confidence`.
        notes: Counts, by description, of what was left as it is, and of what was changed besides the text.
        skipped: Each text that was left as it is, with its `place`, its `reason` and its `text`.
    """

    source: str
    target: str
    passages: int
    remembered: int
    doubts: list[Doubt]
    notes: dict[str, int]
    skipped: list[Skipped]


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
        model: ModelLanguages,
        source: str | None = None,
        target: str | None = None,
        vertical: bool = False,
    ) -> None:
        self._document = document
        tagged = _tagged(document, name)
        languages = [model.detect(own.line) for _, own in tagged]
        sizes: Counter[str | None] = Counter()
        for (_, own), language in zip(tagged, languages, strict=True):
            sizes[language] += weighted_length(own.line)
        choice = model.chosen(source, target or _declared(document, model))
        self.source = max(choice.target_of, key=sizes.__getitem__)
        self.target = choice.written_as or choice.target_of[self.source]
        self._source_scripts = (*model.languages[self.source].scripts, *scripts_of(self.source))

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
            elif language is None and prose_script(own.line) is None:
                passage.translation = passage.content
            else:
                document.skip(passage.place, Reason.OTHER_LANGUAGE, plain_text(passage.content))
        scripts = model.languages[self.target].scripts if self.target in model.languages else scripts_of(self.target)
        self._target = _target(
            document, name, self.target, TRADITIONAL in scripts[:1], vertical, self.source, self.lines
        )

    def finish(self, translations: Iterable[Translation]) -> tuple[bytes, DocumentReport]:
        """Return the translated file and the report, given the translation of each of the `lines`."""
        doubts, remembered, document = [], 0, self._document
        for number, translation in enumerate(translations):
            if number in self._places:
                passage, tagged = self._places[number]
                passage.translation = tagged.read(translation.text)
                remembered += translation.is_remembered
                document.notes.update(CONVERSIONS[side].format("passages") for side in translation.converted)
                if translation.warning:
                    causes = tuple(cause for part in translation.parts for cause in part.causes)
                    text = plain_text(passage.content)
                    doubts.append(Doubt(passage.place, translation.warning, translation.confidence, text, causes))
        content = document.written(self._target)
        notes, skipped = _left_alone(document, self.source, self._source_scripts)
        return content, DocumentReport(self.source, self.target, len(self._places), remembered, doubts, notes, skipped)


def convert_document(
    document: Document, name: str, converter: Converter, to: str, vertical: bool = False
) -> tuple[bytes, DocumentReport]:
    """Return a document with its text in the script `to`, and the report."""
    check_target(to)
    is_menksoft = to.lower() == MENKSOFT
    code, source = "mn_Mong" if is_menksoft else to, "zh" if is_chinese(to) else "mn"
    is_traditional = TRADITIONAL in scripts_of(code)
    tagged = _tagged(document, name)
    lines = [_with_whole_words(own.line) for _, own in tagged]
    target = _target(document, name, code, is_traditional, vertical, source, lines)
    in_groups = buffers(shown(lines, "converting", len(lines), "passages"))
    converted = itertools.chain.from_iterable(converter.convert(group, to) for group in in_groups)
    changed = 0
    for (passage, own), line, text in zip(tagged, lines, converted, strict=True):
        if text != line:
            passage.translation, changed = own.read(text), changed + 1
    content = document.written(target._replace(font=_MENKSOFT_FONT) if is_menksoft else target)
    scripts = [HAN] if is_chinese(to) else [CYRILLIC, TRADITIONAL] if is_traditional else [TRADITIONAL]
    return content, DocumentReport(source, to, changed, 0, [], *_left_alone(document, source, scripts))


def _tagged(document: Document, name: str) -> list[tuple[Passage, Tagged]]:
    tagged = [(passage, Tagged(passage.content)) for passage in document.passages]
    for passage, own in tagged:
        if len(own.line) > limits.LONGEST_LINE:
            raise UserError(f"{name}, {passage.place}: this has over {limits.LONGEST_LINE:,} characters. Split it.")
    return [(passage, own) for passage, own in tagged if own.line]


def _with_whole_words(line: str) -> str:
    """Move formatting that changes within a word to the word's end, since words are converted whole."""
    for _ in range(_MOST_CUTS):
        line, moved = _TAGS_IN_A_WORD.subn(r"\2\1", line)
        if not moved:
            break
    return line


def _left_alone(document: Document, source: str, scripts: Sequence[str]) -> tuple[dict[str, int], list[Skipped]]:
    """Return a document's notes, and what it left of the text that was to be translated."""
    skipped = [
        one
        for one in document.skipped
        if one.reason in (Reason.OTHER_LANGUAGE, Reason.EMBEDDED) or any(has_script(one.text, own) for own in scripts)
    ]
    return dict(Counter(description(one.reason, source) for one in skipped) + document.notes), skipped


def description(reason: Reason, source: str) -> str:
    """Return the words under which a report counts the texts that were left alone for a reason."""
    texts = f"passages that are not in {source}" if reason is Reason.OTHER_LANGUAGE else reason.value
    return f"{texts}, left as they are"


def _declared(document: Document, model: ModelLanguages) -> str | None:
    """Return the target that a bilingual file names, if it is one of the model's languages in any script."""
    declared = document.declared_target
    return declared if any(subtags(code)[0] == subtags(declared)[0] for code in model.languages) else None


def _target(
    document: Document, name: str, code: str, is_traditional: bool, vertical: bool, source: str, lines: list[str]
) -> Target:
    """Return what the `lines` of a document are to be written in, and refuse what the document cannot have."""
    declared = document.declared_target
    if declared and subtags(declared)[0] != subtags(code)[0]:
        raise UserError(f"{name} is to be translated into {declared}, and not into {code}. Mend its target language.")
    if vertical and not document.can_be_vertical:
        raise UserError(f"{name} is neither docx nor HTML, so it cannot be set vertically. Leave out --vertical.")
    if vertical and not is_traditional:
        remedy = "Leave out --vertical" + ", or give --to mn_Mong" * is_mongolian(code)
        raise UserError(f"Only traditional script is set vertically, and {name} is to be in {code}. {remedy}.")
    source = "mn-Mong" if main_script("".join(lines)) == TRADITIONAL else source
    return Target("mn-Mong" if is_traditional else code.replace("_", "-"), is_traditional, vertical, source)
