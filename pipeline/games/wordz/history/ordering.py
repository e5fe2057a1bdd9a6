"""Sorts and deduplicates each player's rows."""

from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import (
    Mask,
    Values,
    inverse,
    mask_from_indices,
    to_arrow,
    to_mask,
    without_dictionary,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of, taken
from pipeline.columns.keys import counting_keys
from pipeline.columns.numbers import LARGEST, NumberFormat, read_numbers
from pipeline.columns.orders import INVALID_ORDER, NO_ORDER, ORDER, checked_orders
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import JSON, is_text, text_or_empty
from pipeline.engine.grouped import Prior
from pipeline.engine.job import Column
from pipeline.games.wordz.settings import WordzSettings

HISTORY_COLUMNS = (*ORDER, "session", "stored_level", "has_stored", "may_subtract")

# What databases and programs write for nothing.
_NOTHING = ["null", "(null)", "none", "nil", "nan", "nat", "na", "n/a", "<na>", "undefined", "\\n"]
# The order through which an opening table has counted its player.
CUTOFF = [f"cutoff_{name}" for name in ORDER]
# Of a player who is not in the opening table.
_NEW_PLAYER = {"opening_total": 0, "was_too_low": False, "was_too_high": False, "has_stored": False}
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
    # From here on, the row puts its player's total in doubt.
    ALREADY_COUNTED = 2
    CONFLICTING = 3
    OTHER_KIND_OF_ORDER = 4
    BELOW_ZERO = 5


def history_columns(settings: WordzSettings) -> list[Column]:
    """The columns that --order-by and --session name."""
    options = {"order": "--order-by", "session": "--session"}
    return [
        Column(
            name,
            f"What `{options[name]}` names",
            hint=f"{options[name]} must name a column.",
            is_key=name == "session",
        )
        for name in settings.history_headers
    ]


def holds_nothing(column: Values) -> Mask:
    """The cells that are empty, or have a database's word for nothing."""
    cells = without_dictionary(to_arrow(column))
    if not is_text(cells.type) and cells.type != JSON:
        return to_mask(cells.is_null(nan_is_null=True))
    text = pc.ascii_trim_whitespace(text_or_empty(cells))
    is_nothing = to_mask(pc.less_equal(pc.binary_length(text), max(map(len, _NOTHING))))
    short = pc.ascii_lower(text.filter(is_nothing))
    is_nothing[is_nothing] = to_mask(pc.is_in(short, pa.array(["", *_NOTHING])))
    return is_nothing


def stored_levels(column: Values, number_format: NumberFormat) -> dict[str, Values]:
    """`stored_level`, which is NA if it cannot be read, and whether the cell `has_stored` one."""
    numbers = read_numbers(column, number_format)
    has_stored = numbers.readable
    if (odd := ~numbers.readable & ~numbers.missing).any():
        has_stored |= odd & ~holds_nothing(column)
    levels = pd.arrays.IntegerArray(numbers.values, ~numbers.within(LARGEST))
    return {"stored_level": levels, "has_stored": has_stored}


def read_history(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    """The order, the session and the stored level of each row, as far as the run has them."""
    rows = pd.DataFrame(index=frame.index)
    if settings.order_by is not None:
        rows = checked_orders(frame["order"], settings.order_by, checks)
    if settings.session is not None:
        is_nothing = holds_nothing(frame["session"])
        why = ("session is empty, or a word for nothing, so the row could be a repeat",)
        checks.refuse(is_nothing, "missing_value", "session", *why)
        rows["session"] = as_column(pc.if_else(is_nothing, "", counting_keys(frame["session"])))
    if "recorded_level" in frame:
        rows = rows.assign(**stored_levels(frame["recorded_level"], settings.number_format))
    return rows


def _is_later(rows: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """Each frame has three columns of an order. Any order is later than none."""
    whole, fraction, _ = (column.to_numpy() for _, column in rows.items())
    other_whole, other_fraction, other_kind = (column.to_numpy() for _, column in others.items())
    is_after = (whole > other_whole) | ((whole == other_whole) & (fraction > other_fraction))
    return is_after | (other_kind == NO_ORDER)


class Histories:
    """Some players, and all their rows, with any that a ledger recalled.

    rows      In order. Each has a `status`, and its `player` is an index into `players`.
    players   What was known of each before the first row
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
        opening, stored = (
            prior.tables.get(name, rows[["player", ROW_ORDER]][:0])
            for name in ("opening", "stored")
        )
        ids, names = pd.factorize(pd.concat([opening["player"], stored["player"], rows["player"]]))
        stored_ids, row_ids = np.split(ids[len(opening) :], [len(stored)])
        self.stored = stored.set_axis(stored_ids)
        self.rows = rows.assign(player=row_ids, status=np.int8(RowStatus.COUNTS))
        self._sorting = None
        if "order" in rows:
            # Rows that have no order go first, so that they are never a player's last.
            self._sorting = np.lexsort([rows["order_fraction"], rows["order"], rows["order_kind"]])
            self.rows = taken(self.rows, self._sorting)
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

    def _players(self, names: pd.Index, opening: pd.DataFrame) -> pd.DataFrame:
        """The opening table's players come first, in its own order."""
        everyone = pd.RangeIndex(len(names))
        players = {"player": names.array}
        orders = [*self.rows.columns.intersection(ORDER), *opening.filter([*CUTOFF, "first_total"])]
        for name, value in (_NEW_PLAYER | dict.fromkeys(orders, 0)).items():
            known = opening[name].to_numpy() if name in opening else np.full(0, value)
            players[name] = np.pad(known, (0, len(names) - len(known)), constant_values=value)
        players["stored_level"] = (
            opening.get("stored_level", pd.Series()).astype("Int64").reindex(everyone)
        )
        first_rows = self.by_player.first(self.rows[ROW_ORDER]).to_numpy("int64", na_value=0)
        for table in (self.stored, opening):
            first_rows[table.index] = table[ROW_ORDER]
        return frame_of(players | {ROW_ORDER: first_rows})

    @property
    def counting(self) -> pd.Series:
        """The rows that nothing has yet been found against."""
        return ~self.rows["refused"] & (self.rows["status"].to_numpy() == RowStatus.COUNTS)

    @property
    def unread(self) -> pd.Series:
        """The rows that have no usable points, or no place in their player's order."""
        return self.rows["refused"] | (self.rows["status"] == RowStatus.OTHER_KIND_OF_ORDER)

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

    def in_input_order(self, results: pd.DataFrame) -> pd.DataFrame:
        """From one row for each of `rows` to one for each of the input's, with its status."""
        results = results.assign(status=self.rows["status"])
        if self._sorting is not None:
            results = taken(results, inverse(self._sorting))
        return results.iloc[len(self.earlier) :]

    def _mark_other_kinds(self) -> None:
        """A number cannot be ordered with a time. The opening table's kind holds, or else times."""
        kinds, ids = self.rows["order_kind"], self.rows["player"]
        expected = kinds.groupby(ids).transform("max") if kinds[kinds > 0].nunique() > 1 else kinds
        if CUTOFF[0] in self.players:
            earlier = self.players[CUTOFF[-1]].to_numpy().take(ids)
            expected = np.where(earlier != NO_ORDER, earlier, expected)
        self.mark((kinds != expected) & (kinds != NO_ORDER), RowStatus.OTHER_KIND_OF_ORDER)

    def _mark_repeats(self) -> None:
        """A session's first row counts. A later one is a duplicate if it has the same points."""
        rows = self.rows
        is_shared = self.by_player.shared(pd.factorize(rows["session"])[0])
        alike = rows[is_shared & self.counting & rows["points"].notna()]
        by_session = alike.groupby(["player", "session"], sort=False)["points"]
        repeats = alike.index[by_session.cumcount() > 0]
        # For a row that conflicts: how much more it has than the one that counts.
        self.excess = (alike["points"] - by_session.transform("first")).astype("int64")
        self.mark(
            mask_from_indices(alike.index[self.excess != 0], len(rows)), RowStatus.CONFLICTING
        )
        self.mark(mask_from_indices(repeats, len(rows)), RowStatus.DUPLICATE)

    def _last_rows(self, among: pd.Series, columns: list[str]) -> pd.DataFrame:
        """Each player's last row among these, if they have one, under the player's index."""
        last = self.by_player.where(among).last(pd.Series(np.arange(len(among))))
        players = np.flatnonzero(~last.isna())
        return taken(self.rows[columns], last[players].to_numpy("int64")).set_axis(players)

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
