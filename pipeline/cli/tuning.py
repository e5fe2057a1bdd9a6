"""Process-wide settings. Only the command makes them, since a library has no right to."""

import ctypes
import gc
import os
import sys
from contextlib import suppress

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


def tune() -> None:
    """Set up the garbage collector and the allocator for a batch run."""
    # Imports make many lasting objects, and a run makes few cycles; collecting often would only
    # cost time.
    gc.set_threshold(200_000)
    # Nothing here multiplies large matrices, and the idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":
        with suppress(AttributeError):
            _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Every batch frees and takes the same few megabytes, which glibc would hand back to the
    system and fault in again. Other C libraries have no `mallopt`.
    """
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    mallopt(_M_TRIM_THRESHOLD, 64 << 20)
    # With one heap, any thread, in Arrow or in NumPy, can use what another freed.
    mallopt(_M_ARENA_MAX, 1)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
