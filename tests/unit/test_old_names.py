"""A program that imports from the modules of release 1 still finds what it names."""

import importlib

import pytest

from running import REPOSITORY

_LINES = (REPOSITORY / "tests/support/release-1-names.txt").read_text(encoding="utf-8").splitlines()
NAMES = {module: names for module, *names in (line.split() for line in _LINES if not line.startswith("#"))}


@pytest.mark.parametrize("module", NAMES)
def test_a_module_has_its_functions_and_classes(module):
    imported = importlib.import_module(f"fairseq_xlm_mnzh.{module}")
    assert [name for name in NAMES[module] if not callable(getattr(imported, name, None))] == []
