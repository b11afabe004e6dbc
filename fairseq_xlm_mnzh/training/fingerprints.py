"""Finds the files that a stage reads from the words of its command, and computes their checksums."""

import glob
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..storage.output_record import is_litter

# Only these options name folders. Any other value that is also a folder's name is so by chance.
_FOLDER_OPTIONS = {
    *("--vocabulary", "--model", "--data", "--back-translations"),
    *("--init-embeddings", "--init-encoder", "--init-decoder"),
}
_OUTPUT_OPTIONS = {"--log-file", "--out", "--save-dir", "--results-path", "--tensorboard-logdir"}
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_BLOCK_BYTES = 1 << 20


def checksum(path: Path) -> str:
    """Return a file's CRC and size as POSIX's cksum prints them, which is how release 1's run folders hold them."""
    # zlib's CRC has the same polynomial, with its bits in the other order.
    crc, size = 0xFFFFFFFF, 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            crc = zlib.crc32(block.translate(_REVERSED_BITS), crc)
            size += len(block)
    length = size.to_bytes((size.bit_length() + 7) // 8, "little")
    crc = zlib.crc32(length.translate(_REVERSED_BITS), crc)
    reversed_crc = int(f"{crc:032b}"[::-1], 2)
    return f"{reversed_crc} {size}"


def fingerprint(files: Iterable[Path]) -> list[str]:
    """Return a line for each file, with its checksum and its name."""
    return [f"{checksum(file)} {file}" for file in dict.fromkeys(files)]


def option_files(words: Sequence[str]) -> Iterator[Path]:
    """Yield the files that a command's options name, and those within the folders that they name."""
    for option, value in _values(words):
        if option in _OUTPUT_OPTIONS:
            continue
        for name in _names(value):
            if os.path.isfile(name):  # noqa: PTH113 (pathlib fails on a word too long for a name)
                yield Path(name)
            elif option in _FOLDER_OPTIONS and os.path.isdir(name):  # noqa: PTH112
                yield from _folder_files(Path(name))


def corpus_files(words: Sequence[str]) -> Iterator[Path]:
    """Yield the files that options of mnzh prepare name, with line-aligned files and those of documents and labels."""
    yield from option_files(words)
    values = list(_values(words))
    endings = ["docid", "label", *(value.lstrip(".") for option, value in values if option == "--labels")]
    for _, value in values:
        for name in _names(value):
            if os.path.isfile(name):  # noqa: PTH113
                unpacked = name.removesuffix(".gz")
                stem = os.path.splitext(unpacked)[0]  # noqa: PTH122
                beside = [unpacked, f"{unpacked}.gz", *(f"{stem}.{ending}" for ending in endings)]
            elif name in (value, os.path.expanduser(value.split("=", 1)[-1])):  # noqa: PTH111
                # It may be the prefix of line-aligned files, such as corpus for corpus.mn and corpus.zh.
                beside = sorted(glob.glob(f"{glob.escape(name)}.*"))  # noqa: PTH207
            else:
                continue
            yield from map(Path, filter(os.path.isfile, beside))


def _values(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each value, with the option that it follows."""
    option = ""
    for word in words:
        if not word.startswith("--"):
            yield option, word
            continue
        option, _, value = word.partition("=")
        if value:
            yield option, value


def _names(value: str) -> list[str]:
    """Return all that may be a path in FILE, LABEL=FILE, LANG=KIND:FILE, LANG=FILE,LANG=FILE or FILE:FILE."""
    unlabelled = value.split("=", 1)[-1]
    names = [value, unlabelled, unlabelled.split(":", 1)[-1]]
    names += re.split(r"(?:^|,)[\w-]+=", value) + re.split("[,=:]", value)
    return [os.path.expanduser(name) for name in dict.fromkeys(names) if name]  # noqa: PTH111


def _folder_files(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or is_litter(entry):
            continue
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            yield from _folder_files(entry)
