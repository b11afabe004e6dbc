"""Lists of spellings, which overrule the converter's models. A listed word is found under its endings too."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..normalising.keys import text_key
from ..normalising.normalize import normalize
from .letters import INTO_CYRILLIC, as_read, folded, in_script, transliterated, with_suffixes
from .paradigms import forms_of, is_verb, noun_forms
from .pieces import LISTED, Piece, WordToSpell

_CHANGING_LETTERS = 3  # an ending can change so many at the end of a Cyrillic word
_SHORTEST_OPENING = 2

Entry = tuple[str, str]  # Cyrillic, and traditional script in Latin letters


class OwnWords:
    """Pairs of a Cyrillic word or phrase and its traditional spelling. A later pair overrules an earlier one."""

    counted_as = LISTED

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._by_cyrillic: dict[str, str] = {}
        self._by_traditional: dict[str, Entry] = {}
        self._by_opening: dict[str, list[Entry]] = defaultdict(list)
        self._verbs: dict[str, list[Entry]] = defaultdict(list)  # by the look of their stems
        self._most_words = 0
        for typed in pairs:
            cyrillic, traditional = (normalize(side, "mn") for side in typed)
            self._add((cyrillic, transliterated(traditional)))

    def _add(self, entry: Entry) -> None:
        cyrillic, traditional = entry
        self._by_cyrillic[cyrillic.lower()] = traditional
        self._by_traditional[self._key(traditional)] = entry
        opening = cyrillic.lower()[: max(_SHORTEST_OPENING, len(cyrillic) - _CHANGING_LETTERS)]
        self._by_opening[opening[:-1] if opening == cyrillic.lower() else opening].append(entry)
        if is_verb(*entry):
            self._verbs[folded(as_read(traditional[:-2]))].append(entry)
        self._most_words = max(self._most_words, *(len(side.split(" ")) for side in entry))

    def _key(self, spelling: str) -> str:
        """Return what a spelling shares with those that count as the same."""
        return text_key(in_script(spelling), "mn")

    def _forms(self, entry: Entry) -> list[Entry]:
        return inflected(entry, only_certain=False)

    def applied(self, pieces: list[Piece], direction: str, counts: Counter[str]) -> list[Piece]:
        """Return the pieces with finished text in place of each word or phrase that is listed."""
        result: list[Piece] = []
        index = 0
        while index < len(pieces):
            words = self._phrase(pieces, index)
            while words and (spelling := self._look_up(tuple(words), direction)) is None:
                words.pop()
            if words and spelling:
                result.append(spelling)
                counts[self.counted_as] += len(words)
                index += 2 * len(words) - 1
            else:
                result.append(pieces[index])
                index += 1
        return result

    def _look_up(self, words: tuple[WordToSpell, ...], direction: str) -> str | None:
        return self._cyrillic(words) if direction == INTO_CYRILLIC else self._traditional(words)

    def _phrase(self, pieces: list[Piece], first: int) -> list[WordToSpell]:
        """Return the words from `first` on that have only a space between them, as many as any entry has."""
        words: list[WordToSpell] = []
        for index in range(first, min(len(pieces), first + 2 * self._most_words), 2):
            piece = pieces[index]
            if not isinstance(piece, WordToSpell) or (words and pieces[index - 1] not in (" ", "\u00a0")):
                break
            words.append(piece)
        return words

    def _traditional(self, words: Sequence[WordToSpell]) -> str | None:
        phrase = " ".join(word.spelling for word in words)
        if phrase in self._by_cyrillic:
            return in_script(self._by_cyrillic[phrase])
        # An entry of fewer words than the phrase cannot match, so an opening reaches nearly to the last word.
        for entry in _by_prefix(self._by_opening, phrase, len(phrase) - len(words[-1].spelling)):
            for cyrillic, traditional in self._forms(entry):
                if cyrillic == phrase:
                    return in_script(traditional)
        return None

    def _cyrillic(self, words: Sequence[WordToSpell]) -> str | None:
        *others, last = words
        opening = "".join(f"{word.spelling} " for word in others)
        whole, bare = (self._by_traditional.get(self._key(opening + end)) for end in (last.spelling, last.stem))
        found = whole[0] if whole else None
        if found is None and bare is not None:
            found = self._form_spelled(bare, with_suffixes(bare[1], last.suffixes))
        if found is None:
            verbs = _by_prefix(self._verbs, folded(opening + last.spelling), len(opening))
            found = next(filter(None, (self._form_spelled(verb, opening + last.spelling) for verb in verbs)), None)
        return found[0].upper() + found[1:] if found and words[0].has_capital else found

    def _form_spelled(self, entry: Entry, spelling: str) -> str | None:
        look = folded(as_read(spelling))
        alike = (form for form in self._forms(entry) if folded(as_read(form[1])) == look)
        return next(
            (_in_case_of(entry[0], own) for own, other in alike if self._key(other) == self._key(spelling)), None
        )


def _by_prefix(entries: dict[str, list[Entry]], text: str, last_word: int) -> Iterator[Entry]:
    """Yield the entries whose keys open a text, the longest first, and of those the latest."""
    for length in range(len(text), max(0, last_word - _CHANGING_LETTERS), -1):
        yield from reversed(entries.get(text[:length], ()))


@functools.lru_cache(maxsize=1 << 12)
def inflected(entry: Entry, only_certain: bool) -> list[Entry]:
    """Return an entry's forms. A name keeps the vowel that other nouns drop, though people also leave it out."""
    cyrillic, traditional = entry[0].lower(), entry[1]
    if entry[0][0].isupper():
        forms = [form for is_fixed in (True, False) for form in noun_forms(cyrillic, traditional, is_fixed)]
    else:
        forms = [*forms_of(cyrillic, traditional, only_certain)]
        forms += noun_forms(cyrillic, traditional, is_fixed=True) if not is_verb(*entry) else ()
    return [form[:2] for form in forms if form.is_certain or not only_certain]


def _in_case_of(entry: str, form: str) -> str:
    return "".join(
        own.upper() if given.isupper() else own for own, given in zip(form, entry.ljust(len(form)), strict=False)
    )
