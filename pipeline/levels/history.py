"""Some players and all their narrow rows (see `rows.py`): what the three jobs share of their work.

Nearly every row simply counts. So each rule picks out the few rows that it has to look at, as a
small frame that is indexed by the rows' places.

A job gives back three tables. REFUSALS has the errors of rows that are valid alone. `doubts` is as
`doubts.py` describes. `players` has a row for each player who has rows:

player            A number that no other player of the run has. A known player's is their own.
name              For an unknown player: the id, as it was first spelt.
balance           The sum with the opening total, which may be below 0 or past the limit.
counted           How many of their rows count.
is_real           Whether any does, or is blank.
may_have_played   Whether any is neither deleted nor a fragment.
stored_level      With recorded levels: the last one, and `has_stored`.
ORDER             With times: the latest of the rows that count.
"""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, factorize, mask_from_indices, run_starts, to_arrow
from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.frames import TEXT, as_column, frame_of, taken
from pipeline.columns.groups import Groups
from pipeline.columns.numbers import LARGEST
from pipeline.columns.orders import NO_ORDER, ORDER, TIME, comparable, is_later
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import as_text
from pipeline.engine.grouped import REFUSALS
from pipeline.levels.doubts import DOUBT_COLUMNS, MARGINS, OPEN, Cause, margins_of, summed
from pipeline.levels.ids import player_keys
from pipeline.levels.known import UNKNOWN_PLAYER
from pipeline.levels.rows import Status
from pipeline.levels.settings import LevelsSettings
from pipeline.tables.reading.base import IS_HIDDEN, UNCOUNTED_ROW

CODES = {
    "deleted_row": "The row is marked deleted. It does not count, and needs no fixing.",
    "unknown_flag": "The column of deleted rows holds neither true, false, a time nor nothing.",
    "row_of_totals": "The player is `Total` or the like, and `--stored` lists no such player.",
    "already_counted": "The row is not after the player's `counted_through` in `--opening`.",
    "invalid_order": "The row has no time that can be compared with that `counted_through`.",
    UNCOUNTED_ROW: "The row came from a ledger that had not counted it. Clearing this counts it.",
}
SKIPPED = {"deleted_row": "deleted row"}
# Stands for any sum past the limit. It is far from wrapping around.
_TOO_LARGE = 2 * LARGEST


def _numbered(names: pa.Array) -> tuple[pa.Array, Ints]:
    """Give the distinct ids as text, each as first spelt, and each row's place among them."""
    encoded = names.dictionary_encode()
    distinct, codes = as_text(encoded.dictionary), encoded.indices.to_numpy()
    keys = player_keys(distinct)
    if keys is distinct:
        return distinct, codes
    distinct_keys, key_codes = factorize(keys)
    first_spellings = Groups(key_codes, len(distinct_keys)).first_rows()
    return distinct.take(first_spellings), key_codes.take(codes)


def _among_present(rows: pd.DataFrame, nobody: int) -> tuple[Ints, Ints]:
    """Renumber the known players from 0, without those who have no row in this partition.

    Returns each row's new `player`, and the old number of each who is left. A partition has only
    a few of them, and must not cost as much as all. Unpartitioned rows keep their numbers.
    """
    numbers = rows["player"].to_numpy()
    if ROW_ORDER not in rows or not nobody:
        return numbers, np.arange(nobody)
    # Sorted, UNKNOWN_PLAYER comes first and nobody last, so the known players lie between.
    codes, present = pd.factorize(np.append(numbers, [UNKNOWN_PLAYER, nobody]), sort=True)
    return codes[:-2] + UNKNOWN_PLAYER, present[1:-1]


def within_reach(sums: Ints, rough_sums: Ints) -> Ints:
    """Fix integer sums that may have wrapped around, from the same sums in floats."""
    is_too_large = abs(rough_sums) > _TOO_LARGE
    return np.where(is_too_large, np.sign(rough_sums).astype(np.int64) * _TOO_LARGE, sums)


