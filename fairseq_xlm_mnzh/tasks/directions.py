"""The options that shape a translation's text, and the directions that are built from them."""

import logging
from dataclasses import dataclass
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum

from ..errors import UserError
from ..formats.glossaries import read_glossary, saved_entries
from ..models.config import option
from ..storage.checkpoints import read_checkpoint
from ..storage.prepared_folder import SLOTS, PreparedFolder
from ..storage.training_history import Glossaries
from ..text.direction import Direction
from ..text.normalising.suffixes import CONVENTIONS
from ..text.terms.glossary import Glossary
from .base import XlmConfig

logger = logging.getLogger(__name__)

AS_TRAINED = "corpus"
Convention: Any = ChoiceEnum([AS_TRAINED, *CONVENTIONS])


@dataclass
class GeneratingConfig(XlmConfig):
    source_lang: Optional[str] = option(None, "translate only from this language", argparse_alias="-s")
    target_lang: Optional[str] = option(None, "translate only into this language", argparse_alias="-t")
    all_subwords: bool = option(False, "let translations use any subword, not just the target language's")
    mem_len: Optional[int] = option(
        None, "tokens of its document that a sentence remembers (default: none in training, and then as trained)"
    )
    int8: bool = option(False, "translate with 8-bit weights, which is faster on a CPU and slightly less exact")
    stock_search: bool = option(False, "use fairseq's own search, which finds the same translations more slowly")
    glossary: Optional[str] = option(None, "a file of terms and their translations, in place of the data folder's")
    no_glossary: bool = option(False, "use no glossary")
    translate_literals: bool = option(False, "leave numbers, addresses and placeholders to the model")
    suffixes: Convention = option(AS_TRAINED, "what attaches a suffix in traditional Mongolian output")


def build_direction(
    cfg: GeneratingConfig, folder: PreparedFolder, source: str, target: str, saved: Glossaries | None = None
) -> Direction:
    """`saved` holds the glossaries that serve when the options name none. By default they are the folder's."""
    entries = _glossary_entries(cfg, folder, source, target, saved)
    glossary = Glossary(entries, folder.pipeline.languages[source]) if entries else None
    if glossary is not None:
        overruled = ""
        if glossary.overruled:
            overruled = f"; {glossary.overruled:,} more repeat an earlier term, and are not used"
        logger.info(f"glossary {source}-{target}: {len(glossary):,} terms{overruled}")
    knows_slots = any(corpus.kind == SLOTS for corpus in folder.parallel("train", source, target, with_slots=True))
    if glossary is not None and not knows_slots:
        logger.warning(f"{folder.path} has no examples of slots, so glossary terms may come out in the wrong place")
    suffixes = None if cfg.suffixes == AS_TRAINED else str(cfg.suffixes)
    return Direction(folder.pipeline, source, target, glossary, not cfg.translate_literals, suffixes)


def _glossary_entries(
    cfg: GeneratingConfig, folder: PreparedFolder, source: str, target: str, saved: Glossaries | None
) -> list[tuple[str, str]]:
    if cfg.no_glossary:
        return []
    if cfg.glossary:
        return read_glossary(cfg.glossary, folder.languages, source, target)
    return saved_entries(folder.glossaries() if saved is None else saved, source, target)


def asked_direction(path: str, source: str | None, target: str | None) -> tuple[str, str]:
    """The direction that -s and -t ask of a checkpoint. They may be left out where only one fits."""
    trained = read_checkpoint(path).record.directions
    sources, targets = zip(*trained, strict=True)
    if source in sources and target in targets and source != target:
        return str(source), str(target)  # with three languages, perhaps a pair that it never saw together
    fitting = [(s, t) for s, t in trained if source in (None, s) and target in (None, t)]
    if len(fitting) != 1:
        choices = ", or ".join(f"-s {s} -t {t}" for s, t in trained)
        problem = "translates in several directions" if fitting else "was not trained in that direction"
        raise UserError(f"{path} {problem}. Give {choices}.")
    return fitting[0]
