"""Which player each line of a game record belongs to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.columns.frames import TEXT
from pipeline.games.scrabble.board.gcg.records import Record
from pipeline.games.scrabble.board.moves import (
    CHALLENGE_BONUS,
    END_RACK,
    EXCHANGE,
    MALFORMED,
    NOBODY,
    PASS,
    PLAY,
    RACK_PENALTY,
    TIME_PENALTY,
    WITHDRAWN,
)


def seat_players(records: Sequence[Record], events: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    """Every seat's `game` and `player`, and each event's seat or NOBODY."""
    declared = [(game, *player) for game, record in enumerate(records) for player in record.players]
    declared = pd.DataFrame(declared, columns=["game", "nickname", "player"], dtype=object)
    declared = declared.astype({"game": "int64", "nickname": TEXT, "player": TEXT})
    declared["nickname"] = declared["nickname"].str.lower()
    declared["seat"] = declared.groupby(["game", "player"], sort=False).ngroup()
    seats = declared.drop_duplicates("seat").set_index("seat")[["game", "player"]]

    by_nickname = declared.drop_duplicates(["game", "nickname"], keep="last")
    asked = events[["game"]].assign(nickname=events["nickname"].str.lower())
    taken = asked.merge(by_nickname, how="left")["seat"].fillna(NOBODY).to_numpy("int64", copy=True)
    for game in seats.loc[~seats.index.isin(by_nickname["seat"]), "game"].unique():
        rows = slice(*events["game"].searchsorted([game, game + 1]))
        own_seats = np.append(declared.loc[declared["game"] == game, "seat"], NOBODY)
        taken[rows] = own_seats[_by_turn(records[game], events[rows])]
    return seats, taken


def _by_turn(record: Record, events: pd.DataFrame) -> list[int]:
    """Players who share a nickname are told apart by whose turn it is."""
    count, mover, seats = len(record.players), -1, []
    totals = [0] * count
    lines = events[["nickname", "event", "recorded_score", "recorded_total"]]
    for nickname, kind, score, total in lines.fillna(
        {"recorded_score": 0, "recorded_total": 0}
    ).itertuples(index=False):
        if kind in (WITHDRAWN, CHALLENGE_BONUS, END_RACK):
            first = mover
        else:
            first = mover + 1
        order = [(first + step) % count for step in range(count)]
        fitting = [seat for seat in order if record.players[seat][0] == nickname]
        fitting = fitting or [
            seat for seat in order if record.players[seat][0].lower() == nickname.lower()
        ]
        if kind in (CHALLENGE_BONUS, RACK_PENALTY, TIME_PENALTY):
            # These come out of turn, so the total is the better sign.
            fitting.sort(key=lambda seat: totals[seat] + score != total)
        seats.append(fitting[0] if fitting else NOBODY)
        if fitting:
            totals[fitting[0]] = total
            mover = fitting[0] if kind in (PLAY, EXCHANGE, PASS, MALFORMED) else mover
    return seats
