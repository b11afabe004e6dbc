"""What docx and xlsx share: a zip archive of XML parts, of which only those with text are rewritten."""

import io
import re
import zipfile
import zlib
from collections import Counter
from typing import Any

from ...errors import UserError
from .. import limits
from ..markup import parsed, serialised

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_UNTRANSLATED_PARTS = {
    "charts, whose text is left as it is": re.compile(r"\w+/charts/chart\d*\.xml"),
    "diagrams, whose text is left as it is": re.compile(r"\w+/diagrams/data\d*\.xml"),
}


class Package:
    """An Office file. `kind` is what messages call its format."""

    def __init__(self, content: bytes, name: str, kind: str) -> None:
        self._name = name
        self._trees: dict[str, Any] = {}
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                limits.check_expansion(name, len(content), sum(member.file_size for member in archive.infolist()))
                self._members = {member.filename: (member, archive.read(member)) for member in archive.infolist()}
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
            raise UserError(
                f"{name} is damaged, has a password, or is not {kind}. Open it and save it again, with no password."
            ) from None

    def names(self, pattern: str) -> list[str]:
        """Return the names of the parts that match a pattern."""
        return [name for name in self._members if re.fullmatch(pattern, name)]

    def read(self, name: str) -> bytes:
        """Return the bytes of a part, as they came."""
        return self._members[name][1]

    def root(self, name: str) -> Any:
        """Return the root element of a part. Any changes to it are written."""
        if name not in self._trees:
            self._trees[name] = parsed(self.read(name), f"{self._name}, part {name}")
        return self._trees[name].getroot()

    def untranslated(self) -> Counter[str]:
        """Count the parts whose text we do not translate."""
        return Counter(note for note, pattern in _UNTRANSLATED_PARTS.items() for _ in self.names(pattern.pattern))

    def written(self) -> bytes:
        """Return the archive, with its members in their order."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, (member, given) in self._members.items():
                archive.writestr(member, serialised(self._trees[name]) if name in self._trees else given)
        return content.getvalue()
