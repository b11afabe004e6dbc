"""Lowers the score of a pair whose sides give different numbers, which a sentence's vector hardly shows."""

import re
from decimal import Decimal

from ..text.protecting.magnitudes import amounts

# A pair that would be certain becomes doubtful. It is not thrown out, since a translator may have converted a unit.
_SHARE_IF_DIFFERENT = 0.6
_PLAIN = str.maketrans("᠐᠑᠒᠓᠔᠕᠖᠗᠘᠙０１２３４５６７８９．：\u00a0\u2009\u202f", "0123456789" * 2 + ".:   ")
_NUMBER = re.compile(r"\d{1,3}(?:[, ]\d{3}){1,5}(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)?")
_SEPARATOR = re.compile(r"[, ](?=\d{3}(?!\d))")
_DATE = re.compile(r"(?<!\d)(\d{1,4})\.(\d{1,2})\.(\d{1,4})(?!\d)")
_DECADE = re.compile(r"(?<!\d)(\d\d) ?世[纪紀] ?(\d0) ?年代")
_NOT_OF_THE_NUMBER = re.compile(r"(?<=\d) ?(?:[多余餘]|千(?=[米克瓦]))")  # 550多万 is 550万, and 千米 is a unit.
_TIME = re.compile(r"(?<!\d)(\d{1,2})(?=[:.]\d\d(?!\d)| ?цаг| ?[点點时時])")


def score_factor(mongolian: str, chinese: str) -> float:
    """Return what a pair's score is multiplied by. One side may have more numbers, as the other may spell them out."""
    first, second = _numbers(mongolian, "mn"), _numbers(chinese, "zh")
    return _SHARE_IF_DIFFERENT if _has_more(first, second) and _has_more(second, first) else 1.0


def _has_more(numbers: list[set[Decimal]], others: list[set[Decimal]]) -> bool:
    known = set[Decimal]().union(*others)
    return any(values.isdisjoint(known) for values in numbers)


def _numbers(text: str, language: str) -> list[set[Decimal]]:
    """Return the values that each number of a text may stand for."""
    text = _DATE.sub(r"\1/\2/\3", _NOT_OF_THE_NUMBER.sub("", text.translate(_PLAIN)))
    found = amounts(text, language)
    numbers = [{value} for amount in found for value in amount.values]
    gaps = zip([0, *(amount.end for amount in found)], [*(amount.start for amount in found), len(text)], strict=True)
    rest = "; ".join(text[start:end] for start, end in gaps)
    for century, decade in _DECADE.findall(rest):  # 20世纪30年代 may be translated word for word, or as 1930.
        numbers.append({Decimal(century), Decimal(decade), Decimal(f"{int(century) - 1}{decade}")})
    rest = _DECADE.sub("; ", rest)
    for match in _NUMBER.finditer(rest):
        values = {Decimal(_SEPARATOR.sub("", match[0]).replace(",", "."))}
        if hour := _TIME.match(rest, match.start()):  # 15:00 is 下午3点
            values |= {Decimal(int(hour[1]) % 12), Decimal(int(hour[1]) % 12 + 12)}
        numbers.append(values)
    return numbers
