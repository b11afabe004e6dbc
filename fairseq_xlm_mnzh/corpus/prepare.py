"""Runs the stages of mnzh prepare, from users' files to a prepared folder."""

import itertools
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..formats.both_scripts import sources_by_script
from ..formats.glossaries import glossary_source
from ..formats.labelled import labelled_sources
from ..formats.sources import CorpusSource, ReadingOptions, monolingual_source, parallel_source
from ..storage.checksums import file_sha256
from ..storage.locations import open_text_files
from ..storage.outputs import output_entries
from ..storage.prepared_folder import (
    GLOSSARY,
    HISTORY,
    LABELLED,
    SECOND,
    SOURCE_COUNTS,
    TEXT,
    PreparedFolder,
    PreparedManifest,
)
from ..storage.text_files import COUNTS, TextFiles, TextSettings, words_name
from ..text.corpus_stats import CorpusStats
from ..text.normalising.rules import LATEST_RULES
from ..text.pipeline import TextPipeline
from . import cleaning, slot_examples, vocabulary
from .cleaning import Cleaner
from .dropped import write_dropped
from .extending import extend_text_files
from .folder_writer import FolderWriter
from .learning import learn_language, learn_subwords
from .pair_filter import PairFilter
from .public_vocabulary import PublicVocabulary, is_public_model
from .report import Report, build_report
from .script_conversion import Conversion, respell_menksoft
from .segmenter_choice import SegmenterChoice, choose_segmenters
from .split_history import SplitHistory
from .splitting import assign_splits, drop_duplicates
from .staged_corpus import TEST, TRAIN, VALID, StagedCorpus

OUTPUTS = ["text", "dropped.tsv", "report.json", "bin"]  # the entries of --out


@dataclass(frozen=True)
class PrepareOptions:
    """The options of mnzh prepare, whose help describes each."""

    languages: list[str]
    out: Path
    train: Sequence[str] = ()
    valid: Sequence[str] = ()
    test: Sequence[str] = ()
    mono: Sequence[str] = ()
    glossary: Sequence[str] = ()
    encoding: str | None = None
    labels: str = "label"
    keep: Sequence[str] = ()
    max_ratio: float = cleaning.MOST_RATIO
    segmenter: Sequence[str] = ()
    slot_share: float = 0.2
    vocab_size: int | None = None
    alpha: float = 0.5
    seed: int = 1
    vocabulary: str | None = None
    labelled_train: Sequence[str] = ()
    labelled_valid: Sequence[str] = ()
    labelled_test: Sequence[str] = ()
    extend_vocabulary: bool = False


