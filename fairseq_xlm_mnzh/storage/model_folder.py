"""Reads and writes a model folder, which holds all that translating needs, and no pickle."""

import json
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..formats.glossaries import read_glossary_rows
from ..formats.plain_text import read_lines
from .checksums import file_sha256
from .model_record import RECORD_KEY, ModelRecord
from .outputs import restore_after_kill
from .text_files import COUNTS, IMPORTED, SUBWORDS, TextFiles, TextSettings, TrainingSize, segmenter_name, words_name
from .training_history import Glossaries, glossary_rows
from .versions import reading_manifest

FORMAT = "fairseq_xlm_mnzh model"
FORMAT_VERSION = 2
MANIFEST, WEIGHTS, CARD, CTRANSLATE2 = "model.json", "weights.safetensors", "README.md", "ctranslate2"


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


def reading_description(folder: Path) -> AbstractContextManager[dict[str, Any]]:
    """Open a block with the content of model.json, in which a missing or malformed field is reported as damage."""
    restore_after_kill(folder)
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} has no {MANIFEST}. Give a folder that mnzh export wrote.")
    return reading_manifest(folder / MANIFEST, FORMAT, FORMAT_VERSION, TextFiles.remedy)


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
        if "decoder" not in record.stacks:
            raise KeyError("decoder")
        summary, glossaries = str(content["summary"]), list(content["glossaries"])
        manifest = ModelManifest(record, settings, summary, glossaries, checksums, calibrations)
        if (checksums or content["version"] > 1) and not set(manifest.needed_files) <= set(checksums):
            raise KeyError("checksums")
    return manifest


class ModelFolder(TextFiles):
    """A model folder, opened for reading: its text files, its manifest and its glossaries.

    Opening checks that all its files are whole and belong together, unless only the text files are wanted.
    """

    def __init__(self, path: Path, text_only: bool = False) -> None:
        self.manifest = manifest = read_manifest(path)
        for name in () if text_only else manifest.needed_files:
            if not (path / name).is_file():
                raise UserError(f"{path / name} is missing. {self.remedy}.")
            if manifest.checksums and file_sha256(path / name) != manifest.checksums[name]:
                raise UserError(
                    f"{path / name} is cut short or damaged, or belongs to another model: it fails its checksum. "
                    f"{self.remedy}."
                )
        super().__init__(path, manifest.settings, manifest.record.stacks["decoder"].vocabulary_hash, manifest.checksums)
        self.verify(SUBWORDS)
        self.verify(IMPORTED)

    def training_size(self, language: str) -> TrainingSize:
        with reading_description(self.path) as content:
            files = content.get("data", [])
            return TrainingSize(sum(int(file["rows"]) for file in files if language in file["languages"]))

    def glossaries(self) -> Glossaries:
        """Return the languages and the entries of each glossary, as the user has left it."""
        numbered = enumerate(self.manifest.glossary_languages, 1)
        return [self._glossary(glossary_name(number), languages) for number, languages in numbered]

    def _glossary(self, name: str, languages: list[str]) -> tuple[list[str], list[list[str]]]:
        """Take an unedited glossary cell for cell, which is quick, and read an edited one as --glossary is."""
        path, checksum = self.file(name), self.manifest.checksums.get(name)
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
