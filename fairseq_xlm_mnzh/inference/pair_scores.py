"""Scoring given pairs along the path of a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..modules.tensors import shortened
from ..text.tokenising.subwords import EOS
from . import path
from .engine import Engine
from .searches import ForcedDecoding
from .sentence import prepare_target


@dataclass(frozen=True)
class PairScore:
    """How probable the model finds a translation of a sentence.

    Attributes:
        score: The mean log-probability of its subwords, as in `Translation.score`.
        subwords: The translation's subwords and the end symbol. A slot such as `<ph0>` stands for a term or literal.
        log_probs: The natural logarithm of each subword's probability.
        source: The language that the sentence was read as.
        target: The language that the translation was read as.
        warning: What makes the score less meaningful, or "".
    """

    score: float
    subwords: list[str]
    log_probs: list[float]
    source: str
    target: str
    warning: str = ""

    @property
    def log_probability(self) -> float:
        """The log-probability of the whole translation."""
        return sum(self.log_probs)


def score_pairs(
    sentences: Sequence[path.Sentence],
    translations: Sequence[str],
    engine: Engine,
    document: path.DocumentMemory | None,
) -> list[PairScore]:
    """Score each sentence's translation. `document` is as in `path.translate`."""
    sentences, targets, too_long = list(sentences), {}, set()
    most_tokens = engine.most_tokens
    for place, (sentence, translation) in enumerate(zip(sentences, translations, strict=True)):
        if translation.strip() == sentence.answer and not sentence.is_remembered:
            continue
        sentences[place] = replace(
            sentence, answer=None, is_remembered=False
        )  # only the model can judge anything but a copy
        ids = prepare_target(translation, sentence)
        targets[place] = shortened(np.array([*ids, EOS]), most_tokens)
        if max(len(ids), len(sentence.prepared.ids)) >= most_tokens:
            too_long.add(place)
    scored = path.run_search(sentences, engine, ForcedDecoding(engine.networks, targets), document)

    scores = []
    for place, sentence in enumerate(sentences):
        direction = sentence.direction
        if sentence.is_kept:
            scores.append(PairScore(0.0, [], [], direction.source, direction.target))
            continue
        ((tokens, log_probs),) = scored[place]
        warning = sentence.warning
        if place in too_long:
            warning = f"Only the first {most_tokens - 1} subwords of each side are scored. Split it into sentences."
        subwords = [direction.pipeline.subwords.pieces[token] for token in tokens]
        score = float(log_probs.mean())
        scores.append(PairScore(score, subwords, log_probs.tolist(), direction.source, direction.target, warning))
    return scores
