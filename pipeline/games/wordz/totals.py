"""Adding up each player's points, from sessions or from rounds."""

import pandas as pd

from pipeline.columns.arrays import mask_from_indices
from pipeline.columns.frames import as_groups, frame_of
from pipeline.columns.groups import Groups
from pipeline.columns.numbers import LARGEST
from pipeline.columns.splits import POSITION
from pipeline.games.wordz.players import TOO_LARGE

_READ = ["player", "points", "refused", POSITION]


def add_up(earnings: pd.DataFrame, opening: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """The running total after each row, and a table of the players.

    Both frames have `player`, `points`, `refused` and POSITION. Without opening totals, `opening`
    has no columns.
    """
    rows = earnings
    if len(opening):
        rows = pd.concat([opening[_READ], earnings[_READ]], ignore_index=True)
    # The names are hashed once, however often they are grouped by.
    codes, names = pd.factorize(rows["player"])
    totals = rows["points"].groupby(as_groups(codes, len(names)), observed=False).cumsum()
    # A sum cannot wrap before it has passed 10^18, so the first such row is sure to be seen.
    too_large = totals > LARGEST
    if too_large.any():
        totals = totals.mask(too_large.groupby(codes).cummax(), TOO_LARGE)

    by_player = Groups(codes, len(names))
    players = frame_of(
        {
            "player": names.array,
            POSITION: by_player.first(rows[POSITION], 0),
            "total_points": by_player.last(totals, 0),
            "complete": ~mask_from_indices(codes[rows["refused"]], len(names)),
        }
    )
    if "points" in opening:
        # Its players come first, in its own order.
        players["opening_total"] = opening["points"].reindex(players.index, fill_value=0)
    return totals.iloc[len(opening) :], players[players["player"] != ""]
