"""Limits that lie far above real use. A file past one is damaged or hostile, and is refused at once."""

from ..errors import UserError

LONGEST_LINE = 1_000_000  # characters
MOST_ENTITIES, LONGEST_ENTITY = 1000, 1000
MOST_EXPANSION, ALWAYS_ALLOWED_BYTES = 200, 100_000_000  # text packs about 4 to 1, and a sheet 20 to 1


def too_long(name: str, line: int) -> UserError:
    return UserError(
        f"{name}, line {line}: this is longer than {LONGEST_LINE:,} characters. "
        "Put a sentence or a paragraph on each line."
    )


def check_expansion(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * packed_bytes):
        raise UserError(
            f"{name} unpacks to over {MOST_EXPANSION} times its size, which real text never does. "
            "If you trust it, unpack it yourself and give the text."
        )
