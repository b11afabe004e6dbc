"""Tells a document's format, by its name and otherwise by its content, and opens it."""

import importlib
import re
from pathlib import Path
from typing import NamedTuple

from ...errors import UserError
from .. import limits
from ..file_types import open_text
from ..plain_text import byte_chunks, refuse_misread_chinese
from .document import Document

TEXT = "text"


class DocumentFormat(NamedTuple):
    """A format, with the extensions of its files. Its `reader` is a module and a class, imported only when needed."""

    extensions: tuple[str, ...]
    reader: str
    is_binary: bool = False


FORMATS = {
    TEXT: DocumentFormat((".txt",), "lines.Lines"),
    "html": DocumentFormat((".html", ".htm", ".xhtml"), "html.Html"),
    "markdown": DocumentFormat((".md", ".markdown"), "markdown.Markdown"),
    "srt": DocumentFormat((".srt",), "subtitles.Subtitles"),
    "vtt": DocumentFormat((".vtt",), "subtitles.Subtitles"),
    "docx": DocumentFormat((".docx", ".docm", ".dotx"), "docx.Docx", is_binary=True),
    "xlsx": DocumentFormat((".xlsx", ".xlsm"), "xlsx.Xlsx", is_binary=True),
    "po": DocumentFormat((".po", ".pot"), "gettext.Catalogue"),
    "xliff": DocumentFormat((".xlf", ".xliff", ".sdlxliff"), "xliff.Xliff"),
    "seg": DocumentFormat((".sgm", ".sgml"), "test_set.TestSet"),
}
# These cannot be written back. Each has what to do instead.
_REFUSED_BINARY = {
    (".doc", ".odt", ".rtf", ".wps", ".pdf", ".epub"): "Save it as docx",
    (".xls", ".ods", ".et"): "Save it as xlsx",
    (".ppt", ".pptx", ".odp"): "Export its text as XLIFF",
}
# Line by line these would be damaged.
_REFUSED_TEXT = {
    (".csv",): "Save it as xlsx",
    (".ass", ".ssa"): "Save it as SRT",
    (".tex", ".ipynb", ".svg"): "Export its text as XLIFF",
    (".tmx", ".json", ".jsonl", ".yaml", ".yml", ".resx", ".ts"): "Convert it to XLIFF or PO",
}
REGARDLESS = " To read it line by line regardless, give --format text."
_PROLOGUE = re.compile(r"\s+|<\?xml[^>]*>|<!--.*?-->|#[^\n]*\n", re.DOTALL)  # what may stand before a sign
_SIGNS = {
    "html": r"(?i)<(?:!DOCTYPE html|html)\b",
    "xliff": r"(?:<!DOCTYPE[^<]*)?<(?:\w+:)?xliff[\s>]",
    "seg": r"(?i)<(?=.*?<seg\b)(?!.*?<tmx\b)(?:!|\?|srcset|refset|tstset|mteval|dataset|doc)",
    "vtt": r"WEBVTT\b",
    "srt": r"\d+[ \t]*[\r\n]+\d+:\d+:\d+[,.:]\d+ *--?>",
    "po": r'msg(?:ctxt|id) "',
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
    for extensions, remedy in (_REFUSED_BINARY | _REFUSED_TEXT).items():
        if extension in extensions:
            raise UserError(
                f"{name} is a {extension[1:].upper()} file, which cannot be written back whole. {remedy}."
                + REGARDLESS * (extensions in _REFUSED_TEXT)
            )
    if (named := format_by_name(path)) not in (None, TEXT):
        return str(named)
    head = next(byte_chunks(path), b"")
    if head.startswith(b"PK\x03\x04"):
        return next((kind for kind, part in (("docx", b"word/"), ("xlsx", b"xl/")) if part in head), TEXT)
    # Every sign is in ASCII, which any encoding that we read shows once its zeros and its mark are gone.
    start = head[:_HEAD].replace(b"\0", b"").decode("latin-1").lstrip("\xef\xbb\xbf\xff\xfe \t\r\n")
    position = 0
    while prologue := _PROLOGUE.match(start, position):
        position = prologue.end()
    found = next((kind for kind, sign in _SIGNS.items() if re.match(sign, start[position:], re.DOTALL)), None)
    if found not in (None, "po") and start.startswith("#"):  # only PO has such comments
        return TEXT
    if found is None and start.startswith("{\\rtf"):
        raise UserError(f"{name} is RTF, which cannot be written back whole. Save it as docx.")
    if found is None and (extension == ".xml" or start.startswith("<?xml")):
        raise UserError(
            f"{name} is XML, but neither XLIFF nor a test set with <seg> elements. Export it as XLIFF.{REGARDLESS}"
        )
    return found or TEXT


def open_document(
    path: Path,
    kind: str,
    encoding: str | None = None,
    name: str | None = None,
    allowance: limits.Allowance = limits.UNLIMITED,
) -> Document:
    """Open a file in one of the `FORMATS`. `name` is what messages call it."""
    if kind not in FORMATS:
        raise UserError(f"There is no format '{kind}'. Use one of {', '.join(FORMATS)}.")
    name, (module, _, reader) = name or str(path), FORMATS[kind].reader.partition(".")
    size = 0
    for chunk in byte_chunks(path):
        allowance.check_size(name, size := size + len(chunk))
    content: bytes | str
    if not FORMATS[kind].is_binary:
        content = _text(path, kind, encoding, name)
    elif encoding:
        raise UserError(f"{name} is a {kind} file, which states its own encoding. Leave out --encoding.")
    else:
        content = b"".join(byte_chunks(path))
    return getattr(importlib.import_module(f".{module}", __package__), reader)(content, name, allowance)


def _text(path: Path, kind: str, encoding: str | None, name: str) -> str:
    from .html_tokens import declared_encoding

    declared = declared_encoding(next(byte_chunks(path), b"")[:_HEAD]) if kind == "html" else None
    refuse_misread_chinese(path, encoding, name)
    text = open_text(path, encoding, declared).whole()
    if len(text) > limits.LONGEST_DOCUMENT:
        raise UserError(f"{name} has over {limits.LONGEST_DOCUMENT:,} characters. Translate it in parts.")
    return text


def check_output_name(out: Path, kind: str) -> None:
    """Refuse an output whose name promises another format than the one that it would have."""
    named, extension = format_by_name(out), extension_of(out)
    # Plain lines may be those of any file of text, and any file of text may be called .txt.
    refused = _REFUSED_BINARY if kind == TEXT else _REFUSED_BINARY | _REFUSED_TEXT
    may_differ = TEXT in (kind, named) and not any(FORMATS[one].is_binary for one in (kind, named) if one in FORMATS)
    if any(extension in own for own in refused) or (named not in (None, kind) and not may_differ):
        example = out.with_suffix(FORMATS[kind].extensions[0]) if kind in FORMATS else out
        raise UserError(f"{out} would be a {kind} file, as the output keeps its input's format. Name it {example}.")
