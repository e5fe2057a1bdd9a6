"""Each player's running total, from sessions or from rounds."""

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Ints, Mask
from pipeline.columns.numbers import LARGEST


def running_totals(
    points: pd.Series, by_player: Groups, opening: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """The total after each row, and each player's last. From where it passes 10^18, it is NA."""
    totals = points.groupby(by_player.key, observed=False).cumsum()
    totals += opening.to_numpy().take(by_player.codes)
    closing = pd.Series(by_player.last(totals)).fillna(opening)
    # A sum cannot wrap before it has passed 10^18, so the first such row is sure to be seen.
    too_large = totals > LARGEST
    if too_large.any():
        totals = totals.astype("Int64").mask(too_large.groupby(by_player.codes).cummax())
        closing = closing.mask(by_player.any(too_large))
    return totals, closing


def overdrawing(points: pd.Series, players: pd.Series, opening: Ints) -> Mask:
    """The corrections that would take a total below 0. Each is left out of the totals after it."""
    sums = points.groupby(players).cumsum() + opening.take(players)
    at_risk = players[players.isin(players[sums < 0])]
    totals, refused = opening.copy(), np.zeros(len(points), bool)
    ids, amounts = players.to_numpy(), points.to_numpy()
    # One step for everyone's first row, one for their second, and so on.
    for rows in at_risk.groupby(at_risk.groupby(at_risk).cumcount()).groups.values():
        before = totals[ids[rows]]
        after = np.where(before > LARGEST, before, before + amounts[rows])
        refused[rows] = after < 0
        totals[ids[rows]] = np.where(after < 0, before, after)
    return refused
