"""Reading XML safely and in flat memory, and TMX."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..errors import UserError
from ..text.languages import is_mongolian
from ..text.scripts import CYRILLIC, TRADITIONAL, main_script, scripts_of
from . import limits
from .headers import language_column
from .inline import segment_text
from .plain_text import TextFile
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


def elements(file: TextFile, *tags: str) -> Iterator[Any]:
    """Yield each element with one of the tags, and then free it."""
    from lxml import etree

    chunks = file.chunks()
    head = _DECLARATION.sub(lambda match: f"<!--{chr(10) * match[0].count(chr(10))}-->", next(chunks))
    parser = etree.XMLPullParser(tag=tags, resolve_entities="internal", no_network=True)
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


def tmx_records(file: TextFile, notes: Counter[str] | None = None, languages: Sequence[str] = ()) -> Iterator[Record]:
    """A record for each unit, with a field for each language, and a second for Mongolian in a second script."""
    notes = Counter() if notes is None else notes
    for unit in elements(file, "{*}tu"):
        fields: dict[str, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            name = language_column(variant.get(_LANGUAGE) or variant.get("lang") or "text", languages)
            text = segment_text(variant.find("{*}seg"), {}, notes)
            if name == "mn":
                name = _mongolian_column(text, fields, languages)
            if not fields.get(name, "").strip():
                fields[name] = text
            elif text.strip():
                notes["second translations into one language, not read"] += 1
        documents = (p.text for p in unit.iterfind("{*}prop") if _DOCUMENT_PROPERTY.fullmatch(p.get("type", "")))
        yield Record(unit.sourceline, fields, next(documents, None) or "")


def _mongolian_column(text: str, fields: dict[str, str], languages: Sequence[str]) -> str:
    """Tags seldom say which script is meant, so the text decides."""
    script = main_script(text)
    of_one_script = [code for code in languages if is_mongolian(code) and len(scripts_of(code)) == 1]
    for code in of_one_script:
        if script in scripts_of(code):
            return code.lower()
    if of_one_script and script not in (CYRILLIC, TRADITIONAL):
        return of_one_script[0].lower()
    if {script, main_script(fields.get("mn", ""))} == {CYRILLIC, TRADITIONAL}:
        return "mn, other script"
    return "mn"
