"""Parquet output, with each column's encoding chosen for what it holds."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.columns.arrays import arrow, decoded
from pipeline.columns.names import without_repeats
from pipeline.tables.chunks import Chunk, StoredGroup, chunks_of
from pipeline.tables.locations import failures
from pipeline.tables.reading.parquet import CATEGORICAL, with_categoricals_marked
from pipeline.tables.writing.parquet_joining import JoinedFile
from pipeline.tables.writing.staging import Output

_FEWEST_IN_GROUP = 1 << 14
_MOST_TABLES_IN_GROUP = 256
_SAMPLE = 2048


def _as_read_back(field: pa.Field) -> pa.Field:
    """A dictionary that only served speed is read back as its plain type."""
    if not pa.types.is_dictionary(field.type):
        return field
    return field.remove_metadata() if CATEGORICAL in (field.metadata or {}) else field.with_type(field.type.value_type)


def _schema_read_back(table: pa.Table) -> pa.Schema:
    named = zip(table.schema, without_repeats(table.column_names), strict=True)
    return pa.schema([_as_read_back(field).with_name(name) for field, name in named], table.schema.metadata)


def _wants_dictionary(column: Any) -> bool:
    if pa.types.is_dictionary(column.type):
        return True
    if not pa.types.is_integer(column.type) and column.type not in (pa.string(), pa.large_string(), pa.float64()):
        return False
    sample = column.slice(0, _SAMPLE)
    if column.type == pa.int64():
        low, high = pc.min_max(sample).as_py().values()
        # Small differences pack as tightly as a dictionary's codes would, and need no hashing.
        if high is None or high - low < 1 << 12:
            return False
    return 4 * len(sample.unique()) <= len(sample) - sample.null_count


def _as_file(table: pa.Table) -> pa.Buffer:
    """One row group; or, without rows, the footer that describes them all."""
    read_back, sink = _schema_read_back(table), pa.BufferOutputStream()
    fields = [field.with_type(kind) for field, kind in zip(read_back, table.schema.types, strict=True)]
    table = pa.Table.from_arrays(table.columns, schema=pa.schema(fields))
    coded = [field.name for field in fields if _wants_dictionary(table[field.name])]
    packed = [field.name for field in fields if field.type == pa.int64() and field.name not in coded]
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="snappy",
        use_dictionary=coded,
        column_encoding=dict.fromkeys(packed, "DELTA_BINARY_PACKED"),
        # On text they cost more than the rest of the writing, and seldom let a reader skip anything.
        write_statistics=[field.name for field in fields if pa.types.is_primitive(field.type)],
        store_schema=False,
        write_batch_size=1 << 18,
        max_rows_per_page=1 << 18,
    ) as writer:
        if len(table):
            writer.write_table(table, row_group_size=len(table))
        else:
            stored = {b"ARROW:schema": base64.b64encode(read_back.serialize())}
            writer.add_key_value_metadata({**(read_back.metadata or {}), **stored})
    return sink.getvalue()


@dataclass(frozen=True)
class _Group:
    table: pa.Table
    # None while the table is too small to be a row group.
    chunks: list[Chunk] | None = None


def _encoded(table: pa.Table, stored: Mapping[int, Chunk]) -> list[Chunk]:
    """The chunks of one row group. Those in `stored`, by their column's place, need no encoding."""
    names = without_repeats(table.column_names)
    rest = table.rename_columns(names).select([place for place in range(len(names)) if place not in stored])
    chunks = chunks_of(_as_file(rest))
    chunks += [chunk.named(names[place]) for place, chunk in stored.items()]
    places = {name: place for place, name in enumerate(names)}
    return sorted(chunks, key=lambda chunk: places[chunk.column])


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    pairs = zip(table.columns, schema.types, strict=True)
    columns = [column if column.type == kind else decoded(arrow(column)).cast(kind) for column, kind in pairs]
    return pa.Table.from_arrays(columns, schema=schema)


class ParquetSink:
    def __init__(self, output: Output) -> None:
        self._output = output
        # As the first table reads back. Which columns come as dictionaries varies from batch to batch.
        self._schema: Any = None
        self._waiting: list[pa.Table] = []

    def encode(self, table: pa.Table) -> list[_Group]:
        return [self._group(table, {})]

    def encode_beside(self, table: pa.Table, stored: Sequence[StoredGroup]) -> list[_Group]:
        starts = accumulate((group.rows for group in stored), initial=0)
        return [
            self._group(table.slice(start, group.rows), group.chunks)
            for group, start in zip(stored, starts, strict=False)
        ]

    def _group(self, table: pa.Table, stored: Mapping[int, Chunk]) -> _Group:
        with failures("write", self._output.name):
            return _Group(table, _encoded(table, stored) if len(table) >= _FEWEST_IN_GROUP else None)

    def write(self, encoded: list[_Group]) -> None:
        for group in encoded:
            schema = _schema_read_back(group.table)
            if self._schema is None:
                with failures("write", self._output.name):
                    self._schema, empty_file = schema, _as_file(group.table.slice(0, 0))
                self._file = JoinedFile(self._output, empty_file)
            if group.chunks is not None and schema.equals(self._schema):
                self._flush()
                self._file.append(len(group.table), group.chunks)
                continue
            # Small tables wait for more, since tiny row groups are slow to read.
            self._waiting.append(group.table)
            if sum(map(len, self._waiting)) >= _FEWEST_IN_GROUP or len(self._waiting) >= _MOST_TABLES_IN_GROUP:
                self._flush()

    def _flush(self) -> None:
        tables, self._waiting = self._waiting, []
        if rows := sum(map(len, tables)):
            with failures("write", self._output.name):
                schema = with_categoricals_marked(self._schema)
                chunks = _encoded(pa.concat_tables(_conformed(table, schema) for table in tables), {})
            self._file.append(rows, chunks)

    def close(self) -> None:
        self._flush()
        self._file.close()
