"""A Wordz level: the square root of a player's total, divided by ten, rounded down."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.columns.frames import frame_of

POINTS_AT_LEVEL_ONE = 100


def levels_of(totals: Ints) -> pd.DataFrame:
    """The level columns for totals from 0 to 10^18."""
    squares = totals // POINTS_AT_LEVEL_ONE
    # The float root is only a first guess: past 2^52 it can be one out, which integers then mend.
    level = np.sqrt(squares).astype(np.int64)
    level -= level * level > squares
    level += (level + 1) * (level + 1) <= squares
    next_level_at = POINTS_AT_LEVEL_ONE * (level + 1) ** 2
    return frame_of(
        {
            "total_points": totals,
            "level": level,
            "next_level_at": next_level_at,
            "points_to_next": next_level_at - totals,
        }
    )
