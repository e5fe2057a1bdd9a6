"""Works out the range in which a player's true total lies.

A doubt is one reason why a total may be wrong. It has two margins, the columns MARGINS: the true
total may be up to `may_gain` higher than ours, and up to `may_lose` lower. A margin of unknown size
is OPEN.

A player's own margins are the sums of their doubts' margins. A row that names no player could be
anyone's, so its margins, which are called UNCLAIMED, widen every player's range.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Ints, Mask, null_unless, to_arrow, to_mask
from pipeline.columns.frames import frame_of
from pipeline.columns.numbers import LARGEST

MARGINS = ["may_gain", "may_lose"]
# The margin of an amount that is not known. No total is larger.
OPEN = LARGEST
# What files call the margins of the rows that name no player.
UNCLAIMED = {"may_gain": "unclaimed_gains", "may_lose": "unclaimed_losses"}
# What files call the ways in which our total may be wrong.
TOO_LOW = "too_low"
TOO_HIGH = "too_high"
EITHER = "either"


def margins_of(amounts: pd.Series, may_subtract: pd.Series) -> pd.DataFrame:
    """Make a frame of MARGINS from amounts that may or may not belong to a total.

    NA is an unknown amount: it may be any gain, and where `may_subtract` is true also any loss.

    >>> margins_of(pd.Series([5, -7]), pd.Series([False, True])).to_dict("list")
    {'may_gain': [5, 0], 'may_lose': [0, 7]}
    """
    is_known = amounts.notna().to_numpy()
    known = amounts.to_numpy("int64", na_value=0)
    gains = np.where(is_known, known.clip(0, OPEN), OPEN)
    unknown_losses = np.where(may_subtract, OPEN, 0)
    losses = np.where(is_known, (-known).clip(0, OPEN), unknown_losses)
    return frame_of({"may_gain": gains, "may_lose": losses}).set_axis(amounts.index)


def opened(margins: pd.DataFrame, chosen: Mask) -> pd.DataFrame:
    """Set the MARGINS of the chosen rows to OPEN, except those that are 0. Other columns stay."""
    gains, losses = margins["may_gain"], margins["may_lose"]
    return margins.assign(
        may_gain=gains.mask(chosen & (gains > 0), OPEN),
        may_lose=losses.mask(chosen & (losses > 0), OPEN),
    )


def unclaimed_margins(rows: pd.DataFrame) -> pd.DataFrame:
    """Make a frame of MARGINS for the rows that name no player.

    Reads `player`, `refused`, `points` and `may_subtract` of parsed rows (see `rows.py`).
    """
    players = to_arrow(rows["player"])
    is_nobodys = np.zeros(len(rows), bool)
    # An empty name is text, and its row is refused, so most batches need no comparison.
    if pa.types.is_string(players.type) and rows["refused"].any():
        is_nobodys = to_mask(pc.equal(players, ""))
    return margins_of(rows["points"][is_nobodys], rows["may_subtract"][is_nobodys])


def summed(margins: Ints | pd.Series, groups: Groups) -> Ints:
    """Add up the margins of each group, and cap the sums at OPEN."""
    # Integers could wrap, so floats say which sums are far too large.
    is_large = groups.sum(np.asarray(margins, float)) > 2 * OPEN
    return np.where(is_large, OPEN, np.minimum(groups.sum(margins), OPEN))


def directions(margins: pd.DataFrame) -> pa.Array:
    """Name the way in which each total may be wrong, from its MARGINS. Null if both are 0."""
    too_low = margins["may_gain"].to_numpy() > 0
    too_high = margins["may_lose"].to_numpy() > 0
    cases = {EITHER: too_low & too_high, TOO_LOW: too_low, TOO_HIGH: too_high}
    # Selecting numbers and then taking their names is much quicker than selecting text.
    first_true_case = np.select(list(cases.values()), range(len(cases)))
    names = pa.array(list(cases)).take(first_true_case)
    return null_unless(names, too_low | too_high)


def total_range(players: pd.DataFrame) -> pd.DataFrame:
    """Make a frame of each player's `lowest_total` and `highest_total`. An open end is NA.

    Reads `total_points` and the MARGINS; the UNCLAIMED columns are optional. An end outside 0 to
    10^18 is open too, and not clipped, so that a later run which adds to it is not misled.
    """
    totals = players["total_points"].to_numpy("int64", na_value=0)
    has_total = players["total_points"].notna().to_numpy()
    gains = _with_unclaimed(players, "may_gain")
    losses = _with_unclaimed(players, "may_lose")
    lowest, highest = totals - losses, totals + gains
    has_lowest = has_total & (losses < OPEN) & (lowest >= 0)
    has_highest = has_total & (gains < OPEN) & (highest <= LARGEST)
    ends = {
        "lowest_total": pd.arrays.IntegerArray(lowest, ~has_lowest),
        "highest_total": pd.arrays.IntegerArray(highest, ~has_highest),
    }
    return frame_of(ends).set_axis(players.index)


def _with_unclaimed(players: pd.DataFrame, margin: str) -> Ints:
    """Add to each player's own margin the one that they all share, if there is one."""
    return players[margin].to_numpy("int64") + np.asarray(players.get(UNCLAIMED[margin], 0))
