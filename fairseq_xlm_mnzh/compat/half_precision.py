"""Has fairseq-train use this plugin's mixed-precision optimiser for this plugin's tasks."""

import functools
from typing import Any

from fairseq.optim import FP16Optimizer
from fairseq.trainer import Trainer

from ..optim.mixed_precision import MixedPrecisionOptimizer
from .resuming import is_our_task


def apply() -> None:
    """Have the trainer build, save and resume our optimiser in place of fairseq's FP16Optimizer."""
    _build_with()
    _save_master_weights()
    _load_master_weights()
    _resume_in_any_precision()


def _build_with() -> None:
    """Have fairseq build our optimiser for our tasks, where the devices share their work in the plain way."""
    build_stock = FP16Optimizer.build_optimizer

    def build(cfg: Any, params: list[Any], **kwargs: Any) -> Any:
        # The other ways of sharing work among devices reach into fairseq's own wrapper.
        sharing = cfg.distributed_training
        is_plain = sharing.ddp_backend in ("legacy_ddp", "no_c10d") and sharing.zero_sharding == "none"
        if is_our_task(cfg) and is_plain and not cfg.optimization.use_bmuf:
            return MixedPrecisionOptimizer(cfg, params)
        return build_stock(cfg, params, **kwargs)

    FP16Optimizer.build_optimizer = staticmethod(build)


def _save_master_weights() -> None:
    """Have checkpoints hold the fp32 master weights, and the name of the optimiser within the wrapper.

    fairseq saves the rounded weights, so a model keeps three digits of each, and resuming loses the rest.
    """
    describe = Trainer.state_dict

    @functools.wraps(describe)
    def describe_with_masters(trainer: Any) -> dict[str, Any]:
        state, optimizer = describe(trainer), trainer.optimizer
        if isinstance(optimizer, MixedPrecisionOptimizer):
            state["model"].update(optimizer.masters_by_name(trainer.get_model()))
            state["optimizer_history"][-1]["optimizer_name"] = type(optimizer.fp32_optimizer).__name__
        return state

    Trainer.state_dict = describe_with_masters


def _load_master_weights() -> None:
    """Have the masters start from a checkpoint's exact weights, which fairseq rounds as it loads them."""
    load = Trainer.load_checkpoint

    @functools.wraps(load)
    def load_with_masters(trainer: Any, *args: Any, **kwargs: Any) -> Any:
        model = trainer.get_model()
        saved: dict[str, Any] = {}
        with model.register_load_state_dict_pre_hook(lambda module, weights, *unused: saved.update(weights)):
            extra_state = load(trainer, *args, **kwargs)
        if saved and isinstance(trainer.optimizer, MixedPrecisionOptimizer):
            for name, master in trainer.optimizer.masters_by_name(model).items():
                master.copy_(saved[name])
        return extra_state

    Trainer.load_checkpoint = load_with_masters


def _resume_in_any_precision() -> None:
    """Let a run be resumed in another precision than the one in which it was saved.

    fairseq resumes only with an optimiser of the saved name, though a wrapper's state is that of what it wraps.
    """
    build = Trainer._build_optimizer

    @functools.wraps(build)
    def build_under_saved_name(trainer: Any) -> None:
        build(trainer)
        if isinstance(trainer.optimizer, MixedPrecisionOptimizer) and trainer._optim_history:
            saved = trainer._optim_history[-1]
            if saved["optimizer_name"] in (FP16Optimizer.__name__, type(trainer.optimizer.fp32_optimizer).__name__):
                saved["optimizer_name"] = MixedPrecisionOptimizer.__name__

    Trainer._build_optimizer = build_under_saved_name
