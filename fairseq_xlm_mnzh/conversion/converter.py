"""The public `Converter`, which writes Mongolian in another script or encoding, and Chinese in other characters."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import overload

from ..errors import UserError
from ..formats.spellings import read_spellings
from ..text.conversion import letters
from ..text.conversion.chinese import in_characters_of
from ..text.conversion.common_words import shipped_lists
from ..text.conversion.from_cyrillic import LONGEST_WORD, cyrillic_pieces
from ..text.conversion.from_traditional import traditional_pieces
from ..text.conversion.letters import INTO_CYRILLIC, INTO_TRADITIONAL
from ..text.conversion.own_words import OwnWords
from ..text.conversion.pieces import CONVERTED, HYPHENATED, Piece, WordToSpell
from ..text.languages import is_chinese, subtags
from ..text.menksoft.reading import OTHER_PRIVATE_USE, from_menksoft, has_menksoft, words_in_menksoft
from ..text.menksoft.writing import to_menksoft
from ..text.normalising.keys import unit_key
from ..text.normalising.normalize import without_hyphenation
from ..text.normalising.suffixes import CONVENTIONS, in_convention
from ..text.scripts import CYRILLIC, TRADITIONAL, scripts_of
from .spelling import Spelling, speller

MENKSOFT = "menksoft"
FROM_MENKSOFT, PRIVATE_USE = "lines with Menksoft's codes", "other private-use characters, left as they are"
_ROUNDED = str.maketrans("uü", "oö")  # typists mostly take the glyphs of u and ü for these
# The model learned these from words that were typed for older fonts. Today they give a diphthong or г the wrong shape.
_NEEDLESS_SELECTOR = re.compile("(?<=[aeouöü]y)1(?=i)|(?<=^g)1(?=[aou])")
_CELL_END = re.compile("([\t\n\r\x0b\x0c\x85\u2028\u2029]+)")


def check_target(to: str) -> None:
    """Refuse a code that names no script to convert into."""
    names_script = scripts_of(to) in ((TRADITIONAL,), (CYRILLIC,)) or (is_chinese(to) and len(subtags(to)) > 1)
    if to.lower() != MENKSOFT and not names_script:
        raise UserError(f"There is no conversion into '{to}'. Give mn_Mong, mn_Cyrl, {MENKSOFT}, zh_Hant or zh_Hans.")


class Converter:
    """Converts text between scripts. Numbers, addresses, tags and other languages stay as they are.

    Args:
        words: A file of Cyrillic words and their traditional spellings, which overrule the models'.
        suffixes: What attaches a suffix that is written in traditional script: "nnbsp", "mvs" or "space".

    Attributes:
        counts: How many words were converted so far, and how many were left, by description.
    """

    def __init__(self, words: str | Path | OwnWords | None = None, suffixes: str = "nnbsp") -> None:
        if suffixes not in CONVENTIONS:
            raise UserError(f"There is no suffix convention '{suffixes}'. Use {', '.join(CONVENTIONS)}.")
        own = OwnWords(read_spellings(str(words))) if isinstance(words, str | Path) else words
        self._lists = [*([] if own is None else [own]), *shipped_lists()]
        self._suffixes = suffixes
        self.counts: Counter[str] = Counter()

    @overload
    def convert(self, texts: str, to: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def convert(self, texts: Iterable[str], to: str) -> list[str]: ...
    def convert(self, texts: str | Iterable[str], to: str) -> str | list[str]:
        """Return a text, or each of several, in the script `to`: mn_Mong, mn_Cyrl, menksoft, zh_Hant or zh_Hans.

        A list goes far faster than a call for each of its texts.
        """
        check_target(to)
        listed = [texts] if isinstance(texts, str) else list(texts)
        converted = self.convert_sentences(listed, to, [None] * len(listed))
        return converted[0] if isinstance(texts, str) else converted

    def convert_sentences(self, texts: Sequence[str], to: str, capitals: Sequence[bool | None]) -> list[str]:
        """Convert texts, of which `capitals` may say whether each opens with one in Cyrillic. This is not public."""
        if is_chinese(to):
            return [in_characters_of(to, text) for text in texts]
        direction = INTO_CYRILLIC if scripts_of(to) == (CYRILLIC,) else INTO_TRADITIONAL
        texts = self._in_unicode(texts, scripts_of(to) == (TRADITIONAL,))
        cut = [self._pieces(text, direction, has_capital) for text, has_capital in zip(texts, capitals, strict=True)]
        words = [piece.spelling for pieces in cut for piece in pieces if isinstance(piece, WordToSpell)]
        self.counts.update({CONVERTED: len(words)} if words else {})
        spellings = speller(direction)(words) if words else {}
        converted = ["".join(_written(piece, spellings, direction) for piece in pieces) for pieces in cut]
        if to.lower() == MENKSOFT:
            return [to_menksoft(text) for text in converted]
        if direction == INTO_CYRILLIC or self._suffixes == "nnbsp":
            return converted
        return [text[: len(text) - len(text.lstrip(" "))] + in_convention(text, self._suffixes) for text in converted]

    def convert_term(self, term: str, to: str) -> str:
        """Convert a glossary's term, whose last word is no form of another, as Дэвид might seem. This is not public."""
        if scripts_of(to) == (TRADITIONAL,):
            *others, last = self._pieces(term, INTO_TRADITIONAL, None) or [""]
            if isinstance(last, WordToSpell) and last.has_capital:
                words = [piece.spelling for piece in others if isinstance(piece, WordToSpell)]
                spellings = speller(INTO_TRADITIONAL)(words) | speller(INTO_TRADITIONAL, False)([last.spelling])
                return "".join(_written(piece, spellings, INTO_TRADITIONAL) for piece in (*others, last))
        return self.convert_sentences([term], to, [False])[0]

    def _in_unicode(self, texts: Sequence[str], respells: bool) -> list[str]:
        for text in texts:
            self.counts.update(
                [FROM_MENKSOFT] * has_menksoft(text) + [PRIVATE_USE] * len(OTHER_PRIVATE_USE.findall(text))
            )
        real = _real_spellings({word for text in texts for word in words_in_menksoft(text)}) if respells else {}
        return [from_menksoft(text, real) for text in texts]

    def _pieces(self, text: str, direction: str, has_capital: bool | None) -> list[Piece]:
        pieces: list[Piece] = []
        whole = without_hyphenation(text)
        self.counts.update([HYPHENATED] * (whole != text))
        for cell in _CELL_END.split(whole):
            if direction == INTO_CYRILLIC:
                pieces += traditional_pieces(cell, self.counts, has_capital)
            else:
                pieces += cyrillic_pieces(cell, self.counts)
        for listed in self._lists:
            pieces = listed.applied(pieces, direction, self.counts)
        return pieces


