"""Deduplicates each player's rows, and decides which of them count.

`Histories` holds some players and all their rows, as two frames. The rows stay in input order.
Sorting is slow and a sum needs none, so each rule sorts only the few rows that it has to look at,
such as those of a repeated session. A row's "place" is its position in `rows`.

`rows` are parsed rows, as `rows.py` describes. Those that a ledger recalled from earlier runs come
first, and have a ROW_ORDER below 0. These columns are changed or added:

player            The player's position in `players`.
status            A RowStatus.
session_key       With --session: the session's id, normalised by `ids.py`.

`players` says what was known of each player before the first row:

player            The name. The player "" stands for all the rows that name none.
opening_total     The total to start from.
opening_may_gain  Its margins (see `ranges.py`), with `opening_may_lose`.
stored_level      The level that the opening table gives, or NA.
has_stored        Whether it gives one, readable or not.
is_listed         Whether the opening table or the stored levels have them as a player.
ROW_ORDER         Where they first appear, in a side table or else in the input.
ORDER             With --order-by: their latest order so far.
CUTOFF            Optional: the order through which the opening total has counted their rows.
first_total       With a ledger: the total that they had before the ledger's first row.
"""

from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Ints, Mask, mask_from_indices, to_arrow
from pipeline.columns.frames import as_column, frame_of, taken
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.keys import numbered_keys
from pipeline.columns.orders import NO_ORDER, NUMBER, ORDER, TIME
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.grouped import Prior
from pipeline.games.wordz.history.ids import merged_players, session_keys

CUTOFF_OF_ORDER = {name: f"cutoff_{name}" for name in ORDER}
CUTOFF = list(CUTOFF_OF_ORDER.values())
# The values of a player who is not in the opening table.
_NEW_PLAYER = {
    "opening_total": 0,
    "opening_may_gain": 0,
    "opening_may_lose": 0,
    "has_stored": False,
    "is_listed": False,
}
_NO_TEXTS = pa.array([], pa.string())


class RowStatus(IntEnum):
    """What a row turns out to be, once it is compared with its player's other rows."""

    # Nothing was found against it here. It may still be `refused` for its own cells.
    COUNTS = 0
    # Its session came before, with the same points.
    DUPLICATE = 1
    # It is not later than its player's CUTOFF.
    ALREADY_COUNTED = 2
    # Its session came before, with other points.
    CONFLICTING = 3
    # Its order is a number where the player's others are times, or the reverse.
    OTHER_KIND_OF_ORDER = 4
    # It is a correction that would take the total below 0.
    BELOW_ZERO = 5
    # The running total has passed 10^18.
    PAST_THE_LIMIT = 6


