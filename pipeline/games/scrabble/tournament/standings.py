"""The one implementation of standings; each player's statistics; and the event's records."""

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import summable
from pipeline.columns.arrays import Ints
from pipeline.columns.frames import TEXT
from pipeline.games.scrabble.rules import LARGEST_SCORE, LOSS, TIE, WIN, ranks
from pipeline.games.scrabble.tournament.director import Bye, Tournament
from pipeline.summary.model import Row

_SUMS = ["games", "wins", "losses", "ties", "spread", "points"]
_READ = ["division", "player", "result", "spread", "total", "best", "complete", "counts", "played"]

_FROM_MOVES = ["plays", "play_points", "bingos", "blanks_played", "exchanges", "challenged_off"]


MIS_SCORING = ("mis_scored_plays", "points_gained", "points_lost")


def mis_scoring(deltas: Ints) -> dict[str, Ints]:
    """What each play adds to those statistics, from our score minus the recorded one."""
    amounts = (deltas != 0, np.maximum(-deltas, 0), np.maximum(deltas, 0))
    return dict(zip(MIS_SCORING, (amount.astype(np.int64) for amount in amounts), strict=True))


def by_player(seats: pd.DataFrame, totals: dict[str, str]) -> pd.DataFrame:
    """These aggregates for each division and player, in that order."""
    return seats.groupby(["division", "player"], as_index=False).agg(totals)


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


def statistics(seats: pd.DataFrame, ranked: pd.DataFrame) -> pd.DataFrame:
    """One row for each row of the standings, without byes and spoilt games."""
    counts = [name for name in (*_FROM_MOVES, "phonies", *MIS_SCORING) if name in seats]
    is_wanted = seats["played"] & seats["player"].isin(ranked["player"])
    played = seats.loc[is_wanted, ["division", "player", "total", "margin", *counts]]
    played = played.assign(
        games=1,
        mean_score=played["total"].astype("float64"),
        mean_opponent_score=(played["total"] - played["margin"]).astype("float64"),
        high_game=played["total"],
        low_game=played["total"],
        biggest_win=played["margin"],
    )
    means = ["mean_score", "mean_opponent_score"]
    extremes = {"high_game": "max", "low_game": "min", "biggest_win": "max"}
    totals = {"games": "sum", **dict.fromkeys(means, "mean"), **extremes}
    table = by_player(played, totals | dict.fromkeys(counts, "sum"))
    table = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64"))
    table["biggest_win"] = table["biggest_win"].where(table["biggest_win"] > 0, None)
    if "plays" in table:
        table["play_points"] = table["play_points"] / table["plays"].replace(0, pd.NA)
        table = table.rename(columns={"play_points": "mean_play"})
        means.append("mean_play")
    table[means] = table[means].astype("Float64").round(2)
    table = ranked[["division", "player"]].merge(table, how="left")
    return table.fillna({name: 0 for name in ("games", *counts) if name in table})


def records(seats: pd.DataFrame) -> list[Row]:
    """The high game, the best play, and the narrowest and biggest wins.

    The first holder is named.
    """
    played = seats.loc[seats["played"], ["total", "best", "margin"]]
    wins = played.loc[played["margin"] > 0, "margin"]
    contests = {
        "High game": (played["total"], max),
        "Best play": (played["best"].dropna(), max),
        "Narrowest win": (wins, min),
        "Biggest win": (wins, max),
    }
    rows: list[Row] = []
    for record, (values, pick) in contests.items():
        if len(values):
            place = values.idxmax() if pick is max else values.idxmin()
            seat = seats.loc[place]
            game = seats[seats["game_id"] == seat["game_id"]]
            rows.append(
                {
                    "record": record,
                    "points": int(values[place]),
                    "player": seat["player"],
                    "against": ", ".join(game["player"].drop(place)),
                    "round": seat.get("round") or None,
                    "game": seat["game"],
                }
            )
    return rows
