"""Defines --task xlm_mlm, the masked language model (MLM). `Masker` in data/masking.py chooses and hides the tokens."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq.tasks import register_task

from ..config_fields import option
from ..data.batches import BatchSource
from ..data.masking import Masker, MaskingRates
from ..data.streams import MaskedStream
from ..errors import UserError
from ..storage.model_record import MASKED_LM
from .language_model import LanguageModelConfig, LanguageModelTask
from .switching import CodeSwitchingOptions, build_switchers


@dataclass
class XlmMlmConfig(CodeSwitchingOptions, LanguageModelConfig):
    """The options of xlm_mlm."""

    mask_prob: float = option(0.15, "the share of tokens that the model is to predict")
    mask_proportions: str = option(
        "0.8,0.1,0.1",
        "the shares of the tokens to predict that become <mask>, become a random token, and stay unchanged",
    )
    mask_frequency_power: float = option(
        0.5, "a token is masked in proportion to its corpus frequency to minus this power; 0 is uniform"
    )


def masking_rates(cfg: XlmMlmConfig) -> MaskingRates:
    """Check the options of masking, and return them as rates."""
    try:
        mask, random, stay = map(float, cfg.mask_proportions.split(","))
    except ValueError:
        mask = random = stay = math.nan
    if not math.isclose(mask + random + stay, 1, abs_tol=1e-6) or min(mask, random, stay) < 0:
        raise UserError(
            f"--mask-proportions {cfg.mask_proportions}: give three shares that sum to 1, such as 0.8,0.1,0.1."
        )
    if not 0 < cfg.mask_prob <= 1 or cfg.mask_frequency_power < 0:
        raise UserError("--mask-prob must be above 0 and at most 1, and --mask-frequency-power 0 or more.")
    return MaskingRates(chosen=cfg.mask_prob, mask=mask, random=random, frequency_power=cfg.mask_frequency_power)


@register_task("xlm_mlm", dataclass=XlmMlmConfig)
class XlmMlmTask(LanguageModelTask):
    """Trains a masked language model (MLM) on the monolingual text of every language."""

    kind = MASKED_LM
    view = "source"
    criterion_name = "xlm_masked_lm"
    metric_names = ("ppl", "acc")

    def __init__(self, cfg: XlmMlmConfig) -> None:
        super().__init__(cfg)
        self.masker = Masker(self.folder.source_counts().sum(axis=0), masking_rates(cfg))

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        """Return a masked stream for each language that has text in the split. Only training is code-switched."""
        streams = [MaskedStream(*stream, self.masker) for stream in self.streams(split, training)]
        if training:
            switchers = build_switchers(self, split)
            for stream in streams:
                stream.switcher = switchers.get(stream.name)
        return streams
