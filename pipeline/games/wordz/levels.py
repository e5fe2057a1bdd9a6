"""Wordz levels from cumulative totals."""

from collections.abc import Sequence

import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.engine.job import PLAYER, Column, Job, Options, Result
from pipeline.games.wordz.highest import HighestTotals
from pipeline.games.wordz.level_formula import levels_of
from pipeline.summary.counts import Mismatches
from pipeline.summary.tally import Tally

RECORDED_LEVEL = Column(
    "recorded_level",
    "The level that is stored",
    "whole number",
    "extra",
    aliases=("level", "stored_level", "current_level", "niveau", "المستوى"),
)
WRONG_LEVELS = Mismatches(
    "stored level",
    "wrong",
    "Wrong stored levels",
    ("player", "total_points", "recorded_level", "level", "level_delta"),
    "level_delta",
)


def _tallies(options: Options) -> Sequence[Tally]:
    return WRONG_LEVELS, HighestTotals()


def score(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    """The level of each `total_points`."""
    return levels_of(
        whole_numbers(
            frame["total_points"], "total_points", checks, options.marks, 0, LARGEST
        ).values
    )


LEVELS = Job(
    name="wordz-levels",
    title="Wordz levels",
    noun="total",
    reads=(
        Column(
            "total_points",
            "The player's cumulative total, 0 to 10^18",
            "whole number",
            hint=(
                'Pass --column "total_points=HEADER", '
                "or --accumulate if the file holds points for each session."
            ),
            aliases=("total", "total_score", "cumulative_points", "المجموع"),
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
    score=score,
    tallies=_tallies,
    recorded="recorded_level",
    totals_by_player=False,
    key_figures=("rows", "refused", "player_count", "mismatches", "incomplete_players", "highest"),
)
