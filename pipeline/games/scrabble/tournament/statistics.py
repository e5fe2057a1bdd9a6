"""Each player's statistics, and the event's records."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.games.scrabble.tournament.seats import by_player
from pipeline.summary.model import Row

_FROM_MOVES = ["plays", "play_points", "bingos", "blanks_played", "exchanges", "challenged_off"]


MIS_SCORING = ("mis_scored_plays", "points_gained", "points_lost")


def mis_scoring(deltas: Ints) -> dict[str, Ints]:
    """What each play adds to those statistics, from our score minus the recorded one."""
    amounts = (deltas != 0, np.maximum(-deltas, 0), np.maximum(deltas, 0))
    return dict(zip(MIS_SCORING, (amount.astype(np.int64) for amount in amounts), strict=True))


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
