"""Reads the JSON manifest of a stored folder, and refuses a format that is later than this release's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import UserError


def check_version(name: str | Path, version: int, latest: int) -> None:
    """Refuse the file called `name` if its format is later than the `latest` that this release reads."""
    if version > latest:
        raise UserError(
            f"{name} has format version {version}, and this release reads up to {latest}. Upgrade fairseq_xlm_mnzh."
        )


@contextmanager
def reading_manifest(path: Path, format_name: str, latest: int, remedy: str) -> Iterator[dict[str, Any]]:
    """Yield a manifest's content. A field that the block finds missing or malformed is reported as damage."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != format_name:
            raise ValueError(content["format"])
        check_version(path, content["version"], latest)
        yield content
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not ours. {remedy}.") from None
