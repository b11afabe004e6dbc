"""Brings Mongolian that came in another script, or in Menksoft's encoding, into the spelling of the rest."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..formats.entries import CorpusEntry
from ..formats.sources import CorpusSource
from ..text.conversion.pieces import prose_of
from ..text.menksoft.reading import has_menksoft
from ..text.normalising.traditional import MENKSOFT_NAME
from ..text.pipeline import Language
from ..text.scripts import CYRILLIC, TRADITIONAL, main_script
from ..text.tokenising.word_list import Words, spellings_in
from .staged_corpus import TRAIN, StagedCorpus

LANGUAGE = "mn"  # the code that stands for either script
_ROWS_AT_ONCE = 2000


class Conversion(NamedTuple):
    """The script that all Mongolian is to be in, and a function that writes texts in it."""

    script: str
    convert: Callable[[list[str]], list[str]]

    def apply(self, source: CorpusSource) -> None:
        """Make a source yield its Mongolian in this script, and count the rows that were not."""
        if LANGUAGE in source.languages:
            source.entries = self._converted(source.entries, source)

    def _converted(self, entries: Iterator[CorpusEntry], source: CorpusSource) -> Iterator[CorpusEntry]:
        column, other = source.languages.index(LANGUAGE), CYRILLIC if self.script == TRADITIONAL else TRADITIONAL
        while chunk := list(itertools.islice(entries, _ROWS_AT_ONCE)):
            chosen = [
                entry for entry in chunk if not entry.fault and main_script(prose_of(entry.texts[column])) == other
            ]
            if chosen:
                for entry, text in zip(chosen, self.convert([entry.texts[column] for entry in chosen]), strict=True):
                    entry.texts[column] = text
                source.notes[f"rows converted from {other} script"] += len(chosen)
                source.is_converted = True
            yield from chunk


def respell_menksoft(corpora: Sequence[StagedCorpus], language: str, rules: int, earlier: Language | None) -> None:
    """Give each word that came from Menksoft's glyphs the spelling that Unicode text has for its shape, if any.

    The spellings are those of the other training rows, or of the `earlier` model whose vocabulary is used again.
    """
    own = [corpus for corpus in corpora if language in corpus.languages]
    if not any(corpus.stats[language].repairs[MENKSOFT_NAME] for corpus in own):
        return
    masks = [_rows_in_menksoft(corpus) for corpus in own]
    counts: Counter[str] = Counter()
    for corpus, mask in zip(own, masks, strict=True):
        for sentence in corpus.sentences(language, (corpus.splits == TRAIN) & ~mask):
            counts.update(spellings_in(sentence, rules))
    for words in filter(None, [Words.from_spellings(counts, rules), earlier and earlier.words]):
        for corpus, mask in zip(own, masks, strict=True):
            corpus.respell(language, mask, words.source_view)


def _rows_in_menksoft(corpus: StagedCorpus) -> np.ndarray:
    rows = corpus.originals(np.ones(len(corpus), dtype=bool))
    return np.fromiter((any(map(has_menksoft, texts)) for texts in rows), dtype=bool, count=len(corpus))
