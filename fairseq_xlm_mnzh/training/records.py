"""Keeps the records by which a recipe skips a stage, goes on with it, or refuses to mix its results with others.

A stage's description is its command on one line, and then lines that identify what it reads.
"""

import json
import os
import re
import shlex
import sys
from pathlib import Path

from ..errors import UserError
from ..storage.atomic_writes import replacing_file

STARTED, FINISHED = "started", "finished"
EXPORTED = "exported"  # in a translator's stage: the description of its model folder
_LAST_LINE = "(stage record, version 2)"
_RELEASE_1_COMMANDS = re.compile(
    r"(run (mnzh|.*python)|train .*--task|make_plan|tune$|evaluate|back_translate|test_perplexity|translate_text"
    r"|prepare_translated|build_corpus)",
    re.MULTILINE,
)
_CHECKSUM = re.compile(r"\b\d+ \d+\b")
_FILE_LINE = re.compile(r"^(\d+ \d+) (.+)", re.MULTILINE)
_PYTHON = re.compile(r"(.*/)?python[\d.]*")
_ESCAPED_WORD = re.compile(r"(?<!\S)\$'((?:[^'\\]|\\.)*)'")  # as bash writes it: $'\350\257\255'


def is_record(path: Path) -> bool:
    """Return whether a recipe of any release wrote this file."""
    if not path.is_file():
        return False
    text = _read(path)
    return text.endswith(_LAST_LINE) or bool(_RELEASE_1_COMMANDS.match(text))


def begin(folder: Path, description: str, remake: bool = False) -> bool:
    """Return whether a stage has to run, and get its folder ready if so.

    A stage that was finished with another description is refused or, with `remake`, made again.
    """
    if (folder / FINISHED).is_file():
        difference = _finished_difference(folder, description)
        if not difference:
            return False
        if not remake:
            raise UserError(
                f"{folder} was made from other options or inputs: {difference} (see {folder / FINISHED}). "
                "Choose another output folder, or delete that folder to make it again."
            )
        (folder / FINISHED).unlink()
    if description.startswith("train "):
        _begin_training(folder, description)
    write(folder / STARTED, description)  # by this, a later run knows that what it finds here is not the user's
    return True


def forget_if_older(folder: Path, file: Path) -> None:
    """Mark a stage as unfinished if the file that it reads has been written since."""
    record = folder / FINISHED
    if record.is_file() and record.stat().st_mtime_ns < file.stat().st_mtime_ns:
        record.unlink()


def write(path: Path, description: str) -> None:
    """Write a record, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing_file(path) as temporary:
        temporary.write_text(_record(description) + "\n", encoding="utf-8", errors="surrogateescape")


def is_exported(stage: Path, model: Path, description: str, settings: dict[str, str], notes: Path | None) -> bool:
    """Return whether the model folder was exported from this stage as described. A user's edits do not count.

    Release 1 kept no record of that, so its folders are compared with `settings`, for model.json, and with `notes`.
    """
    manifest = model / "model.json"
    if not manifest.is_file():
        return False
    if (stage / EXPORTED).is_file():
        return _read(stage / EXPORTED) == _record(description)
    content = json.loads(manifest.read_bytes())
    if content["version"] != 1 or manifest.stat().st_mtime_ns < (stage / "model.pt").stat().st_mtime_ns:
        return False
    if any(content.get(name) != value for name, value in settings.items()):
        return False
    if notes and not set(_read(notes).split()) <= set(_read(model / "README.md").split()):
        return False
    write(stage / EXPORTED, description)
    return True


def _begin_training(folder: Path, description: str) -> None:
    """Refuse to go on from checkpoints of other options, and clear what an earlier attempt derived from them.

    Only training goes on from what it left. Every other stage writes all of its results anew.
    """
    started = folder / STARTED
    has_checkpoints = any(folder.glob("checkpoint*.pt"))
    if not started.is_file():
        if has_checkpoints:
            print(f"warning: {folder} has no record of its options. It goes on with these.", file=sys.stderr)
    elif difference := _difference(_read(started), description):
        if has_checkpoints:
            raise UserError(
                f"{folder} was started with other options or inputs: {difference}. Give the earlier ones, or delete "
                f"that folder to train it afresh. To go on from its checkpoints all the same, delete {started}."
            )
        for name in ("train.log", "batch-halvings"):
            (folder / name).unlink(missing_ok=True)
    for name in (EXPORTED, "model.pt", "checkpoint_average.pt"):
        (folder / name).unlink(missing_ok=True)


def _finished_difference(folder: Path, description: str) -> str:
    """Say in words what has changed since the stage was finished, or return "" if nothing has."""
    finished = _read(folder / FINISHED)
    if finished.endswith(_LAST_LINE):
        return _difference(finished, description)
    if not _fits_release_1(finished, description):
        return "its command or a checksum differs"
    # Release 1 overlooked some files, which are watched from here on. Its record stays, as later stages name it.
    if (folder / STARTED).is_file():
        return _difference(_read(folder / STARTED), description)
    if _FILE_LINE.search(description):
        write(folder / STARTED, description)
    return ""


def _fits_release_1(record: str, description: str) -> bool:
    """Return whether a record of release 1 agrees. It has checksums with no names, of only some of the files."""
    old_command, old_inputs = _parts(record)
    command, inputs = _parts(description)
    inputs = _FILE_LINE.sub(r"\1", inputs)
    return (
        old_command == command
        and set(_CHECKSUM.findall(old_inputs)) <= set(_CHECKSUM.findall(inputs))
        and _CHECKSUM.sub("", old_inputs).split() == _CHECKSUM.sub("", inputs).split()
    )


def _difference(record: str, description: str) -> str:
    """Say in words what has changed since a record was written, or return "" if nothing has."""
    old_command, old_inputs = _parts(record)
    command, inputs = _parts(_record(description))
    if old_command != command:
        return "its command differs"
    changed = set(_FILE_LINE.findall(old_inputs)) ^ set(_FILE_LINE.findall(inputs))
    if changed:
        return f"{min(name for _, name in changed)} has changed"
    if old_inputs != inputs:
        return "an earlier stage or a setting has changed"
    return ""


def _parts(description: str) -> tuple[list[str], str]:
    """Return the words of a description's command, and the text that identifies its inputs."""
    command, _, inputs = description.partition("\n")
    return _without_installation(_words(command)), inputs


def _words(command: str) -> list[str]:
    """Undo bash's quoting, which depends on the locale if a path is not ASCII."""

    def unescaped(word: re.Match[str]) -> str:
        raw = os.fsencode(word[1]).decode("unicode_escape").encode("latin-1")
        return shlex.quote(os.fsdecode(raw))

    try:
        return shlex.split(_ESCAPED_WORD.sub(unescaped, command))
    except ValueError:  # a damaged record, which then differs from any command
        return [command]


def _without_installation(words: list[str]) -> list[str]:
    """Name a step in Python by its module alone. Release 1 ran it as a script, and installations lie anywhere."""
    match words:
        case ["run", python, "-m", module, *arguments] if _PYTHON.fullmatch(python):
            return ["run", "python", module.rpartition(".")[2], *arguments]
        case ["run", python, script, *arguments] if _PYTHON.fullmatch(python):
            return ["run", "python", Path(script).stem, *arguments]
    return words


def _record(description: str) -> str:
    return "\n".join([*filter(None, description.split("\n")), _LAST_LINE])


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="surrogateescape").rstrip("\n")
