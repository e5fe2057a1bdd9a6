"""Keeps rows between two passes: in memory while they fit a budget, then in a temporary file.

Moving them to that file is called spilling. A `Spool` keeps whole items, such as batches. An
`Exchange` keeps partitioned tables, and gives them back by partition.
"""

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
    """Open a nameless file, which is closed when its owner is garbage collected."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    weakref.finalize(owner, file.close)
    wanted = os.environ.get("TMPDIR")
    if wanted and not os.path.isdir(wanted):
        _notices.add(
            f'TMPDIR "{wanted}" is no folder, so rows were spilled to {tempfile.gettempdir()}.'
        )
    return file


def spill_notices() -> list[str]:
    """Return the notices about an unusable TMPDIR, and forget them, so that each is told once."""
    return [_notices.pop() for _ in range(len(_notices))]


class Spool(Generic[Item]):
    """A list that pickles to disk the items that pass its budget. Any thread may use it."""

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
                self._file_offsets[number] = self._file.seek(0, os.SEEK_END)
                pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            return number

    def get(self, number: int, *, again: bool = False) -> Item:
        """Return the item with that number. The spool drops it, unless it is wanted `again`."""
        if self._file and number in self._file_offsets:
            with failures("read", TEMPORARY_FILE), self._lock:
                self._file.seek(self._file_offsets[number])
                return pickle.load(self._file)
        if again:
            return self._in_memory[number]
        return self._in_memory.pop(number)


@dataclass(frozen=True)
class _Spilled:
    """A partitioned table on disk. Each partition is one Arrow message, and can be read alone."""

    schema: pa.Schema
    # Where each partition starts, and the last one ends: in rows, and in bytes of the file.
    bounds: Ints
    file_offsets: Ints


class Exchange:
    """A shuffle on one machine: tables come in by sender, and their rows go out by partition.

    Each sender has a number, and gives one table that is cut into partitions. A receiver asks for
    a range of partitions, and gets those rows from every sender.
    """

    def __init__(self, bytes_in_memory: int) -> None:
        self._room = bytes_in_memory
        self._sent: dict[int, PartitionedTable | _Spilled] = {}
        self._lock = threading.Lock()

    def send(self, sender: int, partitions: PartitionedTable) -> None:
        """Keep a sender's rows. Any thread may call."""
        with self._lock:
            fits = partitions.table.nbytes <= self._room
            if fits:
                self._room -= partitions.table.nbytes
        self._sent[sender] = partitions if fits else self._spill(partitions)

    def sizes(self) -> Ints:
        """Count the rows. The matrix has a row per sender and a column per partition."""
        return np.diff([self._sent[sender].bounds for sender in sorted(self._sent)])

    def receive(self, partitions: range) -> pd.DataFrame:
        """Return the rows of these partitions, in order of sender, with the columns as sent."""
        tables: list[pa.Table] = []
        for sender in sorted(self._sent):
            sent = self._sent[sender]
            has_rows = sent.bounds[partitions.start] < sent.bounds[partitions.stop]
            # A sender without rows matters only for its schema, which may widen a column's type.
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
