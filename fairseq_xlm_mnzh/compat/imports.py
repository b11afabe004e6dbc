"""Fixes that let fairseq and hydra 1.0 be imported. Those to other libraries last only for the import."""

import dataclasses
import importlib
import pkgutil
import sys
import typing
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType, SimpleNamespace
from typing import Any

from .hook import WATCHED


def mended_spec(name: str, finders: list[Any]) -> ModuleSpec | None:
    """Find the package as Python would, and have it loaded with the fixes."""
    for finder in finders:
        spec = finder.find_spec(name, None) if hasattr(finder, "find_spec") else None
        if spec is not None:
            if type(spec.loader) is SourceFileLoader:
                spec.loader = _MendingLoader(name, spec.origin)
            return spec
    return None


class _MendingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        with ExitStack() as fixes:
            fixes.enter_context(_hashable_dataclasses())
            fixes.enter_context(_typing_io() if self.name == "hydra" else _torch_jit_script())
            super().exec_module(module)
        if self.name == "hydra":
            _mend_plugin_scan(module)
        else:
            importlib.import_module(".runtime", __package__).apply()


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Set an attribute for the length of a block."""
    missing = object()
    original = getattr(owner, name, missing)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if original is missing:
            delattr(owner, name)
        else:
            setattr(owner, name, original)


@contextmanager
def _hashable_dataclasses() -> Iterator[None]:
    """Python 3.11 rejects unhashable defaults, and both packages use dataclass instances as defaults."""
    if sys.version_info < (3, 11):
        yield
        return
    # Not dataclasses.dataclass itself: any library imported meanwhile would keep our wrapper for good.
    process = dataclasses._process_class  # type: ignore[attr-defined]

    def process_and_hash(cls: type, *args: Any, **kwargs: Any) -> type:
        made = process(cls, *args, **kwargs)
        if made.__module__.partition(".")[0] in WATCHED and made.__hash__ is None:
            made.__hash__ = object.__hash__
        return made

    with replaced(dataclasses, "_process_class", process_and_hash):
        yield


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
    """torch deprecated and then removed torch.jit.script, which fairseq uses as a decorator."""
    import torch

    with ExitStack() as fixes:
        fixes.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", message=".*torch.jit.script")
        if not hasattr(torch.jit, "script"):
            fixes.enter_context(replaced(torch.jit, "script", lambda function: function))
        yield


def _mend_plugin_scan(hydra: ModuleType) -> None:
    """Python 3.12 removed find_module, with which hydra 1.0 loads its own plugins."""
    if sys.version_info < (3, 12) or not hydra.__version__.startswith("1.0."):
        return
    loader = SimpleNamespace(load_module=importlib.import_module)
    finder = SimpleNamespace(find_module=lambda name: loader)

    def walk_packages(*args: Any, **kwargs: Any) -> Iterator[tuple[Any, str, bool]]:
        return ((finder, found.name, found.ispkg) for found in pkgutil.walk_packages(*args, **kwargs))

    plugins: Any = importlib.import_module("hydra.core.plugins")
    plugins.pkgutil = SimpleNamespace(walk_packages=walk_packages)
