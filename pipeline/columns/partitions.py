"""Rows partitioned by a hash of their key, so that each partition holds whole groups."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache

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
# 2^64 over the golden ratio, which spreads low bits into high ones.
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def partition_numbers(keys: pa.Array) -> Ints:
    """A byte for each key, which is text or an integer from 0 up.

    Keys that `folded_keys` makes equal get the same byte, and so do an integer and its text.
    """
    if pa.types.is_integer(keys.type):
        return _sums_of_digits(keys.to_numpy())
    return _sums_of_bytes(keys)


def _sums_of_bytes(keys: pa.Array) -> Ints:
    """The sum of each text's bytes, each one scrambled.

    pandas hashes text only as Python objects, which would take longer than the rest of a run.
    """
    data, offsets = text_bytes(keys)
    if data.max(initial=0) >= 0x80:
        data, offsets = text_bytes(folded_keys(keys))
    scrambled = np.zeros(len(data) + 1, np.uint8)
    # Without that bit, letters have no case and spaces count for nothing.
    np.bitwise_and(data, np.uint8(0xDF), out=scrambled[:-1])
    scrambled *= np.uint8(167)
    scrambled ^= scrambled >> 3
    sums = np.add.reduceat(scrambled, offsets[:-1], dtype=np.uint8)
    # For an empty key, that gave the next key's first byte.
    return sums * (offsets[1:] > offsets[:-1])


@cache
def _sums_of_four_digits() -> tuple[Ints, Ints]:
    """`_sums_of_bytes` of 0 to 9999: as they are, and with leading zeros."""
    plain = pa.array(np.arange(10_000)).cast(pa.string())
    return _sums_of_bytes(plain), _sums_of_bytes(pc.utf8_lpad(plain, 4, "0"))


def _sums_of_digits(numbers: Ints) -> Ints:
    """What `_sums_of_bytes` gives for the numbers' text, without making it."""
    plain, padded = _sums_of_four_digits()
    heads = numbers // 10_000
    tails = numbers - heads * 10_000
    if not heads.any():
        return plain.take(tails)
    return np.where(heads > 0, _sums_of_digits(heads) + padded.take(tails), plain.take(tails))


def key_hashes(keys: pa.Array) -> Ints:
    """32 bits for each text or integer, which are the same for equal keys, and seldom for others.

    A text is known by its first, middle and last eight bytes. Arrow's `dictionary_encode` would
    be exact, but takes five times as long over keys that seldom repeat.
    """
    if pa.types.is_integer(keys.type):
        numbers = keys.to_numpy()
        return numbers ^ (numbers >> 32)
    data, offsets = text_bytes(keys)
    padded = np.append(data, np.zeros(8, np.uint8))
    word_at = np.ndarray(len(data) + 1, "<u8", padded, strides=1)
    starts, lengths = offsets[:-1].astype(np.intp), np.diff(offsets)
    slack = np.maximum(lengths - 8, 0)
    # The word of a shorter text runs on into the next one.
    overrun = (8 * np.maximum(8 - lengths, 0)).astype(np.uint64)
    hashes = np.zeros(len(keys), np.uint64)
    for skipped in (0, slack // 2, slack):
        hashes ^= word_at[starts + skipped] << overrun
        hashes ^= hashes >> 32
        hashes *= _ODD_MULTIPLIER
    return (hashes >> 32).astype(np.int64)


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
    """The tables end to end, as a frame. A column takes the widest of its types, up to text."""
    tables = list(tables)
    if any(table.schema != tables[0].schema for table in tables):
        fields = {field for table in tables if len(table) for field in table.schema}
        texts = {field.name for field in fields if field.type == pa.string()}
        tables = [_with_texts(table, texts) for table in tables if len(table)] or tables[:1]
    return to_frame(pa.concat_tables(tables, promote_options="permissive"))


def _with_texts(table: pa.Table, names: Collection[str]) -> pa.Table:
    fields = [own.with_type(pa.string()) if own.name in names else own for own in table.schema]
    return table.cast(pa.schema(fields))


def with_row_order_shifted(table: pa.Table, distance: int) -> pa.Table:
    """The table with that much added to any ROW_ORDER."""
    if ROW_ORDER not in table.column_names:
        return table
    place = table.column_names.index(ROW_ORDER)
    return table.set_column(place, ROW_ORDER, pc.add(table[ROW_ORDER], distance))
