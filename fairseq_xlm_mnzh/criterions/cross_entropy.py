"""Cross-entropy on the places that have a target: masked tokens, next tokens, or a translation."""

import math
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
from ..modules.output import Objective
from ..modules.packing import chosen_rows
from ..text.tokenising.subwords import PAD
from . import tally


def _two_passes(model: Any, given: dict[str, Any], scored: Tensor) -> Tensor:
    """Return the states [2, N, D] of one batch under two draws of dropout, for R-Drop."""
    if "starts" not in given and not given["src_tokens"].is_cpu:  # one batch of twice the rows has half the kernels
        doubled = {name: torch.cat([x, x]) if isinstance(x, Tensor) else x for name, x in given.items()}
        states = model(**doubled, scored=torch.cat([scored, scored]))
        return states.unflatten(0, (2, len(states) // 2))
    twin = {**given, "stream": f"{given['stream']} twin"} if "stream" in given else given  # with a memory of its own
    return torch.stack([model(**given, scored=scored), model(**twin, scored=scored)])


class GroupedCrossEntropy(FairseqCriterion):
    """Logs the perplexity of each group, and multiplies the loss by any `weight` that the batch has."""

    objective = Objective()

    def forward(self, model: Any, sample: Batch, reduce: bool = True) -> tuple[Tensor, int, dict[str, Any]]:
        scored = torch.from_numpy(sample["scored"]) if "scored" in sample else sample["target"] != PAD
        target = chosen_rows(sample["target"].flatten(), scored.flatten())
        objective = self.objective if model.training else self.objective._replace(agreement=0.0)
        if objective.agreement:
            states = _two_passes(model, sample["net_input"], scored)
        else:
            states = model(**sample["net_input"], scored=scored)[None]
        loss, nll, correct = model.output_stack.losses(states, target, objective)
        if "weight" in sample:
            loss = loss * sample["weight"]
        # fairseq zeroes a dummy batch's loss in place, hence the copy.
        values = {"loss": loss.detach().clone(), "nll": nll, "scored": len(target)}
        if objective.counts_correct:
            values["correct"] = correct
        logging_output = tally.spread(values, sample["group"], sample["groups"])
        logging_output.update(ntokens=sample["ntokens"], nsentences=sample["nsentences"])
        return loss, len(target), logging_output

    @classmethod
    def reduce_metrics(cls, logging_outputs: Sequence[Mapping[str, Any]]) -> None:
        tally.add_up(logging_outputs)
        groups = tally.groups_with("scored", logging_outputs)
        tally.log_figure("loss", groups, tally.ratio("loss", "scored", 1 / math.log(2)), digits=3, priority=10)
        tally.log_overall_and_by_group("ppl", groups, tally.perplexity)
        if cls.objective.counts_correct:
            tally.log_overall_and_by_group("acc", groups, tally.ratio("correct", "scored", 100))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


@dataclass
class LanguageModelCriterionConfig(FairseqDataclass):
    pass


@register_criterion("xlm_masked_lm", dataclass=LanguageModelCriterionConfig)
class XlmMaskedCriterion(GroupedCrossEntropy):
    objective = Objective(counts_correct=True)


@register_criterion("xlm_causal_lm", dataclass=LanguageModelCriterionConfig)
class XlmCausalCriterion(GroupedCrossEntropy):
    pass


@dataclass
class TranslationCriterionConfig(FairseqDataclass):
    label_smoothing: float = option(0.1, "the share of each label that is spread over the vocabulary")
    r_drop: float = option(0.0, "R-Drop: run each batch twice, and penalise the passes' divergence with this weight")


@register_criterion("xlm_translation", dataclass=TranslationCriterionConfig)
class XlmTranslationCriterion(GroupedCrossEntropy):
    def __init__(self, task: Any, label_smoothing: float, r_drop: float) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1 or r_drop < 0:
            raise UserError("--label-smoothing must be at least 0 and below 1, and --r-drop 0 or more.")
        self.objective = Objective(label_smoothing, agreement=r_drop)
