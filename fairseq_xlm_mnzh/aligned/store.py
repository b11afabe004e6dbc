"""Reads and writes a store of word states, which spares training from running a frozen encoder in every epoch.

A store is a cache, which `mnzh states` can always make again. It has a part for each file of tokens, named by that
file's content. A part grows a block of sentences at a time, so work that was interrupted goes on where it stopped.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ..errors import UserError
from ..storage.atomic_writes import replacing_file
from ..storage.model_record import EncoderRecord
from ..storage.prepared_folder import PreparedFolder
from ..storage.token_files import open_tokens

FORMAT, FORMAT_VERSION = "fairseq_xlm_mnzh states", 1
MANIFEST, SPACE, TABLE = "states.json", "space.safetensors", "table.safetensors"

_LEVELS = 127  # a state has unit length, and is stored in bytes
_REMEDY = "Delete the store, and make it again with mnzh states"


@dataclass(frozen=True)
class StoreManifest:
    """The manifest says whose states a store holds, and how many sentences each finished part has."""

    encoder: EncoderRecord
    width: int
    vocabulary_hash: str
    languages: list[str]
    parts: dict[str, int] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        """Write states.json."""
        content = {"format": FORMAT, "version": FORMAT_VERSION, **asdict(self)}
        with replacing_file(folder / MANIFEST) as temporary:
            temporary.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> StoreManifest:
    """Read the manifest of a store."""
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} has no {MANIFEST}. Give a folder that mnzh states wrote.")
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        if (content.pop("format"), content.pop("version")) != (FORMAT, FORMAT_VERSION):
            raise ValueError(content)
        return StoreManifest(**{**content, "encoder": EncoderRecord(**content["encoder"])})
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{folder / MANIFEST} is damaged, or is from another release. {_REMEDY}.") from None


def write_arrays(path: Path, **arrays: np.ndarray) -> None:
    """Write the space or the table of a store."""
    with replacing_file(path) as temporary:
        temporary.write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read the space or the table of a store."""
    try:
        return load_file(path)
    except (SafetensorError, FileNotFoundError):
        raise UserError(f"{path} is missing or damaged. Let mnzh states finish, or make the store again.") from None


class StateFile:
    """The states of one file of tokens. Its sentences come in a shuffled `order`, so the first are a fair sample."""

    def __init__(self, folder: Path, tokens: Path, language: str, width: int) -> None:
        ids, sizes = open_tokens(tokens)
        digest = hashlib.sha256(language.encode())
        digest.update(ids.data)
        self.name = digest.hexdigest()[:20]
        self.order = np.random.RandomState(0).permutation(len(sizes))  # numpy promises never to change this generator
        self._width = width
        self._states_path, self._sizes_path = folder / f"{self.name}.states", folder / f"{self.name}.sizes"

    def sizes(self) -> np.ndarray:
        """Return the number of words in each sentence whose states are whole on disk."""
        if not (self._sizes_path.exists() and self._states_path.exists()):
            return np.zeros(0, dtype=np.int32)
        sizes = np.fromfile(self._sizes_path, "<i4")
        return sizes[sizes.cumsum(dtype=np.int64) * self._width <= self._states_path.stat().st_size]

    def drop_unfinished_block(self) -> int:
        """Cut away what an interrupted run left half written, and return the number of sentences that are done."""
        sizes = self.sizes()
        lengths = {self._sizes_path: sizes.nbytes, self._states_path: int(sizes.sum(dtype=np.int64)) * self._width}
        for path, length in lengths.items():
            with path.open("ab") as file:
                file.truncate(length)
        return len(sizes)

    def append(self, states: np.ndarray, sizes: Sequence[int]) -> None:
        """Add the next sentences. Their sizes go last, since those are what marks them as done."""
        blocks = {
            self._states_path: np.rint(states * _LEVELS).astype(np.int8),
            self._sizes_path: np.array(sizes, "<i4"),
        }
        for path, block in blocks.items():
            with path.open("ab") as file:
                file.write(block.tobytes())
                file.flush()
                os.fsync(file.fileno())

    def mapped(self) -> np.ndarray:
        """Map the stored states, [words, width], which are whole numbers."""
        words = self._states_path.stat().st_size // self._width
        return np.asarray(np.memmap(self._states_path, np.int8, "r", shape=(words, self._width)))


class SentenceStates:
    """The states of the sentences that a `TokenStore` of the same files has. `is_stored` marks those that have any."""

    def __init__(self, folder: Path, manifest: StoreManifest, files: Sequence[Path], language: str) -> None:
        self._arguments = folder, manifest, files, language
        self._mapped, locations = [], []
        for number, file in enumerate(files):
            part = StateFile(folder, file, language, manifest.width)
            count, sizes = manifest.parts.get(part.name, 0), part.sizes()
            if not count or len(sizes) < count:
                raise UserError(f"{folder} lacks the states of {file}. Run mnzh states again, and let it finish.")
            ends = sizes[:count].cumsum(dtype=np.int64)
            own = np.zeros((len(part.order), 3), dtype=np.int64)
            own[part.order[:count]] = np.stack([np.full(count, number), ends - sizes[:count], ends], axis=1)
            self._mapped.append(part.mapped())
            locations.append(own)
        self._locations = np.concatenate(locations)  # the part of each sentence, and where it starts and ends in that
        self.is_stored = self._locations[:, 2] > 0

    def __reduce__(self) -> tuple[Any, ...]:
        return SentenceStates, self._arguments  # a spawned loader worker maps the files again

    def of(self, row: int, words: int) -> np.ndarray:
        """Return the states [words, width] of a sentence that has been cut into this many words."""
        part, start, end = self._locations[row]
        if end - start != words:  # an upgrade of jieba or of this package has changed the words
            raise UserError(f"{self._arguments[0]} was made when sentences were cut into other words. {_REMEDY}.")
        return self._mapped[part][start:end] * np.float32(1 / _LEVELS)


class StateStore:
    """A store, opened for training on the prepared folder `data`."""

    def __init__(self, path: str | Path, data: PreparedFolder) -> None:
        self.path, self.data = Path(path), data
        self.manifest = read_manifest(self.path)
        if (self.manifest.vocabulary_hash, self.manifest.languages) != (data.manifest.vocabulary_hash, data.languages):
            raise UserError(f"{path} was made for another vocabulary than that of {data.path}. Make one for this.")

    def space(self) -> dict[str, np.ndarray]:
        """Return the `means` and the `projection` that made the states."""
        return read_arrays(self.path / SPACE)

    def table(self) -> np.ndarray:
        """Return the mean state of the words that hold each subword, at unit length, or zeros if none does."""
        return read_arrays(self.path / TABLE)["table"]

    def sentences(self, files: Sequence[Path], language: str) -> SentenceStates:
        """Open the states of some files of tokens, as one list of sentences."""
        return SentenceStates(self.path, self.manifest, files, language)
