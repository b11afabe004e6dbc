"""Mongolian-Chinese machine translation with cross-lingual pretraining, as a fairseq plugin.

A .pth file imports this module whenever Python starts, so it must import nothing heavy.
"""

from .compat import hook

__version__ = "0.1.0"

__all__ = ["Converter", "Translator", "convert"]

TYPE_CHECKING = False  # importing typing would slow the start of every Python process
if TYPE_CHECKING:
    from .conversion.converter import Converter, convert
    from .inference.translator import Translator

hook.install()


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .conversion import converter
    from .inference import translator

    return getattr(translator if name == "Translator" else converter, name)