def prepare(
    options: PrepareOptions, conversion: Conversion | None = None, pair_filter: PairFilter | None = None
) -> Report:
    """Write text/, bin/, dropped.tsv and report.json under `options.out`. On any failure, what was there stays."""
    _check_numbers(options)
    sources = _sources(options)
    if conversion is not None:
        for given in sources:
            conversion.apply(given.source)
    _check_sources(options, sources)
    segmenters = choose_segmenters(options.segmenter, options.languages, options.encoding)
    base = _base_vocabulary(options)
    is_public = options.vocabulary is not None and base is None
    public = PublicVocabulary(str(options.vocabulary)) if is_public else None
    # The folder of --vocabulary may be the one that is replaced, since all that is needed of it is copied first.
    inputs = [path for given in sources for path in given.source.paths]
    with output_entries(options.out, OUTPUTS, inputs) as scratch:
        (bin_folder := scratch / "bin").mkdir()
        corpora = _clean_and_split(sources, options, scratch, base, pair_filter)
        if base is None:
            pipeline, settings = _learned_text(corpora, segmenters, public, options, bin_folder)
        else:
            base.copy_text_files(bin_folder)
            pipeline, settings = base.pipeline, dict(base.settings)
            if options.extend_vocabulary:
                pipeline, settings = extend_text_files(base, corpora, bin_folder, options.vocab_size, options.seed)

        writer = FolderWriter(scratch, pipeline, base)
        for corpus in corpora:
            writer.add(corpus)
        _add_slot_examples(writer, [corpus for corpus in corpora if corpus.kind == TEXT], options)
        writer.finish()
        settings = {code: own.with_stats(_corpus_stats(code, writer, base, options)) for code, own in settings.items()}
        vouched = [COUNTS, SOURCE_COUNTS, HISTORY, *map(words_name, options.languages)]
        checksums = {name: file_sha256(bin_folder / name) for name in vouched if (bin_folder / name).exists()}
        PreparedManifest(options.languages, pipeline.subwords.fingerprint, settings, writer.stored, checksums).save(
            bin_folder
        )

        write_dropped(scratch / "dropped.tsv", corpora)
        report = build_report(corpora, writer.lengths, bin_folder, base)
        (scratch / "report.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report


def _corpus_stats(code: str, writer: FolderWriter, base: TextFiles | None, options: PrepareOptions) -> CorpusStats:
    """Return a language's statistics. A model that continues another keeps what that learned of slots and lengths.

    With an unchanged vocabulary, the checkpoints of `base` work with the new folder too, and must translate as before.
    """
    own = writer.corpus_stats(code, slots=options.slot_share > 0)
    if base is None:
        return own or CorpusStats()
    earlier = base.corpus_stats(code)
    if own is None:
        return earlier
    longest, slots = max(own.long_subwords, earlier.long_subwords), own.slots or earlier.slots
    return replace(own if options.extend_vocabulary else earlier, long_subwords=longest, slots=slots)


def _learned_text(
    corpora: list[StagedCorpus],
    segmenters: dict[str, SegmenterChoice],
    public: PublicVocabulary | None,
    options: PrepareOptions,
    bin_folder: Path,
) -> tuple[TextPipeline, dict[str, TextSettings]]:
    languages, settings = {}, {}
    for code in options.languages:
        languages[code], settings[code] = learn_language(code, corpora, segmenters[code], bin_folder)
    print("learning the vocabulary", file=sys.stderr, flush=True)
    subwords = learn_subwords(corpora, languages, options.vocab_size, options.alpha, options.seed, public)
    return TextPipeline(subwords, languages), settings


class _NamedSource(NamedTuple):
    """A source, with its name in the prepared folder, the split for which it was given, and its kind of corpus."""

    name: str
    source: CorpusSource
    split: int
    kind: str


def _sources(options: PrepareOptions) -> list[_NamedSource]:
    kinds = [
        ("pairs", options.train, parallel_source, TRAIN),
        ("valid", options.valid, parallel_source, VALID),
        ("test", options.test, parallel_source, TEST),
        ("mono", options.mono, monolingual_source, TRAIN),
        (GLOSSARY, options.glossary, glossary_source, TRAIN),
    ]
    reading = ReadingOptions(options.languages, options.encoding, options.labels)
    given = [
        _NamedSource(f"{name}-{number}", source, split, GLOSSARY if name == GLOSSARY else TEXT)
        for name, arguments, find, split in kinds
        for number, source in enumerate(sources_by_script(arguments, find, reading), 1)
    ]
    labelled = {TRAIN: options.labelled_train, VALID: options.labelled_valid, TEST: options.labelled_test}
    labelled_files = [(split, argument) for split, arguments in labelled.items() for argument in arguments]
    for number, (split, argument) in enumerate(labelled_files, 1):
        first, *others = labelled_sources(argument, reading)
        given.append(_NamedSource(f"{LABELLED}-{number}", first, split, LABELLED))
        given += [_NamedSource(f"{LABELLED}-{number}-second", second, split, SECOND) for second in others]
    return given


def _base_vocabulary(options: PrepareOptions) -> TextFiles | None:
    """Open the folder or model of ours that --vocabulary names, if any, and refuse the options that contradict it."""
    if options.vocabulary is None or is_public_model(options.vocabulary):
        if options.extend_vocabulary:
            raise UserError(
                "--extend-vocabulary adds to the vocabulary of one of our models or bin folders. "
                "Name that with --vocabulary, or leave the option out."
            )
        return None
    base = open_text_files(options.vocabulary)
    if options.languages != base.languages:
        raise UserError(
            f"--vocabulary {options.vocabulary} brings its own languages, in their order. "
            f"Give --langs {','.join(base.languages)}."
        )
    if options.segmenter:
        raise UserError(f"--vocabulary {options.vocabulary} brings its own segmenters. Give no --segmenter.")
    _check_extension(options, base)
    return base


def _check_extension(options: PrepareOptions, base: TextFiles) -> None:
    name, size = options.vocabulary, len(base.pipeline.subwords.pieces)
    if options.extend_vocabulary and base.pipeline.has_public_subwords:
        raise UserError(
            f"--vocabulary {name} ends with a public model's subwords, whose ids new pieces would move. "
            "Leave out --extend-vocabulary: a character without a piece is written as bytes."
        )
    if options.vocab_size and not options.extend_vocabulary:
        raise UserError(f"--vocabulary {name} brings its own size. Give no --vocab-size, or add --extend-vocabulary.")
    if options.vocab_size and options.vocab_size < size:
        raise UserError(f"--vocabulary {name} has {size:,} pieces already. Give a --vocab-size of at least that.")


def _check_numbers(options: PrepareOptions) -> None:
    if options.vocab_size is not None and options.vocab_size < vocabulary.SMALLEST_SIZE:
        raise UserError(
            f"--vocab-size {options.vocab_size} is too small: bytes and reserved symbols take "
            f"{vocabulary.FIXED_PIECES} pieces. Give at least {vocabulary.SMALLEST_SIZE}."
        )
    if options.vocab_size is not None and options.vocab_size > vocabulary.LARGEST_SIZE:
        raise UserError(f"--vocab-size {options.vocab_size} is too large. Give at most {vocabulary.LARGEST_SIZE:,}.")
    if not (0 <= options.alpha <= 1 and 0 <= options.slot_share <= 1):
        raise UserError("--alpha and --slot-share must lie between 0 and 1.")
    if options.seed < 0 or not options.max_ratio > 1:
        raise UserError("--seed must not be negative, and --max-ratio must be above 1.")


def _check_sources(options: PrepareOptions, sources: list[_NamedSource]) -> None:
    training = [given.source for given in sources if given.split == TRAIN and given.kind == TEXT]
    # Labelled text can do with an earlier folder's vocabulary, and no other text.
    has_vocabulary = (
        options.labelled_train and options.vocabulary is not None and not is_public_model(options.vocabulary)
    )
    if has_vocabulary:
        return
    for language in options.languages:
        if not any(language in source.languages for source in training):
            raise UserError(
                f"There is no training text in {language}. "
                f"Give --train FILE or --mono {language}=FILE, or take it out of --langs."
            )


def _clean_and_split(
    sources: list[_NamedSource],
    options: PrepareOptions,
    scratch: Path,
    base: TextFiles | None,
    pair_filter: PairFilter | None,
) -> list[StagedCorpus]:
    """Read and clean the sources, assign each row its split, and write the history of that in bin/."""
    history = SplitHistory.of_folder(base) if isinstance(base, PreparedFolder) else SplitHistory()
    rules = base.rules_version if base else LATEST_RULES
    cleaner = Cleaner(options.keep, options.max_ratio, rules)
    # A term may be an abbreviation, or a name that stays in Latin letters.
    lenient = replace(cleaner, keep=cleaning.OPTIONAL_REASONS)
    everything: list[StagedCorpus] = []
    # A file with both Mongolian scripts comes as several sources, of which one with a usable row is enough.
    for _, parts in itertools.groupby(sources, lambda given: (given.source.paths, given.split, given.kind)):
        own = [
            StagedCorpus(name, source, split, scratch, cleaner if kind == TEXT else lenient, kind)
            for name, source, split, kind in parts
        ]
        if not any(corpus.has_usable_rows for corpus in own):
            raise own[0].unusable()
        everything += own
    _check_usable_text(everything, options)
    corpora = [corpus for corpus in everything if corpus.kind == TEXT]
    glossaries = [corpus for corpus in everything if corpus.kind == GLOSSARY]
    labelled = [sentences for sentences in _datasets(everything) if sentences[0].kind == LABELLED]
    if cleaning.DUPLICATE not in options.keep:
        drop_duplicates(corpora + glossaries)
    if pair_filter is not None:
        for corpus in corpora:
            pair_filter.apply(corpus)
        _check_usable_text(everything, options, "or lower --least-score")
    heeded = history.without_held_out() if cleaning.HELD_OUT_BEFORE in options.keep else history
    assign_splits(corpora, options.seed, glossaries, labelled, heeded)
    for code in options.languages:
        respell_menksoft(everything, code, rules, base.pipeline.languages[code] if base else None)
    history.followed_by(SplitHistory.of_datasets(_datasets(everything))).save(scratch / "bin", rules)
    return everything


def _check_usable_text(corpora: list[StagedCorpus], options: PrepareOptions, remedy: str = "") -> None:
    for language in options.languages:
        having = [s for s in corpora if s.given_split == TRAIN and s.kind == TEXT and language in s.languages]
        if having and not any(corpus.has_usable_rows for corpus in having):
            raise UserError(
                f"No training row in {language} is usable. Check {having[0].source.name}, "
                f"{remedy or f'or take {language} out of --langs'}."
            )


def _datasets(corpora: list[StagedCorpus]) -> list[list[StagedCorpus]]:
    """Return each corpus alone, or with the one that holds the second sentences of its examples."""
    datasets: list[list[StagedCorpus]] = []
    for corpus in corpora:
        if corpus.kind == SECOND:
            datasets[-1].append(corpus)
        else:
            datasets.append([corpus])
    return datasets


def _add_slot_examples(writer: FolderWriter, corpora: list[StagedCorpus], options: PrepareOptions) -> None:
    rng = np.random.default_rng(options.seed)
    for number, codes in enumerate(itertools.combinations(options.languages, 2), 1):
        having = [corpus for corpus in corpora if set(codes) <= set(corpus.languages) and corpus.size(TRAIN)]
        total = sum(corpus.size(TRAIN) for corpus in having)
        if not (most := int(options.slot_share * total)):
            continue
        print(f"making examples of slots ({', '.join(codes)})", file=sys.stderr, flush=True)
        pairs: list[tuple[str, str]] = []
        for corpus in having:
            chosen = corpus.sample(slot_examples.MOST_PAIRS / total, rng)
            pairs += zip(corpus.sentences(codes[0], chosen), corpus.sentences(codes[1], chosen), strict=True)
        languages = writer.pipeline.languages
        if examples := slot_examples.slot_examples(pairs, (languages[codes[0]], languages[codes[1]]), most, rng):
            writer.add_slot_examples(f"slots-{number}", codes, examples)
