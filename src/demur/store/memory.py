"""Keeping the peak memory of a very large run low."""

import ctypes
import sys


def release_freed_memory() -> None:
    """glibc keeps what one stage has freed in pieces that the next stage's large arrays can't use."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
