"""Reads what a row says of its place in a history: whose it is, which session, and when."""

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
from pipeline.columns.orders import (
    ORDER,
    checked_orders,
)
from pipeline.columns.text import JSON, as_text, is_text, text_or_empty
from pipeline.engine.job import Column
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.settings import WordzSettings
from pipeline.option_names import Option
from pipeline.tables.reading.blocks import may_be_two_rows

HISTORY_COLUMNS = (*ORDER, "session", "stored_level", "has_stored", "may_subtract", "is_blank")

# What databases and programs write for nothing.
_NOTHING = ["null", "(null)", "none", "nil", "nan", "nat", "na", "n/a", "<na>", "undefined", "\\n"]


def _must_name_a_column(option: Option) -> str:
    return f"{option} must name a column."


def history_columns(settings: WordzSettings) -> list[Column]:
    """The columns that --order-by and --session name."""
    named_by = {"order": options.ORDER_BY, "session": options.SESSION}
    return [
        Column(
            name,
            f"What `{named_by[name].flag}` names",
            hint=partial(_must_name_a_column, named_by[name]),
            is_key=name == "session",
        )
        for name in settings.history_headers
    ]


def holds_nothing(column: Values) -> Mask:
    """The cells that are empty, or have a database's word for nothing."""
    cells = without_dictionary(to_arrow(column))
    if not is_text(cells.type) and cells.type != JSON:
        return to_mask(cells.is_null(nan_is_null=True))
    text = text_or_empty(cells)
    if text_bytes(text)[0].min(initial=255) <= ord(" "):
        text = pc.ascii_trim_whitespace(text)
    is_nothing = to_mask(pc.less_equal(pc.binary_length(text), max(map(len, _NOTHING))))
    if is_nothing.any():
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


def read_ids(plain: Values, settings: WordzSettings) -> pa.Array:
    """Plain keys as integers where they all are, or else as text. A ledger stores only text."""
    return text_or_empty(plain) if settings.keeps_ledger else compact_keys(plain)


def _read_sessions(plain: Values, checks: Checks, settings: WordzSettings) -> pa.Array:
    sessions = read_ids(plain, settings)
    if pa.types.is_integer(sessions.type):
        return sessions
    is_nothing = holds_nothing(sessions)
    why = "session is empty, or a word for nothing, so the row could be a repeat"
    checks.refuse(is_nothing, "missing_value", "session", why)
    return trimmed_keys(pc.if_else(is_nothing, "", sessions) if is_nothing.any() else sessions)


def read_history(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> dict[str, Values]:
    """The order, the session and the stored level of each row, as far as the run has them."""
    columns: dict[str, Values] = {}
    if settings.order_by is not None:
        columns |= checked_orders(frame["order"], settings.order_by, checks).items()
    if settings.session is not None:
        columns["session"] = as_column(_read_sessions(frame["session"], checks, settings))
    if "recorded_level" in frame:
        columns |= stored_levels(frame["recorded_level"], settings.number_format)
    return columns


def damaged_rows(checks: Checks) -> Mask:
    """The malformed rows, in which any cell may be out of its place, or cut short."""
    damaged = np.zeros(len(checks.refused), bool)
    for error in checks.errors:
        if error.code == "malformed_row":
            damaged[error.rows] = True
    return damaged


def read_players(plain: Values, checks: Checks, settings: WordzSettings) -> pa.Array:
    """Whose each row is. One with cells enough for two may hide anyone's, and so is nobody's."""
    players = read_ids(plain, settings)
    refuse_empty_keys(players, "player", checks)
    for error in checks.errors:
        if error.code != "malformed_row":
            continue
        doubled = error.rows[may_be_two_rows(error.messages)]
        if len(doubled):
            players = pc.if_else(mask_from_indices(doubled, len(players)), "", as_text(players))
    return players
