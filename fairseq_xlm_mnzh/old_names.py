"""Keeps the module names of earlier releases importable, through one table.

This is imported whenever Python starts, so it must import nothing heavy.
"""

import sys

TYPE_CHECKING = False  # importing typing would slow the start of every Python process
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# Each old name within the package, and the new. A module is "folder.file", and a name in it is "folder.file:name".
NEW_NAMES = {
    "corpus.folder": "storage.prepared_folder",
    "corpus.forecast": "corpus.risks",
    "corpus.published": "corpus.public_vocabulary",
    "corpus.published:HUB_PREFIX": "text.tokenising.public_subwords:HUB_PREFIX",
    "corpus.published:PublishedVocabulary": "corpus.public_vocabulary:PublicVocabulary",
    "corpus.published:is_published": "corpus.public_vocabulary:is_public_model",
    "corpus.published:load_published": "corpus.public_vocabulary:load_public",
    "corpus.segmenter_choice:load_segmenter": "text.tokenising.segmenters:load_segmenter",
    "corpus.text_files": "storage.text_files",
    "criterions.collapse": "tasks.validation.collapse",
    "criterions.collapse:is_copy": "scoring.collapse:is_copy",
    "criterions.collapse:is_in_wrong_script": "scoring.collapse:is_in_wrong_script",
    "criterions.retrieval": "tasks.validation.retrieval",
    "criterions.tally": "criterions.meters",
    "criterions.text_scores": "tasks.validation.text_scores",
    "data.documents": "data.document_batches",
    "data.tokens": "storage.token_files",
    "inference.batching": "inference.server.turns",
    "inference.model_folder": "storage.model_folder",
    "inference.model_folder:Model": "inference.loading:Model",
    "inference.model_folder:SHIPPED": "inference.loading:SHIPPED",
    "inference.model_folder:load_checkpoint": "inference.loading:load_checkpoint",
    "inference.model_folder:load_folder": "inference.loading:load_folder",
    "inference.requests": "inference.server.requests",
    "inference.sentence_search": "inference.engine",
    "inference.sentence_search:Request": "inference.engine:SearchBatch",
    "inference.sentence_search:SentenceSearch": "inference.engine:Engine",
    "inference.weights": "storage.weights",
    "models.averaging": "storage.averaging",
    "models.checkpoints": "storage.checkpoints",
    "models.published": "models.public_encoder",
    "models.published:published_shape": "models.public_encoder:public_shape",
    "models.stacks": "modules.building",
    "modules.attention:MATRICES": "modules.linear:MATRICES",
    "modules.bf16": "modules.linear",
    "modules.bf16:cpu_has_bf16": "modules.processor:cpu_has_bf16",
    "modules.documents": "modules.encoder_decoder",
    "modules.shape": "storage.shape",
    "reading.columns": "formats.columns",
    "reading.decoding": "formats.plain_text",
    "reading.delimited": "formats.delimited",
    "reading.entries": "formats.entries",
    "reading.formats": "formats.file_types",
    "reading.formats:is_seg_file": "formats.segs:is_seg_file",
    "reading.glossaries": "formats.glossaries",
    "reading.headers": "formats.headers",
    "reading.joining": "formats.joining",
    "reading.labelled": "formats.labelled",
    "reading.limits": "formats.limits",
    "reading.lines": "formats.references",
    "reading.markup": "formats.markup",
    "reading.markup:tmx_records": "formats.tmx:tmx_records",
    "reading.markup:xliff_records": "formats.xliff:xliff_records",
    "reading.records": "formats.json_lines",
    "reading.records:po_records": "formats.po:po_records",
    "reading.segs": "formats.segs",
    "reading.sources": "formats.sources",
    "reading.spreadsheet": "formats.spreadsheet",
    "reading.table": "formats.table",
    "reporting.charts": "workflows.report.charts",
    "reporting.logs": "workflows.report.logs",
    "reporting.logs:StageLog": "workflows.report.logs:TrainingLog",
    "reporting.page": "workflows.report.page",
    "search.allowed": "search.allowed_subwords",
    "search.beams:Found": "search.beams:Hypothesis",
    "search.documents": "search.document_order",
    "search.generator": "models.generator",
    "search.hypotheses": "models.hypotheses",
    "search.hypotheses:Hypothesis": "models.hypotheses:FairseqHypothesis",
    "search.hypotheses:emptied": "models.hypotheses:certain",
    "search.products": "modules.int8",
    "search.products:Int8Product": "modules.int8:Int8Linear",
    "search.products:Product": "modules.linear:FixedLinear",
    "search.seen": "search.kv_cache",
    "search.seen:Seen": "search.kv_cache:KeyValueCache",
    "search.steps": "search.step_decoder",
    "search.steps:Steps": "search.step_decoder:DecodingState",
    "tasks.adam": "optim.adam",
    "tasks.back_translations": "data.back_translations",
    "tasks.corpus_weights": "data.corpus_weights",
    "tasks.linear_schedule": "optim.linear_schedule",
    "tasks.muon": "optim.muon",
    "text.chinese": "text.normalising.chinese",
    "text.chinese_terms": "text.terms.chinese_terms",
    "text.cyrillic": "text.normalising.cyrillic",
    "text.glossary": "text.terms.glossary",
    "text.imported": "text.tokenising.public_subwords",
    "text.imported:ImportedPieces": "text.tokenising.public_subwords:PublicPieces",
    "text.imported:as_published": "text.tokenising.public_subwords:as_public_piece",
    "text.inflection": "text.terms.inflection",
    "text.keys": "text.normalising.keys",
    "text.literals": "text.protecting.literals",
    "text.metrics": "scoring.metrics",
    "text.near": "text.terms.near_words",
    "text.normalize": "text.normalising.normalize",
    "text.rules": "text.normalising.rules",
    "text.scores": "scoring.scorer",
    "text.segmenters": "text.tokenising.segmenters",
    "text.slots": "text.protecting.slots",
    "text.subwords": "text.tokenising.subwords",
    "text.suffixes": "text.normalising.suffixes",
    "text.traditional": "text.normalising.traditional",
    "text.words": "text.tokenising.word_list",
}
_REMOVED_FOLDERS = ("reading", "reporting")
_PREFIX = f"{__package__}."


