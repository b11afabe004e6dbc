"""Hashes files."""

import hashlib
from pathlib import Path

_BLOCK_BYTES = 1 << 20


def file_sha256(path: Path) -> str:
    """Return the SHA-256 of a file in hexadecimal. It reads block by block, since a file may hold gigabytes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):  # hashlib.file_digest needs Python 3.11
            digest.update(block)
    return digest.hexdigest()
