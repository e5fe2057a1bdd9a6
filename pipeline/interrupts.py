"""Ctrl-C and SIGTERM: the first stops the run, and none cuts short its clean-up or commit."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

INTERRUPTED = 130
_has_work_to_undo = False
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def _interrupt(number: int, frame: FrameType | None) -> None:
    finish_regardless()
    if not _has_work_to_undo and _is_importing(frame):
        # A library that is stopped halfway through its import may print a traceback, or go on.
        with suppress(OSError):
            os.write(2, b"scorepipe: Interrupted.\n")
        os._exit(INTERRUPTED)
    raise KeyboardInterrupt


def _is_importing(frame: FrameType | None) -> bool:
    while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    return frame is not None


def expect_clean_up() -> None:
    """From here on, a signal always lets the run undo its work."""
    global _has_work_to_undo
    _has_work_to_undo = True


def _ours() -> list[int]:
    in_main = threading.current_thread() is threading.main_thread()
    return [number for number in _SIGNALS if in_main and signal.getsignal(number) is _interrupt]


def finish_regardless() -> None:
    """From here to the end of `interruptible`, signals have no effect."""
    for number in _ours():
        signal.signal(number, lambda number, frame: None)


@contextmanager
def interruptible() -> Iterator[None]:
    """Within this, Ctrl-C, SIGTERM and a hang-up raise KeyboardInterrupt."""
    # Under nohup a hang-up stays ignored.
    heeded = [n for n in _SIGNALS if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, _interrupt) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
