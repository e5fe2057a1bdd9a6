"""Tallies by key: one pandas function, run on splits of the rows, on all threads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints
from pipeline.columns.splits import (
    Shares,
    neighbouring_splits,
    split_by_key,
    stacked,
    with_positions_moved,
)
from pipeline.threads import in_order

_FEWEST_TO_REDUCE = 1 << 21
_MOST_PARTS = 1000


class Part(TypedDict):
    table: pa.Table
    bounds: Ints


class KeyedState(TypedDict):
    input_rows: int
    parts: list[Part]
    # How many rows the parts may hold before they are reduced again.
    room: int


@dataclass(frozen=True)
class ByKey:
    """`reduce` takes rows that hold whole keys, in input order, and gives fewer of the same form.

    It is run again on its own results and later rows, so memory follows the number of keys.
    """

    key: str
    reduce: Callable[[pd.DataFrame], pd.DataFrame]

    def start(self, rows: pd.DataFrame, input_rows: int) -> KeyedState:
        """The state of a batch of `input_rows` rows. Any POSITION counts from the batch's start."""
        return {"input_rows": input_rows, "parts": [self._part(rows)], "room": _FEWEST_TO_REDUCE}

    def merge(self, earlier: KeyedState, later: KeyedState) -> KeyedState:
        """The state of two runs of rows, one after the other."""
        parts = earlier["parts"] + [_moved(part, earlier["input_rows"]) for part in later["parts"]]
        room = earlier["room"]
        if _size(parts) > room or len(parts) > _MOST_PARTS:
            before = _size(parts)
            parts = list(in_order(partial(self._reduced_part, rows) for rows in _splits(parts)))
            # Where keys seldom repeat, reducing again soon would gain nothing.
            growth = 16 if 2 * _size(parts) > before else 4
            room = max(room, growth * _size(parts))
        input_rows = earlier["input_rows"] + later["input_rows"]
        return {"input_rows": input_rows, "parts": parts, "room": room}

    def finish(self, state: KeyedState) -> list[pd.DataFrame]:
        """The fully reduced rows, in one or more frames that share no key."""
        return list(in_order(partial(self._reduced, rows) for rows in _splits(state["parts"])))

    def _part(self, rows: pd.DataFrame) -> Part:
        shares, _ = split_by_key(rows, self.key)
        return {"table": shares.table, "bounds": shares.bounds}

    def _reduced(self, tables: list[pa.Table]) -> pd.DataFrame:
        return self.reduce(stacked(tables))

    def _reduced_part(self, tables: list[pa.Table]) -> Part:
        return self._part(self._reduced(tables))


def _size(parts: list[Part]) -> int:
    return sum(len(part["table"]) for part in parts)


def _splits(parts: list[Part]) -> list[list[pa.Table]]:
    sizes = np.sum([np.diff(part["bounds"]) for part in parts], axis=0)
    shares = [Shares(**part) for part in parts]
    ranges = neighbouring_splits(sizes)
    return [[part.rows(splits) for part in shares] for splits in ranges]


def _moved(part: Part, rows_before: int) -> Part:
    return {"table": with_positions_moved(part["table"], rows_before), "bounds": part["bounds"]}
