"""The range in which a total lies.

A doubt has two margins: the true total may be up to `may_gain` higher, and up to `may_lose` lower.
A player's margins are the sums of their doubts', and of those of the rows that name no player.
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
UNCLAIMED = dict(zip(MARGINS, ("unclaimed_gains", "unclaimed_losses"), strict=True))
DIRECTIONS = ("too_low", "too_high", "either")


def margins_of(amounts: pd.Series, may_subtract: pd.Series) -> pd.DataFrame:
    """The MARGINS of amounts that may or may not belong to a total. NA is an unknown amount.

    >>> margins_of(pd.Series([5, -7]), pd.Series([False, True])).to_dict("list")
    {'may_gain': [5, 0], 'may_lose': [0, 7]}
    """
    is_known = amounts.notna().to_numpy()
    known = amounts.to_numpy("int64", na_value=0)
    gains = np.where(is_known, known.clip(0, OPEN), OPEN)
    losses = np.where(is_known, (-known).clip(0, OPEN), np.where(may_subtract, OPEN, 0))
    return frame_of({"may_gain": gains, "may_lose": losses}).set_axis(amounts.index)


def opened(margins: pd.DataFrame, chosen: Mask) -> pd.DataFrame:
    """The MARGINS, with those of the chosen rows OPEN unless they are 0."""
    return margins.assign(
        **{name: margins[name].mask(chosen & (margins[name] > 0), OPEN) for name in MARGINS}
    )


def unclaimed_margins(rows: pd.DataFrame) -> pd.DataFrame:
    """The MARGINS of those of some parsed sessions that name no `player`."""
    players = to_arrow(rows["player"])
    is_nobodys = np.zeros(len(rows), bool)
    if pa.types.is_string(players.type) and rows["refused"].any():
        is_nobodys = to_mask(pc.equal(players, ""))
    return margins_of(rows["points"][is_nobodys], rows["may_subtract"][is_nobodys])


def summed(margins: Ints | pd.Series, groups: Groups) -> Ints:
    """Each group's sum of margins, which is at most OPEN."""
    # Integers could wrap, so floats say which sums are far too large.
    is_large = groups.sum(np.asarray(margins, float)) > 2 * OPEN
    return np.where(is_large, OPEN, np.minimum(groups.sum(margins), OPEN))


def directions(margins: pd.DataFrame) -> pa.Array:
    """In which of the DIRECTIONS each total may be wrong, or null."""
    too_low, too_high = (margins[name].to_numpy() > 0 for name in MARGINS)
    cases = {"either": too_low & too_high, "too_low": too_low, "too_high": too_high}
    codes = np.select(list(cases.values()), range(len(cases)))
    return null_unless(pa.array(list(cases)).take(codes), too_low | too_high)


def total_range(players: pd.DataFrame) -> pd.DataFrame:
    """Each player's `lowest_total` and `highest_total`. An end that is open is NA.

    It reads `total_points`, the MARGINS, and any UNCLAIMED ones. An end outside 0 to 10^18 is open
    too, so that a later run, which adds to it, is not misled.
    """
    totals = players["total_points"].to_numpy("int64", na_value=0)
    has_total = players["total_points"].notna().to_numpy()
    gains, losses = (
        players[name].to_numpy("int64") + np.asarray(players.get(UNCLAIMED[name], 0))
        for name in MARGINS
    )
    lowest, highest = totals - losses, totals + gains
    has_lowest = has_total & (losses < OPEN) & (lowest >= 0)
    has_highest = has_total & (gains < OPEN) & (highest <= LARGEST)
    ends = {
        "lowest_total": pd.arrays.IntegerArray(lowest, ~has_lowest),
        "highest_total": pd.arrays.IntegerArray(highest, ~has_highest),
    }
    return frame_of(ends).set_axis(players.index)
