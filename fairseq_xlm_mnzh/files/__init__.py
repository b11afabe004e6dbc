"""Keeps commands from harming a user's files.

There is one rule: we replace only what we wrote, we check that before the work starts, and one command at a time owns
an output. A command enters one of these blocks before its work, and does the work inside it:

    output_file      one file, such as a translation
    output_folder    a folder that is replaced whole, such as a model folder
    output_entries   some entries of a folder whose other entries are left alone, such as prepare's bin/ and text/
    owning           only the lock, for a command that writes bit by bit, such as training

A file whose name the command chooses, such as a page beside --out, goes through `check_unnamed_output` first.
Within `owning`, `check_ours` and `record_as_ours` apply the same rule by hand, and the `replacing_` functions swap
safely with no lock and no check. Nothing heavy is imported here.
"""

import io
import sys

from .inputs import Inputs, refuse_printing_into
from .outputs import check_unnamed_output, output_entries, output_file, output_folder, owning, restore_after_kill
from .record import RECORD, check_ours, is_litter, record_as_ours
from .replacing import replacing_entries, replacing_file, replacing_folder

__all__ = [
    "RECORD",
    "Inputs",
    "check_ours",
    "check_unnamed_output",
    "is_litter",
    "output_entries",
    "output_file",
    "output_folder",
    "owning",
    "print_in_utf8",
    "record_as_ours",
    "refuse_printing_into",
    "replacing_entries",
    "replacing_file",
    "replacing_folder",
    "restore_after_kill",
]


def print_in_utf8() -> None:
    """Make standard output UTF-8. Under the C locale, or in a Windows pipe, Python's choice cannot write Mongolian."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
