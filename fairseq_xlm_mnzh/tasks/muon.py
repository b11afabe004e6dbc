"""--optimizer xlm_muon: Jordan et al.'s Muon for the layers' matrices, and Adam for the other weights.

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

from ..models.config import option
from ..modules.attention import MATRICES
from ..modules.bf16 import cpu_has_bf16
from .adam import step_group

_MOMENTUM = 0.95
_ROUNDS, _QUINTIC = 5, (3.4445, -4.775, 2.0315)
_ADAMS_SIZE = 0.2  # the usual root mean square of Adam's step, so that one --lr suits both (Liu et al., 2025)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Wide matrices [N, rows, columns], with their singular values brought near to 1 by Newton-Schulz iteration."""
    x, (first, third, fifth) = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7), _QUINTIC
    if x.is_cuda or cpu_has_bf16():
        x = x.bfloat16()
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth), x, beta=first)
    return x


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.size(0) > matrix.size(1) else matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        groups: dict[bool, list[Tensor]] = defaultdict(list)
        for weight in weights:
            groups[getattr(weight, "param_group", None) == MATRICES].append(weight)
        defaults = {"lr": lr, "weight_decay": weight_decay, "betas": (0.9, 0.98), "eps": 1e-8}
        super().__init__([{"params": own, MATRICES: are_matrices} for are_matrices, own in groups.items()], defaults)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            if group[MATRICES]:
                self._step_matrices(group)
            else:
                step_group(group, self.state)

    def _step_matrices(self, group: dict[str, Any]) -> None:
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                ahead = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)  # Nesterov's
                by_shape[_wide(weight).shape].append((_wide(weight), _wide(ahead)))
        for (_, columns), pairs in by_shape.items():
            weights, directions = zip(*pairs, strict=True)
            for weight, update in zip(weights, orthogonalised(torch.stack(directions)), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update, alpha=-group["lr"] * _ADAMS_SIZE * columns**0.5)


@dataclass
class MuonConfig(FairseqDataclass):
    weight_decay: float = option(0.0, "each update shrinks the weights by this times the rate")
    lr: List[float] = II("optimization.lr")  # noqa: UP006


@register_optimizer("xlm_muon", dataclass=MuonConfig)
class FairseqMuon(FairseqOptimizer):
    def __init__(self, cfg: MuonConfig, params: Iterable[Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = Muon(params, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, float]:
        return {"lr": self.cfg.lr[0], "weight_decay": self.cfg.weight_decay}
