"""Tells a decoder which words of an aligned encoder's source it has translated so far, and which of them last.

Those words and the token table lie in one space, so a written token shows what it translates by its cosine with each.
Heads of the cross-attention then look away from what is done, or near to where they last were. A network would have
to learn both from far more text than there is.
"""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..text.tokenising.subwords import EOS

# Trained weights depend on these three numbers, and on those of `_HEAD_BIASES`.
_SHARPNESS = 20.0  # multiplies the cosines before their softmax
_LEAST_COSINE = 0.28  # a token that is less like every word, such as a particle, translates none
_FARTHEST = 6  # words; all that are further off count as equally far

# A model that learned from denoising ends real translations too soon, so a search pays this for each word left out.
# It pays for no more words than the tokens by which it is short of this length, or an unknown word would draw it out.
ENDING_PENALTY, _AMPLE_TOKENS_A_WORD = 0.5, 1.5


class _HeadBias(NamedTuple):
    """What one head of the cross-attention subtracts from a source word's score."""

    if_covered: float
    per_word: float  # of its distance from the head's focus
    focus: float = 0.0  # in words after the one that was translated last


_HEAD_BIASES = [  # further heads repeat these
    _HeadBias(if_covered=5.0, per_word=0.8, focus=1.0),
    _HeadBias(if_covered=5.0, per_word=0.0),
    _HeadBias(if_covered=0.0, per_word=0.6),
    _HeadBias(if_covered=5.0, per_word=0.4),
    _HeadBias(if_covered=0.0, per_word=0.0),
    _HeadBias(if_covered=5.0, per_word=0.6, focus=-1.0),
]


class Coverage(NamedTuple):
    """The progress of translations through a batch of sources. It is the aligned encoder's `AttentionGuide`.

    Its T columns are the consecutive tokens of one translation, or the hypotheses of a beam.
    """

    words: Tensor  # [B, S, D], at unit length, or zeros for what is no word
    padding: Tensor  # [B, S]
    offsets: Tensor  # [B, S, S]: how many words the second lies after the first
    covered: Tensor  # [B, T, S]: how many times each word has been translated
    latest: Tensor  # [B, T, S]: the chance that it is the last one that was

    @classmethod
    def start(cls, words: Tensor, padding: Tensor) -> "Coverage":
        """Return the coverage before any token is written."""
        numbers = (~padding).cumsum(dim=1).float()
        nothing = torch.zeros_like(numbers)[:, None]
        at_first_word = functional.pad(nothing[:, :, 1:], (1, 0), value=1.0)
        return cls(words.float(), padding, numbers[:, None] - numbers[:, :, None], nothing, at_first_word)

    def _shares(self, tokens: Tensor, table: Tensor) -> Tensor:
        """Return the chance that each of the `tokens` translates each word, [B, T, S]."""
        written = functional.normalize(functional.embedding(tokens, table.detach()).float(), dim=2)
        # Padding gets no share, or a translation would depend on the other sentences of its batch.
        cosines = (written @ self.words.mT).float().masked_fill(self.padding[:, None], -torch.inf)
        cosines = functional.pad(cosines, (0, 1), value=_LEAST_COSINE)
        return (_SHARPNESS * cosines).softmax(dim=2)[:, :, :-1] * (tokens != EOS)[:, :, None]

    def after_step(self, tokens: Tensor, table: Tensor) -> "Coverage":
        shares = self._shares(tokens, table)
        latest = shares + (1 - shares.sum(dim=2, keepdim=True)) * self.latest
        return self._replace(covered=self.covered + shares, latest=latest)

    def after_sequence(self, tokens: Tensor, table: Tensor) -> "Coverage":
        """Go on from the last column, and give at once what `after_step` would in T steps."""
        shares = self._shares(tokens, table)
        fading = (1 - shares.sum(dim=2, keepdim=True)).clamp(min=1e-6).log().cumsum(dim=1)
        kept = (fading - fading.mT).clamp(max=0).exp().tril()  # of each token's share, at each later one
        latest = kept @ shares + fading.exp() * self.latest[:, -1:]
        return self._replace(covered=self.covered[:, -1:] + shares.cumsum(dim=1), latest=latest)

    def attention_bias(self, heads: int) -> Tensor:
        biases = []
        for head in itertools.islice(itertools.cycle(_HEAD_BIASES), heads):
            bias = -head.if_covered * self.covered.clamp(max=1)
            if head.per_word:
                bias = bias - head.per_word * (self.latest @ (self.offsets - head.focus).abs().clamp(max=_FARTHEST))
            biases.append(bias)
        return torch.stack(biases, dim=1)

    def ending_penalty(self, written: int) -> Tensor:
        is_word = self.words.any(dim=2)[:, None]
        left_out = ((1 - self.covered.clamp(max=1)) * is_word).sum(dim=2)
        return ENDING_PENALTY * left_out.minimum((_AMPLE_TOKENS_A_WORD * is_word.sum(dim=2) - written).clamp(min=0))

    def rows(self, order: Tensor) -> "Coverage":
        return Coverage(*(part.index_select(0, order) for part in self))

    def columns(self, order: Tensor) -> "Coverage":
        covered, latest = (part.take_along_dim(order[:, :, None], dim=1) for part in (self.covered, self.latest))
        return self._replace(covered=covered, latest=latest)
