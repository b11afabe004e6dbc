"""Finds the model or the vocabulary that a user means by a path, a recipe's run folder, `shipped` or `general`."""

from pathlib import Path

from ..errors import UserError
from . import prepared_folder
from .model_folder import MANIFEST, ModelFolder
from .outputs import restore_after_kill
from .text_files import TextFiles

SHIPPED_NAME, GENERAL_NAME = "shipped", "general"
PACKAGED = {name: Path(__file__).parents[1] / "inference" / name for name in (SHIPPED_NAME, GENERAL_NAME)}
SHIPPED = PACKAGED[SHIPPED_NAME]

# Where a recipe leaves its results, within its run folder.
RUN_DATA, RUN_MODEL = "data/bin", "model"
_RUN_CHECKPOINT = "mt/model.pt"


def named_path(name: str | Path) -> Path:
    """Return the path that a name stands for. A file of the user's comes before a packaged model of its name."""
    path = Path(name)
    if str(name) in PACKAGED and not path.exists():
        return PACKAGED[str(name)]
    return path


def packaged_name(path: Path) -> str | None:
    """Return the word for a model that comes with the package, or None for any other path."""
    return next((name for name, own in PACKAGED.items() if own.resolve() == path.resolve()), None)


def is_model_folder(path: Path) -> bool:
    """Tell whether mnzh export wrote this folder."""
    restore_after_kill(path)
    return (path / MANIFEST).is_file()


def find_model(name: str | Path) -> Path:
    """Return the model folder or the checkpoint of a run folder, and any other path as it is.

    A run's model folder comes before its checkpoint, since the user may have edited its glossary and its card.
    """
    path = named_path(name)
    if not path.is_dir() or is_model_folder(path):
        return path
    if is_model_folder(path / RUN_MODEL):
        return path / RUN_MODEL
    if not (path / RUN_DATA).is_dir():
        return path
    if (path / _RUN_CHECKPOINT).is_file():
        return path / _RUN_CHECKPOINT
    translators = sorted(path.glob("*/model.pt"))
    if len(translators) != 1:
        raise UserError(
            f"{path} holds {len(translators)} finished translators, and one is needed. "
            "Let its recipe finish, or give a model folder."
        )
    return translators[0]


def open_text_files(name: str | Path) -> TextFiles:
    """Open the vocabulary and text settings of a bin folder, a model folder, a run folder or a packaged model.

    A run's bin folder comes before its model folder, since only that knows which rows were held out.
    """
    path = named_path(name)
    if is_model_folder(path):
        return ModelFolder(path, text_only=True)
    if (path / prepared_folder.MANIFEST).is_file() or (path / "bin").is_dir():
        return prepared_folder.PreparedFolder(path)
    if (path / RUN_DATA).is_dir():
        return prepared_folder.PreparedFolder(path / RUN_DATA)
    if is_model_folder(path / RUN_MODEL):
        return ModelFolder(path / RUN_MODEL, text_only=True)
    raise UserError(
        f"{path} has no {prepared_folder.MANIFEST} or {MANIFEST}. Give the bin folder that mnzh prepare wrote, "
        f"a model folder, a recipe's run folder, or the word {SHIPPED_NAME} or {GENERAL_NAME}."
    )
