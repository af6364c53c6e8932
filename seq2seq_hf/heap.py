"""Tuning Python's collector, oneDNN's caches and glibc's allocator for tensors that keep changing shape."""

import atexit
import contextlib
import ctypes
import gc
import os
import platform
from collections.abc import Iterator

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MANY_OBJECTS = 100_000


@contextlib.contextmanager
def one_collection() -> Iterator[None]:
    """Around large imports, whose objects the collector would search six times, and again in the first large job."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY_OBJECTS:
                gc.collect()
            gc.enable()


def spare_what_is_loaded() -> None:
    """The collector waits for garbage in proportion to the objects that it searches, so a server's would pile up."""
    gc.collect()
    gc.freeze()
    gc.collect()  # which counts those objects anew
    atexit.register(gc.unfreeze)  # nanobind reports frozen objects as leaks at exit


def keep_few_kernels() -> None:
    """oneDNN keeps a kernel for each shape. Few shapes recur, and in bf16 the rest can pin gigabytes of heap.

    It reads these variables when it is first used.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")


def keep_freed_memory() -> None:
    """Otherwise each step's tensors go back to the system, only to be faulted in again page by page."""
    if _LIBC:
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)


def return_freed_memory() -> None:
    if _LIBC:
        _LIBC.malloc_trim(0)


def share_one_heap() -> None:
    """Otherwise each new thread gets a heap of its own, whose free memory no other thread can use."""
    if _LIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)
