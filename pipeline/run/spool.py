"""Keeps batches between two passes: in memory while they are few, then in a temporary file."""

import pickle
import tempfile
import threading
from typing import IO, Any

from pipeline.tables.locations import failures

_FOLDER = "a temporary file (TMPDIR says where)"


class Spool:
    def __init__(self, bytes_in_memory: int) -> None:
        self._room = bytes_in_memory
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self._items: list[tuple[Any, int]] = []

    def __len__(self) -> int:
        return len(self._items)

    def add(self, item: Any, size: int) -> None:
        if size <= self._room:
            self._room -= size
            self._items.append((item, 0))
            return
        with failures("write", _FOLDER), self._lock:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._items.append((None, self._file.seek(0, 2)))
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()

    def get(self, number: int, *, again: bool = False) -> Any:
        """Any thread may ask. Unless it will be wanted `again`, the item's memory is let go."""
        item, start = self._items[number]
        if item is None and self._file:
            with failures("read", _FOLDER), self._lock:
                self._file.seek(start)
                return pickle.load(self._file)
        if not again:
            self._items[number] = (None, 0)
        return item
