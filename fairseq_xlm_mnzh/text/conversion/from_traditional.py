"""Cuts traditional script into the words to respell in Cyrillic, and converts all that lies between them.

A word takes its case suffixes along, since Cyrillic writes them as one with it, and they change its stem.
"""

import functools
import re
from collections import Counter

from ..normalising import traditional
from ..normalising.keys import unit_key
from ..normalising.suffixes import MVS, NNBSP, WORD, is_suffix
from ..scripts import CYRILLIC, TRADITIONAL, has_script, main_script
from ..terms.inflection import attach
from .foreign_endings import cyrillic_ending
from .from_cyrillic import LONGEST_WORD
from .letters import in_front_vowels, in_script, is_spelling, transliterated, with_suffixes
from .look_alikes import known_spelling
from .pieces import UNSPELLED, Piece, WordToSpell, prose_of, stretches

# The forms that are typed for each run of the suffixes that the model knows. Front vowels are added to them.
_FORMS = {
    "un": "un yin u", "i": "i yi", "du": "du tu dur tur", "ača": "ača", "iyar": "iyar bar", "tai": "tai tay lug_a luga",
    "iyan": "iyan ban", "du iyan": "dagan tagan", "ača iyan": "ačagan", "i iyan": "yugan", "hi": "hi", "ud": "ud",
    "nugud": "nugud",
}  # fmt: skip
_WITHOUT, _ORDINAL = "ügei", "dugar"
_UNIT = re.compile(f"([ {NNBSP}{MVS}]?)({WORD})")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u205f\u3000]")
_MARKS = str.maketrans(
    dict(zip("᠂᠃᠄᠈᠉᠅᠆《》〈〉᠐᠑᠒᠓᠔᠕᠖᠗᠘᠙", ",.:,..-«»„“0123456789", strict=True)) | {"᠁": "…", "᠀": "§"}
)
_WIDE_MARKS = str.maketrans({"⁈": "?!", "⁉": "!?"})
_UNSPACED_MARK = re.compile('(?<=[᠂᠃᠄])(?=[^\\s》〉)\\]"”<*᠂᠃᠄])')
_SENTENCE_END = re.compile("[᠃᠉᠅?!？！︖︕⁈⁉]")
_TAKES_SUFFIX = re.compile(r"[\w%)\]}》〉”>]")


@functools.cache
def _suffixes_by_key() -> dict[str, tuple[str, ...]]:
    forms = ((form, tuple(run.split())) for run, typed in _FORMS.items() for form in typed.split())
    return {_suffix_key(in_script(own)): run for form, run in forms for own in (form, in_front_vowels(form))}


def _suffix_key(word: str) -> str:
    return unit_key(NNBSP + word)


def traditional_pieces(text: str, counts: Counter[str], has_capital: bool | None = None) -> list[Piece]:
    """Cut a text that has no tab or line end. `counts` gains the words that stay as they are.

    `has_capital` says whether its first word gets one. By default it does if the text has the end of a sentence.
    """
    if not has_script(text, TRADITIONAL):
        return [text]
    prose = prose_of(text)
    converts_marks = main_script(prose) in (TRADITIONAL, CYRILLIC)  # a glossary's terms are converted already
    opens_sentence = bool(_SENTENCE_END.search(prose)) if has_capital is None else has_capital
    body = text.lstrip(" ")
    pieces: list[Piece] = [text[: len(text) - len(body)]]
    for kept, stretch in stretches(body):
        pieces.append(kept)
        opens_sentence = opens_sentence and not kept[:1].isalpha()
        # Before a suffix, any space is as a plain one.
        stretch = _ODD_SPACE.sub(lambda space: " " if _starts_suffix(space.string, space.end()) else space[0], stretch)
        stretch = _tidied(stretch) if converts_marks else stretch
        for part in _parts(stretch, kept, counts):
            if isinstance(part, WordToSpell):
                pieces.append(part._replace(has_capital=opens_sentence))
                opens_sentence = False
            else:
                pieces.append(part.translate(_MARKS).translate(_WIDE_MARKS) if converts_marks else part)
                opens_sentence = (opens_sentence and not has_script(part, CYRILLIC)) or bool(_SENTENCE_END.search(part))
    return [piece for piece in pieces if piece]


