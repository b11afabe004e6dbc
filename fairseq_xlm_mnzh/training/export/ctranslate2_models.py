"""Exports a translator with absolute positions as CTranslate2 models, one for each direction."""

from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from ...errors import UserError
from ...inference.loading import Model
from ...modules.layer import Layer
from ...modules.stack import Stack
from ...search.allowed_subwords import allowed_by_language
from ...text.tokenising.subwords import EOS, FIRST_TEXT_ID

_BARRED = -1e4  # finite in fp16


def write_ctranslate2(model: Model, folder: Path) -> None:
    """Write a CTranslate2 model for each of the model's directions, into subfolders of `folder` such as mn-zh."""
    encoder, decoder = model.stacks
    if model.record.aligned_encoder is not None:
        raise UserError("CTranslate2 cannot run a model that reads through a public encoder. Drop --ctranslate2.")
    if encoder.shape.is_relative or decoder.shape.is_relative:
        raise UserError(
            "CTranslate2 has no Transformer-XL attention. "
            "Drop --ctranslate2, or train a new model with --positions absolute."
        )
    if encoder.shape.norm_eps != decoder.shape.norm_eps:
        raise UserError(
            "CTranslate2 has one epsilon for the norms of both stacks. "
            f"Drop --ctranslate2, or train a new model with --norm-eps {encoder.shape.norm_eps:g}."
        )
    try:
        from ctranslate2 import specs
    except ImportError:
        raise UserError("--ctranslate2 needs that package. Run: pip install ctranslate2") from None
    subwords = model.text.pipeline.subwords
    written = subwords.pieces[: subwords.own_count]
    allowed = allowed_by_language(model.text)
    allowed[:, :FIRST_TEXT_ID] = torch.arange(FIRST_TEXT_ID) == EOS  # nothing there would fill a slot
    for direction in model.record.directions:
        source, target = map(model.text.language_index, direction)
        spec = specs.TransformerSpec(
            _stack_spec(specs, specs.TransformerEncoderSpec, encoder, source),
            _stack_spec(specs, specs.TransformerDecoderSpec, decoder, target),
        )
        assert decoder.output_bias is not None
        spec.decoder.projection.weight = decoder.embeddings.tokens.weight.data
        spec.decoder.projection.bias = decoder.output_bias.masked_fill(~allowed[target], _BARRED)
        spec.register_source_vocabulary(subwords.pieces)
        spec.register_target_vocabulary(written)
        spec.config.add_source_bos, spec.config.add_source_eos = encoder.shape.imported, True
        spec.config.decoder_start_token = written[EOS]
        spec.config.layer_norm_epsilon = decoder.shape.norm_eps
        spec.validate()
        spec.optimize()
        path = folder / "-".join(direction)
        path.mkdir(parents=True)
        spec.save(str(path))


def _stack_spec(specs: Any, kind: Any, stack: Stack, language: int) -> Any:
    shape, embeddings = stack.shape, stack.embeddings
    spec = kind(
        shape.layers,
        shape.attention_heads,
        pre_norm=shape.norm == "pre",
        activation=specs.Activation.GELU,
        layernorm_embedding=shape.embedding_norm,
    )
    spec.scale_embeddings = shape.scale_embedding
    table = spec.embeddings if stack.causal else spec.embeddings[0]  # an encoder may have several
    table.weight = embeddings.tokens.weight.data
    # The language's vector is added at every position, so it can live in the table of positions.
    assert embeddings.positions is not None and embeddings.languages is not None
    spec.position_encodings.encodings = (
        embeddings.positions.weight + embeddings.languages.weight[language]
    ) * embeddings.scale
    for name, norm in (("layernorm_embedding", embeddings.norm), ("layer_norm", stack.final_norm)):
        if isinstance(norm, nn.LayerNorm):
            _set_norm(getattr(spec, name), norm)
    for layer_spec, layer in zip(spec.layer, stack.layers, strict=True):
        _set_layer(layer_spec, cast(Layer, layer), stack.causal)
    return spec


def _set_layer(spec: Any, layer: Layer, has_source: bool) -> None:
    own = layer.self_attention
    _set_linear(spec.self_attention.linear[0], own.query, own.key_value)
    _set_linear(spec.self_attention.linear[1], own.output)
    _set_norm(spec.self_attention.layer_norm, layer.self_attention_norm)
    if has_source:
        cross = layer.cross_attention
        for linear_spec, linear in zip(
            spec.attention.linear, (cross.query, cross.key_value, cross.output), strict=True
        ):
            _set_linear(linear_spec, linear)
        _set_norm(spec.attention.layer_norm, layer.cross_attention_norm)
    _set_linear(spec.ffn.linear_0, layer.expand)
    _set_linear(spec.ffn.linear_1, layer.contract)
    _set_norm(spec.ffn.layer_norm, layer.feed_forward_norm)


def _set_linear(spec: Any, *linears: nn.Linear) -> None:
    spec.weight = torch.cat([linear.weight for linear in linears])
    spec.bias = torch.cat([cast(Tensor, linear.bias) for linear in linears])


def _set_norm(spec: Any, norm: nn.LayerNorm) -> None:
    spec.gamma, spec.beta = norm.weight.data, norm.bias.data
