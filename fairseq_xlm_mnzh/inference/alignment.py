"""Finds which words of a translation come from which part of its source, so that tags can go back around them.

The source's codes cut it into stretches. The translation is scored again with each stretch left out in turn, and a
token belongs to the stretch without which it loses most. This needs nothing of a network but its scores, and places
tags better than its attention does.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..text.direction import Direction
from ..text.form.codes import Code
from ..text.tokenising.subwords import FIRST_SLOT, FIRST_TEXT_ID
from .engine import Engine
from .searches import ForcedDecoding, ScoredTarget
from .sentence import Sentence

_CERTAIN = 100.0  # in nats, more than any other token loses


def source_shares(pairs: Sequence[tuple[Sentence, list[int]]], engine: Engine) -> list[np.ndarray]:
    """Return, for each sentence and the ids of a translation, what each of those owes to each source token: [T, S]."""
    stretches = [_stretches(sentence) for sentence, _ in pairs]
    sources: dict[Direction, dict[int, list[int]]] = defaultdict(dict)
    targets: dict[int, np.ndarray] = {}
    for (sentence, target), own in zip(pairs, stretches, strict=True):
        ids = sentence.prepared.ids
        for start, end in [(0, 0), *own]:  # the whole source comes first
            sources[sentence.direction][len(targets)] = ids[:start] + ids[end:]
            targets[len(targets)] = np.array(target)
    scored: dict[int, list[ScoredTarget]] = {}
    for direction, rows in sources.items():
        scored |= engine.run_alone(rows, direction, ForcedDecoding(engine.networks, targets))

    log_probs = (scored[place][0].log_probs for place in range(len(targets)))
    all_shares = []
    for (sentence, target), own in zip(pairs, stretches, strict=True):
        whole, source = next(log_probs), np.array(sentence.prepared.ids)
        shares = np.zeros((len(target), len(source)))
        for start, end in own:
            shares[:, start:end] = np.maximum(whole - next(log_probs), 0)[:, None] / (end - start)
        is_slot = (source >= FIRST_SLOT) & (source < FIRST_TEXT_ID)
        shares[is_slot & (np.array(target)[:, None] == source)] = _CERTAIN
        all_shares.append(shares)
    return all_shares


def _stretches(sentence: Sentence) -> list[tuple[int, int]]:
    cuts = {0, len(sentence.prepared.ids), *map(sentence.tokens_before, set(_positions(sentence.marked.codes)))}
    return list(itertools.pairwise(sorted(cuts)))


def _positions(codes: Sequence[Code]) -> Iterator[int]:
    for code in codes:
        yield from (code.start, code.end, *_positions(code.children))
