"""Parquet files, streamed whatever the size of their row groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.batch import Batch
from pipeline.columns.arrays import with_dictionary
from pipeline.columns.checks import Checks
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.blocks import with_bad_text_refused
from pipeline.tables.reading.headers import check_width
from pipeline.tables.reading.streams import Bytes

# Marks a column that is a dictionary in the user's file, and not merely for speed.
CATEGORICAL = b"scorepipe.categorical"
_POLARS_ENUM = b"_PL_ENUM"
_BATCH_BYTES = 32 << 20
# Past this size, copying pieces together costs more than it saves.
_JOINED_BYTES = 12 << 20
_SMALL_DICTIONARY_BYTES = 1 << 17
# Each row group has a dictionary of its own, which pays only in a large one.
_LARGE_GROUP = 50_000
_ROWS_SAMPLED = 1024
# The least that a text takes on average where it is stored in full.
_PLAIN_CELL_BYTES = 8
# pandas and Polars write the large kind.
_PLAIN_TEXT = (pa.string(), pa.large_string())
# Other programs' lists of the input's columns, which they would prefer to the output's own.
_STALE_KEYS = (
    b"org.apache.spark.",
    b"parquet.avro.",
    b"avro.",
    b"iceberg.",
    b"writer.model.",
    b"delta.",
)
# Types of which Arrow keeps only the bytes.
_LOST_TYPES = ("INTERVAL", "BSON")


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


@dataclass(frozen=True)
class _Survey:
    """What the start of a row group shows."""

    # The text columns that are cheaper to carry as dictionaries.
    repetitive: list[int]
    # A row's decoded size.
    row_bytes: int
    # True if every text column is stored in full, and so would shrink a row by turning into a
    # dictionary. A column that is still empty could turn into one unseen.
    is_plain: bool = False

    def stands_for(self, stored_row_bytes: int) -> bool:
        """Whether another group is so alike that it needs no survey.

        Where a column is one page, as DuckDB writes it, a survey takes as long as the reading.
        """
        return self.is_plain and abs(stored_row_bytes - self.row_bytes) < _PLAIN_CELL_BYTES / 2


class ParquetFile:
    def __init__(self, content: Bytes, options: ReadOptions, notices: list[str]) -> None:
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
        self._leaves = [self._metadata.schema.column(n) for n in range(self._metadata.num_columns)]
        notices += [
            f'The column "{leaf.path}" is a Parquet {leaf.converted_type}, '
            "which Arrow cannot keep. "
            "It comes out as its raw bytes."
            for leaf in self._leaves
            if leaf.converted_type in _LOST_TYPES
        ]

    def loads(self) -> Iterator[tuple[Load, float]]:
        total = sum(self.group_rows[group] for group in self.groups)
        line = start = 1 + sum(self.group_rows[: self.groups.start])
        with self._content.seekable() as stored:
            for pieces in self._gathered(self._pieces(stored)):
                size = sum(map(len, pieces))
                yield partial(self._checked, pieces, line), (line + size - start) / total
                line += size
        if line - start != total:
            raise OSError(f"it holds {line - start:,} rows where its footer says {total:,}")

    def _batches(
        self,
        stored: pa.NativeFile,
        groups: list[int],
        rows: int,
        as_dictionaries: list[int],
        columns: list[str] | None = None,
    ) -> Iterator[pa.RecordBatch]:
        file = pq.ParquetFile(
            stored,
            metadata=self._metadata,
            read_dictionary=as_dictionaries,
            # In nanoseconds, such dates would end in 1677 and 2262.
            coerce_int96_timestamp_unit="us",
            pre_buffer=False,
            buffer_size=1 << 20,
            page_checksum_verification=True,
        )
        return file.iter_batches(rows, groups, columns, use_threads=False)

    def _pieces(self, stored: pa.NativeFile) -> Iterator[tuple[pa.RecordBatch, int]]:
        """Runs of rows, each with the number of such rows that would fill a batch."""
        survey = None
        for groups in self._spans():
            if survey is None or not survey.stands_for(self._stored_row_bytes(groups[0])):
                survey = self._survey(stored, groups[0])
            rows = max(1, min(self._options.batch_rows, _BATCH_BYTES // survey.row_bytes))
            is_large = self.group_rows[groups[0]] >= _LARGE_GROUP
            as_dictionaries = survey.repetitive if is_large else []
            for piece in self._batches(stored, groups, rows, as_dictionaries, self._decoded):
                yield piece, rows

    @cached_property
    def _decoded(self) -> list[str] | None:
        """The columns to decode, or None for all. Text is always read, for its bad bytes."""
        names = self.schema.names
        skipped = {
            names[at] for at in self.unneeded if pa.types.is_primitive(self.schema.types[at])
        }
        # Arrow chooses columns by name, and takes a dot for a path.
        if not skipped or len(set(names)) < len(names) or "." in "".join(names):
            return None
        return [name for name in names if name not in skipped]

    def _stored_row_bytes(self, number: int) -> int:
        """About the size of a row of that group, with its dictionaries not looked up."""
        group = self._metadata.row_group(number)
        return max(1, 1 + group.total_byte_size // group.num_rows + 8 * len(self._leaves))

    def _spans(self) -> Iterator[list[int]]:
        """Each large row group alone, and small ones together. A span needs one survey."""
        span: list[int] = []
        rows = 0
        for group in self.groups:
            if span and rows + self.group_rows[group] >= _LARGE_GROUP:
                yield span
                span, rows = [], 0
            if self.group_rows[group]:
                span.append(group)
                rows += self.group_rows[group]
        if span:
            yield span

    def _survey(self, stored: pa.NativeFile, number: int) -> _Survey:
        # On a damaged footer `group.column` aborts the process, so only groups that Arrow has begun
        # to read are asked.
        if next(self._batches(stored, [number], 1, []), None) is None:
            return _Survey([], 1)
        group = self._metadata.row_group(number)
        coded, repetitive, is_plain = [], [], True
        for place, leaf in enumerate(self._leaves):
            chunk = group.column(place)
            is_coded = chunk.has_dictionary_page and not any(
                "DELTA" in name for name in chunk.encodings
            )
            if leaf.physical_type != "BYTE_ARRAY":
                continue
            if is_coded or chunk.total_uncompressed_size < _PLAIN_CELL_BYTES * group.num_rows:
                is_plain = False
            if not is_coded:
                continue
            coded.append(place)
            is_flat_text = leaf.path == leaf.name and self._is_plain_text(leaf.name)
            is_small = (
                chunk.data_page_offset - chunk.dictionary_page_offset < _SMALL_DICTIONARY_BYTES
            )
            if is_flat_text and is_small and chunk.total_uncompressed_size < 3 * group.num_rows:
                repetitive.append(place)
        row_bytes = self._stored_row_bytes(number)
        if coded:
            sample = next(self._batches(stored, [number], _ROWS_SAMPLED, coded))
            row_bytes += sum(map(_looked_up_bytes, sample.columns)) // len(sample)
        return _Survey(repetitive, row_bytes, is_plain)

    def _is_plain_text(self, name: str) -> bool:
        place = self.schema.get_field_index(name)
        return place >= 0 and self.schema.field(place).type in _PLAIN_TEXT

    def _gathered(
        self, pieces: Iterator[tuple[pa.RecordBatch, int]]
    ) -> Iterator[list[pa.RecordBatch]]:
        """Pieces end with their row group, and each batch has a fixed cost."""
        # Joined, the user's own dictionaries could outgrow their index type.
        may_join = "dictionary<" not in str(self.schema.types)
        waiting: list[pa.RecordBatch] = []
        fullness = 0.0
        for piece, most_rows in pieces:
            share = max(len(piece) / most_rows, piece.get_total_buffer_size() / _JOINED_BYTES)
            if waiting and not (
                may_join and fullness + share <= 1.1 and piece.schema == waiting[0].schema
            ):
                yield waiting
                waiting, fullness = [], 0.0
            waiting.append(piece)
            fullness += share
        if waiting:
            yield waiting

    def _checked(self, pieces: list[pa.RecordBatch], line: int) -> Batch:
        piece = _joined(pieces)
        checks, columns, fields = Checks(len(piece)), [], []
        for place, field in enumerate(self.schema):
            if self._decoded and field.name not in self._decoded:
                columns.append(pa.nulls(len(piece)))
                fields.append(pa.field(field.name, pa.null()))
                continue
            column = piece.column(field.name if self._decoded else place)
            column = with_bad_text_refused(column, field.name, checks)
            if field.type in _PLAIN_TEXT and pa.types.is_dictionary(column.type):
                column = with_dictionary(column, column.dictionary.cast(field.type))
            elif pa.types.is_dictionary(field.type):
                column = column.cast(field.type)
            columns.append(column)
            fields.append(field.with_type(column.type))
        table = pa.Table.from_arrays(columns, schema=pa.schema(fields, self.schema.metadata))
        return Batch(table, lines=range(line, line + len(piece)), errors=checks.errors)


def _looked_up_bytes(column: pa.Array) -> int:
    """About how much text the column's dictionaries stand for, at any depth."""
    if pa.types.is_struct(column.type):
        return sum(map(_looked_up_bytes, column.flatten()))
    if pa.types.is_nested(column.type):
        return _looked_up_bytes(column.values)
    if not pa.types.is_dictionary(column.type) or not len(column.dictionary):
        return 0
    lengths = pc.binary_length(column.dictionary)
    in_these_rows = pc.sum(lengths.take(column.indices)).as_py() or 0
    return max(in_these_rows, int(pc.mean(lengths).as_py() * len(column)))


def _joined(pieces: list[pa.RecordBatch]) -> pa.RecordBatch:
    if len(pieces) > 1:
        return pa.concat_batches(pieces)
    return pieces[0]