class History:
    """Numbers the players, and keeps each row's status and the doubts and errors found so far.

    In `by_player`, the known players come first, then nobody, and then the unknown players.
    """

    def __init__(self, rows: pd.DataFrame, settings: LevelsSettings) -> None:
        self.rows, self.settings = rows, settings
        self.status = rows["status"].to_numpy().copy()
        self._doubts: list[pd.DataFrame] = []
        self._refusals: list[pd.DataFrame] = []

        numbers, self._known = _among_present(rows, settings.known.nobody)
        self.nobody = len(self._known)
        self._unknown_names = pa.array([], pa.string())
        # The order in which the unknown players appear in the whole run.
        appearances = np.zeros(0, np.int64)
        if "name" in rows:
            names = to_arrow(rows["name"])
            self._unknown_names, codes = _numbered(names.drop_null())
            is_unknown = numbers == UNKNOWN_PLAYER
            appearances = np.arange(len(self._unknown_names))
            if ROW_ORDER in rows:
                # The codes rise as the players first appear.
                is_first = run_starts(np.maximum.accumulate(codes))
                appearances = rows[ROW_ORDER].to_numpy()[is_unknown][is_first]
            numbers = numbers.copy()
            numbers[is_unknown] = codes + np.int32(self.nobody + 1)
        self.by_player = Groups(numbers, self.nobody + 1 + len(appearances))
        nobody = settings.known.nobody
        self._run_numbers = np.concatenate([self._known, [nobody], nobody + 1 + appearances])
        if settings.known.has_cutoffs:
            self._skip_already_counted()

    def _orders(self, places: Ints) -> Ints:
        """The ROW_ORDER of these rows. In rows that were never partitioned, it is their place."""
        if ROW_ORDER in self.rows:
            return self.rows[ROW_ORDER].to_numpy().take(places)
        return np.asarray(places, np.int64)

    def of_known(self, name: str) -> Ints:
        """One column of the known players, with 0 for the others."""
        values = self.settings.known.table[name].to_numpy().take(self._known)
        return np.pad(values, (0, self.by_player.count - len(values)))

    @property
    def counting(self) -> Mask:
        """True for the rows that count so far."""
        return self.status <= Status.NO_SESSION.value

    def select(self, places: Ints) -> pd.DataFrame:
        """Give these rows, with their `status` of now, and their `player` as in `by_player`."""
        rows = taken(self.rows.drop(columns="name", errors="ignore"), places).set_axis(places)
        rows[ROW_ORDER] = self._orders(places)
        rows["points"] = rows["points"].astype("int64")
        return rows.assign(player=self.by_player.codes[places], status=self.status[places])

    def having(self, *statuses: Status) -> pd.DataFrame:
        """Select the rows that have one of these statuses."""
        odd = np.flatnonzero(self.status != Status.COUNTS.value)
        return self.select(odd[np.isin(self.status[odd], statuses)])

    def marked(self) -> pd.DataFrame:
        """Select the rows that an unread column calls a refund, void or cancelled."""
        if "mark" not in self.rows:
            return self.select(np.zeros(0, np.intp)).assign(mark=None)
        rows = self.select(np.flatnonzero(self.rows["mark"].notna()))
        return rows[rows["status"].isin([Status.COUNTS, Status.NO_SESSION, Status.REPEAT])]

    def doubt_hidden(self, *, are_amounts: bool) -> None:
        """Raise one doubt for each player who has hidden rows that count."""
        if IS_HIDDEN in self.rows:
            is_hidden = self.rows[IS_HIDDEN].to_numpy(bool, na_value=False)
            rows = self.select(np.flatnonzero(is_hidden & self.counting))
            margins = margins_of(-rows["points"]) if are_amounts else dict.fromkeys(MARGINS, OPEN)
            self.doubt_once(rows.assign(**margins), Cause.HIDDEN_ROW)

    def rows_of(self, players: Ints | pd.Series) -> Mask:
        """True for all the rows of these players."""
        return mask_from_indices(players, self.by_player.count).take(self.by_player.codes)

    def refuse(
        self, places: pd.Index, status: Status, code: str, column: str, message: str | pd.Series
    ) -> None:
        """Give a status and an error to these rows, which have counted so far."""
        if len(places):
            self.status[places] = status
            errors = dict(zip(ERROR_COLUMNS, (code, column, message), strict=True))
            errors = {name: _texts(texts, len(places)) for name, texts in errors.items()}
            self._refusals.append(frame_of({ROW_ORDER: self._orders(places.to_numpy()), **errors}))

    def doubt(
        self,
        rows: pd.DataFrame,
        cause: Cause,
        *,
        may_gain: int | pd.Series | Ints = 0,
        may_lose: int | pd.Series | Ints = 0,
        detail: pd.Series | None = None,
    ) -> None:
        """Raise a doubt at each of these selected rows that has a margin."""
        if rows.empty:
            return
        doubts = rows[[ROW_ORDER, "player"]].assign(may_gain=may_gain, may_lose=may_lose)
        doubts = doubts.assign(cause=cause.value, detail=_texts(detail, len(rows)))
        if cause == Cause.REFUSED_ROW:
            doubts.loc[doubts["player"] == self.nobody, "cause"] = Cause.NO_PLAYER.value
        self._doubts.append(doubts[doubts[MARGINS].any(axis=1)])

    @property
    def players_in_doubt(self) -> Mask:
        """True for each player about whose rows there is a doubt so far."""
        players = np.concatenate([np.zeros(0, int), *(own["player"] for own in self._doubts)])
        return mask_from_indices(players, self.by_player.count)

    def doubt_once(self, rows: pd.DataFrame, cause: Cause) -> None:
        """Raise one doubt for each player of these rows, which have MARGINS and a common cause."""
        by_player = Groups.of(rows["player"])
        margins = {name: summed(rows[name], by_player) for name in MARGINS}
        self.doubt(rows.take(by_player.first_rows()), cause, **margins)

    @cached_property
    def times(self) -> pd.DataFrame | None:
        """Each row's ORDER, in units that can be compared."""
        return comparable(self.rows) if "order" in self.rows else None

    def _skip_already_counted(self) -> None:
        """Refuse the rows that the opening totals hold, or might hold."""
        assert self.times is not None
        known = frame_of({name: self.of_known(name) for name in ORDER})
        cutoffs = taken(comparable(known), self.by_player.codes)
        kinds, cutoff_kinds = self.times["order_kind"].to_numpy(), cutoffs["order_kind"].to_numpy()
        has_cutoff = cutoff_kinds != NO_ORDER
        # A total that has no time of its own may hold any row that has none.
        has_total = (self.of_known("opening_total") != 0).take(self.by_player.codes)
        is_unplaced = np.where(has_cutoff, kinds != cutoff_kinds, has_total & (kinds == NO_ORDER))
        header = self.settings.headers["time"]
        why = f"{header} cannot be compared with the player's counted_through"
        places = pd.Index(np.flatnonzero(self.counting & is_unplaced))
        self.refuse(places, Status.UNPLACED, "invalid_order", header, why)

        is_old = has_cutoff & ~is_later(self.times, cutoffs)
        # The opening total may hold a row that has been deleted since.
        deleted = self.select(np.flatnonzero(is_old & (self.status == Status.DELETED.value)))
        self.doubt(deleted, Cause.DELETED_SINCE, may_gain=OPEN, may_lose=OPEN)
        why = f"{header} is not after the player's counted_through"
        places = pd.Index(np.flatnonzero(self.counting & is_old))
        self.refuse(places, Status.ALREADY_COUNTED, "already_counted", header, why)

    def in_order(self) -> Ints | None:
        """Sort the rows' places by time, with those that have none last. None if they are so."""
        if self.times is None:
            return None
        wholes, fractions, kinds = (self.times[name].to_numpy() for name in ORDER)
        if not is_later(self.times[:-1], self.times[1:]).any() and kinds.all() == kinds.any():
            return None
        # `lexsort` takes the most significant key last.
        return np.lexsort([fractions, wholes, np.where(kinds == NO_ORDER, TIME + 1, kinds)])

    def latest(self, among: Mask) -> pd.Series:
        """Find the place of each player's latest row among these, for the players who have one."""
        keys = []
        if self.times is not None:
            keys = [self.times[name].to_numpy() for name in ("order_kind", *ORDER[:2])]
        places = pd.Series(self.by_player.where(among).last_rows(*keys))
        return places[places >= 0]

    def tables(self, balances: Ints, **more: Ints) -> dict[str, pd.DataFrame]:
        """Give the three tables. `balances` and any `more` columns have a value for each player."""
        doubts = frame_of({name: np.zeros(0, np.int64) for name in DOUBT_COLUMNS})
        doubts = pd.concat([doubts.astype({"detail": TEXT}), *self._doubts], ignore_index=True)
        doubts["player"] = self._run_numbers.take(doubts["player"])
        refusals = frame_of({name: pa.array([], pa.string()) for name in ERROR_COLUMNS})
        refusals.insert(0, ROW_ORDER, np.zeros(0, np.int64))
        refusals = pd.concat([refusals, *self._refusals], ignore_index=True)
        return {"players": self._players(balances, more), "doubts": doubts, REFUSALS: refusals}

    def _players(self, balances: Ints, more: dict[str, Ints]) -> pd.DataFrame:
        sizes = self.by_player.size()
        left_out = np.flatnonzero(~self.counting)
        by_left_out, statuses = self.by_player.take(left_out), self.status[left_out]
        counted = sizes - by_left_out.size()
        is_no_play = np.isin(statuses, [Status.DELETED, Status.FRAGMENT])
        names = pa.concat_arrays([pa.nulls(self.nobody + 1, pa.string()), self._unknown_names])
        players = frame_of(
            {
                "player": self._run_numbers,
                "name": names,
                "balance": balances,
                "counted": counted,
                "is_real": (counted > 0) | by_left_out.any(statuses == Status.BLANK.value),
                "may_have_played": sizes > by_left_out.where(is_no_play).size(),
                **more,
            }
        )
        if "has_stored" in self.rows:
            has_stored = self.rows["has_stored"].to_numpy()
            last = self.latest(has_stored & (self.status != Status.DELETED.value))
            levels = self.rows["stored_level"].astype("Int64").take(last).set_axis(last.index)
            players["stored_level"] = levels
            players["has_stored"] = mask_from_indices(last.index, len(players))
        if "order" in self.rows:
            last = self.latest(self.counting)
            orders = taken(self.rows[ORDER], last.to_numpy()).set_axis(last.index)
            players[ORDER] = orders.reindex(players.index, fill_value=0)
        if ROW_ORDER in self.rows:
            # The engine then sorts the unknown players batch by batch, on its threads.
            players[ROW_ORDER] = (self._run_numbers - self.settings.known.nobody - 1).clip(0)
        sizes[self.nobody] = 0
        return taken(players, np.flatnonzero(sizes))


def deleted_elsewhere(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Select the rows that count, although another file has them only as deleted.

    Within one file, a deleted row beside a live one is a retry that was deleted. But of two nights'
    exports, either may be the later. Rows that agree in `keys` are copies of each other.
    """
    if "file" not in rows:
        return rows[:0]
    is_deleted = rows["status"] == Status.DELETED
    only_deleted = is_deleted.groupby([rows[key] for key in (*keys, "file")]).transform("all")
    is_disputed = only_deleted.groupby([rows[key] for key in keys]).transform("any")
    return rows[is_disputed & (rows["status"] <= Status.NO_SESSION)]


def _texts(texts: str | pd.Series | None, count: int) -> pd.arrays.ArrowExtensionArray:
    if isinstance(texts, pd.Series):
        return as_column(as_text(texts.astype(TEXT)))
    return as_column(pa.repeat(pa.scalar(texts, pa.string()), count))
