"""Keeps things between two passes: in memory while they fit a budget, then in a temporary file."""

import pickle
import tempfile
import threading
import weakref
from typing import IO, Generic, TypeVar

from pipeline.tables.locations import failures

Item = TypeVar("Item")

TEMPORARY_FILE = "a temporary file (TMPDIR says where)"


def temporary_file(owner: object) -> IO[bytes]:
    """A nameless file that lasts as long as its owner."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    weakref.finalize(owner, file.close)
    return file


class Spool(Generic[Item]):
    """A list that any thread may add to and read from."""

    def __init__(self, bytes_in_memory: int) -> None:
        self._room = bytes_in_memory
        self._lock = threading.Lock()
        self._file: IO[bytes] | None = None
        self._in_memory: dict[int, Item] = {}
        self._file_offsets: dict[int, int] = {}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def add(self, item: Item, size: int) -> int:
        """Keep an item of about `size` bytes, and give its number."""
        with self._lock:
            number = self._length
            self._length += 1
            if size <= self._room:
                self._room -= size
                self._in_memory[number] = item
                return number
            with failures("write", TEMPORARY_FILE):
                self._file = self._file or temporary_file(self)
                self._file_offsets[number] = self._file.seek(0, 2)
                pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            return number

    def get(self, number: int, *, again: bool = False) -> Item:
        """The item. Unless it will be wanted `again`, its memory is let go."""
        if self._file and number in self._file_offsets:
            with failures("read", TEMPORARY_FILE), self._lock:
                self._file.seek(self._file_offsets[number])
                return pickle.load(self._file)
        if again:
            return self._in_memory[number]
        return self._in_memory.pop(number)
