"""Running a program that may hang, flood its output, ignore its input or leave children behind."""

import os
import selectors
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from pipeline.errors import ScorepipeError, reason
from pipeline.verify.comparison import ANSWERED, Verdict

_TAIL_BYTES = 2000
_TAIL_LINES = 12
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Ending:
    # None if the program had to be stopped.
    status: int | None
    flooded: bool
    error_output: str

    @property
    def case_status(self) -> int:
        """The verdict on a case that this ending left unanswered."""
        if self.status is None and not self.flooded:
            return Verdict.timed_out
        if self.status == 0 and not self.flooded:
            return ANSWERED
        return Verdict.crashed

    @property
    def description(self) -> str:
        """What happened, to follow "the program"."""
        if self.flooded or self.status is None:
            if self.flooded:
                return "wrote far more than answers need, and was stopped"
            return "timed out"
        if self.status < 0:
            return f"was killed by signal {-self.status}"
        return f"exited with status {self.status}"


def split_command(command: str) -> list[str]:
    """A command line as its words. No shell will see it."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ScorepipeError(f"Cannot read the command: {reason(error).lower()}.") from error
    if not words:
        raise ScorepipeError("The command is empty.")
    return words


def tail_of(output: bytes | bytearray) -> str:
    """The last few lines of what a program printed."""
    return "\n".join(
        output[-_TAIL_BYTES:].decode(errors="replace").strip().splitlines()[-_TAIL_LINES:]
    )


class Launcher:
    """Starts each program in a process group of its own, and ends them all when it is left."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def stop(self) -> None:
        """End every running program, and start no more."""
        with self._lock:
            self._stopped = True
            for process in self._running:
                _end_group(process)

    def _start(self, command: Sequence[str], stdin: Any) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._stopped:
                raise ScorepipeError("The run has stopped.")
            try:
                process = subprocess.Popen(
                    command,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                raise ScorepipeError(f'Cannot start "{command[0]}": {reason(error)}.') from error
            self._running.add(process)
        return process

    def run(
        self,
        command: Sequence[str],
        *,
        seconds: float,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
        most_bytes: float = float("inf"),
        written: Callable[[], int] = int,
        timed_from_last_write: bool = False,
    ) -> Ending:
        """`written` says how much the program has put in a file of its own, which counts as
        output.
        """
        process, errors, size, seen = (
            self._start(command, stdin or subprocess.DEVNULL),
            bytearray(),
            0,
            0,
        )
        assert process.stdout and process.stderr
        deadline, status = time.monotonic() + seconds, None
        try:
            with selectors.DefaultSelector() as pipes:
                for pipe in (process.stdout, process.stderr):
                    pipes.register(pipe, selectors.EVENT_READ)
                while size + seen <= most_bytes and time.monotonic() < deadline:
                    # A child may hold the pipes open, so the end is the process's and not theirs.
                    if (
                        status is None
                        and (status := _exit_status(process, waits=not pipes.get_map())) is not None
                    ):
                        _end_group(process)
                    if pipes.get_map():
                        ready = pipes.select(_POLL_SECONDS if status is None else 0)
                    else:
                        ready = []
                    for key, _ in ready:
                        if not (data := os.read(key.fd, 1 << 16)):
                            pipes.unregister(key.fileobj)
                        elif key.fileobj is process.stderr:
                            errors = errors[-_TAIL_BYTES:] + data
                        elif stdout:
                            size += stdout.write(data)
                    if seen != (seen := written()) and timed_from_last_write:
                        deadline = time.monotonic() + seconds
                    if status is not None and not ready:
                        break
        finally:
            _end_group(process)
            process.wait()
            process.stdout.close()
            process.stderr.close()
            with self._lock:
                self._running.discard(process)
        return Ending(status, size + seen > most_bytes, tail_of(errors))


def _exit_status(process: subprocess.Popen[bytes], *, waits: bool) -> int | None:
    try:
        return process.wait(_POLL_SECONDS if waits else 0)
    except subprocess.TimeoutExpired:
        return None


def _end_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
