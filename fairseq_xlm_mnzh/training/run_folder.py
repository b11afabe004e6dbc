"""Checks that the names which a recipe will write in its --out hold nothing of a user's."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UserError
from ..storage.atomic_writes import SWAP
from ..storage.output_record import RECORD, check_ours, is_litter
from ..storage.outputs import owning
from .records import FINISHED, STARTED, is_record

# Earlier releases did not mark every stage that they began. These are the files of those that are costly to redo.
_TRAINING = r"train\.log|batch-halvings|checkpoint\w*\.pt|model\.pt"
_STATES = r"states\.json|(space|table)\.safetensors|\w+\.(states|sizes)"
_BACK = r"generate-mono\.txt|translation\.txt(\.rows)?|subwords\.\w+|dict\..+\.txt|preprocess\.log|train\..+"
_UNMARKED = {"states": _STATES, "back": _BACK, "back-chinese": _BACK}
# These patterns near the start of a file show that it is our table, plot or model folder.
_SIGNATURES = {
    "results.md": rb"\A\| (Method +\| +(Accuracy on|Cosine)|Trained on +\| +Memory|\S+ +\| +BLEU +\| +chrF)",
    "results.json": rb'"bleu_by_seed"',
    "results.png": rb"Software\0Matplotlib",
    "model.json": rb'"format": "fairseq_xlm_mnzh model"',
}
_SIGNATURE_BYTES = 2000


def check_run_folder(out: Path, names: Iterable[str]) -> None:
    """Raise a UserError unless each of these entries of `out` is absent, or is a recipe's of any release."""
    if os.path.lexists(out) and not out.is_dir():
        raise UserError(f"{out} is not a folder. Give the name of a folder to write.")
    for name in names:
        path = next(_users_files(out, name), None)
        if path is not None:
            raise UserError(
                f"{path} is not a file that a recipe wrote, and this one needs the name {out / name}. "
                "Move it, or choose another output folder."
            )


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
    elif name in ("data", "data-translated"):
        yield from _users_files_in_data(path)
    elif _has_records(out):
        yield from _users_files_in_stage(path, familiar=_UNMARKED.get(name, _TRAINING))
    else:
        # Familiar names prove nothing here, since fairseq writes them for the user's own commands too.
        yield from _users_files_in_stage(path, familiar="")


def _users_files_in_data(folder: Path) -> Iterator[Path]:
    """A user's corpus may lie here too, since preparing leaves all but its own outputs alone."""
    if _is_stage(folder):
        return
    from ..corpus.prepare import OUTPUTS

    for entry in _entries(folder):
        if entry.name in (STARTED, FINISHED):
            yield entry
    with owning(folder):
        check_ours(folder, OUTPUTS)


def _users_files_in_stage(folder: Path, familiar: str) -> Iterator[Path]:
    """Yield the files whose names do not match the pattern `familiar`, unless the folder holds a record.

    A recipe checked it before it wrote one. A user may then add files to it, since a stage replaces only its own.
    """
    if any(_is_stage(inner) for inner in folder.glob("**/")):
        return
    has_log = (folder / "train.log").exists()
    for entry in _entries(folder):
        if entry.is_dir():
            # Release 1 left no record of unfinished training, whose options may have asked for other folders.
            if not (familiar == _TRAINING and has_log):
                yield from _users_files_in_stage(entry, familiar)
        elif not re.fullmatch(familiar, entry.name) or (entry.suffix == ".pt" and not has_log):
            yield entry


def _entries(folder: Path) -> list[Path]:
    """Return a folder's entries, less litter and the scratch files of any release."""
    entries = sorted(entry for entry in folder.iterdir() if not is_litter(entry))
    return [entry for entry in entries if not (entry.name[0] == "." and entry.name.endswith((".partial", SWAP)))]


def _is_stage(folder: Path) -> bool:
    return is_record(folder / FINISHED) or is_record(folder / STARTED)


def _has_records(out: Path) -> bool:
    """Return whether a recipe has run in this folder. Any stage shows it, since a user may have deleted data/."""
    return any(map(is_record, out.glob(f"*/{FINISHED}")))


def _has_signature(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(_SIGNATURES[path.name], file.read(_SIGNATURE_BYTES)))
