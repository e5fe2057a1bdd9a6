"""Keeps rows between two passes: in memory while they fit a budget, then in a temporary file."""

import os
import pickle
import tempfile
import threading
import weakref
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import IO, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, offsets_of, to_arrow
from pipeline.columns.partitions import PartitionedTable, stacked
from pipeline.tables.locations import failures

Item = TypeVar("Item")

TEMPORARY_FILE = "a temporary file (TMPDIR says where)"
_notices: set[str] = set()


def temporary_file(owner: object) -> IO[bytes]:
    """A nameless file that lasts as long as its owner."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    weakref.finalize(owner, file.close)
    if (wanted := os.environ.get("TMPDIR")) and not os.path.isdir(wanted):
        _notices.add(
            f'TMPDIR "{wanted}" is no folder, so rows were spilled to {tempfile.gettempdir()}.'
        )
    return file


def spill_notices() -> list[str]:
    """Where rows went, if not where they were asked to. Each is told once."""
    return [_notices.pop() for _ in range(len(_notices))]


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


@dataclass(frozen=True)
class _Spilled:
    """Shares on disk, as one Arrow message each, so that any of them can be read alone."""

    schema: pa.Schema
    bounds: Ints
    file_offsets: Ints


class Exchange:
    """Each sender gives a table that is cut into partitions.

    A receiver gets its partitions from them all.
    """

    def __init__(self, bytes_in_memory: int) -> None:
        self._room = bytes_in_memory
        self._sent: dict[int, PartitionedTable | _Spilled] = {}
        self._lock = threading.Lock()

    def send(self, sender: int, partitions: PartitionedTable) -> None:
        """Keep a sender's rows. Any thread may call."""
        with self._lock:
            fits = partitions.table.nbytes <= self._room
            self._room -= fits * partitions.table.nbytes
        self._sent[sender] = partitions if fits else self._spill(partitions)

    def sizes(self) -> Ints:
        """The rows in each partition, with a line for each sender."""
        return np.diff([self._sent[sender].bounds for sender in sorted(self._sent)])

    def receive(self, partitions: range) -> pd.DataFrame:
        """The rows of these partitions, sender by sender."""
        tables: list[pa.Table] = []
        for sender in sorted(self._sent):
            sent = self._sent[sender]
            has_rows = sent.bounds[partitions.start] < sent.bounds[partitions.stop]
            # Without rows, a sender can only widen a type.
            if has_rows or not tables or sent.schema != tables[-1].schema:
                tables.append(self._rows(sent, partitions))
        return stacked(tables)

    def _spill(self, partitions: PartitionedTable) -> _Spilled:
        columns = [to_arrow(column) for column in partitions.table.columns]
        rows = pa.RecordBatch.from_arrays(columns, schema=partitions.table.schema)
        # Arrow would write an empty slice of text with all the bytes that it was cut from.
        messages = [
            rows[start:stop].serialize() if start < stop else b""
            for start, stop in pairwise(partitions.bounds.tolist())
        ]
        with failures("write", TEMPORARY_FILE), self._lock:
            start = self._file.seek(0, os.SEEK_END)
            self._file.writelines(messages)
            self._file.flush()
        file_offsets = start + offsets_of(np.array(list(map(len, messages))))
        return _Spilled(rows.schema, partitions.bounds, file_offsets)

    @cached_property
    def _file(self) -> IO[bytes]:
        return temporary_file(self)

    def _rows(self, sent: PartitionedTable | _Spilled, partitions: range) -> pa.Table:
        if isinstance(sent, PartitionedTable):
            return sent.rows(partitions)
        start, stop = sent.file_offsets[[partitions.start, partitions.stop]]
        with failures("read", TEMPORARY_FILE), self._lock:
            self._file.seek(start)
            content = self._file.read(stop - start)
        messages = pa.ipc.MessageReader.open_stream(content)
        batches = [pa.ipc.read_record_batch(message, sent.schema) for message in messages]
        return pa.Table.from_batches(batches, sent.schema)
