"""Defines what the module of a text format provides, and what it is given. `file_types.FORMATS` lists the formats."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .plain_text import TextFile
from .table import Table

_BEFORE_ROOT = (
    r"<\?[^<>]*>",  # the XML declaration, or a processing instruction
    r"<!--(?:(?!-->).)*-->",  # a comment
    r"<!DOCTYPE[^\[>]*(?:\[(?:(?!\]\s*>).)*\]\s*)?>",  # a document type, with any declarations in brackets
)
# The group is the name of the first element, without its namespace prefix.
_ROOT = re.compile(rf"\s*(?:(?:{'|'.join(_BEFORE_ROOT)})\s*)*<(?:\w+:)?([\w-]+)", re.DOTALL)


@dataclass(frozen=True)
class TextInput:
    """A text file that is about to be read, with what the caller wants from it."""

    file: TextFile
    notes: Counter[str]  # a reader counts here, under a description for the report, whatever it leaves unread
    languages: Sequence[str] = ()  # the codes that the user asked for
    one_language: bool = False  # whether the caller wants the text of one language, rather than pairs

    @cached_property
    def head(self) -> str:
        """The text at the start of the file, up to about a million characters."""
        return next(self.file.chunks())

    @cached_property
    def extension(self) -> str:
        """The file's extension in lower case, with its dot, and looking past a final .gz."""
        return Path(self.file.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def root_tag(self) -> str:
        """The name of the root element in lower case, or "" if the file does not start like XML."""
        root = _ROOT.match(self.head)
        return root[1].lower() if root else ""


@dataclass(frozen=True)
class TextFormat:
    """A format of text files, as two functions: one tells whether a file is in the format, and one reads it."""

    recognises: Callable[[TextInput], bool]
    read: Callable[[TextInput], Table]
