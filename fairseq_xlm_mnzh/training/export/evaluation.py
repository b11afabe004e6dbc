"""Measures a model on its data folder's held-out pairs: its scores, its length penalty and its confidence."""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...errors import UserError
from ...inference.backend import BEAM
from ...inference.confidence import ONE_WAY_DEFAULT, TWO_WAY_DEFAULT, Calibration
from ...inference.loading import Model
from ...inference.results import Candidate
from ...inference.translator import TranslationOptions, Translator
from ...progress import shown
from ...scoring.scorer import Scorer
from ...storage.prepared_folder import PreparedFolder
from ...text.form.punctuation import COMMA, in_punctuation_of, without_closing_mark
from ...text.languages import is_chinese

if TYPE_CHECKING:
    from typing_extensions import Unpack

PENALTIES = (1.0, 1.25, 0.75, 1.5, 0.5, 2.0, 2.5, 3.0)  # of two that score alike, the earlier holds
_LONG_SHARE = 0.25  # of the validation pairs are also joined, two by two, into long sentences
CALIBRATION_LINES = 1000  # in each direction; more would change little


class HeldOut(NamedTuple):
    """One file of validation or test pairs in one direction, as raw text."""

    origin: str
    source: str
    target: str
    lines: list[str]  # of the source, with a blank one after each document where the model has memory
    indices: list[int]  # of the sentences among those
    references: list[str]


def held_out(model: Model, data: PreparedFolder, split: str) -> Iterator[HeldOut]:
    """Yield each file of pairs in a split, in each direction that the model was trained in."""
    for source, target in model.record.directions:
        for corpus in data.parallel(split, source, target):
            sentences, references = (data.references([corpus], split, code) for code in (source, target))
            starts = data.document_starts([corpus], split) & (model.record.memory_length > 0)
            indices = (np.arange(len(starts)) + starts.cumsum()).tolist()
            lines = [""] * (indices[-1] + 1)
            for index, sentence in zip(indices, sentences, strict=True):
                lines[index] = sentence
            yield HeldOut(corpus.origin + corpus.remark, source, target, lines, indices, references)


def _searched(translator: Translator, text: HeldOut, **options: "Unpack[TranslationOptions]") -> list[list[Candidate]]:
    options["confidence"] = False
    found = translator.translate_lines(text.lines, text.source, text.target, **options)
    outputs = list(shown(found, f"translating {text.origin} ({text.source}-{text.target})", len(text.lines), "lines"))
    return [outputs[index].candidates for index in text.indices]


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


def _by_direction(model: Model, data: PreparedFolder) -> dict[tuple[str, str], list[HeldOut]]:
    texts: dict[tuple[str, str], list[HeldOut]] = {}
    for text in held_out(model, data, "valid"):
        texts.setdefault((text.source, text.target), []).append(text)
    return texts


def _long_sentences(texts: list[HeldOut], model: Model) -> HeldOut:
    """Join some of the pairs two by two, so that a penalty which suits only short sentences does not win."""
    source, target = texts[0].source, texts[0].target
    has_commas = model.text.corpus_stats(source).clauses  # otherwise the sentence would be cut at the comma again

    def joined(first: str, second: str, language: str) -> str:
        pause = in_punctuation_of(COMMA, first, language) if has_commas else ""
        return without_closing_mark(first) + pause + ("" if is_chinese(language) else " ") + second

    sources = [text.lines[index] for text in texts for index in text.indices]
    references = [line for text in texts for line in text.references]
    firsts = range(0, len(sources) - 1, round(2 / _LONG_SHARE))
    lines = [line for first in firsts for line in (joined(sources[first], sources[first + 1], source), "")]
    references = [joined(references[first], references[first + 1], target) for first in firsts]
    return HeldOut("long sentences", source, target, lines, list(range(0, len(lines), 2)), references)


def _scores_by_penalty(translator: Translator, texts: list[HeldOut], metric: str) -> dict[float, float]:
    references = [line for text in texts for line in text.references]
    if not references:
        return dict.fromkeys(PENALTIES, 0.0)
    found = [candidates for text in texts for candidates in _searched(translator, text, nbest=BEAM, length_penalty=1)]
    outputs = {penalty: [_best_under(penalty, candidates) for candidates in found] for penalty in PENALTIES}
    scorer = Scorer(texts[0].target)
    return {penalty: scorer.score(lines, references)[metric].value for penalty, lines in outputs.items()}


def with_tuned_penalties(model: Model, data: PreparedFolder, device: str = "cpu") -> Model:
    """Give each direction the penalty with the best validation BLEU or, for languages with endings, chrF.

    The score of the pairs as they are and that of long sentences made of them count alike. This moves the model's
    stacks to the `device`.
    """
    by_direction, translator, penalties = _by_direction(model, data), Translator(model, device), {}
    if not by_direction:
        raise UserError(f"{data.path} has no validation pairs in the model's directions. Prepare it with some.")
    for (source, target), texts in by_direction.items():
        metric = "bleu" if is_chinese(target) else "chrf"
        plain = _scores_by_penalty(translator, texts, metric)
        long = _scores_by_penalty(translator, [_long_sentences(texts, model)], metric)
        best = max(PENALTIES, key=lambda penalty: plain[penalty] + long[penalty])
        penalties[f"{source}-{target}"] = best
        listed = ", ".join(f"{plain[penalty]:.2f} at {penalty:g} ({long[penalty]:.2f})" for penalty in sorted(plain))
        print(
            f"{source}-{target}: length penalty {best:g} (validation {metric}, and that of long sentences: {listed})",
            file=sys.stderr,
        )
    return replace(model, record=replace(model.record, length_penalties=penalties))


def calibrations(model: Model, data: PreparedFolder, device: str = "cpu") -> dict[str, Calibration]:
    """Fit the confidence of each direction that has validation pairs. This moves the model's stacks to the `device`."""
    from .calibration import fitted, nearness, translate_with_features  # it needs scipy, which is slow to import

    translator, found = Translator(model, device), {}
    for (source, target), texts in _by_direction(model, data).items():
        features, translations, references = [], [], []
        share = min(1.0, CALIBRATION_LINES / sum(len(text.indices) for text in texts))
        for text in texts:
            indices = text.indices[: max(1, round(share * len(text.indices)))]
            lines = itertools.islice(text.lines, indices[-1] + 1)
            measured = translate_with_features(translator, lines, source, target)
            outputs = list(
                shown(measured, f"calibrating on {text.origin} ({source}-{target})", indices[-1] + 1, "lines")
            )
            for index, reference in zip(indices, text.references, strict=False):
                translation, own = outputs[index]
                if own is not None:
                    features.append(own)
                    translations.append(translation)
                    references.append(reference)
        default = TWO_WAY_DEFAULT if (target, source) in translator.directions else ONE_WAY_DEFAULT
        found[f"{source}-{target}"] = fitted(features, nearness(translations, references, target), default)
    return found
