"""The one implementation of standings."""

from collections.abc import Sequence

import pandas as pd

from pipeline.columns.frames import TEXT
from pipeline.columns.sums import NO_MAXIMUM, summable
from pipeline.games.scrabble.tournament.settings import LOSS, TIE, WIN, Bye

_SUMS = ["games", "wins", "losses", "ties", "spread", "points"]


def standings(seats: pd.DataFrame, byes: Sequence[Bye]) -> pd.DataFrame:
    """One row for each player, in order of rank, from decided seats."""
    seats = seats.loc[seats["named"], ["player", "result", "spread", "total", "best", "complete"]]
    if byes:
        unplayed = pd.DataFrame(byes).astype({"player": TEXT})
        seats = pd.concat(
            [seats, unplayed.assign(total=0, best=NO_MAXIMUM, complete=True)], ignore_index=True
        )
    counts = seats["complete"]
    seats = seats.assign(
        games=counts,
        wins=counts & (seats["result"] == WIN),
        losses=counts & (seats["result"] == LOSS),
        ties=counts & (seats["result"] == TIE),
        spread=summable(seats["spread"] * counts),
        points=summable(seats["total"] * counts),
        best_play=seats["best"].where(counts, NO_MAXIMUM),
    )
    totals = dict.fromkeys(_SUMS, "sum") | {"best_play": "max", "complete": "all"}
    table = seats.groupby("player", as_index=False).agg(totals)
    table["best_play"] = table["best_play"].astype("Int64").mask(table["best_play"] == NO_MAXIMUM)

    table["half_wins"] = 2 * table["wins"] + table["ties"]
    table = table.sort_values(["half_wins", "spread"], ascending=False, ignore_index=True)
    ties_previous = table.duplicated(["half_wins", "spread"])
    table.insert(0, "rank", pd.Series(table.index + 1).mask(ties_previous, 0).cummax())
    return table.drop(columns="half_wins")
