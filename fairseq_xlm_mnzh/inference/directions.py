"""Building a direction of translation from a model's text files and the user's choices."""

from pathlib import Path

from ..formats.glossaries import read_glossary, saved_entries
from ..storage.text_files import TextFiles
from ..storage.training_history import Glossaries
from ..text.direction import Direction
from ..text.terms.glossary import Glossary


def open_direction(
    text: TextFiles,
    source: str,
    target: str,
    *,
    saved: Glossaries,
    glossary: str | Path | bool,
    suffixes: str | None,
    keeps_literals: bool = True,
) -> Direction:
    """Build the direction from `source` to `target`.

    `glossary` is True for the `saved` glossaries, False for none, or a file to read in their place. The other
    arguments are those of `Direction`.
    """
    if isinstance(glossary, bool):
        entries = saved_entries(saved if glossary else [], source, target)
    else:
        entries = read_glossary(str(glossary), text.languages, source, target)
    terms = Glossary(entries, text.pipeline.languages[source]) if entries else None
    return Direction(text.pipeline, source, target, terms, keeps_literals, suffixes)
