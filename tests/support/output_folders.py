"""Writing and reading small outputs through the blocks of `files`."""

import os
import traceback

import pytest

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.output_record import RECORD
from fairseq_xlm_mnzh.storage.outputs import output_entries, output_folder

NAMES = ["text", "report.json", "bin"]
PATHS = ["text/train.txt", "report.json", "bin/a.bin", "bin/pairs/b.bin"]


def as_entries(folder, **options):
    return output_entries(folder, NAMES, **options)


either_kind = pytest.mark.parametrize("output", [output_folder, as_entries])


def fill(folder, text):
    for path in PATHS:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def write(output, folder, text, **options):
    with output(folder, **options) as scratch:
        fill(scratch, text)


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def whole(text):
    return dict.fromkeys(PATHS, text)


def refused(block):
    """The message of a block that must refuse before its work."""
    with pytest.raises(UserError) as refusal, block:
        pytest.fail("the work began")
    return str(refusal.value)


def in_fork(work):
    """Do the work in another process, and return its exit status."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
