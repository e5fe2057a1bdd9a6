"""Catan on DataFrames."""

import pandas as pd

from pipeline.engine.in_memory import Columns, score_frame
from pipeline.engine.plans import Plan
from pipeline.games.catan.corners import CATAN_CORNERS
from pipeline.games.catan.tokens import CATAN_TOKENS


def score_catan_tokens(frame: pd.DataFrame, *, columns: Columns = None) -> pd.DataFrame:
    """Add the pips and odds of the token in `number`."""
    return score_frame(frame, Plan(CATAN_TOKENS, headers=columns or {}))


def score_catan_corners(frame: pd.DataFrame, *, columns: Columns = None) -> pd.DataFrame:
    """Add the pips and odds of the corner in `numbers`."""
    return score_frame(frame, Plan(CATAN_CORNERS, headers=columns or {}))
