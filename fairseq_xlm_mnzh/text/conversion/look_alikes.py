"""Reads a word of traditional script as the known word that it looks like, since typists choose letters by shape."""

import bisect
import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..normalising.keys import unit_key
from .letters import as_read, folded, in_script, transliterated

KNOWN_SPELLINGS = Path(__file__).with_name("known_spellings.txt")
_ODDS_OF_TYPED = 30  # a word that only looks like the typed one must be so many times commoner to be read in its place
_COMMON = 10  # a word that is counted so often is always read as it was typed
_SHORTEST_STEM, _LONGEST_ENDING = 4, 9
_IS_BACK = re.compile("[aou]").search
_IN_BACK_VOWELS, _IN_FRONT_VOWELS = str.maketrans("eöü", "aou"), str.maketrans("aou", "eöü")


class _Known:
    def __init__(self) -> None:
        self.counts: dict[str, int] = {}  # by the spelling as the model reads it
        self.by_look: dict[str, list[str]] = defaultdict(list)  # the commonest first
        for line in KNOWN_SPELLINGS.read_text(encoding="utf-8").splitlines():
            count, *spellings = line.split(" ")
            for spelling in spellings if count != "#" else ():
                self.counts.setdefault(as_read(spelling), int(count))
                self.by_look[_look(spelling)].append(spelling)
        self.by_letters = sorted((folded(spelling), count, spelling) for spelling, count in self.counts.items())


@functools.cache
def _known() -> _Known:
    return _Known()


def _look(spelling: str) -> str:
    """Return something that spellings with one key share, and that is far quicker to make than a key."""
    return re.sub("[^bpmlsščrfkcz]", "", spelling.replace("ḳ", "k"))[:6] + str(len(re.sub("[^oöuüdtw]", "", spelling)))


def _key(spelling: str) -> str:
    return unit_key(in_script(spelling))


def is_common(spelling: str) -> bool:
    """Tell whether a stem, as the model reads it, is that of a common word."""
    return _known().counts.get(spelling, 0) >= _COMMON


@functools.lru_cache(maxsize=1 << 16)
def known_spelling(word: str) -> str:
    """Return a word in the letters that the model reads, and in the likeliest of the spellings that look like it."""
    known, spelling = _known(), transliterated(word)
    typed, key = as_read(spelling), _key(spelling)
    detached = f"{typed[:-1]}_{typed[-1:]}"  # typists often leave out the gap before a last vowel
    if is_common(typed) or (typed not in known.counts and is_common(detached)):
        return typed if is_common(typed) else detached
    alike = next((as_read(own) for own in known.by_look.get(_look(spelling), ()) if _key(own) == key), None)
    if alike is not None:
        return alike if known.counts[alike] > _ODDS_OF_TYPED * known.counts.get(typed, 0.1) else typed
    return next((own for own in _respellings(typed, known) if _key(own) == _key(typed)), typed)


def _respellings(typed: str, known: _Known) -> Iterator[str]:
    """Yield spellings of an unknown word that open as a known one does, the longest first, and obey vowel harmony."""
    look = folded(typed)
    for length in range(len(look), max(_SHORTEST_STEM, len(look) - _LONGEST_ENDING) - 1, -1):
        first = bisect.bisect(known.by_letters, (look[:length],))
        last = bisect.bisect(known.by_letters, (look[:length] + "\uffff",))
        openings: Counter[str] = Counter()
        for _, count, spelling in known.by_letters[first:last]:
            openings[spelling[:length]] += count * (_ODDS_OF_TYPED if typed.startswith(spelling[:length]) else 1)
        for opening, _ in openings.most_common():
            if "ē" in typed or not re.search("[aouöüe]", opening):  # a loanword has no harmony, and i shows none
                yield opening + typed[length:]
            else:
                yield opening + typed[length:].translate(_IN_BACK_VOWELS if _IS_BACK(opening) else _IN_FRONT_VOWELS)
