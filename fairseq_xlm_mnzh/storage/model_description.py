"""Reads a model folder's model.json and its text files, for commands that need neither its weights nor torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import UserError
from .outputs import restore_after_kill
from .text_files import IMPORTED, SUBWORDS, TextFiles, TextSettings, TrainingSize

FORMAT = "fairseq_xlm_mnzh model"
FORMAT_VERSION = 2
MANIFEST = "model.json"


@contextmanager
def reading_description(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the content of model.json. A field that the block finds missing or malformed is reported as damage."""
    restore_after_kill(folder)
    path = folder / MANIFEST
    if not path.is_file():
        raise UserError(f"{folder} has no {MANIFEST}. Give a folder that mnzh export wrote.")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            raise ValueError(content["format"])
        if content["version"] > FORMAT_VERSION:
            raise UserError(
                f"{path} has format version {content['version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade fairseq_xlm_mnzh."
            )
        yield content
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not ours. Copy the whole folder again.") from None


def model_text_files(folder: Path) -> TextFiles:
    """Open the vocabulary, counts, word lists and segmenters of a model folder."""
    with reading_description(folder) as content:
        settings = {code: TextSettings(**content["text"][code]) for code in content["model"]["languages"]}
        vocabulary_hash = content["model"]["stacks"]["decoder"]["vocabulary_hash"]
        checksums = dict(content.get("checksums", {}))
        sizes = training_sizes(content)
    text = TextFiles(folder, settings, vocabulary_hash, checksums, sizes)
    text.verify(SUBWORDS)
    text.verify(IMPORTED)
    return text


def training_sizes(content: dict[str, Any]) -> dict[str, TrainingSize]:
    """Return the size of each language's training text, by the files that model.json lists."""
    files = content.get("data", [])
    return {
        code: TrainingSize(sum(int(file["rows"]) for file in files if code in file["languages"]))
        for code in content["model"]["languages"]
    }
