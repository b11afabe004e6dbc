"""Mongolian-Chinese machine translation with cross-lingual pretraining, as a fairseq plugin.

A .pth file imports this module whenever Python starts, so it must import nothing heavy.
"""

from .compat import hook

__version__ = "0.1.0"

hook.install()
