"""Translated files that wait to be fetched. They are kept in memory alone, for a short time, and for their sender."""

import asyncio
import hmac
import secrets
from typing import NamedTuple

from starlette.exceptions import HTTPException

_MOST_BYTES = 500_000_000  # of all that wait


class Download(NamedTuple):
    """A translated file, with what identifies its sender."""

    name: str
    content: bytes
    sender: bytes


class Downloads:
    """The files that were translated in the last `seconds`, each under a token that cannot be guessed."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._waiting: dict[str, Download] = {}

    def add(self, download: Download) -> str:
        """Keep a file until it expires, and return its token."""
        if sum(len(own.content) for own in self._waiting.values()) + len(download.content) > _MOST_BYTES:
            raise HTTPException(429, "Too many translated files are waiting. Try again in some minutes.")
        token = secrets.token_urlsafe(24)
        self._waiting[token] = download
        asyncio.get_running_loop().call_later(self._seconds, self._waiting.pop, token)
        return token

    def get(self, token: str, sender: bytes) -> Download:
        """Return a file. Another sender learns no more than if it had expired."""
        download = self._waiting.get(token)
        if download is None or not hmac.compare_digest(download.sender, sender):
            raise HTTPException(404, "There is no such file of yours. It may have expired: send it again.")
        return download
