"""Defines --task xlm_tlm, the translation language model (TLM) of Lample and Conneau (2019).

TLM is MLM on a sentence joined to its translation, so that a hidden word can be guessed from the other language.
`JoinedPairs.build` joins each pair, and `Masker` in data/masking.py chooses and hides the tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from fairseq.tasks import register_task

from ..config_fields import option
from ..data.batches import Batch, BatchPart, BatchSource
from ..data.masking import Masker
from ..data.pairs import LengthBatchedSource, Side
from ..errors import UserError
from ..modules.tensors import padded
from ..storage.training_history import PAIRS
from .xlm_mlm import XlmMlmConfig, XlmMlmTask


class JoinedPairs(LengthBatchedSource):
    """Batches for the translation language model (TLM), in which a row is a sentence joined to its translation.

    The two come in either order, and each counts its positions from 0. The `masker` hides tokens of both.
    """

    def __init__(self, name: str, sides: tuple[Side, Side], most_tokens: int, training: bool, masker: Masker) -> None:
        super().__init__(name, sides, most_tokens, training)
        self.masker = masker

    def _row_lengths(self, sizes: np.ndarray) -> np.ndarray:
        return sizes.sum(axis=0)

    def build(self, plan: np.ndarray, rng: np.random.Generator, part: BatchPart) -> Batch:
        """Join each pair into one row, with a language id and a position for each token, and then mask the rows.

        `plan` holds the indices of the pairs. Each device takes a `part` of the rows, after all have been masked, so
        that the masks do not depend on the number of devices.
        """
        tokens, languages, positions = [], [], []
        firsts, seconds = (self.read(side, plan) for side in self.sides)
        for pair in zip(firsts, seconds, strict=True):
            order = rng.permutation(2)
            tokens.append(np.concatenate([pair[half] for half in order]))
            languages.append(np.concatenate([np.full(len(pair[half]), self.sides[half].language) for half in order]))
            positions.append(np.concatenate([np.arange(len(pair[half])) for half in order]))
        return self.masker.batch(
            padded(tokens), rng, part, languages=padded(languages, 0), positions=padded(positions, 0)
        )


@dataclass
class XlmTlmConfig(XlmMlmConfig):
    """The options of xlm_tlm."""

    pair_weight: float = option(1.0, "multiplies the chance that a batch holds pairs, not monolingual text")


@register_task("xlm_tlm", dataclass=XlmTlmConfig)
class XlmTlmTask(XlmMlmTask):
    """Trains a masked language model on monolingual text, and on sentences joined to their translations (TLM)."""

    def __init__(self, cfg: XlmTlmConfig) -> None:
        super().__init__(cfg)
        self.pairs = self.language_pairs("train")
        if not self.pairs:
            raise UserError(f"{cfg.data} has no training pairs. Prepare it with --train, or use --task xlm_mlm.")
        if cfg.pair_weight <= 0:
            raise UserError("--pair-weight must be above 0. For no pairs at all, use --task xlm_mlm.")

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        """Return the monolingual streams, and the joined sentences of each pair of languages."""
        sources = list(super().sources(split, training))
        for name, pair in self.pairs.items():
            corpora = self.folder.parallel(split, *pair)
            if not corpora:
                continue
            joined_pairs = JoinedPairs(name, self.sides(split, pair), self.most_tokens, training, self.masker)
            joined_pairs.weight = self.cfg.pair_weight
            sources.append(joined_pairs)
            if training:
                self.stage_log.note_corpora(PAIRS, corpora, split, pair)
        return sources
