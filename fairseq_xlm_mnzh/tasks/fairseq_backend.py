"""Puts a generator of fairseq's under the translation pipeline, and turns the results into fairseq's hypotheses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from fairseq.tasks import FairseqTask
from torch import Tensor

from ..errors import UserError
from ..inference.backend import Backend, SearchBatch, SearchSettings, TargetText
from ..models.hypotheses import FairseqHypothesis, realigned, respelled
from ..modules.tensors import shortened, to_device
from ..search.beam_search import Hypothesis
from ..text.tokenising.subwords import EOS, PAD
from .base import XlmTask


class FairseqBackend(Backend):
    """Runs a generator on one of fairseq's batches. `prefix_tokens` and `constraints` have a row for each source."""

    def __init__(
        self,
        task: XlmTask,
        generator: Any,
        models: Sequence[Any],
        allowed: Tensor | None,
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> None:
        memory_length = min(model.memory_length for model in models)
        super().__init__([model.stacks for model in models], task.folder, allowed, memory_length)
        self._task, self._generator, self._models = task, generator, models
        self._steering = prefix_tokens, constraints

    def _search_batches(self, lengths: Mapping[int, int], beam: int) -> list[list[int]]:
        return [list(lengths)]  # --batch-size and --max-tokens have chosen them already.

    def _search(self, batch: SearchBatch, settings: SearchSettings) -> list[list[Hypothesis]]:
        is_steered = any(own is not None for own in self._steering)  # perhaps to any subword
        allowed = None if is_steered or batch.allowed is None else to_device(batch.allowed, batch.sources.device)
        net_input = {
            "src_tokens": batch.sources,
            "src_lengths": (batch.sources != PAD).sum(dim=1),
            "src_language": batch.languages[0],
            "tgt_language": batch.languages[1],
            "allowed": allowed,
            "memories": batch.memories,
        }
        self._generator.search.start(batch.sources)
        steering = [select_rows(own, batch.indices) for own in self._steering]
        # Without the sample's ids, the search knows each sentence by its row.
        found = FairseqTask.inference_step(
            self._task, self._generator, self._models, {"net_input": net_input}, *steering
        )
        if not all(found):
            raise UserError("The search found no translation within its limits. Raise --max-len-b, or ask for less.")
        return [list(map(_from_fairseq, own[: self._generator.nbest])) for own in found]

    def to_fairseq(self, text: str, target: TargetText, shown_source: Tensor) -> FairseqHypothesis:
        """Return a hypothesis whose tokens spell the finished `text`, since fairseq prints what they decode to.

        Any alignment is moved to `shown_source`, the padded tokens that fairseq prints as the source.
        """
        hypothesis = target.hypothesis.details
        if isinstance(hypothesis.get("alignment"), list):
            read = shortened(np.array([*self._ids(target.source), EOS]), self.most_tokens).tolist()
            hypothesis = realigned(hypothesis, read, [token for token in shown_source.tolist() if token != PAD])
        if text == self._pipeline.decode(target.hypothesis.tokens.tolist()):
            return hypothesis
        return respelled(hypothesis, self._pipeline.split(text, target.source.languages[1]))


def _from_fairseq(found: FairseqHypothesis) -> Hypothesis:
    totals = np.cumsum(found["positional_scores"].tolist())
    return Hypothesis(float(found["score"]), np.array(found["tokens"].tolist()), totals, found)


def select_rows(tensor: Tensor | None, indices: list[int]) -> Tensor | None:
    """Return some rows of a tensor, or None if there is no tensor."""
    return None if tensor is None else tensor[to_device(np.array(indices, dtype=np.int64), tensor.device)]
