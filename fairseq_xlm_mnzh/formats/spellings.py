"""Reads a user's list of Cyrillic words and their traditional spellings, in any format that pairs can have."""

from ..errors import UserError
from ..text.menksoft.reading import from_menksoft
from ..text.scripts import CYRILLIC, TRADITIONAL, main_script
from .entries import refuse_fault
from .sources import ReadingOptions, parallel_source

_LANGUAGES = ("mn_Cyrl", "mn_Mong")


def read_spellings(argument: str) -> list[tuple[str, str]]:
    """Return each row's Cyrillic and its traditional script. The columns may come in either order."""
    source = parallel_source(argument, ReadingOptions(_LANGUAGES))
    pairs = []
    for entry in source.entries:
        refuse_fault(entry)
        if entry.fault:  # it is the header
            continue
        cyrillic, traditional = (entry.texts[source.languages.index(code)] for code in _LANGUAGES)
        if (main_script(cyrillic), main_script(traditional)) != (CYRILLIC, TRADITIONAL):
            raise UserError(
                f"{entry.origin}, line {entry.line}: this row lacks one of the two scripts. "
                "Give a word in Cyrillic and its spelling in traditional script, or remove the row."
            )
        pairs.append((cyrillic, from_menksoft(traditional)))
    return pairs
