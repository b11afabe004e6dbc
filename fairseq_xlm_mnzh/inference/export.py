"""From a checkpoint and its data folder to a model folder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import __version__
from ..corpus.folder import PreparedFolder
from ..errors import UserError
from ..files import replacing_folder
from ..models.checkpoints import chosen_checkpoint
from ..reading.decoding import read_lines
from ..reading.glossaries import read_glossary_rows
from .card import data_facts, model_card, short_name
from .devices import usable_device
from .evaluation import scores_on_test
from .model_folder import CARD, MANIFEST, WEIGHTS, Model, glossary_name, load_checkpoint, load_folder, write_manifest
from .weights import write_weights


@dataclass(frozen=True)
class ExportOptions:
    checkpoint: Path
    data: Path
    out: Path
    int8: bool = False
    ctranslate2: bool = False
    glossary: str | None = None
    summary: str = ""
    notes: Path | None = None
    no_scores: bool = False
    device: str = "cpu"


def export(options: ExportOptions) -> None:
    usable_device(options.device)
    out, data = options.out, PreparedFolder(options.data)
    if out.exists() and not (out.is_dir() and ((out / MANIFEST).is_file() or not any(out.iterdir()))):
        raise UserError(f"{out} holds other files and would be replaced. Choose another --out.")
    if any(path.resolve().is_relative_to(out.resolve()) for path in (options.checkpoint, options.data, Path())):
        raise UserError(f"{out} would be replaced, and this command works from within it. Choose another --out.")
    notes = "\n".join(read_lines(options.notes)) if options.notes else ""
    model = replace(load_checkpoint(chosen_checkpoint(options.checkpoint), data), summary=options.summary)
    if options.glossary:
        model = replace(model, glossaries=[read_glossary_rows(options.glossary, data.languages)])
    facts: dict[str, Any] = {
        "made_by": __version__,
        "precision": "int8" if options.int8 else "fp32",
        "data": data_facts(data),
    }
    with replacing_folder(out) as scratch:
        _write_model(model, scratch, options.int8)
        stored = load_folder(scratch)
        if options.ctranslate2:
            from .ctranslate2_export import write_ctranslate2

            write_ctranslate2(stored, scratch / "ctranslate2")
        scores = [] if options.no_scores else scores_on_test(stored, data, options.device)
        facts["scores"] = [{**row, "origin": short_name(row["origin"])} for row in scores]
        write_manifest(scratch, model, facts)
        (scratch / CARD).write_text(model_card(model, facts, notes), encoding="utf-8")


def _write_model(model: Model, folder: Path, int8: bool) -> None:
    model.text.copy_text_files(folder)
    weights = {
        f"{role}.stack.{key}": tensor
        for role, stack in zip(("encoder", "decoder"), model.stacks, strict=True)
        for key, tensor in stack.state_dict().items()
    }
    write_weights(weights, folder / WEIGHTS, model.record.shared_embeddings, int8)
    for number, (_, rows) in enumerate(model.glossaries, 1):
        (folder / glossary_name(number)).write_bytes("".join("\t".join(row) + "\n" for row in rows).encode())
    write_manifest(folder, model, {})
