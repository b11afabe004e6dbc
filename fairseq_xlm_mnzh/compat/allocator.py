"""glibc hands each large freed tensor back to the system, so every batch pays to have its pages zeroed again."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # malloc.h's numbers for them
_KEPT_BYTES, _LARGEST_KEPT_BLOCK = 1 << 30, 32 << 20


def keep_freed_memory() -> None:
    """Settings of the user's own hold."""
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ):
        set_option = ctypes.CDLL(None).mallopt
        set_option(_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        set_option(_TRIM_THRESHOLD, _KEPT_BYTES)
