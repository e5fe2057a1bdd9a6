"""Guards that keep sums exact past 64 bits."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints

BIG_INTEGER = pa.decimal128(38, 0)
# Stands for "no value" in a column of which the maximum is taken.
NO_MAXIMUM = -(2**62)


def _sums_fit(values: Ints) -> bool:
    largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
    return largest * len(values) < 2**62


def summable(values: pd.Series) -> pd.Series:
    """The values in a type that holds any sum of them: 64 bits, or else Python integers."""
    return values.astype("int64" if _sums_fit(values.to_numpy()) else object)


def exact_sum(values: Ints | pd.Series) -> int:
    """The sum of 64-bit integers, as a Python integer."""
    values = np.asarray(values, np.int64)
    if _sums_fit(values):
        return int(values.sum())
    # The two halves of each are added apart.
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())


def exact_integers(values: Iterable[int | None]) -> pa.Array:
    """Python integers as 64-bit ones, or as decimals where one outgrows them."""
    values = [None if pd.isna(value) else value for value in values]
    try:
        return pa.array(values, pa.int64())
    except (OverflowError, pa.ArrowInvalid):
        return pa.array(values, BIG_INTEGER)
