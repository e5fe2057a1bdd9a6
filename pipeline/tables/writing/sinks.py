"""A sink takes tables in order and writes them in the format that its name asks for."""

from functools import partial
from typing import Any, Protocol

import pyarrow as pa

from pipeline.errors import ScorepipeError
from pipeline.tables.sources import FORMATS, suffixes
from pipeline.tables.writing.staging import Output
from pipeline.threads import in_order

_ALREADY_COMPRESSED = ("parquet", "xlsx")


class Sink(Protocol):
    def encode(self, table: pa.Table) -> Any:
        """The work that any thread can do, in any order."""

    def write(self, encoded: Any) -> None: ...

    def close(self) -> None: ...


def _output_format(output: Output) -> tuple[str, str | None]:
    """The format and the compression that an output's name asks for."""
    suffix, compression = suffixes(output.name)
    kind = FORMATS.get(suffix)
    if kind and not (compression and kind in _ALREADY_COMPRESSED):
        return kind, compression
    if output.is_stream:
        return "csv", compression
    raise ScorepipeError(
        f"{output.name}: the extension names no format. Use .csv, .tsv, .json, .jsonl, .parquet or "
        ".xlsx; the first four may end in .gz, .bz2, .xz or .zst."
    )


def guards_formulas(path: str) -> bool:
    """Whether an output of that name is text whose formulas are guarded, unless it is raw."""
    return FORMATS.get(suffixes(path)[0], "csv") in ("csv", "tsv")


def open_sink(output: Output, *, raw_text: bool = False) -> Sink:
    """The sink for the format that the output's name asks for."""
    kind, compression = _output_format(output)
    match kind:
        case "parquet":
            from pipeline.tables.writing.parquet import ParquetSink

            return ParquetSink(output)
        case "xlsx":
            from pipeline.tables.writing.workbook import WorkbookSink

            return WorkbookSink(output)
        case "json":
            from pipeline.tables.writing.text import JsonArraySink

            return JsonArraySink(output, compression)
        case _:
            from pipeline.tables.writing.text import TextSink

            return TextSink(output, kind, compression, raw_text=raw_text)


def write_table(sink: Sink, table: pa.Table, step: int = 1 << 17) -> None:
    """Write a whole table, `step` rows at a time."""
    starts = range(0, max(len(table), 1), step)
    for encoded in in_order(partial(sink.encode, table.slice(start, step)) for start in starts):
        sink.write(encoded)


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
