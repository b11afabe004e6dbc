"""Training a KyTea model, which ships with none."""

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
from ..files import Inputs, output_file
from ..formats.plain_text import STANDARD_INPUT, display_name, read_lines
from ..formats.sources import ReadingOptions, monolingual_source
from ..progress import shown
from ..text.normalising.keys import text_key
from ..text.normalising.normalize import normalize
from ..text.normalising.suffixes import FINAL_VOWEL, NNBSP
from ..text.scripts import HAN, has_script
from ..text.tokenising import segmenters
from ..text.tokenising.segmenters import LETTER_RUN, Kytea
from . import kytea_trainer

MOST_EXAMPLES = 300_000
HELD_OUT_EVERY = 10
BOUNDARY = "|"

Example = tuple[str, ...]  # a word, or a run of Chinese, in its units


@dataclass(frozen=True)
class Evaluation:
    """Boundaries inside held-out examples, whose stems training never saw."""

    trained_on: int
    held_out: int
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def segmented_examples(path: Path, language: str, encoding: str | None) -> Iterator[Example]:
    """Units are set apart by spaces or, in a file that has any, by bars within words."""
    if str(path) == STANDARD_INPUT or path.is_fifo() or path.is_char_device():
        raise UserError(f"{display_name(path)} can be read only once, and --segmented is read twice. Give a file.")
    has_bars = any(BOUNDARY in line for line in read_lines(path, encoding))
    for line in read_lines(path, encoding):
        groups = [word.split(BOUNDARY) for word in line.split()] if has_bars else [line.split()]
        for units in groups:
            yield from _letter_runs([normalize(unit, language) for unit in units])


def connector_examples(path: Path, language: str, encoding: str | None) -> Iterator[Example]:
    """In traditional script, the connector before each suffix marks a boundary."""
    for entry in monolingual_source(f"{language}={path}", ReadingOptions([language], encoding)).entries:
        if entry.fault:
            continue
        for word in normalize(entry.texts[0], language).split(" "):
            yield from _letter_runs(re.split(f"{NNBSP}(?!{FINAL_VOWEL})", word))


def _letter_runs(units: Sequence[str]) -> Iterator[Example]:
    """The segmenter is only ever given runs of letters, so it learns from nothing else."""
    text, cuts = "".join(units), list(itertools.accumulate(map(len, units)))
    for run in LETTER_RUN.finditer(text):
        edges = sorted({run.start(), *(cut for cut in cuts if run.start() < cut < run.end()), run.end()})
        yield tuple(text[start:end] for start, end in itertools.pairwise(edges))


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
    if not all(any(len(example) > 1 for example in part) for part in (training, held_out)):
        raise UserError(
            "The text has too few boundaries to learn from and to test on. Give more, with spaces or bars between "
            "units (--segmented) or with suffixes of traditional script (--raw)."
        )
    return training, held_out


def _is_held_out(example: Example, language: str) -> bool:
    family = "".join(example) if has_script(example[0], HAN) else text_key(example[0], language)
    return zlib.crc32(family.encode()) % HELD_OUT_EVERY == 0


def _train(examples: Iterable[Example], folder: Path) -> Path:
    print("training KyTea", file=sys.stderr, flush=True)
    (folder / "examples").write_bytes("".join(" ".join(example) + "\n" for example in examples).encode())
    (folder / "model").unlink(missing_ok=True)
    command = [sys.executable, "-m", kytea_trainer.__name__, "-tok", "examples", "-notags", "-model", "model"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode != 0 or not (folder / "model").exists():
        cause = (result.stderr.strip().splitlines() or [f"status {result.returncode}"])[-1]
        raise UserError(f"KyTea could not be trained ({cause}). Train on Linux, or with KyTea's own train-kytea.")
    return folder / "model"


def _evaluate(segmenter: Kytea, training: list[Example], held_out: list[Example]) -> Evaluation:
    right = predicted = wanted = 0
    for example in held_out:
        found, true = (
            set(itertools.accumulate(map(len, units[:-1]))) for units in (segmenter.cut("".join(example)), example)
        )
        right, predicted, wanted = right + len(found & true), predicted + len(found), wanted + len(true)
    return Evaluation(len(training), len(held_out), right / max(1, predicted), right / wanted)
