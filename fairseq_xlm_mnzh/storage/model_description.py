"""Reads a model folder's model.json and its text files, for commands that need neither its weights nor torch."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..errors import UserError
from .outputs import restore_after_kill
from .text_files import IMPORTED, SUBWORDS, TextFiles, TextSettings, TrainingSize
from .versions import reading_manifest

FORMAT = "fairseq_xlm_mnzh model"
FORMAT_VERSION = 2
MANIFEST = "model.json"


def reading_description(folder: Path) -> AbstractContextManager[dict[str, Any]]:
    """Open a block with the content of model.json, in which a missing or malformed field is reported as damage."""
    restore_after_kill(folder)
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} has no {MANIFEST}. Give a folder that mnzh export wrote.")
    return reading_manifest(folder / MANIFEST, FORMAT, FORMAT_VERSION, TextFiles.remedy)


def model_text_files(folder: Path) -> TextFiles:
    """Open the vocabulary, counts, word lists and segmenters of a model folder."""
    with reading_description(folder) as content:
        settings = {code: TextSettings(**content["text"][code]) for code in content["model"]["languages"]}
        vocabulary_hash = content["model"]["stacks"]["decoder"]["vocabulary_hash"]
        checksums = dict(content.get("checksums", {}))
        files = content.get("data", [])
        sizes = {
            code: TrainingSize(sum(int(file["rows"]) for file in files if code in file["languages"]))
            for code in settings
        }
    text = TextFiles(folder, settings, vocabulary_hash, checksums, sizes)
    text.verify(SUBWORDS)
    text.verify(IMPORTED)
    return text
