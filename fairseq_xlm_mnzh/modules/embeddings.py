"""Token, language and (optionally) absolute position embeddings."""

from torch import Tensor, nn

from ..storage.shape import StackShape
from ..text.tokenising.subwords import PAD
from .dropout import Dropout
from .linear import TABLES


class Embeddings(nn.Module):
    """The input of a stack's first layer: the sum of each token's embeddings, scaled."""

    def __init__(self, shape: StackShape, dropout: float) -> None:
        super().__init__()
        width = shape.embed_dim
        self.scale = width**0.5 if shape.scale_embedding else 1.0
        self.tokens = _table(shape.vocabulary_size, width, width**-0.5)
        vars(self.tokens.weight)["param_group"] = TABLES
        self.languages = _table(shape.language_count, width, 0.5 * width**-0.5)
        self.positions = (
            None if shape.is_relative else _table(shape.max_positions + shape.imported, width, 0.5 * width**-0.5)
        )
        self.norm = nn.LayerNorm(width, shape.norm_eps) if shape.embedding_norm else nn.Identity()
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tensor, languages: Tensor, positions: Tensor | None, past: int) -> Tensor:
        """Embed `tokens` [B, T], which follow `past` earlier ones.

        `languages` is [B, T], or [B, 1] for one language a row. By default, `positions` count the real tokens.
        """
        x = self.tokens(tokens) + self.languages(languages)
        if self.positions is not None:
            if positions is None:
                positions = ((tokens != PAD).cumsum(dim=1) - 1).clamp_(min=0)
            x = x + self.positions(positions + past)
        return self.dropout(self.norm(x * self.scale))


def _table(rows: int, width: int, deviation: float) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=deviation)
    return table
