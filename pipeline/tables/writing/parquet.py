"""Parquet output, with each column's encoding chosen for what it holds."""

import base64
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.columns.arrays import arrow, decoded
from pipeline.columns.names import without_repeats
from pipeline.columns.text import is_text
from pipeline.tables.locations import failures
from pipeline.tables.reading.parquet import CATEGORICAL
from pipeline.tables.writing.staging import Output

_FEWEST_IN_GROUP = 1 << 15
_MOST_TABLES_IN_GROUP = 256
_SAMPLE = 4096


def _as_read_back(field: pa.Field) -> pa.Field:
    """A dictionary that only served speed is read back as its plain type."""
    if not pa.types.is_dictionary(field.type):
        return field
    return (
        field.remove_metadata()
        if CATEGORICAL in (field.metadata or {})
        else field.with_type(field.type.value_type)
    )


def _repeats(column: Any) -> bool:
    if pa.types.is_dictionary(column.type):
        return True
    if not (pa.types.is_integer(column.type) or is_text(column.type)) or pa.types.is_string_view(column.type):
        return False
    sample = column.slice(0, _SAMPLE).drop_null()
    if (
        column.type == pa.int64()
        and len(sample)
        and pc.max(sample).as_py() - pc.min(sample).as_py() < 1 << 12
    ):
        # Differences pack as tightly as a dictionary's codes would, and need no hashing.
        return False
    return 4 * pc.count_distinct(sample).as_py() <= len(sample)


class ParquetSink:
    def __init__(self, output: Output) -> None:
        self._output = output
        # Arrow makes many small writes, and each one that reached Python would wait for the interpreter lock.
        self._stream = pa.BufferedOutputStream(pa.PythonFile(output, "w"), 2 << 20)
        self._writer: Any = None
        self._waiting: list[pa.Table] = []

    def encode(self, table: pa.Table) -> pa.Table:
        return table

    def write(self, encoded: pa.Table) -> None:
        if len(encoded) or not (self._waiting or self._writer):
            self._waiting.append(encoded)
        if sum(map(len, self._waiting)) >= _FEWEST_IN_GROUP or len(self._waiting) >= _MOST_TABLES_IN_GROUP:
            self._flush()

    def _flush(self) -> None:
        with failures("write", self._output.name):
            self._writer = self._writer or self._open(max(self._waiting, key=len))
            table = pa.concat_tables(map(self._conformed, self._waiting))
            self._writer.write_table(table, row_group_size=max(len(table), 1))
        self._waiting = []

    def _conformed(self, table: pa.Table) -> pa.Table:
        """Files, and so batches, differ in which columns come as dictionaries."""
        columns = []
        for column, kind in zip(table.columns, self._writer.schema.types, strict=True):
            if column.type != kind:
                column = decoded(arrow(column))
                column = (
                    column.dictionary_encode().cast(kind)
                    if pa.types.is_dictionary(kind)
                    else column.cast(kind)
                )
            columns.append(column)
        return pa.Table.from_arrays(columns, schema=self._writer.schema)

    def _open(self, table: pa.Table) -> Any:
        names = without_repeats(table.column_names)
        schema = pa.schema([field.with_name(name) for field, name in zip(table.schema, names, strict=True)])
        repeating = [name for name, column in zip(names, table.columns, strict=True) if _repeats(column)]
        numbers = [field.name for field in schema if pa.types.is_primitive(field.type)]
        writer = pq.ParquetWriter(
            self._stream,
            schema,
            compression="snappy",
            use_dictionary=repeating,
            column_encoding={
                field.name: "DELTA_BINARY_PACKED"
                for field in schema
                if field.type == pa.int64() and field.name not in repeating
            },
            # On text they cost more than the rest of the writing, and seldom let a reader skip anything.
            write_statistics=numbers,
            store_schema=False,
            write_batch_size=1 << 17,
            max_rows_per_page=1 << 17,
        )
        read_back = pa.schema(map(_as_read_back, schema), table.schema.metadata)
        stored = {b"ARROW:schema": base64.b64encode(read_back.serialize())}
        writer.add_key_value_metadata({**(table.schema.metadata or {}), **stored})
        return writer

    def close(self) -> None:
        if self._waiting:
            self._flush()
        with failures("write", self._output.name):
            self._writer.close()
            self._stream.flush()

    def __del__(self) -> None:
        # After a failed run, the writer's own finalizer would print its error.
        with suppress(Exception):
            self._writer.close()
        if self._writer:
            self._writer.is_open = False
