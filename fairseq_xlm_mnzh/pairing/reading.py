"""Reads the sentences of one language from a document or from a folder of them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..formats.documents.choosing import format_by_name, format_of, open_document
from ..formats.documents.nodes import Item, Node, Role, SetOff, Span
from ..progress import shown
from ..text.conversion.pieces import prose_of
from ..text.scripts import main_script, scripts_of
from ..text.sentences import split_sentences

_LINE_ENDS = re.compile("[\t\n\r\x00\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")
_SMALL_FORMS: dict[SetOff | None, dict[int, int]] = {
    SetOff.RAISED: str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"),
    SetOff.LOWERED: str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋"),
}


class LocatedSentence(NamedTuple):
    """A sentence as it stands in its document."""

    text: str
    document: str  # the file's name, within any folder
    place: str  # such as "line 4"


class SentenceReader:
    """Reads documents, and counts in `notes` what it leaves out. `kind` and `encoding` are as the user names them."""

    def __init__(self, kind: str | None, encoding: str | None, notes: Counter[str]) -> None:
        self._kind, self._encoding, self._notes = kind, encoding, notes

    def files(self, path: Path, outputs: Sequence[Path]) -> list[Path]:
        """Return a document itself, or those at any depth of a folder. An earlier run's `outputs` are none."""
        if not path.is_dir():
            return [path]
        files, own = [], {output.resolve() for output in outputs if output.name.endswith((".tsv", ".review.html"))}
        for file in sorted(filter(Path.is_file, path.rglob("*"))):
            if any(part.startswith((".", "~$")) for part in file.relative_to(path).parts):
                self._notes["hidden files, left out"] += 1
            elif file.resolve() not in own and (self._kind or format_by_name(file)):
                files.append(file)
            elif file.resolve() not in own:
                self._notes[f"files named *{file.suffix}, left out (--format text would read them as text)"] += 1
        return files

    def documents(self, path: Path, files: Sequence[Path], language: str) -> list[list[LocatedSentence]]:
        """Return the sentences of each of a path's `files` that has any in the language."""
        documents = []
        for file in shown(files, f"reading {path}", unit="files"):
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            if sentences := list(self._sentences(file, name, language)):
                documents.append(sentences)
            else:
                self._notes[f"files with no {language}, left out"] += 1
        if not documents:
            raise UserError(
                f"{path} has no sentence in {language} ({' or '.join(scripts_of(language))}). Check the path and the "
                "languages. If the files lack the usual extensions, give --format. If their text is garbled, name its "
                "encoding with --encoding, such as cp1251."
            )
        return documents

    def _sentences(self, path: Path, name: str, language: str) -> Iterator[LocatedSentence]:
        name = _LINE_ENDS.sub(" ", name.encode(errors="backslashreplace").decode())
        document = open_document(path, self._kind or format_of(path), self._encoding)
        self._notes.update(f"{one.reason.value}, left out" for one in document.skipped if not one.text.isascii())
        for passage in document.passages:
            for line in "".join(self._text(passage.content)).split("\n"):
                for text in filter(None, map(str.strip, split_sentences(line, cuts_quotations=True))):
                    if main_script(prose_of(text)) in scripts_of(language):
                        yield LocatedSentence(text, name, passage.place)
                    else:
                        self._notes[f"sentences with no {language}, left out"] += 1

    def _text(self, nodes: Iterable[Node]) -> Iterator[str]:
        for node in nodes:
            if isinstance(node, Span) and node.set_off is SetOff.STRUCK:
                self._notes["struck texts, left out of their sentences"] += 1
                yield " "
            elif isinstance(node, Span):
                yield "".join(self._text(node.children)).translate(_SMALL_FORMS.get(node.set_off, {}))
            elif not isinstance(node, Item):
                yield _LINE_ENDS.sub(" ", node)
            elif node.role is Role.BREAK:
                yield "\n"
            elif node.placeholder:
                yield node.placeholder
            elif node.role is Role.OBJECT:
                self._notes["formulas, fields and pieces of code, left out of their sentences"] += 1
                yield " "
