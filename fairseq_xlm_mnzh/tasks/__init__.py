"""The fairseq tasks, which join data, models and criteria. Importing this package registers them all with fairseq."""

from ..compat import commands, failed_updates, half_precision
from ..optim import linear_schedule, muon
from ..optim.mixed_precision import MixedPrecisionOptimizer
from . import xlm_classification, xlm_clm, xlm_mlm, xlm_tlm, xlm_translation, xlm_unmt

__all__ = [
    "linear_schedule",
    "muon",
    "xlm_classification",
    "xlm_clm",
    "xlm_mlm",
    "xlm_tlm",
    "xlm_translation",
    "xlm_unmt",
]

commands.apply()
half_precision.apply(MixedPrecisionOptimizer)
failed_updates.apply()
