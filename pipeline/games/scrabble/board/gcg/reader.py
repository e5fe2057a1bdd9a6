"""Game records as a frame of moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import null_unless, to_arrow
from pipeline.columns.checks import Checks, Whole
from pipeline.columns.frames import as_column
from pipeline.columns.splits import POSITION
from pipeline.games.scrabble.board.gcg.events import read_events
from pipeline.games.scrabble.board.gcg.records import Record
from pipeline.games.scrabble.board.gcg.seating import seat_players
from pipeline.games.scrabble.board.moves import MALFORMED, NOBODY
from pipeline.games.scrabble.variant import Variant

GCG_CODES = {
    "malformed_event": (
        "The line is no event, withdraws nothing, or stands for a file with no readable events."
    ),
    "unsupported_game": "The file names another board, variant or tile distribution.",
    "unknown_player": "The nickname is on no `#player` line.",
}


@dataclass(frozen=True)
class RecordedGames:
    moves: pd.DataFrame
    variants: list[Variant]
    # The faults of the lines themselves.
    checks: Checks
    # The `game` and `player` of each seat that has no move.
    idle: pd.DataFrame


def read_games(records: Sequence[Record]) -> RecordedGames:
    """The moves of these records, in the form that the audit takes."""
    moves = read_events(records)
    games = moves["game"].to_numpy()
    names = pa.array([record.name for record in records], pa.string())
    seats, seat = seat_players(records, moves)
    players = to_arrow(seats["player"]).take(null_unless(seat, seat != NOBODY))
    variants = {
        variant: n for n, variant in enumerate(dict.fromkeys(record.variant for record in records))
    }

    moves["seat"] = seat
    moves["player"] = as_column(players.fill_null(""))
    moves["game_name"] = as_column(names.take(games))
    moves["variant"] = np.array([variants[record.variant] for record in records]).take(games)
    moves[POSITION] = moves.index
    checks = _check_lines(records, moves)
    moves["refused"] = checks.refused
    idle = seats[~seats.index.isin(seat)]
    idle = idle.assign(game=as_column(names.take(idle["game"].to_numpy())))
    return RecordedGames(moves, list(variants), checks, idle)


def _check_lines(records: Sequence[Record], moves: pd.DataFrame) -> Checks:
    checks, games = Checks(len(moves)), moves["game"].to_numpy()

    def refuse_games(reasons: list[str], code: str) -> None:
        failing = np.array(list(map(bool, reasons))).take(games)
        checks.refuse(failing, code, None, Whole(lambda rows: pa.array(reasons).take(games[rows])))

    refuse_games([record.unreadable for record in records], "malformed_event")
    refuse_games([record.unsupported for record in records], "unsupported_game")
    no_events = "the file has no events; a game record has lines that start with >"
    checks.refuse((moves["text"] == "").to_numpy(bool), "malformed_event", None, no_events)
    form = '" is no event; a play is written >nick: RACK 8D WORD +score total'
    checks.refuse(
        (moves["event"] == MALFORMED).to_numpy(), "malformed_event", None, '"', moves["text"], form
    )
    stranger = (
        'the nickname "',
        moves["nickname"],
        '" is on no #player line; it must be one that is',
    )
    checks.refuse((moves["seat"] == NOBODY).to_numpy(), "unknown_player", "player", *stranger)
    return checks
