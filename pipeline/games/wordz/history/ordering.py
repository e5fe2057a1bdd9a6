"""Sorts and deduplicates each player's rows."""

from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Mask, Values, inverse, mask_from_indices
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.keys import read_keys
from pipeline.columns.numbers import LARGEST, NumberFormat, read_numbers
from pipeline.columns.orders import INVALID_ORDER, NO_ORDER, ORDER, checked_orders
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.job import Column
from pipeline.games.wordz.players import with_levels
from pipeline.games.wordz.rules import level
from pipeline.games.wordz.settings import WordzSettings

HISTORY_COLUMNS = (*ORDER, "session", "stored_level", "has_stored")

HISTORY_CODES = {
    "invalid_order": INVALID_ORDER,
    "duplicate_session": (
        "The player has this session already, with the same points. It counts once."
    ),
    "conflicting_session": (
        "Likewise with other points. The first counts, and the player is incomplete."
    ),
    "already_counted": "The row is not after the player's `counted_through` in `--opening`.",
}


class RowStatus(IntEnum):
    """What a row turns out to be among its player's others."""

    COUNTS = 0
    DUPLICATE = 1
    ALREADY_COUNTED = 2
    # From here on, the player is incomplete.
    CONFLICTING = 3
    OTHER_KIND_OF_ORDER = 4
    BELOW_ZERO = 5


def history_columns(settings: WordzSettings) -> list[Column]:
    """The columns that --order-by and --session name."""
    options = {"order": "--order-by", "session": "--session"}
    return [
        Column(name, f"What `{options[name]}` names", hint=f"{options[name]} must name a column.")
        for name in settings.history_headers
    ]


def stored_levels(column: Values, number_format: NumberFormat) -> dict[str, Values]:
    """`stored_level`, which is NA if it cannot be read, and whether the cell `has_stored` one."""
    numbers = read_numbers(column, number_format)
    levels = pd.arrays.IntegerArray(numbers.values, ~numbers.within(LARGEST))
    return {"stored_level": levels, "has_stored": ~numbers.missing}


