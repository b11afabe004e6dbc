"""Measuring a model on its data folder's held-out pairs: its scores, and the length penalty that suits it."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import UserError
from ..progress import shown
from ..scoring.scorer import Scorer
from ..storage.prepared_folder import PreparedFolder
from ..text.languages import is_chinese
from .lines import Candidate
from .loading import Model
from .options import BEAM, TranslationOptions
from .translator import Translator

if TYPE_CHECKING:
    from typing_extensions import Unpack

PENALTIES = (1.0, 1.25, 0.75, 1.5, 0.5, 2.0, 2.5, 3.0)  # of two that score alike, the earlier holds


class HeldOut(NamedTuple):
    """One file of validation or test pairs in one direction, as raw text."""

    origin: str
    source: str
    target: str
    lines: list[str]  # of the source, with a blank one after each document where the model has memory
    places: list[int]  # of the sentences among those
    references: list[str]


def held_out(model: Model, data: PreparedFolder, split: str) -> Iterator[HeldOut]:
    """Yield each file of pairs in a split, in each direction that the model was trained in."""
    for source, target in model.record.directions:
        for corpus in data.parallel(split, source, target):
            sentences, references = (data.references([corpus], split, code) for code in (source, target))
            starts = data.document_starts([corpus], split) & (model.record.memory_length > 0)
            places = (np.arange(len(starts)) + starts.cumsum()).tolist()
            lines = [""] * (places[-1] + 1)
            for place, sentence in zip(places, sentences, strict=True):
                lines[place] = sentence
            yield HeldOut(corpus.origin, source, target, lines, places, references)


def _searched(translator: Translator, text: HeldOut, **options: "Unpack[TranslationOptions]") -> list[list[Candidate]]:
    found = translator.translate_lines(text.lines, text.source, text.target, **options)
    outputs = list(shown(found, f"translating {text.origin} ({text.source}-{text.target})", len(text.lines), "lines"))
    return [outputs[place].candidates for place in text.places]


def _best_under(penalty: float, candidates: list[Candidate]) -> str:
    """Return the text that is best under a length penalty.

    A penalty only ranks what the search has finished, so one search at a penalty of 1 serves for all.
    """
    return max(candidates, key=lambda one: one.score * max(1, one.subwords) ** (1 - penalty)).text


def scores_on_test(model: Model, data: PreparedFolder, device: str = "cpu") -> list[dict[str, Any]]:
    """Score each test set in each direction. This moves the model's stacks to the `device`."""
    translator, rows = Translator(model, device), []
    for text in held_out(model, data, "test"):
        scores = Scorer(text.target).score([best.text for best, *_ in _searched(translator, text)], text.references)
        rows.append(
            {
                "origin": text.origin,
                "direction": f"{text.source}-{text.target}",
                "sentences": len(text.references),
                "scores": {name: {"score": round(s.value, 2), "signature": s.signature} for name, s in scores.items()},
            }
        )
    return rows


def with_tuned_penalties(model: Model, data: PreparedFolder, device: str = "cpu") -> Model:
    """Give each direction the penalty with the best validation BLEU or, for languages with endings, chrF.

    This moves the model's stacks to the `device`.
    """
    texts, translator, penalties = list(held_out(model, data, "valid")), Translator(model, device), {}
    if not texts:
        raise UserError(f"{data.path} has no validation pairs in the model's directions. Prepare it with some.")
    for source, target in dict.fromkeys((text.source, text.target) for text in texts):
        own = [text for text in texts if (text.source, text.target) == (source, target)]
        references = [line for text in own for line in text.references]
        metric = "bleu" if is_chinese(target) else "chrf"
        found = [candidates for text in own for candidates in _searched(translator, text, nbest=BEAM, length_penalty=1)]
        outputs = {penalty: [_best_under(penalty, candidates) for candidates in found] for penalty in PENALTIES}
        scores = {penalty: Scorer(target).score(lines, references)[metric].value for penalty, lines in outputs.items()}
        best = max(scores, key=scores.__getitem__)
        penalties[f"{source}-{target}"] = best
        listed = ", ".join(f"{scores[penalty]:.2f} at {penalty:g}" for penalty in sorted(scores))
        print(f"{source}-{target}: length penalty {best:g} (validation {metric}: {listed})", file=sys.stderr)
    return replace(model, record=replace(model.record, length_penalties=penalties))
