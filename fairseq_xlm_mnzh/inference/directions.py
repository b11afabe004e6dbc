"""Building a direction of translation from a model's text files and the user's choices."""

import logging
from pathlib import Path

from ..errors import UserError
from ..formats.glossaries import read_glossary, saved_entries
from ..formats.memories import MemoryTables
from ..storage.text_files import TextFiles
from ..storage.training_history import Glossaries
from ..text.conversion.own_words import OwnWords
from ..text.direction import Direction
from ..text.menksoft.reading import from_menksoft
from ..text.scripts import CYRILLIC, TRADITIONAL, main_script
from ..text.terms.glossary import Glossary
from ..text.translation_memory import TranslationMemory
from .scripts import as_model_reads, stored_in_script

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
    terms = _readable(entries, text, source)
    spellings = _spellings(entries, terms)
    return Direction(
        text.pipeline,
        source,
        target,
        glossary=Glossary(terms, text.pipeline.languages[source]) if entries else None,
        keeps_literals=keeps_literals and knows_slots,
        suffixes=suffixes,
        habits=habits,
        counts=(source_counts, target_counts),
        translation_memory=open_memory(memories, text, source, target, spellings),
        written_as=written_as,
        spellings=spellings,
        is_aligned=is_aligned,
        in_script=stored_in_script(text.pipeline.languages[target], written_as),
    )


def open_memory(
    memories: MemoryTables, text: TextFiles, source: str, target: str, spellings: OwnWords | None
) -> TranslationMemory | None:
    """Read one direction of a translation memory from its files, of which the later ones overrule the earlier."""
    if not memories.paths:
        return None
    return TranslationMemory(_readable(memories.pairs(source, target), text, source, spellings), source, target)


def _spellings(typed: list[tuple[str, str]], read: list[tuple[str, str]]) -> OwnWords | None:
    """Return the terms that were converted, in both scripts, so that they are converted alike under any ending."""
    pairs = [(from_menksoft(one), other) for (one, _), (other, _) in zip(typed, read, strict=True) if one != other]
    pairs = [pair if main_script(pair[0]) == CYRILLIC else (pair[1], pair[0]) for pair in pairs]
    pairs = [pair for pair in pairs if tuple(map(main_script, pair)) == (CYRILLIC, TRADITIONAL)]
    return OwnWords(pairs) if pairs else None


def _readable(
    pairs: list[tuple[str, str]], text: TextFiles, source: str, spellings: OwnWords | None = None
) -> list[tuple[str, str]]:
    """Convert the sources of some pairs as the lines to translate will be, so that the two still match."""
    sources = as_model_reads([own for own, _ in pairs], [text.pipeline.languages[source]] * len(pairs), spellings)
    return [(own, translation) for own, (_, translation) in zip(sources, pairs, strict=True)]
