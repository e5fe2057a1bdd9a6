"""Local paths and `pyarrow.fs` addresses behind one small face."""

import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath, PurePosixPath
from typing import Any, BinaryIO

import pyarrow as pa

from pipeline.errors import ScorepipeError, reason
from pipeline.option_names import Option

# A "?" starts the options only if a name and "=" follow. Any other is a wildcard.
_ADDRESS = re.compile(r"([a-z][a-z0-9+]+://)([^/?]*@|[^/?:]*:[^@]*@)?(.*?)(\?\w+=.*)?", re.S)
_SECONDS_TO_CONNECT = 5
_SECONDS_TO_ANSWER = 30


@dataclass(frozen=True)
class Location:
    # What messages and results call it. It never holds credentials.
    name: str
    # Absolute, so that it means the same to a worker in another folder.
    path: str
    # The address of the bucket or server, or "" for this machine.
    store: str = ""

    @classmethod
    def of(cls, written: str) -> "Location":
        """The place that a path, an address or `-` names."""
        if not written:
            raise ScorepipeError("A path is empty.")
        if written == "-":
            return cls("-", "-")
        found = _ADDRESS.fullmatch(written)
        if not found:
            return cls(
                os.fsencode(written).decode(errors="replace"), os.path.join(os.getcwd(), written)
            )
        scheme, credentials, path, query = (part or "" for part in found.groups())
        if scheme == "file://":
            return cls(written, path)
        root, _, rest = path.partition("/")
        store = f"{scheme}{credentials}{root}{query}"
        name = scheme + path.rstrip("/")
        try:
            base = _connected(store)[1]
        except (OSError, pa.ArrowException) as error:
            # The library's message may quote the whole address.
            if credentials or query:
                cause = "the address is not valid"
            else:
                cause = reason(error)
            raise ScorepipeError(f"Cannot reach {name}: {cause}.") from error
        return cls(name, f"{base.rstrip('/')}/{rest}".rstrip("/"), store)

    @property
    def filesystem(self) -> Any:
        """The `pyarrow.fs` file system that holds it."""
        from pyarrow import fs

        if self.store:
            return _connected(self.store)[0]
        return fs.LocalFileSystem()

    def is_inside(self, folder: "Location") -> bool:
        """Whether it lies in that folder, or below it."""
        own, other = (
            place.path if place.store else os.path.realpath(place.path) for place in (self, folder)
        )
        return (
            self.store == folder.store and self.path != "-" and PurePath(own).is_relative_to(other)
        )

    @property
    def is_stream(self) -> bool:
        """Whether it is a pipe or a device, which can be read only once and cannot be replaced."""
        if self.store:
            return False
        return self.path == "-" or (os.path.exists(self.path) and not os.path.isfile(self.path))

    @property
    def is_file(self) -> bool:
        """Whether an ordinary file is there."""
        return not self.is_stream and self.filesystem.get_file_info(self.path).is_file

    def __truediv__(self, relative: str) -> "Location":
        shown = os.fsencode(relative).decode(errors="replace")
        return Location(
            f"{self.name.rstrip('/')}/{shown}", f"{self.path.rstrip('/')}/{relative}", self.store
        )

    def open(self) -> BinaryIO:
        """The file, for reading bytes."""
        if self.path == "-":
            if sys.stdin is None:
                raise ScorepipeError("Standard input is closed.")
            return open(sys.stdin.fileno(), "rb", closefd=False)
        if self.store:
            return self.filesystem.open_input_file(self.path)
        return open(self.path, "rb")

    def read(self) -> bytes:
        """The whole file."""
        with failures("read", self.name), self.open() as file:
            return file.read()

    @property
    def real_path(self) -> PurePath:
        """Its one spelling, with links followed."""
        return PurePosixPath(self.name) if self.store else PurePath(os.path.realpath(self.path))

    def identity(self) -> Any:
        """Equal for two names of one file, through links too."""
        if self.store:
            return self.name
        try:
            status = os.fstat(0) if self.path == "-" else os.stat(self.path)
        except OSError:
            return self.real_path
        if not status.st_ino:
            # Some Windows drives give this number to every file.
            return self.real_path
        return status.st_dev, status.st_ino

    def checksum(self) -> int:
        """The CRC-32 of the whole file."""
        checksum = 0
        with failures("read", self.name), self.open() as file:
            while chunk := file.read(1 << 22):
                checksum = zlib.crc32(chunk, checksum)
        return checksum


def path_of(given: str | os.PathLike[str], option: Option) -> str:
    """The path that this option was given. An empty one would stand for the working folder."""
    if not (path := os.fspath(given)):
        raise ScorepipeError(f"{option} needs a path, and was given an empty one.")
    return path


def without_credentials(address: str) -> str:
    """The address as it may be printed."""
    found = _ADDRESS.fullmatch(address)
    return found[1] + found[3] if found else address


@cache
def _connected(store: str) -> tuple[Any, str]:
    from pyarrow import fs

    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if endpoint and re.fullmatch(r"s3://[^@?]+", store):
        # From the address alone, Arrow would ask Amazon for the region of a bucket that is
        # elsewhere.
        filesystem = fs.S3FileSystem(
            endpoint_override=endpoint,
            region=os.environ.get("AWS_REGION")
            or os.environ.get("AWS_DEFAULT_REGION")
            or "us-east-1",
            connect_timeout=_SECONDS_TO_CONNECT,
            request_timeout=_SECONDS_TO_ANSWER,
        )
        return filesystem, store.removeprefix("s3://")
    return fs.FileSystem.from_uri(store)


@contextmanager
def failures(verb: str, name: str, *others: type[Exception]) -> Iterator[None]:
    """Word the system's and the libraries' errors as one about this file."""
    try:
        yield
    except ScorepipeError:
        raise
    except (OSError, EOFError, UnicodeError, pa.ArrowException, *others) as error:
        if name == "-":
            shown = {"read": "standard input", "write": "standard output"}.get(verb, name)
        else:
            shown = name
        raise ScorepipeError(f"Cannot {verb} {shown}: {reason(error).rstrip('.')}.") from error
