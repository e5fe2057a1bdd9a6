"""Scrabble on DataFrames."""

from typing import Literal

import pandas as pd

from pipeline.engine.in_memory import Columns, DecimalMark, marks_for, score_frame
from pipeline.engine.job import Options
from pipeline.engine.plans import Plan
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.jobs import job_for
from pipeline.games.scrabble.plays import play_options
from pipeline.games.tiles.loading import Tiles


def score_scrabble(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    rules: Literal["plain", "tournament"] = "plain",
    tile_set: Tiles = None,
    trim: bool = False,
    position_base: Literal[0, 1] = 0,
    decimal: DecimalMark = None,
) -> pd.DataFrame:
    """Score `word`, with any `letter_multipliers` and `word_multiplier`, and check any
    `recorded_score`.
    """
    if position_base not in (0, 1):
        raise ScorepipeError(f"position_base must be 0 or 1, not {position_base!r}.")
    common = Options(trim, marks_for(decimal))
    options = play_options(common, SideFiles(), tile_set, position_base)
    return score_frame(frame, Plan(job_for(rules), options, columns or {}))
