"""Trains and measures a KyTea segmenter, since KyTea comes without a model."""

import itertools
import re
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..formats.plain_text import STANDARD_INPUT, display_name, read_lines
from ..formats.sources import ReadingOptions, monolingual_source
from ..progress import shown
from ..storage.outputs import Inputs, output_file
from ..text.normalising.keys import text_key
from ..text.normalising.normalize import normalize
from ..text.normalising.suffixes import FINAL_VOWEL, NNBSP
from ..text.scripts import HAN, has_script
from ..text.tokenising import segmenters
from ..text.tokenising.segmenters import LETTER_RUN, Kytea
from . import kytea_trainer

MOST_EXAMPLES = 300_000
HELD_OUT_EVERY = 10  # one stem in so many is held out
BOUNDARY = "|"

Example = tuple[str, ...]  # a word, or a run of Chinese, in its units


@dataclass(frozen=True)
class Evaluation:
    """How well a segmenter finds the boundaries inside held-out examples, whose stems its training never had."""

    trained_on: int
    held_out: int
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        if self.precision + self.recall == 0:
            return 0.0
        return 2 * self.precision * self.recall / (self.precision + self.recall)


def segmented_examples(path: Path, language: str, encoding: str | None) -> Iterator[Example]:
    """Yield the examples in a file of segmented text. Bars part its units if it has any, and otherwise spaces do."""
    if str(path) == STANDARD_INPUT or path.is_fifo() or path.is_char_device():
        raise UserError(f"{display_name(path)} can be read only once, and --segmented is read twice. Give a file.")
    has_bars = any(BOUNDARY in line for line in read_lines(path, encoding))
    for line in read_lines(path, encoding):
        groups = [word.split(BOUNDARY) for word in line.split()] if has_bars else [line.split()]
        for units in groups:
            yield from _letter_runs([normalize(unit, language) for unit in units])


def connector_examples(path: Path, language: str, encoding: str | None) -> Iterator[Example]:
    """Yield the examples in a file of traditional script, where the connector before each suffix marks a boundary."""
    for entry in monolingual_source(f"{language}={path}", ReadingOptions([language], encoding)).entries:
        if entry.fault:
            continue
        for word in normalize(entry.texts[0], language).split(" "):
            yield from _letter_runs(re.split(f"{NNBSP}(?!{FINAL_VOWEL})", word))


def _letter_runs(units: Sequence[str]) -> Iterator[Example]:
    """Yield an example for each run of letters in the units, since the segmenter is never given anything else."""
    text = "".join(units)
    boundaries = _boundaries(units)
    for run in LETTER_RUN.finditer(text):
        inner = sorted(cut for cut in boundaries if run.start() < cut < run.end())
        edges = [run.start(), *inner, run.end()]
        yield tuple(text[start:end] for start, end in itertools.pairwise(edges))


def _boundaries(units: Sequence[str]) -> set[int]:
    """Return the positions between the units, in the text that they join up to."""
    return set(itertools.accumulate(map(len, units[:-1])))


def train_segmenter(examples: Iterable[Example], language: str, out: Path, inputs: Inputs = ()) -> Evaluation:
    """Write a model that is trained on all distinct examples, and measure one trained on nine tenths of them.

    `inputs` are the files that the examples come from, which `out` must not be.
    """
    segmenters.import_kytea()
    with output_file(out, inputs, parents=True) as target, tempfile.TemporaryDirectory() as folder:
        distinct = _distinct(examples)
        training, held_out = _split(distinct, language)
        evaluation = _evaluate(Kytea(_train(training, Path(folder))), training, held_out)
        target.write_bytes(_train(distinct, Path(folder)).read_bytes())
    return evaluation


def _distinct(examples: Iterable[Example]) -> list[Example]:
    distinct: dict[Example, None] = {}
    for example in shown(examples, "reading"):
        distinct[example] = None
        if len(distinct) == MOST_EXAMPLES:
            print(f"only the first {MOST_EXAMPLES:,} distinct examples are used", file=sys.stderr)
            break
    return list(distinct)


def _split(examples: list[Example], language: str) -> tuple[list[Example], list[Example]]:
    training, held_out = [], []
    for example in examples:
        if _is_held_out(example, language):
            held_out.append(example)
        else:
            training.append(example)
    if not _has_boundary(training) or not _has_boundary(held_out):
        raise UserError(
            "The text has too few boundaries to learn from and to test on. Give more, with spaces or bars between "
            "units (--segmented) or with suffixes of traditional script (--raw)."
        )
    return training, held_out


def _has_boundary(examples: list[Example]) -> bool:
    return any(len(example) > 1 for example in examples)


def _is_held_out(example: Example, language: str) -> bool:
    """Decide by a hash of the stem, so that all forms of a word fall on one side. A run of Chinese is hashed whole."""
    family = "".join(example) if has_script(example[0], HAN) else text_key(example[0], language)
    return zlib.crc32(family.encode()) % HELD_OUT_EVERY == 0


def _train(examples: Iterable[Example], folder: Path) -> Path:
    print("training KyTea", file=sys.stderr, flush=True)
    (folder / "examples").write_bytes("".join(" ".join(example) + "\n" for example in examples).encode())
    (folder / "model").unlink(missing_ok=True)
    command = [sys.executable, "-m", kytea_trainer.__name__, "-tok", "examples", "-notags", "-model", "model"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode != 0 or not (folder / "model").exists():
        messages = result.stderr.strip().splitlines()
        cause = messages[-1] if messages else f"status {result.returncode}"
        raise UserError(f"KyTea could not be trained ({cause}). Train on Linux, or with KyTea's own train-kytea.")
    return folder / "model"


def _evaluate(segmenter: Kytea, training: list[Example], held_out: list[Example]) -> Evaluation:
    right = predicted = wanted = 0
    for example in held_out:
        found = _boundaries(segmenter.cut("".join(example)))
        true = _boundaries(example)
        right += len(found & true)
        predicted += len(found)
        wanted += len(true)
    return Evaluation(len(training), len(held_out), precision=right / max(1, predicted), recall=right / wanted)
