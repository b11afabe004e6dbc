"""Tunes the C allocator, oneDNN's cache and Python's garbage collector, whose defaults cost time or memory."""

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
_KEPT_KERNELS = 128


def keep_freed_memory() -> None:
    """Have glibc keep freed memory for the next batch, unless the user has set a MALLOC_ variable.

    By default it hands large freed tensors back to the system, which must then zero their pages again.
    """
    if _may_tune():
        set_option = ctypes.CDLL(None).mallopt
        set_option(_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        set_option(_TRIM_THRESHOLD, _KEPT_BYTES)


def release_freed_memory() -> None:
    """Hand back what glibc has kept. Before work that takes seconds, that costs little and lowers the peak."""
    if _may_tune():
        ctypes.CDLL(None).malloc_trim(0)


def keep_few_kernels() -> None:
    """Have oneDNN remember fewer than its 1,024 kernels, which fill half a gigabyte over a long file.

    It reads the number when it makes its first kernel.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):  # torch has a cache of its own before it
        os.environ.setdefault(name, str(_KEPT_KERNELS))


def _may_tune() -> bool:
    return platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ)


@functools.cache
def freeze_imports() -> None:
    """Exempt all objects that exist so far from garbage collection.

    Otherwise each full collection walks the million objects that importing torch and fairseq leaves.
    """
    gc.freeze()
