"""Exact totals by key, folded from batches in order."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from pipeline.columns.arrays import Ints, arrow
from pipeline.columns.keys import shared_ids

Reducer = Literal["sum", "max", "min"]
# "key" is an Arrow text column; the other entries are NumPy columns of the same length.
Totals = dict[str, Any]

_INT64 = np.iinfo(np.int64)
# Merging costs one hash lookup for each key held, so it waits until as many again have piled up.
_FEWEST_TO_MERGE = 1 << 20


def widened(values: Ints) -> Ints:
    """The values in a type that holds any sum of them: 64 bits, or else Python integers."""
    if values.dtype == object:
        return values
    if values.dtype == bool or not len(values):
        return values.astype(np.int64)
    largest = max(int(values.max()), -int(values.min()))
    return values.astype(np.int64 if largest * len(values) <= _INT64.max else object, copy=False)


def exact_sum(values: Ints) -> int:
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())


def reduce_by(ids: Ints, size: int, values: Ints, how: Reducer) -> Ints:
    if how == "sum":
        values = widened(values)
        result = np.zeros(size, values.dtype)
        np.add.at(result, ids, values)
    else:
        result = np.full(size, _INT64.min if how == "max" else _INT64.max)
        (np.maximum if how == "max" else np.minimum).at(result, ids, values.astype(np.int64, copy=False))
    return result


def grouped_order(ids: Ints) -> Ints:
    """The rows sorted by id, in input order within each. Sorting packed values beats a stable argsort."""
    packed = ids.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(ids), dtype=np.uint32)
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


def run_starts(sorted_ids: Ints) -> Ints:
    starts = np.ones(len(sorted_ids), bool)
    starts[1:] = sorted_ids[1:] != sorted_ids[:-1]
    return starts


def stacked(parts: Sequence[Totals]) -> tuple[pa.Array, Ints, dict[str, Ints]]:
    """The keys of several parts, each row's place among them, and the other columns end to end."""
    keys, ids = shared_ids([arrow(part["key"]) for part in parts])
    return (keys, ids, {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name != "key"})


def combined(parts: Sequence[Totals], reducers: Mapping[str, Reducer]) -> Totals:
    keys, ids, columns = stacked(parts)
    if len(keys) == len(ids):
        return {"key": keys, **columns}
    return {"key": keys, **{name: reduce_by(ids, len(keys), columns[name], how) for name, how in reducers.items()}}


def is_time_to_merge(parts: Sequence[Totals]) -> bool:
    waiting = sum(len(part["key"]) for part in parts[1:])
    return waiting > max(_FEWEST_TO_MERGE, 3 * len(parts[0]["key"])) or len(parts) > 1000
