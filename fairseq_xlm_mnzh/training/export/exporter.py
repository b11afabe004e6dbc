"""Writes a model folder from a checkpoint and its data folder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ... import __version__
from ...formats.glossaries import read_glossary_rows
from ...formats.plain_text import read_lines
from ...inference.loading import Model, load_checkpoint, load_folder, locate_checkpoint
from ...modules.tensors import usable_device
from ...storage.model_folder import CARD, CTRANSLATE2, WEIGHTS, ModelManifest, glossary_name, write_manifest
from ...storage.outputs import output_folder
from ...storage.prepared_folder import PreparedFolder
from ...storage.text_files import IMPORTED
from ...storage.training_history import glossary_text, public_name, short_name
from ...storage.weights import write_weights
from ...text.tokenising.public_subwords import JointSubwords
from .card import model_card, training_facts
from .evaluation import calibrations, scores_on_test


@dataclass(frozen=True)
class ExportOptions:
    """The options of mnzh export."""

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
    """Write the model folder. What is at `options.out` is replaced only if it is an export that nobody has changed."""
    usable_device(options.device)
    checkpoint, data_path = locate_checkpoint(options.checkpoint, options.data)
    data = PreparedFolder(data_path)
    notes = "\n".join(read_lines(options.notes)) if options.notes else ""
    model = replace(load_checkpoint(checkpoint, data), summary=options.summary)
    if options.glossary:
        model = replace(model, glossaries=[read_glossary_rows(options.glossary, data.languages)])
    facts: dict[str, Any] = {
        "made_by": __version__,
        "precision": "int8" if options.int8 else "fp32",
        **training_facts(model.stages, data),
    }
    inputs = [options.checkpoint, options.data, options.notes, options.glossary]
    with output_folder(options.out, inputs) as scratch:
        _write_model(model, scratch, options.int8)
        stored = load_folder(scratch)  # so that the scores are those of the stored weights
        if options.ctranslate2:
            from .ctranslate2_models import write_ctranslate2

            write_ctranslate2(stored, scratch / CTRANSLATE2)  # before scoring moves the weights to the device
        scores = []
        if not options.no_scores:
            scores = scores_on_test(stored, data, options.device)
            model = replace(model, calibrations=calibrations(stored, data, options.device))
        facts["scores"] = [{**row, "origin": short_name(row["origin"])} for row in scores]
        (scratch / CARD).write_text(model_card(model, facts, notes), encoding="utf-8", errors="replace")
        write_manifest(scratch, _manifest(model), facts)


def _manifest(model: Model) -> ModelManifest:
    glossary_languages = [languages for languages, _ in model.glossaries]
    settings = model.text.settings_with_stats()
    return ModelManifest(model.record, settings, model.summary, glossary_languages, calibrations=model.calibrations)


def _write_model(model: Model, folder: Path, int8: bool) -> None:
    model.text.copy_text_files(folder)
    if isinstance(subwords := model.text.pipeline.subwords, JointSubwords):  # its name may be a private path
        (folder / IMPORTED).write_bytes(replace(subwords.imported, name=public_name(subwords.imported.name)).to_json())
    write_weights(model.stacks.weights(), folder / WEIGHTS, model.record.shared_embeddings, int8)
    for number, (_, rows) in enumerate(model.glossaries, 1):
        (folder / glossary_name(number)).write_bytes(glossary_text(rows).encode())
    write_manifest(folder, _manifest(model), {})
