"""The text of a TMX or XLIFF segment. Formatting goes, placeholders stay, and words stay apart."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

_PAIRED_CODES = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec"}
_LONE_CODES = {"ph", "x"}
_BREAK_TYPES = {"lb", "pb", "cb", "tab", "x-tab", "x-br", "x-html-br", "xlf:lb", "xlf:pb"}
_FORMATTING_TYPES = {"fmt", "bold", "italic", "underlined", "ulined", "font", "color", "scap"}

_RTF = re.compile(r"[{}\s]*(?:\\|\Z)")
_TAG = re.compile(r"<[/!?]?[\w-][^<>]*>")
_BARE_TAG = re.compile(r"<(\w+)>")
_BREAK = re.compile(
    r"\\(?:(?:par|line|tab|cell|row|page|e[mn]dash|e[mn]space|[nrt])(?![a-z])|~)|&nbsp;|&#(?:9|10|160);"
    r"|</?(?:\w+:)?(?:br|hr|p|div|li|td|th|tr|h[1-6]|tab|line-break)\b",
    re.IGNORECASE,
)
_FORMATTING_TAG = re.compile(r"</|<(?:a|b|i|u|s|em|strong|span|font|su[bp]|small|code|cf|rpr)\b", re.IGNORECASE)

_GAP = "\0"  # XML cannot hold this, so it can mark where a code stood between words
_NEEDED_GAP = re.compile(r"(?<=[^\s\0])\0+(?=[^\s\0.,;:!?)-])")


def segment_text(element: Any, codes: Mapping[str, str], notes: Counter[str]) -> str:
    """The text of a segment. `codes` has the native codes that the file keeps apart from it, by id."""
    if element is None:
        return ""
    if not len(element):
        return element.text or ""
    return _NEEDED_GAP.sub(" ", "".join(_parts(element, codes, notes))).replace(_GAP, "")


def _parts(element: Any, codes: Mapping[str, str], notes: Counter[str]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = child.tag.rpartition("}")[2] if isinstance(child.tag, str) else ""  # a comment has none
        if name in _LONE_CODES:
            yield _lone_code(child, codes)
        elif name in _PAIRED_CODES:
            yield _GAP if any(map(_BREAK.search, _native_codes(child, codes))) else ""
        elif name == "cp":
            yield _character(child.get("hex", ""))
        elif child.get("mtype") == "x-sdl-deleted":
            notes["tracked deletions, not read"] += 1
        elif name:
            yield from _parts(child, codes, notes)
        yield child.tail or ""


def _native_codes(element: Any, codes: Mapping[str, str]) -> list[str]:
    """What a code stands for, in each way that the file says it. A footnote or a caption inside it is left out."""
    own = "".join([element.text or "", *(child.tail or "" for child in element)])
    kept_apart = codes.get(element.get("dataRef") or f"#{element.get('id')}")
    return list(filter(None, [own, kept_apart, element.get("equiv-text"), element.get("equiv")]))


def _lone_code(element: Any, codes: Mapping[str, str]) -> str:
    types = {element.get(name) for name in ("ctype", "type", "subType")}
    natives = _native_codes(element, codes)
    if types & _BREAK_TYPES or any(native.isspace() for native in natives):
        return _GAP
    if placeholder := next(filter(None, map(_placeholder, natives)), ""):
        return placeholder
    if any(map(_BREAK.search, natives)):
        return _GAP
    if types & _FORMATTING_TYPES or any(_RTF.match(native) or _FORMATTING_TAG.match(native) for native in natives):
        return ""
    if not natives and (shown := _placeholder(element.get("disp", ""))):
        return shown
    return _GAP  # a picture, or a code of which nothing is known


def _placeholder(native: str) -> str:
    """What is left of a native code without its markup, such as %s, {0} or <filename>."""
    from lxml import html

    if (_RTF.match(native) and native != "{}") or _BREAK.fullmatch(native):
        return ""
    bare = _BARE_TAG.fullmatch(native)
    if bare and bare[1].lower() not in html.defs.tags:
        return native
    return _TAG.sub("", native).strip()


def _character(hexadecimal: str) -> str:
    """XLIFF 2 writes the characters that XML forbids as numbers."""
    try:
        character = chr(int(hexadecimal, 16))
    except (ValueError, OverflowError):
        return _GAP
    return character if character.isprintable() or character in "\u202f\u180e\u200c\u200d" else _GAP