def _is_later(rows: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """Compare the ORDER columns of two frames, row by row. Any order is later than none."""
    whole, other_whole = rows["order"].to_numpy(), others["order"].to_numpy()
    has_later_fraction = rows["order_fraction"].to_numpy() > others["order_fraction"].to_numpy()
    is_after = (whole > other_whole) | ((whole == other_whole) & has_later_fraction)
    return is_after | (others["order_kind"].to_numpy() == NO_ORDER)


def _after_earlier(rows: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """Put a ledger's earlier rows above the parsed rows, with the same columns and types."""
    types = rows.dtypes.to_dict()
    for name in ("points", "stored_level"):
        if name in rows:
            types[name] = "Int64"
    earlier = earlier.reindex(columns=rows.columns, fill_value=0)
    return pd.concat([earlier.astype(types), rows.astype(types)], ignore_index=True)


def _number_players(
    opening: pd.DataFrame, stored: pd.DataFrame, rows: pd.DataFrame
) -> tuple[pa.Array, Ints, Ints]:
    """Number the `player` names of three frames together, in order of first appearance.

    Returns the distinct names, the numbers of `stored`, and those of `rows`. The opening table
    comes first and lists nobody twice, so its players' numbers are their positions in it.
    """
    known = pa.concat_arrays([to_arrow(opening["player"]), to_arrow(stored["player"])])
    names, known_ids, row_ids = numbered_keys(known, to_arrow(rows["player"]))
    opening_ids, stored_ids = np.split(known_ids, [len(opening)])
    merged = merged_players(names, opening_ids, stored_ids)
    if merged is None:
        return names, stored_ids, row_ids
    names, new_ids = merged
    return names, new_ids.take(stored_ids), new_ids.take(row_ids)


class Histories:
    """Some players and all their rows. Making it marks the rows that do not count.

    Beside the frames `rows` and `players`, it has:

    by_player  The rows, grouped by player.
    stored     The table of --stored, indexed by position in `players`. It may be empty.
    earlier    The rows that a ledger recalled, as it gave them. It may be empty.
    prior      The side tables, and the counts that concern every player.
    """

    def __init__(self, rows: pd.DataFrame, prior: Prior) -> None:
        self.prior = prior
        self.earlier = prior.tables.get("earlier", rows[:0])
        if len(self.earlier):
            rows = _after_earlier(rows, self.earlier)
        no_players = frame_of({"player": _NO_TEXTS, ROW_ORDER: np.zeros(0, np.int64)})
        opening = prior.tables.get("opening", no_players)
        stored = prior.tables.get("stored", no_players)

        names, stored_ids, row_ids = _number_players(opening, stored, rows)
        self.stored = stored.set_axis(stored_ids)
        self.rows = rows.assign(player=row_ids, status=np.int8(RowStatus.COUNTS))
        # Rows that have no order go first, so that they are never a player's last.
        sort_keys = rows.filter(["order_kind", "order", "order_fraction"])
        self._sort_keys = [key.to_numpy() for _, key in sort_keys.items()]
        self.by_player = Groups(self.rows["player"].to_numpy(), len(names))
        self.players = self._opening_players(names, opening)

        # A row keeps the first status that it is given.
        if "order" in rows:
            self._mark_other_kinds()
        if "session" in rows:
            self._mark_repeats()
        if "cutoff_order" in opening:
            self._mark_already_counted()

    def _opening_players(self, names: pa.Array, opening: pd.DataFrame) -> pd.DataFrame:
        """Build `players`: the opening table's rows in their order, and then the new players."""
        defaults = dict(_NEW_PLAYER)
        defaults |= dict.fromkeys(self.rows.columns.intersection(ORDER), 0)
        defaults |= dict.fromkeys(opening.columns.intersection([*CUTOFF, "first_total"]), 0)
        players = {"player": names}
        for name, default in defaults.items():
            if name in opening:
                known = opening[name].to_numpy()
            else:
                known = np.full(0, default)
            players[name] = np.pad(known, (0, len(names) - len(known)), constant_values=default)
        opening_levels = opening.get("stored_level", pd.Series()).astype("Int64")
        players["stored_level"] = opening_levels.reindex(pd.RangeIndex(len(names)))
        players["is_listed"][self.stored.index] = True
        players[ROW_ORDER] = self._first_appearances(len(names), opening)
        return frame_of(players)

    def _first_appearances(self, player_count: int, opening: pd.DataFrame) -> Ints:
        """Find each player's ROW_ORDER: in `opening`, or else `stored`, or else their first row."""
        row_orders = np.zeros(player_count, np.int64)
        # Usually a table lists everyone, and nobody's first row has to be found.
        if len(self.rows) and player_count > max(len(opening), len(self.stored)):
            earliest = self.by_player.first_rows(*self._sort_keys)
            row_orders = self.rows[ROW_ORDER].to_numpy().take(earliest)
        row_orders[self.stored.index] = self.stored[ROW_ORDER]
        row_orders[opening.index] = opening[ROW_ORDER]
        return row_orders

    def have_status(self, *statuses: RowStatus) -> Mask:
        """Find the rows that have one of these statuses."""
        # Compared with an enum, each byte would first be widened to eight.
        own = self.rows["status"].to_numpy()
        return np.logical_or.reduce([own == status.value for status in statuses])

    @cached_property
    def is_nobody(self) -> Mask:
        """True for the one of `players`, if any, who stands for the rows that name no player."""
        return (self.players["player"] == "").to_numpy(bool)

    @property
    def counting(self) -> pd.Series:
        """True for the rows that count so far: they are neither refused nor marked."""
        return ~self.rows["refused"] & self.have_status(RowStatus.COUNTS)

    @property
    def unread(self) -> pd.Series:
        """True for the rows that are refused, or cannot be ordered with their player's others."""
        return self.rows["refused"] | self.have_status(RowStatus.OTHER_KIND_OF_ORDER)

    @property
    def earned(self) -> pd.Series:
        """What each row adds to its player's total: its points if it counts, or else 0."""
        points = self.rows["points"].to_numpy("int64", na_value=0)
        return pd.Series(np.where(self.counting, points, 0), self.rows.index, copy=False)

    def mark(self, rows: Mask | pd.Series, status: RowStatus) -> None:
        """Give this status to those of the rows that still count."""
        if rows.any():
            self.rows["status"] = np.where(
                rows & self.counting, np.int8(status), self.rows["status"]
            )

    def in_order(self, chosen: Mask | pd.Series | None = None) -> Ints:
        """Return the places of all the rows, or of the chosen ones, sorted by --order-by."""
        places = np.arange(len(self.rows)) if chosen is None else np.flatnonzero(chosen)
        if not self._sort_keys:
            return places
        # `lexsort` takes the most significant key last.
        keys = [key.take(places) for key in reversed(self._sort_keys)]
        return places.take(np.lexsort(keys))

    def latest(self, among: Mask | pd.Series) -> pd.Series:
        """Find the place of each player's last row among these, for the players who have one."""
        places = pd.Series(self.by_player.where(among).last_rows(*self._sort_keys))
        return places[places >= 0]

    def of_players(self, chosen: Mask) -> Mask:
        """Turn a mask of players into a mask of their rows."""
        return chosen.take(self.by_player.codes)

    def _mark_other_kinds(self) -> None:
        """Mark the rows whose order is of the wrong kind: numbers cannot be sorted with times.

        A player's kind is that of their CUTOFF. Without one, it is TIME if any of their rows is.
        """
        kinds = self.rows["order_kind"]
        expected = kinds
        if (kinds == NUMBER).any() and (kinds == TIME).any():
            has_time = self.by_player.any(kinds == TIME)
            expected = kinds.mask(self.of_players(has_time), TIME)
        if "cutoff_order_kind" in self.players:
            cutoff_kinds = self.players["cutoff_order_kind"].to_numpy().take(self.rows["player"])
            expected = np.where(cutoff_kinds != NO_ORDER, cutoff_kinds, expected)
        self.mark((kinds != expected) & (kinds != NO_ORDER), RowStatus.OTHER_KIND_OF_ORDER)

    def _mark_repeats(self) -> None:
        """Deduplicate each player's sessions, and add the column `session_key`.

        A session's first row counts. A later one is a duplicate if it has the same points, and a
        conflict if not.
        """
        rows = self.rows
        keys = session_keys(to_arrow(rows["session"]))
        rows["session_key"] = as_column(keys)
        # Hashes rule out most rows, so that only a few are sorted and grouped.
        may_repeat = possible_repeats(keys, self.by_player.codes)
        places = self.in_order(may_repeat & self.counting & rows["points"].notna())
        candidates = taken(rows[["player", "session_key", "points"]], places).set_axis(places)
        by_session = candidates.groupby(["player", "session_key"], sort=False)["points"]
        repeats = candidates.index[by_session.cumcount() > 0]
        conflicts = candidates.index[candidates["points"] != by_session.transform("first")]
        self.mark(mask_from_indices(conflicts, len(rows)), RowStatus.CONFLICTING)
        self.mark(mask_from_indices(repeats, len(rows)), RowStatus.DUPLICATE)

    def _mark_already_counted(self) -> None:
        """Mark the rows that are not later than their player's CUTOFF."""
        cutoffs = frame_of({name: self.players[cutoff] for name, cutoff in CUTOFF_OF_ORDER.items()})
        is_new = _is_later(self.rows, cutoffs.take(self.rows["player"]))
        self.mark(~is_new & self.rows["points"].notna(), RowStatus.ALREADY_COUNTED)

    def _last_rows(self, among: pd.Series, columns: list[str]) -> pd.DataFrame:
        """Take these columns of each player's last row among those, indexed by player."""
        last = self.latest(among)
        return taken(self.rows[columns], last.to_numpy()).set_axis(last.index)

    def closing_players(self) -> pd.DataFrame:
        """Return `players` with `stored_level`, `has_stored` and ORDER brought up to date.

        A level comes from --stored, or else the last recorded one, or else the opening table.
        """
        rows, players = self.rows, self.players
        levels = ["stored_level", "has_stored"]
        if "has_stored" in rows:
            players = _updated(players, self._last_rows(rows["has_stored"], levels))
        if len(self.stored):
            players = _updated(players, self.stored[levels])
        if "order" in rows:
            has_order = ~self.unread & (rows["order_kind"] != NO_ORDER)
            latest = self._last_rows(has_order, ORDER)
            known = taken(players[ORDER], latest.index.to_numpy())
            players = _updated(players, latest[_is_later(latest, known)])
        return players


def _updated(players: pd.DataFrame, newer: pd.DataFrame) -> pd.DataFrame:
    """Return the players with the values of `newer`, which is indexed by player, written in."""
    columns = {name: players[name].array.copy() for name in newer}
    for name, values in columns.items():
        values[newer.index.to_numpy()] = newer[name].array
    return players.assign(**columns)
