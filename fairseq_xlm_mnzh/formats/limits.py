"""Sets limits that lie far above real use. A file past one is damaged or hostile, and is refused at once."""

import sys
from typing import NamedTuple

from ..errors import UserError

LONGEST_LINE = 1_000_000  # characters
LONGEST_DOCUMENT = 100_000_000  # characters, of one that is translated whole
MOST_ENTITIES = 1000  # declared in one XML file
LONGEST_ENTITY = 1000  # characters
MOST_EXPANSION = 200  # times the packed size; text packs about 4 to 1, and a sheet 20 to 1
ALWAYS_ALLOWED_BYTES = 100_000_000  # once unpacked, however small the packed file is


class TooLarge(UserError):
    """A document is past its `Allowance`."""


class Allowance(NamedTuple):
    """How large a document may be, for a caller that must bound its time and memory, as the server does."""

    passages: int = sys.maxsize
    size: int = sys.maxsize  # in bytes, once unpacked

    def check_size(self, name: str, size: int) -> None:
        """Refuse the file called `name` if it unpacks to more than is allowed."""
        if size > self.size:
            raise TooLarge(f"{name} unpacks to over {self.size:,} bytes. Translate it in parts.")

    def check_passages(self, name: str, passages: int) -> None:
        """Refuse the file called `name` if it has more passages than are allowed."""
        if passages > self.passages:
            raise TooLarge(f"{name} has over {self.passages:,} paragraphs or cells. Translate it in parts.")


UNLIMITED = Allowance()


def too_long(name: str, line: int) -> UserError:
    """Return the error for a line, of the file called `name`, that is longer than `LONGEST_LINE`."""
    return UserError(
        f"{name}, line {line}: this is longer than {LONGEST_LINE:,} characters. "
        "Put a sentence or a paragraph on each line."
    )


def check_expansion(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    """Refuse the file called `name` if it unpacks to far more than real text would."""
    if unpacked_bytes > max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * packed_bytes):
        raise UserError(
            f"{name} unpacks to over {MOST_EXPANSION} times its size, which real text never does. "
            "If you trust it, unpack it yourself and give the text."
        )
