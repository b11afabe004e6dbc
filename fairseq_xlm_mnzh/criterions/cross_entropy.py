"""Defines the criteria, which are all cross-entropy: on the tokens of a language model or translator, or on labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from ..config_fields import option
from ..data.batches import Batch
from ..data.examples import FIRST_LABEL
from ..errors import UserError
from ..modules.kernels.packing import chosen_rows
from ..modules.output import LossOptions
from ..text.tokenising.subwords import PAD
from . import meters

_NO_LOSS = -1  # the label that torch is to ignore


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


class GroupedCriterion(FairseqCriterion):
    """A criterion that logs its metrics overall, and for each language or direction."""

    @staticmethod
    def logging_output(counts: Mapping[str, Any], sample: Batch) -> dict[str, Any]:
        """Return the logging output of a batch that has these `counts`."""
        by_group = meters.spread(counts, sample["group"], sample["groups"])
        return by_group | {"ntokens": sample["ntokens"], "nsentences": sample["nsentences"]}

    @classmethod
    def reduce_metrics(cls, logging_outputs: Sequence[Mapping[str, Any]]) -> None:
        """Log the loss in bits, and the perplexity and the accuracy if they were counted."""
        meters.add_up(logging_outputs)
        groups = meters.groups_with("scored", logging_outputs)
        meters.log_metric("loss", groups, meters.ratio("loss", "scored", 1 / math.log(2)), digits=3, priority=10)
        if meters.groups_with("nll", logging_outputs):
            meters.log_overall_and_by_group("ppl", groups, meters.perplexity)
        if meters.groups_with("correct", logging_outputs):
            meters.log_overall_and_by_group("acc", groups, meters.ratio("correct", "scored", factor=100))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


class TokenCrossEntropy(GroupedCriterion):
    """Cross-entropy at the positions that have a target.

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
        return loss, len(target), self.logging_output(values, sample)


@dataclass
class LanguageModelCriterionConfig(FairseqDataclass):
    """The options of the language models' losses, of which there are none."""


@register_criterion("xlm_masked_lm", dataclass=LanguageModelCriterionConfig)
class XlmMaskedCriterion(TokenCrossEntropy):
    """The loss of a masked language model on the hidden tokens, which also logs their accuracy."""

    loss_options = LossOptions(counts_correct=True)


@register_criterion("xlm_causal_lm", dataclass=LanguageModelCriterionConfig)
class XlmCausalCriterion(TokenCrossEntropy):
    """The loss of a causal language model on each next token."""


@dataclass
class TranslationCriterionConfig(FairseqDataclass):
    """The options of the translator's loss."""

    label_smoothing: float = option(0.1, "the share of each target's probability that is spread over the vocabulary")
    r_drop: float = option(0.0, "R-Drop: run each batch twice, and penalise the passes' divergence with this weight")


@register_criterion("xlm_translation", dataclass=TranslationCriterionConfig)
class XlmTranslationCriterion(TokenCrossEntropy):
    """The loss of a translator on the target's tokens, with label smoothing and optionally R-Drop."""

    def __init__(self, task: Any, label_smoothing: float, r_drop: float) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1 or r_drop < 0:
            raise UserError("--label-smoothing must be at least 0 and below 1, and --r-drop 0 or more.")
        self.loss_options = LossOptions(label_smoothing, r_drop=r_drop)


@dataclass
class ClassificationCriterionConfig(FairseqDataclass):
    """The options of xlm_classification's loss."""

    label_smoothing: float = option(0.1, "the share of each target's probability that is spread over all the labels")


@register_criterion("xlm_classification", dataclass=ClassificationCriterionConfig)
class XlmClassificationCriterion(GroupedCriterion):
    """Label-smoothed cross-entropy on each example's label, which also logs the accuracy of each language."""

    def __init__(self, task: Any, label_smoothing: float) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1:
            raise UserError("--label-smoothing must be at least 0 and below 1.")
        self._smoothing = label_smoothing

    def forward(self, model: Any, sample: Batch, reduce: bool = True) -> tuple[Tensor, int, dict[str, Any]]:
        """Return a batch's summed loss, its number of labelled examples, and its logging output.

        A label that training never saw counts as wrong, and has no loss.
        """
        logits = model(**sample["net_input"]).float()
        labels = sample["target"] - FIRST_LABEL  # negative for an unknown label, and for a row that is not scored
        scored = int(sample["scored"].sum())
        loss = functional.cross_entropy(
            logits, labels.clamp(min=_NO_LOSS), ignore_index=_NO_LOSS, reduction="sum", label_smoothing=self._smoothing
        )
        values = {"loss": loss.detach().clone(), "scored": scored, "correct": (logits.argmax(dim=1) == labels).sum()}
        return loss, scored, self.logging_output(values, sample)
