"""Giving freed memory back to the system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """glibc keeps what each thread has freed, which is about 100 MB after a network has run."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
