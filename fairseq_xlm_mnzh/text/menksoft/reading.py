"""Turns Menksoft's glyphs into Unicode letters that are drawn with the same shapes."""

import functools
import re
from collections import defaultdict
from collections.abc import Mapping

from ..normalising.suffixes import MVS, NNBSP, spelled
from ..scripts import MENKSOFT_LETTERS
from .glyphs import FINAL, INITIAL, ISOLATED, MARKS, MEDIAL, NIRUGU, SHAPES, Shape
from .shaping import shaped

OTHER_PRIVATE_USE = re.compile("[\ue000-\ue233\ue350-\uf8ff\U000f0000-\U0010ffff]")

_SELECTORS = ("", "\u180b", "\u180c", "\u180d", "\u180f")
_NON_JOINER = "\u200c"
_ANY = re.compile(f"[{MENKSOFT_LETTERS}]")
# A word, with the connector before it if it is a suffix. A run far longer than any word goes in pieces.
_WORD = re.compile(f"([\ue263{NNBSP}]?)([\ue23e\ue264-\ue34f]{{1,60}})")
_DETACHED_VOWELS = "\ue26a\ue274"
_VOWELS = spelled("aeiouöüē")
# A lone medial glyph of these letters looks like their initial one, and needs no nirugu to show its position.
_ALIKE_WITHIN = spelled("bpčyrwfkḳczž")
_ALIKE_BOWS = "\ue2da\ue2db\ue2dd\ue2de\ue2df\ue2e0\ue2eb\ue2ed"  # and so do these of h and g

_SHAPES_BY_CODE: dict[str, list[Shape]] = defaultdict(list)
for _shape in SHAPES:
    for _code in (*_shape.codes.values(), *_shape.other_codes):
        _SHAPES_BY_CODE[_code].append(_shape)
_SHAPES_BY_CODE["\ue23e"] = [Shape(NIRUGU, MEDIAL, "", {}, [])]
_MARKS = str.maketrans(MARKS)


def has_menksoft(text: str) -> bool:
    """Return whether a text has any of Menksoft's codes."""
    return _ANY.search(text) is not None


def from_menksoft(text: str, spellings: Mapping[str, str] | None = None) -> str:
    """Return a text with Unicode in place of Menksoft's codes. All else stays, and suffixes are attached by NNBSP.

    `spellings` may hold a better spelling for any of its `words_in_menksoft`.
    """
    if not has_menksoft(text):
        return text

    def spelled_word(match: re.Match[str]) -> str:
        word = _word(match[2], bool(match[1]))
        return spellings.get(word, word) if spellings else word

    return _WORD.sub(spelled_word, text).translate(_MARKS)


def words_in_menksoft(text: str) -> list[str]:
    """Return the Unicode of each word that a text has in Menksoft's codes, leaving out suffixes."""
    return [_word(glyphs, False) for connector, glyphs in _WORD.findall(text) if not connector]


@functools.lru_cache(maxsize=1 << 18)
def _word(glyphs: str, is_suffix: bool) -> str:
    """Return a word's letters, each with the first selector that gives it its glyph's shape, which is mostly none."""
    shapes = _with_diphthongs(_with_joints(glyphs, is_suffix))
    if is_suffix:
        shapes.insert(0, Shape(NNBSP, ISOLATED, "", {}, []))
    letters = [shape.letter for shape in shapes]
    if len(glyphs) == 1 and not is_suffix and _needs_no_selector(shapes):
        return "".join(letters)
    for _ in range(2):  # a selector can change the shapes of earlier letters
        drawn = _drawn_units(letters)
        for position, shape in enumerate(shapes):
            if drawn[position] == shape.units:
                continue
            for selector in (*_SELECTORS, ""):
                letters[position] = shape.letter + selector
                drawn = _drawn_units(letters)
                if drawn[position] == shape.units:
                    break
    return "".join(letters)


def _drawn_units(letters: list[str]) -> list[str]:
    """Return the units with which each of a word's letters is drawn. A non-joiner parts two words."""
    units: list[str] = []
    for part in "".join(letters).split(_NON_JOINER):
        units += [*(letter.units for letter in shaped(part)), ""]
    return units


def _needs_no_selector(shapes: list[Shape]) -> bool:
    """Tell whether a lone glyph is its letter's first within a word, which it would not be drawn as between nirugus."""
    shape = next((shape for shape in shapes if shape.codes), None)
    return shape is None or shape == next(one for one in SHAPES if one[:2] == (shape.letter, MEDIAL))


def _with_joints(glyphs: str, is_suffix: bool) -> list[Shape]:
    """Return the shape of each glyph, with whatever Unicode needs between them to draw them in their positions."""
    has_detached_vowel = len(glyphs) > 1 and glyphs[-1] in _DETACHED_VOWELS
    joined = glyphs[:-1] if has_detached_vowel else glyphs
    shapes: list[Shape] = []
    for index, glyph in enumerate(joined):
        is_first, is_last = index == 0, index == len(joined) - 1
        position = [[MEDIAL, FINAL], [INITIAL, ISOLATED]][is_first][is_last]
        choices = _SHAPES_BY_CODE[glyph]
        shape = next((one for one in choices if one.position == position), choices[0])
        if len(glyphs) == 1 and not is_suffix:
            shape = choices[0]
        is_alike = shape.position == MEDIAL and (shape.letter in _ALIKE_WITHIN or glyph in _ALIKE_BOWS)
        needs_joints = shape.letter != NIRUGU and not is_alike
        if shapes and shapes[-1].position in (FINAL, ISOLATED) and shape.position in (INITIAL, ISOLATED):
            shapes.append(_joint(_NON_JOINER))
        if is_first and shape.position in (MEDIAL, FINAL) and needs_joints:
            shapes.append(_joint(NIRUGU))
        shapes.append(shape)
        if is_last and shape.position in (INITIAL, MEDIAL) and needs_joints and not has_detached_vowel:
            shapes.append(_joint(NIRUGU))
    if has_detached_vowel:
        shapes += [_joint(MVS), _SHAPES_BY_CODE[glyphs[-1]][0]]
    return shapes


def _joint(character: str) -> Shape:
    return Shape(character, MEDIAL, "", {}, [])


def _with_diphthongs(shapes: list[Shape]) -> list[Shape]:
    """Read two long teeth after a vowel as the one letter i, however they were typed."""
    read: list[Shape] = []
    for shape in shapes:
        is_tooth = (shape.position, shape.units) == (MEDIAL, "I")
        follows_tooth = len(read) > 1 and (read[-1].position, read[-1].units) == (MEDIAL, "I")
        if is_tooth and follows_tooth and read[-2].letter in _VOWELS and read[-2].letter != spelled("i"):
            read[-1] = _SHAPES_BY_CODE["\ue281"][0]
        else:
            read.append(shape)
    return read
