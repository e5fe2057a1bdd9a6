"""A sink takes tables in order and writes them in the format that its name asks for."""

from typing import Any, Protocol

import pyarrow as pa

from pipeline.tables.sources import output_format
from pipeline.tables.writing.staging import Output


class Sink(Protocol):
    def encode(self, table: pa.Table) -> Any:
        """The work that any thread can do, in any order."""

    def write(self, encoded: Any) -> None: ...

    def close(self) -> None: ...


def open_sink(output: Output, *, raw_text: bool = False) -> Sink:
    """The sink for the format that the output's name asks for."""
    kind, compression = output_format(output.name, is_stream=output.is_stream)
    if kind == "parquet":
        from pipeline.tables.writing.parquet import ParquetSink

        return ParquetSink(output)
    if kind == "xlsx":
        from pipeline.tables.writing.workbook import WorkbookSink

        return WorkbookSink(output)
    from pipeline.tables.writing.text import JsonArraySink, TextSink

    if kind == "json":
        return JsonArraySink(output, compression)
    return TextSink(output, kind, compression, raw_text=raw_text)


def write_table(sink: Sink, table: pa.Table, step: int = 1 << 17) -> None:
    """Write a whole table, `step` rows at a time."""
    for start in range(0, max(len(table), 1), step):
        sink.write(sink.encode(table.slice(start, step)))


class Preview:
    """Keeps the first rows, for a terminal."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.head: pa.Table | None = None
        self.rows = 0

    def encode(self, table: pa.Table) -> pa.Table:
        return table

    def write(self, encoded: pa.Table) -> None:
        if not self.rows:
            self.head = encoded.slice(0, self._most)
        self.rows += len(encoded)

    def close(self) -> None:
        """There is no file."""
