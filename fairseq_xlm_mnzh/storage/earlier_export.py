"""Tells which files of a model folder are still as export wrote them, where the folder has no record of that."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import UserError
from .model_folder import CARD, CTRANSLATE2, MANIFEST, Manifest, glossary_name, read_manifest
from .model_folder_version_1 import EditSigns, rows_as_exported
from .text_files import IMPORTED, checksum
from .training_history import Glossaries, glossary_text

_CTRANSLATE2_FILES = ["model.bin", "config.json"] + [
    f"{side}_vocabulary.{ending}" for side in ("shared", "source", "target") for ending in ("json", "txt")
]
_CARD_DELAY_NS = 2 * 10**9  # export wrote the card just after model.json, and FAT keeps times to two seconds
# All that release 1 put on a card, but for the user's summary and notes.
_VERSION_1_CARD = re.compile(
    r"# Translator: .*\n\n(?:(?P<summary>.+)\n\n)?"
    r"```sh\nmnzh translate --model THIS_FOLDER text\.txt\nmnzh serve --model THIS_FOLDER\n```\n\n"
    r"## The model\n\n(?:\|.*\|\n){8}\n"
    r"## Training data\n\n(?:\|.*\|\n)+\n"
    r"## Scores\n\n(?:None were measured\.\n|Those of these very weights, .* signatures\.\n\n(?:\|.*\|\n)+)\n"
    r"## Limits\n\n- It knows only the kind .* fluent and wrong\.\n(?:- It reads and writes \S+ only in .*script\.\n)+"
    r"- Names that are in neither its training text nor a glossary come out wrong\.\n(?P<notes>(?s:.*))"
)


def exported_files(folder: Path, glossaries: Glossaries, notes: str) -> list[str]:
    """Return the files that export wrote in a folder, or none if it is no model folder. An edited one is refused.

    The `glossaries` and `notes` are those of the coming export, so a file that holds just them loses nothing.
    """
    try:
        manifest = read_manifest(folder)
    except UserError:
        return []
    if manifest.checksums:
        names = list(manifest.checksums)
        present = (name for name in names if (folder / name).is_file())
        edited = [name for name in present if checksum(folder / name) != manifest.checksums[name]]
    else:
        names = [*manifest.needed_files, IMPORTED, CARD, *manifest.glossary_files]
        for direction in manifest.record.directions:
            names += [f"{CTRANSLATE2}/{'-'.join(direction)}/{name}" for name in _CTRANSLATE2_FILES]
        edited = list(_edited_glossaries(folder, manifest, glossaries))
        if (folder / CARD).is_file() and _is_card_edited(folder, manifest, notes):
            edited.append(CARD)
    if edited:
        raise UserError(
            f"{folder / edited[0]} seems to have been changed since we wrote it, and it would be lost. "
            "Move or delete it, or choose another --out."
        )
    return [MANIFEST, *names]


def _edited_glossaries(folder: Path, manifest: Manifest, coming: Glossaries) -> Iterator[str]:
    files = {folder / glossary_name(number): own for number, own in enumerate(manifest.glossary_languages, 1)}
    present = [path for path in files if path.is_file()]
    signs = EditSigns(folder / MANIFEST, folder / CARD, present)
    kept = [glossary_text(rows).encode() for _, rows in coming]
    for path in present:
        if path.read_bytes() not in kept and (signs.is_edited(path) or rows_as_exported(path, files[path]) is None):
            yield path.name


def _is_card_edited(folder: Path, manifest: Manifest, notes: str) -> bool:
    card = folder / CARD
    parts = _VERSION_1_CARD.fullmatch(card.read_text(encoding="utf-8", errors="replace"))
    if parts is None or parts["notes"].strip() not in ("", notes.strip()):
        return True
    if (parts["summary"] or "").replace("\\", "").split() != manifest.summary.replace("\\", "").split():
        return True
    return card.stat().st_mtime_ns > (folder / MANIFEST).stat().st_mtime_ns + _CARD_DELAY_NS
