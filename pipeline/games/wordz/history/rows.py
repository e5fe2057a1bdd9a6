"""Parses the columns that place a row in a history: whose it is, which session, and when.

`levels.py` and `replay.py` build a frame of parsed rows from these functions. It has the columns
below, except that `replay.py` has words in place of points.

player        The id, as integers or as text. It is "" if the row names no player.
points        The session's points, or the cumulative total. NA if they cannot be read.
may_subtract  Whether the row might lower a total, even if its points cannot be read.
refused       Whether the row failed a check of its own cells.
is_blank      Whether it says nothing of a session, as a footer does.
ROW_ORDER     Its place in the input, which the engine adds.
ORDER         With --order-by: the three columns of its time or number (see `columns/orders.py`).
session       With --session: the id, as integers or as text. It is "" if the row names none.
stored_level  With a recorded_level column: that level, or NA if it cannot be read.
has_stored    Likewise: whether that cell holds anything, readable or not.
"""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Mask,
    Values,
    mask_from_indices,
    text_bytes,
    to_arrow,
    to_mask,
    without_dictionary,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column
from pipeline.columns.keys import compact_keys, refuse_empty_keys, trimmed_keys
from pipeline.columns.numbers import LARGEST, NumberFormat, read_numbers
from pipeline.columns.orders import ORDER, checked_orders
from pipeline.columns.text import JSON, as_text, is_text, text_or_empty
from pipeline.engine.job import Column
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.settings import WordzSettings
from pipeline.option_names import Option
from pipeline.tables.reading.blocks import may_be_two_rows

HISTORY_COLUMNS = (*ORDER, "session", "stored_level", "has_stored", "may_subtract", "is_blank")

# What databases and programs write for nothing.
_NOTHING = ["null", "(null)", "none", "nil", "nan", "nat", "na", "n/a", "<na>", "undefined", "\\n"]
_LONGEST_NOTHING = max(map(len, _NOTHING))


def _must_name_a_column(option: Option) -> str:
    return f"{option} must name a column."


def history_columns(settings: WordzSettings) -> list[Column]:
    """Declare the input columns that --order-by and --session name."""
    named_by = {"order": options.ORDER_BY, "session": options.SESSION}
    return [
        Column(
            name,
            f"What `{named_by[name].flag}` names",
            hint=partial(_must_name_a_column, named_by[name]),
            is_key=name == "session",
            is_notation=name == "order",
        )
        for name in settings.history_headers
    ]


def holds_nothing(column: Values) -> Mask:
    """Find the cells that are empty, or hold a word for nothing such as NULL."""
    cells = without_dictionary(to_arrow(column))
    if not is_text(cells.type) and cells.type != JSON:
        return to_mask(cells.is_null(nan_is_null=True))
    text = text_or_empty(cells)
    all_bytes, _ = text_bytes(text)
    may_be_padded = all_bytes.min(initial=255) <= ord(" ")
    if may_be_padded:
        text = pc.ascii_trim_whitespace(text)
    # Only the cells that are short enough are looked up.
    is_nothing = to_mask(pc.less_equal(pc.binary_length(text), _LONGEST_NOTHING))
    if is_nothing.any():
        short = pc.ascii_lower(text.filter(is_nothing))
        is_nothing[is_nothing] = to_mask(pc.is_in(short, pa.array(["", *_NOTHING])))
    return is_nothing


def stored_levels(column: Values, number_format: NumberFormat) -> dict[str, Values]:
    """Parse a column of levels into `stored_level` and `has_stored`. No row is refused for it."""
    numbers = read_numbers(column, number_format)
    has_stored = numbers.readable
    is_unreadable = ~numbers.readable & ~numbers.missing
    if is_unreadable.any():
        has_stored |= is_unreadable & ~holds_nothing(column)
    levels = pd.arrays.IntegerArray(numbers.values, ~numbers.within(LARGEST))
    return {"stored_level": levels, "has_stored": has_stored}


def read_ids(plain: Values, settings: WordzSettings) -> pa.Array:
    """Read ids as integers if they all are, or else as text. A ledger stores only text."""
    return text_or_empty(plain) if settings.keeps_ledger else compact_keys(plain)


def _read_sessions(plain: Values, checks: Checks, settings: WordzSettings) -> pa.Array:
    """Parse the `session` column, and refuse the rows that name none."""
    sessions = read_ids(plain, settings)
    if pa.types.is_integer(sessions.type):
        return sessions
    is_nothing = holds_nothing(sessions)
    why = "session is empty, or a word for nothing, so the row could be a repeat"
    checks.refuse(is_nothing, "missing_value", "session", why)
    if is_nothing.any():
        sessions = pc.if_else(is_nothing, "", sessions)
    return trimmed_keys(sessions)


def read_history(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> dict[str, Values]:
    """Parse those of the input's `order`, `session` and `recorded_level` that the run has.

    Returns the columns ORDER, `session`, `stored_level` and `has_stored`, as far as they apply.
    """
    columns: dict[str, Values] = {}
    if settings.order_by is not None:
        columns |= checked_orders(frame["order"], settings.order_by, checks).items()
    if settings.session is not None:
        columns["session"] = as_column(_read_sessions(frame["session"], checks, settings))
    if "recorded_level" in frame:
        columns |= stored_levels(frame["recorded_level"], settings.number_format)
    return columns


def damaged_rows(checks: Checks) -> Mask:
    """Find the malformed rows, in which any cell may be out of its place, or cut short."""
    damaged = np.zeros(len(checks.refused), bool)
    for error in checks.errors:
        if error.code == "malformed_row":
            damaged[error.rows] = True
    return damaged


def read_players(plain: Values, checks: Checks, settings: WordzSettings) -> pa.Array:
    """Parse the `player` column, and refuse the rows that name none.

    A malformed row with cells enough for two rows may hide anyone's session, so its player is "".
    """
    players = read_ids(plain, settings)
    refuse_empty_keys(players, "player", checks)
    for error in checks.errors:
        if error.code != "malformed_row":
            continue
        doubled = error.rows[may_be_two_rows(error.messages)]
        if len(doubled):
            players = pc.if_else(mask_from_indices(doubled, len(players)), "", as_text(players))
    return players
