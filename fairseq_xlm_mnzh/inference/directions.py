"""A direction of translation with its glossary and translation memory, and the choice of one for each line."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..conversion.for_models import output_script_writer, to_model_script
from ..errors import UserError
from ..formats.glossaries import read_glossary, saved_entries
from ..formats.memories import MemoryFiles, MemoryTables
from ..storage.text_files import TextFiles
from ..storage.training_history import Glossaries
from ..text.conversion.own_words import OwnWords
from ..text.corpus_stats import CorpusStats
from ..text.form.casing import Casing
from ..text.menksoft.reading import from_menksoft
from ..text.normalising.suffixes import CONVENTIONS
from ..text.pipeline import Language, TextPipeline
from ..text.scripts import CYRILLIC, TRADITIONAL, main_script
from ..text.terms.glossary import Glossary
from ..text.translation_memory import TranslationMemory
from .languages import DirectionChoice, ModelLanguages, prose_script
from .loading import Model, shared_directions

logger = logging.getLogger(__name__)

_LOANWORD_COUNT = 10  # uses in each language's training text


@dataclass(eq=False)
class Direction:
    """All that the handling of text needs to know for translating from `source` into `target`."""

    pipeline: TextPipeline
    source: str
    target: str
    source_stats: CorpusStats
    target_stats: CorpusStats
    counts: np.ndarray  # [2, vocabulary]: how often the training text of each side used each subword
    casing: Casing
    glossary: Glossary | None
    keeps_literals: bool  # numbers, addresses and placeholders get slots, as the glossary's terms do
    has_aligned_encoder: bool
    suffixes: str  # the convention of translations into traditional script
    written_as: str  # the code of a script into which translations are converted, or ""
    in_output_script: Callable[[str, bool], str]  # of `output_script_writer`
    spellings: OwnWords | None  # the glossary's terms in both scripts, for converting a source into the model's
    translation_memory: TranslationMemory | None = None

    @property
    def source_language(self) -> Language:
        """How the source's text is handled."""
        return self.pipeline.languages[self.source]

    @property
    def target_language(self) -> Language:
        """How the target's text is handled."""
        return self.pipeline.languages[self.target]

    def read_memory(self, memories: MemoryTables) -> None:
        """Read this direction of a translation memory, whose later files overrule the earlier."""
        if memories.paths:
            pairs = _readable(memories.pairs(self.source, self.target), self.source_language, self.spellings)
            self.translation_memory = TranslationMemory(pairs, self.source, self.target)

    def script_fault(self, normalized: str, is_copied: bool = False) -> str:
        """Return the end of a message about a source in a script that the model does not know, or else nothing."""
        known = self.source_language.scripts
        if main_script(normalized) in known or (script := prose_script(normalized)) in (None, *known):
            return ""
        outcome = "It is left as it is." if is_copied else "Its translation will be meaningless."
        return (
            f"in {script} script, but the model was trained on {self.source} in {' and '.join(known)} script. {outcome}"
        )

    def is_loanword(self, word: str) -> bool:
        """Tell whether a foreign word in lower case was common on both sides in training, and so needs no slot."""
        if not (word.islower() and word.isalpha() and len(word) > 2):
            return False
        forms = [self.pipeline.subwords.split(form) for form in (word, f" {word}")]
        pieces = [ids[0] for ids in forms if len(ids) == 1]
        return bool(pieces) and all(
            max(counts[pieces].sum(), language.words.count(word)) >= _LOANWORD_COUNT
            for counts, language in zip(self.counts, (self.source_language, self.target_language), strict=True)
        )


