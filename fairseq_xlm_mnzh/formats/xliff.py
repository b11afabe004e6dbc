"""Reads XLIFF 1 and 2, with the additions that Trados makes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .headers import SOURCE, TARGET, language_column
from .inline import segment_text
from .markup import elements
from .table import Record, Table
from .text_format import TextFormat, TextInput

_TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_ACCEPTED = {"final", "signed-off", "reviewed"}
# A state that starts with one of these marks a draft, a suggestion or a rejected translation.
_UNFINISHED = ("new", "initial", "needs-", "fuzzy", "x-fuzzy", "mt-suggestion", "tm-suggestion", "rejected", "draft")


class _SegmentPair(NamedTuple):
    """The source and target elements of one segment, with every state that the file gives its translation."""

    line: int
    source: Any
    target: Any
    states: list[str | None]


XLIFF = TextFormat(
    recognises=lambda text: text.root_tag == "xliff",
    read=lambda text: Table.of_records(text.file.name, _records(text), is_catalogue=True),
)


def _records(text: TextInput) -> Iterator[Record]:
    """Yield a record for each segment whose translation is finished, and count the others in the notes.

    If the caller wants only `one_language`, an unfinished segment is yielded too, with its source alone.
    """
    codes: dict[str, str] = {}  # the native codes that are kept apart from the segments, by id
    for unit in elements(text.file, "{*}trans-unit", "{*}unit", f"{_TRADOS}tag"):
        if unit.tag == f"{_TRADOS}tag":  # Trados lists the native codes of a file in its header
            codes[f"#{unit.get('id')}"] = unit.findtext("{*}ph") or ""
            continue
        for data in unit.iterfind("{*}originalData/{*}data"):
            codes[data.get("id")] = data.text or ""
        attributes = _inherited_attributes(unit)
        document = _document_id(unit)
        source_name, target_name = _column_names(attributes, text.languages)
        for segment in _segments(unit):
            source = segment_text(segment.source, codes, text.notes)
            target = segment_text(segment.target, codes, text.notes)
            if _is_finished(segment, attributes):
                key = f"{unit.get('id')} {source}"
                yield Record(segment.line, {source_name: source, target_name: target}, document, key)
                continue
            text.notes["segments that are unfinished, fuzzy or not for translation, not read"] += 1
            if text.one_language:
                yield Record(segment.line, {source_name: source, target_name: ""}, document)


def _inherited_attributes(unit: Any) -> dict[str, str]:
    """Return the attributes of a unit and of all the elements around it. The innermost value of each counts."""
    attributes: dict[str, str] = {}
    for element in reversed([unit, *unit.iterancestors()]):
        attributes.update(element.items())
    return attributes


def _document_id(unit: Any) -> str:
    file_element = next(unit.iterancestors("{*}file"), None)
    if file_element is None:
        return ""
    return file_element.get("original") or file_element.get("id") or ""


def _column_names(attributes: dict[str, str], languages: Sequence[str]) -> tuple[str, str]:
    """Name the source and target columns, by language where possible, since a file may hold both directions."""
    source = language_column(attributes.get("source-language") or attributes.get("srcLang") or "", languages)
    target = language_column(attributes.get("target-language") or attributes.get("trgLang") or "", languages)
    if source and target and source != target:
        return source, target
    return f"{SOURCE} {source}", f"{TARGET} {target}"


def _segments(unit: Any) -> Iterator[_SegmentPair]:
    """Yield the segments of a unit. Only XLIFF 2 has elements for them."""
    segments = unit.findall("{*}segment")
    if not segments:
        yield from _version_1_segments(unit)
    for segment in segments:
        substate = segment.get("subState", "").partition(":")[2]  # without the prefix of the tool that defines it
        states = [segment.get("state"), substate]
        yield _SegmentPair(segment.sourceline, segment.find("{*}source"), segment.find("{*}target"), states)


def _version_1_segments(unit: Any) -> Iterator[_SegmentPair]:
    """Yield the segments that are marked inside <seg-source> and <target>, or else the whole unit as one."""
    target = unit.find("{*}target")
    states = [] if target is None else [target.get("state"), target.get("state-qualifier")]
    # Trados keeps a confirmation level for each segment, and escapes the spaces in an id only where it marks the text.
    levels = {seg.get("id", "").replace(" ", "_x0020_"): seg.get("conf") for seg in unit.iter(f"{_TRADOS}seg")}
    sources = _marked_segments(unit.find("{*}seg-source"))
    targets = _marked_segments(target)
    if not sources or not targets:
        yield _SegmentPair(unit.sourceline, unit.find("{*}source"), target, [*states, *levels.values()])
        return
    for key in sources | targets:
        marker = sources[key] if key in sources else targets[key]
        segment_id, _ = key
        yield _SegmentPair(marker.sourceline, sources.get(key), targets.get(key), [*states, levels.get(segment_id)])


def _marked_segments(element: Any) -> dict[tuple[str, int], Any]:
    """Return the <mrk> elements of segments, keyed by their id and by their place among those that share it."""
    found: dict[tuple[str, int], Any] = {}
    seen: Counter[str] = Counter()
    if element is not None:
        for marker in element.iterfind(".//{*}mrk[@mtype='seg']"):
            name = marker.get("mid", "")
            seen[name] += 1
            found[name, seen[name]] = marker
    return found


def _is_finished(segment: _SegmentPair, attributes: dict[str, str]) -> bool:
    if attributes.get("translate") == "no":
        return False
    states = {state.lower() for state in segment.states if state}
    if attributes.get("approved") == "yes" or states & _ACCEPTED:
        return True
    return not any(state.startswith(_UNFINISHED) for state in states)
