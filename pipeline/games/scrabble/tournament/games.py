"""Who won each game.

A seat is one player in one game. It has `game`, `player` (empty for rows of no known player),
our `total`, the `recorded` total, the `best` play, whether a row was `refused`, and whether the
game `ended`. It may have a `tournament`, a `division` and a `round`. A source that has byes gives
`is_bye`, and numbers its games in order as `game_id`.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import labels_for_codes, null_unless, to_arrow
from pipeline.columns.frames import as_column, to_table
from pipeline.columns.sums import NO_MAXIMUM, summable
from pipeline.games.scrabble.tournament.settings import LOSS, RESULTS, TIE, WIN, Tournament


def margins(totals: pd.Series, games: pd.Series) -> pd.Series:
    """Each total minus the best of the others in its game."""
    highest = totals.groupby(games).transform("max")
    leads = totals == highest
    leads_alone = leads & (leads.groupby(games).transform("sum") == 1)
    runner_up = totals.mask(leads, NO_MAXIMUM).groupby(games).transform("max")
    has_runner_up = runner_up != NO_MAXIMUM
    return totals - highest.mask(leads_alone & has_runner_up, runner_up)


def results_of(spreads: pd.Series) -> np.ndarray:
    """WIN, LOSS or TIE for each spread."""
    return np.select([spreads > 0, spreads < 0], [WIN, LOSS], TIE)


def with_every_column(seats: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """The seats under their players' names, and with the columns that only some sources have."""
    seats = seats.assign(player=as_column(tournament.named(to_arrow(seats["player"]))))
    for name in {"tournament", "division"} - set(seats):
        seats[name] = as_column(pa.repeat("", len(seats)))
    if "game_id" not in seats:
        seats = seats.assign(game_id=pd.factorize(seats["game"])[0], is_bye=False)
        seats = seats.sort_values("game_id", kind="stable")
    return seats.reset_index(drop=True)


def decide_games(seats: pd.DataFrame) -> pd.DataFrame:
    """The seats with their `spread` and `result`, and whether the game is `complete`.

    `margin` stays the spread on the board, and `played` true where the totals count, whatever
    rulings and a cap then do.
    """
    has_name = (seats["player"] != "").astype(bool)
    seats = seats.assign(named=has_name & ~seats["is_bye"], taken=has_name)
    seats["refused"] |= ~has_name | (seats["game"] == "").astype(bool)
    by_game = seats.groupby("game_id")
    seats["spoilt"] = by_game["refused"].transform("any")
    seats["players"] = by_game["taken"].transform("sum")
    seats["complete"] = (
        ~seats["spoilt"] & by_game["ended"].transform("any") & (seats["players"] > 1)
    )
    seats["played"] = seats["complete"] & ~by_game["is_bye"].transform("any")

    seats["spread"] = seats["margin"] = margins(summable(seats["total"]), seats["game_id"])
    seats["result"] = results_of(seats["spread"])
    if seats["recorded"].equals(seats["total"]):
        return seats.assign(recorded_result=seats["result"], result_changed=False)
    seats["recorded_result"] = results_of(margins(summable(seats["recorded"]), seats["game_id"]))
    differs = seats["complete"] & (seats["result"] != seats["recorded_result"])
    seats["result_changed"] = differs.groupby(seats["game_id"]).transform("any")
    return seats


def games_table(seats: pd.DataFrame, *, has_records: bool) -> pa.Table:
    """What --games writes, from decided seats."""
    seats = seats[seats["named"]]
    columns = to_table(seats[["game", "player", "recorded", "total", "spread"]])
    complete = seats["complete"].to_numpy()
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
            "recorded_result": null_unless(results["recorded_result"], complete & recorded),
            "result": null_unless(results["result"], complete),
            "spread": null_unless(columns["spread"], complete),
            "result_changed": to_arrow(seats["result_changed"]),
            "complete": complete,
        }
    )
