"""Rows partitioned by a hash of their key, so that each partition holds whole groups."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, is_constant, offsets_of, to_arrow, without_dictionary
from pipeline.columns.frames import to_frame, to_table

PARTITIONS = 256
ROWS_AT_ONCE = 1 << 17
# Where a row stood in the input. Later rows have larger ones, with gaps.
ROW_ORDER = "row_order"
# The widest types, in rising order.
_TEXTS = (pa.string(), pa.dictionary(pa.int32(), pa.string()))


@dataclass(frozen=True)
class PartitionedTable:
    """A table whose partition `i` is the rows from `bounds[i]` to the next."""

    table: pa.Table
    bounds: Ints

    @property
    def schema(self) -> pa.Schema:
        return self.table.schema

    def rows(self, partitions: range) -> pa.Table:
        """The rows of some neighbouring partitions."""
        start, stop = self.bounds[partitions.start], self.bounds[partitions.stop]
        return self.table.slice(start, stop - start)


def partitioned(frame: pd.DataFrame, numbers: Ints) -> PartitionedTable:
    """The rows by the partition that `numbers` gives each, in their own order within it."""
    order = np.argsort(numbers, kind="stable")
    bounds = offsets_of(np.bincount(numbers, minlength=PARTITIONS))
    table = to_table(frame)
    columns = [_reordered(to_arrow(column), order) for column in table.columns]
    return PartitionedTable(pa.Table.from_arrays(columns, table.column_names), bounds)


def _reordered(column: pa.Array, order: Ints) -> pa.Array:
    if not pa.types.is_dictionary(column.type) and is_constant(column):
        return column
    # Every partition would carry a whole dictionary.
    return without_dictionary(pc.take(column, order, boundscheck=False))


def partition_ranges(sizes: Ints, rows: int = ROWS_AT_ONCE) -> list[range]:
    """Ranges of partitions with about so many rows, since a pandas call has a fixed cost."""
    before = offsets_of(sizes)[:-1]
    starts = np.flatnonzero(np.diff(before // rows, prepend=-1)).tolist()
    return [
        range(start, stop) for start, stop in zip(starts, [*starts[1:], PARTITIONS], strict=True)
    ]


def stacked(tables: Iterable[pa.Table]) -> pd.DataFrame:
    """The tables end to end, as a frame. A column takes the widest of its types, up to text."""
    tables = list(tables)
    if any(table.schema != tables[0].schema for table in tables):
        fields = [field for table in tables for field in table.schema]
        texts = {field.name: kind for kind in _TEXTS for field in fields if field.type == kind}
        tables = [_with_texts(table, texts) for table in tables]
    return to_frame(pa.concat_tables(tables, promote_options="permissive"))


def _with_texts(table: pa.Table, kinds: Mapping[str, pa.DataType]) -> pa.Table:
    for place, field in enumerate(table.schema):
        if field.type != kinds.get(field.name, field.type):
            texts = table.column(place).cast(pa.string()).cast(kinds[field.name])
            table = table.set_column(place, field.name, texts)
    return table


def with_row_order_shifted(table: pa.Table, distance: int) -> pa.Table:
    """The table with that much added to any ROW_ORDER."""
    if ROW_ORDER not in table.column_names:
        return table
    place = table.column_names.index(ROW_ORDER)
    return table.set_column(place, ROW_ORDER, pc.add(table[ROW_ORDER], distance))
