"""Random transforms of a sentence pair, which are applied as it is batched.

Each transform takes the subword ids of the source and of the target, without their end symbols, and a random number
generator. It returns the two sides.
"""

import random
from dataclasses import dataclass

from ..corpus.slot_examples import COMMON_SLOTS
from ..text.tokenising.subwords import BACK_TRANSLATED, FIRST_SLOT, MASK, SPACE_MARK
from .code_switching import CodeSwitcher
from .words import WordGrouper, WordIds, joined

Pair = tuple[list[int], list[int]]
_CHANCE_OF_FIRST_SLOTS = 0.6  # that a sentence's slots are numbered from 0, as they are when translating


@dataclass(frozen=True)
class DenoisingNoise:
    """The noise that denoising learns to undo: it switches, shuffles, drops and masks the words of the source.

    `drop` and `mask` are each word's chances. A slot is neither dropped nor masked, and at least one word is kept.
    """

    grouper: WordGrouper
    shuffle: float = 3.0  # words are sorted by their index plus a random number up to this
    drop: float = 0.1
    mask: float = 0.1
    switcher: CodeSwitcher | None = None

    def __call__(self, source: list[int], target: list[int], rng: random.Random) -> Pair:
        words = self.grouper(source)
        if self.switcher is not None:
            words = self.switcher(words, rng)
        moved = [(index + self.shuffle * rng.random(), word) for index, word in enumerate(words)]
        shuffled = [word for _, word in sorted(moved)]
        kept = [word for word in shuffled if _is_slot(word) or rng.random() >= self.drop]
        if not kept:
            kept = shuffled[:1]
        for index, word in enumerate(kept):
            if not _is_slot(word) and rng.random() < self.mask:
                kept[index] = (MASK,)
        return joined(kept), target


def _is_slot(word: WordIds) -> bool:
    return FIRST_SLOT <= word[0] < FIRST_SLOT + COMMON_SLOTS


@dataclass(frozen=True)
class SlotInsertion:
    """Replaces one or two words by slots, on both sides of a sentence that is paired with itself.

    A model with no real pairs thus learns to carry the slots that stand for glossary terms. `chance` is the share of
    sentences that get slots.
    """

    grouper: WordGrouper
    chance: float

    def __call__(self, source: list[int], target: list[int], rng: random.Random) -> Pair:
        if rng.random() >= self.chance:
            return source, target
        source_words, target_words = self.grouper(source), self.grouper(target)
        if len(source_words) != len(target_words) or len(source_words) <= 2:
            return source, target
        indices = rng.sample(range(len(source_words)), rng.choice([1, 1, 2]))
        if rng.random() < _CHANCE_OF_FIRST_SLOTS:
            slots = list(range(len(indices)))
        else:
            slots = rng.sample(range(COMMON_SLOTS), len(indices))
        for words in (source_words, target_words):
            for index, slot in zip(indices, slots, strict=True):
                if index > 0 and self.grouper.pieces[words[index][0]].startswith(SPACE_MARK):
                    words[index] = (self.grouper.space, FIRST_SLOT + slot)
                else:
                    words[index] = (FIRST_SLOT + slot,)
        return joined(source_words), joined(target_words)


def tag_as_back_translated(source: list[int], target: list[int], rng: random.Random) -> Pair:
    """Put <bt> before the source, which tells the model that a machine wrote it."""
    return [BACK_TRANSLATED, *source], target
