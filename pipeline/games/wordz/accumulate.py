"""Wordz levels from the points of each session: a running total for each player."""

import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import read_keys
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.engine.batches import View
from pipeline.engine.job import PLAYER, Column, Options, Result
from pipeline.engine.passes import Combined, GroupedJob
from pipeline.games.wordz.level_formula import levels_of
from pipeline.games.wordz.levels import LEVELS, RECORDED_LEVEL, WRONG_LEVELS
from pipeline.games.wordz.players import PlayerCounts, players_view
from pipeline.games.wordz.totals import add_up


def read_sessions(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    """Each session's `player` and `points`. A refused session earns nothing."""
    players = read_keys(frame["player"], "player", checks)
    points = whole_numbers(frame["points"], "points", checks, options.marks, 0, LARGEST)
    return frame_of({"player": players, "points": points.values * ~checks.refused})


def running_totals(sessions: pd.DataFrame, opening: pd.DataFrame, options: Options) -> Combined:
    """Each session's `total_points`, and the players."""
    totals, players = add_up(sessions, opening)
    return Combined(totals.to_frame("total_points"), {"players": players})


def session_levels(
    frame: pd.DataFrame, sessions: pd.DataFrame, checks: Checks, options: Options
) -> pd.DataFrame:
    """The level after each session."""
    totals = sessions["total_points"].to_numpy()
    why = "the player's running total has passed 10^18, the largest that has a level"
    checks.refuse(totals > LARGEST, "out_of_range", "points", why)
    return levels_of(totals)


RUNNING_LEVELS = GroupedJob[Options](
    name=LEVELS.name,
    title=LEVELS.title,
    noun="session",
    reads=(
        Column("player", "Whose session it was", aliases=PLAYER.aliases),
        Column(
            "points",
            "The points earned in that session",
            "whole number",
            aliases=("score", "session_points", "points_earned", "النقاط"),
            is_summed=True,
        ),
        RECORDED_LEVEL,
    ),
    adds=(Result("total_points", "The player's total after this session"), *LEVELS.adds),
    main="level",
    codes={},
    score=read_sessions,
    key="player",
    sent=("player", "points"),
    combine=running_totals,
    finish=session_levels,
    unsplittable="A running total needs every row before it",
    tallies=lambda options: (WRONG_LEVELS, PlayerCounts()),
    views=lambda options: {"players": View(players_view)},
    recorded="recorded_level",
    totals_by_player=False,
    key_figures=LEVELS.key_figures,
)
