"""Words the errors of rows that are valid alone, but do not count among their player's others.

`ordering.py` and `totals.py` give each such row a RowStatus, such as DUPLICATE. This module turns
that status into the row's error code, column and message.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import to_arrow
from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.frames import to_frame
from pipeline.columns.orders import INVALID_ORDER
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


class _Error(NamedTuple):
    code: str
    column: str
    # What the message says after the column's name.
    reason: str


def _errors_by_status(order_by: str) -> dict[RowStatus, _Error]:
    return {
        RowStatus.DUPLICATE: _Error(
            "duplicate_session", "session", "was already seen, and counts once"
        ),
        RowStatus.CONFLICTING: _Error(
            "conflicting_session",
            "session",
            "was already seen with other points; the first one counts",
        ),
        RowStatus.ALREADY_COUNTED: _Error(
            "already_counted", order_by, "is not after the player's counted_through"
        ),
        RowStatus.OTHER_KIND_OF_ORDER: _Error(
            "invalid_order",
            order_by,
            "cannot be ordered with the player's others; numbers and times are mixed",
        ),
        RowStatus.BELOW_ZERO: _Error(
            "out_of_range", "points", "is a correction that would take the player's total below 0"
        ),
        RowStatus.PAST_THE_LIMIT: _Error(
            "out_of_range",
            "points",
            "cannot count: the player's running total has passed 10^18, the largest with a level",
        ),
    }


def refusals(histories: Histories, settings: WordzSettings) -> pd.DataFrame:
    """List the input rows whose status keeps them from counting, as ROW_ORDER and ERROR_COLUMNS.

    Rows that a ledger recalled are left out, since they are not in this run's input.
    """
    rows = histories.rows
    is_input = rows[ROW_ORDER] >= 0
    refused = np.flatnonzero(~histories.have_status(RowStatus.COUNTS) & is_input)
    statuses = rows["status"].to_numpy().take(refused)
    tables = [_REFUSAL.empty_table()]
    for status, error in _errors_by_status(settings.order_by or "").items():
        places = refused[statuses == status.value]
        if not len(places):
            continue
        if status in (RowStatus.DUPLICATE, RowStatus.CONFLICTING):
            sessions = shortened(to_arrow(rows["session"]).take(places))
            messages = join_texts(f'{error.column} "', sessions, f'" {error.reason}')
        else:
            messages = pa.repeat(f"{error.column} {error.reason}", len(places))
        columns = {
            ROW_ORDER: rows[ROW_ORDER].to_numpy().take(places),
            "error_code": pa.repeat(error.code, len(places)),
            "error_column": pa.repeat(error.column, len(places)),
            "error_message": messages,
        }
        tables.append(pa.table(columns, schema=_REFUSAL))
    return to_frame(pa.concat_tables(tables))
