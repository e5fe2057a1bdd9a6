"""Each player's statistics, and the event's records, such as its highest game.

Both come from decided player-games, as `player_games.py` describes, and only from games that were
`played`.
"""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.report.model import Row

MIS_SCORING = ("mis_scored_plays", "points_gained", "points_lost")
# The counts that a player-game may have if it comes from moves or plays.
_OPTIONAL_COUNTS = (
    "plays",
    "play_points",
    "bingos",
    "blanks_played",
    "exchanges",
    "challenged_off",
    "phonies",
    *MIS_SCORING,
)


def mis_scoring(deltas: Ints) -> dict[str, Ints]:
    """What each play adds to the MIS_SCORING counts. A delta is our score minus the recorded."""
    return {
        "mis_scored_plays": (deltas != 0).astype(np.int64),
        "points_gained": np.maximum(-deltas, 0).astype(np.int64),
        "points_lost": np.maximum(deltas, 0).astype(np.int64),
    }


def statistics(player_games: pd.DataFrame, ranked: pd.DataFrame) -> pd.DataFrame:
    """One row of statistics for each `division` and `player` of the standings, `ranked`.

    It has `games`, the two mean scores, `high_game`, `low_game` and `biggest_win`, and the sum of
    each optional count that the player-games have. `play_points` becomes `mean_play`.
    """
    counts = [name for name in _OPTIONAL_COUNTS if name in player_games]
    is_wanted = player_games["played"] & player_games["player"].isin(ranked["player"])
    played = player_games.loc[is_wanted, ["division", "player", "total", "margin", *counts]]
    played = played.assign(
        games=1,
        mean_score=played["total"].astype("float64"),
        mean_opponent_score=(played["total"] - played["margin"]).astype("float64"),
        high_game=played["total"],
        low_game=played["total"],
        biggest_win=played["margin"],
    )
    means = ["mean_score", "mean_opponent_score"]
    totals = {
        "games": "sum",
        **dict.fromkeys(means, "mean"),
        "high_game": "max",
        "low_game": "min",
        "biggest_win": "max",
        **dict.fromkeys(counts, "sum"),
    }
    table = played.groupby(["division", "player"], as_index=False).agg(totals)
    # Nullable, since the merge below brings in players who have played no game.
    table = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64"))
    table["biggest_win"] = table["biggest_win"].where(table["biggest_win"] > 0, None)
    if "plays" in table:
        table["play_points"] = table["play_points"] / table["plays"].replace(0, pd.NA)
        table = table.rename(columns={"play_points": "mean_play"})
        means.append("mean_play")
    table[means] = table[means].astype("Float64").round(2)
    table = ranked[["division", "player"]].merge(table, how="left")
    return table.fillna({name: 0 for name in ("games", *counts) if name in table})


def records(player_games: pd.DataFrame) -> list[Row]:
    """The high game, the best play, and the narrowest and biggest wins, each with its `event`.

    Where several player-games share a record, the first is named.
    """
    played = player_games.loc[player_games["played"], ["total", "best", "margin"]]
    best_plays = played["best"].dropna()
    wins = played.loc[played["margin"] > 0, "margin"]
    rows = []
    if len(played):
        rows.append(_record("High game", player_games, played["total"].idxmax(), "total"))
    if len(best_plays):
        rows.append(_record("Best play", player_games, best_plays.idxmax(), "best"))
    if len(wins):
        rows.append(_record("Narrowest win", player_games, wins.idxmin(), "margin"))
        rows.append(_record("Biggest win", player_games, wins.idxmax(), "margin"))
    return rows


def _record(title: str, player_games: pd.DataFrame, holder: int, column: str) -> Row:
    """Describe the record that the player-game with the index `holder` has in `column`."""
    player_game = player_games.loc[holder]
    game = player_games[player_games["game_id"] == player_game["game_id"]]
    return {
        "record": title,
        "points": int(player_games.at[holder, column]),
        "player": player_game["player"],
        "against": ", ".join(game["player"].drop(holder)),
        "round": player_game.get("round") or None,
        "game": player_game["game"],
        "event": int(player_game["event"]),
    }


def attendance_and_scores(player_games: pd.DataFrame) -> pd.DataFrame:
    """Each `player`'s number of `events` with a game that counts, `mean_score` and `high_game`."""
    counting = player_games.loc[
        player_games["counts"] & player_games["named"], ["player", "event", "total", "played"]
    ]
    scores = counting["total"].astype("Int64").where(counting["played"])
    by_player = counting.assign(score=scores).groupby("player", as_index=False)
    table = by_player.agg(
        events=("event", "nunique"), mean_score=("score", "mean"), high_game=("score", "max")
    )
    return table.astype({"events": "Int64"}).round({"mean_score": 2})
