"""Translates a run's test set with fairseq-generate, scores it, and shows the result."""

import math
import re
from pathlib import Path

from .commands import PLUGIN, run_quietly
from .records import run_stage

SCORES = "score.txt"
# Each file is made of one kind of line from fairseq-generate. A D- line has a score before its text.
COLUMNS = {"source": r"S-(\d+)\t", "reference": r"T-(\d+)\t", "translation": r"D-(\d+)\t[^\t]*\t"}
_SHOWN_SENTENCES = 5


def score_test_set(data: Path, model: Path, source: str, target: str, folder: Path) -> None:
    """Write source.txt, reference.txt, translation.txt and score.txt, as a stage that follows any change of `model`."""
    generate = ["fairseq-generate", data, *PLUGIN, "--task", "xlm_translation", "--path", model]
    generate += ["-s", source, "-t", target, "--beam", 5, "--results-path", folder]

    def work() -> None:
        run_quietly(*generate)
        log = (folder / "generate-test.txt").read_bytes().decode()
        for name, opening in COLUMNS.items():
            rows = sorted(re.findall(f"^{opening}(.*)", log, re.MULTILINE), key=lambda row: int(row[0]))
            (folder / f"{name}.txt").write_bytes("".join(f"{text}\n" for _, text in rows).encode())
        files = ["--ref", folder / "reference.txt", "--hyp", folder / "translation.txt"]
        (folder / SCORES).write_bytes(run_quietly("mnzh", "score", "--lang", target, *files, "--intervals").encode())

    run_stage(folder, generate, [model], work, remake=True)


def sample_rows(folder: Path, count: int) -> tuple[int, list[tuple[str, ...]]]:
    """Return the size of a scored test set, and `count` of its rows from even steps through it."""
    rows = list(zip(*(read_rows(folder / f"{name}.txt") for name in COLUMNS), strict=False))
    return len(rows), rows[:: max(1, math.ceil(len(rows) / count))]


def read_rows(path: Path) -> list[str]:
    """Return the lines of a file that a stage writes, or none if it has not been written."""
    return path.read_bytes().decode(errors="replace").split("\n")[:-1] if path.is_file() else []


def show_results(folder: Path) -> None:
    """Print a few translations of a scored test set, and then its scores."""
    size, rows = sample_rows(folder, _SHOWN_SENTENCES)
    print(f"\n== {folder.name}: {size} test sentences ==")
    for row in rows:
        print(*(f"{name:<13}{text}" for name, text in zip(COLUMNS, row, strict=True)), "", sep="\n")
    print(*read_rows(folder / SCORES), sep="\n")
