"""Runs a program that may hang, flood its output, ignore its input or leave children behind.

`Launcher.run` gives it a time limit and a limit on its output, and always kills its whole process
group afterwards. The `Ending` that it returns says what happened.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from pipeline.errors import ScorepipeError, reason
from pipeline.verify.comparison import ANSWERED, Verdict
from pipeline.wording import clipped

_TAIL_BYTES = 8000
# A line of error output that names the error, in the common languages.
_ERROR = re.compile(r"(Error|Exception)\b( \[\w+\])?(:|$)|^(panic|fatal|error)\b")
# Stack frames and a runtime's version would push the error itself out of the last lines.
_NOISE = re.compile(r"\s+at \S|Node\.js v\d|\s*$")
_TAIL_LINES = 12
_POLL_SECONDS = 0.05
# How long to wait for a pipe's last bytes, once the program has ended.
_LAST_WORDS_SECONDS = 0.5


@dataclass(frozen=True)
class Ending:
    """How a run of the program ended."""

    # Its exit status, which is negative for a signal. None if the program had to be stopped.
    status: int | None
    # Whether it wrote more than it was allowed to.
    flooded: bool
    # The last few lines of its standard error.
    error_output: str

    @property
    def case_status(self) -> int:
        """ANSWERED after a clean exit, else the verdict on the cases that were left unanswered."""
        if self.flooded:
            return Verdict.crashed
        if self.status is None:
            return Verdict.timed_out
        return ANSWERED if self.status == 0 else Verdict.crashed

    @property
    def description(self) -> str:
        """What happened, to follow "the program"."""
        if self.flooded:
            return "wrote far more than answers need, and was stopped"
        if self.status is None:
            return "timed out"
        if self.status < 0:
            return f"was killed by signal {-self.status}"
        return f"exited with status {self.status}"

    @property
    def complaint(self) -> str:
        """The line of its error output that says what went wrong."""
        lines = self.error_output.splitlines()
        errors = [line for line in lines if _ERROR.search(line)]
        return clipped((errors or lines or [""])[-1].strip(), 200)

    @property
    def detail(self) -> str:
        """What to say of a case that it left unanswered."""
        if self.complaint:
            return f"the program {self.description}: {self.complaint}"
        return f"the program {self.description}"


def split_command(command: str) -> list[str]:
    """A command line as its words, to be run without a shell."""
    reader = shlex.shlex(command, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if os.sep == "\\":
        # On Windows a backslash is part of a path.
        reader.escape = ""
    try:
        words = list(reader)
    except ValueError as error:
        raise ScorepipeError(f"Cannot read the command: {reason(error).lower()}.") from error
    if not words:
        raise ScorepipeError("--run and --run-each need a command, and this one is empty.")
    # By itself Windows adds only `.exe` to a name, and npm installs `npx.cmd`.
    if sys.platform == "win32" and not shutil.which(f"{words[0]}.exe"):
        words[0] = shutil.which(f"{words[0]}.cmd") or shutil.which(f"{words[0]}.bat") or words[0]
    if is_batch_file(words[0]):
        # Its shell would take the slash of `./score.cmd` for an option.
        words[0] = os.path.normpath(words[0])
    return words


def is_batch_file(program: str) -> bool:
    """Whether Windows runs the program through its shell, which then reads the arguments too."""
    return sys.platform == "win32" and program.lower().endswith((".cmd", ".bat"))


def tail_of(output: bytes | bytearray) -> str:
    """The last few lines of what a program printed."""
    lines = output[-_TAIL_BYTES:].decode(errors="replace").strip().splitlines()
    kept = [clipped(line, 400) for line in lines if not _NOISE.match(line)]
    return "\n".join(kept[-_TAIL_LINES:])


def _cannot_start(program: str, error: OSError) -> str:
    message = f'Cannot start "{program}": {reason(error)}.'
    if os.path.isfile(program):
        message += " If it is a script, name its interpreter first, such as python or node."
    return message


class Launcher:
    """Starts each program in a process group of its own, so that `stop` can end them all."""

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
                    bufsize=0,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                raise ScorepipeError(_cannot_start(command[0], error)) from error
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
        written: Callable[[], int] = lambda: 0,
        timed_from_last_write: bool = False,
    ) -> Ending:
        """Run a command until it exits, takes more than `seconds`, or writes over `most_bytes`.

        Its standard output is copied to `stdout`, if that is given. `written` tells how many bytes
        it has put in a file of its own, which count as output too. With `timed_from_last_write`,
        the clock starts again whenever that file grows.
        """
        # On the main thread, an interrupt could come after the start and before `stop` knows of it.
        with ThreadPoolExecutor(1) as starter:
            process = starter.submit(self._start, command, stdin or subprocess.DEVNULL).result()
        assert process.stdout and process.stderr
        output = _Drain(process.stdout, stdout, most_bytes)
        errors = _Drain(process.stderr)
        deadline = time.monotonic() + seconds
        status = None
        file_size = 0
        try:
            while status is None and time.monotonic() < deadline:
                if output.size + file_size > most_bytes:
                    break
                # A child may hold the pipes open, so the end is the process's and not theirs.
                output.join(_POLL_SECONDS)
                with suppress(subprocess.TimeoutExpired):
                    status = process.wait(0 if output.is_alive() else _POLL_SECONDS)
                earlier_size, file_size = file_size, written()
                if timed_from_last_write and file_size != earlier_size:
                    deadline = time.monotonic() + seconds
        finally:
            _end_group(process)
            process.wait()
            output.finish()
            errors.finish()
            with self._lock:
                self._running.discard(process)
        if output.failure:
            raise output.failure
        flooded = output.size + file_size > most_bytes
        return Ending(status, flooded, tail_of(errors.tail))


class _Drain(threading.Thread):
    """Empties a pipe on a thread of its own, since Windows cannot wait on several pipes.

    It keeps the last bytes in `tail`. It also writes to `copy`, until `size` passes `most_bytes`.
    """

    def __init__(
        self, pipe: IO[bytes], copy: IO[bytes] | None = None, most_bytes: float = 0
    ) -> None:
        super().__init__(daemon=True)
        self._pipe, self._copy, self._most_bytes = pipe, copy, most_bytes
        self._copying = threading.Lock()
        self.size, self.tail = 0, b""
        self.failure: OSError | None = None
        self.start()

    def run(self) -> None:
        with self._pipe:
            while data := self._pipe.read(1 << 16):
                self.tail = self.tail[-_TAIL_BYTES:] + data
                with self._copying:
                    try:
                        if self._copy and self.size <= self._most_bytes:
                            self.size += self._copy.write(data)
                    except OSError as error:
                        self.failure, self._copy = error, None

    def finish(self) -> None:
        """Take what is left in the pipe. A child that escaped its group is not waited for."""
        self.join(_LAST_WORDS_SECONDS)
        with self._copying:
            self._copy = None


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            for member in psutil.Process(process.pid).children(recursive=True):
                member.kill()
        process.kill()
    else:
        # Unlike a walk through the children, this also reaches those whose parent has gone.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
