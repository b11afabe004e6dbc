"""What the name of a column says, and which rows of a table come before its data."""

import itertools
import re
from collections.abc import Sequence

from ..text.languages import is_traditional_chinese, subtags
from ..text.scripts import main_script, scripts_of
from .table import Row

DOCUMENT, LABEL, SOURCE, TARGET = "doc", "label", "source", "target"
_MOST_LEADING_ROWS = 10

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
    "text": "text sentence premise hypothesis",
    "note": "note notes comment remark тайлбар 备注",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_RANKS = list(_WORDS)


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def meaning(name: str, languages: Sequence[str]) -> str | None:
    """The language, as its first subtag, or else the role that a column's name gives."""
    words = name_words(name)
    if len(words) > 4:
        return None
    given = {subtags(language)[0] for language in languages}
    for word in words:  # in mn-CN the language comes first
        if word in given or name.lower() in given or _MEANINGS.get(word) in ("mn", "zh", "en"):
            return name.lower() if name.lower() in given else word if word in given else _MEANINGS[word]
    return min((_MEANINGS[word] for word in words if word in _MEANINGS), key=_RANKS.index, default=None)


def language_column(tag: str, languages: Sequence[str]) -> str:
    """One name for all the tags of a language, such as mn, mn-MN and khk, unless `languages` tells them apart."""
    for language in languages:
        if subtags(language) == subtags(tag) and not scripts_of(language):
            return language.lower()
    first, *others = subtags(tag.strip())
    if _MEANINGS.get(first) in ("mn", "zh", "en"):
        first = _MEANINGS[first]
    if "hans" not in others and is_traditional_chinese("-".join([first, *others])):
        return "zh-hant"
    return first


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell and not cell.isspace()]


def find_header(sample: Sequence[Row], languages: Sequence[str], one_column: bool) -> int | None:
    """The index of the row that names the columns."""
    for index, row in enumerate(sample[:_MOST_LEADING_ROWS]):
        cells = filled(row.cells)
        named = {(found, main_script(cell)) for cell in cells if (found := meaning(cell, languages))}
        meanings = {found for found, _ in named}
        if len(named) > len(meanings):  # one word in two scripts is a sentence and its translation
            return None
        if len(meanings) > 1 or (len(cells) > 1 and {cell.strip() for cell in cells} <= set(languages)):
            return index
        if one_column:
            return index if meanings and len(name_words(cells[0])) == 1 else None
        if len(cells) > 1 and not _is_comment(row):
            return None
    return None


def count_titles(sample: Sequence[Row], languages: Sequence[str]) -> int:
    """How many of the first rows are titles: one cell, and no separator, a blank row after, or a foreign script."""
    scripts = [scripts_of(language) for language in languages]
    for index, (row, following) in enumerate(itertools.pairwise(sample[:_MOST_LEADING_ROWS])):
        first, *others = filled(row.cells)
        is_foreign = all(own and main_script(first) not in own for own in scripts)
        if others or not (len(row.cells) == 1 or following.line > row.line + 1 or is_foreign):
            return index
    return 0


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#")
