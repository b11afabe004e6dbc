"""The <seg> files of CCMT and WMT test sets. Many are SGML with a bare & or <, which no XML parser takes."""

import html
import re
from collections import Counter
from collections.abc import Iterator

from ..errors import UserError
from .decoding import TextFile
from .table import FURTHER, Record

_TAG = re.compile(r"<!--.*?-->|<(seg|doc|srcset|refset|tstset|src|ref|hyp)\b([^<>]*)>", re.IGNORECASE | re.DOTALL)
_SEG_END = re.compile(r"</seg\s*>|<seg\b|\Z", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w:]{1,40})\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/>]+))""")
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&(?:#\w+|\w+);", re.DOTALL)
_ROLES = {"srcset": "source", "src": "source", "refset": "target", "ref": "target", "tstset": "output", "hyp": "output"}


def seg_records(file: TextFile) -> Iterator[Record]:
    """A record for each sentence, with its source and each reference that the file holds."""
    records: dict[str, Record] = {}
    fields: dict[str, dict[str, str]] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for line, column, document, key, text in _segs(file):
        records.setdefault(key, Record(line, fields.setdefault(key, {}), document, key))
        repeats[key, column] += 1
        fields[key][column + (f"{FURTHER}{repeats[key, column]}" if repeats[key, column] > 1 else "")] = text
    has_references = any(column.startswith("target") for _, column in repeats)
    for record in records.values():  # WMT puts systems' outputs beside the references
        kept = {
            name: text for name, text in record.fields.items() if not (has_references and name.startswith("output"))
        }
        yield record._replace(fields=kept)


def _segs(file: TextFile) -> Iterator[tuple[int, str, str, str, str]]:
    content = "".join(file.chunks())
    column, document, number, line, position = "text", "", 0, 1, 0
    while tag := _TAG.search(content, position):
        line += content.count("\n", position, tag.start())
        name, position = (tag[1] or "").lower(), tag.end()
        attributes = {found[0].lower(): html.unescape("".join(found[1:])) for found in _ATTRIBUTE.findall(tag[2] or "")}
        if name == "seg":
            end = None if tag[2].endswith("/") else _SEG_END.search(content, position)
            if end is not None and not end[0].startswith("</"):
                raise UserError(f"{file.name}, line {line}: this <seg> has no </seg>. Add it, or copy the file again.")
            text = "" if end is None else content[position : end.start()]
            number, position = number + 1, position + len(text)
            # Ids are not always distinct, so a sentence is known by its place in its document.
            yield line, column, document, f"{document} {number}", _ESCAPED.sub(_unescaped, text).strip(" \t\n")
        elif name == "doc":
            document, number = attributes.get("docid") or attributes.get("id") or "", 0
        elif name:
            language = attributes.get("lang") or attributes.get("srclang" if name == "srcset" else "trglang", "")
            column, number = f"{_ROLES[name]} {language.lower()}", 0
        line += content.count("\n", tag.start(), position)


def _unescaped(match: re.Match[str]) -> str:
    return html.unescape(match[0]) if match[1] is None else match[1]
