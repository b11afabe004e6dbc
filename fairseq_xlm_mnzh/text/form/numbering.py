"""Finds the markers of lists and headings, and writes their numbering as the target language does."""

import itertools
import string

import regex

from ..languages import is_chinese
from ..protecting.literals import TAG, TIME, TIME_RANGE
from ..protecting.magnitudes import chinese_number

_HAN_NUMBER = "[一二三四五六七八九十][一二三四五六七八九十百零]{0,4}+|[壹贰叁肆伍陆柒捌玖拾]{1,3}+"
_HAN_DIGITS = "一二三四五六七八九十"
# In 一、二月 and 3、5、7 the numerals are words of the sentence, and the first is no marker.
_GOES_ON_COUNTING = "|".join(
    f"{number}、{following}(?![0-9０-９十])"
    for numerals in (_HAN_DIGITS, [str(number) for number in range(1, 32)])
    for number, following in itertools.pairwise(numerals)
)
_ORDINAL = f"[0-9０-９]{{1,3}}|{_HAN_NUMBER}|[ivx]{{1,4}}|[IVX]{{1,4}}|[A-Za-zА-Яа-яЁёӨөҮү]"
MARKER = regex.compile(
    r"(?:[-*+–—>·]|#{1,6}|\[[ xX]\]|[0-9]{1,2}(?:\.[0-9]{1,2}){2,4}(?<!^[0-9]{2}\.[0-9]{2}\.[0-9]{2}))(?=\s)"
    r"|[•◦▪▫●○■□◆◇‣⁃※☐①-⒛㈠-㈩㊀-㊉]|(?:[-*]|#{1,6})(?=\p{Han})(?![^*#]{0,500}+[*#])"
    rf"|\[(?:{TIME_RANGE}|{TIME}|[0-9]{{1,3}})\](?!\()|{TIME_RANGE}|{TIME}(?<=[.,][0-9]{{3}})(?=\s)"  # of a transcript
    rf"|[(（]?(?:{_ORDINAL})[)）](?! ?[0-9]{{2,4}}[ -]?[0-9]{{2}}(?![0-9]{{0,2}} ?(?:年|он)))"  # but no area code
    r"|(?:[0-9０-９]{1,3}(?:\.[0-9]{1,2}){0,4})[.．](?![0-9０-９A-Za-z])"
    rf"|(?!{_GOES_ON_COUNTING})(?:[0-9０-９]{{1,3}}|{_HAN_NUMBER})、(?!(?:[0-9]{{1,4}}|{_HAN_NUMBER})[、和或及])"
    rf"|(?:{_HAN_NUMBER})[.．]"
    r"|(?:[ivx]{1,4}|[IVX]{2,4}|[A-Za-zа-я])\.(?=\s|\p{Han})(?! {0,9}+(?:[A-Za-z]|\p{L}\.))"  # but not an initial
)
ITEM_NUMBER = regex.compile(rf"[(（](?:{_HAN_NUMBER})[)）]|[㈠-㈩㊀-㊉]")  # as a reference to an item has it

_OPAQUE = f"(?P<opaque>{TAG}|<!--(?:(?!<!--).)*?-->|{TIME})"
_CHINESE_NUMBERING = regex.compile(
    rf"{_OPAQUE}|(?P<opens>[(（])?(?P<number>{_HAN_NUMBER}|[0-9０-９]{{1,3}}+|[A-Za-z]{{1,4}}+)"
    r"(?P<closes>[)）、．.]) ?|(?P<enclosed>[㈠-㈩㊀-㊉]) ?"
)
_CYRILLIC_NUMBERING = regex.compile(rf"{_OPAQUE}|(?P<letter>\p{{Cyrillic}})(?=[.)])")
_LETTERS = dict(zip("абвгдеёжзиклмноөпрстуүфхцч", string.ascii_lowercase, strict=True))  # lists skip й
_LATIN_LETTERS = str.maketrans(_LETTERS | {own.upper(): latin.upper() for own, latin in _LETTERS.items()})


def renumbered(markers: str, target: str) -> str:
    """Return what stands before a sentence, with the numbering that the `target` language has."""
    if is_chinese(target):
        return _CYRILLIC_NUMBERING.sub(lambda match: match["opaque"] or match[0].translate(_LATIN_LETTERS), markers)
    return _CHINESE_NUMBERING.sub(_in_digits, markers)


def _in_digits(match: regex.Match) -> str:
    if match["opaque"] or match[0].isascii():
        return match[0]
    if enclosed := match["enclosed"]:
        return f"({'㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩㊀㊁㊂㊃㊄㊅㊆㊇㊈㊉'.index(enclosed) % 10 + 1}) "
    typed = match["number"]
    number = typed if typed.isascii() else int(typed) if typed.isdecimal() else chinese_number(typed)
    return f"{'(' if match['opens'] else ''}{number}{')' if match['closes'] in ')）' else '.'} "
