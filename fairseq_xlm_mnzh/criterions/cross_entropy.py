"""Cross-entropy on the places that have a target: masked tokens, next tokens, or a translation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ..data.batches import Batch
from ..errors import UserError
from ..models.config import option
from ..text.subwords import PAD
from . import tally


def smoothed_cross_entropy(logits: Tensor, target: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """The summed loss, with `smoothing` of each label spread over the vocabulary, and the summed plain loss."""
    log_probs = logits.float().log_softmax(dim=-1)
    nll = -log_probs.gather(1, target[:, None]).sum()
    if smoothing == 0:
        return nll, nll
    return (1 - smoothing) * nll - smoothing / logits.size(1) * log_probs.sum(), nll


class GroupedCrossEntropy(FairseqCriterion):
    """Logs the perplexity of each of the task's `groups`."""

    smoothing = 0.0
    logs_accuracy = False

    def forward(self, model: Any, sample: Batch, reduce: bool = True) -> tuple[Tensor, int, dict[str, Any]]:
        scored = sample["target"] != PAD
        target = sample["target"][scored]
        logits, _ = model(**sample["net_input"], scored=scored)
        loss, nll = smoothed_cross_entropy(logits, target, self.smoothing)
        # fairseq zeroes a dummy batch's loss in place, hence the copies.
        values = {"loss": loss.detach().clone(), "nll": nll.detach().clone(), "scored": len(target)}
        if self.logs_accuracy:
            values["correct"] = (logits.argmax(dim=1) == target).sum()
        logging_output = tally.spread(values, sample["group"], self.task.groups)
        logging_output.update(ntokens=sample["ntokens"], nsentences=sample["nsentences"])
        return loss, len(target), logging_output

    @classmethod
    def reduce_metrics(cls, logging_outputs: Sequence[Mapping[str, Any]]) -> None:
        groups = tally.add_up(logging_outputs)
        tally.log_figure("loss", groups, tally.bits("loss"), digits=3, priority=10)
        tally.log_overall_and_by_group("ppl", groups, tally.perplexity)
        if cls.logs_accuracy:
            tally.log_overall_and_by_group("acc", groups, tally.accuracy)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


@dataclass
class LanguageModelCriterionConfig(FairseqDataclass):
    pass


@register_criterion("xlm_masked_lm", dataclass=LanguageModelCriterionConfig)
class XlmMaskedCriterion(GroupedCrossEntropy):
    logs_accuracy = True


@register_criterion("xlm_causal_lm", dataclass=LanguageModelCriterionConfig)
class XlmCausalCriterion(GroupedCrossEntropy):
    pass


@dataclass
class TranslationCriterionConfig(FairseqDataclass):
    label_smoothing: float = option(0.1, "the share of each label that is spread over the vocabulary")


@register_criterion("xlm_translation", dataclass=TranslationCriterionConfig)
class XlmTranslationCriterion(GroupedCrossEntropy):
    def __init__(self, task: Any, label_smoothing: float) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1:
            raise UserError("--label-smoothing must be at least 0 and below 1.")
        self.smoothing = label_smoothing
