"""Some players' rows in their order, and what must be known of each before anything is added up."""

from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, inverse, mask_from_indices, to_arrow, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.groups import Groups
from pipeline.columns.keys import read_keys
from pipeline.columns.numbers import LARGEST, Marks, read_numbers
from pipeline.columns.orders import NO_ORDER, ORDER, checked_orders
from pipeline.games.wordz.history.options import History

# Stand-ins for a stored level that is empty, and for one that cannot be read.
NOT_STORED = np.iinfo(np.int64).min
UNREADABLE = np.iinfo(np.int64).min + 1
HISTORY_COLUMNS = (*ORDER, "session", "stored_level")


class Standing(IntEnum):
    """What a row turns out to be among its player's others."""

    COUNTS = 0
    DUPLICATE = 1
    ALREADY_COUNTED = 2
    # From here on, the player is incomplete.
    CONFLICTING = 3
    OTHER_KIND_OF_ORDER = 4
    BELOW_ZERO = 5


def stored_levels(column: pd.Series, marks: Marks) -> Ints:
    """Levels as they are stored, with stand-ins for the cells that hold none."""
    numbers = read_numbers(column, marks)
    readable = numbers.within(LARGEST)
    return np.select([readable, numbers.missing], [numbers.values, NOT_STORED], UNREADABLE)


def read_history(
    frame: pd.DataFrame, checks: Checks, marks: Marks, history: History
) -> pd.DataFrame:
    """Those of the HISTORY_COLUMNS that the run has."""
    rows = pd.DataFrame(index=frame.index)
    if history.order_by is not None:
        rows = checked_orders(frame["order"], history.order_by, checks)
    if history.session is not None:
        rows["session"] = as_column(read_keys(frame["session"], "session", checks))
    if "recorded_level" in frame:
        rows["stored_level"] = stored_levels(frame["recorded_level"], marks)
    return rows


def _is_later(rows: pd.DataFrame, others: pd.DataFrame) -> Mask:
    whole, fraction = (rows[name].to_numpy() for name in ORDER[:2])
    other_whole, other_fraction = (others[name].to_numpy() for name in ORDER[:2])
    return (whole > other_whole) | ((whole == other_whole) & (fraction > other_fraction))


