"""Finds the files of a public encoder, on the model hub or in a folder, and checks that they are the expected ones."""

import hashlib
import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..progress import DownloadBar, shown
from ..text.tokenising.public_subwords import HUB_PREFIX

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
FOLDER_VARIABLE = "MNZH_ENCODER"  # names a folder to use in place of the hub

_FILES = (CONFIG, TOKENIZER, WEIGHTS)
_ARCHITECTURES = ("bert", "xlm-roberta")
_HASHED_BYTES = 1 << 20  # at a time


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
        folder = _downloaded(name, CONFIG, "main").parent
        revision = folder.name
    else:
        name = _without_home(folder.resolve())
    config = read_config(folder, name)
    most = config["num_hidden_layers"]
    if layers is not None and not 0 < layers <= most:
        raise UserError(f"{name} has {most} layers. Give --layers from 1 to that.")
    for file in _FILES if revision else ():
        _downloaded(name, file, revision)
    _check_present(folder)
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


def encoder_folder(record: EncoderRecord, given: str | Path | None = None) -> Path:
    """Return a folder with exactly the files that a record pins: the `given` one, or else the record's own."""
    given = given or os.environ.get(FOLDER_VARIABLE)
    if given or not record.revision:
        folder = Path(given or record.name).expanduser()
        remedy = f"Give --encoder a folder with {_wanted_files(record)}."
    else:
        folder = _from_hub(record)
        remedy = f"Delete {folder.parents[1]}, to have it downloaded again."
    _check_present(folder, remedy)
    for file in _FILES:
        if _checksum(folder / file) != record.checksums[file]:
            raise UserError(
                f"{folder / file} is not the file that this model was trained with: it fails its checksum. {remedy}"
            )
    return folder


def _wanted_files(record: EncoderRecord) -> str:
    revision = f" at revision {record.revision}" if record.revision else ""
    return f"{CONFIG}, {TOKENIZER} and {WEIGHTS} of {record.name.removeprefix(HUB_PREFIX)}{revision}"


def _check_present(folder: Path, remedy: str = "Give a folder that holds the whole model.") -> None:
    for file in _FILES:
        if not (folder / file).is_file():
            raise UserError(f"{folder / file} is missing. {remedy}")


def _from_hub(record: EncoderRecord) -> Path:
    """Return the folder in the hub's cache. The network is used only for files that it lacks."""
    from huggingface_hub import try_to_load_from_cache

    repository = record.name.removeprefix(HUB_PREFIX)
    cached = [try_to_load_from_cache(repository, file, revision=record.revision) for file in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    size = f"{record.size / 1e9:.1f} GB" if record.size >= 1e9 else f"{record.size / 1e6:.0f} MB"
    remedy = f"Connect for one download of {size}, or give --encoder a folder with {_wanted_files(record)}."
    folder = _downloaded(record.name, CONFIG, record.revision, remedy).parent
    print(f"This model needs the encoder {repository}. Downloading {size}, once, to {folder}", file=sys.stderr)
    for file in _FILES:
        _downloaded(record.name, file, record.revision, remedy)
    return folder


def _downloaded(name: str, file: str, revision: str, remedy: str = "Check the name and the network.") -> Path:
    import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()
    repository = name.removeprefix(HUB_PREFIX)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, file, revision=revision, tqdm_class=DownloadBar))
    except Exception as error:  # the hub and each of its HTTP clients raise their own
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(f"{file} of {repository} could not be fetched from the hub ({cause}). {remedy}") from None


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
