"""Locks the --out of a recipe, and checks that the names which it will write there hold nothing of a user's."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import UserError
from ..storage.output_record import RECORD, check_ours, is_litter
from ..storage.outputs import owning
from .fairseq_train import LOG
from .records import FINISHED, STARTED, StageRecord

# These patterns near the start of a file show that it is our table, plot or model folder.
_SIGNATURES = {
    "results.md": rb"\A\| (Method +\| +(Accuracy on|Cosine)|Trained on +\| +Memory|\S+ +\| +BLEU +\| +chrF)",
    "results.json": rb'"bleu_by_seed"',
    "results.png": rb"Software\0Matplotlib",
    "model.json": rb'"format": "fairseq_xlm_mnzh model"',
}
_SIGNATURE_BYTES = 2000


@contextmanager
def owning_run_folder(out: Path, names: Iterable[str]) -> Iterator[None]:
    """Keep other commands out of `out`. Raise a UserError unless each of these entries is absent, or is a recipe's."""
    if os.path.lexists(out) and not out.is_dir():
        raise UserError(f"{out} is not a folder. Give the name of a folder to write.")
    with owning(out):
        for name in names:
            if path := next(_users_files(out, name), None):
                raise UserError(
                    f"{path} is not a file that a recipe of this release wrote, and this one needs the name "
                    f"{out / name}. Move it, or choose another output folder."
                )
        yield


def _users_files(out: Path, name: str) -> Iterator[Path]:
    """Yield the paths at or under `out / name` that no recipe wrote."""
    path = out / name
    if not os.path.lexists(path):
        return
    if name in _SIGNATURES:
        if not _has_signature(path) or (name == "results.png" and not _has_signature(out / "results.json")):
            yield path
    elif not path.is_dir():
        yield path
    elif name == "model" and _has_signature(path / "model.json") and _has_records(out):
        # A finished export is left alone, edits and all. One that is to be made again must be as we wrote it.
        if (path / RECORD).exists() and not (out / "mt" / FINISHED).exists():
            check_ours(path)
    elif any(_is_stage(folder) for folder in path.glob("**/")):
        return  # it was checked before it got a record, and a stage leaves alone any file that the user adds
    elif name in ("data", "data-translated"):
        from ..corpus.prepare import OUTPUTS

        # A user's corpus may lie here too, since preparing leaves all but its own outputs alone.
        yield from (path / own for own in (STARTED, FINISHED) if os.path.lexists(path / own))
        with owning(path):
            check_ours(path, OUTPUTS)
    elif not (_has_records(out) and any(path.rglob(LOG))):  # the user may delete the record of unfinished training
        yield from (file for file in sorted(path.rglob("*")) if not file.is_dir() and not is_litter(file))


def _is_stage(folder: Path) -> bool:
    return any(StageRecord.read(folder / name) for name in (STARTED, FINISHED))


def _has_records(out: Path) -> bool:
    """Return whether a recipe has run in this folder. Any stage shows it, since a user may have deleted data/."""
    return any(map(StageRecord.read, out.glob(f"*/{FINISHED}")))


def _has_signature(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(_SIGNATURES[path.name], file.read(_SIGNATURE_BYTES)))
