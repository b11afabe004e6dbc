"""Learns each language's settings and word list, and the one vocabulary, from the training text."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..progress import shown
from ..storage.text_files import TextSettings, segmenter_name, words_name
from ..text.languages import is_chinese
from ..text.normalising.rules import LATEST_RULES
from ..text.pipeline import Language
from ..text.scripts import CYRILLIC, TRADITIONAL
from ..text.tokenising.public_subwords import JointSubwords
from ..text.tokenising.segmenters import load_segmenter
from ..text.tokenising.subwords import Subwords
from ..text.tokenising.word_list import Words, spellings_in
from . import vocabulary
from .cleaning import is_own_script
from .public_vocabulary import PublicVocabulary
from .segmenter_choice import SegmenterChoice
from .staged_corpus import TRAIN, StagedCorpus

VOCABULARY_SENTENCES = 300_000  # of each language; more costs time and memory, and changes few pieces
LEAST_SCRIPT_SHARE = 0.02  # of a language's lines; a model learns nothing of a rarer script


def training_corpora(corpora: Sequence[StagedCorpus], language: str) -> list[StagedCorpus]:
    """Return the corpora that hold training text in a language."""
    return [corpus for corpus in corpora if language in corpus.languages and corpus.size(TRAIN)]


def training_size(corpora: Sequence[StagedCorpus], language: str) -> int:
    """Return the number of a language's training sentences."""
    return sum(corpus.size(TRAIN) for corpus in training_corpora(corpora, language))


def vocabulary_sample(corpora: Sequence[StagedCorpus], language: str, rng: np.random.Generator) -> Iterator[str]:
    """Yield about `VOCABULARY_SENTENCES` of a language's training sentences, or all if it has fewer."""
    total = training_size(corpora, language)
    for corpus in training_corpora(corpora, language):
        yield from corpus.sentences(language, corpus.sample(VOCABULARY_SENTENCES / total, rng))


def learn_language(
    code: str, corpora: Sequence[StagedCorpus], segmenter: SegmenterChoice, bin_folder: Path
) -> tuple[Language, TextSettings]:
    """Work out a language's settings, and write the files that go with them."""
    segmenter = segmenter.for_size(training_size(corpora, code))
    settings = observed_settings(code, corpora, segmenter)
    words = count_words(code, corpora)
    (bin_folder / words_name(code)).write_bytes(words.to_json())
    segmenter_path = bin_folder / segmenter_name(code)
    if segmenter.content:
        segmenter_path.write_bytes(segmenter.content)
    language = settings.language(code, functools.partial(load_segmenter, segmenter.kind, segmenter_path), lambda: words)
    return language, settings


def observed_settings(code: str, corpora: Sequence[StagedCorpus], segmenter: SegmenterChoice) -> TextSettings:
    """Return the settings that suit the scripts and the suffix convention of a language's training text."""
    having = training_corpora(corpora, code)
    lines = sum((corpus.stats[code].scripts for corpus in having), Counter[str]())
    conventions = sum((corpus.stats[code].conventions for corpus in having), Counter[str]())
    common = [script for script, count in lines.most_common() if count >= LEAST_SCRIPT_SHARE * lines.total()]
    own = [script for script in common if is_own_script(code, script)]
    if {CYRILLIC, TRADITIONAL} <= set(own):
        rarer = max((CYRILLIC, TRADITIONAL), key=own.index)
        origin = max(having, key=lambda corpus: corpus.stats[code].scripts[rarer]).source.name
        raise UserError(
            f"The training text of {code} is mostly not in {rarer} script, but {lines[rarer]:,} lines are, above all "
            f"in {origin}. A model would write either by chance. Give --script cyrillic or --script traditional to "
            "convert, or make them two languages, as in --langs mn_Mong,mn_Cyrl,zh."
        )
    return TextSettings(
        source_view=lines[TRADITIONAL] > 0 and is_own_script(code, TRADITIONAL),
        scripts=own or common,
        suffixes=max(conventions, key=conventions.__getitem__, default="nnbsp"),
        segmenter=segmenter.kind,
        segmenter_hash=segmenter.fingerprint,
        rules_version=_rules_version(code, corpora),
    )


def _rules_version(code: str, corpora: Sequence[StagedCorpus]) -> int:
    """Return the version of the text rules by which the corpora were normalised."""
    return next((corpus.stats[code].rules for corpus in corpora if code in corpus.languages), LATEST_RULES)


def count_words(code: str, corpora: Sequence[StagedCorpus]) -> Words:
    """Return the word list of a language's training text. That of Chinese is empty."""
    rules = _rules_version(code, corpora)
    if is_chinese(code):
        return Words({}, rules)
    spellings: Counter[str] = Counter()
    for corpus in training_corpora(corpora, code):
        label = f"counting words in {corpus.source.name} ({code})"
        for text in shown(corpus.sentences(code, corpus.splits == TRAIN), label, corpus.size(TRAIN)):
            spellings.update(spellings_in(text, rules))
    return Words.from_spellings(spellings, rules)


def learn_subwords(
    corpora: Sequence[StagedCorpus],
    languages: dict[str, Language],
    size: int | None,
    alpha: float,
    seed: int,
    published: PublicVocabulary | None = None,
) -> Subwords:
    """Learn the vocabulary from a sample of the training text.

    Args:
        corpora: The corpora, split already.
        languages: The text handling of each language, by its code.
        size: The most pieces, or None for as many as suit the text.
        alpha: A language weighs as its share of the sentences to this power.
        seed: Chooses the sample.
        published: A public model's vocabulary, whose useful pieces are added for its encoder.
    """
    rng = np.random.default_rng(seed)
    sizes = {code: training_size(corpora, code) for code in languages}
    characters = 0.0  # an estimate for the whole training text

    def units(code: str) -> Iterator[list[str]]:
        nonlocal characters
        for text in vocabulary_sample(corpora, code, rng):
            characters += len(text) / min(1.0, VOCABULARY_SENTENCES / sizes[code])
            yield languages[code].units(text)

    chunks = vocabulary.weighted_chunks({code: units(code) for code in sizes}, sizes, alpha)
    subwords = vocabulary.learn_vocabulary(chunks, size, round(characters))
    if published is None:
        return subwords
    sources = (languages[code].source_view(text) for code in sizes for text in vocabulary_sample(corpora, code, rng))
    return JointSubwords(
        subwords.model, published.trimmed(shown(sources, f"trimming the vocabulary of {published.name}"))
    )
