"""Reads the <seg> files of CCMT and WMT test sets.

Many are SGML with a bare & or <, which no XML parser takes, so the few tags that matter are found by searching.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import UserError
from ..text.languages import is_mongolian
from ..text.scripts import scripts_of
from .headers import SOURCE, TARGET, language_column
from .plain_text import TextFile
from .table import FURTHER, Record, Table
from .text_format import TextFormat, TextInput

_ROOT_TAGS = {"srcset", "refset", "tstset", "mteval", "dataset", "doc", "seg"}
_OUTPUT, _SUPPLEMENT = "output", "supplemental"
# The role of the text inside each tag. In older files a set holds documents, and in newer ones a document holds sides.
_SETS = {"srcset": SOURCE, "refset": TARGET, "tstset": _OUTPUT}
_SIDES = {"src": SOURCE, "ref": TARGET, "hyp": _OUTPUT, "supplemental": _SUPPLEMENT}
_AUTHOR_ATTRIBUTES = ("translator", "system", "refid", "sysid", "site")

# This finds the start of a comment, or an opening tag, whose name and attributes are its groups.
_TAG = re.compile(rf"<!--|<(seg|doc|{'|'.join(_SETS | _SIDES)})(?![\w-])([^<>]*)>", re.IGNORECASE)
_SEG_END = re.compile(r"</seg\s*>|<seg\b|\Z", re.IGNORECASE)
# The value of an attribute is in double quotes, in single quotes, or bare.
_ATTRIBUTE = re.compile(r"""([\w:]{1,40})\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/>]+))""")
# This finds a CDATA section, whose content and closing mark are its groups, or a reference such as &amp;.
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)(\]\]>|\Z)|&#?\w{1,40};", re.DOTALL)


class _Tag(NamedTuple):
    """An opening tag."""

    line: int
    name: str
    attributes: dict[str, str]
    text: str  # only a <seg> has any
    span: tuple[int, int] | None = None  # of that text in the file

    @property
    def author(self) -> str:
        """The translator or system that the tag names."""
        return " ".join(self.attributes[name] for name in _AUTHOR_ATTRIBUTES if name in self.attributes)


@dataclass
class _Version:
    """A document as its source has it, or as one translator or system wrote it."""

    role: str = "text"
    language: str = ""
    author: str = ""
    document: str = ""
    repeat: int = 0  # tells apart documents with the same id, or with none
    segs: list[_Tag] = field(default_factory=list)


def _has_segs(text: TextInput) -> bool:
    if text.root_tag == "tmx" or not re.search(r"<seg\b", text.head, re.IGNORECASE):
        return False
    return text.root_tag in _ROOT_TAGS or text.head.lstrip().startswith("<?xml")


SEGS = TextFormat(recognises=_has_segs, read=lambda text: Table.of_records(text.file.name, seg_records(text)))


def seg_records(text: TextInput) -> Iterator[Record]:
    """Yield a record for each sentence, with a field for its source and for each reference.

    These are paired by document and id.
    """
    versions = _versions(text.file)
    supplemental = sum(len(version.segs) for version in versions if version.role == _SUPPLEMENT)
    if supplemental:
        text.notes["supplemental segments, not read"] += supplemental

    unwanted_roles = {_SUPPLEMENT}
    if any(version.role == TARGET for version in versions):
        unwanted_roles.add(_OUTPUT)  # WMT puts systems' outputs beside the references

    documents: dict[tuple[str, int], list[_Version]] = defaultdict(list)
    ranks: dict[tuple[str, str], int] = {}  # so that each author has the same column in every document
    for version in versions:
        if version.role not in unwanted_roles:
            documents[version.document, version.repeat].append(version)
            ranks.setdefault((version.role, version.author), len(ranks))
    for document_versions in documents.values():
        document_versions.sort(key=lambda version: (version.role != SOURCE, ranks[version.role, version.author]))
        yield from _document_records(document_versions, text.languages)


def _document_records(versions: list[_Version], languages: Sequence[str]) -> Iterator[Record]:
    """Pair the sentences in the versions of one document by their ids."""
    lines: dict[str, int] = {}
    fields: dict[str, dict[str, str]] = defaultdict(dict)
    columns: Counter[str] = Counter()
    has_both_scripts = len({scripts_of(one.language) for one in versions if is_mongolian(one.language)}) > 1
    for version in versions:
        language = version.language.lower() if has_both_scripts else language_column(version.language, languages)
        column = f"{version.role} {language}"
        columns[column] += 1
        if columns[column] > 1:
            column = f"{column}{FURTHER}{columns[column]}"
        ids: Counter[str] = Counter()  # they may repeat, as when each paragraph counts from 1
        for index, seg in enumerate(version.segs, 1):
            name = seg.attributes.get("id", str(index)).strip().lstrip("0")
            ids[name] += 1
            key = f"{version.document} {version.repeat} {name} {ids[name]}"
            lines.setdefault(key, seg.line)
            fields[key][column] = seg.text
    for key, line in lines.items():
        yield Record(line, fields[key], versions[0].document, key)


def _versions(file: TextFile) -> list[_Version]:
    """Group the file's <seg> elements. Every other tag starts a version, which inherits from the tags around it."""
    current_set = current_document = _Version()
    versions = [current_set]
    repeats: Counter[tuple[str, str]] = Counter()
    for tag in _tags("".join(file.chunks()), file.name):
        if tag.name == "seg":
            versions[-1].segs.append(tag)
        elif tag.name in _SETS:
            language = tag.attributes.get("srclang" if tag.name == "srcset" else "trglang", "")
            language = tag.attributes.get("lang", language)
            current_set = current_document = _Version(_SETS[tag.name], language, tag.author)
            versions.append(current_set)
            repeats.clear()
        elif tag.name == "doc":
            name = tag.attributes.get("docid") or tag.attributes.get("id", "")
            author = f"{current_set.author} {tag.author}"
            current_document = _Version(
                current_set.role, current_set.language, author, document=name, repeat=repeats[name, author]
            )
            versions.append(current_document)
            # Among references and outputs, an id that comes again is another translation of the same document.
            if not name or current_set.role not in (TARGET, _OUTPUT):
                repeats[name, author] += 1
        else:
            side = _Version(
                role=_SIDES[tag.name],
                language=tag.attributes.get("lang", ""),
                author=tag.author,
                document=current_document.document,
                repeat=current_document.repeat,
            )
            versions.append(side)
    return [version for version in versions if version.segs]


