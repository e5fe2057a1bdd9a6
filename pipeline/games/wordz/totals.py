"""Adding up each player's points, from sessions or from rounds."""

import pandas as pd

from pipeline.columns.numbers import LARGEST
from pipeline.columns.splits import POSITION
from pipeline.games.wordz.players import TOO_LARGE


def add_up(earnings: pd.DataFrame, opening: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """The running total after each row, and a table of the players.

    Both frames have `player`, `points`, `refused` and POSITION. Without opening totals, `opening`
    has no columns.
    """
    rows = earnings
    if len(opening):
        rows = pd.concat([opening, earnings[opening.columns]], ignore_index=True)
    # The names are hashed once, however often they are grouped by.
    codes, names = pd.factorize(rows["player"])
    player = pd.Categorical.from_codes(codes, range(len(names)), validate=False)
    totals = rows["points"].groupby(player, observed=False).cumsum()
    # A sum cannot wrap before it has passed 10^18, so the first such row is sure to be seen.
    too_large = totals > LARGEST
    if too_large.any():
        totals = totals.mask(too_large.groupby(codes).cummax(), TOO_LARGE)

    by_player = rows.assign(total_points=totals).groupby(player, observed=False)
    players = by_player.agg({POSITION: "first", "total_points": "last", "refused": "any"})
    players = players.reset_index(drop=True).assign(player=names)
    players["complete"] = ~players.pop("refused")
    if "points" in opening:
        # Its players come first, in its own order.
        players["opening_total"] = opening["points"].reindex(players.index, fill_value=0)
    return totals.iloc[len(opening) :], players[players["player"] != ""]
