"""Changing the hypotheses that fairseq's search returns. Its commands print whatever their tokens decode to."""

import difflib
from typing import Any

import torch

from ..text.subwords import EOS

Hypothesis = dict[str, Any]


def emptied(hypothesis: Hypothesis) -> Hypothesis:
    """The translation of an empty line is an empty line, not whatever the model dreams up."""
    scores = torch.zeros_like(hypothesis["positional_scores"][-1:])
    return {"tokens": hypothesis["tokens"][-1:], "score": scores[0], "positional_scores": scores, "alignment": []}


def respelled(hypothesis: Hypothesis, ids: list[int]) -> Hypothesis:
    """The hypothesis with other subwords. A changed stretch has its whole score on its first, so the sum holds."""
    old, new = hypothesis["tokens"].tolist(), [*ids, EOS]
    scores = hypothesis["positional_scores"]
    new_place: list[int] = []  # of each old subword
    old_place: list[int] = []  # of each new one
    for kind, old_start, old_stop, start, stop in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        is_same = kind == "equal"
        new_place += range(start, stop) if is_same else [min(start, len(ids))] * (old_stop - old_start)
        old_place += range(old_start, old_stop) if is_same else [min(old_start, len(old) - 1)] * (stop - start)
    changed = {
        "tokens": hypothesis["tokens"].new_tensor(new),
        "positional_scores": scores.new_zeros(len(new)).index_add_(
            0, hypothesis["tokens"].new_tensor(new_place), scores
        ),
    }
    if isinstance(alignment := hypothesis.get("alignment"), list) and alignment:  # pairs of (source, target)
        source_of = {target: source for source, target in alignment}
        changed["alignment"] = [(source_of[old], place) for place, old in enumerate(old_place) if old in source_of]
    return hypothesis | changed
