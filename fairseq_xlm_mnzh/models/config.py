"""Defines the options and the named sizes of transformer_xl."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional

from fairseq.dataclass import ChoiceEnum, FairseqDataclass

from ..config_fields import flag, option
from ..errors import UserError
from ..storage.shape import DropoutRates, StackShape


class Architecture(NamedTuple):
    """The dimensions that an --arch gives each stack."""

    layers: int
    embed_dim: int
    ffn_embed_dim: int
    attention_heads: int
    # Training defaults that suit the size.
    lr: float
    warmup_updates: int
    max_tokens: int


SIZES = {
    "transformer_xl": Architecture(6, 1024, 4096, 8, lr=1e-4, warmup_updates=4000, max_tokens=4096),
    "transformer_xl_base": Architecture(6, 512, 2048, 8, lr=5e-4, warmup_updates=4000, max_tokens=4096),
    "transformer_xl_small": Architecture(3, 256, 1024, 4, lr=1.5e-3, warmup_updates=400, max_tokens=1500),
    "transformer_xl_tiny": Architecture(2, 128, 512, 4, lr=2e-3, warmup_updates=200, max_tokens=1024),
}
DEFAULT_ARCHITECTURE = "transformer_xl_small"
_DIMENSIONS = ("layers", "embed_dim", "ffn_embed_dim", "attention_heads")
_SHARED_BY_STACKS = ("positions", "max_positions", "norm", "embedding_norm", "norm_eps")

Positions: Any = ChoiceEnum(["relative", "absolute"])
Norm: Any = ChoiceEnum(["pre", "post"])
Sharing: Any = ChoiceEnum(["auto", "yes", "no"])


@dataclass
class TransformerXLConfig(FairseqDataclass):
    """The options of the model. A masked LM is an encoder, and a causal LM a decoder."""

    encoder_layers: Optional[int] = option(None, "the encoder's number of layers (default: by --arch)")
    encoder_embed_dim: Optional[int] = option(None, "the encoder's width (default: by --arch)")
    encoder_ffn_embed_dim: Optional[int] = option(None, "the encoder's feed-forward width (default: by --arch)")
    encoder_attention_heads: Optional[int] = option(None, "the encoder's number of heads (default: by --arch)")
    decoder_layers: Optional[int] = option(None, "the decoder's number of layers (default: by --arch)")
    decoder_embed_dim: Optional[int] = option(None, "the decoder's width (default: by --arch)")
    decoder_ffn_embed_dim: Optional[int] = option(None, "the decoder's feed-forward width (default: by --arch)")
    decoder_attention_heads: Optional[int] = option(None, "the decoder's number of heads (default: by --arch)")

    positions: Positions = option("relative", "use Transformer-XL's relative positions, or XLM's learned absolute ones")
    max_positions: int = option(512, "the greatest number of subwords in a sentence")
    norm: Norm = option("pre", "apply layer norm before each block, or after it as in XLM")
    embedding_norm: bool = option(False, "apply layer norm to the embeddings, as in XLM")
    norm_eps: float = option(1e-5, "the epsilon of every layer norm")
    no_scale_embedding: bool = option(False, "do not multiply embeddings by the root of the width, as in XLM")
    share_embeddings: Sharing = option(
        "auto",
        "tie the encoder's and decoder's token embeddings; auto does unless their widths or --init-… files differ",
    )

    dropout: float = option(0.1, "dropout on embeddings and on each block's output")
    attention_dropout: float = option(0.0, "dropout on attention weights")
    activation_dropout: float = option(0.0, "dropout inside the feed-forward block")
    checkpoint_activations: bool = option(False, "recompute each layer in the backward pass, to save memory")

    init_encoder: Optional[str] = option(
        None, "start the encoder or masked LM from this LM checkpoint, or from XLM-R or a BERT: hf:NAME or a folder"
    )
    frozen_layers: int = option(0, "do not train the encoder's embeddings and this many of its first layers")
    init_decoder: Optional[str] = option(None, "start the decoder or causal LM from this LM checkpoint")
    init_embeddings: Optional[str] = option(
        None, "start token embeddings that come from no LM from this folder of mnzh align, or this .vec file"
    )


def stack_shape(
    cfg: TransformerXLConfig, role: str, vocabulary_size: int, language_count: int, width: int | None = None
) -> StackShape:
    """Return the shape that the options give the "encoder" or the "decoder". A `width` replaces that of --arch."""
    size = SIZES[cfg._name]
    size = size._replace(embed_dim=width or size.embed_dim)
    dimensions = {}
    for name in _DIMENSIONS:
        given = getattr(cfg, f"{role}_{name}")
        dimensions[name] = getattr(size, name) if given is None else given
        if dimensions[name] < 1:
            raise UserError(f"{flag_of(role, name)} must be at least 1.")
    if dimensions["embed_dim"] % dimensions["attention_heads"] or dimensions["embed_dim"] % 2:
        raise UserError(f"--{role}-embed-dim must be even, and a multiple of --{role}-attention-heads.")
    if cfg.max_positions < 2:
        raise UserError("--max-positions must be at least 2.")
    return StackShape(
        vocabulary_size,
        language_count,
        **dimensions,
        positions=str(cfg.positions),
        max_positions=cfg.max_positions,
        norm=str(cfg.norm),
        embedding_norm=cfg.embedding_norm,
        norm_eps=cfg.norm_eps,
        scale_embedding=not cfg.no_scale_embedding,
    )


def shape_options(shapes: Mapping[str, StackShape], with_sizes: bool) -> dict[str, Any]:
    """Return the options that give stacks these shapes, by role. The sizes are those that --arch would also set."""
    options: dict[str, Any] = {}
    for role, shape in shapes.items():
        if shape.imported:  # no option shapes a public model's encoder
            continue
        if with_sizes:
            options |= {f"{role}_{name}": getattr(shape, name) for name in _DIMENSIONS}
        options |= {name: getattr(shape, name) for name in _SHARED_BY_STACKS}
        options["no_scale_embedding"] = not shape.scale_embedding
    return options


def dropout_rates(cfg: TransformerXLConfig) -> DropoutRates:
    """Return the dropout rates of the options, and refuse any that is out of range."""
    rates = (cfg.dropout, cfg.attention_dropout, cfg.activation_dropout)
    if not all(0 <= rate < 1 for rate in rates):
        raise UserError("Dropout rates must be at least 0 and below 1.")
    return DropoutRates(*rates)


def flag_of(role: str, shape_field: str) -> str:
    """Return the option that sets a field of a stack's shape."""
    name = shape_field
    if shape_field in _DIMENSIONS:
        name = f"{role}_{shape_field}"
    elif shape_field == "scale_embedding":
        name = "no_scale_embedding"
    return flag(name)


def check_same_shape(name: str, saved: StackShape, wanted: StackShape, role: str, is_optional: bool = False) -> None:
    """Refuse a stack whose shape is not that of the saved one. `is_optional` if the options need not state it."""
    remedy = "Give the --arch and options that it was trained with."
    if is_optional:
        remedy = "Leave out --arch and these options, since the model brings its own shape."
    differences = [
        f"{shape_field} is {theirs} there and {ours} here ({flag_of(role, shape_field)})"
        for shape_field, (theirs, ours) in saved.differences(wanted).items()
    ]
    if differences:
        raise UserError(f"{name} has a different shape from this {role}: {'; '.join(differences)}. {remedy}")
