"""Reduces a batch to narrow columns, so that its text need not be kept.

Each job adds its own columns to these. A batch leaves out those that none of its rows has.

player        The known player's number, `KnownPlayers.nobody`, or UNKNOWN_PLAYER.
name          For an unknown player: the id, as an integer, as text, or as a dictionary of texts.
status        A Status.
points        The amount, in as few bytes as it needs; 0 where it cannot be read.
session       A fingerprint of the session's id, and of any round.
whole_session With a column of rounds: that of the id alone.
ORDER         The row's time (see `columns/orders.py`), if the run needs it.
stored_level  The recorded level, or NA if it cannot be read.
has_stored    Whether that cell holds anything, readable or not.
mark          What an unread column calls the row, if it calls it a refund, void or cancelled.
file          With a column of deleted rows: a fingerprint of the file's name.
is_hidden     Whether a spreadsheet hides the row.
"""

from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    factorize,
    mask_from_indices,
    null_unless,
    smallest_integers,
    text_bytes,
    text_from_bytes,
    to_arrow,
    to_integers,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.hashes import fingerprints, mixed
from pipeline.columns.keys import counting_keys, unpadded
from pipeline.columns.numbers import LARGEST, NumberFormat, read_numbers, whole_numbers
from pipeline.columns.orders import NO_ORDER, NUMBER, ORDER, read_orders
from pipeline.columns.text import is_text, matches, text_or_empty
from pipeline.levels.ids import (
    holds_nothing,
    player_keys,
    session_fingerprints,
    split_ids,
    unread_fingerprints,
)
from pipeline.levels.known import UNKNOWN_PLAYER
from pipeline.levels.marks import are_refunds, read_marks, refuse_deleted
from pipeline.levels.settings import LevelsSettings
from pipeline.tables.reading.base import IS_HIDDEN

NARROW_COLUMNS = (
    *("player", "name", "status", "points", "session", "whole_session", *ORDER),
    *("stored_level", "has_stored", "mark", "file", IS_HIDDEN),
)

# Names that are nobody, unless a side table lists them. Case matters, since Nan and Nil are names.
NOBODY = ["", "NULL", "null", "(null)", "None", "NaN", "nan", "<NA>", "N/A", "#N/A", "undefined"]
_SUMS = (
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "total général",
    "المجموع",
    "الإجمالي",
)
_CASES = (str.lower, str.upper, str.title, str.capitalize)
SUM_LABELS = pa.array(
    [case(label) + end for label in _SUMS for case in _CASES for end in ("", ":")]
)
_LABELS = pa.concat_arrays([pa.array(NOBODY), SUM_LABELS])
# Whatever else stands beside a digit may be a way to write a loss, as in `200-` or `200 CR`.
_MAY_BE_SIGNED = r"(?s)\pN.*[^\pN\s.,'+]|[^\pN\s.,'+].*\pN"
# Under a header such as `time`, a smaller number is more likely a duration than a moment.
_LEAST_TIME = 10**7
_NAMES_SAMPLED = 1 << 15
# The `session` of a row that names none. No integer id is this large.
NO_SESSION = np.uint64(2**64 - 1)


class Status(IntEnum):
    """What becomes of a row. Only the first two count."""

    COUNTS = 0
    # It names no session, and so could be a repeat.
    NO_SESSION = 1
    # It says nothing of a session, as for a player without any in a joined export.
    BLANK = 2
    DELETED = 3
    # It is well formed, and names no player.
    NOBODYS = 4
    # It is refused, but its amount is known.
    REFUSED = 5
    # Its amount is not known: that is surely no loss, or it may be either.
    UNKNOWN_GAIN = 6
    UNKNOWN_AMOUNT = 7
    # It is malformed and has no amount, as a footer or a row that was cut short.
    FRAGMENT = 8
    # The rest are found by comparing a player's rows.
    REPEAT = 9
    CONFLICT = 10
    ALREADY_COUNTED = 11
    # It has no time that can be compared with its player's `counted_through`.
    UNPLACED = 12
    PAST_THE_LIMIT = 13


def stored_levels(column: Values, number_format: NumberFormat) -> dict[str, Values]:
    """Parse a column of levels into `stored_level` and `has_stored`. No row is refused for it."""
    numbers = read_numbers(column, number_format)
    has_stored = numbers.readable
    is_unreadable = ~numbers.readable & ~numbers.missing
    if is_unreadable.any():
        has_stored |= is_unreadable & ~holds_nothing(column)
    levels = pd.arrays.IntegerArray(numbers.values, ~numbers.within(LARGEST))
    return {"stored_level": levels, "has_stored": has_stored}


