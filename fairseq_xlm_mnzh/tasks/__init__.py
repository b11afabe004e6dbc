"""The fairseq tasks, which join data, models and criteria. Importing this package registers them all with fairseq."""

from ..compat import commands
from ..optim import linear_schedule, muon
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
