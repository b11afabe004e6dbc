"""The check that the names which a recipe will write in its --out hold nothing of a user's."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UserError
from ..files import RECORD, check_ours, is_litter, owning
from ..files.paths import SWAP
from .records import FINISHED, STARTED, is_record

# What an unfinished stage may have left, by the name under which it lies. Any other name is for training.
_SCORING = r"generate-test\.txt|(source|reference|translation|score)\.txt"
_TRAINING = rf"train\.log|batch-halvings|checkpoint\w*\.pt|model\.pt|figures\.json|eval\.log|{_SCORING}"
_LEFT_BEHIND = {
    "plan": r"summary\.txt|\w+\.options",
    "tuned": r"penalties\.txt",
    "test": _SCORING,
    "test-back": _SCORING,
    "back": r"finished|generate-mono\.txt|translation\.txt|subwords\.\w+|dict\..+\.txt|preprocess\.log|train\..+",
    "text": r"(train|valid|test)\.(txt|label|tsv)",
    "vectors": r"(source|target)\.vec|report\.json",
    "words": r"(fitted|held-out)\.jsonl",
    "corpus": r".+\.whl|(messages|names)\.tsv",
}
# How our tables, plot and model folder open.
_SIGNS = {
    "results.md": rb"\A\| (Method +\| +(Accuracy on|Cosine)|Trained on +\| +Memory|\S+ +\| +BLEU +\| +chrF)",
    "results.json": rb'"bleu_by_seed"',
    "results.png": rb"Software\0Matplotlib",
    "model.json": rb'"format": "fairseq_xlm_mnzh model"',
}
_SIGN_BYTES = 2000


def check_run_folder(out: Path, names: Iterable[str]) -> None:
    """Raise a UserError unless each of these entries of `out` is absent, or is a recipe's of any release."""
    if os.path.lexists(out) and not out.is_dir():
        raise UserError(f"{out} is not a folder. Give --out the name of a folder.")
    for name in names:
        for path in _strangers(out, name):
            raise UserError(
                f"{path} is not a file that a recipe wrote, and this one needs the name {out / name}. "
                "Move it, or choose another --out."
            )


def _strangers(out: Path, name: str) -> Iterator[Path]:
    path = out / name
    if not os.path.lexists(path):
        return
    if name in _SIGNS:
        if not _has_sign(path) or (name == "results.png" and not _has_sign(out / "results.json")):
            yield path
    elif not path.is_dir():
        yield path
    elif name == "model" and _has_sign(path / "model.json") and _has_records(out):
        # A finished export is left alone, edits and all. One that is to be made again must be as we wrote it.
        if (path / RECORD).exists() and not (out / "mt" / FINISHED).exists():
            check_ours(path)
    elif name in ("data", "data-translated"):
        yield from _strangers_in_data(path)
    else:
        # Familiar names prove little, as fairseq writes them too, unless the stage that comes first has begun.
        has_begun = name == "words" or ((path / "wheels").is_dir() if name == "corpus" else _has_records(out))
        yield from _strangers_in_stage(path, _LEFT_BEHIND.get(name, _TRAINING) if has_begun else "")


def _strangers_in_data(folder: Path) -> Iterator[Path]:
    """A user's corpus may lie here too, since preparing leaves all but its own outputs alone."""
    if _is_stage(folder):
        return
    from ..corpus.outputs import OUTPUTS, written_by_prepare

    for entry in _entries(folder):
        if entry.name in (STARTED, FINISHED):
            yield entry
    with owning(folder):
        check_ours(folder, OUTPUTS, written_by_prepare)


def _strangers_in_stage(folder: Path, familiar: str) -> Iterator[Path]:
    """Once a folder has a record, a user may add files to it, since a stage replaces only its own."""
    if _is_stage(folder):
        return
    has_log = (folder / "train.log").exists()
    for entry in _entries(folder):
        if entry.is_dir():
            # Release 1 left no record of unfinished training, whose options may have asked for other folders.
            if not (familiar == _TRAINING and has_log):
                yield from _strangers_in_stage(entry, familiar)
        elif not re.fullmatch(familiar, entry.name) or (entry.suffix == ".pt" and not has_log):
            yield entry


def _entries(folder: Path) -> list[Path]:
    """All but litter and the scratch files of any release."""
    entries = sorted(entry for entry in folder.iterdir() if not is_litter(entry))
    return [entry for entry in entries if not (entry.name[0] == "." and entry.name.endswith((".partial", SWAP)))]


def _is_stage(folder: Path) -> bool:
    return is_record(folder / FINISHED) or is_record(folder / STARTED)


def _has_records(out: Path) -> bool:
    """Whether a recipe has run in this folder. Any stage shows it, as a user may delete data/ to make it again."""
    return any(map(is_record, out.glob(f"*/{FINISHED}")))


def _has_sign(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(_SIGNS[path.name], file.read(_SIGN_BYTES)))
