"""Finds amounts with a magnitude, such as 3.5万 and 35 мянган, and writes them as the other language would.

Chinese counts in powers of 10,000 and Mongolian in powers of 1,000, so the digits change, which no slot can do alone.
"""

import functools
from collections.abc import Iterator
from decimal import Context, Decimal, localcontext
from typing import NamedTuple

import regex

from ..languages import is_chinese, is_mongolian, is_traditional_chinese
from ..normalising.suffixes import IN_WORD, MVS, NNBSP, SELECTORS, spelled
from ..scripts import CYRILLIC_LETTERS
from ..terms import inflection
from .literals import SIGN

_TEN_THOUSAND = 10**4  # the languages group smaller amounts alike, so in words those are left to the model
_ARITHMETIC = Context(prec=200)  # more than the patterns let through, so nothing is rounded


class Amount(NamedTuple):
    """An amount or a range in a text, from `start` to `end`."""

    start: int
    end: int
    sign: str
    values: list[Decimal]  # one, or the two ends of a range
    ending: str = ""  # the case ending of its last word, as it is spelled after a slot


_GROUPED = r"[0-9]{1,3}(?:[, \u00a0\u202f][0-9]{3}){1,5}(?![0-9])(?:\.[0-9]{1,9})?"
_DIGITS = rf"(?:{_GROUPED}|[0-9]{{1,15}}(?:[.,．][0-9]{{1,9}})?)(?![0-9])"
_OPENING = rf"(?P<sign>{SIGN})?(?<![A-Za-z0-9]|[0-9][.,:/．])(?:(?P<low>{_DIGITS}) ?[-–—~～至到] ?)?"

_HAN_DIGITS = dict(zip("零一二三四五六七八九两兩", (*range(10), 2, 2), strict=True))
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_FROM_FINANCIAL = str.maketrans("壹贰叁肆伍陆柒捌玖拾", "一二三四五六七八九十")
_HAN_NUMERALS = "".join([*_HAN_DIGITS, *_HAN_UNITS])
_HAN_UNIT = "(?:[十千亿億]|百(?![分度货科姓])|[万萬](?![圣聖岁达達能维]))"  # but not the start of a word, as in 百分点
_CHINESE = regex.compile(
    # A last digit after a unit, as in 3万5, is a part of the amount unless it counts something of its own.
    rf"{_OPENING}(?P<amount>(?:{_DIGITS} ?{_HAN_UNIT}{{1,3}}零?){{1,4}}"
    r"(?:[0-9]{1,4}(?![0-9.:%/A-Za-z年月日号点时-]))?)"
    rf"|(?<![{_HAN_NUMERALS}0-9几数点])(?P<amount>[{_HAN_NUMERALS}]{{2,20}}+)(?![火圣聖])"
)
_HAN_PART = regex.compile(rf"{_DIGITS}|\S")
_TWO_DIGITS = regex.compile("[一二三四五六七八九两兩]{2}")  # 两三万 is "twenty or thirty thousand"

# The stems of the magnitudes in Cyrillic, each with its form before a noun.
_CYRILLIC_UNITS = {
    "мянга?н?|мян\\.": 10**3,
    "түм(?:эн)?": 10**4,
    "бум(?:ан)?": 10**5,
    "сая": 10**6,
    "дүнчүүр": 10**8,
    "тэрбум|миллиард": 10**9,
    "их наяд|триллион": 10**12,
}
_TRADITIONAL_UNITS = {"miŋga miŋgan": 10**3, "tüme tümen": 10**4, "saya": 10**6, "düŋsigür": 10**8, "terbum": 10**9}
_CYRILLIC_NUMERALS = {
    **dict.fromkeys(["нэг", "нэгэн"], 1),
    **dict.fromkeys(["хоёр"], 2),
    **dict.fromkeys(["гурав", "гурван"], 3),
    **dict.fromkeys(["дөрөв", "дөрвөн"], 4),
    **dict.fromkeys(["тав", "таван"], 5),
    **dict.fromkeys(["зургаа", "зургаан"], 6),
    **dict.fromkeys(["долоо", "долоон"], 7),
    **dict.fromkeys(["найм", "найман"], 8),
    **dict.fromkeys(["ес", "есөн"], 9),
    **dict.fromkeys(["арав", "арван"], 10),
    **dict.fromkeys(["хорь", "хорин"], 20),
    **dict.fromkeys(["гуч", "гучин"], 30),
    **dict.fromkeys(["дөч", "дөчин"], 40),
    **dict.fromkeys(["тавь", "тавин"], 50),
    **dict.fromkeys(["жар", "жаран"], 60),
    **dict.fromkeys(["дал", "далан"], 70),
    **dict.fromkeys(["ная", "наян"], 80),
    **dict.fromkeys(["ер", "ерэн"], 90),
    **dict.fromkeys(["зуу", "зуун"], 100),
}
_LOOK_ALIKES = ["ae", "ouöü", "td", "hg", "iy"]


