"""An all-to-all exchange of rows, through memory or TMPDIR."""

import os
import threading
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, offsets_of, to_arrow
from pipeline.columns.splits import Shares, stacked
from pipeline.engine.spool import TEMPORARY_FILE, temporary_file
from pipeline.tables.locations import failures


@dataclass(frozen=True)
class _Spilled:
    """Shares on disk, as one Arrow message each, so that any of them can be read alone."""

    schema: pa.Schema
    bounds: Ints
    file_offsets: Ints


class Exchange:
    """Each sender gives a table that is cut into shares.

    A receiver gets its shares from them all.
    """

    def __init__(self, bytes_in_memory: int) -> None:
        self._room = bytes_in_memory
        self._sent: dict[int, Shares | _Spilled] = {}
        self._lock = threading.Lock()

    def send(self, sender: int, shares: Shares) -> None:
        """Keep a sender's rows. Any thread may call."""
        with self._lock:
            fits = shares.table.nbytes <= self._room
            self._room -= fits * shares.table.nbytes
        self._sent[sender] = shares if fits else self._spill(shares)

    def sizes(self) -> Ints:
        """The rows in each share, with a line for each sender."""
        return np.diff([self._sent[sender].bounds for sender in sorted(self._sent)])

    def receive(self, shares: range) -> pd.DataFrame:
        """The rows of these shares, sender by sender."""
        return stacked(self._rows(self._sent[sender], shares) for sender in sorted(self._sent))

    def _spill(self, shares: Shares) -> _Spilled:
        columns = [to_arrow(column) for column in shares.table.columns]
        rows = pa.RecordBatch.from_arrays(columns, schema=shares.table.schema)
        # Arrow would write an empty slice of text with all the bytes that it was cut from.
        messages = [
            rows[start:stop].serialize() if start < stop else b""
            for start, stop in pairwise(shares.bounds.tolist())
        ]
        with failures("write", TEMPORARY_FILE), self._lock:
            start = self._file.seek(0, os.SEEK_END)
            self._file.writelines(messages)
            self._file.flush()
        file_offsets = start + offsets_of(np.array(list(map(len, messages))))
        return _Spilled(rows.schema, shares.bounds, file_offsets)

    @cached_property
    def _file(self) -> IO[bytes]:
        return temporary_file(self)

    def _rows(self, sent: Shares | _Spilled, shares: range) -> pa.Table:
        if isinstance(sent, Shares):
            return sent.rows(shares)
        start, stop = sent.file_offsets[[shares.start, shares.stop]]
        with failures("read", TEMPORARY_FILE), self._lock:
            self._file.seek(start)
            content = self._file.read(stop - start)
        messages = pa.ipc.MessageReader.open_stream(content)
        batches = [pa.ipc.read_record_batch(message, sent.schema) for message in messages]
        return pa.Table.from_batches(batches, sent.schema)
