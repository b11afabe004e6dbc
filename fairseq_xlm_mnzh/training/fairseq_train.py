"""Runs fairseq-train: it keeps the log, starts several processes on a CPU, and retries with smaller batches."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from .commands import CommandFailed, best_device, run_command

LOG, SMALLER_BATCHES = "train.log", "batch-halvings"
_DEFAULTS = ("--log-format", "simple", "--log-interval", 50, "--save-interval-updates", 2000)
_KEPT_CHECKPOINTS = ("--keep-interval-updates", 5, "--keep-last-epochs", 5)
_PROGRESS = re.compile(r"\| (WARNING|train_inner|valid|fairseq_xlm_mnzh[a-z_.]*) \||done training")
_MEMORY_ADVICE = " | To need less memory, go on with: "


def run_fairseq_train(folder: Path, command: Sequence[object]) -> None:
    """Run a command that begins `fairseq-train DATA`, and saves in `folder`. fairseq resumes by itself.

    When a GPU runs out of memory, the log names options for a smaller batch. Training goes on with those, and a file
    in the folder keeps them for any later run.
    """
    words = list(map(str, [*command[:2], *_DEFAULTS, *_KEPT_CHECKPOINTS, *command[2:]]))
    smaller = folder / SMALLER_BATCHES
    while advice := _train_once(folder, words + (shlex.split(smaller.read_text()) if smaller.is_file() else [])):
        print(f"The recipe goes on by itself, with {advice}", file=sys.stderr)
        with smaller.open("a") as file:
            print(advice, file=file)


def _train_once(folder: Path, words: list[str]) -> str | None:
    """Train, with the whole log in the folder and its progress on the screen. Return any advice after a failure."""
    advice = None
    with (folder / LOG).open("a", encoding="utf-8", buffering=1) as log:

        def on_output(line: str) -> None:
            nonlocal advice
            log.write(line)
            if _MEMORY_ADVICE in line:
                advice = line.partition(_MEMORY_ADVICE)[2].strip()
            if _PROGRESS.search(line):
                print(line, end="", flush=True)

        def on_error(line: str) -> None:
            log.write(line)  # mnzh report shows it
            sys.stderr.write(line)

        try:
            run_command(*_launcher(words), *words, output=on_output, errors=on_error)
        except CommandFailed as failure:
            if advice:
                return advice
            log.write(f"fairseq-train ended with status {failure.code}\n")
            raise
    return None


def _launcher(words: list[str]) -> list[str]:
    """fairseq starts a process for each GPU itself, but on a CPU it needs torchrun to do that."""
    processes = ["1", *re.findall(r" --distributed-world-size[ =](\d+)", " ".join(words))][-1]
    if processes == "1" or ("--cpu" not in words and best_device() == "cuda"):
        return []
    return ["torchrun", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", processes, "--no-python"]
