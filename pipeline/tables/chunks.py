"""Parquet column chunks as they are stored, so that they can move to another file without being encoded again."""

import io
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.columns.text import is_text
from pipeline.tables import thrift

# Field ids and codes from the format's parquet.thrift.
FILE_GROUPS, GROUP_CHUNKS, CHUNK_DETAILS = 4, 1, 3
_TYPE, _ENCODINGS, _PATH, _CODEC, _VALUES, _SIZE, _STORED_SIZE = range(1, 8)
_DATA_PAGE, _DICTIONARY_PAGE = 9, 11
_BYTE_ARRAY = 6
_CODEC_CODES = {"SNAPPY": 1, "ZSTD": 6}
_ENCODING_CODES = {
    "PLAIN": 0,
    "PLAIN_DICTIONARY": 2,
    "RLE": 3,
    "DELTA_LENGTH_BYTE_ARRAY": 6,
    "DELTA_BYTE_ARRAY": 7,
    "RLE_DICTIONARY": 8,
}
# Readers make up for some older writers' faults by name, which a copy would lose.
_KNOWN_WRITERS = ("parquet-cpp-arrow", "Polars", "DuckDB")


@dataclass(frozen=True)
class Chunk:
    """One column of one row group. The offsets in `details` are those of a file in which it lay at `start`."""

    details: thrift.Struct
    start: int
    pages: pa.Buffer

    @property
    def column(self) -> str:
        return self.details[_PATH][1][1][0].decode()

    @property
    def unpacked_size(self) -> int:
        return self.details[_SIZE][1]

    def details_at(self, start: int) -> thrift.Struct:
        offsets = [field for field in (_DATA_PAGE, _DICTIONARY_PAGE) if field in self.details]
        return self.details | {field: (thrift.I64, self.details[field][1] - self.start + start) for field in offsets}

    def named(self, column: str) -> "Chunk":
        return Chunk(self.details | {_PATH: (thrift.LIST, (thrift.BINARY, [column.encode()]))}, self.start, self.pages)


@dataclass(frozen=True)
class StoredGroup:
    """An input's row group, with the chunks that are fit to copy, by their column's place in the table."""

    rows: int
    chunks: dict[int, Chunk]


def footer_of(file: pa.Buffer) -> thrift.Struct:
    return thrift.read(io.BytesIO(file[len(file) - 8 - int.from_bytes(file[-8:-4], "little") : -8]))


def chunks_of(file: pa.Buffer) -> list[Chunk]:
    """The chunks of a file that Arrow has just written, with neither page index nor bloom filter."""
    chunks = []
    for group in footer_of(file)[FILE_GROUPS][1][1]:
        for entry in group[GROUP_CHUNKS][1][1]:
            details = entry[CHUNK_DETAILS][1]
            start = details.get(_DICTIONARY_PAGE, details[_DATA_PAGE])[1]
            chunks.append(Chunk(details, start, file.slice(start, details[_STORED_SIZE][1])))
    return chunks


def _copied(chunk: pq.ColumnChunkMetaData, file: pa.NativeFile) -> Chunk:
    details: thrift.Struct = {
        _TYPE: (thrift.I32, _BYTE_ARRAY),
        _ENCODINGS: (thrift.LIST, (thrift.I32, [_ENCODING_CODES[name] for name in chunk.encodings])),
        _CODEC: (thrift.I32, _CODEC_CODES[chunk.compression]),
        _VALUES: (thrift.I64, chunk.num_values),
        _SIZE: (thrift.I64, chunk.total_uncompressed_size),
        _STORED_SIZE: (thrift.I64, chunk.total_compressed_size),
        _DATA_PAGE: (thrift.I64, chunk.data_page_offset),
    }
    start = chunk.data_page_offset
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < start:
        start = chunk.dictionary_page_offset
        details[_DICTIONARY_PAGE] = (thrift.I64, start)
    return Chunk(
        details, start, file.get_stream(start, chunk.total_compressed_size).read_buffer(chunk.total_compressed_size)
    )


def copyable_columns(metadata: pq.FileMetaData, schema: pa.Schema) -> dict[int, int]:
    """Each text column's place in the table, and among the chunks. Numbers come out smaller when encoded anew."""
    if not metadata.created_by.startswith(_KNOWN_WRITERS):
        return {}
    columns = [metadata.schema.column(leaf) for leaf in range(metadata.num_columns)]
    leaves = {column.name: leaf for leaf, column in enumerate(columns) if column.path == column.name}
    return {
        place: leaves[field.name]
        for place, field in enumerate(schema)
        if is_text(field.type) and schema.get_field_index(field.name) == place and field.name in leaves
    }


def stored_group(group: pq.RowGroupMetaData, columns: dict[int, int], file: pa.NativeFile) -> StoredGroup:
    chunks = {place: group.column(leaf) for place, leaf in columns.items()}
    fit = {
        place: _copied(chunk, file)
        for place, chunk in chunks.items()
        if chunk.compression in _CODEC_CODES
        and chunk.num_values == group.num_rows
        and _ENCODING_CODES.keys() >= set(chunk.encodings)
    }
    return StoredGroup(group.num_rows, fit)
