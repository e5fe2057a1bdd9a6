"""DataFrames that share the memory of Arrow and NumPy columns, and the way back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Values, to_arrow, to_integers, to_mask
from pipeline.columns.groups import BIG_INTEGER, exact_integers

TEXT = pd.ArrowDtype(pa.string())


def as_column(values: Values) -> Values:
    """Arrow values in the form that a DataFrame holds without a copy. Others stay as they are."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return pd.arrays.ArrowExtensionArray(values)
    return values


def frame_of(columns: Mapping[str, Values]) -> pd.DataFrame:
    """A DataFrame of these Arrow, NumPy or pandas columns."""
    frame = pd.DataFrame(dict(enumerate(map(as_column, columns.values()))), copy=False)
    frame.columns = _labels(tuple(columns)).view()
    return frame


# Every batch makes frames with the same few names, whose index takes as long as the rest.
@lru_cache(256)
def _labels(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype=object)


def to_table(frame: pd.DataFrame) -> pa.Table:
    """The frame without its index. Columns of Python objects must be whole numbers."""
    columns = {}
    for name, column in frame.items():
        if column.dtype == object:
            columns[name] = exact_integers(column)
        else:
            columns[name] = to_arrow(column)
    return pa.table(columns)


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Undo `to_table`. Numbers and booleans without nulls go to NumPy, where groupby is fastest."""
    columns = {}
    for name, chunks in zip(table.column_names, table.columns, strict=True):
        column = to_arrow(chunks)
        if column.type == BIG_INTEGER:
            columns[name] = pd.Series(map(int, column.to_pylist()), dtype=object)
        elif pa.types.is_primitive(column.type) and not column.null_count:
            columns[name] = column.to_numpy(zero_copy_only=False)
        elif column.type == pa.int64():
            columns[name] = pd.arrays.IntegerArray(to_integers(column), to_mask(column.is_null()))
        else:
            columns[name] = column
    return frame_of(columns)


def to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A few rows as plain Python values, with None for what is missing."""
    return to_table(frame).to_pylist() if len(frame) else []


def records_by(frame: pd.DataFrame, keys: Sequence[str]) -> list[list[dict[str, Any]]]:
    """Likewise, in a list for each value of the keys, in order of first appearance."""
    groups = defaultdict(list)
    for row in to_records(frame):
        groups[tuple(row[key] for key in keys)].append(row)
    return list(groups.values())


def leaders(frame: pd.DataFrame, by: str, name: str, most: int) -> pd.DataFrame:
    """The rows with the highest `by`. Equals go by `name`, so that batch sizes leave no trace."""
    if len(frame) > most and frame[by].dtype != object:
        values = frame[by].to_numpy("int64", na_value=np.iinfo(np.int64).min)
        frame = taken(frame, np.flatnonzero(values >= np.partition(values, -most)[-most]))
    order = pc.sort_indices(to_table(frame[[by, name]]), [(by, "descending"), (name, "ascending")])
    return taken(frame, order[:most].to_numpy().astype(np.intp))


def taken(frame: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """`frame.take(rows)` under a fresh index, without pandas' checks, which double its time."""
    columns = {}
    for name, column in frame.items():
        if isinstance(column.dtype, pd.ArrowDtype):
            columns[name] = pc.take(to_arrow(column), rows, boundscheck=False)
        elif isinstance(column.dtype, np.dtype):
            columns[name] = column.to_numpy().take(rows)
        else:
            columns[name] = column.array[rows]
    return frame_of(columns)
