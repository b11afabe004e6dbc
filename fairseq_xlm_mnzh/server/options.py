"""The options of mnzh serve, and their checks."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import UserError

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s]+")
_PUBLIC_URL = re.compile(r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?(?:/[^\s?#]*)?")
_USUAL_MEGABYTES = 20


@dataclass(frozen=True)
class ServerOptions:
    """The options of mnzh serve."""

    host: str = "127.0.0.1"
    port: int = 5000
    public_url: str | None = None
    beam: int = 5
    no_memory: bool = False
    max_characters: int = 5000
    max_queue: int = 128
    max_file_megabytes: float = _USUAL_MEGABYTES
    max_passages: int = 20_000
    file_minutes: float = 30
    api_keys: Path | None = None
    no_keys: bool = False
    allow_origin: list[str] = field(default_factory=list)
    log: Path | None = None

    def __post_init__(self) -> None:
        if min(self.max_characters, self.max_queue, self.max_passages) < 1 or not 0 <= self.port < 1 << 16:
            raise UserError(
                "--max-characters, --max-queue and --max-passages must be at least 1, and --port from 0 to 65535."
            )
        if not all(0 < value < 1e6 for value in (self.max_file_megabytes, self.file_minutes)):
            raise UserError("--max-file-megabytes and --file-minutes must be above 0, and under a million.")
        for origin in self.allow_origin:
            if not _ORIGIN.fullmatch(origin):
                raise UserError(
                    f"--allow-origin {origin} is no origin. Give one such as https://wiki.example.org, or '*'."
                )
        if self.public_url is not None and not _PUBLIC_URL.fullmatch(self.public_url):
            raise UserError(f"--public-url {self.public_url} is no address. Give one such as https://example.org/mt.")

    @property
    def file_bytes(self) -> int:
        """The size of the largest upload."""
        return round(1e6 * self.max_file_megabytes)

    @property
    def memory_for_files(self) -> int:
        """The bytes that an open document may take, and likewise all translated files. Larger uploads get more."""
        return round(25e6 * max(self.max_file_megabytes, _USUAL_MEGABYTES))
