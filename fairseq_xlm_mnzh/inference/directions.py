"""Building a direction of translation from a model's text files and the user's choices."""

import logging
from pathlib import Path

from ..errors import UserError
from ..formats.glossaries import read_glossary, saved_entries
from ..formats.memories import MemoryTables
from ..storage.text_files import TextFiles
from ..storage.training_history import Glossaries
from ..text.direction import Direction
from ..text.terms.glossary import Glossary
from ..text.translation_memory import TranslationMemory
from .scripts import as_model_reads

logger = logging.getLogger(__name__)


def open_direction(
    text: TextFiles,
    source: str,
    target: str,
    *,
    saved: Glossaries,
    glossary: str | Path | bool,
    suffixes: str | None,
    keeps_literals: bool = True,
    memories: MemoryTables,
    written_as: str = "",
    is_aligned: bool = False,
) -> Direction:
    """Build the direction from `source` to `target`.

    `glossary` is True for the `saved` glossaries, False for none, or a file to read in their place. `memories` holds
    the pairs of a translation memory. The other arguments are those of `Direction`.
    """
    habits = text.habits(source), text.habits(target)
    knows_slots = habits[0].slots and habits[1].slots
    if isinstance(glossary, bool):
        entries = saved_entries(saved if glossary else [], source, target)
    else:
        entries = read_glossary(str(glossary), text.languages, source, target)
    if entries and not knows_slots:
        reason = "This model was prepared with --slot-share 0, so it cannot carry a glossary's terms"
        if not isinstance(glossary, bool):
            raise UserError(f"{reason}. Leave out {glossary}, or prepare and train the model with slots.")
        logger.warning(f"{reason}, and its saved glossary is not applied.")
        entries = []
    source_counts, target_counts = text.counts()[[text.language_index(source), text.language_index(target)]]
    if is_aligned:
        pieces = text.pipeline.subwords.pieces
        habits = habits[0].when_aligned(pieces, source_counts), habits[1].when_aligned(pieces, target_counts)
    return Direction(
        text.pipeline,
        source,
        target,
        glossary=Glossary(_readable(entries, text, source), text.pipeline.languages[source]) if entries else None,
        keeps_literals=keeps_literals and knows_slots,
        suffixes=suffixes,
        habits=habits,
        counts=(source_counts, target_counts),
        translation_memory=open_memory(memories, text, source, target),
        written_as=written_as,
        is_aligned=is_aligned,
    )


def open_memory(memories: MemoryTables, text: TextFiles, source: str, target: str) -> TranslationMemory | None:
    """Read one direction of a translation memory from its files, of which the later ones overrule the earlier."""
    if not memories.paths:
        return None
    return TranslationMemory(_readable(memories.pairs(source, target), text, source), source, target)


def _readable(pairs: list[tuple[str, str]], text: TextFiles, source: str) -> list[tuple[str, str]]:
    """Convert the sources of some pairs as the lines to translate will be, so that the two still match."""
    sources = as_model_reads([own for own, _ in pairs], [text.pipeline.languages[source]] * len(pairs))
    return [(own, translation) for own, (_, translation) in zip(sources, pairs, strict=True)]
