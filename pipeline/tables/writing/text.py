"""The text formats.

Each batch is formatted and compressed on its own, so the workers share that work.
"""

import bz2
import gzip
import lzma
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from pipeline.tables.writing.delimited import delimited_rows
from pipeline.tables.writing.json_lines import json_lines
from pipeline.tables.writing.staging import Output

# All four formats define a run of compressed streams as one file.
_COMPRESSORS: dict[str | None, Callable[[Any], Any]] = {
    None: lambda data: data,
    "gzip": lambda data: gzip.compress(data, 6, mtime=0),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=3),
    "zstd": lambda data: pa.compress(data, "zstd"),
}


class TextSink:
    def __init__(
        self, output: Output, kind: str, compression: str | None, *, raw_text: bool
    ) -> None:
        self._output, self._guard, self._compress = output, not raw_text, _COMPRESSORS[compression]
        self._separator = {"csv": ",", "tsv": "\t"}.get(kind)
        self._started = False
        # How many cells the formula guard marked.
        self.guarded = 0

    def encode(self, table: pa.Table) -> tuple[list[str], Any, int]:
        if self._separator:
            data, guarded = delimited_rows(table, self._separator, guard=self._guard)
        else:
            data, guarded = json_lines(table), 0
        return table.column_names, self._compress(data), guarded

    def write(self, encoded: tuple[list[str], Any, int]) -> None:
        names, data, guarded = encoded
        if not self._started and self._separator:
            self._started = True
            self.write(
                self.encode(pa.Table.from_arrays([pa.array([name]) for name in names], names=names))
            )
        self.guarded += guarded
        self._output.write(data)

    def close(self) -> None:
        self._output.flush()


class JsonArraySink:
    """One array, with an object on each line."""

    def __init__(self, output: Output, compression: str | None) -> None:
        self._output = output
        self._compress = _COMPRESSORS[compression]
        self._has_rows = False

    def encode(self, table: pa.Table) -> Any:
        if not len(table):
            return None
        return self._compress(json_lines(table, ",\n")[:-2])

    def write(self, encoded: Any) -> None:
        if encoded is not None:
            self._output.write(self._compress(b",\n" if self._has_rows else b"[\n"))
            self._output.write(encoded)
            self._has_rows = True

    def close(self) -> None:
        self._output.write(self._compress(b"\n]\n" if self._has_rows else b"[]\n"))
        self._output.flush()
