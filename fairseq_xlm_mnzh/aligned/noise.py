"""The noise that training adds to an aligned encoder's source words, and the choice of the words that get slots."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ..corpus.slot_examples import COMMON_SLOTS
from ..text.tokenising.subwords import FIRST_SLOT, MASK, SLOT_COUNT
from .word_order import imitating_order
from .words import LITERAL_TAG, MARK_TAG, PLAIN, WordSpan, is_slot

_LITERAL_SLOT_CHANCE = 0.9  # that a pair's literals get slots; --translate-literals needs the others
_CHANCE_OF_FIRST_SLOTS = 0.8  # that a sentence's slots are numbered from 0, as they are when translating
_TERM_TAGS = ("", "n", "nr", "ns", "nt", "nz", "vn")  # the parts of speech that a glossary's terms mostly have

Link = tuple[int, int]  # the indices of a source's word and of the target's word that stands for it

_NEIGHBOURS = 8
_LEAST_MOVE = 0.3  # of the way to a neighbour
_BLOCK_ROWS = 512


def literal_links(source: Sequence[WordSpan], target: Sequence[WordSpan], rng: random.Random) -> list[Link]:
    """Link the literals that both sides have, which get slots in translating. Those that repeat keep their order."""
    if rng.random() >= _LITERAL_SLOT_CHANCE or any(is_slot(word.symbol) for word in source):
        return []
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, word in enumerate(target):
        if word.value:
            waiting[word.value].append(index)
    return [(index, waiting[word.value].pop(0)) for index, word in enumerate(source) if waiting[word.value]]


def term_links(words: Sequence[WordSpan], rng: random.Random) -> list[Link]:
    """Link one or two words of a sentence that is paired with itself, as if a glossary had them."""
    indices = [p for p, word in enumerate(words) if word.tag in _TERM_TAGS and word.text.strip().isalpha()]
    return [(index, index) for index in rng.sample(indices, min(len(indices), rng.choice([1, 1, 2])))]


def slot_symbols(count: int, rng: random.Random) -> list[int]:
    """Return the ids for this many slots of one source, in the order in which it has them."""
    if rng.random() < _CHANCE_OF_FIRST_SLOTS:
        return list(range(FIRST_SLOT, FIRST_SLOT + min(count, SLOT_COUNT)))
    choices = SLOT_COUNT if count > COMMON_SLOTS or rng.random() < 0.5 else COMMON_SLOTS
    return [FIRST_SLOT + number for number in rng.sample(range(choices), min(count, choices))]


@dataclass(frozen=True)
class WordNoise:
    """The noise by which a sentence is made to look like its own translation. By default there is none."""

    blur: tuple[float, float] = (0.0, 0.0)  # the range of the length of Gaussian noise, where a state's is 1
    reorder: float = 0.0  # the chance that the sentence takes the other language's order
    shuffle: float = 0.0  # words are then sorted by their index plus a random number up to this
    drop: float = 0.0  # these three are each word's chances
    mask: float = 0.0
    repeat: float = 0.0  # one word of a translation often stands for two of its source

    def order(self, words: Sequence[WordSpan], language: str, rng: random.Random) -> list[int]:
        """Return the indices of the words that the encoder is to read, in order. A symbol stays exactly once."""
        indices = list(range(len(words)))
        if rng.random() < self.reorder:
            indices = imitating_order(words, language, rng)
        # Punctuation keeps its position, as it does in most translations.
        keys = [
            rank + self.shuffle * (0.5 if words[index].tag == MARK_TAG else rng.random())
            for rank, index in enumerate(indices)
        ]
        order = []
        for _, index in sorted(zip(keys, indices, strict=True)):
            if words[index].symbol != PLAIN or words[index].tag == MARK_TAG:
                order.append(index)
            elif rng.random() >= self.drop:
                order += [index, index] if rng.random() < self.repeat else [index]
        return order or indices

    def masked(self, symbols: list[int], rng: random.Random) -> list[int]:
        """Return the symbols of some words, with <mask> for those whose states are to be hidden."""
        return [MASK if symbol == PLAIN and rng.random() < self.mask else symbol for symbol in symbols]

    def blurred(self, states: np.ndarray, rng: random.Random) -> np.ndarray:
        """Add noise to `states` [words, width], and bring them back to unit length."""
        if not self.blur[1]:
            return states
        generator = np.random.Generator(np.random.SFC64(rng.getrandbits(62)))
        lengths = generator.uniform(*self.blur, size=(len(states), 1)).astype(np.float32)
        noisy = states + generator.standard_normal(states.shape, np.float32) * (lengths * states.shape[1] ** -0.5)
        return noisy / np.maximum(np.linalg.norm(noisy, axis=1, keepdims=True), 1e-6)


class MeaningNoise:
    """Moves the state of each one-subword word away from its context and towards similar words, as translating does.

    Gaussian noise hardly hides a word, since a state has hundreds of dimensions. The state also tells of the words
    around it, which would give away the order that denoising is to restore.

    Args:
        table: The mean state of each subword, at unit length.
        context: Each state goes a random share of the way to its mean, up to this.
        swap: The chance that it then moves towards one of the nearest other means, of either language.
    """

    def __init__(self, table: np.ndarray, context: float, swap: float) -> None:
        self._table, self._context, self._swap = table, context, swap
        if swap:
            rows = torch.from_numpy(table)
            nearest = [(block @ rows.T).topk(1 + _NEIGHBOURS).indices for block in rows.split(_BLOCK_ROWS)]
            self._neighbours = torch.cat(nearest)[:, 1:].numpy()  # the nearest is the row itself

    def __call__(
        self, states: np.ndarray, words: Sequence[WordSpan], ids: Sequence[int], rng: random.Random
    ) -> np.ndarray:
        """Return the changed `states` [words, width] of a sentence that has these `words` and `ids`."""
        indices = [
            index
            for index, word in enumerate(words)
            if word.end - word.start == 1 and word.tag not in (MARK_TAG, LITERAL_TAG)
        ]
        tokens = [ids[words[index].start] for index in indices]
        generator = np.random.Generator(np.random.SFC64(rng.getrandbits(62)))
        changed, means = states[indices], self._table[tokens]
        changed += generator.uniform(0, self._context, (len(indices), 1)) * (means - changed)
        if self._swap:
            others = self._table[self._neighbours[tokens, generator.integers(_NEIGHBOURS, size=len(indices))]]
            moves = generator.uniform(_LEAST_MOVE, 1, len(indices)) * (generator.random(len(indices)) < self._swap)
            changed += (moves * (changed * means).sum(axis=1))[:, None] * (others - means)
        states = states.copy()
        states[indices] = changed / np.maximum(np.linalg.norm(changed, axis=1, keepdims=True), 1e-6)
        return states
