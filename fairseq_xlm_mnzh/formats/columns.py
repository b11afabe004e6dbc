"""Decides which column of a table holds which language. The script of its cells decides, and its name settles ties."""

import math
from collections import Counter
from collections.abc import Sequence

from ..errors import UserError
from ..text.languages import is_mongolian, is_traditional_chinese, subtags
from ..text.scripts import CYRILLIC, HAN, TRADITIONAL, main_script, scripts_of
from . import headers
from .table import Row, is_further_reference

SKIP = "_"  # in the user's list of columns, one that is not to be read
# This share of a column's cells must be in a language's script. It is low, as catalogues are often mostly untranslated.
_LEAST_SHARE = 0.2
_SENTENCE_ROLES = (headers.SOURCE, headers.TARGET, headers.TEXT)


class NoColumnsError(UserError):
    """The table lacks the languages. In a workbook, another sheet may have them."""


class Columns:
    """The columns of a table, as a sample of its rows shows them.

    Args:
        table_name: What messages call the table.
        sample: Its first rows of data.
        names: The names of its first columns, if it has any.
        languages: The codes that the user asked for.
    """

    def __init__(self, table_name: str, sample: Sequence[Row], names: Sequence[str], languages: Sequence[str]) -> None:
        self._where = f"{table_name}, line {sample[0].line}"
        width = max(len(row.cells) for row in sample)
        self.names = [*names, *[""] * (width - len(names))]
        self.meanings = [headers.meaning(name, languages) for name in self.names]
        self._cells = [_filled_cells(sample, index) for index in range(len(self.names))]
        self._scripts = [Counter(map(main_script, cells)) for cells in self._cells]

    def named(self, meaning: str) -> int | None:
        """Return the index of the first column whose name has this meaning, such as `headers.LABEL`."""
        return self.meanings.index(meaning) if meaning in self.meanings else None

    def declared(self, declared: Sequence[str], languages: Sequence[str]) -> dict[str, int]:
        """Return the column of each language by the user's own list of columns, after checking it against the cells."""
        chosen = {name: index for index, name in enumerate(declared) if name in languages}
        for language, index in chosen.items():
            if index >= len(self.names):
                raise UserError(
                    f"{self._where}: {len(declared)} columns are named, but there are {len(self.names)}. "
                    "Check the names before the file's path."
                )
            if scripts_of(language) and not self._fits(language, index):
                raise self._missing(language, [index])
        return chosen

    def choose(self, languages: Sequence[str], least: int) -> dict[str, int]:
        """Return the column of each language that the table has, in the order of `languages`.

        Raises:
            NoColumnsError: It has fewer than `least` of them.
        """
        usable = [index for index in range(len(self.names)) if self._may_hold_sentences(index)]
        chosen: dict[str, int] = {}
        for language in sorted(languages, key=_script_choices):  # the language with least choice goes first
            free = [index for index in usable if index not in chosen.values()]
            column = self._column_of(language, free, languages)
            if column is not None:
                chosen[language] = column

        of_unknown_script = [code for code in languages if code not in chosen and not scripts_of(code)]
        free = [index for index in usable if index not in chosen.values()]
        chosen |= self._in_order(of_unknown_script, free, needed=least - len(chosen))
        if len(chosen) < least:
            absent = next(language for language in languages if language not in chosen)
            raise self._missing(absent, usable)
        return {language: chosen[language] for language in languages if language in chosen}

    def _may_hold_sentences(self, index: int) -> bool:
        if not self._cells[index] or is_further_reference(self.names[index]):
            return False
        return self.meanings[index] not in (headers.DOCUMENT, headers.LABEL)

    def _count(self, language: str, index: int) -> int:
        """Count the sampled cells of a column that are in one of a language's scripts."""
        return sum(self._scripts[index][script] for script in scripts_of(language))

    def _fits(self, language: str, index: int) -> bool:
        return self._count(language, index) >= max(1, _LEAST_SHARE * len(self._cells[index]))

    def _column_of(self, language: str, candidates: list[int], languages: Sequence[str]) -> int | None:
        """Return the best of the candidate columns for a language, or None if none fits."""

        def is_named(index: int) -> bool:
            return self.meanings[index] == subtags(language)[0]

        if not scripts_of(language):  # only a name can tell
            exactly_named = [index for index in candidates if self.names[index].lower() == language.lower()]
            named = exactly_named or [index for index in candidates if is_named(index)]
            return named[0] if named else None

        fitting = [index for index in candidates if self._fits(language, index)]
        most = max((self._count(language, index) for index in fitting), default=0)
        preferences = (
            is_named,
            lambda index: self._has_same_variety(language, index),
            lambda index: self.meanings[index] in _SENTENCE_ROLES,
            lambda index: self._count(language, index) > most / 2,  # a sparser column holds notes on some rows
        )
        for prefers in preferences:  # each narrows the choice, unless it would leave nothing
            fitting = [index for index in fitting if prefers(index)] or fitting
        with_same_script = [code for code in languages if scripts_of(code) == scripts_of(language)]
        if len(fitting) > len(with_same_script):
            raise self._ambiguous(language, fitting)
        return fitting[0] if fitting else None

    def _has_same_variety(self, language: str, index: int) -> bool:
        """Return whether a column's name agrees with a language code on simplified or traditional Chinese."""
        tag = "-".join(["zh", *headers.name_words(self.names[index])])
        return is_mongolian(language) or is_traditional_chinese(tag) == is_traditional_chinese(language)

    def _in_order(self, languages: list[str], free: list[int], needed: int) -> dict[str, int]:
        """Give the remaining columns of text, in order, to the languages whose script we do not know."""
        if len(free) > needed:
            free = [
                index for index in free if self._is_text(index) and self.meanings[index] in (None, *_SENTENCE_ROLES)
            ]
        if languages and len(free) > len(languages):
            raise self._ambiguous(languages[0], free)
        return dict(zip(languages, free, strict=False))

    def _is_text(self, index: int) -> bool:
        """Return whether most of a column's cells are words, rather than ids or numbers."""
        cells = self._cells[index]
        like_ids = sum(map(_is_like_id, cells))
        without_letters = self._scripts[index][None]
        return like_ids + without_letters < len(cells) / 2

    def _described(self, index: int) -> str:
        if self.names[index]:
            return f"{index + 1} ({self.names[index]})"
        return str(index + 1)

    def _ambiguous(self, language: str, indices: list[int]) -> UserError:
        listed = " and ".join(map(self._described, indices))
        return UserError(
            f"{self._where}: columns {listed} could each be {language}. Name the columns in order, "
            f"with {SKIP} for those to skip, as in mn,{SKIP},zh=FILE."
        )

    def _usual_script(self, index: int) -> str | None:
        script, _ = self._scripts[index].most_common(1)[0]
        return script

    def _missing(self, language: str, indices: list[int]) -> UserError:
        found = [self._usual_script(index) or "no letters" for index in indices if self._cells[index]]
        expected = " or ".join(scripts_of(language)) or "any script"
        if len(self.names) == 1 and len(indices) == 1 and found and found[0] in (TRADITIONAL, CYRILLIC, HAN):
            remedy = "Check that this is the right file, and that tabs or commas separate any columns"
        else:
            remedy = "Check the languages and the order of the files"
        return NoColumnsError(
            f"{self._where}: no column of {language} ({expected}) was found, only {', '.join(found) or 'empty cells'}. "
            f"{remedy}. If the text is garbled, name its encoding with --encoding, such as cp1251, "
            "or utf-8,cp1251 for files that differ."
        )


def _filled_cells(rows: Sequence[Row], column: int) -> list[str]:
    return headers.filled([row.cells[column] for row in rows if column < len(row.cells)])


def _script_choices(language: str) -> float:
    """Return how many scripts a language may be in. One that we do not know may be in any."""
    return len(scripts_of(language)) or math.inf


def _is_like_id(cell: str) -> bool:
    return " " not in cell and any(character.isdigit() or character == "_" for character in cell)
