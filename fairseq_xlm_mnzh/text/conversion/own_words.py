"""A user's own spellings, which overrule the converter's models. A listed word is found under its case endings too."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ..normalising.keys import text_key
from ..normalising.normalize import normalize
from .letters import INTO_CYRILLIC, in_script, transliterated, with_suffixes
from .paradigms import noun_forms
from .pieces import LISTED, Piece, Word

_CHANGING_LETTERS = 2  # an ending can change so many at the end of a Cyrillic stem


class OwnWords:
    """Pairs of a Cyrillic word or phrase and its traditional spelling. A later pair overrules an earlier one."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._by_cyrillic: dict[str, str] = {}
        self._by_key: dict[str, tuple[str, str]] = {}
        self._by_opening: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._most_words = 0
        for typed in pairs:
            cyrillic, traditional = (normalize(side, "mn") for side in typed)
            entry = cyrillic, transliterated(traditional)
            self._by_cyrillic[cyrillic.lower()] = entry[1]
            self._by_key[text_key(traditional, "mn")] = entry
            self._by_opening[cyrillic.lower()[: max(1, len(cyrillic) - _CHANGING_LETTERS)]].insert(0, entry)
            self._most_words = max(self._most_words, *(len(side.split(" ")) for side in entry))

    def applied(self, pieces: list[Piece], direction: str, counts: Counter[str]) -> list[Piece]:
        """Return the pieces with finished text in place of each word or phrase that is listed."""
        look_up = self._cyrillic if direction == INTO_CYRILLIC else self._traditional
        result: list[Piece] = []
        place = 0
        while place < len(pieces):
            words = self._phrase(pieces, place)
            while words and (spelling := look_up(words)) is None:
                words.pop()
            if words and spelling:
                result.append(spelling)
                counts[LISTED] += len(words)
                place += 2 * len(words) - 1
            else:
                result.append(pieces[place])
                place += 1
        return result

    def _phrase(self, pieces: list[Piece], first: int) -> list[Word]:
        """Return the words from `first` on that have only a space between them, as many as any entry has."""
        words: list[Word] = []
        for place in range(first, min(len(pieces), first + 2 * self._most_words), 2):
            piece = pieces[place]
            if not isinstance(piece, Word) or (words and pieces[place - 1] != " "):
                break
            words.append(piece)
        return words

    def _traditional(self, words: Sequence[Word]) -> str | None:
        phrase = " ".join(word.spelling for word in words)
        if phrase in self._by_cyrillic:
            return in_script(self._by_cyrillic[phrase])
        for length in reversed(range(1, len(phrase))):
            for entry in self._by_opening.get(phrase[:length], ()):
                for cyrillic, traditional in _forms(*entry):
                    if cyrillic == phrase:
                        return in_script(traditional)
        return None

    def _cyrillic(self, words: Sequence[Word]) -> str | None:
        *others, last = words
        opening = "".join(f"{word.spelling} " for word in others)
        whole, bare = (self._by_key.get(text_key(in_script(opening + end), "mn")) for end in (last.spelling, last.stem))
        found = None
        if whole is not None:
            found = whole[0]
        elif bare is not None:
            wanted = with_suffixes(bare[1], last.suffixes)
            form = next((cyrillic for cyrillic, traditional in _forms(*bare) if traditional == wanted), None)
            found = form and _in_case_of(bare[0], form)
        return found[0].upper() + found[1:] if found and words[0].has_capital else found


@functools.lru_cache(maxsize=1 << 12)
def _forms(cyrillic: str, traditional: str) -> list[tuple[str, str]]:
    """Return an entry's case forms. A name keeps the vowel that other nouns drop, though people also leave it out."""
    fixings = (True, False) if cyrillic[0].isupper() else (False,)
    return [form[:2] for is_fixed in fixings for form in noun_forms(cyrillic.lower(), traditional, is_fixed)]


def _in_case_of(entry: str, form: str) -> str:
    return "".join(
        own.upper() if given.isupper() else own for own, given in zip(form, entry.ljust(len(form)), strict=False)
    )
