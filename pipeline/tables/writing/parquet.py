"""Parquet output, with each column's encoding chosen for what it holds.

Arrow's writer uses one thread, which would cap a machine with many cores. So each worker has Arrow
write its batch as a small file. Their pages are laid end to end, and one footer gives their
offsets.
"""

import base64
import io
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.columns.arrays import Values
from pipeline.columns.matching import without_repeats
from pipeline.tables.locations import failures
from pipeline.tables.reading.parquet import CATEGORICAL, with_categoricals_marked
from pipeline.tables.reading.schemas import conformed
from pipeline.tables.writing import thrift
from pipeline.tables.writing.staging import Output

_MAGIC = b"PAR1"
_LENGTH_BYTES = 4

_FEWEST_IN_GROUP = 1 << 14
_MOST_TABLES_IN_GROUP = 256
_MOST_BYTES_WAITING = 16 << 20
_SAMPLE = 1 << 14


# The structs and field ids are those of the format's parquet.thrift.
class _FileMetaData(IntEnum):
    num_rows = 3
    row_groups = 4


class _RowGroup(IntEnum):
    columns = 1
    num_rows = 3
    file_offset = 5
    ordinal = 7


class _ColumnChunk(IntEnum):
    meta_data = 3


class _ColumnMetaData(IntEnum):
    data_page_offset = 9
    dictionary_page_offset = 11


@dataclass(frozen=True)
class SmallFile:
    """A file that Arrow has just written, with neither page index nor bloom filter."""

    pages: pa.Buffer
    footer: thrift.Struct

    @classmethod
    def parse(cls, content: pa.Buffer) -> "SmallFile":
        """Cut a whole file into its pages and its footer."""
        footer_end = len(content) - _LENGTH_BYTES - len(_MAGIC)
        footer_start = footer_end - int.from_bytes(content[footer_end : -len(_MAGIC)], "little")
        footer = thrift.read(io.BytesIO(content[footer_start:footer_end]))
        return cls(content[len(_MAGIC) : footer_start], footer)


def _shift(struct: thrift.Struct, offset_field: int, distance: int) -> None:
    if offset_field in struct:
        struct[offset_field] = thrift.Field(thrift.I64, struct[offset_field].value + distance)


class JoinedFile:
    """Appends small files of one schema to an output. `empty` has that schema, and no rows."""

    def __init__(self, output: Output, empty: SmallFile) -> None:
        self._output = output
        self._footer = empty.footer
        self._groups: list[bytes] = []
        self._rows = 0
        output.write(_MAGIC)

    def append(self, file: SmallFile) -> None:
        """Write the file's pages, and remember where its row groups now lie."""
        distance = self._output.tell() - len(_MAGIC)
        self._output.write(file.pages)
        for group in file.footer[_FileMetaData.row_groups].value.items:
            group.pop(_RowGroup.ordinal, None)
            _shift(group, _RowGroup.file_offset, distance)
            for chunk in group[_RowGroup.columns].value.items:
                for offset_field in _ColumnMetaData:
                    _shift(chunk[_ColumnChunk.meta_data].value, offset_field, distance)
            self._groups.append(thrift.encoded(group))
            self._rows += group[_RowGroup.num_rows].value

    def close(self) -> None:
        """Write the footer."""
        groups = thrift.Items(thrift.STRUCT, self._groups)
        self._footer[_FileMetaData.num_rows] = thrift.Field(thrift.I64, self._rows)
        self._footer[_FileMetaData.row_groups] = thrift.Field(thrift.LIST, groups)
        footer = thrift.encoded(self._footer)
        self._output.write(footer + len(footer).to_bytes(_LENGTH_BYTES, "little") + _MAGIC)


def _as_read_back(field: pa.Field) -> pa.Field:
    """A dictionary that only served speed is read back as its plain type."""
    if not pa.types.is_dictionary(field.type):
        return field
    if CATEGORICAL in (field.metadata or {}):
        others = {key: value for key, value in field.metadata.items() if key != CATEGORICAL}
        return field.with_metadata(others) if others else field.remove_metadata()
    return field.with_type(field.type.value_type)


def _schema_read_back(table: pa.Table) -> pa.Schema:
    named = zip(table.schema, without_repeats(table.column_names), strict=True)
    return pa.schema(
        [_as_read_back(field).with_name(name) for field, name in named], table.schema.metadata
    )


def _wants_dictionary(column: Values) -> bool:
    if pa.types.is_dictionary(column.type):
        return True
    if pa.types.is_integer(column.type):
        lowest, highest = (bound or 0 for bound in pc.min_max(column).as_py().values())
        if 4 * (highest - lowest) < len(column):
            return True
    elif column.type not in (pa.string(), pa.large_string(), pa.float64()):
        return False
    sample = column.slice(0, _SAMPLE)
    return 4 * len(sample.unique()) <= len(sample) - sample.null_count


def _as_file(table: pa.Table) -> SmallFile:
    """One row group; or, without rows, the footer that describes them all."""
    read_back, sink = _schema_read_back(table), pa.BufferOutputStream()
    fields = [
        field.with_type(kind) for field, kind in zip(read_back, table.schema.types, strict=True)
    ]
    table = pa.Table.from_arrays(table.columns, schema=pa.schema(fields))
    coded = [field.name for field in fields if _wants_dictionary(table[field.name])]
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="snappy",
        use_dictionary=coded,
        # fastparquet misreads delta packing and pages of version 2, without an error.
        data_page_version="1.0",
        # On text they cost more than the rest of the writing, and seldom let a reader skip
        # anything.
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
    return SmallFile.parse(sink.getvalue())


@dataclass(frozen=True)
class _Group:
    table: pa.Table
    # None while the table is too small to be a row group.
    file: SmallFile | None = None


def _size(table: pa.Table) -> int:
    return table.get_total_buffer_size() + 8 * len(table) * table.num_columns


class ParquetSink:
    def __init__(self, output: Output) -> None:
        self._output = output
        # As the first table reads back. Which columns come as dictionaries varies from batch to
        # batch.
        self._schema: Any = None
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = 0

    def encode(self, table: pa.Table) -> _Group:
        if len(table) < _FEWEST_IN_GROUP:
            return _Group(table)
        with failures("write", self._output.name):
            return _Group(table, _as_file(table))

    def write(self, encoded: _Group) -> None:
        schema = _schema_read_back(encoded.table)
        if self._schema is None:
            self._schema = schema
            with failures("write", self._output.name):
                self._file = JoinedFile(self._output, _as_file(encoded.table.slice(0, 0)))
        if encoded.file and schema.equals(self._schema):
            self._flush()
            self._file.append(encoded.file)
            return
        # Small tables wait for more, since tiny row groups are slow to read.
        self._waiting.append(encoded.table)
        is_enough = sum(map(len, self._waiting)) >= _FEWEST_IN_GROUP
        self._waiting_bytes += _size(encoded.table)
        is_enough |= self._waiting_bytes >= _MOST_BYTES_WAITING
        if is_enough or len(self._waiting) >= _MOST_TABLES_IN_GROUP:
            self._flush()

    def _flush(self) -> None:
        tables, self._waiting = self._waiting, []
        self._waiting_bytes = 0
        if any(map(len, tables)):
            schema = with_categoricals_marked(self._schema)
            with failures("write", self._output.name):
                tables = [conformed(table.rename_columns(schema.names), schema) for table in tables]
                file = _as_file(pa.concat_tables(tables))
            self._file.append(file)

    def close(self) -> None:
        self._flush()
        self._file.close()
