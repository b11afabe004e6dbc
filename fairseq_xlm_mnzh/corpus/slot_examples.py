"""Makes training pairs with slots in them, from which a model learns to carry a slot to the right place.

A slot replaces a literal that both sides hold, or a word and its translation. No glossary takes part, which is why
any glossary works afterwards.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..text.pipeline import Language
from ..text.protecting.finding import find_protected
from ..text.protecting.slots import Slotted
from ..text.tokenising.subwords import SLOT_COUNT
from .word_links import WordLink, find_word_links

MOST_PAIRS = 50_000  # looking at more would only cost time
# A sentence to be translated numbers its slots from 0, so most examples do too.
_FROM_ZERO_CHANCE = 0.6
COMMON_SLOTS = 8  # the others draw their numbers from this many, so that each of those is seen often enough
FURTHER_LINK_CHANCE = 0.3  # that a word gets a slot in a pair that has one already
_LITERAL_WEIGHT = 2.0  # on the scale of `WordLink.weight`


def slot_examples(
    pairs: Sequence[tuple[str, str]], languages: tuple[Language, Language], most: int, rng: np.random.Generator
) -> list[tuple[Slotted, Slotted]]:
    """Put slots in those normalised pairs that have something to replace on both sides.

    Args:
        pairs: The pairs.
        languages: The language of each side.
        most: How many examples to return at most. Those that teach more are likelier to be chosen.
        rng: Makes every random choice.
    """
    examples = []
    for pair, word_links in zip(pairs, find_word_links(pairs, languages), strict=True):
        links = _chosen_links(_literal_links(pair, languages), word_links, rng)
        if 0 < len(links) <= SLOT_COUNT:
            examples.append((pair, links))
    if len(examples) > most:
        weights = np.array([max(link.weight for link in links) for _, links in examples])
        chosen = rng.choice(len(examples), most, replace=False, p=weights / weights.sum())
        examples = [examples[index] for index in sorted(chosen)]
    return [_slotted(pair, links, rng) for pair, links in examples]


def _chosen_links(
    literal_links: list[WordLink], word_links: list[WordLink], rng: np.random.Generator
) -> list[WordLink]:
    """Choose what gets a slot: every shared literal or, if there is none, the weightiest word, and others by chance."""
    links = list(literal_links)
    for link in sorted(word_links, key=lambda link: -link.weight):
        if any(_overlap(link, other) for other in links):
            continue
        if not links or rng.random() < FURTHER_LINK_CHANCE:
            links.append(link)
    return links


def _literal_links(pair: tuple[str, str], languages: tuple[Language, Language]) -> list[WordLink]:
    """Link the literals and foreign names that both sides have.

    If one repeats, nothing shows which goes with which, so none is linked. Placeholders such as %s keep their order.
    """
    waiting = find_protected(pair[1], languages[1].code)
    links = []
    for span in find_protected(pair[0], languages[0].code):
        partner = next((other for other in waiting if other.value == span.value), None)
        if partner is not None:
            waiting.remove(partner)
            links.append(WordLink((span, partner), _LITERAL_WEIGHT))
    counts = Counter(link.sides[0].value for link in links)
    if any(count > 1 and not value.startswith("%") for value, count in counts.items()):
        return []
    return links


def _overlap(one: WordLink, other: WordLink) -> bool:
    return any(a.start < b.end and b.start < a.end for a, b in zip(one.sides, other.sides, strict=True))


def _slotted(pair: tuple[str, str], links: list[WordLink], rng: np.random.Generator) -> tuple[Slotted, Slotted]:
    """Give each link a random slot, and put that in place of its two sides."""
    choices = len(links) if rng.random() < _FROM_ZERO_CHANCE else max(len(links), COMMON_SLOTS)
    slots = rng.permutation(choices).tolist()[: len(links)]
    sides = []
    for side, text in enumerate(pair):
        in_order = sorted((link.sides[side], slot) for link, slot in zip(links, slots, strict=True))
        sides.append(Slotted.of(text, spans=[span for span, _ in in_order], slots=[slot for _, slot in in_order]))
    return sides[0], sides[1]
