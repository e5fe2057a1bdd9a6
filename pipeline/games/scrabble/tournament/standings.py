"""Adds up each player's games and byes, and ranks the players.

Only `event.py` calls this, so every table and page ranks alike. The standings have one row for each
division and player:

    division, rank, player
    games, wins, losses, ties, spread   From the games and byes that count
    points, best_play                   From the games that were played
    complete                            False if one of the player's games is not complete
"""

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import summable
from pipeline.columns.frames import TEXT
from pipeline.games.scrabble.rules import LARGEST_SCORE, LOSS, TIE, WIN, ranks
from pipeline.games.scrabble.tournament.director import Bye, Tournament
from pipeline.games.scrabble.tournament.seats import by_player

_SUMS = ["games", "wins", "losses", "ties", "spread", "points"]
_READ = ["division", "player", "result", "spread", "total", "best", "complete", "counts", "played"]


def bye_seats(seats: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """Turn the byes file into seats that count but were not played.

    They have the fields of `Bye`, and the other columns that `rank_players` reads. A bye goes to
    its player's first division in `seats` if it names none, or if the event has no divisions.
    """
    rows = [bye._replace(player=tournament.player(bye.player)) for bye in tournament.byes]
    byes = pd.DataFrame(rows, columns=Bye._fields)
    byes = byes.astype(
        {"player": TEXT, "division": TEXT, "round_number": "Int64", "result": int, "spread": int}
    )
    if rows:
        first_divisions = seats.drop_duplicates("player").set_index("player")["division"]
        players_divisions = first_divisions.reindex(byes["player"]).fillna("").array
        needs_division = (byes["division"] == "") | (first_divisions == "").all()
        byes["division"] = byes["division"].mask(needs_division, players_divisions)
    byes["spread"] = capped(byes, tournament)
    return byes.assign(
        total=0, best=pd.Series(dtype="Int64"), complete=True, counts=True, played=False
    )


def rank_players(seats: pd.DataFrame, byes: pd.DataFrame) -> pd.DataFrame:
    """The standings in order of rank, from decided seats with capped spreads, and `bye_seats`."""
    seats = seats.loc[seats["named"], _READ]
    if len(byes):
        seats = pd.concat([seats, byes[_READ]], ignore_index=True)
    counts, played = seats["counts"], seats["played"]
    seats = seats.assign(
        games=counts,
        wins=counts & (seats["result"] == WIN),
        losses=counts & (seats["result"] == LOSS),
        ties=counts & (seats["result"] == TIE),
        spread=summable(seats["spread"].where(counts, 0)),
        points=summable(seats["total"].where(played, 0)),
        best_play=seats["best"].where(played),
    )
    table = by_player(seats, dict.fromkeys(_SUMS, "sum") | {"best_play": "max", "complete": "all"})
    table.insert(1, "rank", ranks(table))
    # Division 2 comes before division 10.
    table["number"] = pd.to_numeric(table["division"].astype("str"), errors="coerce")
    table = table.sort_values(["number", "division", "rank"], ignore_index=True)
    return table.drop(columns="number")


def capped(seats: pd.DataFrame, tournament: Tournament) -> pd.Series:
    """Each seat's `spread`, held within its round's cap, plus any `penalty`.

    The director's caps go by `round_number`, and a game without one has the last cap. If the
    director gave none, the optional `spread_cap` column applies.
    """
    spreads, caps = seats["spread"], tournament.spread_caps
    if caps:
        rounds = seats["round_number"].to_numpy("int64", na_value=len(caps))
        limits = np.take(caps, rounds - 1, mode="clip")
        spreads = spreads.clip(-limits, limits)
    elif "spread_cap" in seats:
        # No spread can pass twice the largest score, so that stands for no cap.
        limits = seats["spread_cap"].to_numpy("int64", na_value=2 * LARGEST_SCORE)
        spreads = spreads.clip(-limits, limits)
    if "penalty" in seats:
        return spreads + seats["penalty"]
    return spreads