def open_direction(
    text: TextFiles,
    source: str,
    target: str,
    *,
    saved: Glossaries,
    glossary: str | Path | bool,
    suffixes: str | None,
    memories: MemoryTables,
    keeps_literals: bool = True,
    written_as: str = "",
    has_aligned_encoder: bool = False,
) -> Direction:
    """Build a direction from a model's text files and the user's choices.

    `glossary` is True for the `saved` glossaries, False for none, or a file to read in their place. `memories` holds
    the pairs of a translation memory. The other arguments are fields of `Direction`.
    """
    pipeline, stats = text.pipeline, [text.corpus_stats(source), text.corpus_stats(target)]
    knows_slots = all(own.slots for own in stats)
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
    counts = text.counts()[[text.language_index(source), text.language_index(target)]]
    if has_aligned_encoder:
        stats = [own.when_aligned(pipeline.subwords.pieces, row) for own, row in zip(stats, counts, strict=True)]
    terms = _readable(entries, pipeline.languages[source])
    direction = Direction(
        pipeline,
        source,
        target,
        source_stats=stats[0],
        target_stats=stats[1],
        counts=counts,
        casing=Casing(pipeline.subwords, counts[0], stats[0].capitals),
        glossary=Glossary(terms, pipeline.languages[source]) if entries else None,
        keeps_literals=keeps_literals and knows_slots,
        has_aligned_encoder=has_aligned_encoder,
        suffixes=suffixes or pipeline.languages[target].suffixes,
        written_as=written_as,
        in_output_script=output_script_writer(pipeline.languages[target], written_as),
        spellings=_spellings(entries, terms),
    )
    direction.read_memory(memories)
    return direction


def _spellings(typed: list[tuple[str, str]], read: list[tuple[str, str]]) -> OwnWords | None:
    """Return the terms that were converted, in both scripts, so that they are converted alike under any ending."""
    pairs = [(from_menksoft(one), other) for (one, _), (other, _) in zip(typed, read, strict=True) if one != other]
    pairs = [pair if main_script(pair[0]) == CYRILLIC else (pair[1], pair[0]) for pair in pairs]
    pairs = [pair for pair in pairs if tuple(map(main_script, pair)) == (CYRILLIC, TRADITIONAL)]
    return OwnWords(pairs) if pairs else None


def _readable(pairs: list[tuple[str, str]], source: Language, words: OwnWords | None = None) -> list[tuple[str, str]]:
    """Convert the sources of some pairs as the lines to translate will be, so that the two still match."""
    sources = to_model_script([own for own, _ in pairs], [source] * len(pairs), words)
    return [(own, translation) for own, (_, translation) in zip(sources, pairs, strict=True)]


class Router(ModelLanguages):
    """Finds each text's direction, and opens it when it is first needed. `Translator.load` describes the arguments."""

    def __init__(self, models: Sequence[Model], glossary: str | Path | bool, suffixes: str | None, tm: MemoryFiles):
        if suffixes not in (None, *CONVENTIONS):
            raise UserError(f"There is no suffix convention '{suffixes}'. Use {', '.join(CONVENTIONS)}.")
        super().__init__(models[0].text.pipeline.languages, shared_directions(models))
        self._model, self._glossary, self.suffixes = models[0], glossary, suffixes
        self._saved_glossaries = list(models[0].glossaries)
        for member in models[1:]:
            self._saved_glossaries += [own for own in member.glossaries if own not in self._saved_glossaries]
        self._opened: dict[tuple[str, str, str | None, str], Direction] = {}
        self.memory_files = MemoryTables(tm, self._model.text.languages)
        if tm or not isinstance(glossary, bool):  # A bad file is refused before any text.
            self.first_direction(DirectionChoice(dict(self.directions[:1])))

    def route(self, text: str, choice: DirectionChoice) -> Direction | None:
        """Return a text's direction, or None if its script is that of no source language in the `choice`."""
        if len(choice.target_of) == 1 or not text.strip():
            return self.first_direction(choice)
        source = self.detect(text)
        return self._direction(source, choice) if source in choice.target_of else None

    def first_direction(self, choice: DirectionChoice) -> Direction:
        """Return the first of the directions that a choice leaves open."""
        return self._direction(next(iter(choice.target_of)), choice)

    def reload_changed_memories(self) -> None:
        """Read the translation memory again if a file of it has changed, so that a correction holds at once."""
        if self.memory_files.refresh():
            for direction in self._opened.values():
                direction.read_memory(self.memory_files)

    def _direction(self, source: str, choice: DirectionChoice) -> Direction:
        target, suffixes = choice.target_of[source], choice.suffixes or self.suffixes
        key = source, target, suffixes, choice.written_as
        if key not in self._opened:
            self._opened[key] = open_direction(
                self._model.text,
                source,
                target,
                saved=self._saved_glossaries,
                glossary=self._glossary,
                suffixes=suffixes,
                memories=self.memory_files,
                written_as=choice.written_as,
                has_aligned_encoder=self._model.record.aligned_encoder is not None,
            )
        return self._opened[key]