class Ledger:
    """In `rows` and `opening`, `player` is a number: the place of the name in `names`.

    The rows are in order, and each has its `standing`.
    """

    def __init__(self, rows: pd.DataFrame, opening: pd.DataFrame) -> None:
        self._places = np.arange(len(rows))
        if "order" in rows:
            # Rows that have no order go first, so that they are never a player's last.
            self._places = np.lexsort([rows["order_fraction"], rows["order"], rows["order_kind"]])
        names = pd.concat([opening["player"], rows["player"]]) if len(opening) else rows["player"]
        ids, self.names = pd.factorize(names)
        rows = rows.assign(player=ids[len(opening) :], standing=np.int8(Standing.COUNTS))
        self.rows = rows.take(self._places).reset_index(drop=True)
        self.opening = opening.assign(player=ids[: len(opening)])
        if "order" in rows:
            self._mark_other_kinds()

    @property
    def counting(self) -> pd.Series:
        """The rows that nothing has yet been found against."""
        return ~self.rows["refused"] & (self.rows["standing"] == Standing.COUNTS)

    @property
    def spoiling(self) -> pd.Series:
        """The rows that leave their player incomplete."""
        return self.rows["refused"] | (self.rows["standing"] >= Standing.CONFLICTING)

    def mark(self, rows: Mask | pd.Series, standing: Standing) -> None:
        """Give this standing to those of the rows that still count."""
        self.rows.loc[rows & self.counting, "standing"] = np.int8(standing)

    def in_input_order(self, results: pd.DataFrame) -> pd.DataFrame:
        """One row for each of `rows`, back in the order in which they were given."""
        return results.take(inverse(self._places))

    def _opening_orders(self) -> pd.DataFrame:
        """For each player, the order through which earlier runs have counted."""
        orders = self.opening.filter(ORDER)
        return orders.reindex(index=range(len(self.names)), columns=ORDER, fill_value=0)

    def _mark_other_kinds(self) -> None:
        """A number cannot be put in order with a time.

        The opening file's kind holds, or else times.
        """
        kinds, ids = self.rows["order_kind"], self.rows["player"]
        earlier = self._opening_orders()["order_kind"].to_numpy().take(ids)
        usual = kinds.groupby(ids).transform("max") if kinds[kinds > 0].nunique() > 1 else kinds
        self.mark(
            kinds != np.where(earlier != NO_ORDER, earlier, usual), Standing.OTHER_KIND_OF_ORDER
        )

    def mark_repeats(self, value: str) -> None:
        """A session's first row counts. A later one is a duplicate if it has the same `value`."""
        if "session" not in self.rows:
            return
        rows = self.rows
        keys = rows["player"] * len(rows) + pd.factorize(rows["session"])[0]
        alike = rows[keys.duplicated(keep=False) & self.counting]
        by_session = alike.groupby(keys[alike.index])[value]
        repeats = alike.index[by_session.cumcount() > 0]
        differing = alike.index[alike[value] != by_session.transform("first")]
        self.mark(mask_from_indices(differing, len(rows)), Standing.CONFLICTING)
        self.mark(mask_from_indices(repeats, len(rows)), Standing.DUPLICATE)

    def mark_already_counted(self) -> None:
        """The rows at or before their player's `counted_through`."""
        if "order" in self.rows and "order" in self.opening:
            earlier = self._opening_orders().take(self.rows["player"])
            has_earlier = earlier["order_kind"].to_numpy() != NO_ORDER
            self.mark(has_earlier & ~_is_later(self.rows, earlier), Standing.ALREADY_COUNTED)

    def _last_rows(self, among: pd.Series) -> Ints:
        """Each player's last row among these, or -1."""
        by_player = Groups(self.rows["player"].to_numpy(), len(self.names))
        return by_player.where(among).max(np.arange(len(self.rows)), -1)

    def _counted_through(self) -> pd.DataFrame:
        rows, earlier = self.rows, self._opening_orders()
        last = self._last_rows(~rows["refused"] & (rows["standing"] <= Standing.CONFLICTING))
        latest = rows[ORDER].reindex(last, fill_value=0).reset_index(drop=True)
        is_new = (last >= 0) & ((earlier["order_kind"] == NO_ORDER) | _is_later(latest, earlier))
        return latest.where(is_new, earlier, axis=0).astype(rows[ORDER].dtypes)

    def _stored_levels(self) -> Ints:
        levels = np.full(len(self.names), NOT_STORED)
        if "stored_level" in self.opening:
            levels[: len(self.opening)] = self.opening["stored_level"]
        if "stored_level" in self.rows:
            last = self._last_rows(self.rows["stored_level"] != NOT_STORED)
            levels[last >= 0] = self.rows["stored_level"].to_numpy()[last[last >= 0]]
        return levels

    def named(self, players: pd.DataFrame) -> pd.DataFrame:
        """A table of numbered players, with their names, stored levels and last orders."""
        ids = players["player"].to_numpy()
        names = to_arrow(self.names.array).take(ids)
        more = frame_of({"player": names, "stored_level": self._stored_levels().take(ids)})
        if "order" in self.rows:
            more = more.join(self._counted_through().take(ids).reset_index(drop=True))
        players = more.join(players.drop(columns="player").reset_index(drop=True))
        return players[to_mask(pc.not_equal(names, ""))]


def refuse_by_standing(
    frame: pd.DataFrame, standings: pd.Series, checks: Checks, history: History
) -> None:
    """Refuse the rows that do not count."""
    session = ('session "', frame.get("session"), '" ')
    order = (f'{history.order_by} "', frame.get("order"), '" ')
    faults: dict[Standing, tuple[Any, ...]] = {
        Standing.DUPLICATE: (
            "duplicate_session",
            "session",
            *session,
            "was already seen, and counts once",
        ),
        Standing.CONFLICTING: (
            "conflicting_session",
            "session",
            *session,
            "was already seen with other points; the first one counts",
        ),
        Standing.ALREADY_COUNTED: (
            "already_counted",
            history.order_by,
            *order,
            "is not after the player's counted_through",
        ),
        Standing.OTHER_KIND_OF_ORDER: (
            "invalid_order",
            history.order_by,
            *order,
            "cannot be ordered with the player's others; numbers and times are mixed",
        ),
        Standing.BELOW_ZERO: (
            "out_of_range",
            "points",
            "the correction would take the player's total below 0",
        ),
    }
    for standing, fault in faults.items():
        checks.refuse((standings == standing).to_numpy(), *fault)
