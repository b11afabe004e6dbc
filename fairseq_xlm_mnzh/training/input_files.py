"""Finds the files that a stage reads, from the words of its options."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..storage.output_record import is_litter

# Only these options name folders. Any other value that is also a folder's name is so by chance.
_FOLDER_OPTIONS = {
    *("--vocabulary", "--model", "--data", "--back-translations"),
    *("--init-embeddings", "--init-encoder", "--init-decoder"),
}
_OUTPUT_OPTIONS = {"--log-file", "--out", "--save-dir", "--results-path", "--tensorboard-logdir"}
_CORPUS_OPTIONS = {
    *("--train", "--valid", "--test", "--mono", "--glossary"),
    *("--labelled-train", "--labelled-valid", "--labelled-test"),
}


def files_named(words: Sequence[str]) -> Iterator[Path]:
    """Yield the files that these words name, those within the folders that they name, and all the files of a corpus."""
    values = [(option, value) for option, value in _values(words) if option not in _OUTPUT_OPTIONS]
    endings = ["docid", "label", *(value.lstrip(".") for option, value in values if option == "--labels")]
    for option, value in values:
        for name in _names(value):
            if os.path.isfile(name):  # noqa: PTH113 (pathlib fails on a word too long for a name)
                yield Path(name)
            elif option in _FOLDER_OPTIONS and os.path.isdir(name):  # noqa: PTH112
                yield from _folder_files(Path(name))
            if option in _CORPUS_OPTIONS:
                yield from map(Path, filter(os.path.isfile, _beside_corpus(name, value, endings)))


def _beside_corpus(name: str, value: str, endings: list[str]) -> list[str]:
    """Return the paths that may hold a corpus's other side, its documents or its labels."""
    if os.path.isfile(name):  # noqa: PTH113
        unpacked = name.removesuffix(".gz")
        stem = os.path.splitext(unpacked)[0]  # noqa: PTH122
        return [unpacked, f"{unpacked}.gz", *(f"{stem}.{ending}" for ending in endings)]
    if name in (value, os.path.expanduser(value.split("=", 1)[-1])):  # noqa: PTH111
        # It may be the prefix of line-aligned files, such as corpus for corpus.mn and corpus.zh.
        return sorted(glob.glob(f"{glob.escape(name)}.*"))  # noqa: PTH207
    return []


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
