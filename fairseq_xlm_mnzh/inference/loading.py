"""Opening a trained translator, from a model folder or from a checkpoint and its data."""

from dataclasses import dataclass, field
from pathlib import Path

from ..modules.building import loaded_translator
from ..modules.encoder_decoder import EncoderDecoder
from ..storage.checkpoints import TRANSLATOR, ModelRecord, read_checkpoint
from ..storage.model_folder import WEIGHTS, read_model_folder
from ..storage.prepared_folder import PreparedFolder
from ..storage.text_files import TextFiles
from ..storage.training_history import Glossaries, Stage, newest_first

SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class Model:
    """A translator with its text handling, from a model folder or from a checkpoint and its data."""

    text: TextFiles
    record: ModelRecord
    stacks: EncoderDecoder
    glossaries: Glossaries
    summary: str = ""  # what it is good for, in a sentence
    stages: list[Stage] = field(default_factory=list)  # of its training, if it comes from a checkpoint


def load_folder(folder: Path) -> Model:
    """Open a model folder."""
    stored = read_model_folder(folder)
    record = stored.manifest.record
    stacks = loaded_translator(record, stored.weights, str(folder / WEIGHTS))
    return Model(stored.text, record, stacks, stored.glossaries, stored.manifest.summary)


def load_checkpoint(path: Path, data: PreparedFolder) -> Model:
    """Open a translator's checkpoint. Its glossaries are the data folder's, then those of its earlier training."""
    checkpoint = read_checkpoint(path)
    checkpoint.record.check_use(str(path), TRANSLATOR, data)
    checkpoint.check_trained()
    stacks, history = loaded_translator(checkpoint.record, checkpoint.weights, str(path)), checkpoint.history
    glossaries = newest_first(data.glossaries(), history.glossaries)
    return Model(data, checkpoint.record, stacks, glossaries, stages=history.stages)
