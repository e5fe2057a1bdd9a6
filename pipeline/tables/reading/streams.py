"""A file's bytes, decompressed if its first bytes say so. A pipe's head can be read twice."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, BinaryIO

import pyarrow as pa

from pipeline.tables.locations import Location

DECOMPRESSION_ERRORS = (zlib.error, lzma.LZMAError)

_DECOMPRESSORS: dict[tuple[bytes, ...], Any] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(
        b"BZh%d%s" % (level, mark) for level in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P")
    ): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): lambda raw: pa.CompressedInputStream(raw, "zstd"),
}


def decompressed(stream: Any, magic: bytes) -> Any:
    """A context that gives the stream's content, which starts with `magic` as it is stored."""
    for marks, decompress in _DECOMPRESSORS.items():
        if magic.startswith(marks):
            return decompress(stream)
    return nullcontext(stream)


class _Rewindable(io.RawIOBase):
    """Remembers what is read from a pipe until the last reading begins."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe, self._seen, self._place = pipe, bytearray(), 0
        self.remembers = True

    def readable(self) -> bool:
        return True

    def rewind(self) -> None:
        self._place = 0

    def read(self, size: int = -1) -> bytes:
        again = bytes(self._seen[self._place : self._place + size])
        fresh = self._pipe.read(size - len(again))
        if self.remembers:
            self._seen += fresh
        self._place += len(again) + len(fresh)
        return again + fresh

    def close(self) -> None:
        """Stays open for the next reading."""


class Bytes:
    def __init__(self, location: Location) -> None:
        self.name = location.name
        self._location = location
        self._pipe = _Rewindable(location.open()) if location.is_stream else None
        self._reading: Any = None
        self._size = 0
        with self._raw() as raw:
            self.magic: bytes = raw.read(16)
            if not self._pipe:
                self._size = raw.seek(0, os.SEEK_END)

    @property
    def share_read(self) -> float:
        """How far the last reading has come, from 0 to 1."""
        if self._size:
            return self._reading.tell() / self._size
        return 0.0

    def _raw(self) -> Any:
        if self._pipe:
            self._pipe.rewind()
            return self._pipe
        return self._location.open()

    def keep_whole(self) -> None:
        """Copy a pipe to a temporary file, for a format that must be read twice or from its end."""
        if self._pipe:
            self._pipe.remembers = False
            with tempfile.NamedTemporaryFile(prefix="scorepipe-", delete=False) as copy:
                weakref.finalize(self, os.remove, copy.name)
                shutil.copyfileobj(self._raw(), copy)
            self._pipe, self._location = None, Location(self.name, copy.name)

    def seekable(self) -> Any:
        """The file as it is stored."""
        self.keep_whole()
        where = self._location
        if where.store:
            return where.open()
        return pa.OSFile(os.fsencode(where.path))

    @contextmanager
    def opened(self, *, last_time: bool = False) -> Iterator[BinaryIO]:
        """The decompressed bytes from their start.

        After the `last_time`, a pipe cannot start again.
        """
        with ExitStack() as stack:
            stream = stack.enter_context(self._raw())
            if last_time:
                self._reading = stream
                if self._pipe:
                    self._pipe.remembers = False
            yield stack.enter_context(decompressed(stream, self.magic))
