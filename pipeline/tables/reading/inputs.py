"""Several files as one table, with the run's own columns found in each."""

from collections import ChainMap, Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Batch, append_columns, joined
from pipeline.columns.arrays import (
    fits_int64,
    integer_type,
    to_arrow,
    to_mask,
    without_dictionary,
    without_views,
)
from pipeline.columns.checks import ERROR_COLUMNS, RowError
from pipeline.columns.locating import locate
from pipeline.columns.names import ColumnSpec, FoundColumns, name_key
from pipeline.columns.text import as_text, holds_text, is_text, text_or_empty
from pipeline.tables.locations import failures
from pipeline.tables.reading.base import FILE_CODES, UNCOUNTED_ROW, Load, ReadOptions
from pipeline.tables.reading.delimited import DelimitedFile
from pipeline.tables.reading.json import nested_column, nested_paths, paths_inside
from pipeline.tables.reading.opening import open_table
from pipeline.tables.reading.parquet import CATEGORICAL, ParquetFile, with_wide_codes
from pipeline.tables.reading.streams import DECOMPRESSION_ERRORS
from pipeline.tables.sources import Source, suffixes
from pipeline.wording import listed

# Stands between a workbook's name and its sheet's.
SHEET_MARK = "#"
_FEWEST_FILES_JOINED = 32
_FILES_IN_BATCH = 256


@dataclass(frozen=True)
class Shape:
    """What all the batches of a run have in common."""

    schema: pa.Schema
    # The run's columns that at least one file has.
    found: tuple[str, ...]
    # The one header that each has in the output, where the files call it different things.
    headers: Mapping[str, str]
    # False if no output repeats the rows, so that the other columns may come as nulls.
    keeps_rows: bool = True

    def empty_batch(self, options: ReadOptions) -> Batch:
        """A batch with all the columns, and no rows."""
        columns = dict.fromkeys(self.found, pa.array([], pa.string()))
        table = pa.Table.from_arrays(
            [pa.nulls(0, kind) for kind in self.schema.types], schema=self.schema
        )
        return _with_source(Batch(table, columns), options)


class InputFile:
    def __init__(
        self, source: Source, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
    ) -> None:
        self.source, self.name, self._options = source, source.location.name, options
        self._wanted = wanted
        if source.sheet is not None:
            self.name += f"{SHEET_MARK}{source.sheet}"
            options = replace(options, sheets=(source.sheet,))
        if open_own := options.own_formats.get(suffixes(source.location.name)[0]):
            self.table = open_own(source.location, options, notices)
        else:
            self.table = open_table(source, wanted, options, notices)
        self.schema = self.table.schema
        self._partitions = {
            name: value for name, value in source.partitions if name not in self.schema.names
        }
        for name in self._partitions:
            self.schema = self.schema.append(pa.field(name, pa.string()))
        # Paths into objects and structs count as further columns, which are read but not written.
        self._paths = nested_paths(wanted, self.table)
        headers = [*self.schema.names, *self._paths]
        self.places = locate(wanted, headers, self.name, notices)
        self.headers = {name: headers[place] for name, place in self.places.items()}
        for name in filter(wanted.names.__contains__, self.places):
            field = None if name in wanted.may_be_objects else self.field(name)
            if field and (paths := paths_inside(self.table, field)):
                notices.append(
                    f'The column "{field.name}" holds objects. To read a value inside them, '
                    f"name {listed(paths, 5)} in its place."
                )

    def field(self, name: str) -> pa.Field | None:
        """The file's own column for this one of the run."""
        place = self.places.get(name, len(self.schema))
        return self.schema.field(place) if place < len(self.schema) else None

    def schema_under(self, headers: Mapping[str, str]) -> pa.Schema:
        """The schema, with the run's columns under these headers."""
        schema = self.schema
        for name, header in headers.items():
            if (field := self.field(name)) and header not in schema.names:
                schema = schema.set(self.places[name], field.with_name(header))
        return schema

    def _unneeded(self, shape: Shape) -> set[int]:
        """The places of the file's own columns that neither the run nor an output reads."""
        if shape.keeps_rows or self._paths:
            return set()
        needed = {self.places.get(name) for name in shape.found}
        names = self.table.schema.names
        return {place for place, name in enumerate(names) if name not in ERROR_COLUMNS} - needed

    def loads(self, shape: Shape) -> Iterator[tuple[Load, float]]:
        if isinstance(self.table, DelimitedFile | ParquetFile):
            self.table.unneeded = self._unneeded(shape)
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
        # A job's own reader may have given further ones.
        batch.columns |= {name: self._column(table, name) for name in shape.found}
        if self.source.sheet is not None:
            batch.columns["sheet"] = pa.repeat(self.source.sheet, len(table))
        schema = self.schema_under(shape.headers)
        batch.table = table
        if not schema.equals(shape.schema) or _marks(schema) != _marks(shape.schema):
            batch.table = conformed(table.rename_columns(schema.names), shape.schema)
        _keep_earlier_faults(batch, self._options)
        return _with_source(batch, self._options)

    def _column(self, table: pa.Table, name: str) -> pa.Array:
        if name not in self.places:
            return pa.nulls(len(table), pa.string())
        place = self.places[name]
        if place >= table.num_columns:
            column = nested_column(table, self._paths[place - table.num_columns])
        else:
            column = to_arrow(table.column(place))
        return self._wanted.as_read(
            name, _without_nulls(without_views(column), self._options.nulls)
        )


