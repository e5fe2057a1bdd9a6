"""Wordz levels: the square root of a player's total, divided by ten, rounded down."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, frame_of
from pipeline.columns.checks import Checks
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.games.job import PLAYER, Column, Job, Options, Result

POINTS_AT_LEVEL_ONE = 100


def levels_of(totals: Ints) -> pd.DataFrame:
    """The level columns for totals from 0 to 10^18."""
    squares = totals // POINTS_AT_LEVEL_ONE
    # The float root is only a first guess: past 2^52 it can be one out, which integers then mend.
    level = np.sqrt(squares).astype(np.int64)
    level -= level * level > squares
    level += (level + 1) * (level + 1) <= squares
    rows = frame_of({"total_points": totals, "level": level})
    rows["next_level_at"] = POINTS_AT_LEVEL_ONE * (rows["level"] + 1) ** 2
    rows["points_to_next"] = rows["next_level_at"] - rows["total_points"]
    return rows


def score(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    return levels_of(whole_numbers(frame["total_points"], "total_points", checks, options.marks, 0, LARGEST).values)


LEVELS = Job(
    name="wordz-levels",
    title="Wordz levels",
    noun="total",
    reads=(
        Column(
            "total_points",
            "The player's cumulative total, 0 to 10^18",
            "whole number",
            hint='Pass --column "total_points=HEADER", or --accumulate if the file holds points for each session.',
        ),
        PLAYER,
        Column("recorded_level", "The level that is stored", "whole number", "extra"),
    ),
    adds=(
        Result("level", "The player's level"),
        Result("next_level_at", "The total at which the next level comes"),
        Result("points_to_next", "How far off that is"),
        Result("level_delta", "`level` minus `recorded_level`", needs="recorded_level"),
    ),
    main="level",
    codes={},
    score=score,
    recorded="recorded_level",
    totals_by_player=False,
)
