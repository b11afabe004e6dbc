"""A generator of fairseq's as the search stage of the path, and the path's outputs as fairseq's hypotheses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from fairseq.tasks import FairseqTask
from torch import Tensor

from ..errors import UserError
from ..inference.engine import SearchBatch
from ..inference.path import Output, Sentence
from ..models.generator import SentenceLimitedBeamSearch
from ..models.hypotheses import FairseqHypothesis, certain, realigned, respelled
from ..modules.tensors import shortened, to_device
from ..text.tokenising.subwords import EOS, PAD


class GeneratedHypothesis(NamedTuple):
    """A hypothesis of fairseq's, in the form that the path takes."""

    tokens: Tensor
    details: FairseqHypothesis


@dataclass
class FairseqSearch:
    """Runs a generator on one batch of fairseq's. `prefix_tokens` and `constraints` have a row for each sentence."""

    task: FairseqTask
    generator: Any
    models: Sequence[Any]
    document_sentences: int  # the size of that batch
    prefix_tokens: Tensor | None = None
    constraints: Tensor | None = None

    def batches(self, lengths: Mapping[int, int]) -> list[list[int]]:
        """Keep the sentences together, since --batch-size and --max-tokens have already chosen them."""
        return [list(lengths)]

    def __call__(self, batch: SearchBatch) -> list[list[GeneratedHypothesis]]:
        is_steered = self.prefix_tokens is not None or self.constraints is not None  # perhaps to any subword
        allowed = None if is_steered or batch.allowed is None else to_device(batch.allowed, batch.sources.device)
        net_input = {
            "src_tokens": batch.sources,
            "src_lengths": (batch.sources != PAD).sum(dim=1),
            "src_language": batch.languages[0],
            "tgt_language": batch.languages[1],
            "allowed": allowed,
            "memories": batch.memories,
        }
        if isinstance(self.generator.search, SentenceLimitedBeamSearch):
            self.generator.search.start(batch.sources)
        prefix_tokens, constraints = _rows(self.prefix_tokens, batch.places), _rows(self.constraints, batch.places)
        # Without the sample's ids, the search knows each sentence by its row.
        sample = {"net_input": net_input}
        found = FairseqTask.inference_step(self.task, self.generator, self.models, sample, prefix_tokens, constraints)
        if not all(found):
            raise UserError("The search found no translation within its limits. Raise --max-len-b, or ask for less.")
        return [[GeneratedHypothesis(one["tokens"], one) for one in own[: self.generator.nbest]] for own in found]


def as_fairseq_hypothesis(
    output: Output[GeneratedHypothesis], sentence: Sentence, shown_source: Tensor, most_tokens: int
) -> FairseqHypothesis:
    """Return a hypothesis whose tokens spell the output's finished text, since fairseq prints what they decode to.

    Any alignment is moved to `shown_source`, the padded tokens that fairseq prints as the source.
    """
    pipeline, target = sentence.direction.pipeline, sentence.direction.target
    if output.hypothesis is None:
        return certain(pipeline.split(output.text, target))
    hypothesis = output.hypothesis.details
    if isinstance(hypothesis.get("alignment"), list):
        read = shortened(np.array([*sentence.prepared.ids, EOS]), most_tokens).tolist()
        hypothesis = realigned(hypothesis, read, [token for token in shown_source.tolist() if token != PAD])
    if output.text == pipeline.decode(hypothesis["tokens"].tolist()):
        return hypothesis
    return respelled(hypothesis, pipeline.split(output.text, target))


def _rows(tensor: Tensor | None, places: list[int]) -> Tensor | None:
    return None if tensor is None else tensor[to_device(np.array(places), tensor.device)]
