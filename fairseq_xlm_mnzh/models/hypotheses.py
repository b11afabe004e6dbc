"""Rewrites the hypotheses that fairseq's search returns. Its commands print whatever their tokens decode to."""

import difflib
from typing import Any

import torch

from ..text.tokenising.subwords import EOS

FairseqHypothesis = dict[str, Any]


def certain(ids: list[int]) -> FairseqHypothesis:
    """Return a hypothesis of probability 1, for text that was copied and not translated."""
    scores = torch.zeros(len(ids) + 1)
    return {"tokens": torch.tensor([*ids, EOS]), "score": scores.sum(), "positional_scores": scores, "alignment": []}


def respelled(hypothesis: FairseqHypothesis, ids: list[int]) -> FairseqHypothesis:
    """Return the hypothesis with other subwords. A changed stretch keeps its whole score, on its first subword."""
    old, new = hypothesis["tokens"].tolist(), [*ids, EOS]
    scores = hypothesis["positional_scores"]
    new_index, old_index = _indices(old, new)
    changed = {
        "tokens": hypothesis["tokens"].new_tensor(new),
        "positional_scores": scores.new_zeros(len(new)).index_add_(
            0, hypothesis["tokens"].new_tensor(new_index), scores
        ),
    }
    alignment = hypothesis.get("alignment")
    if _is_soft(alignment):
        changed["alignment"] = [hypothesis["alignment"][index] for index in old_index]
    elif isinstance(alignment, list) and alignment:
        source_of = {target: source for source, target in alignment}
        changed["alignment"] = [(source_of[old], index) for index, old in enumerate(old_index) if old in source_of]
    return hypothesis | changed


def realigned(hypothesis: FairseqHypothesis, read: list[int], given: list[int]) -> FairseqHypothesis:
    """Return the hypothesis aligned to the source as it was `given`, and not as the model `read` it, with slots."""
    alignment = hypothesis.get("alignment")
    if not isinstance(alignment, list) or not alignment or read == given:
        return hypothesis
    given_index, _ = _indices(read, given)
    if not _is_soft(alignment):
        last_word = max(0, len(given) - 2)
        pairs = [(min(given_index[source], last_word), target) for source, target in alignment]
        return hypothesis | {"alignment": pairs}
    weights = torch.tensor([list(map(float, row)) for row in alignment])
    moved = torch.zeros(len(weights), len(given)).index_add_(1, torch.tensor(given_index[: weights.size(1)]), weights)
    return hypothesis | {"alignment": [[f"{weight:.6f}" for weight in row] for row in moved.tolist()]}


def _is_soft(alignment: Any) -> bool:
    """A hard alignment lists pairs of (source, target). A soft one has a list of written weights for each target."""
    return isinstance(alignment, list) and bool(alignment) and isinstance(alignment[0], list)


def _indices(old: list[int], new: list[int]) -> tuple[list[int], list[int]]:
    """Return the new index of each old subword, and the old index of each new one.

    All of a changed stretch goes to the first index of its counterpart.
    """
    new_index: list[int] = []
    old_index: list[int] = []
    for kind, old_start, old_stop, start, stop in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        if kind == "equal":
            new_index += range(start, stop)
            old_index += range(old_start, old_stop)
        else:
            new_index += [min(start, len(new) - 1)] * (old_stop - old_start)
            old_index += [min(old_start, len(old) - 1)] * (stop - start)
    return new_index, old_index
