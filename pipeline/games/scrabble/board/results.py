"""An audit's rows as the results of a job, whatever the format of the games."""

import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import labels_for_codes, null_unless
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, to_table
from pipeline.columns.splits import POSITION
from pipeline.engine.job import Result
from pipeline.games.scrabble.board.moves import EVENTS, MALFORMED
from pipeline.games.scrabble.board.slips import SLIP_CODES

BOARD_CODES = {
    "board_unknown": "The play comes after one that could not be placed.",
    "unknown_tile": "A letter is not in the tile set; `--tile-set` picks another.",
    "illegal_placement": (
        "Off the board, over another letter, through an empty square, or not joined to the rest."
    ),
    **SLIP_CODES,
}


AUDIT_RESULTS = (
    Result("event", ", ".join(f"`{event}`" for event in EVENTS)),
    Result("word", "The whole word, blanks in lower case; or the tiles exchanged or left"),
    Result("words_formed", "The main word and its cross-words, separated by spaces"),
    Result("score", "The move's score"),
    Result("score_delta", "`score` minus `recorded_score`; empty for a withdrawal written as +0"),
    Result("total", "The player's total so far; empty once one of their rows is refused"),
    Result("tiles_played", "How many tiles the move laid"),
    Result("bingo", "True if that was seven"),
)
PHONIES = Result("phonies", "With `--word-list`: the play's words that the list lacks")


def audited_workings(rows: pd.DataFrame, checks: Checks) -> pd.DataFrame:
    """The rows with their `event` named. Their faults go to `checks`, after the reader's own."""
    checks.adopt(rows)
    events = rows["event"].to_numpy()
    readable = events != MALFORMED
    names = null_unless(labels_for_codes(events * readable, EVENTS), readable)
    return rows.assign(event_code=events, event=as_column(names))


def words_view(scored: Scored) -> pa.Table:
    """What --words writes."""
    return to_table(scored.groups["words"].drop(columns=POSITION))