def convert(text: str, to: str, *, words: str | Path | None = None, suffixes: str = "nnbsp") -> str:
    """Return a text in the script `to`. This is short for `Converter(words, suffixes).convert(text, to)`."""
    return Converter(words, suffixes).convert(text, to)


def _written(piece: Piece, spellings: dict[str, Spelling], direction: str) -> str:
    if isinstance(piece, str):
        return piece
    spelling = spellings[piece.spelling].text
    if direction == INTO_TRADITIONAL:
        return letters.in_script(_NEEDLESS_SELECTOR.sub("", spelling))
    return spelling[:1].upper() + spelling[1:] if piece.has_capital else spelling


def _real_spellings(words: set[str]) -> dict[str, str]:
    """Respell words whose letters were chosen by their looks, where the models know a word that looks the same.

    They know one if they are sure of it on the way into Cyrillic and back.
    """
    typed = {word: letters.as_read(letters.transliterated(word)) for word in words}
    typed = {word: own for word, own in typed.items() if letters.is_spelling(own) and len(own) <= LONGEST_WORD}
    real: dict[str, str] = {}
    for guess in (str, lambda own: own.translate(_ROUNDED)):
        read = {word: guess(own) for word, own in typed.items() if word not in real}
        there = speller(INTO_CYRILLIC)(read.values()) if read else {}
        cyrillic = {word: there[own].text.lower() for word, own in read.items() if there[own].is_sure}
        back = speller(INTO_TRADITIONAL)(cyrillic.values()) if cyrillic else {}
        for word, own in cyrillic.items():
            spelling = letters.in_script(back[own].text)
            if back[own].is_sure and spelling and unit_key(spelling) == unit_key(word):
                real[word] = spelling
    return real
