"""Downloads files from the Hugging Face hub with its client, and says what to do when that fails."""

import errno
import sys
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants, errors

from ..errors import UserError
from ..progress import DownloadBar
from ..text.tokenising.public_subwords import HUB_PREFIX

_NOT_FOUND = (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.RemoteEntryNotFoundError)


def hub_folder(name: str, files: Sequence[str], revision: str = "main") -> Path:
    """Return the folder of these files of hf:NAME. The network is used only for those that the hub's cache lacks."""

    repository, listed = name.removeprefix(HUB_PREFIX), ", ".join(files)
    notice, other_way = f"Downloading {listed} of {repository}", f"give a folder of its files in place of {name}"
    return cached(repository, revision, files) or download(repository, revision, files, notice, other_way)


def cached(repository: str, revision: str, files: Sequence[str]) -> Path | None:
    """Return the folder of these files in the hub's cache, or None if one has yet to be downloaded."""
    # hf_hub_download would contact the hub, for its telemetry, even with local_files_only.
    with suppress(errors.HFValidationError):  # downloading reports a malformed name
        paths = [hub.try_to_load_from_cache(repository, file, revision=revision) for file in files]
        if all(isinstance(path, str) for path in paths):
            return Path(str(paths[0])).parent
    return None


def download(
    repository: str, revision: str, files: Sequence[str], notice: str, other_way: str, force: bool = False
) -> Path:
    """Download the files that the hub's cache lacks, or all if `force`, and return their folder.

    `notice` says what is being downloaded, and `other_way` how to do without the hub.
    """
    print(f"{notice} from {constants.ENDPOINT}. HF_ENDPOINT can name a mirror.", file=sys.stderr)
    hub.logging.set_verbosity_error()
    try:
        _ask(repository, revision, files[0])
        paths = [
            Path(hub.hf_hub_download(repository, file, revision=revision, force_download=force, tqdm_class=DownloadBar))
            for file in files
        ]
    except Exception as error:  # the client, its HTTP library and its Xet library each raise their own
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".") or "it does not answer"
        raise UserError(
            f"{repository} could not be fetched from the hub ({cause}). {_remedy(error, other_way)}"
        ) from None
    _remove_parts(paths)
    return paths[0].parent


def answers(repository: str, file: str) -> bool:
    """Tell whether the hub offers this file within its client's timeout."""
    with suppress(Exception):
        _ask(repository, "main", file)
        return True
    return False


def _ask(repository: str, revision: str, file: str) -> None:
    """Ask for a file's size, once. A download asks seven times, and so takes minutes to find the hub blocked."""
    url = hub.hf_hub_url(repository, file, revision=revision)
    # The client's timeout holds for each of the hub's addresses, and not at all for looking up its name.
    with ThreadPool(1) as pool:
        pool.apply_async(hub.get_hf_file_metadata, [url]).get(constants.HF_HUB_ETAG_TIMEOUT)


def _remedy(error: Exception, other_way: str) -> str:
    code = getattr(error, "errno", None)
    if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "No space left" in str(error):  # Xet gives no code
        return f"Free some space for {constants.HF_HUB_CACHE}, or set HF_HUB_CACHE to a folder on another disk."
    if code in (errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST):
        return f"{constants.HF_HUB_CACHE} cannot be written. Set HF_HUB_CACHE to a folder that can."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"Unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE, or {other_way}."
    if isinstance(error, (*_NOT_FOUND, errors.HFValidationError)):
        return f"Check the name and any HF_ENDPOINT, set HF_TOKEN if the model is private, or {other_way}."
    return (
        "Check the network and try again. Where the hub is blocked, as in China, set HF_ENDPOINT to the address of a "
        f"mirror, or {other_way}."
    )


def _remove_parts(paths: Sequence[Path]) -> None:
    """Delete what killed downloads left of these files, which the client never goes back to.

    No other program can still be writing such a part, since the client downloads each file under a lock.
    """
    blobs = tuple(path.readlink().name for path in paths if path.is_symlink())
    for part in hub.scan_cache_dir().incomplete_files:
        if part.file_path.name.startswith(blobs):
            part.file_path.unlink(missing_ok=True)
