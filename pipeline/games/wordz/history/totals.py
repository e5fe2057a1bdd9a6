"""Adds up each player's running total, from sessions or from rounds.

A total stays between 0 and 10^18. A correction is a row with negative points. One that would take
a total below 0 is an overdraft, and does not count. A total that passes 10^18 becomes NA.

The functions share three arguments: `points` has each row's amount, in the order of play;
`by_player` says whose each row is; and `opening` has each player's total before their first row.
"""

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Mask, mask_from_indices
from pipeline.columns.numbers import LARGEST
from pipeline.games.wordz.history.ordering import Histories, RowStatus


def running_totals(
    points: pd.Series, by_player: Groups, opening: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """Return the total after each row, and each player's closing total.

    Both are NA from the row at which a total passes 10^18.
    """
    totals = points.groupby(by_player.key, observed=False).cumsum()
    totals += opening.to_numpy().take(by_player.codes)
    closing = pd.Series(by_player.last(totals)).fillna(opening)
    # A sum cannot wrap before it has passed 10^18, so the first such row is sure to be seen.
    too_large = totals > LARGEST
    if too_large.any():
        has_passed_limit = too_large.groupby(by_player.codes).cummax()
        totals = totals.astype("Int64").mask(has_passed_limit)
    return totals, closing.mask(by_player.any(too_large) | (opening > LARGEST))


def near_the_limit(points: pd.Series, by_player: Groups, opening: pd.Series) -> Mask:
    """Find the players whose running total might pass 10^18."""
    # Floats cannot wrap around, and half the limit leaves room for their rounding.
    upper_bounds = opening + by_player.sum(points.abs().astype(float))
    return (upper_bounds > LARGEST / 2).to_numpy()


def earnings(histories: Histories, opening: pd.Series, corrections: bool) -> pd.Series:
    """Return what each row adds to its player's total.

    With `corrections`, it first marks the overdrafts in `histories` as BELOW_ZERO, so they add 0.
    """
    if corrections:
        earned, by_player = histories.earned, histories.by_player
        has_correction = by_player.any(earned < 0)
        rows = histories.in_order(histories.of_players(has_correction))
        amounts = earned.take(rows).reset_index(drop=True)
        overdrafts = rows[overdrawing(amounts, by_player.take(rows), opening)]
        histories.mark(mask_from_indices(overdrafts, len(earned)), RowStatus.BELOW_ZERO)
    return histories.earned


def overdrawing(points: pd.Series, by_player: Groups, opening: pd.Series) -> Mask:
    """Find the corrections that would take a total below 0. `points` must be indexed from 0.

    An overdraft is left out of the totals after it, so whether a correction overdraws depends on
    the ones before it. Each pass of the loop therefore settles every player's corrections up to
    their next overdraft. A correction that is still pending has its `amount`, as a positive number,
    and its `room`: the player's gains before it, less the corrections accepted in earlier passes.
    """
    # The sum of the gains may overflow 64 bits. Taking off the corrections undoes that overflow.
    gains = points.clip(lower=0).groupby(by_player.key, observed=False).cumsum()
    gains += opening.to_numpy().take(by_player.codes)
    player_may_overflow = near_the_limit(points, by_player, opening)
    rows = pd.DataFrame({"player": by_player.codes, "amount": -points, "room": gains})
    pending = rows[points < 0]
    refused = np.zeros(len(points), bool)
    while len(pending):
        # These overdraw whatever becomes of the others. Refusing them all now saves passes.
        # A room that may have overflowed cannot be compared by itself.
        is_hopeless = pending["amount"] > pending["room"]
        is_hopeless &= ~player_may_overflow.take(pending["player"])
        refused[pending.index[is_hopeless]] = True
        pending = pending[~is_hopeless]

        players, amounts = pending["player"], pending["amount"]
        balances = pending["room"] - amounts.groupby(players).cumsum()
        is_short = balances < 0
        shortfalls_so_far = is_short.groupby(players).cumsum()
        is_accepted = shortfalls_so_far == 0
        is_next_overdraft = is_short & (shortfalls_so_far == 1)
        refused[pending.index[is_next_overdraft]] = True

        spent = amounts.where(is_accepted, 0).groupby(players).transform("sum")
        pending = pending.assign(room=pending["room"] - spent)
        pending = pending[~is_accepted & ~is_next_overdraft]
    if player_may_overflow.any():
        # Past 10^18 a player has no total to overdraw.
        totals, _ = running_totals(points.mask(refused, 0), by_player, opening)
        refused &= totals.notna().to_numpy()
    return refused
