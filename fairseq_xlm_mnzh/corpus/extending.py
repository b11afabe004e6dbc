"""Extends the text settings, word lists and vocabulary of an earlier folder or model, for --extend-vocabulary."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..storage.text_files import TextFiles, TextSettings, words_name
from ..text.pipeline import Language, TextPipeline
from ..text.tokenising.subwords import CONNECTOR, Subwords
from ..text.tokenising.word_list import Words
from .learning import count_words, observed_settings, vocabulary_sample
from .segmenter_choice import SegmenterChoice
from .staged_corpus import StagedCorpus
from .vocabulary import count_chunks
from .vocabulary_extension import extend_vocabulary


def extend_text_files(
    base: TextFiles, corpora: Sequence[StagedCorpus], bin_folder: Path, size: int | None, seed: int
) -> tuple[TextPipeline, dict[str, TextSettings]]:
    """Add the scripts, words and subwords of the training text to those of `base`, up to `size` pieces in all."""
    settings, languages = {}, {}
    for code, old in base.pipeline.languages.items():
        settings[code] = _extended_settings(base.settings[code], observed_settings(code, corpora, SegmenterChoice()))
        languages[code] = _with_words(settings[code], old, count_words(code, corpora))
        (bin_folder / words_name(code)).write_bytes(languages[code].words.to_json())
    print("extending the vocabulary", file=sys.stderr, flush=True)
    return TextPipeline(_extended_subwords(base, languages, corpora, size, seed), languages), settings


def _extended_settings(old: TextSettings, new: TextSettings) -> TextSettings:
    """Add the new scripts. A model that first meets traditional script takes the new text's suffix convention."""
    settings = replace(old, scripts=list(dict.fromkeys(old.scripts + new.scripts)))
    if new.source_view and not old.source_view:
        return replace(settings, source_view=True, suffixes=new.suffixes)
    return settings


def _with_words(settings: TextSettings, old: Language, new: Words) -> Language:
    """Return a language with more words. An old word keeps its spelling, which the encoder has learned to read."""
    entries = dict(old.words.entries)
    for key, (spelling, count) in new.entries.items():
        kept_spelling, old_count = entries.get(key, (spelling, 0))
        entries[key] = kept_spelling, old_count + count
    return settings.language(old.code, old.load_segmenter, lambda: Words(entries, old.words.rules))


def _extended_subwords(
    base: TextFiles, languages: dict[str, Language], corpora: Sequence[StagedCorpus], size: int | None, seed: int
) -> Subwords:
    rng = np.random.default_rng(seed)
    chunks: Counter[str] = Counter()
    known_chunks: Counter[str] = Counter()
    for code, language in languages.items():
        chunks += count_chunks(map(language.units, vocabulary_sample(corpora, code, rng)))[0]
        known_chunks += count_chunks(_known_words(base.pipeline.languages[code]))[0]
    return extend_vocabulary(base.pipeline.subwords, chunks, known_chunks, size)


def _known_words(language: Language) -> Iterator[list[str]]:
    """Yield the units of each word in a word list. It keeps no capitals, so a word is given with one and without."""
    for spelling, _ in language.words.entries.values():
        for form in {spelling, spelling.capitalize()}:
            yield language.units(form, starts_sentence=not form.startswith((" ", CONNECTOR)))
