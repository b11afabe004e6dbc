"""Defines --criterion xlm_classification, the cross-entropy of a classifier's labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from ..data.batches import Batch
from ..data.examples import FIRST_LABEL
from ..errors import UserError
from ..models.config import option
from . import meters

NAME = "xlm_classification"
_NO_LOSS = -1


@dataclass
class ClassificationCriterionConfig(FairseqDataclass):
    """The options of xlm_classification's loss."""

    label_smoothing: float = option(0.1, "the share of each target's probability that is spread over all the labels")


@register_criterion(NAME, dataclass=ClassificationCriterionConfig)
class XlmClassificationCriterion(FairseqCriterion):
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
        logging_output = meters.spread(values, sample["group"], sample["groups"])
        logging_output.update(ntokens=sample["ntokens"], nsentences=sample["nsentences"])
        return loss, scored, logging_output

    @classmethod
    def reduce_metrics(cls, logging_outputs: Sequence[Mapping[str, Any]]) -> None:
        """Log the loss in bits, and the accuracy overall and for each language."""
        meters.add_up(logging_outputs)
        groups = meters.groups_with("scored", logging_outputs)
        meters.log_loss(groups)
        meters.log_overall_and_by_group("acc", groups, meters.ratio("correct", "scored", factor=100))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
