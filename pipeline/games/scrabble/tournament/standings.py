"""The one implementation of standings. Only `event.py` calls it."""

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
    """The byes file as seats. A bye that names no division is in its player's first."""
    rows = [bye._replace(player=tournament.player(bye.player)) for bye in tournament.byes]
    byes = pd.DataFrame(rows, columns=Bye._fields)
    byes = byes.astype(
        {"player": TEXT, "division": TEXT, "round_number": "Int64", "result": int, "spread": int}
    )
    if rows:
        divisions = seats.drop_duplicates("player").set_index("player")["division"]
        own = divisions.reindex(byes["player"]).fillna("").array
        byes["division"] = byes["division"].mask(
            (byes["division"] == "") | (divisions == "").all(), own
        )
    byes["spread"] = capped(byes, tournament)
    return byes.assign(
        total=0, best=pd.Series(dtype="Int64"), complete=True, counts=True, played=False
    )


def rank_players(seats: pd.DataFrame, byes: pd.DataFrame) -> pd.DataFrame:
    """One row for each division and player, in order of rank, from decided and capped seats."""
    seats = seats.loc[seats["named"], _READ]
    if len(byes):
        seats = pd.concat([seats, byes[_READ]], ignore_index=True)
    counts, played = seats["counts"], seats["played"]
    seats = seats.assign(
        games=counts,
        wins=counts & (seats["result"] == WIN),
        losses=counts & (seats["result"] == LOSS),
        ties=counts & (seats["result"] == TIE),
        spread=summable(seats["spread"] * counts),
        points=summable(seats["total"] * played),
        best_play=seats["best"].where(played),
    )
    table = by_player(seats, dict.fromkeys(_SUMS, "sum") | {"best_play": "max", "complete": "all"})
    table.insert(1, "rank", ranks(table))
    # Division 2 comes before division 10.
    table["number"] = pd.to_numeric(table["division"].astype("str"), errors="coerce")
    table = table.sort_values(["number", "division", "rank"], ignore_index=True)
    return table.drop(columns="number")


def capped(seats: pd.DataFrame, tournament: Tournament) -> pd.Series:
    """What each seat's spread counts for. A game of no numbered round has the last cap."""
    spreads = seats["spread"]
    if caps := tournament.spread_caps:
        limits = np.take(
            caps, seats["round_number"].to_numpy("int64", na_value=len(caps)) - 1, mode="clip"
        )
        spreads = spreads.clip(-limits, limits)
    elif "spread_cap" in seats:
        limits = seats["spread_cap"].to_numpy("int64", na_value=2 * LARGEST_SCORE)
        spreads = spreads.clip(-limits, limits)
    return spreads + seats["penalty"] if "penalty" in seats else spreads