def traditional_pattern(words: str) -> str:
    """Return a pattern for transliterated words in traditional script, with any look-alike letters and selectors."""
    forms = []
    for word in words.split():
        letters = (next((group for group in _LOOK_ALIKES if letter in group), letter) for letter in word)
        forms.append("".join(f"[{MVS}{NNBSP}]?[{spelled(group)}][{SELECTORS}]?" for group in letters))
    return "|".join(forms)


_MONGOLIAN_UNITS = _CYRILLIC_UNITS | {traditional_pattern(words): size for words, size in _TRADITIONAL_UNITS.items()}
_WORD_ENDS = f"(?![{CYRILLIC_LETTERS}{IN_WORD}])"
_UNIT = f"(?:{'|'.join(_MONGOLIAN_UNITS)})"
_NUMERAL = f"(?<![{CYRILLIC_LETTERS}])(?:{'|'.join(_CYRILLIC_NUMERALS)}){_WORD_ENDS}"
_COUNT = f"(?:{_DIGITS}|{_NUMERAL}(?: {_NUMERAL}){{0,3}})"
_MONGOLIAN = regex.compile(
    rf"{_OPENING}(?P<count>{_COUNT})\s?(?P<unit>{_UNIT})(?: (?P<count>{_COUNT})\s?(?P<unit>{_UNIT})){{0,3}}"
    # 40 мянгат is a district, and no dative.
    rf"(?:(?<!мянга(?=т{_WORD_ENDS}))(?P<ending>{inflection.ENDING}|[аэ]?[рс])?{_WORD_ENDS})"
    rf"(?:(?<![нН]) (?P<rest>[0-9]{{3}}(?![0-9.,:-])|{_NUMERAL}(?: {_NUMERAL}){{0,3}}))?",
    regex.IGNORECASE,
)
_HAS_MONGOLIAN_UNIT = regex.compile(_UNIT, regex.IGNORECASE).search
_HAS_HAN_UNIT = regex.compile("[百千万萬亿億]").search


def amounts(text: str, language: str) -> list[Amount]:
    """Return the amounts with a magnitude in a raw text, in order."""
    text = text.replace("\u00a0", " ")
    with localcontext(_ARITHMETIC):
        if is_chinese(language) and _HAS_HAN_UNIT(text):
            return list(_chinese_amounts(text))
        if is_mongolian(language) and _HAS_MONGOLIAN_UNIT(text):
            return list(_mongolian_amounts(text))
    return []


def chinese_number(numerals: str) -> int:
    """Return the value of a whole number in Chinese numerals, plain or financial."""
    return int(_chinese_value(list(numerals.translate(_FROM_FINANCIAL))))


def written(amount: Amount, language: str) -> str:
    """Return an amount as it is written in a language: with 万 or 亿 in Chinese, and otherwise in digits alone."""
    with localcontext(_ARITHMETIC):
        if is_chinese(language):
            return amount.sign + "-".join(_in_chinese(value, language) for value in amount.values)
        return amount.sign + "-".join(f"{value.normalize():,f}" for value in amount.values)