def read_history(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    """Those of the HISTORY_COLUMNS that the run has."""
    rows = pd.DataFrame(index=frame.index)
    if settings.order_by is not None:
        rows = checked_orders(frame["order"], settings.order_by, checks)
    if settings.session is not None:
        rows["session"] = as_column(read_keys(frame["session"], "session", checks))
    if settings.tracks_changes and "recorded_level" in frame:
        rows = rows.assign(**stored_levels(frame["recorded_level"], settings.number_format))
    return rows


def _is_later(rows: pd.DataFrame, others: pd.DataFrame) -> Mask:
    whole, fraction = (rows[name].to_numpy() for name in ORDER[:2])
    other_whole, other_fraction = (others[name].to_numpy() for name in ORDER[:2])
    return (whole > other_whole) | ((whole == other_whole) & (fraction > other_fraction))


class Histories:
    """Some players, and all their rows.

    rows      In order. Each has a `status`, and its `player` is an index into `players`.
    players   What was known of each before the first row
    """

    def __init__(self, rows: pd.DataFrame, opening: pd.DataFrame) -> None:
        names = pd.concat([opening["player"], rows["player"]]) if len(opening) else rows["player"]
        ids, names = pd.factorize(names)
        self.rows = rows.assign(player=ids[len(opening) :], status=np.int8(RowStatus.COUNTS))
        self._sorting = None
        if "order" in rows:
            # Rows that have no order go first, so that they are never a player's last.
            self._sorting = np.lexsort([rows["order_fraction"], rows["order"], rows["order_kind"]])
            self.rows = self.rows.take(self._sorting).reset_index(drop=True)
        self.by_player = Groups(self.rows["player"].to_numpy(), len(names))
        self.has_opening = "player" in opening
        self.players = self._players(names, opening)
        if "order" in rows:
            self._mark_other_kinds()
        if "session" in rows:
            self._mark_repeats()
        if "order" in opening:
            self._mark_already_counted()

    def _players(self, names: pd.Index, opening: pd.DataFrame) -> pd.DataFrame:
        """The opening table's players come first, in its own order."""
        players = frame_of({"player": names.array})
        fresh = {"opening_total": 0, "complete": True, "has_stored": False}
        fresh |= dict.fromkeys(self.rows.columns.intersection(ORDER), 0)
        for name, value in fresh.items():
            known = opening.get(name, pd.Series(dtype=type(value)))
            players[name] = known.reindex(players.index, fill_value=value)
        players["stored_level"] = opening.get("stored_level", pd.Series()).astype("Int64")
        first_rows = self.by_player.first(self.rows[ROW_ORDER]).to_numpy("int64", na_value=0)
        first_rows[: len(opening)] = opening.get(ROW_ORDER, 0)
        return players.assign(**{ROW_ORDER: first_rows})

    @property
    def counting(self) -> pd.Series:
        """The rows that nothing has yet been found against."""
        return ~self.rows["refused"] & (self.rows["status"] == RowStatus.COUNTS)

    @property
    def spoiling(self) -> pd.Series:
        """The rows that leave their player incomplete."""
        return self.rows["refused"] | (self.rows["status"] >= RowStatus.CONFLICTING)

    def mark(self, rows: Mask | pd.Series, status: RowStatus) -> None:
        """Give this status to those of the rows that still count."""
        self.rows.loc[rows & self.counting, "status"] = np.int8(status)

    def in_input_order(self, results: pd.DataFrame) -> pd.DataFrame:
        """One row for each of `rows`, with its status, in the order in which they were given."""
        results = results.assign(status=self.rows["status"])
        return results if self._sorting is None else results.take(inverse(self._sorting))

    def _mark_other_kinds(self) -> None:
        """A number cannot be ordered with a time. The opening table's kind holds, or else times."""
        kinds, ids = self.rows["order_kind"], self.rows["player"]
        earlier = self.players["order_kind"].to_numpy().take(ids)
        usual = kinds.groupby(ids).transform("max") if kinds[kinds > 0].nunique() > 1 else kinds
        expected = np.where(earlier != NO_ORDER, earlier, usual)
        self.mark(kinds != expected, RowStatus.OTHER_KIND_OF_ORDER)

    def _mark_repeats(self) -> None:
        """A session's first row counts. A later one is a duplicate if it has the same points."""
        rows = self.rows
        alike = rows[self.by_player.shared(pd.factorize(rows["session"])[0]) & self.counting]
        by_session = alike.groupby(["player", "session"], sort=False)["points"]
        repeats = alike.index[by_session.cumcount() > 0]
        differing = alike.index[alike["points"] != by_session.transform("first")]
        self.mark(mask_from_indices(differing, len(rows)), RowStatus.CONFLICTING)
        self.mark(mask_from_indices(repeats, len(rows)), RowStatus.DUPLICATE)

    def _mark_already_counted(self) -> None:
        """The rows at or before their player's `counted_through`."""
        earlier = self.players[ORDER].take(self.rows["player"])
        has_earlier = earlier["order_kind"].to_numpy() != NO_ORDER
        self.mark(has_earlier & ~_is_later(self.rows, earlier), RowStatus.ALREADY_COUNTED)

    def _last_rows(self, among: pd.Series, columns: list[str]) -> pd.DataFrame:
        """Each player's last row among these, if they have one, under the player's index."""
        last = pd.Series(self.by_player.where(among).last(self.rows.index.to_series())).dropna()
        return self.rows[columns].take(last).set_axis(last.index)

    def closing_players(self, **results: Values) -> pd.DataFrame:
        """The players with these results, their stored levels and their last orders."""
        rows, players = self.rows, self.players.assign(**results)
        if "has_stored" in rows:
            stored = self._last_rows(rows["has_stored"], ["stored_level", "has_stored"])
            for name, column in stored.items():
                players.loc[stored.index, name] = column
        if "order" in rows:
            seen = ~rows["refused"] & (rows["status"] <= RowStatus.CONFLICTING)
            latest = self._last_rows(seen, ORDER)
            earlier = players.loc[latest.index, ORDER]
            latest = latest[(earlier["order_kind"] == NO_ORDER) | _is_later(latest, earlier)]
            players.loc[latest.index, ORDER] = latest
        if self.has_opening:
            players["opening_level"] = level(players["opening_total"].to_numpy())
        return with_levels(players[players["player"] != ""])


def refuse_by_status(
    frame: pd.DataFrame, statuses: pd.Series, checks: Checks, settings: WordzSettings
) -> None:
    """Refuse the rows that do not count."""
    session = ('session "', frame.get("session"), '" ')
    order = (f'{settings.order_by} "', frame.get("order"), '" ')
    errors: dict[RowStatus, tuple[Any, ...]] = {
        RowStatus.DUPLICATE: (
            "duplicate_session",
            "session",
            *session,
            "was already seen, and counts once",
        ),
        RowStatus.CONFLICTING: (
            "conflicting_session",
            "session",
            *session,
            "was already seen with other points; the first one counts",
        ),
        RowStatus.ALREADY_COUNTED: (
            "already_counted",
            settings.order_by,
            *order,
            "is not after the player's counted_through",
        ),
        RowStatus.OTHER_KIND_OF_ORDER: (
            "invalid_order",
            settings.order_by,
            *order,
            "cannot be ordered with the player's others; numbers and times are mixed",
        ),
        RowStatus.BELOW_ZERO: (
            "out_of_range",
            "points",
            "the correction would take the player's total below 0",
        ),
    }
    for status, error in errors.items():
        checks.refuse((statuses == status).to_numpy(), *error)
