"""Reads the numbers of a text by their values, and swaps them in a stored translation where that is safe."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import regex

from ..languages import is_chinese, is_mongolian
from ..terms.inflection import attach
from . import magnitudes
from .finding import find_protected
from .magnitudes import Amount, traditional_pattern

# The digits of IPv6, %1$s, {0}, А-12 or 2024.pdf are a part of a name.
_IS_NUMERIC = regex.compile(r"(?!%)[^\p{L}\d{<\[`&\\/#@]*+\d(?!.*(?:[.@/]\p{Latin}{2,}+(?<!/.{1,3})|[<{]))").match
_NUMERAL = regex.compile(
    r"[0-9]{1,3}(?:[, \u00a0\u202f][0-9]{3})++(?:\.[0-9]++)?(?![0-9])"
    r"|(?<![0-9][.,]|[0-9\p{Latin}])[0-9]++[.,][0-9]++(?![.,][0-9])|(?<![0-9\p{Latin}])[0-9]++"
)
_LONGEST = 40  # digits that are read as a value
_MOST_DECIMALS = 4

# A translator may work each of these out from a number, as 下午 from 3 o'clock, or 八折 from 20%. Each pattern has
# Chinese, Cyrillic and traditional script, so that it also tells whether the source says the same.
_WORD = r"(?<![\p{{L}}\p{{M}}])(?:(?i:{})|{})"
_DERIVED = [
    regex.compile(f"{chinese}|{_WORD.format(cyrillic, traditional_pattern(traditional))}")
    for chinese, cyrillic, traditional in (
        (
            "[上中下]午|早[上晨]|[凌清]晨|傍晚|晚[上间]|[夜今明][里间晚早]|[深午半]夜|(?<![A-Za-z])[AaPp]\\.?[Mm](?![A-Za-z])",
            r"өглөө|үдээс|үдийн|үдэш|үүр(?:ийн|ээр)|орой|шөн[өи]|өдрийн \d",
            "örlüge üde üdesi oroi söni",
        ),
        (
            "(?:星期|周|礼拜)[一二三四五六日天]|周末|[今明昨前后去][天年日]|[春夏秋冬][天季]|[鼠牛虎兔龙蛇马羊猴鸡狗猪]年",
            "даваа|мягмар|лхагва|пүрэв|баасан|бямба|ням|гар[аи]г|өнөөд|маргааш|өчигд|ноднин|хав[ар]|намар|намр|өвөл|өвл|зуны",
            "garag önödür margasi öčügedür habur namur ebül",
        ),
        (
            "[二两三四五六七八九十百千半]|一(?=[天年周半折成倍刻打季]|个[月小星季]|小时)",
            r"хагас|тал хувь|улир[ал]|нэг (?:өдөр|хоног|жил|сар|цаг)|(?:хоё|гур|дөр)(?:р|[аө]?в)|"
            r"(?:тав|зургаа|долоо|найм|ес|ара?в)(?:[аө]?н)?\b",
            "hagas ularil hoyar gurba dörbe tabu jirguga dologa naima yisü arba",
        ),
    )
]
# A month, a day, an hour and a discount in tenths have a greatest value.
_GREATEST = {
    regex.compile(pattern): greatest
    for pattern, greatest in {" ?月|(?:-р| д[уү]г[аэ]{2}р) сар": 12, " ?日": 31, " ?[点时]": 24, " ?[折成]": 10}.items()
}


class Number(NamedTuple):
    """A number of a text, from `start` to `end`, which takes in any magnitude."""

    start: int
    end: int
    value: Decimal | str  # a telephone number or the like has only its digits
    digits: str = ""  # as they were typed, unless it has a magnitude
    unit: Decimal | None = Decimal(1)  # what its digits count, or None if it has several magnitudes or is in words
    digits_end: int = 0


def numbers_in(literal: str, language: str) -> list[Number]:
    """Return the numbers of a protected part, or none if its digits are a part of a name."""
    numbers: list[Number] = []
    found = magnitudes.amounts(literal, language)
    for amount in found:
        numerals = list(_NUMERAL.finditer(literal, amount.start, amount.end))
        counts = [magnitudes.value_of_digits(numeral[0]) for numeral in numerals]
        if len(numerals) != len(amount.values) or not all(counts):
            numbers += [Number(amount.start, amount.end, value, unit=None) for value in amount.values]
            continue
        for numeral, count, value in zip(numerals, counts, amount.values, strict=True):
            end = amount.end if numeral is numerals[-1] else numeral.end()
            numbers.append(Number(numeral.start(), end, value, "", value / count, numeral.end()))
    if _IS_NUMERIC(literal):
        taken = {position for amount in found for position in range(amount.start, amount.end)}
        numerals = [numeral for numeral in _NUMERAL.finditer(literal) if numeral.start() not in taken]
        numbers += [Number(own.start(), own.end(), _value(own[0]), own[0], digits_end=own.end()) for own in numerals]
    return sorted(numbers, key=lambda number: number.start)


def _value(digits: str) -> Decimal | str:
    return digits if len(digits) > _LONGEST or regex.match("0[0-9]{2}", digits) else magnitudes.value_of_digits(digits)


def has_derived_words(source: str, translation: str) -> bool:
    """Tell whether a translation has a time of day, a date or a number in words, and its source has no such word."""
    return any(pattern.search(translation) and not pattern.search(source) for pattern in _DERIVED)


def with_numbers(translation: str, language: str, changes: Sequence[tuple[Number, Number]]) -> str | None:
    """Swap each old number of a source for its new one in its translation, or return None if that is not safe.

    It is safe if the translation has each changed number as often as the source, and no number of its own.
    """
    stored = [
        number._replace(
            start=span.start + number.start, end=span.start + number.end, digits_end=span.start + number.digits_end
        )
        for span in find_protected(translation, language)
        for number in numbers_in(span.value, language)
    ]
    new_by_old: dict[Decimal | str, list[Number]] = defaultdict(list)
    for old, new in changes:
        new_by_old[old.value].append(new)
    counts = Counter(number.value for number in stored)
    for value in {*counts, *new_by_old}:
        new_values = {new.value for new in new_by_old[value]}
        if new_values != {value} and (len(new_values) != 1 or counts[value] != len(new_by_old[value])):
            return None
    parts, end = [], len(translation)
    for number in reversed(stored):
        new = new_by_old[number.value][0]
        if new.value == number.value:
            continue
        if (swapped := _swapped(translation, number, new, end, language)) is None:
            return None
        parts.append(swapped)
        end = number.start
    return translation[:end] + "".join(reversed(parts))


def _swapped(translation: str, old: Number, new: Number, end: int, language: str) -> str | None:
    """Return the translation from an old number up to `end`, with a new one in its place and in its magnitude."""
    if old.unit is None or (isinstance(new.value, str) and old.unit != 1):
        return None
    following = translation[old.digits_end : end]
    if isinstance(new.value, str) or (old.unit == 1 and new.digits):
        is_padded = old.digits.startswith("0") or not regex.match(" ?[年月日点时]", following)
        digits = new.digits if is_padded else regex.sub("^0(?=[1-9]$)", "", new.digits)
    elif old.unit == 1 or (is_chinese(language) and old.end > old.digits_end):
        digits = magnitudes.written(Amount(0, 0, "", [new.value]), language)
        following = translation[old.end : end]
    else:
        count = (new.value / old.unit).normalize()
        if count < 1 or count != round(count, _MOST_DECIMALS):
            return None
        digits = f"{count:f}"
    if isinstance(new.value, Decimal) and isinstance(old.value, Decimal):
        for pattern, greatest in _GREATEST.items():
            if pattern.match(following) and old.value <= greatest < new.value:
                return None
    return attach(digits, following) if is_mongolian(language) else digits + following