def _marks(schema: pa.Schema) -> list[object]:
    return [field.metadata for field in schema]


def _without_nulls(column: pa.Array, nulls: Sequence[str]) -> pa.Array:
    if not nulls or not holds_text(column):
        return column
    text = as_text(column)
    return pc.if_else(pc.is_in(text, pa.array(nulls)), None, text)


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
    for error in batch.errors:
        fresh[error.rows] = False
    lasting = [*FILE_CODES, UNCOUNTED_ROW]
    if not options.decimal_known:
        lasting.append("ambiguous_number")
    for code in lasting:
        if len(rows := np.flatnonzero(to_mask(pc.equal(as_text(codes), code)) & fresh)):
            # What was malformed about a line can no longer be seen.
            may_hide_rows = code == "malformed_row"
            own_messages = text_or_empty(messages).take(rows)
            batch.errors.append(RowError(rows, code, None, own_messages, may_hide_rows))


def _with_source(batch: Batch, options: ReadOptions) -> Batch:
    if options.with_source:
        places = batch.places(np.arange(len(batch)))
        batch.table = append_columns(
            batch.table, {f"source_{name}": column for name, column in places.items()}
        )
    return batch


def _opened(
    source: Source, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
) -> list[InputFile]:
    """The file; or, where several sheets of a workbook are read, each as a file of its own."""
    file = InputFile(source, wanted, options, notices)
    sheets = getattr(file.table, "sheets", ())
    if len(sheets) < 2:
        return [file]
    return [InputFile(replace(source, sheet=name), wanted, options, notices) for name in sheets]


