"""Speeds up omegaconf's copying of configurations, but only while fairseq builds its own."""

import copy
import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import omegaconf
from fairseq.dataclass import utils as dataclass_utils
from omegaconf import OmegaConf

_is_in_fairseq = ContextVar("is_in_fairseq", default=False)


def apply() -> None:
    """Have fairseq merge and compose its configuration with the quicker copy.

    To copy one part, omegaconf 2.0 copies the whole configuration around it, which costs every command seconds.
    """
    if not omegaconf.__version__.startswith("2.0."):
        return
    kinds: list[Any] = [omegaconf.DictConfig, omegaconf.ListConfig, *omegaconf.ValueNode.__subclasses__()]
    for kind in kinds:
        kind.__deepcopy__ = _copier(kind.__deepcopy__)

    class QuickOmegaConf(OmegaConf):
        merge = staticmethod(copying_parts_alone(OmegaConf.merge))

    dataclass_utils.OmegaConf = QuickOmegaConf
    dataclass_utils.compose = copying_parts_alone(dataclass_utils.compose)


def copying_parts_alone(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a `function` so that, while it runs, omegaconf copies a part without the configuration around it.

    The function must not edit a configuration while it uses a copy of one of its parts.
    """

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        token = _is_in_fairseq.set(True)
        try:
            return function(*args, **kwargs)
        finally:
            _is_in_fairseq.reset(token)

    return call


def _copier(copy_with_parent: Callable[..., Any]) -> Callable[..., Any]:
    """Return a `__deepcopy__` that is quick within fairseq, and elsewhere is omegaconf's own."""

    def deep_copy(self: Any, memo: dict[int, Any]) -> Any:
        if _is_in_fairseq.get():
            return _copy_alone(self, memo)
        return copy_with_parent(self, memo)

    return deep_copy


def _copy_alone(original: Any, memo: dict[int, Any]) -> Any:
    """Return a deep copy of a node that shares its parent with the original."""
    node = object.__new__(type(original))
    # The attributes are set through vars, since omegaconf would take them for keys of the configuration.
    vars(node).update(copy.deepcopy({**vars(original), "_parent": None}, memo))
    vars(node)["_parent"] = original._parent
    if isinstance(node, omegaconf.DictConfig | omegaconf.ListConfig):
        children = vars(node)["_content"]
        if isinstance(children, dict):
            children = list(children.values())
        if isinstance(children, list):
            for child in children:
                if isinstance(child, omegaconf.Node):
                    vars(child)["_parent"] = node
    return node
