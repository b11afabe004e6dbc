"""A model folder: all that translating needs, with no pickle in it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..corpus.folder import PreparedFolder
from ..corpus.text_files import TextFiles, TextSettings
from ..errors import UserError
from ..models.checkpoints import RECORD_KEY, TRANSLATOR, ModelRecord, read_checkpoint
from ..models.stacks import loaded_translator
from ..modules.stack import Stack
from ..reading.decoding import read_lines
from .weights import read_weights

FORMAT = "fairseq_xlm_mnzh model"
FORMAT_VERSION = 1
MANIFEST, WEIGHTS, CARD = "model.json", "weights.safetensors", "README.md"
SHIPPED = Path(__file__).with_name("shipped")

Glossaries = list[tuple[list[str], list[list[str]]]]  # the languages and the rows of each


@dataclass(frozen=True)
class Model:
    """A translator with its text handling, from a model folder or from a checkpoint and its data."""

    text: TextFiles
    record: ModelRecord
    stacks: tuple[Stack, Stack]
    glossaries: Glossaries
    summary: str = ""  # what it is good for, in a sentence


def glossary_name(number: int) -> str:
    return f"glossary-{number}.tsv"


def write_manifest(folder: Path, model: Model, facts: dict[str, Any]) -> None:
    content = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "summary": model.summary,
        "model": model.record.to_task_state()[RECORD_KEY],
        "text": {code: asdict(settings) for code, settings in model.text.settings.items()},
        "glossaries": [languages for languages, _ in model.glossaries],
        **facts,
    }
    (folder / MANIFEST).write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def load_folder(folder: Path) -> Model:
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
        record = ModelRecord.from_task_state({RECORD_KEY: content["model"]}, str(path))
        settings = {code: TextSettings(**content["text"][code]) for code in record.languages}
        text = TextFiles(folder, settings, record.stacks["decoder"].vocabulary_hash)
        summary, columns = str(content["summary"]), list(content["glossaries"])
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not ours. Copy the whole folder again.") from None
    glossaries = [(own, _rows(text.file(glossary_name(n)), len(own))) for n, own in enumerate(columns, 1)]
    stacks = loaded_translator(record, read_weights(text.file(WEIGHTS)), str(folder / WEIGHTS))
    return Model(text, record, stacks, glossaries, summary)


def _rows(path: Path, width: int) -> list[list[str]]:
    rows = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            rows.append(line.split("\t"))
            if len(rows[-1]) != width:
                raise UserError(f"{path}, line {number}: an entry has {width} columns, with tabs between. Mend it.")
    return rows


def load_checkpoint(path: Path, data: PreparedFolder) -> Model:
    checkpoint = read_checkpoint(path)
    checkpoint.record.check_use(str(path), TRANSLATOR, data)
    stacks = loaded_translator(checkpoint.record, checkpoint.weights, str(path))
    return Model(data, checkpoint.record, stacks, data.glossaries())
