"""Who won each game.

A seat is one player in one game. It has `game`, `player` (empty for rows of no known player),
our `total`, whether a row was `refused`, and whether the game `ended`. It may have the `recorded`
total, the `best` play, a `tournament`, a `division` and a `round`. A source that has byes gives
`is_bye`, and numbers its games in order as `game_id`. One that has decided its games gives each
seat's `result` and `spread`, and whether the game `is_void`. A sheet also has each round's
`round_number`, and tsh may add a `spread_cap` and a `penalty`.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.aggregates import Groups, summable
from pipeline.columns.arrays import labels_for_codes, null_unless, to_arrow
from pipeline.columns.frames import as_column, to_table
from pipeline.games.scrabble.rules import RESULTS, margins, results_of
from pipeline.games.scrabble.tournament.director import Tournament, round_numbers

_MOST_NAMED = 5


def with_every_column(seats: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """The seats under their players' names, and with the columns that only some sources have."""
    seats = seats.assign(player=as_column(tournament.named(to_arrow(seats["player"]))))
    for name in {"tournament", "division"} - set(seats):
        seats[name] = as_column(pa.repeat("", len(seats)))
    if "round_number" not in seats:
        seats["round_number"] = pd.Series(dtype="Int64")
    if "recorded" not in seats:
        seats["recorded"] = seats["total"]
    seats["best"] = seats["best"].astype("Int64") if "best" in seats else pd.Series(dtype="Int64")
    if "game_id" not in seats:
        seats = seats.assign(game_id=pd.factorize(seats["game"])[0], is_bye=False)
        seats = seats.sort_values("game_id", kind="stable")
    return seats.reset_index(drop=True)


def stated_rounds(seats: pd.DataFrame) -> pd.arrays.IntegerArray:
    """The number of the round that each seat's record of moves gives, if it gives one."""
    return round_numbers(seats.get("stated_round", pa.nulls(len(seats), pa.string())))


def decide_games(seats: pd.DataFrame) -> pd.DataFrame:
    """The seats with their `spread` and `result`, and whether the game is `complete`.

    A game that is complete `counts`, unless it is void.

    `margin` stays the spread on the board, and `played` true where the totals count, whatever
    rulings and a cap then do.
    """
    has_name = (seats["player"] != "").astype(bool)
    seats = seats.assign(named=has_name & ~seats["is_bye"])
    seats["refused"] |= ~has_name | (seats["game"] == "").astype(bool)
    games = seats["game_id"].to_numpy()
    by_game = Groups(games, games.max(initial=-1) + 1)
    seats["spoilt"] = by_game.any(seats["refused"]).take(games)
    seats["players"] = by_game.where(has_name).size().take(games)
    has_ended = by_game.any(seats["ended"]).take(games)
    seats["complete"] = ~seats["spoilt"] & has_ended & (seats["players"] > 1)
    seats["counts"] = seats["complete"] & ~seats.get("is_void", np.False_)
    seats["played"] = seats["counts"] & ~by_game.any(seats["is_bye"]).take(games)

    seats["margin"] = margins(summable(seats["total"]), seats["game_id"])
    if "result" not in seats:
        seats = seats.assign(spread=seats["margin"], result=results_of(seats["margin"]))
    if seats["recorded"].equals(seats["total"]):
        return seats.assign(recorded_result=seats["result"], result_changed=False)
    seats["recorded_result"] = results_of(margins(summable(seats["recorded"]), seats["game_id"]))
    differs = seats["complete"] & (seats["result"] != seats["recorded_result"])
    seats["result_changed"] = by_game.any(differs).take(games)
    return seats


def games_table(seats: pd.DataFrame, *, has_records: bool) -> pa.Table:
    """What --games writes, from decided seats."""
    seats = seats[seats["named"]]
    columns = to_table(seats[["game", "player", "recorded", "total", "spread"]])
    counts = seats["counts"].to_numpy()
    recorded = np.full(len(seats), has_records)
    results = {
        name: labels_for_codes(seats[name].to_numpy(), RESULTS)
        for name in ("recorded_result", "result")
    }
    return pa.table(
        {
            "game": columns["game"],
            "player": columns["player"],
            "recorded_total": null_unless(columns["recorded"], recorded),
            "total": columns["total"],
            "recorded_result": null_unless(results["recorded_result"], counts & recorded),
            "result": null_unless(results["result"], counts),
            "spread": null_unless(columns["spread"], counts),
            "result_changed": to_arrow(seats["result_changed"]),
            "complete": to_arrow(seats["complete"]),
        }
    )


def without_repeats(seats: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Decided seats with each game once, and a notice that names the others.

    A finished copy wins.
    """
    players = pd.factorize(seats["player"])[0]
    marks = pd.util.hash_array(seats["fingerprint"].to_numpy() + players).view(np.int64)
    by_game = seats.assign(mark=marks).groupby("game_id")
    games = by_game.agg({"mark": "sum", "plays": "sum", "complete": "first"})
    games[["game", "id"]] = (
        seats.drop_duplicates("game_id").set_index("game_id").reindex(columns=["game", "id"])
    )
    games = games.sort_values("complete", ascending=False, kind="stable")

    pairs: list[tuple[str, str]] = []
    for key, is_known in (
        ("id", games["id"].notna() & (games["id"] != "")),
        ("mark", games["plays"] > 0),
    ):
        known = games[is_known.reindex(games.index)]
        alike = known[known.duplicated(key, keep=False)]
        repeats = alike.assign(first=alike.groupby(key)["game"].transform("first"))[
            alike.duplicated(key)
        ]
        pairs += zip(repeats["game"], repeats["first"], strict=True)
        games = games.drop(repeats.index)
    if not pairs:
        return seats, []
    named = "; ".join(f'"{repeat}" repeats "{first}"' for repeat, first in pairs[:_MOST_NAMED])
    more = f"; and {len(pairs) - _MOST_NAMED:,} more" if len(pairs) > _MOST_NAMED else ""
    return seats[seats["game_id"].isin(games.index)], [f"The same game counts once: {named}{more}."]


def by_player(seats: pd.DataFrame, totals: dict[str, str]) -> pd.DataFrame:
    """These aggregates for each division and player, in that order."""
    return seats.groupby(["division", "player"], as_index=False).agg(totals)
