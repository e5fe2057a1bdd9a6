"""A batch of game records as scored rows, one for each event."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch, Scored
from pipeline.columns.arrays import Mask, to_arrow
from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.frames import to_table
from pipeline.columns.sums import NO_MAXIMUM
from pipeline.games.scrabble.board.audit import audit_games
from pipeline.games.scrabble.board.gcg.reader import read_games
from pipeline.games.scrabble.board.gcg.records import Record
from pipeline.games.scrabble.board.moves import EVENTS, MALFORMED, NOBODY
from pipeline.games.scrabble.board.results import audited_workings
from pipeline.games.scrabble.board.settings import AuditOptions

EVENT_COLUMNS = {
    "game": "The file",
    "line": "The line, from 1",
    "player": "The full name, or else the nickname",
    "event": ", ".join(f"`{event}`" for event in EVENTS),
    "rack": "The rack, as far as it was written",
    "position": "Where the play starts",
    "word": "The whole word, blanks in lower case; or the tiles exchanged or left",
    "words_formed": "The main word and its cross-words, separated by spaces",
    "recorded_score": "The score that was written down",
    "score": "The event's score",
    "score_delta": "`score` minus `recorded_score`; empty for a withdrawal written as +0",
    "recorded_total": "The total that was written down",
    "total": "The player's total so far; empty once one of their rows is refused",
}


class ScoredEvents(Scored):
    """Its results stand among its inputs, and its rows always have their place."""

    def table(self) -> pa.Table:
        return super().table().select([*EVENT_COLUMNS, *ERROR_COLUMNS])

    def located(self, chosen: Mask) -> pa.Table:
        table = self.table().filter(chosen)
        return table.append_column("file", table["game"])


def score_records(records: Sequence[Record], options: AuditOptions) -> ScoredEvents:
    """Read and audit these games."""
    games = read_games(records)
    moves, checks = games.moves, games.checks
    audit = audit_games(moves, games.variants, options)
    workings = audited_workings(audit.rows, checks)

    nicknames = moves["nickname"].mask(moves["event"] == MALFORMED)
    events = moves[["line", "rack", "position", "recorded_score", "recorded_total"]].assign(
        game=moves["game_name"], player=moves["player"].mask(moves["seat"] == NOBODY, nicknames)
    )
    table = to_table(events.join(workings[["event", "word", "words_formed"]]))
    columns = {name: to_arrow(table[name]) for name in table.column_names}
    batch = Batch(table, columns, columns["game"], moves["line"].to_numpy())

    # A player who never moved still has a seat at the unfinished game.
    idle = games.idle.assign(total=0, recorded=0, best=NO_MAXIMUM, refused=False, ended=False)
    groups = {"seats": pd.concat([audit.seats[idle.columns], idle]), "words": audit.words}
    adds = ("score", "score_delta", "total")
    return ScoredEvents(batch, workings, checks, adds, mismatched=checks.flagged, groups=groups)
