"""Decides which of each player's rows count.

The rows stay in input order. Sorting is slow and a sum needs none, so each rule sorts only the few
rows that it has to look at, such as those of a repeated session.
"""

from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import (
    Ints,
    Mask,
    mask_from_indices,
    to_arrow,
)
from pipeline.columns.frames import as_column, frame_of, taken
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.keys import numbered_keys
from pipeline.columns.orders import (
    NO_ORDER,
    NUMBER,
    ORDER,
    TIME,
)
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.grouped import Prior
from pipeline.games.wordz.history.ids import merged_players, session_keys

# The order through which an opening table has counted its player.
CUTOFF = [f"cutoff_{name}" for name in ORDER]
# Of a player who is not in the opening table.
_NEW_PLAYER = {
    "opening_total": 0,
    "opening_may_gain": 0,
    "opening_may_lose": 0,
    "has_stored": False,
    "is_listed": False,
}
_NO_TEXTS = pa.array([], pa.string())


class RowStatus(IntEnum):
    """What a row turns out to be among its player's others."""

    COUNTS = 0
    DUPLICATE = 1
    ALREADY_COUNTED = 2
    CONFLICTING = 3
    OTHER_KIND_OF_ORDER = 4
    BELOW_ZERO = 5
    PAST_THE_LIMIT = 6


