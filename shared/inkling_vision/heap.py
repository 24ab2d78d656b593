"""When freed memory goes back to the system. These calls are glibc's, and do nothing elsewhere."""

import ctypes

_libc = ctypes.CDLL(None)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def share() -> None:
    """One heap for all threads, which keeps some freed memory. Call it before any are started.

    By default each of dozens of threads keeps what it has freed to itself, 800 MB in all after building indexes. And
    large arrays go straight back to the system, so that faulting them in again costs a camera photo 5 ms.
    """
    if hasattr(_libc, "malloc_trim"):
        for setting, value in (_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 16 * 2**20), (_M_TRIM_THRESHOLD, 32 * 2**20):
            _libc.mallopt(setting, value)


def trim() -> None:
    """Takes a few milliseconds."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
