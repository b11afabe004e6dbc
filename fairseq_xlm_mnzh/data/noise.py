"""Changes to a sentence pair as it is batched. Each takes and returns both sides, without their end symbols."""

import random
from dataclasses import dataclass

from ..text.tokenising.subwords import BACK_TRANSLATED, FIRST_SLOT, MASK, SPACE_MARK
from .code_switching import CodeSwitcher
from .words import Word, WordCutter, joined

Pair = tuple[list[int], list[int]]
_COMMON_SLOTS = 8


@dataclass(frozen=True)
class Noise:
    """Denoising's: switch, shuffle, drop and mask the words of the source."""

    cutter: WordCutter
    shuffle: float = 3.0  # words are sorted by their index plus a random number up to this
    drop: float = 0.1
    mask: float = 0.1
    switcher: CodeSwitcher | None = None

    def __call__(self, source: list[int], target: list[int], rng: random.Random) -> Pair:
        words = self.cutter(source)
        if self.switcher is not None:
            words = self.switcher(words, rng)
        words = [word for _, word in sorted((i + self.shuffle * rng.random(), word) for i, word in enumerate(words))]
        kept = [word for word in words if _is_slot(word) or rng.random() >= self.drop] or words[:1]
        return joined(word if _is_slot(word) or rng.random() >= self.mask else (MASK,) for word in kept), target


def _is_slot(word: Word) -> bool:
    return FIRST_SLOT <= word[0] < FIRST_SLOT + _COMMON_SLOTS


@dataclass(frozen=True)
class Slotting:
    """Puts slots for words in both views of a sentence, so that a model with no pairs learns to carry them too."""

    cutter: WordCutter
    chance: float

    def __call__(self, source: list[int], target: list[int], rng: random.Random) -> Pair:
        if rng.random() >= self.chance:
            return source, target
        sides = self.cutter(source), self.cutter(target)
        if not 2 < len(sides[0]) == len(sides[1]):
            return source, target
        places = rng.sample(range(len(sides[0])), rng.choice([1, 1, 2]))
        slots = range(len(places)) if rng.random() < 0.6 else rng.sample(range(_COMMON_SLOTS), len(places))
        for words in sides:
            for place, slot in zip(places, slots, strict=True):
                is_spaced = place > 0 and self.cutter.pieces[words[place][0]].startswith(SPACE_MARK)
                words[place] = (*[self.cutter.space] * is_spaced, FIRST_SLOT + slot)
        return joined(sides[0]), joined(sides[1])


def tag_as_back_translated(source: list[int], target: list[int], rng: random.Random) -> Pair:
    return [BACK_TRANSLATED, *source], target
