"""Hashes files."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..progress import shown

_BLOCK_BYTES = 1 << 20


def file_sha256(path: Path, shows_progress: bool = False) -> str:
    """Return the SHA-256 of a file in hexadecimal. It reads block by block, since a file may hold gigabytes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:  # hashlib.file_digest needs Python 3.11
        blocks: Iterable[bytes] = iter(lambda: file.read(_BLOCK_BYTES), b"")
        if shows_progress:
            blocks = shown(blocks, f"checking {path.name}", path.stat().st_size // _BLOCK_BYTES + 1, "MB")
        for block in blocks:
            digest.update(block)
    return digest.hexdigest()
