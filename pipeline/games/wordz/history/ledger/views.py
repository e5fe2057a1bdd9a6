"""What a night writes to its ledger of each scored batch.

sessions   The rows that are news: their `player`, `session`, `points`, any ORDER, whether they were
           `refused` on sight and `may_subtract`, their error that night, their `file` and `line`.
players    Everyone's `total_points` and `stored_level`, their latest ORDER, and what their opening
           total was: `first_total`, its margins, and its CUTOFF.
doubts     The `player` and `session` of the rows in doubt, which the next night looks up again.

`sessions.py` writes a fourth file, of the rows that are forgotten.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import Mask, mask_from_indices, to_arrow
from pipeline.columns.frames import to_table
from pipeline.columns.orders import ORDER
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.job import View
from pipeline.games.wordz.history.changes import levels_after
from pipeline.games.wordz.history.ledger.storage import FORMAT_VERSION
from pipeline.games.wordz.history.moves import Move
from pipeline.games.wordz.history.ordering import CUTOFF, RowStatus

# Two rows that agree in these columns tell a ledger the same.
IDENTITY = ["player", "session", "points", "refused", *ORDER]
# The opening total's margins. The first ledgers had only their flags, which stay in the format.
FLAG_OF_MARGIN = {"opening_may_gain": "was_too_low", "opening_may_lose": "was_too_high"}


def known_rows(rows: pd.DataFrame) -> Mask:
    """Which rows of a `Histories` repeat an earlier one to the letter, and so are no news."""
    is_plain = ~rows["refused"] & (rows["status"] == RowStatus.COUNTS)
    player_count = rows["player"].to_numpy().max(initial=0) + 1
    has_odd_row = mask_from_indices(rows.loc[~is_plain, "player"], player_count)
    suspects = rows[has_odd_row.take(rows["player"])].sort_values(ROW_ORDER)
    repeats = suspects.index[suspects.filter(IDENTITY).duplicated()]
    return mask_from_indices(repeats, len(rows))


def _stamped(table: pa.Table) -> pa.Table:
    return table.replace_schema_metadata({"format_version": str(FORMAT_VERSION)})


def _sessions(scored: Scored) -> pa.Table:
    rows = scored.workings
    # A joined export has such a row for a player without sessions.
    is_idle = rows["points"].isna() & ~rows["refused"]
    news = np.flatnonzero(~rows["is_known"] & ~is_idle)
    columns = {
        name: to_arrow(column).take(news)
        for name, column in rows.filter([*IDENTITY, "may_subtract"]).items()
    }
    columns |= {name: scored.results[name].take(news) for name in ("error_code", "error_message")}
    return _stamped(pa.table(columns | scored.batch.places(news)))


def _players(scored: Scored) -> pa.Table:
    players = scored.groups["players"]
    if "is_erased" in players and players["is_erased"].any():
        # The stored levels may still list them tonight.
        players = players[~players["is_erased"]]
    flags = {flag: players[margin] > 0 for margin, flag in FLAG_OF_MARGIN.items()}
    kept = players.filter(["player", *FLAG_OF_MARGIN.keys(), *ORDER, *CUTOFF]).assign(
        **flags,
        is_listed=players["move"] != Move.no_player.value,
        total_points=players["total_points"],
        first_total=players.get("first_total", players["opening_total"]),
        stored_level=levels_after(players),
    )
    return _stamped(to_table(kept))


def _doubts(scored: Scored) -> pa.Table:
    return _stamped(to_table(scored.groups["doubts"][["player", "session"]].dropna()))


LEDGER_VIEWS = {
    "ledger sessions": View(_sessions, has_text_keys=True),
    "ledger players": View(_players, has_text_keys=True),
    "ledger doubts": View(_doubts, has_text_keys=True),
}
# The kind of file that takes each view.
FILE_KINDS = {
    "ledger sessions": "sessions",
    "ledger players": "players",
    "ledger doubts": "doubts",
}
