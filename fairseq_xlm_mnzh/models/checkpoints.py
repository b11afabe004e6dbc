"""What a checkpoint records about itself, and reading checkpoints without running any code in them."""

import pickle
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from ..corpus.folder import PreparedFolder
from ..errors import UserError
from ..files import replacing_file
from ..modules.shape import StackShape

FORMAT_VERSION = 1
RECORD_KEY = "fairseq_xlm_mnzh"  # within fairseq's "task_state"

MASKED_LM, CAUSAL_LM, TRANSLATOR, CLASSIFIER = "masked LM", "causal LM", "translator", "classifier"


@dataclass(frozen=True)
class StackRecord:
    shape: StackShape
    vocabulary_hash: str


@dataclass(frozen=True)
class ModelRecord:
    """All that is needed to rebuild a network and to tell whether other data or weights fit it."""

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

    def to_task_state(self) -> dict[str, Any]:
        return {RECORD_KEY: {"version": FORMAT_VERSION, **asdict(self)}}

    @classmethod
    def from_task_state(cls, task_state: Any, name: str) -> "ModelRecord":
        if not isinstance(task_state, dict) or RECORD_KEY not in task_state:
            raise UserError(f"{name} was not trained with fairseq_xlm_mnzh. Give a checkpoint of an xlm_… task.")
        fields = dict(task_state[RECORD_KEY])
        version = fields.pop("version")
        if version > FORMAT_VERSION:
            raise UserError(
                f"{name} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade fairseq_xlm_mnzh."
            )
        fields["stacks"] = {
            role: StackRecord(StackShape(**stack["shape"]), stack["vocabulary_hash"])
            for role, stack in fields["stacks"].items()
        }
        return cls(**fields)

    def length_penalty(self, source: str, target: str) -> float:
        return self.length_penalties.get(f"{source}-{target}", 1.0)

    def check_use(self, name: str, kind: str, folder: PreparedFolder) -> None:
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


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    record: ModelRecord
    state: dict[str, Any]

    @property
    def weights(self) -> dict[str, torch.Tensor]:
        return self.state["model"]

    @property
    def updates(self) -> int:
        return self.state["optimizer_history"][-1]["num_updates"]


def chosen_checkpoint(path: Path) -> Path:
    """The file itself or, of a --save-dir, the recipes' model.pt or else the best checkpoint."""
    names = ("model.pt", "checkpoint_best.pt", "checkpoint_last.pt")
    return next((path / name for name in names if (path / name).is_file()), path)


def write_checkpoint(state: dict[str, Any], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing_file(path) as temporary, temporary.open("wb") as file:
        torch.save(state, file)


def replace_record(path: Path, record: ModelRecord) -> None:
    state = read_checkpoint(path).state
    write_checkpoint({**state, "task_state": state["task_state"] | record.to_task_state()}, path)


def read_checkpoint(path: str | Path) -> Checkpoint:
    """The tensors are memory-mapped, so reading only the record is cheap."""
    if not Path(path).is_file():
        raise UserError(f"{path}: there is no such checkpoint. Give a .pt file that fairseq-train wrote.")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError:
        raise UserError(
            f"{path} holds objects other than weights and settings, and was not opened. "
            "Give a checkpoint of an xlm_… task."
        ) from None
    except (RuntimeError, OSError, EOFError, ValueError):
        raise UserError(f"{path} is cut short, or is not a checkpoint. Copy it again, or use another.") from None
    task_state = state.get("task_state") if isinstance(state, dict) else None
    return Checkpoint(Path(path), ModelRecord.from_task_state(task_state, str(path)), state)
