"""Tells a decoder which words of an aligned encoder's source it has translated so far, and which of them last.

Those words and the token table lie in one space, so a written token shows what it translates by its likeness to each.
Heads of the cross-attention then look away from what is done, or near to where they last were. A network would have
to learn both from far more text than there is.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..text.tokenising.subwords import EOS

# Trained weights depend on all of these numbers.
_SHARPNESS = 20.0  # multiplies the cosines before their softmax
_LEAST_COSINE = 0.28  # a token that is less like every word, such as a particle, translates none
_FARTHEST = 6  # words; all that are further off count as equally far
# Each head takes from a word's score the first number if it is covered, and the second for each word of its distance.
# That is counted from the last word that was translated, moved on by the third. Further heads repeat these.
_HEADS = [(5.0, 0.8, 1.0), (5.0, 0.0, 0.0), (0.0, 0.6, 0.0), (5.0, 0.4, 0.0), (0.0, 0.0, 0.0), (5.0, 0.6, -1.0)]

# A model that learned from denoising ends real translations too soon, so a search pays this for each word left out.
# It pays for no more words than the tokens by which it is short of this length, or an unknown word would draw it out.
ENDING_PENALTY, _AMPLE_TOKENS_A_WORD = 0.5, 1.5


class Progress(NamedTuple):
    """How far the translation has come after each of T tokens, or in each of T hypotheses. Both are [B, T, S]."""

    covered: Tensor  # how many times each word has been translated
    latest: Tensor  # the chance that it is the last one that was

    def rows(self, order: Tensor) -> "Progress":
        """Return the rows of the batch that `order` lists."""
        return Progress(*(part.index_select(0, order) for part in self))

    def columns(self, places: Tensor) -> "Progress":
        """Return each row's tokens or hypotheses at the `places` [B or 1, any]."""
        return Progress(*(part.take_along_dim(places[:, :, None], dim=1) for part in self))


class SourceWords(NamedTuple):
    """The words of a batch of sources, as the measure of a translation's progress."""

    states: Tensor  # [B, S, D], at unit length, or zeros for what is no word
    offsets: Tensor  # [B, S, S]: how many words the second lies after the first
    padding: Tensor  # [B, S]

    @classmethod
    def of(cls, states: Tensor, padding: Tensor) -> "SourceWords":
        """Take the `words` and the `padding` of an aligned encoder's output."""
        numbers = (~padding).cumsum(dim=1).float()
        return cls(states.float(), numbers[:, None] - numbers[:, :, None], padding)

    def start(self) -> Progress:
        """Return the progress before any token."""
        nothing = self.offsets.new_zeros(len(self.offsets), 1, self.offsets.size(2))
        return Progress(nothing, functional.pad(nothing[:, :, 1:], (1, 0), value=1.0))

    def _shares(self, tokens: Tensor, table: Tensor) -> Tensor:
        written = functional.normalize(functional.embedding(tokens, table.detach()).float(), dim=2)
        # Padding gets no share, or a translation would depend on the other sentences of its batch.
        cosines = (written @ self.states.mT).float().masked_fill(self.padding[:, None], -torch.inf)
        cosines = functional.pad(cosines, (0, 1), value=_LEAST_COSINE)
        return (_SHARPNESS * cosines).softmax(dim=2)[:, :, :-1] * (tokens != EOS)[:, :, None]

    def after_each(self, before: Progress, tokens: Tensor, table: Tensor) -> Progress:
        """Return the progress of hypotheses that each add one of the `tokens` [B, K], which are rows of the `table`."""
        shares = self._shares(tokens, table)
        return Progress(before.covered + shares, shares + (1 - shares.sum(dim=2, keepdim=True)) * before.latest)

    def along(self, before: Progress, tokens: Tensor, table: Tensor) -> Progress:
        """Return the progress after each of the consecutive `tokens` [B, T], as `after_each` would in T steps."""
        shares = self._shares(tokens, table)
        fading = (1 - shares.sum(dim=2, keepdim=True)).clamp(min=1e-6).log().cumsum(dim=1)
        kept = (fading - fading.mT).clamp(max=0).exp().tril()  # of each token's share, at each later one
        return Progress(before.covered + shares.cumsum(dim=1), kept @ shares + fading.exp() * before.latest)

    def ending_penalty(self, progress: Progress, written: int) -> Tensor:
        """Return what a search takes from the log-probability of the end symbol after so many tokens, [B, K]."""
        is_word = self.states.any(dim=2)[:, None]
        left_out = ((1 - progress.covered.clamp(max=1)) * is_word).sum(dim=2)
        return ENDING_PENALTY * left_out.minimum((_AMPLE_TOKENS_A_WORD * is_word.sum(dim=2) - written).clamp(min=0))

    def attention_bias(self, progress: Progress, heads: int) -> Tensor:
        """Return what is added to the cross-attention's scores, [B, H, T, S]."""
        biases = []
        for head in range(heads):
            aversion, slope, step = _HEADS[head % len(_HEADS)]
            bias = -aversion * progress.covered.clamp(max=1)
            if slope:
                bias = bias - slope * (progress.latest @ (self.offsets - step).abs().clamp(max=_FARTHEST))
            biases.append(bias)
        return torch.stack(biases, dim=1)
