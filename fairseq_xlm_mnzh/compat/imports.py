"""Lets fairseq and hydra 1.0 be imported on today's Python and torch. No fix changes what already worked."""

import dataclasses
import functools
import importlib
import sys
import typing
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any


def mended_spec(name: str, finders: list[Any]) -> ModuleSpec | None:
    """Prepare for the import of the package `name`, and return a spec that loads fairseq with its fixes.

    `finders` are Python's other import hooks. For any package but fairseq the result is None, so Python finds it.
    """
    _make_dataclasses_hashable()
    _restore_typing_io()
    if name != "fairseq":
        return None
    for finder in finders:
        spec = finder.find_spec(name, None) if hasattr(finder, "find_spec") else None
        if spec is not None:
            if type(spec.loader) is SourceFileLoader:
                spec.loader = _MendingLoader(name, spec.origin)
            return spec
    return None


class _MendingLoader(SourceFileLoader):
    """Loads fairseq, and applies the fixes of `runtime` as soon as it is loaded."""

    def exec_module(self, module: ModuleType) -> None:
        with _torch_jit_script():
            super().exec_module(module)
        importlib.import_module(".runtime", __package__).apply()


@functools.cache
def _make_dataclasses_hashable() -> None:
    """Make the dataclasses of fairseq and hydra hashable as they are defined.

    Both use dataclass instances as defaults, and Python 3.11 rejects a default that is not hashable.
    """
    if sys.version_info < (3, 11):
        return
    process = dataclasses._process_class  # type: ignore[attr-defined]

    def process_and_hash(cls: type, *args: Any, **kwargs: Any) -> type:
        made = process(cls, *args, **kwargs)
        if made.__module__.partition(".")[0] in ("fairseq", "hydra") and made.__hash__ is None:
            made.__hash__ = object.__hash__
        return made

    dataclasses._process_class = process_and_hash  # type: ignore[attr-defined]


def _restore_typing_io() -> None:
    """Supply typing.io, which Python 3.13 removed, and from which antlr 4.8 and hydra's parsers import TextIO."""
    if sys.version_info >= (3, 13):
        sys.modules.setdefault("typing.io", typing)


@contextmanager
def _torch_jit_script() -> Iterator[None]:
    """Supply a torch.jit.script that does nothing, for the length of the block, if torch has none.

    fairseq uses it as a decorator, and torch 2.16 removed it.
    """
    import torch

    jit: Any = torch.jit
    is_missing = not hasattr(jit, "script")
    if is_missing:
        jit.script = lambda function: function
    try:
        yield
    finally:
        if is_missing:
            del jit.script