def _imported(new_name: str) -> "Any":
    from importlib import import_module

    module, _, name = new_name.partition(":")
    return getattr(import_module(_PREFIX + module), name) if name else import_module(_PREFIX + module)


def _supply_old_names(module: "ModuleType", old_module: str) -> None:
    """Have a module find the functions and classes that it had under its old name, wherever they are now."""
    earlier_lookup = vars(module).get("__getattr__")

    def look_up(name: str) -> object:
        if new_name := NEW_NAMES.get(f"{old_module}:{name}"):
            return _imported(new_name)
        if earlier_lookup is not None:
            return earlier_lookup(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = look_up


class _Finder:
    """An import hook. It gives a moved module's old name the very same module, so that nothing is loaded twice."""

    def find_spec(self, name: str, path: "Any" = None, target: object = None) -> "ModuleSpec | None":
        if not name.startswith(_PREFIX):
            return None
        from importlib.machinery import ModuleSpec, PathFinder

        old_module = name.removeprefix(_PREFIX)
        if old_module in _REMOVED_FOLDERS:
            return ModuleSpec(name, None, is_package=True)
        if old_module in NEW_NAMES:
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        if any(old_name.startswith(f"{old_module}:") for old_name in NEW_NAMES):
            spec = PathFinder.find_spec(name, path)
            if spec is not None and spec.loader is not None:
                spec.loader.create_module = self._create_with_old_names  # type: ignore[method-assign]
            return spec
        return None

    @staticmethod
    def _create_with_old_names(spec: "ModuleSpec") -> "ModuleType":
        module = type(sys)(spec.name)
        _supply_old_names(module, spec.name.removeprefix(_PREFIX))
        return module

    def create_module(self, spec: "ModuleSpec") -> None:
        return None

    def exec_module(self, placeholder: "ModuleType") -> None:
        old_module = placeholder.__name__.removeprefix(_PREFIX)
        module = _imported(NEW_NAMES[old_module])
        _supply_old_names(module, old_module)
        sys.modules[placeholder.__name__] = module


def install() -> None:
    """Add the hook to this process."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
