"""The <seg> files of CCMT and WMT. A source becomes a submission, with the same documents and segment ids.

Many are SGML that no XML parser takes, so their tags are found by searching, as in reading them.
"""

import html
import re

from ...errors import UserError
from ..limits import UNLIMITED, Allowance
from ..segs import seg_texts
from .document import Passage, Target
from .nodes import as_source
from .text_document import TextDocument, spliced

SYSTEM = "mnzh"
_SOURCE = re.compile(r"<(srcset|src)(?![\w-])([^<>]*)>(.*?)(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL)
_OTHER_VERSION = re.compile(r"\n?<(refset|tstset|ref|hyp)(?![\w-])[^<>]*>.*?(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL)
_DOCUMENT = re.compile(r"<doc(?![\w-])[^<>]*(?=>)", re.IGNORECASE)
_TARGET_LANGUAGE = re.compile(r"""<srcset[^<>]*\btrglang\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_ENCODING = re.compile(r"""(?i)\A(\s*<\?xml[^>]*encoding=["'])(?!utf-8)[\w-]+""")


class TestSet(TextDocument):
    """A <srcset> becomes a <tstset>, and each <src> gets a <hyp>. References and other systems' output are left out."""

    __test__ = False  # it is no test for pytest

    def __init__(self, text: str, name: str, allowance: Allowance = UNLIMITED) -> None:
        super().__init__(text, name, allowance)
        sources = list(_SOURCE.finditer(text))
        self._others = list(_OTHER_VERSION.finditer(text))
        if self._others and not sources:
            raise UserError(f"{name} has references or translations, but no <srcset> or <src>. Give the source file.")
        if self._others:
            self.notes["references and other translations, left out of the submission"] = len(self._others)
        declared = _TARGET_LANGUAGE.search(text)
        self.declared_target = declared[1] if declared and declared[1].lower() != "any" else ""
        self._sources = sources
        self._segs: list[list[tuple[int, int, Passage]]] = [[] for _ in range(len(sources) or 1)]
        section = previous_end = 0
        for line, start, end, words in seg_texts(text, name):
            while section < len(sources) and start >= sources[section].end():
                section += 1
            if not sources or (section < len(sources) and start > sources[section].start()):
                is_first = _DOCUMENT.search(text, previous_end, start) is not None
                self._segs[section].append((start, end, self.add(f"line {line}", [words], is_first)))
                self.claim(start, end, self.passages[-1:])
                previous_end = end
        if not self.passages:
            raise UserError(f"{name} has no <seg> to translate. Name its format with --format.")
        for other in self._others:
            self.claim(*other.span(), reason=None)
        self.audit(self.regions())

    def written(self, target: Target) -> bytes:
        replacements = [(other.start(), other.end(), "") for other in self._others]
        if not self._sources:
            replacements += self._changes(self._segs[0], offset=0)
        for source, segs in zip(self._sources, self._segs, strict=False):
            body = spliced(source[3], self._changes(segs, source.start(3)))
            if source[1].lower() == "src":
                replacements.append(
                    (source.end(), source.end(), f'\n<hyp system="{SYSTEM}" lang="{target.tag}">{body}</hyp>')
                )
                continue
            attributes = _with(_with(source[2], "trglang", self.declared_target or target.tag), "sysid", SYSTEM)
            body = _DOCUMENT.sub(lambda document: _with(document[0], "sysid", SYSTEM), body)
            replacements.append((source.start(), source.end(), f"<tstset{attributes}>{body}</tstset>"))
        text = re.sub("(?i)(<!DOCTYPE\\s+)srcset", r"\1tstset", spliced(self.text, replacements), count=1)
        return _ENCODING.sub(r"\1UTF-8", text).encode()

    @staticmethod
    def _changes(segs: list[tuple[int, int, Passage]], offset: int) -> list[tuple[int, int, str]]:
        """Every segment is written anew, so that a bare & of the source does not reach the submission."""
        return [
            (start - offset, end - offset, html.escape(as_source(passage.change or passage.content), quote=False))
            for start, end, passage in segs
        ]


def _with(attributes: str, name: str, value: str) -> str:
    """Return the attributes of a tag, with one of them set."""
    without = re.sub(rf"""(?i)\s{name}\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+)""", "", attributes)
    return f'{without} {name}="{value}"'
