"""Process-wide settings. Only the command makes them, since a library has no right to."""

import ctypes
import gc
import os
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune() -> None:
    """Set up the garbage collector and the allocator for a batch run."""
    # Imports make many lasting objects, and a run makes few cycles; collecting often would only
    # cost time.
    gc.set_threshold(200_000)
    # Nothing here multiplies large matrices, and the idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            # Every batch frees and takes the same few megabytes. By default glibc hands them back
            # to the system
            # each time, and faulting them in again costs as much as the arithmetic.
            set_option = ctypes.CDLL(None).mallopt
            set_option(_M_MMAP_THRESHOLD, 32 << 20)
            set_option(_M_TRIM_THRESHOLD, 64 << 20)
            # Sharing one allocator with NumPy saves a quarter of the memory.
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
