"""Defines the optimiser of --bf16 and --fp16, in which the network has half precision and its master weights fp32.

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

from ..data.batches import divide_rounding_up
from . import adam

_ALIGNMENT = 64  # kernels read several numbers at once only from an aligned address


class MixedPrecisionOptimizer(FP16Optimizer):
    """A wrapper that has the optimiser named in `cfg` update fp32 masters of the half-precision `weights`.

    Its saved state is that of the wrapped optimiser, so a run may go on in another precision. `fp16_params`,
    `fp32_params`, `fp32_optimizer` and `scaler` are as in the parent class.
    """

    def __init__(self, cfg: Any, weights: list[nn.Parameter]) -> None:
        self._shapes = [weight.shape for weight in weights]
        aligned_sizes = [divide_rounding_up(weight.numel(), _ALIGNMENT) * _ALIGNMENT for weight in weights]
        *self._starts, total = itertools.accumulate(aligned_sizes, initial=0)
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
        """Cut a flat buffer into one view for each weight, in that weight's shape."""
        layout = zip(self._starts, self._shapes, strict=True)
        return [buffer[start : start + shape.numel()].view(shape) for start, shape in layout]

    def zero_grad(self) -> None:
        """Clear the gradients, and the factor that is waiting to be applied to them."""
        for weight in self.fp16_params:
            weight.grad = None
        self._gradients.zero_()
        self._multiply_factor = 1.0 if self.scaler is None else 1 / self.scaler.loss_scale

    def backward(self, loss: Tensor) -> None:
        """Compute the gradients of one pass, and add them to the masters' gradients.

        They are added after every pass, because many small ones would be lost in a sum in bf16.
        """
        if self.scaler is not None:
            loss = self.scaler.scale(loss)
        loss.backward()
        staged, gradients = [], []
        for view, weight in zip(self._staged, self.fp16_params, strict=True):
            if weight.grad is not None:
                staged.append(view)
                gradients.append(weight.grad)
                weight.grad = None
        self._staging.zero_()
        torch._foreach_copy_(staged, gradients)
        self._gradients += self._staging

    def all_reduce_grads(self, module: Any) -> None:
        """Average the devices' gradients in one exchange, in place of the wrapper of --ddp-backend legacy_ddp."""
        if hasattr(module, "all_reduce_grads"):
            distributed_utils.all_reduce(self._gradients, module.process_group)
            self._multiply_factor /= module.world_size

    def multiply_grads(self, factor: float | Tensor) -> None:
        """Note a `factor` for the gradients. All such factors are applied together, in `step`."""
        self._multiply_factor *= float(factor)

    def clip_grad_norm(self, max_norm: float, aggregate_norm_fn: Any = None) -> Tensor:
        """Limit the gradient's norm to `max_norm`, unless that is 0, and return the norm that it had.

        The result is on the host, where fairseq can test and log it without waiting for the GPU again.
        """
        norm = self._multiply_factor * self._gradients.norm().item()
        if self.scaler is not None:
            self.scaler.check_overflow(norm)
        if norm > max_norm > 0:
            self._multiply_factor *= max_norm / (norm + 1e-6)
        return torch.tensor(norm)

    def step(self, closure: Any = None, groups: Any = None) -> None:
        """Update the masters, and copy them to the network's weights."""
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
        """Load a saved state, which may also be one that fairseq's wrapper saved for flattened weights."""
        saved_weights = sum(len(group["params"]) for group in state_dict["param_groups"])
        if saved_weights == 1 and len(self._shapes) > 1:
            state_dict = self._unflattened(state_dict)
        super().load_state_dict(state_dict, optimizer_overrides)

    def _unflattened(self, flat: Mapping[str, Any]) -> dict[str, Any]:
        """Cut up a state that fairseq's wrapper saved for all the weights as one."""
        sizes = [shape.numel() for shape in self._shapes]
        states: dict[int, dict[str, Any]] = {index: {} for index in range(len(sizes))}
        for flat_state in flat["state"].values():
            for name, value in flat_state.items():
                if isinstance(value, Tensor) and value.numel() == sum(sizes):
                    for index, part in enumerate(value.split(sizes)):
                        states[index][name] = part.view(self._shapes[index])
                else:  # such as the number of steps, which all the weights share
                    for state in states.values():
                        state[name] = value
        return {**flat, "state": states, "param_groups": [{**flat["param_groups"][0], "params": list(states)}]}
