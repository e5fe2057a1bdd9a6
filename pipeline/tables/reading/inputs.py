"""Several files as one table: their columns matched by name, and the run's own columns found in
each.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Batch, append_columns
from pipeline.columns.arrays import fits_int64, to_arrow, to_mask, without_dictionary, without_views
from pipeline.columns.checks import ERROR_COLUMNS, Fault
from pipeline.columns.names import Wanted, name_key
from pipeline.columns.text import as_text, is_text, text_or_empty
from pipeline.errors import ScorepipeError
from pipeline.tables.formats import FORMATS, suffixes
from pipeline.tables.locations import failures
from pipeline.tables.reading.base import FILE_CODES, Load, ReadOptions, TableFile
from pipeline.tables.reading.delimited import DelimitedFile
from pipeline.tables.reading.parquet import ParquetFile
from pipeline.tables.reading.streams import DECOMPRESSION_ERRORS, Bytes
from pipeline.tables.sources import Source


def open_table(
    source: Source, wanted: Wanted, options: ReadOptions, notices: list[str]
) -> TableFile:
    """The reader for the format that the file's content shows."""
    name = source.location.name
    with failures("read", name, *DECOMPRESSION_ERRORS):
        content, kind = Bytes(source.location), FORMATS.get(suffixes(name)[0])
        if (
            content.magic.startswith(b"PAR1")
            and not content.magic[4:6].decode("latin-1").isprintable()
        ):
            return ParquetFile(content, options)
        if content.magic.startswith(b"PK\x03\x04"):
            from pipeline.tables.reading.workbook import Sheet

            return Sheet(content, wanted, options, notices)
        if content.magic.startswith(b"\xd0\xcf\x11\xe0"):
            raise ScorepipeError(
                f"{name} is an old .xls or a locked workbook. Save it as .xlsx or .csv."
            )
        if kind == "jsonl":
            from pipeline.tables.reading.json_lines import JsonLinesFile

            return JsonLinesFile(content, wanted, options, notices)
        return DelimitedFile(content, wanted, options, notices)


def _keys(names: Sequence[str]) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for key in map(name_key, names):
        seen[key] += 1
        keys.append((key, seen[key]))
    return keys


def _common_type(kinds: set[pa.DataType]) -> pa.DataType:
    """A type that holds every value exactly. Text is the last resort, since a float would round."""
    kinds = kinds - {pa.null()} or kinds
    if len(kinds) == 1:
        return kinds.pop()
    if all(map(fits_int64, kinds)):
        return pa.int64()
    if all(map(pa.types.is_floating, kinds)):
        return pa.float64()
    return pa.string()


def _united(schemas: Sequence[pa.Schema]) -> pa.Schema:
    if all(schema.equals(schemas[0]) for schema in schemas):
        return schemas[0]
    fields: dict[tuple[str, int], list[pa.Field]] = {}
    for schema in schemas:
        for key, field in zip(_keys(schema.names), schema, strict=True):
            fields.setdefault(key, []).append(field)
    kinds = [_common_type({field.type for field in same}) for same in fields.values()]
    return pa.schema(
        [
            same[0].with_type(kind).with_nullable(True)
            for same, kind in zip(fields.values(), kinds, strict=True)
        ]
    )


@dataclass(frozen=True)
class Shape:
    """What all the batches of a run have in common."""

    schema: pa.Schema
    # The run's columns that at least one file has.
    found: tuple[str, ...]
    # Those of them that every file holds as integers.
    integers: frozenset[str]

    def empty_batch(self, options: ReadOptions) -> Batch:
        """A batch with all the columns, and no rows."""
        columns = dict.fromkeys(self.found, pa.array([], pa.string()))
        table = pa.Table.from_arrays(
            [pa.nulls(0, kind) for kind in self.schema.types], schema=self.schema
        )
        return _with_source(Batch(table, columns, integer_columns=self.integers), options)


