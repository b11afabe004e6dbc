"""Defines --optimizer xlm_muon, which is Jordan et al.'s Muon for the layers' matrices and Adam for the other weights.

torch's own Muon needs torch 2.9, takes matrices alone, and works on them one by one, which is slow for small ones.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, List  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import Tensor

from ..config_fields import option
from ..errors import UserError
from ..modules.kernels.operations import MATRICES, TABLES
from ..modules.kernels.precision import fastest_dtype
from .adam import step_group

_MOMENTUM = 0.95
_ROUNDS = 5  # of the Newton-Schulz iteration
_QUINTIC = (3.4445, -4.775, 2.0315)  # each round maps a singular value s to a·s + b·s³ + c·s⁵
_ADAMS_SIZE = 0.2  # the usual root mean square of Adam's step, so that one --lr suits both (Liu et al., 2025)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Bring the singular values of `matrices` [N, rows, columns] near to 1, by Newton-Schulz iteration."""
    if matrices.size(1) > matrices.size(2):  # the iteration is cheaper on a wide matrix
        return orthogonalised(matrices.mT).mT
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(fastest_dtype(matrices.device))
    first, third, fifth = _QUINTIC
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth), x, beta=first)
    return x


class Muon(torch.optim.Optimizer):
    """An optimiser that steps each matrix along its orthogonalised momentum, and the other weights as AdamW does.

    Of the `weights`, those whose `param_group` is `MATRICES` count as matrices. `lr` and `weight_decay` apply to all,
    but a token table learns at `table_rate` times that rate.
    """

    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float, table_rate: float = 1.0) -> None:
        by_kind: dict[bool, list[Tensor]] = defaultdict(list)
        for weight in weights:
            is_matrix = getattr(weight, "param_group", None) == MATRICES
            by_kind[is_matrix].append(weight)
        groups = [{"params": members, MATRICES: is_matrix} for is_matrix, members in by_kind.items()]
        defaults = {"lr": lr, "weight_decay": weight_decay, "betas": (0.9, 0.98), "eps": 1e-8}
        super().__init__(groups, defaults)
        self._table_rate = table_rate

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every weight that has a gradient."""
        for group in self.param_groups:
            if group[MATRICES]:
                self._step_matrices(group)
            elif self._table_rate == 1:
                step_group(group, self.state)
            else:
                tables = [weight for weight in group["params"] if getattr(weight, "param_group", None) == TABLES]
                others = [weight for weight in group["params"] if getattr(weight, "param_group", None) != TABLES]
                step_group(group | {"params": others}, self.state)
                step_group(group | {"params": tables, "lr": group["lr"] * self._table_rate}, self.state)

    def _step_matrices(self, group: dict[str, Any]) -> None:
        by_shape: dict[torch.Size, list[Any]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                by_shape[weight.shape].append(weight)
        # Each operation takes all matrices of one shape, so that a GPU gets a few large kernels.
        for shape, weights in by_shape.items():
            gradients = [weight.grad for weight in weights]
            momenta = [self.state[weight]["momentum"] for weight in weights]
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            directions = torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM))  # Nesterov's look ahead
            directions.copy_(orthogonalised(directions))
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, list(directions), alpha=-group["lr"] * _ADAMS_SIZE * max(shape) ** 0.5)


@dataclass
class MuonConfig(FairseqDataclass):
    """The options of xlm_muon."""

    weight_decay: float = option(0.0, "each update shrinks the weights by this times the learning rate")
    table_rate: float = option(1.0, "the learning rate of the token embeddings, as a share of --lr")
    lr: List[float] = II("optimization.lr")  # noqa: UP006


@register_optimizer("xlm_muon", dataclass=MuonConfig)
class FairseqMuon(FairseqOptimizer):
    """`Muon` in the wrapper that fairseq's trainer expects."""

    def __init__(self, cfg: MuonConfig, params: Iterable[Tensor]) -> None:
        super().__init__(cfg)
        if cfg.table_rate < 0:
            raise UserError("--table-rate must be 0 or more.")
        self._optimizer = Muon(params, table_rate=cfg.table_rate, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, float]:
        """The settings that take the place of a checkpoint's when a run is resumed."""
        return {"lr": self.cfg.lr[0], "weight_decay": self.cfg.weight_decay}
