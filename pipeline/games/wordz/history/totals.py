"""Each player's running total, from sessions or from rounds."""

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Mask, mask_from_indices
from pipeline.columns.numbers import LARGEST
from pipeline.games.wordz.history.ordering import Histories, RowStatus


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
    return totals, closing.mask(by_player.any(too_large) | (opening > LARGEST))


def near_the_limit(points: pd.Series, by_player: Groups, opening: pd.Series) -> Mask:
    """The players whose running total might pass 10^18. Floats cannot wrap, and are near enough."""
    return (opening + by_player.sum(points.abs().astype(float)) > LARGEST / 2).to_numpy()


def earnings(histories: Histories, opening: pd.Series, corrections: bool) -> pd.Series:
    """What each row adds, once the corrections that overdraw a total are set aside."""
    if corrections:
        earned, by_player = histories.earned, histories.by_player
        rows = histories.in_order(histories.of_players(by_player.any(earned < 0)))
        amounts = earned.take(rows).reset_index(drop=True)
        overdrafts = rows[overdrawing(amounts, by_player.take(rows), opening)]
        histories.mark(mask_from_indices(overdrafts, len(earned)), RowStatus.BELOW_ZERO)
    return histories.earned


def overdrawing(points: pd.Series, by_player: Groups, opening: pd.Series) -> Mask:
    """The corrections that would take a total below 0. Each is left out of the totals after it."""
    # Gains alone may wrap around. The total, which is their difference from the losses, does not.
    credits = points.clip(lower=0).groupby(by_player.key, observed=False).cumsum()
    credits += opening.to_numpy().take(by_player.codes)
    may_wrap = near_the_limit(points, by_player, opening)
    corrections = pd.DataFrame({"player": by_player.codes, "amount": -points, "room": credits})
    pending = corrections[points < 0]
    refused = np.zeros(len(points), bool)
    # Each pass settles every player's corrections up to their next overdraft.
    while len(pending):
        is_hopeless = (pending["amount"] > pending["room"]) & ~may_wrap.take(pending["player"])
        refused[pending.index[is_hopeless]] = True
        pending = pending[~is_hopeless]
        players = pending["player"]
        is_short = pending["room"] - pending["amount"].groupby(players).cumsum() < 0
        overdrafts = is_short.groupby(players).cumsum()
        is_first = is_short & (overdrafts == 1)
        refused[pending.index[is_first]] = True
        spent = pending["amount"].where(overdrafts == 0, 0).groupby(players).transform("sum")
        pending = pending.assign(room=pending["room"] - spent)[(overdrafts > 0) & ~is_first]
    if may_wrap.any():
        # Past 10^18 a player has no total to overdraw.
        refused &= running_totals(points.mask(refused, 0), by_player, opening)[0].notna().to_numpy()
    return refused
