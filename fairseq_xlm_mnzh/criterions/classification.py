"""Cross-entropy on labels, with the accuracy of each language."""

import math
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
from . import tally

NAME = "xlm_classification"


@dataclass
class ClassificationCriterionConfig(FairseqDataclass):
    label_smoothing: float = option(0.1, "the share of each label that is spread over the others")


@register_criterion(NAME, dataclass=ClassificationCriterionConfig)
class XlmClassificationCriterion(FairseqCriterion):
    def __init__(self, task: Any, label_smoothing: float) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1:
            raise UserError("--label-smoothing must be at least 0 and below 1.")
        self._smoothing = label_smoothing

    def forward(self, model: Any, sample: Batch, reduce: bool = True) -> tuple[Tensor, int, dict[str, Any]]:
        """A label that training never saw counts as wrong, and has no loss."""
        logits, labels = model(**sample["net_input"]).float(), sample["target"] - FIRST_LABEL
        scored = int(sample["scored"].sum())
        loss = functional.cross_entropy(
            logits, labels.clamp(min=-1), ignore_index=-1, reduction="sum", label_smoothing=self._smoothing
        )
        values = {"loss": loss.detach().clone(), "scored": scored, "correct": (logits.argmax(dim=1) == labels).sum()}
        logging_output = tally.spread(values, sample["group"], sample["groups"])
        logging_output.update(ntokens=sample["ntokens"], nsentences=sample["nsentences"])
        return loss, scored, logging_output

    @classmethod
    def reduce_metrics(cls, logging_outputs: Sequence[Mapping[str, Any]]) -> None:
        tally.add_up(logging_outputs)
        groups = tally.groups_with("scored", logging_outputs)
        tally.log_figure("loss", groups, tally.ratio("loss", "scored", 1 / math.log(2)), digits=3, priority=10)
        tally.log_overall_and_by_group("acc", groups, tally.ratio("correct", "scored", 100))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
