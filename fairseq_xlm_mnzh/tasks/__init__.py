"""Configuration and wiring. Importing this package registers everything with fairseq."""

from functools import partial

from ..compat import commands, failed_updates, half_precision
from ..reading.decoding import read_lines
from . import causal_lm, classification, linear_schedule, masked_lm, muon, translation, unsupervised
from .mixed_precision import MixedPrecisionOptimizer

__all__ = ["causal_lm", "classification", "linear_schedule", "masked_lm", "muon", "translation", "unsupervised"]

commands.apply(partial(read_lines, cuts=True))
half_precision.apply(MixedPrecisionOptimizer)
failed_updates.apply()
