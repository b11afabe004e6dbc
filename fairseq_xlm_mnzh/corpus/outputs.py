"""Lists what mnzh prepare writes, and recognises it in a folder of release 1, which kept no record of its files."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import UserError
from ..storage.prepared_folder import (
    DICTIONARY,
    MANIFEST,
    SOURCE_COUNTS,
    Corpus,
    glossary_name,
    labels_name,
    read_manifest,
    tokens_name,
)
from ..storage.text_files import COUNTS, IMPORTED, SUBWORDS, segmenter_name, words_name
from .dropped import HEADER_LINE

OUTPUTS = ["text", "dropped.tsv", "report.json", "bin"]
# How the files beside bin/ start, if we wrote them.
_OPENINGS = {"dropped.tsv": re.escape(HEADER_LINE), "report.json": r'\{\s*"corpora": \['}
_LONGEST_OPENING = 100  # bytes


def written_by_prepare(out: Path) -> Iterator[str]:
    """Yield the relative paths that the prepared folder under `out` may have, if there is one."""
    try:
        manifest = read_manifest(out / "bin")
    except UserError:
        return
    for name, opening in _OPENINGS.items():
        if _starts_with(out / name, opening):
            yield name
    for name in (MANIFEST, DICTIONARY, SUBWORDS, IMPORTED, COUNTS, SOURCE_COUNTS, *manifest.checksums):
        yield f"bin/{name}"
    for language in manifest.languages:
        yield f"bin/{words_name(language)}"
        yield f"bin/{segmenter_name(language)}"
    for corpus in manifest.corpora:
        yield f"bin/{glossary_name(corpus.name)}"
        for split in corpus.sizes:
            yield from _files_of_split(corpus, split)


def _starts_with(path: Path, pattern: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return re.match(pattern.encode(), file.read(_LONGEST_OPENING)) is not None


def _files_of_split(corpus: Corpus, split: str) -> Iterator[str]:
    yield f"bin/{corpus.name}/{split}.rows.npy"
    yield f"bin/{corpus.name}/{split}.documents.npy"
    yield f"bin/{labels_name(corpus.name, split)}"
    for language in corpus.languages:
        for view in ("source", "target"):
            name = tokens_name(corpus.name, split, language, view)
            yield f"text/{name}"
            for ending in ("bin", "idx", "txt"):
                yield f"bin/{name}.{ending}"