class Inputs:
    """Opens every file's header at once, so that a fault in any stops the run before it starts."""

    def __init__(
        self,
        sources: Sequence[Source],
        wanted: ColumnSpec,
        options: ReadOptions,
        notices: list[str],
    ) -> None:
        self.options = options
        self.files = [
            file for source in sources for file in _opened(source, wanted, options, notices)
        ]
        first_headers = dict(ChainMap(*(file.headers for file in self.files)))
        names = dict.fromkeys([*wanted.names, *first_headers])
        found = tuple(name for name in names if name in first_headers)
        integers, headers = {}, {}
        for name in found:
            fields = [field for file in self.files if (field := file.field(name))]
            kind = integer_type({field.type for field in fields})
            if kind and len(fields) == len(self.files):
                integers[name] = kind
            if len({name_key(field.name) for field in fields}) > 1:
                headers[name] = fields[0].name
        schema = united([file.schema_under(headers) for file in self.files])
        self.shape = Shape(schema, found, headers)
        self.found = FoundColumns({name: first_headers[name] for name in found}, integers)
        self.share_read = 0.0

    def keep_only(self, names: Collection[str], *, keeps_rows: bool) -> None:
        """Leave the run's other columns out of every batch's `columns`."""
        found = tuple(name for name in self.shape.found if name in names)
        self.shape = replace(self.shape, found=found, keeps_rows=keeps_rows)

    def loads(self, *, joins: bool = False) -> Iterator[Load]:
        """At least one batch, so that even a run of no rows has its columns.

        With `joins`, many small text files share batches, since each batch has a fixed cost.
        """
        joins &= len(self.files) >= _FEWEST_FILES_JOINED
        empty = True
        runs = groupby(self._file_loads(), lambda found: joins and _small_with(found[0]))
        for separator, alike in runs:
            loads = (load for _, load in alike)
            for load in _in_shared_batches(loads) if separator else loads:
                empty = False
                yield load
        if empty:
            yield partial(self.shape.empty_batch, self.options)

    def _file_loads(self) -> Iterator[tuple[InputFile, Load]]:
        for number, file in enumerate(self.files):
            for load, share in file.loads(self.shape):
                self.share_read = (number + share) / len(self.files)
                yield file, load


def _small_with(file: InputFile) -> str | None:
    return file.table.small_with if isinstance(file.table, DelimitedFile) else None


def _in_shared_batches(loads: Iterator[Load]) -> Iterator[Load]:
    # Small files are read here, since threads would only take turns at the GIL.
    while batches := [load() for load in islice(loads, _FILES_IN_BATCH)]:
        yield partial(joined, batches)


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
    if all(pa.types.is_dictionary(kind) and is_text(kind.value_type) for kind in kinds):
        return pa.dictionary(pa.int32(), pa.string())
    if all(map(fits_int64, kinds)):
        return pa.int64()
    if all(map(pa.types.is_floating, kinds)):
        return pa.float64()
    return pa.string()


def _common_field(fields: Sequence[pa.Field]) -> pa.Field:
    first = fields[0]
    if all(field.type == first.type and field.metadata == first.metadata for field in fields):
        return first
    kind = _common_type({field.type for field in fields})
    # What one file says of its column, such as the values of an enum, is not true of the others.
    return pa.field(
        first.name, kind, metadata={CATEGORICAL: ""} if pa.types.is_dictionary(kind) else None
    )


def united(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column of any of the files, matched by name, in a type that holds all its values."""
    if len(schemas) == 1:
        return schemas[0]
    fields: dict[tuple[str, int], list[pa.Field]] = {}
    for schema in schemas:
        for key, field in zip(_keys(schema.names), schema, strict=True):
            fields.setdefault(key, []).append(field)
    common = [with_wide_codes(_common_field(same)) for same in fields.values()]
    if all(schema.equals(schemas[0]) for schema in schemas):
        return pa.schema(common, schemas[0].metadata)
    return pa.schema([field.with_nullable(True) for field in common])


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """A file's rows under the united schema."""
    present = dict(zip(_keys(table.column_names), table.columns, strict=True))
    columns = []
    for key, field in zip(_keys(schema.names), schema, strict=True):
        column = to_arrow(present[key]) if key in present else pa.nulls(len(table))
        if column.type == pa.null():
            column = pa.nulls(len(table), field.type)
        elif field.type == pa.string():
            column = as_text(column)
        elif pa.types.is_dictionary(field.type):
            column = column.cast(field.type)
        elif column.type != field.type:
            column = without_dictionary(column).cast(field.type)
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=schema)