def seg_texts(content: str, name: str) -> Iterator[tuple[int, int, int, str]]:
    """Yield the line, the start, the end and the text of what each <seg> of a file holds."""
    return ((tag.line, *tag.span, tag.text) for tag in _tags(content, name) if tag.span is not None)


def _tags(content: str, file_name: str) -> Iterator[_Tag]:
    """Yield the opening tags that matter, other than those inside comments."""
    last_comment_end = content.rfind("-->")
    line = 1
    lines_counted_to = position = 0
    while tag := _TAG.search(content, position):
        line += content.count("\n", lines_counted_to, tag.start())
        lines_counted_to, position = tag.span()
        name, attributes = tag.groups()
        if name is None:  # a comment starts here, and is skipped if it ever ends
            if position <= last_comment_end:
                position = content.index("-->", position)
            continue
        text, span = "", None
        if name.lower() == "seg" and not attributes.endswith("/"):
            end = _SEG_END.search(content, position)
            if end is None or not end[0].startswith("</"):
                raise UserError(f"{file_name}, line {line}: this <seg> has no </seg>. Add it, or copy the file again.")
            text = _ESCAPED.sub(_unescaped, content[position : end.start()])
            span, position = (position, end.start()), end.start()
        yield _Tag(line, name.lower(), _attributes(attributes), text.strip(" \t\r\n"), span)


def _attributes(text: str) -> dict[str, str]:
    attributes = {}
    for name, double_quoted, single_quoted, bare in _ATTRIBUTE.findall(text):
        attributes[name.lower()] = _ESCAPED.sub(_unescaped, double_quoted or single_quoted or bare)
    return attributes


def _unescaped(match: re.Match[str]) -> str:
    section, closing_mark = match.groups()
    if section is None:
        return html.unescape(match[0])
    if not closing_mark:  # a section that never closes is text
        return match[0]
    return section
