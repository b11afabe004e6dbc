"""These commands let a recipe own its run folder, record its stages, choose checkpoints and write tables."""

import argparse
import itertools
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from ..storage.atomic_writes import replacing_file
from ..storage.outputs import owning
from . import checkpoint_choice, fingerprints, records
from .command import run_as_command
from .run_folder import check_run_folder


def own(out: str, *names: str) -> None:
    """Lock a run folder and check its entries. Then print a line, and hold the lock while anyone has our output open.

    That is the recipe and all that it starts, so training that outlives a killed recipe keeps others out too.
    """
    with owning(Path(out)):
        check(out, *names)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # the lock outlasts those that are being stopped
            signal.signal(number, signal.SIG_IGN)
        with suppress(BrokenPipeError):
            while True:  # this sleeps once the pipe is full
                os.write(sys.stdout.fileno(), b"owned\n" * 1000)


def check(out: str, *names: str) -> None:
    """Check the entries of a run folder that is owned already."""
    check_run_folder(Path(out), names)


def begin(folder: str, description: str, newer: str = "") -> None:
    """Print whether a stage is `finished` or `wanted`.

    Given the file `newer`, the stage is made again if that file or the description has changed, and is never refused.
    """
    if newer:
        records.forget_if_older(Path(folder), Path(newer))
    is_wanted = records.begin(Path(folder), _given(description), remake=bool(newer))
    print("wanted" if is_wanted else "finished")


def record(file: str, description: str) -> None:
    """Write the record of finished work."""
    records.write(Path(file), _given(description))


def exported(stage: str, model: str, description: str, precision: str, summary: str, notes: str) -> None:
    """Print whether the export of a stage's translator is `finished` or `wanted`."""
    settings = {"precision": precision, "summary": summary}
    is_finished = records.is_exported(Path(stage), Path(model), description, settings, Path(notes) if notes else None)
    print("finished" if is_finished else "wanted")


def checksums(*words: str) -> None:
    """Print the fingerprint of the corpora and other files that options of mnzh prepare name."""
    print(*fingerprints.fingerprint(fingerprints.corpus_files(words)), sep="\n")


def made_from(out: str, *words: str) -> None:
    """Print the fingerprint of the stages named before `--`, and of the files that the options after it name."""
    end = words.index("--") if "--" in words else len(words)
    stages = (fingerprints.checksum(Path(out, name, records.FINISHED)) for name in words[:end] if name != "none")
    files = fingerprints.fingerprint(fingerprints.option_files(words[end + 1 :]))
    # An encoder and a decoder may start from one stage, which is then listed once.
    distinct_stages = [line for line, _ in itertools.groupby(stages)]
    print(*distinct_stages, *files, sep="\n")


def finish_translator(data: str, folder: str) -> None:
    """Write a training folder's model.pt, from its best checkpoint or the average of its last ones."""
    checkpoint_choice.finish_translator(Path(data), Path(folder))


def validation_score(data: str, checkpoint: str) -> None:
    """Print a checkpoint's validation score, if it has one."""
    score = checkpoint_choice.validation_score(Path(data), Path(checkpoint))
    if score is not None:
        print(score)


def table(file: str, titles: str, *rows: str) -> None:
    """Write a Markdown table and print it. The titles and each row have " | " between their cells."""
    from .tables import markdown_table

    text = markdown_table(titles.split(" | "), [row.split(" | ") for row in rows])
    with replacing_file(Path(file)) as temporary:
        temporary.write_text(text, encoding="utf-8")
    print(text, end="")


def _given(description: str) -> str:
    """A description of "-" is on standard input, since that of many files is too long for an argument."""
    if description == "-":
        return os.fsdecode(sys.stdin.buffer.read()).rstrip("\n")
    return description


def main() -> None:
    """Run the command that the first argument names. The rest are its arguments, whatever they open with."""
    functions = (own, check, begin, record, exported, checksums, made_from, finish_translator, validation_score, table)
    commands = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    command = commands[parser.parse_args(sys.argv[1:2]).command]
    command(*sys.argv[2:])


if __name__ == "__main__":
    run_as_command(main)
