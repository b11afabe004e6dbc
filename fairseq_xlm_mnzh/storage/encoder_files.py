"""Finds the files of a public encoder, on the model hub or in a folder, and checks that they are the expected ones."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..progress import shown
from ..text.tokenising.public_subwords import HUB_PREFIX

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
FOLDER_VARIABLE = "MNZH_ENCODER"  # names a folder to use in place of the hub

_FILES = (CONFIG, TOKENIZER, WEIGHTS)
_ARCHITECTURES = ("bert", "xlm-roberta")
_HASHED_BYTES = 1 << 20  # at a time
_WRONG = "fails the checksum of the file that this model was trained with"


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


def describe_encoder(name: str, layers: int | None) -> EncoderRecord:
    """Fetch hf:NAME or open a folder, and return the record that pins its files.

    By default three quarters of the layers are used, since the last ones mix a sentence's words too much.
    """
    folder = Path(name.removeprefix(HUB_PREFIX))
    revision = ""
    if name.startswith(HUB_PREFIX) and not folder.is_dir():
        folder = hub_folder(name, [CONFIG])
        revision = folder.name
    else:
        name = _without_home(folder.resolve())
    config = read_config(folder, name)
    most = config["num_hidden_layers"]
    if layers is not None and not 0 < layers <= most:
        raise UserError(f"{name} has {most} layers. Give --layers from 1 to that.")
    if revision:
        hub_folder(name, _FILES, revision)
    _check_present(folder, "Give a folder that holds the whole model.")
    checksums = {file: _checksum(folder / file) for file in _FILES}
    size = sum((folder / file).stat().st_size for file in _FILES)
    return EncoderRecord(name, revision, checksums, size, layers or max(1, most * 3 // 4), config["hidden_size"])


def read_config(folder: Path, name: str) -> dict[str, Any]:
    """Read and check an encoder's config.json."""
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        check_architecture(config, name)
    except (OSError, ValueError, KeyError, TypeError):
        raise UserError(
            f"{name} has no readable {CONFIG}. Give hf:NAME, or a folder that holds such a model."
        ) from None
    return config


def check_architecture(config: dict[str, Any], name: str) -> None:
    """Refuse a model that our layers cannot compute, given the content of its config.json."""
    kind = config["model_type"]
    design = config.get("hidden_act"), config.get("position_embedding_type", "absolute")
    if kind not in _ARCHITECTURES or design != ("gelu", "absolute"):
        raise UserError(f"{name} is a {kind} model. Give one with the architecture of BERT or XLM-R.")


def hub_folder(name: str, files: Sequence[str], revision: str = "main") -> Path:
    """Return the folder of these files of hf:NAME. The network is used only for those that the hub's cache lacks."""
    from . import downloads

    repository, listed = name.removeprefix(HUB_PREFIX), ", ".join(files)
    notice, other_way = f"Downloading {listed} of {repository}", f"give a folder of its files in place of {name}"
    return downloads.cached(repository, revision, files) or downloads.download(
        repository, revision, files, notice, other_way
    )


def encoder_folder(record: EncoderRecord, given: str | Path | None = None) -> Path:
    """Return a folder with exactly the files that a record pins: the `given` one, or else the record's own."""
    if given:
        remedy = f"Give a folder with {_wanted_files(record)}."
    elif given := os.environ.get(FOLDER_VARIABLE):
        remedy = f"Unset {FOLDER_VARIABLE}, or set it to a folder with {_wanted_files(record)}."
    elif record.revision:
        return _from_hub(record)
    else:
        remedy = f"Set {FOLDER_VARIABLE} to a folder with {_wanted_files(record)}."
    folder = Path(given or record.name).expanduser()
    _check_present(folder, remedy)
    if wrong := _wrong_files(record, folder):
        raise UserError(f"{folder / wrong[0]} {_WRONG}. {remedy}")
    return folder


def _from_hub(record: EncoderRecord) -> Path:
    """Return the folder in the hub's cache, after downloading the files that are missing there or damaged."""
    from . import downloads

    repository = record.name.removeprefix(HUB_PREFIX)
    other_way = f"set {FOLDER_VARIABLE} to a folder with {_wanted_files(record)}"
    folder = downloads.cached(repository, record.revision, _FILES)
    if folder is None:
        size = f"{record.size / 1e9:.1f} GB" if record.size >= 1e9 else f"{record.size / 1e6:.0f} MB"
        notice = f"This model needs the encoder {repository}. Downloading {size}, once,"
        folder = downloads.download(repository, record.revision, _FILES, notice, other_way)
    elif damaged := _wrong_files(record, folder):
        notice = f"{folder / damaged[0]} is damaged. Downloading it again"
        downloads.download(repository, record.revision, damaged, notice, other_way, force=True)
    if wrong := _wrong_files(record, folder):
        for file in wrong:  # the client would link a new snapshot to the same bytes
            (folder / file).resolve().unlink()
            (folder / file).unlink(missing_ok=True)
        raise UserError(
            f"The {wrong[0]} that the hub sent {_WRONG}, and has been deleted. "
            f"Try again, set HF_ENDPOINT to another mirror, or {other_way}."
        )
    return folder


def _wanted_files(record: EncoderRecord) -> str:
    revision = f" at revision {record.revision}" if record.revision else ""
    return f"{CONFIG}, {TOKENIZER} and {WEIGHTS} of {record.name.removeprefix(HUB_PREFIX)}{revision}"


def _check_present(folder: Path, remedy: str) -> None:
    for file in _FILES:
        if not (folder / file).is_file():
            raise UserError(f"{folder / file} is missing. {remedy}")


def _wrong_files(record: EncoderRecord, folder: Path) -> list[str]:
    return [file for file in _FILES if _checksum(folder / file) != record.checksums[file]]


def _checksum(path: Path) -> str:
    """Return a file's SHA-256. Hashing gigabytes takes seconds, so it is remembered until the file changes."""
    status = path.stat()
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    note = cache / "fairseq_xlm_mnzh" / "checksums" / hashlib.sha256(os.fsencode(identity)).hexdigest()
    digest = hashlib.sha256()
    with suppress(OSError, ValueError):
        if len(remembered := note.read_text(encoding="ascii")) == 2 * digest.digest_size:
            return remembered
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_HASHED_BYTES), b"")
        for block in shown(blocks, f"checking {path.name}", status.st_size // _HASHED_BYTES + 1, "MB"):
            digest.update(block)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(digest.hexdigest(), encoding="ascii")
    return digest.hexdigest()


def _without_home(folder: Path) -> str:
    """A record goes to other people with its model, who need not learn its trainer's name."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home fails for a user who has none)
    return str("~" / folder.relative_to(home) if folder.is_relative_to(home) else folder)
