"""Catan on DataFrames."""

import pandas as pd

from pipeline.api.arguments import public
from pipeline.engine.in_memory import Columns, score_frame
from pipeline.engine.setup import Setup
from pipeline.games.catan.score_corners import CATAN_CORNERS
from pipeline.games.catan.score_tokens import CATAN_TOKENS


@public
def score_catan_tokens(frame: pd.DataFrame, *, columns: Columns = None) -> pd.DataFrame:
    """Add the pips and odds of the token in `number`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.

    Returns:
        A new frame with `pips`, `ways`, `fraction`, `probability`, `percent`, `is_red`,
        `complement`, `rank`, and the error columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> score_catan_tokens(pd.DataFrame({"number": [6, 7]}))["pips"].tolist()
        [5, <NA>]
    """
    return score_frame(frame, Setup.of(columns).plan(CATAN_TOKENS))


@public
def score_catan_corners(frame: pd.DataFrame, *, columns: Columns = None) -> pd.DataFrame:
    """Add the pips and odds of the corner in `numbers`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.

    Returns:
        A new frame with `pips`, `hit_ways`, `hit_probability`, `red_tokens`, and the error columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> score_catan_corners(pd.DataFrame({"numbers": ["6-9-4"]}))["pips"].tolist()
        [12]
    """
    return score_frame(frame, Setup.of(columns).plan(CATAN_CORNERS))
