"""The one loader of trained translators.

It opens a model folder, a checkpoint with its data folder, a recipe's run folder, or the word `shipped` or `general`.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from ..aligned.network import AlignedEncoderDecoder
from ..errors import UserError
from ..modules.encoder_decoder import EncoderDecoder
from ..storage.checkpoints import chosen_checkpoint, read_checkpoint
from ..storage.locations import RUN_DATA, RUN_MODEL, SHIPPED, is_model_folder, named_path, packaged_name
from ..storage.model_folder import WEIGHTS, ModelFolder
from ..storage.model_record import TRANSLATOR, ModelRecord
from ..storage.prepared_folder import PreparedFolder
from ..storage.shape import DropoutRates
from ..storage.text_files import TextFiles
from ..storage.training_history import Glossaries, Stage, newest_first
from ..storage.weights import read_weights

_RUN_CHECKPOINTS = "mt"  # the --save-dir of a recipe's translator, within its run folder

ModelNames = str | Path | Sequence[str | Path] | None


@dataclass(frozen=True)
class Model:
    """A translator with its text handling, from a model folder or from a checkpoint and its data."""

    text: TextFiles
    record: ModelRecord
    stacks: EncoderDecoder
    glossaries: Glossaries
    summary: str = ""  # what it is good for, in a sentence
    stages: list[Stage] = field(default_factory=list)  # of its training, if it comes from a checkpoint
    calibrations: dict[str, dict[str, float]] = field(default_factory=dict)  # of its confidence, by direction
    packaged_name: str | None = None  # the word for it, if it comes with the package


class ModelLocation(NamedTuple):
    """Where a model is stored: a model folder, or a checkpoint with its data folder."""

    path: Path
    data: Path | None = None  # None for a model folder

    def load(self, encoder: str | Path | None = None) -> Model:
        """Open the model. Any `encoder` is the folder of the public encoder that it reads through."""
        if self.data is None:
            return load_folder(self.path, encoder)
        return load_checkpoint(self.path, PreparedFolder(self.data), encoder)


def load_models(names: ModelNames, data: str | Path | None = None, encoder: str | Path | None = None) -> list[Model]:
    """Open one model, or the members of an ensemble. The arguments are those of `locate_models` and `load`."""
    locations = locate_models(names, data)
    models = [location.load(encoder) for location in locations]
    check_ensemble(models, [str(location.path) for location in locations])
    return models


def locate_models(names: ModelNames, data: str | Path | None = None) -> list[ModelLocation]:
    """Find the files of each model that the user has named.

    Args:
        names: A name that `locate_model` takes, or several, in a list or joined by colons as in fairseq's `--path`.
            None stands for the shipped model.
        data: The data folder of those that are checkpoints.
    """
    if names is None:
        if data is not None:
            raise UserError(f"{data} is given without a checkpoint. Name the one that was trained on it (--model).")
        return [ModelLocation(SHIPPED)]
    listed = [names] if isinstance(names, str | os.PathLike) else names
    locations = [locate_model(part, data) for name in listed for part in _split_ensemble(name)]
    if not locations:
        raise UserError("The list of models is empty. Name at least one.")
    if data is not None and all(location.data is None for location in locations):
        raise UserError(f"{locations[0].path} is a model folder, which needs no data folder. Leave out {data}.")
    return locations


def locate_model(name: str | Path, data: str | Path | None = None) -> ModelLocation:
    """Find the files of a model folder, a checkpoint, a --save-dir, a run folder, or a packaged model.

    A run folder stands for its exported model or, if it has none or `data` is given, for its checkpoint.
    """
    path = named_path(name)
    if data is not None and chosen_checkpoint(path).is_file():
        return ModelLocation(*locate_checkpoint(path, data))
    if is_model_folder(path):
        return ModelLocation(path)
    if data is None and path.is_dir() and is_model_folder(path / RUN_MODEL):
        return ModelLocation(path / RUN_MODEL)
    if data is not None or _is_run(path) or chosen_checkpoint(path).is_file():
        return ModelLocation(*locate_checkpoint(path, data))
    return ModelLocation(path)  # reading it will say what it lacks


def locate_checkpoint(path: Path, data: str | Path | None = None) -> tuple[Path, Path]:
    """Return the checkpoint that a file, a --save-dir or a run folder stands for, and its data folder.

    Only a run folder can do without `data`.
    """
    if _is_run(path):
        return chosen_checkpoint(path / _RUN_CHECKPOINTS), Path(data or path / RUN_DATA)
    if data is not None:
        return chosen_checkpoint(path), Path(data)
    if chosen_checkpoint(path).is_file():
        raise UserError(
            f"{chosen_checkpoint(path)} is a checkpoint. Give the bin folder of its training too (--data) or, "
            "where there is no such option, the model folder that mnzh export makes of the two."
        )
    raise UserError(f"{path} holds no checkpoint. Give a recipe's run folder, or a checkpoint with --data.")


def load_folder(folder: Path, encoder: str | Path | None = None) -> Model:
    """Open a model folder."""
    stored = ModelFolder(folder)
    record = stored.manifest.record
    stacks = _load_network(record, read_weights(folder / WEIGHTS), folder / WEIGHTS, stored, encoder)
    return Model(
        stored,
        record,
        stacks,
        stored.glossaries(),
        stored.manifest.summary,
        calibrations=stored.manifest.calibrations,
        packaged_name=packaged_name(folder),
    )


def load_checkpoint(path: Path, data: PreparedFolder, encoder: str | Path | None = None) -> Model:
    """Open a translator's checkpoint. Its glossaries are the data folder's, then those of its earlier training."""
    checkpoint = read_checkpoint(path)
    checkpoint.record.check_use(str(path), TRANSLATOR, data)
    checkpoint.check_trained()
    stacks, history = _load_network(checkpoint.record, checkpoint.weights, path, data, encoder), checkpoint.history
    glossaries = newest_first(data.glossaries(), history.glossaries)
    return Model(data, checkpoint.record, stacks, glossaries, stages=history.stages)


def _load_network(
    record: ModelRecord, weights: dict[str, Tensor], path: Path, text: TextFiles, encoder: str | Path | None
) -> EncoderDecoder:
    """Build the network that a record describes, with the `weights` that were read from `path`."""
    network: EncoderDecoder
    if record.aligned_encoder is not None:
        network = AlignedEncoderDecoder.with_reader(record, DropoutRates(), text.pipeline, encoder)
    elif encoder is not None:
        raise UserError(f"This model reads through no public encoder, and has no use for {encoder}. Drop --encoder.")
    else:
        network = EncoderDecoder.build(record, DropoutRates())
    network.load_weights(weights, str(path))
    return network


def shared_directions(models: Sequence[Model]) -> list[tuple[str, str]]:
    """Return the (source, target) directions in which every one of the models was trained."""
    trained = [[(source, target) for source, target in model.record.directions] for model in models]
    return [direction for direction in trained[0] if all(direction in own for own in trained)]


def check_ensemble(models: Sequence[Model], names: Sequence[str]) -> None:
    """Refuse models that cannot translate together. `names` says what the message calls each."""
    first = models[0]
    remedy = "The models of an ensemble must be trained on one data folder, or on folders that share a --vocabulary."
    for model, name in zip(models[1:], names[1:], strict=True):
        if model.record.languages != first.record.languages:
            theirs, ours = ",".join(model.record.languages), ",".join(first.record.languages)
            raise UserError(f"{name} has the languages {theirs}, but {names[0]} has {ours}. {remedy}")
        if model.text.pipeline.subwords.pieces != first.text.pipeline.subwords.pieces:
            raise UserError(f"{name} has a different vocabulary from {names[0]}. {remedy}")
        if (model.record.aligned_encoder is None) != (first.record.aligned_encoder is None):
            raise UserError(f"Of {names[0]} and {name}, only one has an aligned encoder. Give models of one kind.")
    if not shared_directions(models):
        raise UserError(f"{' and '.join(names)} have no direction in common. Give models that translate the same way.")


def _is_run(path: Path) -> bool:
    return (path / _RUN_CHECKPOINTS).is_dir() and not chosen_checkpoint(path).is_file()


def _split_ensemble(name: str | Path) -> list[str | Path]:
    """Split a name at fairseq's separator, unless a file or folder has that very name."""
    if os.pathsep not in str(name) or os.path.exists(name):  # noqa: PTH110, since a long list is no valid path
        return [name]
    return list(filter(None, str(name).split(os.pathsep)))