def _starts_suffix(text: str, index: int) -> bool:
    unit = _UNIT.match(text, index)
    return unit is not None and (_suffixes_of(unit[1] or " ", unit[2]) is not None or _is_form_of(unit[2], _ORDINAL))


def _tidied(stretch: str) -> str:
    for rule in traditional.RULES:
        if rule.name != traditional.JOINING_NAME:  # the stem of a suffix may lie before the stretch
            stretch = rule.apply(stretch)
    return _UNSPACED_MARK.sub(" ", stretch)


def _parts(stretch: str, kept: str, counts: Counter[str]) -> list[Piece]:
    """Cut a stretch of prose, whose first suffixes may belong to the `kept` text before it."""
    units = list(_UNIT.finditer(stretch))
    parts: list[Piece] = []
    index = number = 0
    while number < len(units):
        unit = units[number]
        (gap, word), between = unit.groups(), stretch[index : unit.start()]
        before = between or ("" if index else kept)
        parts.append(between)
        suffixes, end = _following_suffixes(units, number)
        if before and _TAKES_SUFFIX.match(before[-1]) and suffixes and not _is_year(before, gap, word):
            is_front = re.search("[eüö]", transliterated(word)) is not None
            ending = cyrillic_ending(suffixes, before.translate(_MARKS), is_front)
            if between and has_script(between[-1], CYRILLIC):  # a glossary's term takes its ending as any word does
                parts[-1] = attach(between, ending)
            else:
                parts.append(ending)
        elif gap and before[-1:].isdigit() and _is_form_of(word, _ORDINAL):
            parts.append("-р")
            end = number + 1
        elif is_spelling(stem := _stem(word)) and len(stem) <= LONGEST_WORD:
            suffixes, end = _following_suffixes(units, number + 1, unit.end())
            parts += [" " * len(gap), WordToSpell(with_suffixes(stem, suffixes), stem, suffixes)]
        else:
            parts.append(unit[0])
            counts[UNSPELLED] += 1
            end = number + 1
        index, number = units[end - 1].end(), end
    return [*parts, stretch[index:]]


def _stem(word: str) -> str:
    """Return a word as the model reads it, or nothing if it has letters of Todo, Sibe or Manchu."""
    if len(word) > 2 * LONGEST_WORD or re.search("[\u1843-\u18aa]", word):
        return ""
    return known_spelling(word.replace(NNBSP, MVS))


def _is_year(before: str, gap: str, word: str) -> bool:
    """After a number and a plain space, the word for a year looks like the genitive."""
    return gap == " " and before[-1].isdigit() and transliterated(word) in ("on", "un")


def _is_form_of(word: str, suffix: str) -> bool:
    return _suffix_key(word) in {_suffix_key(in_script(form)) for form in (suffix, in_front_vowels(suffix))}


def _following_suffixes(
    units: list[re.Match[str]], first: int, index: int | None = None
) -> tuple[tuple[str, ...], int]:
    """Return the suffixes from the unit `first` on, which must start at any `index`, and the next unit's number."""
    suffixes: list[str] = []
    for number in range(first, len(units)):
        gap, word = units[number].groups()
        found = _suffixes_of(gap, word) if gap and index in (None, units[number].start()) else None
        if found is None or len(suffixes) > 3:
            return tuple(suffixes), number
        suffixes += found
        index = units[number].end()
    return tuple(suffixes), len(units)


@functools.lru_cache(maxsize=1 << 16)
def _suffixes_of(gap: str, word: str) -> tuple[str, ...] | None:
    if len(word) > len("yügen") + 3:
        return None
    if word[0] in in_script("üö") and unit_key(word) == unit_key(in_script(_WITHOUT)):
        return (_WITHOUT,)
    return _suffixes_by_key().get(_suffix_key(word)) if gap != " " or is_suffix(word) else None
