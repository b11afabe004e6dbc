"""Reads and writes a model folder, which holds all that translating needs, and no pickle."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from ..errors import UserError
from ..formats.glossaries import read_glossary_rows
from ..formats.plain_text import read_lines
from .checkpoints import RECORD_KEY, ModelRecord
from .checksums import file_sha256
from .model_description import FORMAT, FORMAT_VERSION, MANIFEST, model_text_files, reading_description
from .text_files import COUNTS, IMPORTED, SUBWORDS, TextFiles, TextSettings, segmenter_name, words_name
from .training_history import Glossaries, glossary_rows
from .weights import read_weights

WEIGHTS, CARD, CTRANSLATE2 = "weights.safetensors", "README.md", "ctranslate2"


@dataclass(frozen=True)
class ModelManifest:
    """What model.json says of the folder's other files."""

    record: ModelRecord
    settings: dict[str, TextSettings]
    summary: str
    glossary_languages: list[list[str]]
    checksums: dict[str, str] = field(default_factory=dict)  # none in version 1
    calibrations: dict[str, dict[str, float]] = field(default_factory=dict)  # of confidence, by direction

    @property
    def needed_files(self) -> list[str]:
        """The files that translating depends on, but for the glossaries, which are the user's to edit."""
        names = [WEIGHTS, SUBWORDS, COUNTS, *map(words_name, self.settings)]
        names += [segmenter_name(code) for code, own in self.settings.items() if own.segmenter_hash]
        if IMPORTED in self.checksums:
            names.append(IMPORTED)
        return names

    @property
    def glossary_files(self) -> list[str]:
        return [glossary_name(number + 1) for number in range(len(self.glossary_languages))]


def glossary_name(number: int) -> str:
    """Return the file name of a glossary. They are numbered from 1."""
    return f"glossary-{number}.tsv"


def write_manifest(folder: Path, manifest: ModelManifest, facts: dict[str, Any]) -> None:
    """Write model.json, with the checksums of the files that the folder now holds."""
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    content = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "summary": manifest.summary,
        "model": manifest.record.to_task_state()[RECORD_KEY],
        "text": {code: asdict(settings) for code, settings in manifest.settings.items()},
        "glossaries": manifest.glossary_languages,
        "confidence": manifest.calibrations,
        **facts,
        "checksums": {name: file_sha256(path) for name, path in files.items() if name != MANIFEST},
    }
    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    (folder / MANIFEST).write_text(text, encoding="utf-8", errors="replace")  # a file's name may be no valid text


def read_manifest(folder: Path) -> ModelManifest:
    """Read a folder's model.json, of any version up to our own."""
    with reading_description(folder) as content:
        record = ModelRecord.from_task_state({RECORD_KEY: content["model"]}, str(folder / MANIFEST))
        settings = {code: TextSettings(**content["text"][code]) for code in record.languages}
        checksums = dict(content.get("checksums", {}))
        calibrations = {
            direction: {name: float(weight) for name, weight in dict(weights).items()}
            for direction, weights in dict(content.get("confidence", {})).items()
        }
        summary, glossaries = str(content["summary"]), list(content["glossaries"])
        manifest = ModelManifest(record, settings, summary, glossaries, checksums, calibrations)
        if (checksums or content["version"] > 1) and not set(manifest.needed_files) <= set(checksums):
            raise KeyError("checksums")
    return manifest


def _read_glossary(path: Path, languages: list[str], checksum: str | None) -> tuple[list[str], list[list[str]]]:
    """Take an unedited glossary cell for cell, which is exact and quick, and read an edited one as --glossary is."""
    if file_sha256(path) == checksum:
        return languages, glossary_rows(path.read_bytes().decode())
    if not any(line.strip() for line in read_lines(path)):
        return languages, []
    try:
        return read_glossary_rows(str(path), languages)
    except UserError:
        # Version 1 has no checksum to show that a glossary is unedited, and its terms may be in no known script.
        rows = glossary_rows(path.read_bytes().decode(errors="replace"))
        if checksum is None and rows and all(len(row) == len(languages) for row in rows):
            return languages, rows
        raise


@dataclass(frozen=True)
class ModelFolder:
    """The contents of a model folder, read and checked."""

    manifest: ModelManifest
    text: TextFiles
    weights: dict[str, Tensor]
    glossaries: Glossaries


def read_model_folder(folder: Path) -> ModelFolder:
    """Read a model folder, after checking that its files are whole and belong together."""
    manifest = read_manifest(folder)
    for name in manifest.needed_files:
        if not (folder / name).is_file():
            raise UserError(f"{folder / name} is missing. {TextFiles.remedy}.")
        if manifest.checksums and file_sha256(folder / name) != manifest.checksums[name]:
            raise UserError(
                f"{folder / name} is cut short or damaged, or belongs to another model: it fails its checksum. "
                f"{TextFiles.remedy}."
            )
    text = model_text_files(folder)
    weights = read_weights(folder / WEIGHTS)
    glossaries = [
        _read_glossary(text.file(name), languages, manifest.checksums.get(name))
        for name, languages in zip(manifest.glossary_files, manifest.glossary_languages, strict=True)
    ]
    return ModelFolder(manifest, text, weights, glossaries)
