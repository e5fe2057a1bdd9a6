"""A run's outputs are written beside their targets, and all take their places or none does."""

import glob
import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO

from pipeline import interrupts
from pipeline.errors import MayBeDone, ScorepipeError
from pipeline.tables.locations import Location, failures

if sys.platform != "win32":
    import fcntl

_DESCRIPTORS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}


def _descriptor(location: Location) -> int | None:
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", location.path)
    if numbered:
        return int(numbered[1])
    return _DESCRIPTORS.get(location.path)


def _sync_folder(path: str) -> None:
    # Windows, and some network drives, cannot open or sync a folder.
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _unless_in_use(path: str) -> Iterator[None]:
    """Windows replaces no file that a program has open, and removes no link to one."""
    if sys.platform != "win32" or not os.path.exists(path):
        yield
        return
    try:
        # This changes nothing, and fails before a link can be made that would stay behind.
        os.rename(path, path)
        yield
    except PermissionError as error:
        raise OSError("it seems to be open in another program. Close it, and run again") from error


def _lacks_bucket(location: Location) -> bool:
    bucket = location.path.partition("/")[0]
    try:
        return bool(bucket) and location.filesystem.get_file_info(bucket).type.name == "NotFound"
    except OSError as error:
        # Credentials that are limited to a prefix may not ask about the bucket.
        if "ACCESS_DENIED" in str(error) or "403" in str(error):
            return False
        raise


class Output:
    """A file-like target. Everything but a pipe or a device goes to a temporary file first."""

    def __init__(self, location: Location) -> None:
        self.location, self.name = location, location.name
        # Set once the program at the other end of a pipe has stopped reading.
        self.reader_left = False
        self.closed = False
        self._written = 0
        self._staged = self._kept = ""
        self._held = ExitStack()
        if location.store:
            self._target = location.path
        else:
            self._target = os.path.realpath(location.path)
        folder, name = os.path.split(self._target)
        self._beside = f"{folder}/.{name[:40]}.{secrets.token_hex(4)}"
        descriptor = None if location.store else _descriptor(location)
        self.is_stream = descriptor is not None or location.is_stream
        with failures("write", self.name):
            self._file: BinaryIO = self._open(descriptor)

    def _open(self, descriptor: int | None) -> Any:
        if descriptor is not None:
            if descriptor == 1 and sys.stdout is None:
                raise OSError("it is closed")
            return open(descriptor, "wb", closefd=False)
        if self.location.store:
            if _lacks_bucket(self.location):
                raise OSError(f'there is no bucket "{self.location.path.partition("/")[0]}"')
            return tempfile.TemporaryFile()
        if self.is_stream:
            return open(self.location.path, "wb")
        if not os.path.isdir(os.path.dirname(self._target)):
            raise OSError(
                f"there is no folder {os.path.dirname(self.name) or os.path.dirname(self._target)}"
            )
        if os.path.exists(self._target) and not os.access(self._target, os.W_OK):
            raise OSError("it is read-only")
        self._staged = f"{self._beside}.partial"
        file = open(self._staged, "xb")  # noqa: SIM115
        if sys.platform != "win32":
            # Until `clean_up`, the lock tells this file from those of killed runs.
            self._held.callback(os.close, locked := os.dup(file.fileno()))
            with suppress(OSError):
                fcntl.flock(locked, fcntl.LOCK_EX)
            with suppress(OSError):
                os.chown(self._staged, -1, os.stat(self._target).st_gid)
                os.chown(self._staged, os.stat(self._target).st_uid, -1)
        with suppress(OSError):
            shutil.copystat(self._target, self._staged)
            os.utime(self._staged)
        return file

    def write(self, data: Any) -> int:
        size = memoryview(data).nbytes
        if not self.reader_left and not self.closed:
            self._attempt(self._file.write, data)
        self._written += size
        return size

    def flush(self) -> None:
        if not self.reader_left and not self.closed:
            self._attempt(self._file.flush)

    def tell(self) -> int:
        return self._written

    def _attempt(self, action: Any, *arguments: Any) -> None:
        with failures("write", self.name):
            try:
                action(*arguments)
            except BrokenPipeError:
                self.reader_left = True

    def seal(self) -> None:
        """Do all that can still fail for want of space or of a connection."""
        self.flush()
        if self.location.store:
            # Arrow completes an upload that is abandoned halfway, so it must not bear the final
            # name.
            self._staged = f"{self._beside}.partial"
            self._file.seek(0)
            with (
                failures("write", self.name),
                self.location.filesystem.open_output_stream(
                    self._staged, compression=None
                ) as upload,
            ):
                shutil.copyfileobj(self._file, upload, 8 << 20)
        elif self._staged:
            self._attempt(os.fsync, self._file.fileno())
        self.closed = True
        self._attempt(self._file.close)

    def place(self) -> None:
        """Replace the target, and keep the old file until `clean_up`."""
        with failures("write", self.name):
            if self.location.store:
                # A move would fail after replacing the target, for want of the right to delete.
                self.location.filesystem.copy_file(self._staged, self._target)
                self._kept = self._staged
            elif self._staged:
                with _unless_in_use(self._target):
                    self._keep_old_file()
                    os.replace(self._staged, self._target)
                _sync_folder(os.path.dirname(self._target))
        self._staged = ""

    def _keep_old_file(self) -> None:
        if os.path.exists(self._target):
            self._kept = f"{self._beside}.old"
            try:
                os.link(self._target, self._kept)
            except OSError:
                shutil.copy2(self._target, self._kept)

    def take_back(self) -> None:
        """Undo `place`, as far as that can be done."""
        if not self.is_stream and not self.location.store:
            with suppress(OSError):
                if self._kept:
                    os.replace(self._kept, self._target)
                else:
                    os.remove(self._target)

    def clean_up(self) -> None:
        """Remove whatever was staged or kept."""
        self.closed = True
        # Closing a pipe would wait for its reader to take what is buffered.
        with suppress(OSError, ValueError):
            self._file.raw.close() if self.is_stream else self._file.close()  # type: ignore[attr-defined]
        for path in filter(None, (self._staged, self._kept)):
            with suppress(OSError):
                if self.location.store:
                    self.location.filesystem.delete_file(path)
                else:
                    os.remove(path)
        self._held.close()


