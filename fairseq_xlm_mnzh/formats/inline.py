"""Extracts the text of a TMX or XLIFF segment. Formatting goes, placeholders stay, and words stay apart.

An inline code is an element that stands for markup of the original document. That markup, which may be HTML, RTF or
a placeholder such as %s, is its native code.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from .markup import local_name

_PAIRED_CODES = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec"}  # these open or close a stretch of formatting
_LONE_CODES = {"ph", "x"}
# The values of a code's type attributes.
_BREAK_TYPES = {"lb", "pb", "cb", "tab", "x-tab", "x-br", "x-html-br", "xlf:lb", "xlf:pb"}
_FORMATTING_TYPES = {"fmt", "bold", "italic", "underlined", "ulined", "font", "color", "scap"}

# These patterns are for native codes.
_RTF = re.compile(r"[{}\s]*(?:\\|\Z)")  # a control word, or nothing but braces
_TAG = re.compile(r"<[/!?]?[\w-][^<>]*>")
_BARE_TAG = re.compile(r"<(\w+)>")
# This is RTF, an escape, an entity or a tag that parts words.
_BREAK = re.compile(
    r"\\(?:(?:par|line|tab|cell|row|page|e[mn]dash|e[mn]space|[nrt])(?![a-z])|~)|&nbsp;|&#(?:9|10|160);"
    r"|</?(?:\w+:)?(?:br|hr|p|div|li|td|th|tr|h[1-6]|tab|line-break)\b",
    re.IGNORECASE,
)
_FORMATTING_TAG = re.compile(r"</|<(?:a|b|i|u|s|em|strong|span|font|su[bp]|small|code|cf|rpr)\b", re.IGNORECASE)

_GAP = "\0"  # XML cannot hold this, so it can mark where a code stood between words
# A gap becomes a space unless there is one already, or punctuation follows.
_NEEDED_GAP = re.compile(r"(?<=[^\s\0])\0+(?=[^\s\0.,;:!?)-])")
_MONGOLIAN_CONTROLS = "\u202f\u180e\u200c\u200d"  # these do not print, but are part of the spelling


def segment_text(element: Any, codes: Mapping[str, str], notes: Counter[str]) -> str:
    """Return the text of a segment.

    Args:
        element: Its lxml element, or None if the segment is absent.
        codes: The native codes that the file keeps apart from its segments, by id.
        notes: Counts what is left unread.
    """
    if element is None:
        return ""
    if not len(element):
        return element.text or ""
    with_gaps = "".join(_parts(element, codes, notes))
    return _NEEDED_GAP.sub(" ", with_gaps).replace(_GAP, "")


def _parts(element: Any, codes: Mapping[str, str], notes: Counter[str]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name in _LONE_CODES:
            yield _lone_code(child, codes)
        elif name in _PAIRED_CODES:
            if any(_BREAK.search(native) for native in _native_codes(child, codes)):
                yield _GAP
        elif name == "cp":
            yield _character(child.get("hex", ""))
        elif child.get("mtype") == "x-sdl-deleted":
            notes["tracked deletions, not read"] += 1
        elif name:
            yield from _parts(child, codes, notes)
        yield child.tail or ""


def _native_codes(element: Any, codes: Mapping[str, str]) -> list[str]:
    """Return what a code stands for, in each way that the file says it. A footnote or caption in it is left out."""
    in_place = "".join([element.text or "", *(child.tail or "" for child in element)])
    kept_apart = codes.get(element.get("dataRef") or f"#{element.get('id')}")
    return [native for native in (in_place, kept_apart, element.get("equiv-text"), element.get("equiv")) if native]


def _lone_code(element: Any, codes: Mapping[str, str]) -> str:
    """Return what takes the place of a code that stands alone: a placeholder, a gap, or nothing."""
    types = {element.get(name) for name in ("ctype", "type", "subType")}
    natives = _native_codes(element, codes)
    if types & _BREAK_TYPES or any(native.isspace() for native in natives):
        return _GAP
    for native in natives:
        placeholder = _placeholder(native)
        if placeholder:
            return placeholder
    if any(_BREAK.search(native) for native in natives):
        return _GAP
    if types & _FORMATTING_TYPES or any(_RTF.match(native) or _FORMATTING_TAG.match(native) for native in natives):
        return ""
    if not natives:  # XLIFF 2 may still say how an editor displays the code
        return _placeholder(element.get("disp", "")) or _GAP
    return _GAP  # a picture, or a code of which nothing is known


def _placeholder(native: str) -> str:
    """Return what is left of a native code without its markup, such as %s, {0} or <filename>."""
    from lxml import html

    if (_RTF.match(native) and native != "{}") or _BREAK.fullmatch(native):
        return ""
    bare = _BARE_TAG.fullmatch(native)
    if bare and bare[1].lower() not in html.defs.tags:
        return native
    return _TAG.sub("", native).strip()


def _character(hexadecimal: str) -> str:
    """Return the character of a <cp> element, by which XLIFF 2 writes as a number what XML forbids."""
    try:
        character = chr(int(hexadecimal, 16))
    except (ValueError, OverflowError):
        return _GAP
    return character if character.isprintable() or character in _MONGOLIAN_CONTROLS else _GAP
