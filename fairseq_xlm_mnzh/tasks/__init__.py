"""The fairseq tasks, which join data, models and criteria. Importing this package registers them all with fairseq."""

from functools import partial

from ..compat import commands, failed_updates, half_precision
from ..formats.plain_text import read_lines
from ..optim import linear_schedule, muon
from ..optim.mixed_precision import MixedPrecisionOptimizer
from . import causal_lm, classification, masked_lm, translation, unsupervised

__all__ = ["causal_lm", "classification", "linear_schedule", "masked_lm", "muon", "translation", "unsupervised"]

commands.apply(partial(read_lines, cuts=True))
half_precision.apply(MixedPrecisionOptimizer)
failed_updates.apply()
