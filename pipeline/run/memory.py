"""Process-wide settings that only the command may change, since a library has no right to."""

import ctypes
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune() -> None:
    # Every batch frees and takes the same few megabytes. By default glibc hands them back to the system
    # each time, and faulting them in again costs as much as the arithmetic.
    with suppress(OSError, AttributeError):
        if sys.platform == "linux":
            set_option = ctypes.CDLL(None).mallopt
            set_option(_M_MMAP_THRESHOLD, 16 << 20)
            set_option(_M_TRIM_THRESHOLD, 64 << 20)
