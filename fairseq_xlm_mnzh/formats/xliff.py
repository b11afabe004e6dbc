"""XLIFF 1 and 2, with Trados's additions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .headers import SOURCE, TARGET, language_column
from .inline import segment_text
from .markup import elements
from .plain_text import TextFile
from .table import Record

_TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_ACCEPTED = {"final", "signed-off", "reviewed"}
# A state that starts with one of these marks a draft, a suggestion or a rejected translation.
_UNFINISHED = ("new", "initial", "needs-", "fuzzy", "x-fuzzy", "mt-suggestion", "tm-suggestion", "rejected", "draft")


class _Segment(NamedTuple):
    line: int
    source: Any
    target: Any
    states: list[str | None]


def xliff_records(
    file: TextFile, notes: Counter[str], languages: Sequence[str] = (), one_language: bool = False
) -> Iterator[Record]:
    """A record for each finished segment. For a reader of `one_language`, the others keep their source."""
    codes: dict[str, str] = {}
    for unit in elements(file, "{*}trans-unit", "{*}unit", f"{_TRADOS}tag"):
        if unit.tag == f"{_TRADOS}tag":  # Trados lists the native codes of a file in its header
            codes[f"#{unit.get('id')}"] = unit.findtext("{*}ph") or ""
            continue
        codes.update((data.get("id"), data.text or "") for data in unit.iterfind("{*}originalData/{*}data"))
        around = {name: value for one in [*reversed(list(unit.iterancestors())), unit] for name, value in one.items()}
        owner: Any = next(unit.iterancestors("{*}file"), {})
        document = owner.get("original") or owner.get("id") or ""
        source_name, target_name = _column_names(around, languages)
        for segment in _segments(unit):
            source, target = (segment_text(side, codes, notes) for side in (segment.source, segment.target))
            if _is_finished(segment, around):
                key = f"{unit.get('id')} {source}"
                yield Record(segment.line, {source_name: source, target_name: target}, document, key)
                continue
            notes["segments that are unfinished, fuzzy or not for translation, not read"] += 1
            if one_language:
                yield Record(segment.line, {source_name: source, target_name: ""}, document)


def _column_names(attributes: dict[str, str], languages: Sequence[str]) -> tuple[str, str]:
    """The sides are named by language where they can be, since a file may hold both directions."""
    source = language_column(attributes.get("source-language") or attributes.get("srcLang") or "", languages)
    target = language_column(attributes.get("target-language") or attributes.get("trgLang") or "", languages)
    if source and target and source != target:
        return source, target
    return f"{SOURCE} {source}", f"{TARGET} {target}"


def _segments(unit: Any) -> Iterator[_Segment]:
    """Version 2 has segment elements. Version 1 may mark segments inside seg-source and target."""
    if segments := unit.findall("{*}segment"):
        for segment in segments:
            states = [segment.get("state"), segment.get("subState", "").partition(":")[2]]
            yield _Segment(segment.sourceline, segment.find("{*}source"), segment.find("{*}target"), states)
        return
    target = unit.find("{*}target")
    states = [] if target is None else [target.get("state"), target.get("state-qualifier")]
    levels = {seg.get("id", "").replace(" ", "_x0020_"): seg.get("conf") for seg in unit.iter(f"{_TRADOS}seg")}
    sources, targets = _marked_segments(unit.find("{*}seg-source")), _marked_segments(target)
    if not sources or not targets:
        whole = unit.find("{*}source")
        yield _Segment(unit.sourceline, whole, target, [*states, *levels.values()])
        return
    for name in sources | targets:
        marker = sources[name] if name in sources else targets[name]
        yield _Segment(marker.sourceline, sources.get(name), targets.get(name), [*states, levels.get(name[0])])


def _marked_segments(element: Any) -> dict[tuple[str, int], Any]:
    """The segments by their id, and by their place among those that share it."""
    found: dict[tuple[str, int], Any] = {}
    seen: Counter[str] = Counter()
    if element is not None:
        for marker in element.iterfind(".//{*}mrk[@mtype='seg']"):
            name = marker.get("mid", "")
            seen[name] += 1
            found[name, seen[name]] = marker
    return found


def _is_finished(segment: _Segment, attributes: dict[str, str]) -> bool:
    if attributes.get("translate") == "no":
        return False
    states = {state.lower() for state in segment.states if state}
    if attributes.get("approved") == "yes" or states & _ACCEPTED:
        return True
    return not any(state.startswith(_UNFINISHED) for state in states)
