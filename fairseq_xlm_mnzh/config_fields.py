"""Declares the fields of fairseq's configuration classes, each of which becomes an option."""

from dataclasses import field
from typing import Any


def option(default: Any, text: str, **metadata: str) -> Any:
    """Return a config field with its help text."""
    shown = "" if default is None or isinstance(default, bool) else f" (default: {default})"
    return field(default=default, metadata={"help": text + shown, **metadata})


def flag(name: str) -> str:
    """Return an option as the user writes it, such as --max-tokens for the `name` max_tokens."""
    return "--" + name.replace("_", "-")