def _is_later(rows: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """Each frame has three columns of an order. Any order is later than none."""
    whole, fraction, _ = (column.to_numpy() for _, column in rows.items())
    other_whole, other_fraction, other_kind = (column.to_numpy() for _, column in others.items())
    is_after = (whole > other_whole) | ((whole == other_whole) & (fraction > other_fraction))
    return is_after | (other_kind == NO_ORDER)


class Histories:
    """Some players, and all their rows, with any that a ledger recalled.

    rows      In input order. Each has a `status`, and its `player` is an index into `players`.
    players   What was known of each before the first row. One `is_listed` if an opening table or
              the stored levels have them as a player.
    """

    def __init__(self, rows: pd.DataFrame, prior: Prior) -> None:
        self.prior = prior
        self.earlier = prior.tables.get("earlier", rows[:0])
        if len(self.earlier):
            kinds = rows.dtypes.to_dict() | dict.fromkeys(
                rows.filter(["points", "stored_level"]), "Int64"
            )
            earlier = self.earlier.reindex(columns=rows.columns, fill_value=0)
            rows = pd.concat([earlier.astype(kinds), rows.astype(kinds)], ignore_index=True)
        nobody = frame_of({"player": _NO_TEXTS, ROW_ORDER: np.zeros(0, np.int64)})
        opening, stored = (prior.tables.get(name, nobody) for name in ("opening", "stored"))
        known = pa.concat_arrays([to_arrow(opening["player"]), to_arrow(stored["player"])])
        names, known_ids, row_ids = numbered_keys(known, to_arrow(rows["player"]))
        opening_ids, stored_ids = np.split(known_ids, [len(opening)])
        if merged := merged_players(names, opening_ids, stored_ids):
            names, numbers = merged
            stored_ids, row_ids = numbers.take(stored_ids), numbers.take(row_ids)
        self.stored = stored.set_axis(stored_ids)
        self.rows = rows.assign(player=row_ids, status=np.int8(RowStatus.COUNTS))
        # Rows that have no order go first, so that they are never a player's last.
        sort_keys = rows.filter(["order_kind", "order", "order_fraction"])
        self._sort_keys = [key.to_numpy() for _, key in sort_keys.items()]
        self.by_player = Groups(self.rows["player"].to_numpy(), len(names))
        self.players = self._players(names, opening)
        if "order" in rows:
            self._mark_other_kinds()
        if "session" in rows:
            self._mark_repeats()
        if CUTOFF[0] in opening:
            cutoffs = self.players[CUTOFF].take(self.rows["player"])
            is_late = ~_is_later(self.rows[ORDER], cutoffs) & self.rows["points"].notna()
            self.mark(is_late, RowStatus.ALREADY_COUNTED)

    def _players(self, names: pa.Array, opening: pd.DataFrame) -> pd.DataFrame:
        """The opening table's players come first, in its own order."""
        everyone = pd.RangeIndex(len(names))
        players = {"player": names}
        orders = dict.fromkeys(self.rows.columns.intersection(ORDER), 0)
        optional = dict.fromkeys(opening.columns.intersection([*CUTOFF, "first_total"]), 0)
        for name, value in (_NEW_PLAYER | orders | optional).items():
            known = opening[name].to_numpy() if name in opening else np.full(0, value)
            players[name] = np.pad(known, (0, len(names) - len(known)), constant_values=value)
        players["stored_level"] = (
            opening.get("stored_level", pd.Series()).astype("Int64").reindex(everyone)
        )
        players["is_listed"][self.stored.index] = True
        first_rows = np.zeros(len(names), np.int64)
        # Usually a table lists everyone, and nobody's first row has to be found.
        if len(self.rows) and len(names) > max(len(opening), len(self.stored)):
            earliest = self.by_player.first_rows(*self._sort_keys)
            first_rows = self.rows[ROW_ORDER].to_numpy().take(earliest)
        for table in (self.stored, opening):
            first_rows[table.index] = table[ROW_ORDER]
        return frame_of(players | {ROW_ORDER: first_rows})

    def have_status(self, *statuses: RowStatus) -> Mask:
        """The rows that have one of these."""
        # Compared with an enum, each byte would first be widened to eight.
        own = self.rows["status"].to_numpy()
        return np.logical_or.reduce([own == status.value for status in statuses])

    @cached_property
    def is_nobody(self) -> Mask:
        """True for the one of `players`, if any, who stands for the rows that name no player."""
        return (self.players["player"] == "").to_numpy(bool)

    @property
    def counting(self) -> pd.Series:
        """The rows that nothing has yet been found against."""
        return ~self.rows["refused"] & self.have_status(RowStatus.COUNTS)

    @property
    def unread(self) -> pd.Series:
        """The rows that have no usable points, or no place in their player's order."""
        return self.rows["refused"] | self.have_status(RowStatus.OTHER_KIND_OF_ORDER)

    @property
    def earned(self) -> pd.Series:
        """What each row adds to its player's total."""
        return self.counting * self.rows["points"].to_numpy("int64", na_value=0)

    def mark(self, rows: Mask | pd.Series, status: RowStatus) -> None:
        """Give this status to those of the rows that still count."""
        if rows.any():
            self.rows["status"] = np.where(
                rows & self.counting, np.int8(status), self.rows["status"]
            )

    def in_order(self, chosen: Mask | pd.Series | None = None) -> Ints:
        """The places of all the rows, or of the chosen ones, in the order of play."""
        rows = np.arange(len(self.rows)) if chosen is None else np.flatnonzero(chosen)
        if not self._sort_keys:
            return rows
        return rows.take(np.lexsort([key.take(rows) for key in reversed(self._sort_keys)]))

    def latest(self, among: Mask | pd.Series) -> pd.Series:
        """The place of each player's last row among these, for the players who have one."""
        places = pd.Series(self.by_player.where(among).last_rows(*self._sort_keys))
        return places[places >= 0]

    def of_players(self, chosen: Mask) -> Mask:
        """The rows of the chosen players."""
        return chosen.take(self.by_player.codes)

    def _mark_other_kinds(self) -> None:
        """A number cannot be ordered with a time. The opening table's kind holds, or else times."""
        kinds, ids = self.rows["order_kind"], self.rows["player"]
        is_mixed = (kinds == NUMBER).any() and (kinds == TIME).any()
        expected = kinds.groupby(ids).transform("max") if is_mixed else kinds
        if CUTOFF[0] in self.players:
            earlier = self.players[CUTOFF[-1]].to_numpy().take(ids)
            expected = np.where(earlier != NO_ORDER, earlier, expected)
        self.mark((kinds != expected) & (kinds != NO_ORDER), RowStatus.OTHER_KIND_OF_ORDER)

    def _mark_repeats(self) -> None:
        """A session's first row counts. A later one is a duplicate if it has the same points."""
        rows = self.rows
        keys = session_keys(to_arrow(rows["session"]))
        rows["session_key"] = as_column(keys)
        may_repeat = possible_repeats(keys, self.by_player.codes)
        places = self.in_order(may_repeat & self.counting & rows["points"].notna())
        alike = taken(rows[["player", "session_key", "points"]], places).set_axis(places)
        by_session = alike.groupby(["player", "session_key"], sort=False)["points"]
        repeats = alike.index[by_session.cumcount() > 0]
        conflicts = alike.index[alike["points"] != by_session.transform("first")]
        self.mark(mask_from_indices(conflicts, len(rows)), RowStatus.CONFLICTING)
        self.mark(mask_from_indices(repeats, len(rows)), RowStatus.DUPLICATE)

    def _last_rows(self, among: pd.Series, columns: list[str]) -> pd.DataFrame:
        """Each player's last row among these, if they have one, under the player's index."""
        last = self.latest(among)
        return taken(self.rows[columns], last.to_numpy()).set_axis(last.index)

    def closing_players(self) -> pd.DataFrame:
        """The players with today's stored levels, and their last orders."""
        rows, players = self.rows, self.players
        levels = ["stored_level", "has_stored"]
        if "has_stored" in rows:
            players = _updated(players, self._last_rows(rows["has_stored"], levels))
        if len(self.stored):
            players = _updated(players, self.stored[levels])
        if "order" in rows:
            latest = self._last_rows(~self.unread & (rows["order_kind"] != NO_ORDER), ORDER)
            is_newer = _is_later(latest, taken(players[ORDER], latest.index.to_numpy()))
            players = _updated(players, latest[is_newer])
        return players


def _updated(players: pd.DataFrame, newer: pd.DataFrame) -> pd.DataFrame:
    """The players with the `newer` values, which are under their index."""
    columns = {name: players[name].array.copy() for name in newer}
    for name, values in columns.items():
        values[newer.index.to_numpy()] = newer[name].array
    return players.assign(**columns)
