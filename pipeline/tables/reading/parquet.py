"""Parquet files, streamed whatever the size of their row groups."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.columns.arrays import with_dictionary
from pipeline.columns.bad_bytes import with_bad_text_refused
from pipeline.columns.checks import Checks
from pipeline.tables.batch import Batch
from pipeline.tables.reading.base import HEAD_ROWS, Load, ReadOptions, head_of
from pipeline.tables.reading.header_row import check_width
from pipeline.tables.reading.streams import Bytes

# Marks a column that is a dictionary in the user's file, and not merely for speed.
CATEGORICAL = b"scorepipe.categorical"
_POLARS_ENUM = b"_PL_ENUM"
# Stored text may be far longer once decoded, so rows are read in pieces, and joined up to a size.
_ROWS_IN_PIECE = 1 << 14
_BATCH_BYTES = 24 << 20
_LARGE_GROUP = 50_000
# Other programs' lists of the input's columns, which they would prefer to the output's own.
_STALE_KEYS = (
    b"org.apache.spark.",
    b"parquet.avro.",
    b"avro.",
    b"iceberg.",
    b"writer.model.",
    b"delta.",
)


def with_categoricals_marked(schema: pa.Schema) -> pa.Schema:
    """The schema with CATEGORICAL on each dictionary column."""
    fields = []
    for field in schema:
        if pa.types.is_dictionary(field.type):
            field = field.with_metadata({**(field.metadata or {}), CATEGORICAL: ""})
        fields.append(field)
    return pa.schema(fields, schema.metadata)


def with_wide_codes(field: pa.Field) -> pa.Field:
    """A category column with room for the values of many dictionaries. An enum has only its own."""
    kind = field.type
    if not pa.types.is_dictionary(kind) or kind.index_type.bit_width >= 32:
        return field
    if any(key.startswith(_POLARS_ENUM) for key in field.metadata or ()):
        return field
    return field.with_type(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))


class ParquetFile:
    def __init__(self, content: Bytes, options: ReadOptions) -> None:
        self._content, self._options = content, options
        with content.seekable() as stored:
            file = pq.ParquetFile(stored, coerce_int96_timestamp_unit="us")
            self._metadata, schema = file.metadata, file.schema_arrow
        check_width(content.name, len(schema))
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        self.group_rows: list[int] = [group.num_rows for group in groups]
        # The row groups to read.
        self.groups = range(len(self.group_rows))
        # The places of the columns that may come as nulls.
        self.unneeded: set[int] = set()

        fields = map(with_wide_codes, schema) if len(self.groups) > 1 else schema
        kept = {
            key: value
            for key, value in (schema.metadata or {}).items()
            if not key.startswith(_STALE_KEYS)
        }
        self.schema = with_categoricals_marked(pa.schema(fields, kept or None))
        self._has_dictionaries = "dictionary<" in str(self.schema.types)

    def head(self) -> list[tuple[str, ...]]:
        with self._content.seekable() as stored:
            first = next(self._pieces(stored, HEAD_ROWS), None)
        return [] if first is None else head_of(first)

    def loads(self) -> Iterator[tuple[Load, float]]:
        total = sum(self.group_rows[group] for group in self.groups)
        line = start = 1 + sum(self.group_rows[: self.groups.start])
        with self._content.seekable() as stored:
            for pieces in self._gathered(stored):
                size = sum(map(len, pieces))
                yield partial(self._checked, pieces, line), (line + size - start) / total
                line += size
        if line - start != total:
            raise OSError(f"it holds {line - start:,} rows where its footer says {total:,}")

    def _pieces(
        self,
        stored: pa.NativeFile,
        rows: int,
        *,
        as_dictionaries: Sequence[str] = (),
        pre_buffer: bool = False,
    ) -> Iterator[pa.RecordBatch]:
        file = pq.ParquetFile(
            stored,
            metadata=self._metadata,
            read_dictionary=as_dictionaries,
            # In nanoseconds, such dates would end in 1677 and 2262.
            coerce_int96_timestamp_unit="us",
            pre_buffer=pre_buffer,
            buffer_size=1 << 20,
            page_checksum_verification=True,
        )
        groups = [group for group in self.groups if self.group_rows[group]]
        # Arrow cannot read a nested dictionary across two row groups.
        for span in [[own] for own in groups] if self._has_dictionaries else [groups]:
            yield from file.iter_batches(rows, span, self._decoded(), use_threads=False)

    def _decoded(self) -> list[str] | None:
        """The columns to decode, or None for all. Text is always read, for its bad bytes."""
        names, types = self.schema.names, self.schema.types
        skipped = {names[at] for at in self.unneeded if pa.types.is_primitive(types[at])}
        # Arrow chooses columns by name, and takes a dot for a path.
        if not skipped or len(set(names)) < len(names) or "." in "".join(names):
            return None
        return [name for name in names if name not in skipped]

    def _repetitive(self, stored: pa.NativeFile) -> list[str]:
        """The text columns to read as dictionaries, one to a row group, which saves a tenth."""
        if max(self.group_rows, default=0) < _LARGE_GROUP:
            return []
        # On a damaged footer `column` aborts the process. Buffering has Arrow refuse that first.
        sample = next(self._pieces(stored, _ROWS_IN_PIECE, pre_buffer=True))
        groups = map(self._metadata.row_group, self.groups)
        chunks = (group.column(at) for group in groups for at in range(group.num_columns))
        # Arrow cannot read this encoding as a dictionary.
        packed = {own.path_in_schema for own in chunks if "DELTA" in "".join(own.encodings)}
        texts = (own.name for own in sample.schema if own.type in (pa.string(), pa.large_string()))
        names = (own for own in texts if sample.schema.names.count(own) == 1 and own not in packed)
        return [name for name in names if 3 * len(sample[name].unique()) < len(sample)]

    def _gathered(self, stored: pa.NativeFile) -> Iterator[list[pa.RecordBatch]]:
        """Give the pieces of each batch."""
        most_rows = self._options.batch_rows
        if self._has_dictionaries:
            # Joined, they could outgrow their index type.
            yield from ([piece] for piece in self._pieces(stored, most_rows))
            return
        waiting, rows, size = [], 0, 0
        step, repetitive = min(most_rows, _ROWS_IN_PIECE), self._repetitive(stored)
        for piece in self._pieces(stored, step, as_dictionaries=repetitive):
            waiting.append(piece)
            rows, size = rows + len(piece), size + sum(map(_decoded_bytes, piece.columns))
            if rows >= most_rows or size >= _BATCH_BYTES:
                yield waiting
                waiting, rows, size = [], 0, 0
        if waiting:
            yield waiting

    def _checked(self, pieces: list[pa.RecordBatch], line: int) -> Batch:
        piece = pa.concat_batches(pieces) if len(pieces) > 1 else pieces[0]
        checks, columns, fields, decoded = Checks(len(piece)), [], [], self._decoded()
        for place, field in enumerate(self.schema):
            if decoded and field.name not in decoded:
                columns.append(pa.nulls(len(piece)))
                fields.append(pa.field(field.name, pa.null()))
                continue
            column = piece.column(field.name if decoded else place)
            column = with_bad_text_refused(column, field.name, checks)
            if pa.types.is_dictionary(field.type):
                column = column.cast(field.type)
            elif pa.types.is_dictionary(column.type):
                column = with_dictionary(column, column.dictionary.cast(field.type))
            columns.append(column)
            fields.append(field.with_type(column.type))
        table = pa.Table.from_arrays(columns, schema=pa.schema(fields, self.schema.metadata))
        return Batch(table, lines=range(line, line + len(piece)), errors=checks.errors)


def _decoded_bytes(column: pa.Array) -> int:
    """At most how much room the column takes, once any dictionary of texts is looked up."""
    if pa.types.is_dictionary(column.type):
        return len(column) * (pc.max(pc.binary_length(column.dictionary)).as_py() or 0)
    return column.get_total_buffer_size()
