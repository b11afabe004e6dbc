"""The entries that mnzh prepare writes, and how to know those of release 1, which kept no record of its files."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import UserError
from ..storage.prepared_folder import (
    DICTIONARY,
    MANIFEST,
    SOURCE_COUNTS,
    glossary_name,
    labels_name,
    read_manifest,
    tokens_name,
)
from ..storage.text_files import COUNTS, IMPORTED, SUBWORDS, segmenter_name, words_name
from .dropped import HEADER_LINE

OUTPUTS = ["text", "dropped.tsv", "report.json", "bin"]
_OPENINGS = {"dropped.tsv": re.escape(HEADER_LINE), "report.json": r'\{\s*"corpora": \['}


def written_by_prepare(out: Path) -> Iterator[str]:
    """The relative paths that belong to the prepared folder under `out`, if there is one."""
    try:
        manifest = read_manifest(out / "bin")
    except UserError:
        return
    for name, opening in _OPENINGS.items():
        if (out / name).is_file():
            with (out / name).open("rb") as file:
                if re.match(opening.encode(), file.read(100)):
                    yield name
    in_bin = [MANIFEST, DICTIONARY, SUBWORDS, IMPORTED, COUNTS, SOURCE_COUNTS, *manifest.checksums]
    for language in manifest.languages:
        in_bin += [words_name(language), segmenter_name(language)]
    for corpus in manifest.corpora:
        in_bin.append(glossary_name(corpus.name))
        for split in corpus.sizes:
            in_bin += [f"{corpus.name}/{split}.{kind}.npy" for kind in ("rows", "documents")]
            in_bin.append(labels_name(corpus.name, split))
            for language in corpus.languages:
                for view in ("source", "target"):
                    name = tokens_name(corpus.name, split, language, view)
                    in_bin += [f"{name}.{ending}" for ending in ("bin", "idx", "txt")]
                    yield f"text/{name}"
    yield from (f"bin/{name}" for name in in_bin)
