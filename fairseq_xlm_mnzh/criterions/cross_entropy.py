"""Defines the criteria of the language models and the translator, which are all cross-entropy on tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ..data.batches import Batch
from ..errors import UserError
from ..models.config import option
from ..modules.kernels.packing import chosen_rows
from ..modules.output import LossOptions
from ..text.tokenising.subwords import PAD
from . import meters


def _two_passes(model: Any, net_input: dict[str, Any], scored: Tensor) -> Tensor:
    """Return the states [2, targets, width] of one batch under two draws of dropout, for R-Drop."""
    has_memory = "starts" in net_input
    if not has_memory and not net_input["src_tokens"].is_cpu:
        # On a GPU, one batch of twice the rows launches half as many kernels as two batches.
        doubled = {
            name: torch.cat([value, value]) if isinstance(value, Tensor) else value for name, value in net_input.items()
        }
        states = model(**doubled, scored=torch.cat([scored, scored]))
        return states.unflatten(0, (2, len(states) // 2))
    second_input = dict(net_input)
    if "stream" in net_input:  # the second pass keeps a memory of its own
        second_input["stream"] = f"{net_input['stream']} twin"
    return torch.stack([model(**net_input, scored=scored), model(**second_input, scored=scored)])


class GroupedCrossEntropy(FairseqCriterion):
    """Cross-entropy at the positions that have a target, which also logs the perplexity of each language or direction.

    A subclass sets the `loss_options`. If a batch has a `weight`, its loss is multiplied by that.
    """

    loss_options = LossOptions()

    def forward(self, model: Any, sample: Batch, reduce: bool = True) -> tuple[Tensor, int, dict[str, Any]]:
        """Return a batch's summed loss, its number of targets, and its logging output."""
        # The batch's own mask is on the host, so using it does not wait for a GPU.
        scored = torch.from_numpy(sample["scored"]) if "scored" in sample else sample["target"] != PAD
        target = chosen_rows(sample["target"].flatten(), scored.flatten())
        loss_options = self.loss_options
        if not model.training:  # without dropout, R-Drop's two passes would be the same
            loss_options = loss_options._replace(r_drop=0.0)
        if loss_options.r_drop:
            states = _two_passes(model, sample["net_input"], scored)
        else:
            states = model(**sample["net_input"], scored=scored)[None]
        vocabulary = model.target_vocabularies.get(sample["net_input"].get("tgt_language"))
        loss, nll, correct = model.output_stack.losses(states, target, loss_options, vocabulary)
        if "weight" in sample:
            loss = loss * sample["weight"]
        # fairseq zeroes a dummy batch's loss in place, hence the copy.
        values = {"loss": loss.detach().clone(), "nll": nll, "scored": len(target)}
        if loss_options.counts_correct:
            values["correct"] = correct
        logging_output = meters.spread(values, sample["group"], sample["groups"])
        logging_output.update(ntokens=sample["ntokens"], nsentences=sample["nsentences"])
        return loss, len(target), logging_output

    @classmethod
    def reduce_metrics(cls, logging_outputs: Sequence[Mapping[str, Any]]) -> None:
        """Log the loss in bits, and the perplexity and any accuracy overall and for each group."""
        meters.add_up(logging_outputs)
        groups = meters.groups_with("scored", logging_outputs)
        meters.log_loss(groups)
        meters.log_overall_and_by_group("ppl", groups, meters.perplexity)
        if cls.loss_options.counts_correct:
            meters.log_overall_and_by_group("acc", groups, meters.ratio("correct", "scored", factor=100))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


@dataclass
class LanguageModelCriterionConfig(FairseqDataclass):
    """The options of the language models' losses, of which there are none."""


@register_criterion("xlm_masked_lm", dataclass=LanguageModelCriterionConfig)
class XlmMaskedCriterion(GroupedCrossEntropy):
    """The loss of a masked language model on the hidden tokens, which also logs their accuracy."""

    loss_options = LossOptions(counts_correct=True)


@register_criterion("xlm_causal_lm", dataclass=LanguageModelCriterionConfig)
class XlmCausalCriterion(GroupedCrossEntropy):
    """The loss of a causal language model on each next token."""


@dataclass
class TranslationCriterionConfig(FairseqDataclass):
    """The options of the translator's loss."""

    label_smoothing: float = option(0.1, "the share of each target's probability that is spread over the vocabulary")
    r_drop: float = option(0.0, "R-Drop: run each batch twice, and penalise the passes' divergence with this weight")


@register_criterion("xlm_translation", dataclass=TranslationCriterionConfig)
class XlmTranslationCriterion(GroupedCrossEntropy):
    """The loss of a translator on the target's tokens, with label smoothing and optionally R-Drop."""

    def __init__(self, task: Any, label_smoothing: float, r_drop: float) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1 or r_drop < 0:
            raise UserError("--label-smoothing must be at least 0 and below 1, and --r-drop 0 or more.")
        self.loss_options = LossOptions(label_smoothing, r_drop=r_drop)
