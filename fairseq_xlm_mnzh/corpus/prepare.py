"""The stages from users' files to a prepared folder."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..files import replacing_entries
from ..text.pipeline import TextPipeline
from ..text.subwords import Subwords
from . import vocabulary
from .folder import MANIFEST
from .report import Report, build_report
from .sources import Source, monolingual_source, parallel_source
from .splitting import assign_splits
from .spool import TEST, TRAIN, VALID, Spool
from .writing import write_folder

VOCABULARY_SENTENCES = 300_000  # of each language; more costs time and memory, and changes few pieces
_OUTPUTS = ["text", "report.json", "bin"]


@dataclass(frozen=True)
class PrepareOptions:
    languages: list[str]
    out: Path
    train: Sequence[str] = ()
    valid: Sequence[str] = ()
    test: Sequence[str] = ()
    mono: Sequence[str] = ()
    vocab_size: int | None = None
    alpha: float = 0.5
    seed: int = 1


def prepare(options: PrepareOptions) -> Report:
    """Write text/, bin/ and report.json under `options.out`. On any failure, what was there stays."""
    sources = _sources(options)
    _check(options, sources)
    with replacing_entries(options.out, _OUTPUTS) as scratch:
        spools = [Spool(name, source, split, scratch) for name, source, split in sources]
        assign_splits(spools, options.seed)
        print("learning the vocabulary", file=sys.stderr, flush=True)
        pipeline = TextPipeline(_learn_subwords(spools, options))
        write_folder(scratch, spools, options.languages, pipeline)
        report = build_report(spools, scratch / "bin")
        (scratch / "report.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report


def _sources(options: PrepareOptions) -> list[tuple[str, Source, int]]:
    kinds = [
        ("pairs", options.train, parallel_source, TRAIN),
        ("valid", options.valid, parallel_source, VALID),
        ("test", options.test, parallel_source, TEST),
        ("mono", options.mono, monolingual_source, TRAIN),
    ]
    return [
        (f"{kind}-{number}", find(argument, options.languages), split)
        for kind, arguments, find, split in kinds
        for number, argument in enumerate(arguments, 1)
    ]


def _check(options: PrepareOptions, sources: list[tuple[str, Source, int]]) -> None:
    if options.vocab_size is not None and options.vocab_size < vocabulary.SMALLEST_SIZE:
        raise UserError(
            f"--vocab-size {options.vocab_size} is too small: bytes and reserved symbols take "
            f"{vocabulary.FIXED_PIECES} pieces. Give at least {vocabulary.SMALLEST_SIZE}."
        )
    if not 0 <= options.alpha <= 1 or options.seed < 0:
        raise UserError("--alpha must lie between 0 and 1, and --seed must not be negative.")
    for language in options.languages:
        if not any(split == TRAIN and language in source.languages for _, source, split in sources):
            raise UserError(
                f"There is no training text in {language}. "
                f"Give --train FILE or --mono {language}=FILE, or take it out of --langs."
            )
    ours = (options.out / "bin" / MANIFEST).exists() or (options.out / ".partial").exists()
    for output in (options.out / name for name in _OUTPUTS):
        holds_input = any(p.resolve().is_relative_to(output.resolve()) for _, s, _ in sources for p in s.paths)
        if holds_input or (os.path.lexists(output) and not ours):
            raise UserError(f"{output} holds other files and would be replaced. Choose another --out.")


def _learn_subwords(spools: list[Spool], options: PrepareOptions) -> Subwords:
    rng = np.random.default_rng(options.seed)
    having = {code: [spool for spool in spools if code in spool.languages] for code in options.languages}
    sizes = {code: sum(spool.size(TRAIN) for spool in having[code]) for code in options.languages}
    characters = 0.0

    def sample(language: str) -> Iterator[str]:
        nonlocal characters
        share = min(1.0, VOCABULARY_SENTENCES / sizes[language])
        for spool in having[language]:
            for _, text in spool.sentences(language, (spool.splits == TRAIN) & (rng.random(len(spool)) < share)):
                characters += len(text) / share
                yield text

    chunks = vocabulary.weighted_chunks({code: sample(code) for code in sizes}, sizes, options.alpha)
    return vocabulary.learn_vocabulary(chunks, options.vocab_size, round(characters))
