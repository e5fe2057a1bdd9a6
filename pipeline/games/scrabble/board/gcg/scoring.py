"""A batch of game records as scored rows, one for each event."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch, Scored
from pipeline.columns.arrays import Mask, to_arrow
from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.frames import TEXT, to_table
from pipeline.columns.sums import NO_MAXIMUM
from pipeline.games.scrabble.board.audit import audit_games
from pipeline.games.scrabble.board.gcg.reader import MAIL_NOTE, read_games
from pipeline.games.scrabble.board.gcg.records import Record
from pipeline.games.scrabble.board.moves import MALFORMED, NOBODY
from pipeline.games.scrabble.board.results import AUDIT_RESULTS, PHONIES, audited_workings
from pipeline.games.scrabble.board.settings import AuditOptions

_OWN_COLUMNS = {
    "game": "The file; with `#2` and so on where it holds several games",
    "line": "The line, from 1",
    "player": "The full name, or else the nickname",
    "rack": "The rack, as far as it was written",
    "position": "Where the play starts",
    "recorded_score": "The score that was written down",
    "recorded_total": "The total that was written down",
    "turn": "The event's number in its game, from 1",
}
_MEANINGS = _OWN_COLUMNS | {result.name: result.meaning for result in (*AUDIT_RESULTS, PHONIES)}
_ORDER = (
    "game line player event rack position word words_formed recorded_score score score_delta "
    "recorded_total total turn tiles_played bingo phonies"
)
EVENT_COLUMNS = {name: _MEANINGS[name] for name in _ORDER.split()}


class ScoredEvents(Scored):
    """Its results stand among its inputs, and its rows always have their place."""

    def table(self) -> pa.Table:
        table = super().table()
        return table.select(
            [name for name in (*EVENT_COLUMNS, *ERROR_COLUMNS) if name in table.column_names]
        )

    def located(self, chosen: Mask) -> pa.Table:
        files = self.batch.places(np.flatnonzero(chosen))["file"]
        return self.table().filter(chosen).append_column("file", files)


def score_records(records: Sequence[Record], options: AuditOptions) -> ScoredEvents:
    """Read and audit these games."""
    games = read_games(records, options.choices)
    moves, checks = games.moves, games.checks
    audit = audit_games(moves, games.variants, options)
    workings = audited_workings(audit.rows, checks)

    nicknames = moves["nickname"].mask(moves["event"] == MALFORMED)
    events = moves[["line", "rack", "position", "recorded_score", "recorded_total"]].assign(
        game=moves["game_name"],
        turn=moves.groupby("game").cumcount() + 1,
        player=moves["player"].mask(moves["seat"] == NOBODY, nicknames),
    )
    table = to_table(events.join(workings[["event", "word", "words_formed"]]))
    columns = {name: to_arrow(table[name]) for name in table.column_names}
    files = pa.array([record.file for record in records]).take(moves["game"].to_numpy())
    batch = Batch(table, columns, files, moves["line"].to_numpy())

    # A player who never moved still has a seat at the unfinished game.
    seats = audit.groups["seats"]
    if len(games.idle):
        unplayed = dict.fromkeys(seats.select_dtypes(["number", "bool"]), 0) | {"best": NO_MAXIMUM}
        seats = pd.concat([seats, games.idle.assign(**unplayed).astype(seats.dtypes)])
    ids = pd.Series({record.name: record.metadata.get("id", "") for record in records}, dtype=TEXT)
    seats["id"] = ids.reindex(seats["game"]).array
    mail = games.in_mail.to_frame("game").assign(note=MAIL_NOTE).astype(TEXT)
    notes = pd.concat([audit.groups["notes"][["game", "note"]], mail])
    groups = audit.groups | {"seats": seats, "notes": notes}
    adds: tuple[str, ...] = ("score", "score_delta", "total", "tiles_played", "bingo")
    if options.word_list:
        adds += (PHONIES.name,)
    return ScoredEvents(batch, workings, checks, adds, mismatched=checks.flagged, groups=groups)
