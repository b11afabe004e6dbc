"""Prepares text with the vocabulary and text settings of an earlier bin folder or model, as they are or extended."""

import functools
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..storage.prepared_folder import PreparedFolder
from ..storage.text_files import TextFiles, TextSettings, words_name
from ..text.pipeline import Language, TextPipeline
from ..text.tokenising.subwords import CONNECTOR, Subwords
from ..text.tokenising.word_list import Words
from .learning import VOCABULARY_SENTENCES, count_words, observed_settings, training_spools
from .segmenter_choice import SegmenterChoice
from .spool import TRAIN, Spool
from .vocabulary import count_chunks
from .vocabulary_extension import extend_vocabulary


@dataclass(frozen=True)
class BorrowedText:
    """The text handling of a new folder, with the counts that it takes over from the lender."""

    lender: TextFiles
    pipeline: TextPipeline
    settings: dict[str, TextSettings]

    @property
    def added_pieces(self) -> list[str]:
        return self.pipeline.subwords.pieces[len(self.lender.pipeline.subwords.pieces) :]

    def summary(self) -> dict[str, int]:
        """Return the numbers of pieces that were kept and added, for the report."""
        characters = sum(len(piece) == 1 for piece in self.added_pieces)
        return {
            "kept": len(self.lender.pipeline.subwords.pieces),
            "added_characters": characters,
            "added_subwords": len(self.added_pieces) - characters,
        }

    def counts(self) -> np.ndarray:
        """Return the lender's counts, with 0 for each added piece: [languages, vocabulary]."""
        return np.pad(self.lender.counts(), ((0, 0), (0, len(self.added_pieces))))

    def source_counts(self) -> np.ndarray:
        """Return those of a public model's subwords. A model folder keeps none, so they start again from 0."""
        if self.pipeline.has_public_subwords and isinstance(self.lender, PreparedFolder):
            return self.lender.source_counts()
        return np.zeros_like(self.counts())


def borrow(lender: TextFiles, bin_folder: Path) -> BorrowedText:
    """Copy the lender's text files to a new bin folder, unchanged."""
    lender.copy_text_files(bin_folder)
    return BorrowedText(lender, lender.pipeline, dict(lender.settings))


def borrow_and_extend(
    lender: TextFiles, spools: Sequence[Spool], bin_folder: Path, size: int | None, seed: int
) -> BorrowedText:
    """Copy them, and add the scripts, words and subwords of the new training text, up to `size` pieces in all."""
    lender.copy_text_files(bin_folder)
    settings, languages = {}, {}
    for code, old in lender.pipeline.languages.items():
        settings[code] = _extended_settings(lender.settings[code], observed_settings(code, spools, SegmenterChoice()))
        words = _extended_words(old.words, count_words(code, spools))
        (bin_folder / words_name(code)).write_bytes(words.to_json())
        languages[code] = settings[code].language(code, old.load_segmenter, functools.partial(_given, words))
    print("extending the vocabulary", file=sys.stderr, flush=True)
    subwords = _extended_subwords(lender, languages, spools, size, seed)
    return BorrowedText(lender, TextPipeline(subwords, languages), settings)


def _given(words: Words) -> Words:
    return words


def _extended_settings(old: TextSettings, new: TextSettings) -> TextSettings:
    """A model that meets traditional script for the first time takes the new text's habits for it."""
    settings = replace(old, scripts=list(dict.fromkeys(old.scripts + new.scripts)))
    if new.source_view and not old.source_view:
        return replace(settings, source_view=True, suffixes=new.suffixes)
    return settings


def _entries(words: Words) -> dict[str, tuple[str, int]]:
    return json.loads(words.to_json())["words"]


def _extended_words(old: Words, new: Words) -> Words:
    """An old word keeps its spelling, since that is the one which the encoder has learned to read."""
    entries = _entries(old)
    for key, (spelling, count) in _entries(new).items():
        kept_spelling, old_count = entries.get(key, (spelling, 0))
        entries[key] = kept_spelling, old_count + count
    return Words(entries, old.rules)


def _extended_subwords(
    lender: TextFiles, languages: dict[str, Language], spools: Sequence[Spool], size: int | None, seed: int
) -> Subwords:
    rng = np.random.default_rng(seed)
    chunks: Counter[str] = Counter()
    known_chunks: Counter[str] = Counter()
    for code, language in languages.items():
        having = training_spools(spools, code)
        total = sum(spool.size(TRAIN) for spool in having)
        for spool in having:
            sentences = spool.sentences(code, spool.sample(min(1.0, VOCABULARY_SENTENCES / total), rng))
            chunks += count_chunks(map(language.units, sentences))[0]
        known_chunks += count_chunks(_known_words(lender.pipeline.languages[code]))[0]
    return extend_vocabulary(lender.pipeline.subwords, chunks, known_chunks, size)


def _known_words(language: Language) -> Iterator[list[str]]:
    """Yield the units of each word in a word list. It keeps no capitals, so a word is given with one and without."""
    for spelling, _ in _entries(language.words).values():
        for form in {spelling, spelling.capitalize()}:
            yield language.units(form, starts_sentence=not form.startswith((" ", CONNECTOR)))
