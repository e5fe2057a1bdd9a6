"""Rows partitioned by a hash of their key, so that each partition holds whole groups."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, offsets_of, text_bytes, to_arrow
from pipeline.columns.frames import to_frame, to_table
from pipeline.columns.keys import folded_keys

PARTITIONS = 256
ROWS_AT_ONCE = 1 << 17
# Where a row stood in the input. Later rows have larger ones, with gaps.
ROW_ORDER = "row_order"


def partition_numbers(keys: pa.Array) -> Ints:
    """A byte for each text key: the sum of its own, each one scrambled.

    Keys that `folded_keys` makes equal get the same byte.

    pandas hashes text only as Python objects, which would take longer than the rest of a run.
    """
    data, offsets = text_bytes(keys)
    if data.max(initial=0) >= 0x80:
        data, offsets = text_bytes(folded_keys(keys))
    # Without that bit, letters have no case and spaces count for nothing.
    scrambled = np.append(data, np.uint8(0)) & np.uint8(0xDF)
    scrambled *= np.uint8(167)
    scrambled ^= scrambled >> 3
    sums = np.add.reduceat(scrambled, offsets[:-1], dtype=np.uint8)
    # For an empty key, that gave the next key's first byte.
    return sums * (offsets[1:] > offsets[:-1])


@dataclass(frozen=True)
class PartitionedTable:
    """A table whose partition `i` is the rows from `bounds[i]` to the next."""

    table: pa.Table
    bounds: Ints

    def rows(self, partitions: range) -> pa.Table:
        """The rows of some neighbouring partitions."""
        start, stop = self.bounds[partitions.start], self.bounds[partitions.stop]
        return self.table.slice(start, stop - start)


def partition_by_key(frame: pd.DataFrame, key: str) -> tuple[PartitionedTable, Ints]:
    """The rows by partition, in their own order within each; and the place that each had."""
    numbers = partition_numbers(to_arrow(frame[key]))
    order = np.argsort(numbers, kind="stable")
    bounds = offsets_of(np.bincount(numbers, minlength=PARTITIONS))
    table = to_table(frame)
    columns = [_take(to_arrow(column), order) for column in table.columns]
    return PartitionedTable(pa.Table.from_arrays(columns, schema=table.schema), bounds), order


def _take(column: pa.Array, rows: Ints) -> pa.Array:
    if pa.types.is_primitive(column.type) and not column.null_count:
        return pa.array(column.to_numpy(zero_copy_only=False).take(rows))
    return pc.take(column, rows, boundscheck=False)


def partition_ranges(sizes: Ints, rows: int = ROWS_AT_ONCE) -> list[range]:
    """Ranges of partitions with about so many rows, since a pandas call has a fixed cost."""
    before = offsets_of(sizes)[:-1]
    starts = np.flatnonzero(np.diff(before // rows, prepend=-1)).tolist()
    return [
        range(start, stop) for start, stop in zip(starts, [*starts[1:], PARTITIONS], strict=True)
    ]


def stacked(tables: Iterable[pa.Table]) -> pd.DataFrame:
    """The tables end to end, as a frame. A number column takes the widest of its types."""
    return to_frame(pa.concat_tables(tables, promote_options="permissive"))


def with_row_order_shifted(table: pa.Table, distance: int) -> pa.Table:
    """The table with that much added to any ROW_ORDER."""
    if ROW_ORDER not in table.column_names:
        return table
    place = table.column_names.index(ROW_ORDER)
    return table.set_column(place, ROW_ORDER, pc.add(table[ROW_ORDER], distance))
