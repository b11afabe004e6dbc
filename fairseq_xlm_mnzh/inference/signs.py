"""Measures the signs by which a translation can be told to be good or bad, with no reference."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..aligned.words import without_values
from ..modules.tensors import shortened
from ..search.beams import Hypothesis
from ..text.direction import Direction
from ..text.languages import is_chinese
from ..text.protecting.slots import Slotted
from ..text.tokenising.subwords import EOS, SLOT_COUNT
from ..text.tokenising.word_list import tokens
from .engine import Engine
from .searches import ForcedDecoding
from .sentence import Sentence

_WORST_LOG_PROB = -12.0  # so that one impossible token does not outweigh a sentence
_USUAL_SHORTNESS = 0.75  # of the expected length; a translation that is no shorter has no gap in its coverage


class Signs(NamedTuple):
    """What is known of one translation. Each is 0 at best, and grows with doubt."""

    unsure: float  # the mean loss of its tokens
    unexplained: float  # the mean loss of the source's tokens given the translation, or 0 if the model is one-way
    unseen: float  # the share of the source's words that training never saw
    short: float  # the logarithm of how far it falls short of the usual length
    repeated: float  # the share of its pairs of tokens that it has written before, beyond the source's share


def measure_signs(
    pairs: Sequence[tuple[Sentence, Hypothesis]], engine: Engine, trained: Collection[tuple[str, str]]
) -> list[Signs]:
    """Return the signs of each sentence's translation. `trained` lists the directions that the model knows."""
    unexplained = _reverse_losses(pairs, engine, trained)
    signs = []
    for place, (sentence, hypothesis) in enumerate(pairs):
        source, target = without_values(sentence.prepared.ids), hypothesis.tokens[:-1].tolist()
        unseen, words = unseen_words(sentence)
        signs.append(
            Signs(
                unsure=-hypothesis.mean_log_prob,
                unexplained=unexplained.get(place, 0.0),
                unseen=len(unseen) / max(1, words),
                short=_shortness(len(source), len(target), sentence.direction),
                repeated=max(0.0, _repeated_share(target) - _repeated_share(source)),
            )
        )
    return signs


def unseen_words(sentence: Sentence) -> tuple[list[str], int]:
    """Return the words that the model reads in a sentence and training never had, and the number of all of them.

    Chinese has no word list, so its characters are counted.
    """
    direction = sentence.direction
    language = direction.pipeline.languages[direction.source]
    unseen, total = [], 0
    for number, text in enumerate(Slotted.of(sentence.normalized, sentence.spans[:SLOT_COUNT]).texts):
        for token in tokens(text, language.rules):
            word = text[token.start : token.end]
            if not any(map(str.isalpha, word)) or (number and token.start == 0 and not is_chinese(language.code)):
                continue  # a mark, or the ending of a slot
            total += 1
            if is_chinese(language.code):
                is_seen = len(direction.pipeline.subwords.split(word)) == 1  # or else it is spelled in bytes
            else:
                is_seen = language.words.count(token.key) > 0
            if not is_seen:
                unseen.append(word)
    return unseen, total


def _shortness(source_length: int, target_length: int, direction: Direction) -> float:
    source_mean, target_mean = direction.habits.mean_subwords, direction.target_habits.mean_subwords
    if not source_mean or not target_mean:
        return 0.0
    expected = _USUAL_SHORTNESS * source_length * target_mean / source_mean
    return max(0.0, math.log((expected + 2) / (target_length + 2)))  # a token more or less means little


def _repeated_share(ids: list[int]) -> float:
    pairs = list(itertools.pairwise(ids))
    return 1 - len(set(pairs)) / len(pairs) if pairs else 0.0


def _reverse_losses(
    pairs: Sequence[tuple[Sentence, Hypothesis]], engine: Engine, trained: Collection[tuple[str, str]]
) -> dict[int, float]:
    """Score each source as a translation of its own translation. What that leaves out, it cannot lead back to."""
    sources: dict[Direction, dict[int, list[int]]] = defaultdict(dict)
    targets = {}
    for place, (sentence, hypothesis) in enumerate(pairs):
        direction = sentence.direction
        if (direction.target, direction.source) in trained:
            sources[direction][place] = _in_other_view(hypothesis.tokens[:-1].tolist(), direction, as_source=True)
            ids = _in_other_view(without_values(sentence.prepared.ids), direction, as_source=False)
            targets[place] = shortened(np.array([*ids, EOS]), engine.most_tokens)
    losses, search = {}, ForcedDecoding([network.approximate() for network in engine.networks], targets)
    for direction, rows in sources.items():
        reverse = Direction(direction.pipeline, direction.target, direction.source)
        for place, (scored,) in engine.run_alone(rows, reverse, search).items():
            losses[place] = -float(np.maximum(scored.log_probs, _WORST_LOG_PROB).mean())
    return losses


def _in_other_view(ids: list[int], direction: Direction, as_source: bool) -> list[int]:
    """Return the ids that an encoder would read for a translation's, or that a decoder would write for a source's."""
    pipeline, language = direction.pipeline, direction.target if as_source else direction.source
    if not pipeline.has_source_view(language):
        return ids
    return Slotted.decoded(ids, pipeline).encode(pipeline, language, as_source=as_source)
