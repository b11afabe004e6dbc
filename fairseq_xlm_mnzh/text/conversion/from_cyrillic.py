"""Cuts Cyrillic Mongolian into the words to respell in traditional script, and converts all that lies between them."""

import re
import unicodedata
from collections import Counter

from ..normalising import cyrillic
from ..scripts import CYRILLIC, CYRILLIC_LETTERS, TRADITIONAL, has_script, main_script
from .cyrillic_endings import VOWELS
from .foreign_endings import traditional_ending
from .letters import in_script
from .pieces import UNSPELLED, Piece, WordToSpell, prose_of, stretches

LONGEST_WORD = 40  # letters; a longer run is no word, and a model would only garble it
_WORD = re.compile(f"(-?)([{CYRILLIC_LETTERS}][{CYRILLIC_LETTERS}\u0301]*)")
_MONGOLIAN_WORD = re.compile(f"[а-яөүё]{{1,{LONGEST_WORD}}}")
_WORDS_WITHOUT_VOWEL = ("ч", "л", "нь")
_LONGEST_ACRONYM = 6
_MARKS = {"...": "᠁", "…": "᠁", ",": "᠂", ".": "᠃", ":": "᠄", "«": "《", "»": "》"}
_MARK = re.compile(r"\.\.\.|[…,.:«»]")
_CLOSING_MARKS = '»"”)'


def cyrillic_pieces(text: str, counts: Counter[str]) -> list[Piece]:
    """Cut a text that has no tab or line end. `counts` gains the words that stay as they are."""
    if not has_script(text, CYRILLIC):
        return [text]
    prose = prose_of(text)
    converts_marks = main_script(prose) in (CYRILLIC, TRADITIONAL)  # a glossary's terms are converted already
    is_shouted = not any(map(str.islower, prose)) and len(prose.split()) > 1
    pieces: list[Piece] = []
    has_started = False  # a mark before the first word belongs to a list's marker

    def add_marks(between: str, before: str) -> None:
        own = between[:1] if between[:1] == "." and (_is_initial(before) or not has_started) else ""
        rest = between[len(own) :]
        pieces.append(own + (_MARK.sub(lambda mark: _MARKS[mark[0]], rest) if converts_marks else rest))

    for kept, stretch in stretches(text):
        pieces.append(kept)
        stretch = cyrillic.mended(unicodedata.normalize("NFC", stretch))
        unspelled, index = kept, 0  # what stands just before, if it stays as it is
        for match in _WORD.finditer(stretch):
            (hyphen, word), between = match.groups(), stretch[index : match.start()]
            add_marks(between, unspelled)
            index, has_started = match.end(), True
            may_be_ending = hyphen and (
                between[-1] in _CLOSING_MARKS or between[-1].isalpha() if between else unspelled
            )
            if may_be_ending and (ending := traditional_ending(word.lower(), between or unspelled)):
                pieces.append(in_script(ending))
                unspelled = ""
            elif _is_spelled(word, is_shouted, stretch[index : index + 1]):
                pieces += [hyphen, WordToSpell(word.lower().replace("\u0301", ""), has_capital=word[0].isupper())]
                unspelled = ""
            else:
                pieces.append(hyphen + word)
                unspelled = word
                counts[UNSPELLED] += 1
        add_marks(stretch[index:], unspelled)
    return [piece for piece in pieces if piece]


def _is_initial(word: str) -> bool:
    return len(word) == 1 and word.isupper()


def _is_spelled(word: str, is_shouted: bool, following: str) -> bool:
    """Tell a word from an abbreviation, whose letters are said one by one, and from what is not Mongolian."""
    plain = word.lower().replace("\u0301", "")
    if not _MONGOLIAN_WORD.fullmatch(plain) or (_is_initial(word) and following == "."):
        return False
    if not any(letter in VOWELS for letter in plain):
        return plain in _WORDS_WITHOUT_VOWEL
    return is_shouted or not word.isupper() or not 1 < len(word) <= _LONGEST_ACRONYM
