"""Parquet files, streamed whatever the size of their row groups."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.batch import Batch
from pipeline.columns.arrays import to_arrow, with_dictionary, without_dictionary
from pipeline.columns.checks import Checks
from pipeline.columns.text import as_text, is_text
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.cells import BAD_BYTES, repaired
from pipeline.tables.reading.headers import check_width
from pipeline.tables.reading.streams import Bytes

# Marks a column that is a dictionary in the user's file, and not merely for speed.
CATEGORICAL = b"scorepipe.categorical"
_BATCH_BYTES = 12 << 20
_SMALL_DICTIONARY_BYTES = 1 << 17
# pandas and Polars write the large kind.
_PLAIN_TEXT = (pa.string(), pa.large_string())


def with_categoricals_marked(schema: pa.Schema) -> pa.Schema:
    """The schema with CATEGORICAL on each dictionary column."""
    fields = [
        field.with_metadata({CATEGORICAL: ""}) if pa.types.is_dictionary(field.type) else field
        for field in schema
    ]
    return pa.schema(fields, schema.metadata)


class ParquetFile:
    def __init__(self, content: Bytes, options: ReadOptions) -> None:
        self._content, self._options = content, options
        with content.seekable() as stored:
            file = pq.ParquetFile(stored)
            self._metadata, schema = file.metadata, file.schema_arrow
        check_width(content.name, len(schema))
        self.schema = with_categoricals_marked(schema)
        self.group_rows: list[int] = [
            self._metadata.row_group(n).num_rows for n in range(self._metadata.num_row_groups)
        ]
        # The row groups to read.
        self.groups = range(len(self.group_rows))

    def _opened(self, stored: pa.NativeFile, as_dictionaries: list[str]) -> pq.ParquetFile:
        return pq.ParquetFile(
            stored,
            metadata=self._metadata,
            read_dictionary=as_dictionaries,
            pre_buffer=False,
            buffer_size=1 << 20,
            page_checksum_verification=True,
        )

    def _repetitive(self, stored: pa.NativeFile, number: int) -> list[str]:
        """The text columns with few values, which are cheaper to carry as dictionaries."""
        # On a damaged footer `group.column` aborts the process, so only groups that Arrow has begun
        # to read are asked.
        if (
            next(self._opened(stored, []).iter_batches(1, [number], use_threads=False), None)
            is None
        ):
            return []
        group = self._metadata.row_group(number)
        names = self.schema.names
        plain = {
            field.name
            for field in self.schema
            if field.type in _PLAIN_TEXT and names.count(field.name) == 1
        }
        return [
            chunk.path_in_schema
            for chunk in map(group.column, range(group.num_columns))
            if chunk.path_in_schema in plain
            and chunk.has_dictionary_page
            and chunk.data_page_offset - chunk.dictionary_page_offset < _SMALL_DICTIONARY_BYTES
            and chunk.total_uncompressed_size < 3 * group.num_rows
        ]

    def loads(self) -> Iterator[tuple[Load, float]]:
        total = sum(self.group_rows[group] for group in self.groups)
        if not total:
            return
        filled = [number for number in self.groups if self.group_rows[number]]
        first = self._metadata.row_group(filled[0])
        rows = max(
            1,
            min(
                self._options.batch_rows,
                _BATCH_BYTES * (first.num_rows + 1) // (first.total_byte_size + 1),
            ),
        )
        # Each row group has a dictionary of its own, which pays only in a large one.
        has_large_groups = total >= len(self.groups) * 50_000
        line = start = 1 + sum(self.group_rows[: self.groups[0]])
        with self._content.seekable() as stored:
            file = self._opened(
                stored, self._repetitive(stored, filled[0]) if has_large_groups else []
            )
            batches = file.iter_batches(rows, list(self.groups), use_threads=False)
            for pieces in self._gathered(batches, rows):
                size = sum(map(len, pieces))
                yield partial(self._checked, pieces, line), (line + size - start) / total
                line += size
        if line - start != total:
            raise OSError(f"it holds {line - start:,} rows where its footer says {total:,}")

    def _gathered(
        self, pieces: Iterator[pa.RecordBatch], rows: int
    ) -> Iterator[list[pa.RecordBatch]]:
        """Pieces end with their row group where a column is a dictionary, and each batch has a
        fixed cost.
        """
        # Joined, the user's own dictionaries could outgrow their index type.
        room = 0 if "dictionary<" in str(self.schema.types) else rows
        waiting: list[pa.RecordBatch] = []
        for piece in pieces:
            waiting.append(piece)
            if sum(map(len, waiting)) + len(piece) > room:
                yield waiting
                waiting = []
        if waiting:
            yield waiting

    def _checked(self, pieces: list[pa.RecordBatch], line: int) -> Batch:
        piece = _joined(pieces)
        checks, columns, fields = Checks(len(piece)), [], []
        for field, column in zip(self.schema, piece.columns, strict=True):
            try:
                column.validate(full=not _is_ascii(column))
            except pa.ArrowInvalid:
                column = _with_bad_text_refused(column, field.name, checks)
            if field.type in _PLAIN_TEXT and pa.types.is_dictionary(column.type):
                column = with_dictionary(column, column.dictionary.cast(field.type))
            columns.append(column)
            fields.append(field.with_type(column.type))
        table = pa.Table.from_arrays(columns, schema=pa.schema(fields, self.schema.metadata))
        return Batch(table, lines=range(line, line + len(piece)), faults=checks.faults)


def _joined(pieces: list[pa.RecordBatch]) -> pa.RecordBatch:
    if len(pieces) > 1:
        return pa.concat_batches(pieces)
    return pieces[0]


def _is_ascii(column: pa.Array) -> bool:
    return (
        column.type in _PLAIN_TEXT
        and np.frombuffer(column.buffers()[2] or b"", np.uint8).max(initial=0) < 0x80
    )


def _with_bad_text_refused(column: pa.Array, name: str, checks: Checks) -> pa.Array:
    plain = without_dictionary(column)
    if not is_text(plain.type):
        column.validate(full=True)
    text, broken = repaired(as_text(plain))
    checks.refuse(broken, "invalid_encoding", name, f'{name} "', text, f'" {BAD_BYTES}')
    return to_arrow(text.cast(column.type))
