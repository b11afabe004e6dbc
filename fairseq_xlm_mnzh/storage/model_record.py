"""Defines the record that checkpoints and model folders keep of their model: its kind, shapes and vocabulary."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..errors import UserError
from .prepared_folder import PreparedFolder
from .shape import StackShape
from .training_history import History
from .versions import check_version

FORMAT_VERSION = 2
RECORD_KEY = "fairseq_xlm_mnzh"  # within fairseq's "task_state"
_HISTORY_KEY = "history"  # within the record, from version 2

MASKED_LM, CAUSAL_LM, TRANSLATOR, CLASSIFIER = "masked LM", "causal LM", "translator", "classifier"


@dataclass(frozen=True)
class StackRecord:
    """The shape of an encoder or a decoder, and the vocabulary whose ids it reads."""

    shape: StackShape
    vocabulary_hash: str


@dataclass(frozen=True)
class EncoderRecord:
    """Says which public encoder a model reads its sources with. Its weights are never stored with ours."""

    name: str  # hf:NAME, or a folder
    revision: str  # its commit on the hub, or "" for a folder
    checksums: dict[str, str]  # the SHA-256 of each of its files
    size: int  # of those files, in bytes
    layers: int  # how many of its first layers are run
    width: int

    def gives_same_states(self, other: "EncoderRecord") -> bool:
        """Tell whether two records are of the same files and layers, wherever those were found."""
        return (self.checksums, self.layers) == (other.checksums, other.layers)


@dataclass(frozen=True)
class ModelRecord:
    """All that is needed to rebuild a model's network, and to tell whether data or weights fit it."""

    kind: str
    languages: list[str]
    stacks: dict[str, StackRecord]  # "encoder", "decoder" or both
    shared_embeddings: bool = False
    directions: list[list[str]] = field(default_factory=list)  # those that a translator was trained on
    memory_length: int = 0  # the tokens of its document that a translator remembers
    length_penalties: dict[str, float] = field(default_factory=dict)  # by direction, such as mn-zh, once tuned
    labels: list[str] = field(default_factory=list)  # a classifier's
    pooling: str = "first"  # which of a sentence's states it reads
    sentences: int = 1  # in each of its examples
    aligned_encoder: EncoderRecord | None = None  # the frozen public encoder through which a translator reads

    def to_task_state(self, history: History | None = None) -> dict[str, Any]:
        """Return the record in the form that a checkpoint stores.

        The history is stored with it, but is no part of it, since it differs between checkpoints of one model.
        """
        fields = {"version": FORMAT_VERSION, **asdict(self)}
        if history is not None:
            fields[_HISTORY_KEY] = history.to_state()
        return {RECORD_KEY: fields}

    @classmethod
    def from_task_state(cls, task_state: Any, name: str) -> "ModelRecord":
        """Read a stored record. `name` is that of its file, for messages."""
        if not isinstance(task_state, dict) or RECORD_KEY not in task_state:
            raise UserError(f"{name} was not trained with fairseq_xlm_mnzh. Give a checkpoint of an xlm_… task.")
        fields = dict(task_state[RECORD_KEY])
        check_version(name, fields.pop("version"), FORMAT_VERSION)
        fields.pop(_HISTORY_KEY, None)
        fields["stacks"] = {
            role: StackRecord(StackShape(**stack["shape"]), stack["vocabulary_hash"])
            for role, stack in fields["stacks"].items()
        }
        if fields.get("aligned_encoder"):
            fields["aligned_encoder"] = EncoderRecord(**fields["aligned_encoder"])
        return cls(**fields)

    def length_penalty(self, source: str, target: str) -> float:
        """Return the length penalty that was tuned for a direction, or else 1."""
        return self.length_penalties.get(f"{source}-{target}", 1.0)

    def check_use(self, name: str, kind: str, folder: PreparedFolder) -> None:
        """Refuse the model called `name` unless it is of this kind and fits the prepared folder."""
        self.check_text(name, folder.manifest.vocabulary_hash, folder.languages, str(folder.path))
        if self.kind != kind:
            raise UserError(f"{name} is a {self.kind}, and this needs a {kind}. Check the path, and any --task.")

    def check_text(self, name: str, vocabulary_hash: str, languages: list[str], other: str) -> None:
        """Refuse another vocabulary, or other languages, from the place called `other`."""
        for stack in self.stacks.values():
            if stack.vocabulary_hash != vocabulary_hash:
                raise UserError(
                    f"{name} has a different vocabulary ({stack.vocabulary_hash[:8]}) from {other} "
                    f"({vocabulary_hash[:8]}). Use checkpoints only with the data folder that they were trained on."
                )
        if self.languages != languages:
            raise UserError(
                f"{name} has the languages {','.join(self.languages)} but {other} has {','.join(languages)}. "
                "Use checkpoints only with the data folder that they were trained on."
            )


def stored_history(task_state: dict[str, Any]) -> History | None:
    """Return the history in a checkpoint's task state, which one of version 1 lacks."""
    state = task_state[RECORD_KEY].get(_HISTORY_KEY)
    return None if state is None else History.from_state(state)
