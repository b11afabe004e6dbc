"""Keeps the records by which a stage is skipped, resumed, or refused so that results of different options never mix.

A stage is a folder. It gets the file `started` when its work begins, and the same as `finished` when the work is done.
"""

import json
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import UserError
from ..storage.atomic_writes import replacing_file
from ..storage.checksums import file_sha256
from .checkpoint_choice import AVERAGE, CHOSEN
from .fairseq_train import LOG, SMALLER_BATCHES
from .input_files import files_named

STARTED, FINISHED = "started", "finished"


@dataclass
class StageRecord:
    """A stage's command, and the checksum of each file that it reads. The records of earlier stages are among those."""

    command: str
    checksums: dict[str, str]

    @classmethod
    def of(cls, command: Sequence[object], inputs: Sequence[object]) -> "StageRecord":
        """Describe a stage as it is now. `inputs` are paths, and then options that may name paths."""
        files = dict.fromkeys(files_named(list(map(str, inputs))))
        return cls(shlex.join(map(str, command)), {str(file): file_sha256(file) for file in files})

    @classmethod
    def read(cls, path: Path) -> "StageRecord | None":
        """Return the record in a file, or None if the file is missing or holds something else."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, path: Path) -> None:
        """Write the record, whole or not at all."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing_file(path) as temporary:
            temporary.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    def difference(self, path: Path) -> str:
        """Say in words how this differs from the record in a file, or return "" if it does not."""
        old = self.read(path)
        if old is None or old.command != self.command:
            return "its command differs"
        changed = old.checksums.items() ^ self.checksums.items()
        return f"{min(changed)[0]} has changed" if changed else ""


def run_stage(
    folder: Path, command: Sequence[object], inputs: Sequence[object], work: Callable[[], object], remake: bool = False
) -> None:
    """Do a stage's work unless it is finished. `command` is any words that identify the work.

    With `remake`, a stage whose command or inputs have changed is made again, and not refused.
    """
    record = StageRecord.of(command, inputs)
    if begin(folder, record, remake):
        work()
        if remake:  # tuning changes the checkpoint that it reads
            record = StageRecord.of(command, inputs)
        record.write(folder / FINISHED)


def begin(folder: Path, record: StageRecord, remake: bool = False) -> bool:
    """Return whether a stage has to run, and get its folder ready if so."""
    finished = folder / FINISHED
    if finished.is_file():
        difference = record.difference(finished)
        if not difference:
            print(f"{folder} is finished: skipped", file=sys.stderr)
            return False
        if not remake:
            raise UserError(
                f"{folder} was made from other options or inputs: {difference} (see {finished}). "
                "Choose another output folder, or delete that folder to make it again."
            )
        finished.unlink()
    if record.command.startswith("fairseq-train "):
        _begin_training(folder, record)
    record.write(folder / STARTED)  # by this, a later run knows that what it finds here is not the user's
    return True


def _begin_training(folder: Path, record: StageRecord) -> None:
    """Refuse to go on from checkpoints of other options, and clear what an earlier attempt derived from them."""
    started, stale = folder / STARTED, [CHOSEN, AVERAGE]
    has_checkpoints = any(folder.glob("checkpoint*.pt"))
    if not started.is_file():
        if has_checkpoints:
            print(f"warning: {folder} has no record of its options. It goes on with these.", file=sys.stderr)
    elif difference := record.difference(started):
        if has_checkpoints:
            raise UserError(
                f"{folder} was started with other options or inputs: {difference}. Give the earlier ones, or delete "
                f"that folder to train it afresh. To go on from its checkpoints all the same, delete {started}."
            )
        stale += [LOG, SMALLER_BATCHES]
    for name in stale:
        (folder / name).unlink(missing_ok=True)
