"""TMX and XLIFF."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from ..errors import UserError
from . import limits
from .decoding import TextFile
from .table import Record

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_ENTITY = re.compile(r"""<!ENTITY\s+[\w.:-]+\s+(?:"[^"%<]*"|'[^'%<]*')\s*>""")
_REFERENCE_TO_ENTITY = re.compile("&(?!#|(?:amp|lt|gt|quot|apos);)")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_DOCUMENT_PROPERTY = re.compile("(x-)?(doc(ument)?[-_]?(id|name)?|file(name)?)", re.IGNORECASE)


def check_entities(name: str, head: str) -> None:
    """Entities that read files or expand to other entities are the two classic attacks on XML parsers."""
    declared = _ENTITY.findall(head)
    is_harmless = all(len(text) <= limits.LONGEST_ENTITY and not _REFERENCE_TO_ENTITY.search(text) for text in declared)
    if not is_harmless or len(declared) > limits.MOST_ENTITIES or len(declared) < head.count("<!ENTITY"):
        line = head.count("\n", 0, head.index("<!ENTITY")) + 1
        raise UserError(
            f"{name}, line {line}: XML entities are read only as plain text, up to {limits.MOST_ENTITIES:,} of "
            f"{limits.LONGEST_ENTITY:,} characters each, that names no file or other entity. Write their text out."
        )


def _elements(file: TextFile, *tags: str) -> Iterator[Any]:
    """Yield each element with one of the tags, and then free it."""
    from lxml import etree

    chunks = file.chunks()
    head = _DECLARATION.sub(lambda match: f"<!--{chr(10) * match[0].count(chr(10))}-->", next(chunks))
    parser = etree.XMLPullParser(tag=[f"{{*}}{tag}" for tag in tags], resolve_entities="internal", no_network=True)
    try:
        for chunk in itertools.chain([head], chunks):
            parser.feed(chunk)
            for _, element in parser.read_events():
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        parser.close()
    except etree.XMLSyntaxError as error:
        cause = re.sub(r", line \d+, column \d+$", "", error.msg)
        raise UserError(
            f"{file.name}, line {error.lineno}: this is not well-formed XML ({cause}). Mend it, or export it again."
        ) from None


def _text(element: Any) -> str:
    """An element's text, with what its inline codes stand for."""
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        if isinstance(child.tag, str):  # not a comment
            parts.append(_text(child) or child.get("equiv-text") or child.get("equiv") or "")
        parts.append(child.tail or "")
    return "".join(parts)


def tmx_records(file: TextFile) -> Iterator[Record]:
    for unit in _elements(file, "tu"):
        fields: dict[str, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            language = variant.get(_LANGUAGE) or variant.get("lang") or "text"
            fields.setdefault(language.lower(), _text(variant.find("{*}seg")))
        documents = (p.text for p in unit.iterfind("{*}prop") if _DOCUMENT_PROPERTY.fullmatch(p.get("type", "")))
        yield Record(unit.sourceline, fields, next(documents, None) or "")


def xliff_records(file: TextFile) -> Iterator[Record]:
    """Version 1 has trans-unit elements, and version 2 has units of segments."""
    for unit in _elements(file, "trans-unit", "unit"):
        around = {name: value for ancestor in unit.iterancestors() for name, value in ancestor.items()}
        owner: Any = next(unit.iterancestors("{*}file"), {})
        document = owner.get("original") or owner.get("id") or ""
        source_name = f"source {around.get('source-language') or around.get('srcLang') or ''}"
        target_name = f"target {around.get('target-language') or around.get('trgLang') or ''}"
        for segment in unit.findall("{*}segment") or [unit]:
            source, target = (_text(segment.find(f"{{*}}{side}")) for side in ("source", "target"))
            fields = {source_name.lower(): source, target_name.lower(): target}
            yield Record(segment.sourceline, fields, document, key=f"{unit.get('id')} {source}")
