"""One file of a run: its table, with the run's own columns found in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    to_arrow,
    to_mask,
    without_dictionary,
    without_views,
)
from pipeline.columns.checks import ERROR_COLUMNS, RowError
from pipeline.columns.locating import locate
from pipeline.columns.matching import ColumnSpec
from pipeline.columns.text import as_text, holds_text, is_text, text_or_empty
from pipeline.tables.batch import Batch, append_columns
from pipeline.tables.locations import failures
from pipeline.tables.reading.base import FILE_CODES, UNCOUNTED_ROW, Load, ReadOptions
from pipeline.tables.reading.delimited import DelimitedFile
from pipeline.tables.reading.nested import inner_paths, nested_column
from pipeline.tables.reading.opening import open_table
from pipeline.tables.reading.parquet import ParquetFile
from pipeline.tables.reading.schemas import conformed
from pipeline.tables.reading.streams import DECOMPRESSION_ERRORS
from pipeline.tables.sources import Source, suffixes
from pipeline.wording import listed

# Stands between a workbook's name and its sheet's.
SHEET_MARK = "#"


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
        self.is_results = all(self.schema.names.count(name) == 1 for name in ERROR_COLUMNS)
        # Paths into objects and structs count as further columns, which are read but not written.
        inner = inner_paths(self.table)
        named = {*wanted.headers.values(), *chain(*wanted.aliases.values())}
        self._paths = sorted(named.intersection(chain(*inner.values())) - set(self.schema.names))
        headers = [*self.schema.names, *self._paths]
        self.places = locate(wanted, headers, self.name, notices)
        self.headers = {name: headers[place] for name, place in self.places.items()}
        for name in (own for own in wanted.names if own not in wanted.may_be_objects):
            if paths := inner.get(self.headers.get(name, "")):
                how = f"save {listed(paths, 5)} as a column of its own"
                if name in wanted.option_names:
                    how = "pass " + " or ".join(wanted.option({name: own}) for own in paths[:5])
                seen = f'{self.name}: the column "{self.headers[name]}" holds objects.'
                notices.append(f"{seen} To read a value inside them, {how}.")

    def head(self) -> Sequence[Sequence[str]]:
        with failures("read", self.name):
            return self.table.head()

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
        if self.is_results:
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