class InputFile:
    def __init__(
        self, source: Source, wanted: Wanted, options: ReadOptions, notices: list[str]
    ) -> None:
        self.source, self.name, self._options = source, source.location.name, options
        self.table = open_table(source, wanted, options, notices)
        self.schema = self.table.schema
        self._partitions = {
            name: value for name, value in source.partitions if name not in self.schema.names
        }
        for name in self._partitions:
            self.schema = self.schema.append(pa.field(name, pa.string()))
        self.places = wanted.locate(self.schema.names, self.name, notices)

    def has_integers(self, name: str) -> bool:
        """Whether the file holds this column of the run in a type that fits a signed integer."""
        return name in self.places and fits_int64(self.schema.types[self.places[name]])

    def loads(self, shape: Shape) -> Iterator[tuple[Load, float]]:
        with failures("read", self.name, *DECOMPRESSION_ERRORS):
            for load, share in self.table.loads():
                yield partial(self._load, load, shape), share

    def _load(self, load: Load, shape: Shape) -> Batch:
        with failures("read", self.name):
            batch = load()
        batch.file, table = self.name, batch.table
        for name, value in self._partitions.items():
            table = table.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(table)))
        # The run reads each column in the file's own type, whatever type the output gives it.
        batch.columns = {
            name: without_views(to_arrow(table.column(self.places[name])))
            if name in self.places
            else pa.nulls(len(table), pa.string())
            for name in shape.found
        }
        batch.table = table
        batch.integer_columns = shape.integers
        if not self.schema.equals(shape.schema):
            batch.table = _conformed(table, shape.schema)
        _keep_earlier_faults(batch, self._options)
        return _with_source(batch, self._options)


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    present = dict(zip(_keys(table.column_names), table.columns, strict=True))
    columns = []
    for key, field in zip(_keys(schema.names), schema, strict=True):
        column = to_arrow(present[key]) if key in present else pa.nulls(len(table))
        if column.type == pa.null():
            column = pa.nulls(len(table), field.type)
        elif column.type != field.type:
            if field.type == pa.string():
                column = as_text(column)
            else:
                column = without_dictionary(column).cast(field.type)
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=schema)


def _keep_earlier_faults(batch: Batch, options: ReadOptions) -> None:
    """In a results file, a row that its first file spoilt looks whole.

    It stays refused until its code is cleared.
    """
    names = batch.table.column_names
    if any(names.count(name) != 1 for name in ERROR_COLUMNS):
        return
    codes, _, messages = (without_dictionary(to_arrow(batch.table[name])) for name in ERROR_COLUMNS)
    if not is_text(codes.type):
        return
    fresh = np.ones(len(batch), bool)
    for fault in batch.faults:
        fresh[fault.rows] = False
    for code in (*FILE_CODES, *(() if options.decimal_known else ("ambiguous_number",))):
        if len(rows := np.flatnonzero(to_mask(pc.equal(as_text(codes), code)) & fresh)):
            batch.faults.append(Fault(rows, code, None, text_or_empty(messages).take(rows)))


def _with_source(batch: Batch, options: ReadOptions) -> Batch:
    if options.with_source:
        places = batch.places(np.arange(len(batch)))
        batch.table = append_columns(
            batch.table, {f"source_{name}": column for name, column in places.items()}
        )
    return batch


class Inputs:
    """Opens every file's header at once, so that a fault in any stops the run before it starts."""

    def __init__(
        self, sources: Sequence[Source], wanted: Wanted, options: ReadOptions, notices: list[str]
    ) -> None:
        self.options = options
        self.files = [InputFile(source, wanted, options, notices) for source in sources]
        found = tuple(
            name for name in wanted.names if any(name in file.places for file in self.files)
        )
        integers = frozenset(
            name for name in found if all(file.has_integers(name) for file in self.files)
        )
        self.shape = Shape(_united([file.schema for file in self.files]), found, integers)
        self.share_read = 0.0

    def loads(self) -> Iterator[Load]:
        """At least one batch, so that even a run of no rows has its columns."""
        empty = True
        for number, file in enumerate(self.files):
            for load, share in file.loads(self.shape):
                empty, self.share_read = False, (number + share) / len(self.files)
                yield load
        if empty:
            yield partial(self.shape.empty_batch, self.options)
