"""Sums that stay exact past 64 bits, and aggregates over rows whose groups are numbered."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, is_constant, mask_from_indices, to_arrow

BIG_INTEGER = pa.decimal128(38, 0)
_ROWS_AT_ONCE = 1 << 16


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


@dataclass(frozen=True)
class Groups:
    """Row `i` is in group `codes[i]`, from 0 to `count` - 1; or, with the code `count`, in none.

    The aggregates are those of `groupby`, which takes two to five times as long over them.

    >>> Groups(np.array([0, 1, 0]), 2).sum(np.array([5, 6, 7])).tolist()
    [12, 6]
    """

    codes: Ints
    count: int

    @classmethod
    def of(cls, *keys: Ints | pd.Series) -> "Groups":
        """The rows that agree in all these keys, numbered in order of first appearance."""
        varying = [key for key in keys if not is_constant(to_arrow(key))]
        first, *others = varying or keys[:1]
        codes, values = pd.factorize(first, use_na_sentinel=False)
        for own in map(cls.of, others):
            codes, values = pd.factorize(codes * own.count + own.codes)
        return cls(codes, len(values))

    @property
    def key(self) -> pd.Categorical:
        """The groups as a key for `groupby`, which then has nothing to hash."""
        return pd.Categorical.from_codes(self.codes, pd.RangeIndex(self.count + 1), validate=False)

    def where(self, chosen: Mask | pd.Series) -> "Groups":
        """The same groups without the other rows."""
        return Groups(np.where(chosen, self.codes, self.count), self.count)

    def take(self, rows: Ints) -> "Groups":
        """The same groups with only these rows, in this order."""
        return Groups(self.codes.take(rows), self.count)

    def size(self) -> Ints:
        """The rows in each group."""
        return self.sum(np.broadcast_to(1, len(self.codes)))

    def any(self, flags: Mask | pd.Series) -> Mask:
        """Whether each group has a row that is true."""
        return mask_from_indices(self.codes[np.asarray(flags)], self.count + 1)[:-1]

    def sum(self, values: Ints | pd.Series) -> Ints:
        """Each group's sum. That of small integers has 64 bits."""
        return self._reduced(np.add, np.asarray(values), 0)

    def cumsum(self, values: Ints, starts: Ints) -> Ints:
        """Each row's running sum within its group, from the group's value in `starts`.

        >>> Groups(np.array([0, 1, 0]), 2).cumsum(np.array([5, 6, 7]), np.array([10, 0])).tolist()
        [15, 6, 22]
        """
        sums, so_far = np.empty(len(values), starts.dtype), np.append(starts, 0)
        # A share at a time, since groupby makes several copies of what it is given.
        step = max(_ROWS_AT_ONCE, 2 * self.count)
        for start in range(0, len(values), step):
            rows = slice(start, start + step)
            some, amounts = Groups(self.codes[rows], self.count), values[rows].astype(sums.dtype)
            sums[rows] = pd.Series(amounts).groupby(some.key, observed=False).cumsum()
            sums[rows] += so_far.take(some.codes)
            np.add.at(so_far, some.codes, amounts)
        return sums

    def max(self, values: pd.Series) -> pd.arrays.IntegerArray:
        """Each group's highest value, or NA."""
        lowest = np.iinfo(np.int64).min
        highest = self._reduced(np.maximum, values.to_numpy(np.int64, na_value=lowest), lowest)
        return pd.arrays.IntegerArray(highest, highest == lowest)

    def first(self, values: pd.Series) -> pd.arrays.IntegerArray:
        """Each group's first value that is not NA."""
        return self._picked(np.minimum, values, nowhere=len(values))

    def last(self, values: pd.Series) -> pd.arrays.IntegerArray:
        """Each group's last value that is not NA."""
        return self._picked(np.maximum, values, nowhere=-1)

    def first_rows(self) -> Ints:
        """The first row of each group, or -1."""
        nowhere = len(self.codes)
        rows = self._reduced(np.minimum, np.arange(len(self.codes)), nowhere)
        return np.where(rows == nowhere, -1, rows)

    def last_rows(self, *keys: Ints) -> Ints:
        """The row of each group that a stable sort by these keys puts last, or -1.

        >>> Groups(np.array([0, 0, 0, 2]), 3).last_rows(np.array([7, 7, 5, 1])).tolist()
        [1, -1, 3]
        """
        varying = [key for key in keys if len(key) and key.min() < key.max()]
        if not varying:
            return self._reduced(np.maximum, np.arange(len(self.codes)), -1)
        # Each key narrows down the rows that are tied so far, which is quicker than sorting.
        deciding, *later_keys = varying
        lowest = np.iinfo(np.int64).min
        highest = np.append(self._reduced(np.maximum, deciding, lowest), lowest)
        is_tied = np.empty(len(deciding), bool)
        for start in range(0, len(deciding), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            is_tied[rows] = deciding[rows] == highest.take(self.codes[rows])
        tied = np.flatnonzero(is_tied)
        among_tied = self.take(tied).last_rows(*(key.take(tied) for key in later_keys))
        return np.append(tied, -1).take(among_tied)

    def shared(self, values: Ints | pd.Series) -> Mask:
        """The rows whose value, of up to 32 bits, is also on another row of their group."""
        pairs = self.codes.astype(np.int64) << 32 | np.asarray(values, np.int64) & 0xFFFFFFFF
        ordered = np.sort(pairs)
        return pd.Series(pairs).isin(ordered[1:][ordered[1:] == ordered[:-1]]).to_numpy()

    def _picked(self, pick: np.ufunc, values: pd.Series, nowhere: int) -> pd.arrays.IntegerArray:
        groups = self.where(values.notna()) if values.hasnans else self
        rows = groups._reduced(pick, np.arange(len(values)), nowhere)
        numbers = np.append(values.to_numpy(np.int64, na_value=0), 0)
        return pd.arrays.IntegerArray(numbers.take(rows), rows == nowhere)

    def _reduced(self, operation: np.ufunc, values: Ints, empty: int) -> Ints:
        results = np.full(self.count + 1, empty, np.promote_types(values.dtype, np.int64))
        # NumPy widens the codes, and so would copy them all at once.
        for start in range(0, len(values), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            operation.at(results, self.codes[rows], values[rows].astype(results.dtype, copy=False))
        return results[:-1]
