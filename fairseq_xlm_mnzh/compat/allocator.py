"""Two costs of managing memory that every batch would otherwise pay."""

import ctypes
import functools
import gc
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # malloc.h's numbers for them
_KEPT_BYTES, _LARGEST_KEPT_BLOCK = 1 << 30, 32 << 20


def keep_freed_memory() -> None:
    """glibc hands large freed tensors back to the system, which zeroes their pages again. A user's settings hold."""
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ):
        set_option = ctypes.CDLL(None).mallopt
        set_option(_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        set_option(_TRIM_THRESHOLD, _KEPT_BYTES)


@functools.cache
def freeze_imports() -> None:
    """Each full collection would walk the million objects that importing torch and fairseq leaves."""
    gc.freeze()