def remove_leftovers(outputs: Iterable[Output]) -> None:
    """Remove the staged files that killed runs left in these outputs' folders."""
    files = (own.location for own in outputs if not own.is_stream and not own.location.store)
    for folder in {str(file.real_path.parent) for file in files}:
        for path in glob.glob(f"{glob.escape(folder)}/.*.{'[0-9a-f]' * 8}.partial"):
            # A run that goes on has its files locked or, on Windows, open.
            with suppress(OSError):
                if sys.platform != "win32":
                    with open(path, "rb") as file:
                        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                os.remove(path)


class Outputs:
    def __init__(self, inputs: Iterable[Location] = ()) -> None:
        self._inputs = {location.identity() for location in inputs if not _is_device(location)}
        self._named: set[Any] = set()
        interrupts.expect_clean_up()
        self.opened: list[Output] = []
        # The output that vouches for the others.
        self._last: Output | None = None

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, *_: object) -> None:
        for output in self.opened:
            output.clean_up()

    def open(self, where: str | Location, *, last: bool = False) -> Output:
        """A new output. The `last` one takes its place after all the others."""
        location = Location.of(where) if isinstance(where, str) else where
        if location.path == "-":
            real = Location("standard output", "/dev/stdout")
        else:
            real = location
        if not location.store and os.path.isdir(location.path):
            raise ScorepipeError(
                f"Cannot write {location.name}: it is a folder. "
                "-o takes one if its name ends with a slash."
            )
        if real.identity() in self._inputs:
            raise ScorepipeError(
                f"{real.name} is both an input and an output. Write to another file."
            )
        if real.identity() in self._named and not _is_device(real):
            raise ScorepipeError(f"{real.name} is named for two outputs. Give each its own file.")
        self._named.add(real.identity())
        self.opened.append(Output(location))
        self._last = self.opened[-1] if last else self._last
        return self.opened[-1]

    def seal(self) -> None:
        """Finish writing every output."""
        for output in self.opened:
            if not output.closed:
                output.seal()

    def commit(self, then: Callable[[], None] | None = None) -> None:
        """Put all the outputs in place, or none. They are also taken back if `then` fails."""
        self.seal()
        # A remote file cannot be taken back, and is the likelier to fail, so it goes first.
        outputs = sorted(
            self.opened, key=lambda output: (output is self._last, not output.location.store)
        )
        placed = []
        try:
            for output in outputs:
                output.place()
                placed.append(output)
            if then:
                then()
        except MayBeDone:
            raise
        except BaseException:
            for output in reversed(placed):
                output.take_back()
            raise


def _is_device(location: Location) -> bool:
    """A terminal or /dev/null can serve any number of purposes at once."""
    try:
        mode = (os.fstat(0) if location.path == "-" else os.stat(location.path)).st_mode
    except OSError:
        return False
    return not location.store and (stat.S_ISCHR(mode) or stat.S_ISSOCK(mode))


def write_whole(location: Location, content: bytes) -> None:
    """Write one small file, which appears whole or not at all."""
    with Outputs() as outputs:
        outputs.open(location).write(content)
        outputs.commit()
