"""An import hook that applies the fixes when fairseq is first imported, and does nothing until then.

fairseq fails on import, before it reads --user-dir, so the hook is installed whenever Python starts.
"""

import sys

TYPE_CHECKING = False  # importing typing would slow the start of every Python process
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

# hydra imports omegaconf and antlr4. It cannot be watched itself, since pytest's finder takes it before ours.
WATCHED = ("fairseq", "omegaconf", "antlr4")


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in WATCHED:
            return None
        from .imports import mended_spec

        return mended_spec(name, [finder for finder in sys.meta_path if finder is not self])


def install() -> None:
    """Add the hook to this process, unless it is already there."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
