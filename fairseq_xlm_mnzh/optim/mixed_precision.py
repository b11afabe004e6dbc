"""The optimiser of --bf16 and --fp16: the network runs in half precision, and fp32 master weights take the steps.

fairseq's wrapper either flattens the weights, which hides their shapes from Muon, or launches several kernels for each
of them. Here the masters keep their shapes as views of one buffer, so that most operations are one kernel for all.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import torch
from fairseq import optim
from fairseq.distributed import utils as distributed_utils
from fairseq.optim.fp16_optimizer import FP16Optimizer
from torch import Tensor, nn

from . import adam

_ALIGNMENT = 64  # kernels read several numbers at once only from an aligned address


class MixedPrecisionOptimizer(FP16Optimizer):
    """Wraps any of fairseq's optimisers. Its saved state is that optimiser's, so a run may go on in another precision.

    `fp16_params`, `fp32_params`, `fp32_optimizer` and `scaler` are as in the parent class.
    """

    def __init__(self, cfg: Any, weights: list[nn.Parameter]) -> None:
        self._shapes = [weight.shape for weight in weights]
        sizes = (weight.numel() + -weight.numel() % _ALIGNMENT for weight in weights)
        *self._starts, total = itertools.accumulate(sizes, initial=0)
        self._staging = weights[0].new_zeros(total)  # weights and gradients pass through it, in half precision
        self._staged = self._views(self._staging)
        torch._foreach_copy_(self._staged, [weight.detach() for weight in weights])
        self._masters = self._staging.float()
        self._gradients = torch.zeros_like(self._masters)

        masters = [nn.Parameter(view) for view in self._views(self._masters)]
        for master, weight, gradient in zip(masters, weights, self._views(self._gradients), strict=True):
            master.grad = gradient
            if hasattr(weight, "param_group"):
                vars(master)["param_group"] = weight.param_group
        super().__init__(cfg, weights, optim.build_optimizer(cfg.optimizer, masters), masters)

    def _views(self, buffer: Tensor) -> list[Tensor]:
        places = zip(self._starts, self._shapes, strict=True)
        return [buffer[start : start + shape.numel()].view(shape) for start, shape in places]

    def zero_grad(self) -> None:
        for weight in self.fp16_params:
            weight.grad = None
        self._gradients.zero_()
        self._multiply_factor = 1.0 if self.scaler is None else 1 / self.scaler.loss_scale

    def backward(self, loss: Tensor) -> None:
        """Add each pass's gradients to the masters' at once. Summed in bf16, many small ones would be lost."""
        (loss if self.scaler is None else self.scaler.scale(loss)).backward()
        pairs = zip(self._staged, self.fp16_params, strict=True)
        staged, gradients = zip(
            *((view, weight.grad) for view, weight in pairs if weight.grad is not None), strict=True
        )
        self._staging.zero_()
        torch._foreach_copy_(staged, gradients)
        self._gradients += self._staging
        for weight in self.fp16_params:
            weight.grad = None

    def all_reduce_grads(self, module: Any) -> None:
        """Average the devices' gradients in one exchange, in place of the wrapper of --ddp-backend legacy_ddp."""
        if hasattr(module, "all_reduce_grads"):
            distributed_utils.all_reduce(self._gradients, module.process_group)
            self._multiply_factor /= module.world_size

    def multiply_grads(self, factor: float | Tensor) -> None:
        self._multiply_factor *= float(factor)

    def clip_grad_norm(self, max_norm: float, aggregate_norm_fn: Any = None) -> Tensor:
        """Return the gradient's norm on the host, where fairseq can test and log it without waiting again."""
        norm = self._multiply_factor * self._gradients.norm().item()
        if self.scaler is not None:
            self.scaler.check_overflow(norm)
        if norm > max_norm > 0:
            self._multiply_factor *= max_norm / (norm + 1e-6)
        return torch.tensor(norm)

    def step(self, closure: Any = None, groups: Any = None) -> None:
        self._gradients *= self._multiply_factor
        self._multiply_factor = 1.0
        if adam.can_fuse(self.fp32_optimizer):
            adam.fused_step(self.optimizer)
        else:
            self.fp32_optimizer.step(closure, groups=groups)
        if self.scaler is not None:
            self.scaler.update()
        self._staging.copy_(self._masters)
        with torch.no_grad():
            torch._foreach_copy_(self.fp16_params, self._staged)

    def masters_by_name(self, model: nn.Module) -> dict[str, Tensor]:
        """Return the master of each trained weight, under every name that the model's state has for it."""
        masters = dict(zip(map(id, self.fp16_params), self.fp32_params, strict=True))
        named = model.named_parameters(remove_duplicate=False)
        return {name: masters[id(weight)].detach() for name, weight in named if id(weight) in masters}

    def load_state_dict(self, state_dict: Mapping[str, Any], optimizer_overrides: Any = None) -> None:
        saved_weights = sum(len(group["params"]) for group in state_dict["param_groups"])
        if saved_weights == 1 < len(self._shapes):
            state_dict = self._unflattened(state_dict)
        super().load_state_dict(state_dict, optimizer_overrides)

    def _unflattened(self, flat: Mapping[str, Any]) -> dict[str, Any]:
        """Cut up a state that fairseq's wrapper saved for all the weights as one."""
        sizes = [shape.numel() for shape in self._shapes]
        states: dict[int, dict[str, Any]] = {index: {} for index in range(len(sizes))}
        for whole in flat["state"].values():
            for name, value in whole.items():
                is_per_number = isinstance(value, Tensor) and value.numel() == sum(sizes)
                parts = map(Tensor.view, value.split(sizes), self._shapes) if is_per_number else [value] * len(sizes)
                for state, part in zip(states.values(), parts, strict=True):
                    state[name] = part
        return {**flat, "state": states, "param_groups": [{**flat["param_groups"][0], "params": list(states)}]}
