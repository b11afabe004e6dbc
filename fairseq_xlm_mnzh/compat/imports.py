"""Fixes that let fairseq and hydra 1.0 be imported. None changes what another library sees."""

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
    """Find the package as Python would, and have it loaded with the fixes."""
    _make_dataclasses_hashable()
    if name == "omegaconf":
        return None
    for finder in finders:
        spec = finder.find_spec(name, None) if hasattr(finder, "find_spec") else None
        if spec is not None:
            if type(spec.loader) is SourceFileLoader:
                spec.loader = _MendingLoader(name, spec.origin)
            return spec
    return None


class _MendingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        with _typing_io() if self.name == "antlr4" else _torch_jit_script():
            super().exec_module(module)
        if self.name == "fairseq":
            importlib.import_module(".runtime", __package__).apply()


@functools.cache
def _make_dataclasses_hashable() -> None:
    """Python 3.11 rejects unhashable defaults, and fairseq and hydra use dataclass instances as defaults."""
    if sys.version_info < (3, 11):
        return
    process = dataclasses._process_class  # type: ignore[attr-defined]

    def process_and_hash(cls: type, *args: Any, **kwargs: Any) -> type:
        made = process(cls, *args, **kwargs)
        if made.__module__.partition(".")[0] in ("fairseq", "hydra") and made.__hash__ is None:
            made.__hash__ = object.__hash__
        return made

    dataclasses._process_class = process_and_hash  # type: ignore[attr-defined]


@contextmanager
def _typing_io() -> Iterator[None]:
    """Python 3.13 removed typing.io, from which hydra's antlr 4.8 imports TextIO."""
    if sys.version_info < (3, 13):
        yield
        return
    sys.modules["typing.io"] = typing
    try:
        yield
    finally:
        del sys.modules["typing.io"]


@contextmanager
def _torch_jit_script() -> Iterator[None]:
    """torch 2.16 removed torch.jit.script, which fairseq uses as a decorator."""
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
