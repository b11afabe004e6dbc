"""Tunes the C allocator and Python's garbage collector, whose defaults add a cost to every batch."""

import ctypes
import functools
import gc
import os
import platform

# The numbers by which malloc.h names two options of mallopt.
_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3

_KEPT_BYTES = 1024 * 2**20
_LARGEST_KEPT_BLOCK = 32 * 2**20


def keep_freed_memory() -> None:
    """Have glibc keep freed memory for the next batch, unless the user has set a MALLOC_ variable.

    By default it hands large freed tensors back to the system, which must then zero their pages again.
    """
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ):
        set_option = ctypes.CDLL(None).mallopt
        set_option(_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        set_option(_TRIM_THRESHOLD, _KEPT_BYTES)


@functools.cache
def freeze_imports() -> None:
    """Exempt all objects that exist so far from garbage collection.

    Otherwise each full collection walks the million objects that importing torch and fairseq leaves.
    """
    gc.freeze()
