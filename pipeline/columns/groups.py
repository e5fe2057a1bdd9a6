"""Aggregates over rows whose groups are already numbered.

`groupby` takes two to five times as long over these, so code that sees every row uses this.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask


@dataclass(frozen=True)
class Groups:
    """Row `i` is in group `codes[i]`, from 0 to `count` - 1; or, with the code `count`, in none.

    `Groups(np.array([0, 1, 0]), 2).sum(np.array([5, 6, 7]))` gives `[12, 6]`.
    """

    codes: Ints
    count: int

    def where(self, chosen: Mask | pd.Series) -> "Groups":
        """The same groups without the other rows."""
        return Groups(np.where(chosen, self.codes, self.count), self.count)

    def size(self) -> Ints:
        """The rows in each group."""
        return np.bincount(self.codes, minlength=self.count)[: self.count]

    def sum(self, values: Ints | pd.Series) -> Ints:
        """Each group's sum, in the values' own type."""
        return self._reduced(np.add, values, 0)

    def max(self, values: Ints | pd.Series, empty: int) -> Ints:
        """Each group's highest value. `empty` is for a group without rows, and below all values."""
        return self._reduced(np.maximum, values, empty)

    def first(self, values: Ints | pd.Series, empty: int) -> Ints:
        """Each group's first value, or `empty`."""
        rows = self._reduced(np.minimum, np.arange(len(values)), len(values))
        return np.where(rows < len(values), np.take(np.asarray(values), rows, mode="clip"), empty)

    def last(self, values: Ints | pd.Series, empty: int) -> Ints:
        """Each group's last value, or `empty`."""
        rows = self.max(np.arange(len(values)), -1)
        return np.where(rows >= 0, np.take(np.asarray(values), rows), empty)

    def _reduced(self, operation: np.ufunc, values: Ints | pd.Series, start: int) -> Ints:
        values = np.asarray(values)
        results = np.full(self.count + 1, start, values.dtype)
        operation.at(results, self.codes, values)
        return results[:-1]
