"""Describes a stack of layers: the shape that decides what its weights mean, and its dropout."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class StackShape:
    """The sizes and the design of an encoder or a decoder."""

    vocabulary_size: int
    language_count: int
    layers: int
    embed_dim: int
    ffn_embed_dim: int
    attention_heads: int
    positions: str = "relative"  # or "absolute"
    max_positions: int = 512
    norm: str = "pre"  # or "post"
    embedding_norm: bool = False
    norm_eps: float = 1e-5
    scale_embedding: bool = True
    imported: bool = False  # as in XLM-R, <s> opens every row, and the output layer has a hidden layer

    @property
    def is_relative(self) -> bool:
        return self.positions == "relative"

    def differences(self, other: "StackShape") -> dict[str, tuple[object, object]]:
        """Return the fields that keep weights from moving between the two, as (this one's, the other's)."""
        mine, theirs = asdict(self), asdict(other)
        if self.is_relative or other.is_relative:  # no table of that length is shared
            del mine["max_positions"]
        return {name: (value, theirs[name]) for name, value in mine.items() if value != theirs[name]}


@dataclass(frozen=True)
class DropoutRates:
    """The dropout on each block's output, on attention weights, and inside the feed-forward block."""

    residual: float = 0.0
    attention: float = 0.0
    activation: float = 0.0
