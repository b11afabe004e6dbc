"""Deciding which column of a table holds which language. Scripts decide, and names settle ties."""

from collections import Counter
from collections.abc import Sequence

from ..errors import UserError
from ..text.languages import is_mongolian, is_traditional_chinese, subtags
from ..text.scripts import CYRILLIC, HAN, MENKSOFT, TRADITIONAL, main_script, scripts_of
from . import headers
from .table import FURTHER, Row

SKIP = "_"
_LEAST_SHARE = 0.2  # of a column's cells in a language's script; catalogues are often mostly untranslated


class NoColumnsError(UserError):
    """The table lacks the languages. In a workbook, another sheet may have them."""


class Columns:
    """What a sample of rows shows about each column."""

    def __init__(self, table_name: str, sample: Sequence[Row], names: Sequence[str], languages: Sequence[str]) -> None:
        self._place = f"{table_name}, line {sample[0].line}"
        self._table_name = table_name
        width = max(len(row.cells) for row in sample)
        self.names = [*names, *[""] * (width - len(names))]
        self.meanings = [headers.meaning(name, languages) for name in self.names]
        self._cells = [headers.filled([r.cells[i] for r in sample if i < len(r.cells)]) for i in range(len(self.names))]
        self._scripts = [Counter(map(main_script, cells)) for cells in self._cells]

    def named(self, meaning: str) -> int | None:
        return self.meanings.index(meaning) if meaning in self.meanings else None

    def declared(self, declared: Sequence[str], languages: Sequence[str]) -> dict[str, int]:
        """Check the user's own list of columns against what they hold."""
        chosen = {name: index for index, name in enumerate(declared) if name in languages}
        for language, index in chosen.items():
            if index >= len(self.names):
                raise UserError(
                    f"{self._place}: {len(declared)} columns are named, but there are {len(self.names)}. "
                    "Check the names before the file's path."
                )
            if scripts_of(language) and not self._fits(language, index):
                raise self._missing(language, [index])
        return chosen

    def choose(self, languages: Sequence[str], least: int) -> dict[str, int]:
        """The column of each language that the table has, in the order of `languages`."""
        roles = (headers.DOCUMENT, headers.LABEL)
        free = [i for i, name in enumerate(self.names) if self._cells[i] and FURTHER not in name[1:]]
        free = [index for index in free if self.meanings[index] not in roles]
        chosen: dict[str, int] = {}
        for language in sorted(languages, key=lambda code: len(scripts_of(code)) or 9):  # the most exacting first
            candidates = [index for index in free if index not in chosen.values()]
            if (index := self._column_of(language, candidates, languages)) is not None:
                chosen[language] = index
        unknown = [language for language in languages if language not in chosen and not scripts_of(language)]
        chosen |= self._in_order(
            unknown, [index for index in free if index not in chosen.values()], least - len(chosen)
        )
        if len(chosen) < least:
            raise self._missing(next(language for language in languages if language not in chosen), free)
        return {language: chosen[language] for language in languages if language in chosen}

    def _count(self, language: str, index: int) -> int:
        scripts = scripts_of(language)
        return sum(self._scripts[index][script] for script in scripts + (MENKSOFT,) * (TRADITIONAL in scripts))

    def _fits(self, language: str, index: int) -> bool:
        return self._count(language, index) >= max(1, _LEAST_SHARE * len(self._cells[index]))

    def _column_of(self, language: str, candidates: list[int], languages: Sequence[str]) -> int | None:
        def is_named(index: int) -> bool:
            return self.meanings[index] == subtags(language)[0]

        if not scripts_of(language):
            exact = [index for index in candidates if self.names[index].lower() == language.lower()]
            return next(iter(exact or filter(is_named, candidates)), None)
        fitting = [index for index in candidates if self._fits(language, index)]
        most = max((self._count(language, index) for index in fitting), default=0)
        preferences = (
            is_named,
            lambda index: self._has_same_variety(language, index),
            lambda index: self.meanings[index] in (headers.SOURCE, headers.TARGET, "text"),
            lambda index: 2 * self._count(language, index) > most,  # the others are notes on some rows
        )
        for prefers in preferences:
            fitting = list(filter(prefers, fitting)) or fitting
        variants = [code for code in languages if scripts_of(code) == scripts_of(language)]
        if len(fitting) > len(variants):
            raise self._ambiguous(language, fitting)
        return fitting[0] if fitting else None

    def _has_same_variety(self, language: str, index: int) -> bool:
        tag = "-".join(["zh", *headers.name_words(self.names[index])])
        return is_mongolian(language) or is_traditional_chinese(tag) == is_traditional_chinese(language)

    def _in_order(self, languages: list[str], free: list[int], needed: int) -> dict[str, int]:
        """Languages whose script we do not know take the remaining columns of text, in order."""
        if len(free) > needed:
            free = [
                index
                for index in free
                if self._is_text(index) and self.meanings[index] in (None, "source", "target", "text")
            ]
        if len(free) > len(languages) > 0:
            raise self._ambiguous(languages[0], free)
        return dict(zip(languages, free, strict=False))

    def _is_text(self, index: int) -> bool:
        cells = self._cells[index]
        like_ids = sum(" " not in cell and any(c.isdigit() or c == "_" for c in cell) for cell in cells)
        return 2 * (like_ids + self._scripts[index][None]) < len(cells)

    def _ambiguous(self, language: str, indices: list[int]) -> UserError:
        listed = " and ".join(f"{i + 1}" + (f" ({self.names[i]})" if self.names[i] else "") for i in indices)
        return UserError(
            f"{self._place}: columns {listed} could each be {language}. Name the columns in order, "
            f"with {SKIP} for those to skip, as in mn,{SKIP},zh=FILE."
        )

    def _missing(self, language: str, indices: list[int]) -> UserError:
        found = [self._scripts[index].most_common(1)[0][0] or "no letters" for index in indices if self._cells[index]]
        expected = " or ".join(scripts_of(language)) or "any script"
        if len(self.names) == 1 and len(indices) == 1 and found and found[0] in (TRADITIONAL, CYRILLIC, HAN):
            remedy = "Check that this is the right file, and that tabs or commas separate any columns"
        else:
            remedy = "Check the languages and the order of the files"
        return NoColumnsError(
            f"{self._place}: no column of {language} ({expected}) was found, only {', '.join(found) or 'empty cells'}. "
            f"{remedy}. If the text is garbled, name its encoding with --encoding, such as cp1251, "
            "or utf-8,cp1251 for files that differ."
        )
