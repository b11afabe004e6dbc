"""Finds the files of a public encoder, on the model hub or in a folder, and checks that they are the expected ones."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..modules.bert_weights import check_architecture
from ..storage.checksums import file_sha256
from ..storage.model_record import EncoderRecord
from ..text.tokenising.public_subwords import HUB_PREFIX

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
FOLDER_VARIABLE = "MNZH_ENCODER"  # names a folder to use in place of the hub

_FILES = (CONFIG, TOKENIZER, WEIGHTS)
_SHA256_DIGITS = 64
_WRONG = "fails the checksum of the file that this model was trained with"


def describe_encoder(name: str, layers: int | None) -> EncoderRecord:
    """Fetch hf:NAME or open a folder, and return the record that pins its files.

    By default three quarters of the layers are used, since the last ones mix a sentence's words too much.
    """
    from ..storage.downloads import hub_folder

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
    from ..storage import downloads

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
    with suppress(OSError, ValueError):
        if len(remembered := note.read_text(encoding="ascii")) == _SHA256_DIGITS:
            return remembered
    checksum = file_sha256(path, shows_progress=True)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(checksum, encoding="ascii")
    return checksum


def _without_home(folder: Path) -> str:
    """A record goes to other people with its model, who need not learn its trainer's name."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home fails for a user who has none)
    return str("~" / folder.relative_to(home) if folder.is_relative_to(home) else folder)
