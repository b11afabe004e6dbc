"""The <seg> files of CCMT and WMT test sets. Many are SGML with a bare & or <, which no XML parser takes."""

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
from .table import FURTHER, Record

_OUTPUT, _SUPPLEMENT = "output", "supplemental"
_SETS = {"srcset": SOURCE, "refset": TARGET, "tstset": _OUTPUT}  # these hold documents
_SIDES = {"src": SOURCE, "ref": TARGET, "hyp": _OUTPUT, "supplemental": _SUPPLEMENT}  # these lie inside a document
_AUTHOR_ATTRIBUTES = ("translator", "system", "refid", "sysid", "site")

_TAG = re.compile(rf"<!--|<(seg|doc|{'|'.join(_SETS | _SIDES)})(?![\w-])([^<>]*)>", re.IGNORECASE)
_SEG_END = re.compile(r"</seg\s*>|<seg\b|\Z", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w:]{1,40})\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/>]+))""")
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)(\]\]>|\Z)|&#?\w{1,40};", re.DOTALL)


class _Tag(NamedTuple):
    line: int
    name: str
    attributes: dict[str, str]
    text: str  # of a <seg>

    @property
    def author(self) -> str:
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


def seg_records(file: TextFile, notes: Counter[str] | None = None, languages: Sequence[str] = ()) -> Iterator[Record]:
    """A record for each sentence, with its source and each reference. They are paired by document and id."""
    versions = _versions(file)
    if notes is not None and (unread := sum(len(one.segs) for one in versions if one.role == _SUPPLEMENT)):
        notes["supplemental segments, not read"] += unread
    # WMT puts systems' outputs beside the references.
    unwanted = (_SUPPLEMENT, _OUTPUT) if any(one.role == TARGET for one in versions) else (_SUPPLEMENT,)
    documents: dict[tuple[str, int], list[_Version]] = defaultdict(list)
    ranks: dict[tuple[str, str], int] = {}
    for version in versions:
        if version.role not in unwanted:
            documents[version.document, version.repeat].append(version)
            ranks.setdefault((version.role, version.author), len(ranks))
    for own in documents.values():
        own.sort(key=lambda version: (version.role != SOURCE, ranks[version.role, version.author]))
        yield from _document_records(own, languages)


def _document_records(versions: list[_Version], languages: Sequence[str]) -> Iterator[Record]:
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
        for place, seg in enumerate(version.segs, 1):
            name = seg.attributes.get("id", str(place)).strip().lstrip("0")
            ids[name] += 1
            key = f"{version.document} {version.repeat} {name} {ids[name]}"
            lines.setdefault(key, seg.line)
            fields[key][column] = seg.text
    for key, line in lines.items():
        yield Record(line, fields[key], versions[0].document, key)


def _versions(file: TextFile) -> list[_Version]:
    of_set = of_document = _Version()
    versions = [of_set]
    repeats: Counter[tuple[str, str]] = Counter()
    for tag in _tags(file):
        if tag.name == "seg":
            versions[-1].segs.append(tag)
        elif tag.name in _SETS:
            language = tag.attributes.get("srclang" if tag.name == "srcset" else "trglang", "")
            of_set = of_document = _Version(_SETS[tag.name], tag.attributes.get("lang", language), tag.author)
            versions.append(of_set)
            repeats.clear()
        elif tag.name == "doc":
            name, author = tag.attributes.get("docid") or tag.attributes.get("id", ""), f"{of_set.author} {tag.author}"
            of_document = _Version(of_set.role, of_set.language, author, name, repeats[name, author])
            versions.append(of_document)
            if not name or of_set.role not in (TARGET, _OUTPUT):  # there, an id comes again for each reference
                repeats[name, author] += 1
        else:
            language = tag.attributes.get("lang", "")
            versions.append(_Version(_SIDES[tag.name], language, tag.author, of_document.document, of_document.repeat))
    return [version for version in versions if version.segs]


def _tags(file: TextFile) -> Iterator[_Tag]:
    content = "".join(file.chunks())
    last_comment_end = content.rfind("-->")
    line, counted, position = 1, 0, 0
    while tag := _TAG.search(content, position):
        line, counted, position = line + content.count("\n", counted, tag.start()), tag.start(), tag.end()
        if tag[1] is None:
            if position <= last_comment_end:
                position = content.index("-->", position)
            continue
        name, text = tag[1].lower(), ""
        if name == "seg" and not tag[2].endswith("/"):
            end = _SEG_END.search(content, position)
            if end is None or not end[0].startswith("</"):
                raise UserError(f"{file.name}, line {line}: this <seg> has no </seg>. Add it, or copy the file again.")
            text, position = _ESCAPED.sub(_unescaped, content[position : end.start()]), end.start()
        attributes = {found[0].lower(): "".join(found[1:]) for found in _ATTRIBUTE.findall(tag[2])}
        attributes = {key: _ESCAPED.sub(_unescaped, value) for key, value in attributes.items()}
        yield _Tag(line, name, attributes, text.strip(" \t\n"))


def _unescaped(match: re.Match[str]) -> str:
    if match[1] is None:
        return html.unescape(match[0])
    return match[1] if match[2] else match[0]  # a section that never closes is text
