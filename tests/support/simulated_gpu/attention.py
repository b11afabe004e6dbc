"""scaled_dot_product_attention as on a card: one kernel each way, which keeps no weights and is strict about input."""

import torch

from .card import CARD
from .tensors import GpuTensor

_on_host = torch.nn.functional.scaled_dot_product_attention
_ALIGNMENT = 8


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context, dropout, *inputs):
        with torch.enable_grad():
            context.inputs = [tensor.held.detach().float().requires_grad_() for tensor in inputs]
            context.output = _on_host(*context.inputs, dropout_p=dropout)
        CARD.kernels += 1
        output = GpuTensor(_heads_within_steps(context.output.detach().to(inputs[0].dtype)))
        context.save_for_backward(output, *inputs)
        return output

    @staticmethod
    def backward(context, of_output):
        dtype = context.saved_tensors[0].dtype
        gradients = torch.autograd.grad(context.output, context.inputs, of_output.held.float())
        CARD.kernels += 1
        laid_out = [*map(_heads_within_steps, gradients[:3]), *gradients[3:]]
        return None, *(GpuTensor(gradient.to(dtype)) for gradient in laid_out)


def _heads_within_steps(tensor):
    """The kernel writes [B, H, T, D] in the order B, T, H, D."""
    return tensor.transpose(1, 2).contiguous().transpose(1, 2)


def _attention(query, key, value, attn_mask=None, dropout_p=0.0, is_causal=False):
    assert not is_causal, "neither fairseq nor the plugin asks for this"
    inputs = [tensor for tensor in (query, key, value, attn_mask) if tensor is not None]
    if not any(isinstance(tensor, GpuTensor) for tensor in inputs):
        return _on_host(query, key, value, attn_mask, dropout_p)
    if len({(tensor.device, tensor.dtype) for tensor in inputs}) > 1:
        raise RuntimeError("attention expected tensors of one type, on one device")
    CARD.may_use_cudnn |= torch.backends.cuda.cudnn_sdp_enabled()
    if attn_mask is not None and any(stride % _ALIGNMENT for stride in attn_mask.stride()[:-1]):
        keys = attn_mask.size(-1)
        inputs[3] = torch.nn.functional.pad(attn_mask, (0, -keys % _ALIGNMENT))[..., :keys]
    return _Fused.apply(dropout_p, *inputs)


def install():
    torch.nn.functional.scaled_dot_product_attention = _attention
