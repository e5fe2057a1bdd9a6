"""The errors of the rows that only their player's other rows show not to count."""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import to_arrow
from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.frames import to_frame
from pipeline.columns.orders import (
    INVALID_ORDER,
)
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import join_texts, shortened
from pipeline.games.wordz.history.ordering import Histories, RowStatus
from pipeline.games.wordz.settings import WordzSettings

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
_REFUSAL = pa.schema({ROW_ORDER: pa.int64()} | dict.fromkeys(ERROR_COLUMNS, pa.string()))


def refusals(histories: Histories, settings: WordzSettings) -> pd.DataFrame:
    """The ROW_ORDER and the error columns of each input row whose status keeps it from counting."""
    rows = histories.rows
    places = np.flatnonzero(~histories.have_status(RowStatus.COUNTS) & (rows[ROW_ORDER] >= 0))
    statuses = rows["status"].to_numpy().take(places)
    order_by = settings.order_by or ""
    # Each status's code and column, and what its message says after the column's name.
    errors = {
        RowStatus.DUPLICATE: ("duplicate_session", "session", "was already seen, and counts once"),
        RowStatus.CONFLICTING: (
            "conflicting_session",
            "session",
            "was already seen with other points; the first one counts",
        ),
        RowStatus.ALREADY_COUNTED: (
            "already_counted",
            order_by,
            "is not after the player's counted_through",
        ),
        RowStatus.OTHER_KIND_OF_ORDER: (
            "invalid_order",
            order_by,
            "cannot be ordered with the player's others; numbers and times are mixed",
        ),
        RowStatus.BELOW_ZERO: (
            "out_of_range",
            "points",
            "is a correction that would take the player's total below 0",
        ),
        RowStatus.PAST_THE_LIMIT: (
            "out_of_range",
            "points",
            "cannot count: the player's running total has passed 10^18, the largest with a level",
        ),
    }
    tables = [_REFUSAL.empty_table()]
    for status, (code, column, why) in errors.items():
        own = np.flatnonzero(statuses == status.value)
        if not len(own):
            continue
        if status in (RowStatus.DUPLICATE, RowStatus.CONFLICTING):
            sessions = shortened(to_arrow(rows["session"]).take(places[own]))
            messages = join_texts(f'{column} "', sessions, f'" {why}')
        else:
            messages = pa.repeat(f"{column} {why}", len(own))
        orders = rows[ROW_ORDER].to_numpy().take(places[own])
        columns = [orders, pa.repeat(code, len(own)), pa.repeat(column, len(own)), messages]
        tables.append(pa.table(columns, schema=_REFUSAL))
    return to_frame(pa.concat_tables(tables))
