"""Training pairs with slots in them, from which a translator learns to carry a slot to the right place.

A slot replaces a literal that both sides hold, or a word and its translation.
No glossary takes part, which is why any glossary works afterwards.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..text.pipeline import Language
from ..text.protecting.slots import Slotted, literal_spans
from ..text.tokenising.subwords import SLOT_COUNT
from .word_links import Link, find_word_links

MOST_PAIRS = 50_000  # looked at; more would only cost time
COMMON_SLOTS = 8  # examples are spread over this many, so that each is seen often enough
FURTHER_LINK_CHANCE = 0.3
_LITERAL_WEIGHT = 2.0


def slot_examples(
    pairs: Sequence[tuple[str, str]], languages: tuple[Language, Language], most: int, rng: np.random.Generator
) -> list[tuple[Slotted, Slotted]]:
    """At most `most` of the normalised pairs, each with some slots."""
    examples = []
    for pair, word_links in zip(pairs, find_word_links(pairs, languages), strict=True):
        links = _literal_links(*pair)
        for rank, link in enumerate(sorted(word_links, key=lambda link: -link.weight)):
            is_free = not any(_overlap(link, other) for other in links)
            if is_free and ((rank == 0 and not links) or rng.random() < FURTHER_LINK_CHANCE):
                links.append(link)
        if 0 < len(links) <= SLOT_COUNT:
            examples.append((pair, links))
    if len(examples) > most:
        weights = np.array([max(link.weight for link in links) for _, links in examples])
        chosen = rng.choice(len(examples), most, replace=False, p=weights / weights.sum())
        examples = [examples[index] for index in sorted(chosen)]
    return [_slotted(pair, links, rng) for pair, links in examples]


def _literal_links(first: str, second: str) -> list[Link]:
    waiting = literal_spans(second)
    links = []
    for span in literal_spans(first):
        if partner := next((other for other in waiting if other.value == span.value), None):
            waiting.remove(partner)
            links.append(Link((span, partner), _LITERAL_WEIGHT))
    repeats = Counter(link.sides[0].value for link in links)
    return links if all(count == 1 or value.startswith("%") for value, count in repeats.items()) else []


def _overlap(one: Link, other: Link) -> bool:
    return any(a.start < b.end and b.start < a.end for a, b in zip(one.sides, other.sides, strict=True))


def _slotted(pair: tuple[str, str], links: list[Link], rng: np.random.Generator) -> tuple[Slotted, Slotted]:
    # A sentence to be translated numbers its slots from 0, so most examples do too.
    slots = rng.permutation(len(links) if rng.random() < 0.6 else max(len(links), COMMON_SLOTS)).tolist()
    sides = []
    for side, text in enumerate(pair):
        spans, numbers = zip(*sorted(zip([link.sides[side] for link in links], slots, strict=False)), strict=True)
        sides.append(Slotted.of(text, spans, numbers))
    return sides[0], sides[1]
