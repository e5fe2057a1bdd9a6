"""Gathers the frames of a run's batches into one, for as long as that fits in memory.

Partitioning them instead makes running totals a fifth to a half slower.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, offsets_of, to_arrow
from pipeline.columns.frames import frame_of
from pipeline.columns.partitions import stacked
from pipeline.columns.text import is_text

# One thread would take longer to tell more texts apart than several take to partition them.
_MOST_TEXTS = 3 << 20


def _count_texts(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return len(column.dictionary)
    return len(column) - column.null_count if is_text(column.type) else 0


def _with_room(values: Ints, length: int, kind: np.dtype[np.generic]) -> Ints:
    """A longer array that starts with these values, and can hold that type too."""
    array = np.empty(length, np.promote_types(values.dtype, kind))
    array[: len(values)] = values
    return array


class WholeFrame:
    """Frames end to end. A NumPy column of the first must be a NumPy column in all of them.

    Each such column is copied at once into one long array. Concatenating at the end would take
    twice the memory, and fresh memory is slow.
    """

    def __init__(self, budget: int) -> None:
        self._room = budget
        self._texts = 0
        self._arrays: dict[str, Ints] = {}
        # The other columns of each frame.
        self._tables: list[pa.Table] = []
        self.lengths: list[int] = []

    def add(self, frame: pd.DataFrame) -> bool:
        """Append the frame, if there is room for it. Once there was none, there never is."""
        columns = dict(frame.items())
        if not self.lengths:
            is_numpy = {name: isinstance(own.dtype, np.dtype) for name, own in columns.items()}
            self._arrays = {name: columns[name].to_numpy() for name in columns if is_numpy[name]}
        others = {name: to_arrow(own) for name, own in columns.items() if name not in self._arrays}
        row_bytes = sum(array.itemsize for array in self._arrays.values())
        self._room -= row_bytes * len(frame) + sum(other.nbytes for other in others.values())
        self._texts += sum(map(_count_texts, others.values()))
        if self._room <= 0 or self._texts > _MOST_TEXTS:
            return False
        if self.lengths:
            for name in self._arrays:
                self._append(name, columns[name].to_numpy(), self._room // row_bytes)
        # A table without columns would have no length.
        self._tables.append(pa.table({"": pa.nulls(len(frame)), **others}))
        self.lengths.append(len(frame))
        return True

    def _append(self, name: str, values: Ints, spare_rows: int) -> None:
        """Copy a frame's values to the end of their long array, which grows if it must."""
        array, start = self._arrays[name], sum(self.lengths)
        stop = start + len(values)
        if len(array) < stop or not np.can_cast(values.dtype, array.dtype):
            # Room for all the rows that the budget allows takes no memory until it is used.
            array = self._arrays[name] = _with_room(array[:start], stop + spare_rows, values.dtype)
        array[start:stop] = values

    def _rows(self, rows: slice, tables: list[pa.Table]) -> pd.DataFrame:
        arrays = {name: array[rows] for name, array in self._arrays.items()}
        return frame_of(arrays | dict(stacked(tables).drop(columns="").items()))

    def whole(self) -> pd.DataFrame:
        """All the rows as one frame."""
        return self._rows(slice(sum(self.lengths)), self._tables)

    def frames(self) -> Iterator[pd.DataFrame]:
        """The frames as they were added."""
        bounds = pairwise(offsets_of(np.array(self.lengths, int)))
        for (start, stop), table in zip(bounds, self._tables, strict=True):
            yield self._rows(slice(start, stop), [table])
