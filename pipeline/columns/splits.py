"""Rows split by a hash of their key, so that each split holds whole groups."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, offsets_of, text_bytes, to_arrow
from pipeline.columns.frames import to_frame, to_table

SPLITS = 256
# Where a row stood in the input. Later rows have larger ones, with gaps.
POSITION = "input_position"

_ODD_NUMBER = np.uint64(0x9E3779B97F4A7C15)


def split_numbers(keys: pa.Array) -> Ints:
    """A byte for each text key, hashed from the eight bytes at its start, middle and end.

    pandas hashes text only as Python objects, which would take longer than the rest of a run.
    """
    data, offsets = text_bytes(keys)
    padded = np.append(data, np.zeros(8, np.uint8))
    eight_bytes_at: Ints = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
    starts = offsets[:-1].astype(np.intp)
    last_start = np.diff(offsets) - 8
    # A short key is shifted until the bytes of its neighbour fall off.
    surplus_bits = (-8 * np.minimum(last_start, 0)).astype(np.uint64)
    last_start = np.maximum(last_start, 0)
    hashes = np.zeros(len(keys), np.uint64)
    for skipped in (0, last_start // 2, last_start):
        hashes += eight_bytes_at[starts + skipped] << surplus_bits
        hashes ^= hashes >> np.uint64(32)
        hashes *= _ODD_NUMBER
    return (hashes >> np.uint64(56)).astype(np.uint8)


@dataclass(frozen=True)
class Shares:
    """A table cut into consecutive shares: share `i` is the rows from `bounds[i]` to the next."""

    table: pa.Table
    bounds: Ints

    def rows(self, shares: range) -> pa.Table:
        """The rows of some neighbouring shares."""
        start, stop = self.bounds[shares.start], self.bounds[shares.stop]
        return self.table.slice(start, stop - start)


def split_by_key(frame: pd.DataFrame, key: str) -> tuple[Shares, Ints]:
    """The rows in SPLITS shares, in their own order within each; and the place that each had."""
    numbers = split_numbers(to_arrow(frame[key]))
    order = np.argsort(numbers, kind="stable")
    bounds = offsets_of(np.bincount(numbers, minlength=SPLITS))
    return Shares(to_table(frame).take(order), bounds), order


def neighbouring_splits(sizes: Ints, rows_at_once: int) -> list[range]:
    """The splits in ranges of about `rows_at_once` rows, since every pandas call has a fixed cost."""
    before = offsets_of(sizes)[:-1]
    starts = np.flatnonzero(np.diff(before // rows_at_once, prepend=-1)).tolist()
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], SPLITS], strict=True)]


def stacked(tables: Iterable[pa.Table]) -> pd.DataFrame:
    """The tables end to end, as a frame. A number column takes the widest of its types."""
    return to_frame(pa.concat_tables(tables, promote_options="permissive"))
