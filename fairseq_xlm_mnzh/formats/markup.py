"""Parses XML safely and in constant memory, for the formats that are built on it."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from ..errors import UserError
from . import limits
from .plain_text import CHUNK, TextFile
from .table import Table
from .text_format import TextFormat, TextInput

_EXTENSIONS = (".xml", ".tmx", ".xlf", ".xliff", ".sdlxliff", ".sgm", ".sgml")
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
# This matches only an entity that is plain quoted text, with no markup and no parameter entity in it.
_PLAIN_ENTITY = re.compile(r"""<!ENTITY\s+[\w.:-]+\s+(?:"[^"%<]*"|'[^'%<]*')\s*>""")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE_TO_ENTITY = re.compile("&(?!#|(?:amp|lt|gt|quot|apos);)")  # any but those that XML itself defines


def is_xml(text: TextInput) -> bool:
    """Return whether a file claims to be XML, by its extension or by how it starts."""
    return text.extension in _EXTENSIONS or text.head.lstrip().startswith(("<?xml", "<!DOCTYPE"))


def _refuse(text: TextInput) -> Table:
    raise UserError(f"{text.file.name} is not TMX, XLIFF, or XML with <seg> elements. Export it as one, or as TSV.")


OTHER_XML = TextFormat(recognises=is_xml, read=_refuse)


def check_entities(name: str, head: str) -> None:
    """Refuse the file called `name` if its `head` declares any XML entity but a short, plain text.

    Entities that read files or expand to other entities are the two classic attacks on XML parsers.
    """
    plain = _PLAIN_ENTITY.findall(head)
    has_other_kinds = len(plain) < head.count("<!ENTITY")
    may_swell = any(len(entity) > limits.LONGEST_ENTITY or _REFERENCE_TO_ENTITY.search(entity) for entity in plain)
    if has_other_kinds or may_swell or len(plain) > limits.MOST_ENTITIES:
        line = head.count("\n", 0, head.index("<!ENTITY")) + 1
        raise UserError(
            f"{name}, line {line}: XML entities are read only as plain text, up to {limits.MOST_ENTITIES:,} of "
            f"{limits.LONGEST_ENTITY:,} characters each, that names no file or other entity. Write their text out."
        )


def elements(file: TextFile, *tags: str) -> Iterator[Any]:
    """Yield each lxml element that has one of the tags. It is freed as soon as the next is asked for."""
    from lxml import etree

    chunks = file.chunks()
    head = _DECLARATION.sub(_as_comment, next(chunks))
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
        raise _not_well_formed(file.name, error) from None


def _not_well_formed(name: str, error: Any) -> UserError:
    cause = re.sub(r", line \d+, column \d+$", "", error.msg)
    return UserError(
        f"{name}, line {error.lineno}: this is not well-formed XML ({cause}). Mend it, or export it again."
    )


def parsed(content: str | bytes, name: str) -> Any:
    """Return the tree of a whole file, to change and write back. lxml limits its depth and the size of its texts."""
    from lxml import etree

    if isinstance(content, str):
        content = _DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), content).encode()
    check_entities(name, content[:CHUNK].decode(errors="replace"))
    try:
        return etree.fromstring(content, etree.XMLParser(resolve_entities="internal", no_network=True)).getroottree()
    except etree.XMLSyntaxError as error:
        raise _not_well_formed(name, error) from None


def recovered(content: bytes) -> Any:
    """Return the root of as much of a file as parses, or None. This is for counting text, not for changing it."""
    from lxml import etree

    return etree.fromstring(content, etree.XMLParser(recover=True, resolve_entities=False, no_network=True))


def serialised(tree: Any) -> bytes:
    """Return a tree as a file in UTF-8."""
    from lxml import etree

    return etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=tree.docinfo.standalone or None)


def local_name(element: Any) -> str:
    """Return an element's name without its namespace, or "" for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def xml_text(text: str) -> str:
    """Return a text with the replacement character for each that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", text)


def _as_comment(declaration: re.Match[str]) -> str:
    """Replace the XML declaration, whose encoding does not hold for decoded text, and keep the line numbers."""
    line_ends = "\n" * declaration[0].count("\n")
    return f"<!--{line_ends}-->"


def declared_encoding(head: bytes) -> str | None:
    """Return the encoding that the XML declaration at the start of a file names, if there is one."""
    match = re.match(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""", head)
    return match[1].decode() if match else None
