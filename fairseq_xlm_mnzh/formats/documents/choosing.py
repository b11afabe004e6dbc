"""Tells a document's format, by its name and otherwise by its content, and opens it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...errors import UserError
from .. import limits
from ..plain_text import TextFile, byte_chunks
from .document import Document
from .docx import Docx
from .gettext import Catalogue
from .html import Html
from .lines import Lines
from .markdown import Markdown
from .subtitles import Subtitles
from .test_set import TestSet
from .xliff import Xliff
from .xlsx import Xlsx

TEXT = "text"


class DocumentFormat(NamedTuple):
    """A format, with the extensions of its files. It has a way to open either their text or their bytes."""

    extensions: tuple[str, ...]
    from_text: Callable[[str, str], Document] | None = None  # given the text and the file's name
    from_bytes: Callable[[bytes, str], Document] | None = None


FORMATS = {
    TEXT: DocumentFormat((".txt",), lambda text, name: Lines(text)),
    "html": DocumentFormat((".html", ".htm", ".xhtml"), lambda text, name: Html(text)),
    "markdown": DocumentFormat((".md", ".markdown"), lambda text, name: Markdown(text)),
    "srt": DocumentFormat((".srt",), Subtitles),
    "vtt": DocumentFormat((".vtt",), Subtitles),
    "docx": DocumentFormat((".docx", ".docm", ".dotx"), from_bytes=Docx),
    "xlsx": DocumentFormat((".xlsx", ".xlsm"), from_bytes=Xlsx),
    "po": DocumentFormat((".po", ".pot"), Catalogue),
    "xliff": DocumentFormat((".xlf", ".xliff", ".sdlxliff"), Xliff),
    "seg": DocumentFormat((".sgm", ".sgml"), TestSet),
}
# Line by line these would be damaged. Each has what to do instead.
_REFUSED = {
    (".doc", ".odt", ".rtf", ".wps", ".pdf", ".epub"): "Save it as docx",
    (".xls", ".ods", ".csv", ".et"): "Save it as xlsx",
    (".ass", ".ssa"): "Save it as SRT",
    (".ppt", ".pptx", ".odp", ".tex", ".ipynb", ".svg"): "Export its text as XLIFF",
    (".tmx", ".json", ".jsonl", ".yaml", ".yml", ".resx", ".ts"): "Convert it to XLIFF or PO",
}
_SIGNS = {
    "html": r"(?i)(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!DOCTYPE html|html)\b",
    "xliff": r"<(?=.*?<?(?:\w+:)?xliff[\s>])(?:\?xml|!|(?:\w+:)?xliff)",
    "seg": r"(?i)<(?=.*?<seg\b)(?!.*?<tmx\b)(?:\?xml|!|srcset|refset|tstset|mteval|dataset|doc)",
    "vtt": r"WEBVTT\b",
    "srt": r"\d+\s*\n\d+:\d+:\d+,\d+ -->",
    "po": r'(?:#[^\n]*\n\s*)*msg(?:ctxt|id) "',
}
_HEAD = 8000


def extension_of(path: Path) -> str:
    """Return a file's extension in lower case, without any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_by_name(path: Path) -> str | None:
    """Return the format that a file's extension stands for, if any does."""
    return next((name for name, own in FORMATS.items() if extension_of(path) in own.extensions), None)


def format_of(path: Path, name: str | None = None) -> str:
    """Return the format of a file, and refuse one that we cannot write. `name` is what messages call the file."""
    name, extension = name or str(path), extension_of(path)
    for extensions, remedy in _REFUSED.items():
        if extension in extensions:
            raise UserError(
                f"{name} is a {extension[1:].upper()} file, which cannot be written back whole. {remedy}. "
                "To translate a text file line by line regardless, give --format text."
            )
    if (named := format_by_name(path)) not in (None, TEXT):
        return str(named)
    head = next(byte_chunks(path), b"")
    if head.startswith(b"PK\x03\x04"):
        return next((kind for kind, part in (("docx", b"word/"), ("xlsx", b"xl/")) if part in head), TEXT)
    # Every sign is in ASCII, which any encoding that we read shows once its zeros and its mark are gone.
    start = head[:_HEAD].replace(b"\0", b"").decode("latin-1").lstrip("\xef\xbb\xbf\xff\xfe \t\r\n")
    found = next((kind for kind, sign in _SIGNS.items() if re.match(sign, start, re.DOTALL)), None)
    if found is None and (extension == ".xml" or start.startswith(("<?xml", "{\\rtf"))):
        raise UserError(
            f"{name} is RTF, or XML that is neither XLIFF nor a test set with <seg> elements. Export it as docx or "
            "XLIFF. To translate it line by line regardless, give --format text."
        )
    return found or TEXT


def open_document(path: Path, kind: str, encoding: str | None = None, name: str | None = None) -> Document:
    """Open a file in one of the `FORMATS`."""
    if kind not in FORMATS:
        raise UserError(f"There is no format '{kind}'. Use one of {', '.join(FORMATS)}.")
    name, chosen = name or str(path), FORMATS[kind]
    if chosen.from_bytes is not None:
        if encoding:
            raise UserError(f"{name} is a {kind} file, which states its own encoding. Leave out --encoding.")
        return chosen.from_bytes(b"".join(byte_chunks(path)), name)
    assert chosen.from_text is not None
    text = TextFile(path, encoding).whole()
    if len(text) > limits.LONGEST_DOCUMENT:
        raise UserError(f"{name} has over {limits.LONGEST_DOCUMENT:,} characters. Translate it in parts.")
    return chosen.from_text(text, name)


def check_output_name(out: Path, kind: str) -> None:
    """Refuse an output whose name promises another format than the one that it would have."""
    named = format_by_name(out)
    is_of_other_kind = any(extension_of(out) in extensions for extensions in _REFUSED)
    if is_of_other_kind or named not in (None, kind, *([] if FORMATS.get(kind, FORMATS[TEXT]).from_bytes else [TEXT])):
        raise UserError(
            f"{out} would be a {kind} file, as a translation keeps its format. Give it a name that says so."
        )
