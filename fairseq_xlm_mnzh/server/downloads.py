"""Translated files that wait to be fetched. They are kept in memory alone, and for a short time."""

import asyncio
import secrets
from typing import NamedTuple

from starlette.exceptions import HTTPException


class Download(NamedTuple):
    """A translated file."""

    name: str
    content: bytes


class Downloads:
    """The files that were translated in the last `seconds`, each under a token that cannot be guessed."""

    def __init__(self, seconds: float, most_bytes: int) -> None:
        self._seconds, self._most_bytes = seconds, most_bytes
        self._waiting: dict[str, Download] = {}

    def add(self, download: Download) -> str:
        """Keep a file until it expires, and return its token."""
        if sum(len(own.content) for own in self._waiting.values()) + len(download.content) > self._most_bytes:
            raise HTTPException(429, "Too many translated files are waiting. Try again in some minutes.")
        token = secrets.token_urlsafe(24)
        self._waiting[token] = download
        asyncio.get_running_loop().call_later(self._seconds, self._waiting.pop, token)
        return token

    def get(self, token: str) -> Download:
        """Return a file to whoever has its token, since LibreTranslate's clients fetch it with no key."""
        if token not in self._waiting:
            raise HTTPException(404, "There is no such file. It may have expired: send it again.")
        return self._waiting[token]