def refuse_sums(is_sum: Mask, names: Values, checks: Checks) -> None:
    """Refuse the rows whose player is one of the SUM_LABELS."""
    why = '" names a row of totals; delete it, or give it a stored level if it is a player'
    checks.refuse(is_sum, "row_of_totals", "player", 'player "', names, why)


def partition_of(rows: pd.DataFrame) -> Ints:
    """Give each narrow row a byte that is the same for all the rows of its player."""
    keys = rows["player"].to_numpy().astype(np.uint64)
    if "name" in rows:
        integers, is_integer, texts = split_ids(to_arrow(rows["name"]).drop_null())
        of_names = integers.copy()
        of_names[~is_integer] = fingerprints(player_keys(texts))
        keys[rows["player"] == UNKNOWN_PLAYER] = of_names
    return mixed(keys).astype(np.uint8)


class NarrowRows:
    """Builds a batch's narrow columns. Making it reads whose each row is, and whether it stands."""

    def __init__(self, frame: pd.DataFrame, checks: Checks, settings: LevelsSettings) -> None:
        self._frame, self._checks, self._settings = frame, checks, settings
        self._status = np.zeros(len(frame), np.int8)
        self._columns: dict[str, Values] = {"status": self._status}
        self._is_malformed = np.zeros(len(frame), bool)
        self._may_hide_row = np.zeros(len(frame), bool)
        for error in checks.errors:
            self._is_malformed[error.rows] = error.code == "malformed_row"
            self._may_hide_row[error.rows] = error.may_hide_rows

        self._lacks_session = np.ones(len(frame), bool)
        if "session" in frame:
            self._columns["session"], self._lacks_session = session_fingerprints(frame["session"])
            if settings.rounds:
                self._read_rounds()
        if "deleted" in frame:
            is_deleted = refuse_deleted(frame["deleted"], settings.headers["deleted"], checks)
            self._set(is_deleted, Status.DELETED)
            files, codes = factorize(to_arrow(frame["file"]))
            self._columns["file"] = fingerprints(files).astype(np.uint32).take(codes)
        self._read_players(to_arrow(frame["player"]))
        if "time" in frame and settings.needs_times:
            self._read_times(frame["time"])
        if IS_HIDDEN in frame:
            self._columns[IS_HIDDEN] = to_arrow(frame[IS_HIDDEN])
        if "recorded_level" in frame:
            self._columns |= stored_levels(frame["recorded_level"], settings.number_format)

    def _set(self, rows: Mask, status: Status) -> None:
        """Give this status to those of the rows that have none yet."""
        if rows.any():
            self._status[rows & (self._status == Status.COUNTS.value)] = status

    def _read_rounds(self) -> None:
        """Make each round a session of its own. A row that names none keeps its whole session."""
        rounds = np.zeros(len(self._frame), np.uint64)
        for name in self._settings.rounds:
            spellings, codes = factorize(counting_keys(self._frame[name]))
            prints, is_empty = unread_fingerprints(unpadded(pd.Series(as_column(spellings))))
            # Round 0 must differ from no round.
            prints = np.where(is_empty, 0, prints + 1)
            rounds = mixed(rounds + prints.take(codes))
        self._columns["whole_session"] = self._columns["session"]
        self._columns["session"] = self._columns["session"] ^ rounds

    def _read_players(self, cells: pa.Array) -> None:
        known, checks = self._settings.known, self._checks
        integers, is_integer, texts = split_ids(cells)
        players = known.index.positions_of_split(integers, is_integer, texts)
        self._columns["player"] = players
        unknown = np.flatnonzero(players == UNKNOWN_PLAYER)
        if not len(unknown):
            return
        if not len(texts) and 2 * len(unknown) > len(cells):
            self._columns["name"] = null_unless(pa.array(integers), players == UNKNOWN_PLAYER)
            return
        names = text_or_empty(cells if len(unknown) == len(cells) else cells.take(unknown))
        labels = to_integers(pc.index_in(names, _LABELS), null=-1)
        if (labels >= 0).any():
            is_sum = mask_from_indices(unknown[labels >= len(NOBODY)], len(cells))
            # A row of totals has no session of its own.
            is_nameless = mask_from_indices(unknown[labels >= 0], len(cells))
            is_nameless &= ~is_sum | self._lacks_session
            self._set(is_nameless & ~checks.refused, Status.NOBODYS)
            refuse_sums(is_nameless & is_sum, cells, checks)
            why = "player is empty, NULL or the like, so the row counts for nobody"
            checks.refuse(is_nameless, "missing_value", "player", why)
            players[is_nameless] = known.nobody
        names = _spread_over(names, unknown, len(cells))
        self._columns["name"] = null_unless(names, players == UNKNOWN_PLAYER)

    def _read_times(self, cells: Values) -> None:
        settings = self._settings
        orders = read_orders(cells, self._checks)
        if "time" not in settings.named and not settings.known.has_cutoffs:
            is_small = (orders["order_kind"] == NUMBER) & (orders["order"] < _LEAST_TIME)
            if is_small.any():
                orders = orders.mask(is_small, 0, axis=0)
        self._columns |= orders.items()

    def read_amounts(self, name: str, lowest: int) -> None:
        """Parse the input's column of that name into `points`, and find the blank rows."""
        cells, checks = to_arrow(self._frame[name]), self._checks
        # In checks of their own, the amounts of the rows that are already refused are read too.
        own = Checks(len(cells))
        is_blank = self._blank_rows(name)
        own.refused |= is_blank
        points = whole_numbers(cells, name, own, self._settings.number_format, lowest, LARGEST)
        checks.include(own)
        self._set(is_blank, Status.BLANK)
        self._columns["points"] = smallest_integers(points.values)

        if self._is_malformed.any():
            self._set(self._is_malformed & holds_nothing(cells), Status.FRAGMENT)
            # A malformed row's amount may be cut short, or be another column's.
            self._set(self._is_malformed, Status.UNKNOWN_AMOUNT)
        if own.errors:
            may_be_loss = own.refused.copy()
            may_be_loss[own.refused] = matches(
                text_or_empty(cells.filter(own.refused)), _MAY_BE_SIGNED
            )
            self._set(may_be_loss, Status.UNKNOWN_AMOUNT)
            self._set(own.refused, Status.UNKNOWN_GAIN)

    def pass_blank_rows(self, *names: str) -> None:
        """Find the rows that have nothing in any of these columns, and so only name a player."""
        self._set(self._lacking(names, among=~self._is_malformed), Status.BLANK)

    def _blank_rows(self, amounts: str) -> Mask:
        """Find the rows without an amount that have no session either or, failing that, no time."""
        frame = self._frame
        if self._settings.has_totals or not {"session", "time"} & set(frame):
            return np.zeros(len(frame), bool)
        names = (amounts,) if "session" in frame else (amounts, "time")
        return self._lacking(names, among=self._lacks_session & ~self._is_malformed)

    def _lacking(self, names: tuple[str, ...], among: Mask) -> Mask:
        """Find those of these rows that hold nothing in any of the named columns."""
        for name in names:
            if among.any():
                among = among & holds_nothing(self._frame[name])
        return among

    def finished(self) -> pd.DataFrame:
        """Give the narrow columns, once the job has made its own checks."""
        columns, frame, checks = self._columns, self._frame, self._checks
        self._set(checks.refused, Status.REFUSED)
        if "session" in frame:
            self._set(self._lacks_session, Status.NO_SESSION)
            if self._lacks_session.any():
                columns["session"] = np.where(self._lacks_session, NO_SESSION, columns["session"])
        # A line that may be two rows could hold anyone's session.
        is_anyones = self._may_hide_row & (self._status != Status.FRAGMENT.value)
        if is_anyones.any():
            columns["player"][is_anyones] = self._settings.known.nobody
            if "name" in columns:
                columns["name"] = null_unless(columns["name"], ~is_anyones)

        if "name" in columns and _are_few(columns["name"]):
            columns["name"] = columns["name"].dictionary_encode()

        is_negative = columns["points"] < 0 if "points" in columns else np.zeros(len(frame), bool)
        columns |= read_marks({name: frame[name] for name in self._settings.marking}, is_negative)
        if "mark" in columns:
            # An empty amount is no loss, unless its row is called a refund.
            is_unknown = self._status == Status.UNKNOWN_GAIN.value
            is_unknown[is_unknown] = are_refunds(columns["mark"].filter(is_unknown))
            self._status[is_unknown] = Status.UNKNOWN_AMOUNT
        if "order" in columns and self._settings.needs_running_totals:
            is_untimed = np.asarray(columns["order_kind"]) == NO_ORDER
            is_untimed &= self._status <= Status.NO_SESSION.value
            header = self._settings.headers["time"]
            checks.notice(
                f'Some values of "{header}" are not times like 2026-03-01 18:30. Those rows still '
                "count, in input order after the others",
                is_untimed,
            )
        return frame_of(columns)


def _are_few(names: pa.Array) -> bool:
    """Whether these are texts that repeat enough to be worth numbering batch by batch."""
    sample = names.slice(0, _NAMES_SAMPLED).drop_null()
    return is_text(names.type) and len(sample.unique()) < 0.95 * len(sample)


def _spread_over(texts: pa.Array, rows: Ints, length: int) -> pa.Array:
    """Put the texts in these rows, which rise. The other rows are empty, and take little room."""
    if len(rows) == length:
        return texts
    data, offsets = text_bytes(texts)
    return text_from_bytes(data, offsets.repeat(np.diff(rows, prepend=-1, append=length)))