def _in_chinese(value: Decimal, language: str) -> str:
    names = ("萬億", "億", "萬") if is_traditional_chinese(language) else ("万亿", "亿", "万")
    for name, size in zip(names, (10**12, 10**8, 10**4), strict=True):
        if value >= size and value % (size // 100) == 0:  # so it has two decimals at most
            return f"{(value / size).normalize():f}{name}"
    return f"{value.normalize():f}"


def value_of_digits(digits: str) -> Decimal:
    """Return the value of a numeral. A comma before three digits groups them, and any other is a decimal comma."""
    ungrouped = regex.sub(r"[, \u00a0\u202f](?=[0-9]{3}(?![0-9]))", "", digits) if digits[0] != "0" else digits
    return Decimal(regex.sub(r"\s", "", ungrouped).replace("．", ".").replace(",", ".", 1).replace(",", ""))


def _amount(match: regex.Match, value: Decimal, first_count: Decimal, first_unit: int, ending: str = "") -> Amount:
    """In a range such as 3-5万 both ends have the magnitude, and in 3000-5万 only the second."""
    values = [value]
    if match["low"]:
        low = value_of_digits(match["low"])
        values.insert(0, low * first_unit if low < first_count else low)
    return Amount(match.start(), match.end(), match["sign"] or "", values, ending)


def _chinese_amounts(text: str) -> Iterator[Amount]:
    for match in _CHINESE.finditer(text):
        words = match["amount"]
        is_in_digits = words[0].isascii()
        if not is_in_digits and (words[0] in "零百千万萬亿億" or _TWO_DIGITS.search(words)):
            continue  # 千万 and 万一 are adverbs
        parts = _HAN_PART.findall(words)
        value = _chinese_value(parts)
        if is_in_digits:
            units = [_HAN_UNITS[unit] for unit in regex.search(f"{_HAN_UNIT}+", words)[0]]
            yield _amount(match, value, value_of_digits(parts[0]), functools.reduce(int.__mul__, units))
        elif value >= _TEN_THOUSAND:
            yield Amount(match.start(), match.end(), "", [value])


def _chinese_value(parts: list[str]) -> Decimal:
    """Return the value of digits and units, by taking the largest unit as a multiplier of all that is before it."""
    sizes = [_HAN_UNITS.get(part, 0) for part in parts]
    if not any(sizes):
        last = parts[-1] if parts else "零"
        return Decimal(_HAN_DIGITS[last]) if last in _HAN_DIGITS else value_of_digits(last)
    position = max(range(len(parts)), key=lambda position: (sizes[position], position))
    count, rest = _chinese_value(parts[:position]) if position else 1, _chinese_value(parts[position + 1 :])
    if len(parts) == position + 2 and len(parts[-1]) == 1:  # 3万5 is 35,000, and 3万零5 is 30,005
        rest *= sizes[position] // 10
    return count * sizes[position] + rest


def _mongolian_amounts(text: str) -> Iterator[Amount]:
    for match in _MONGOLIAN.finditer(text):
        counts = list(map(_mongolian_count, match.captures("count")))
        units = list(map(_mongolian_unit, match.captures("unit")))
        value = sum(map(Decimal.__mul__, counts, units), Decimal(0))
        ending = ""
        if match["ending"]:
            written_ending = match["ending"].lower()
            ending, _ = (
                inflection.read_ending(written_ending) or inflection.read_ending(f"а{written_ending}") or ("", 0)
            )
        if match["rest"] and not ending:
            value += _mongolian_count(match["rest"])
        if value >= _TEN_THOUSAND or match.captures("count")[0][0].isdigit():
            amount = _amount(match, value, counts[0], units[0], ending)
            yield amount._replace(end=match.end("ending")) if ending else amount


def _mongolian_count(count: str) -> Decimal:
    if count[0].isdigit():
        return value_of_digits(count)
    total = 0
    for word in count.lower().split():
        number = _CYRILLIC_NUMERALS[word]
        total = max(total, 1) * number if number == 100 else total + number
    return Decimal(total)


def _mongolian_unit(word: str) -> int:
    return next(size for pattern, size in _MONGOLIAN_UNITS.items() if regex.fullmatch(pattern, word, regex.IGNORECASE))
