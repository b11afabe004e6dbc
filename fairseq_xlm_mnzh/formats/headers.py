"""Tells what the name of a column means, and which rows of a table come before its data."""

import itertools
import re
from collections.abc import Sequence

from ..text.languages import is_traditional_chinese, subtags
from ..text.scripts import main_script, scripts_of
from .table import Row

# The roles that a column can have.
DOCUMENT, LABEL, SOURCE, TARGET, TEXT = "doc", "label", "source", "target", "text"
_NAMED_LANGUAGES = ("mn", "zh", "en")
_MOST_LEADING_ROWS = 10
_MOST_WORDS_IN_NAME = 4  # a cell with more is a sentence

# The words that people put in headers, by meaning. If a name has words of several roles, the one listed first holds.
_WORDS = {
    "mn": "mn mon mng mong mongol mongolian khk mvf cyrillic монгол кирилл 蒙 蒙文 蒙语 蒙古语 蒙古文"
    " 传统蒙古文 ᠮᠣᠩᠭᠣᠯ",
    "zh": "zh zho chi cn ch cmn chinese хятад 中 汉 中文 汉语 汉文 简体中文 ᠬᠢᠲᠠᠳ",
    "en": "en eng english англи 英文 英语",
    DOCUMENT: "doc docid document documentid 文档 文档编号",
    LABEL: "label intent 标签",
    SOURCE: "source src original term msgid эх 原文 源语言 源文 术语",
    TARGET: "target tgt trg translation reference ref msgstr орчуулга 译文 目标语言 翻译",
    "number": "id no index key дугаар 序号 编号",
    TEXT: "text sentence premise hypothesis",
    "note": "note notes comment remark тайлбар 备注",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_RANKS = list(_WORDS)


def name_words(name: str) -> list[str]:
    """Return the runs of letters in a column's name, in lower case."""
    return re.findall(r"[^\W\d_]+", name.lower())


def meaning(name: str, languages: Sequence[str]) -> str | None:
    """Return what a column's name says: a language, as its first subtag, or else a role, or else None.

    Besides the usual names of Mongolian, Chinese and English, the codes in `languages` are understood.
    """
    words = name_words(name)
    if not words or len(words) > _MOST_WORDS_IN_NAME:
        return None
    given = {subtags(language)[0] for language in languages}
    if name.lower() in given:  # a code may have digits, which words lack
        return name.lower()
    for word in words:  # in mn-CN the language comes first
        if word in given:
            return word
        if _MEANINGS.get(word) in _NAMED_LANGUAGES:
            return _MEANINGS[word]
    roles = [_MEANINGS[word] for word in words if word in _MEANINGS]
    return min(roles, key=_RANKS.index, default=None)


def language_column(tag: str, languages: Sequence[str]) -> str:
    """Return the name of the column for a language tag in an XML file.

    All the tags of a language, such as mn, mn-MN and khk, share a column, unless `languages` tells them apart.
    Traditional Chinese always has its own.
    """
    for language in languages:
        if subtags(language) == subtags(tag) and not scripts_of(language):
            return language.lower()
    first, *others = subtags(tag.strip())
    if _MEANINGS.get(first) in _NAMED_LANGUAGES:
        first = _MEANINGS[first]
    if "hans" not in others and is_traditional_chinese("-".join([first, *others])):
        return "zh-hant"
    return first


def filled(cells: Sequence[str]) -> list[str]:
    """Return the cells that hold more than whitespace."""
    return [cell for cell in cells if cell and not cell.isspace()]


def find_header(sample: Sequence[Row], languages: Sequence[str], one_column: bool) -> int | None:
    """Return the index of the row that names the columns, or None if the data starts without one.

    Args:
        sample: The first rows of a table. Titles and comments may come before the header.
        languages: The codes that the user asked for.
        one_column: Whether the table has one column. Only a first row of a single known word is then a header.
    """
    for index, row in enumerate(sample[:_MOST_LEADING_ROWS]):
        cells = filled(row.cells)
        known_names = [cell for cell in cells if meaning(cell, languages)]
        meanings = {meaning(name, languages) for name in known_names}
        meanings_with_scripts = {(meaning(name, languages), main_script(name)) for name in known_names}
        if len(meanings_with_scripts) > len(meanings):  # one word in two scripts is a sentence and its translation
            return None
        are_language_codes = len(cells) > 1 and all(cell.strip() in languages for cell in cells)
        if len(meanings) > 1 or are_language_codes:
            return index
        if one_column:
            return index if meanings and len(name_words(cells[0])) == 1 else None
        if len(cells) > 1 and not _is_comment(row):
            return None
    return None


def count_titles(sample: Sequence[Row], languages: Sequence[str]) -> int:
    """Count the titles among the first rows of a table, from which blank rows have been taken out.

    A title has one filled cell, but so has a pair that lacks a side. A title must therefore also have no separator,
    or have a blank row after it, or be in a script of none of the `languages`.
    """
    scripts_by_language = [scripts_of(language) for language in languages]
    for index, (row, following) in enumerate(itertools.pairwise(sample[:_MOST_LEADING_ROWS])):
        first, *others = filled(row.cells)
        has_no_separator = len(row.cells) == 1
        has_blank_row_after = following.line > row.line + 1
        is_foreign = all(scripts and main_script(first) not in scripts for scripts in scripts_by_language)
        if others or not (has_no_separator or has_blank_row_after or is_foreign):
            return index
    return 0


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#")
