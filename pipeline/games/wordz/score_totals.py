"""The job that gives each cumulative total its level."""

import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.engine.job import PLAYER, Column, Result, RowJob
from pipeline.games.wordz.rules import levels_of
from pipeline.games.wordz.settings import WordzSettings

RECORDED_LEVEL = Column(
    "recorded_level",
    "The level that is stored",
    "whole number",
    "extra",
    aliases=("level", "stored_level", "current_level", "niveau", "المستوى"),
)


def score_totals(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    """The level of each `total_points`."""
    totals = whole_numbers(
        frame["total_points"], "total_points", checks, settings.number_format, 0, LARGEST
    )
    return levels_of(pd.Series(totals.values, copy=False), settings.curve)


LEVELS = RowJob(
    name="wordz-levels",
    title="Wordz levels",
    noun="total",
    reads=(
        Column(
            "total_points",
            "The player's cumulative total, 0 to 10^18",
            "whole number",
            aliases=("total", "total_score", "cumulative_points", "المجموع"),
            fallbacks=("مجموع النقاط التراكمي", "مجموع النقاط"),
            is_summed=True,
        ),
        PLAYER,
        RECORDED_LEVEL,
    ),
    adds=(
        Result("level", "The player's level"),
        Result("next_level_at", "The total at which the next level comes"),
        Result("points_to_next", "How far off that is"),
        Result("level_delta", "`level` minus `recorded_level`", needs="recorded_level"),
    ),
    main="level",
    codes={},
    score=score_totals,
    recorded="recorded_level",
    totals_by_player=False,
    key_figures=("rows", "refused", "player_count", "mismatches", "incomplete_players", "highest"),
)
