"""Levels from each player's rows together: sessions to add up, or cumulative totals in order."""

from typing import Any

import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import read_keys
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.partitions import ROW_ORDER
from pipeline.engine.grouped import Combined, GroupedJob
from pipeline.engine.job import PLAYER, Column, Job, Result
from pipeline.games.wordz.history.changes import CHANGE_FIGURES, change_tallies, player_views
from pipeline.games.wordz.history.ordering import (
    HISTORY_COLUMNS,
    Histories,
    RowStatus,
    history_columns,
    read_history,
    refuse_by_status,
)
from pipeline.games.wordz.history.totals import overdrawing, running_totals
from pipeline.games.wordz.levels import LEVELS, RECORDED_LEVEL
from pipeline.games.wordz.players import follow_totals
from pipeline.games.wordz.report import (
    FALLEN_TOTALS,
    INCOMPLETE_PLAYERS,
    WRONG_LEVELS,
    PlayerCounts,
)
from pipeline.games.wordz.rules import levels_of
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.tally import Tally

_POINTS = Column(
    "points",
    "The points earned in that session",
    "whole number",
    aliases=("score", "session_points", "points_earned", "النقاط"),
    is_summed=True,
)


def _parse(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    """Each row's `player`, its `points` or its total under that name, and its history."""
    name = "points" if settings.accumulate else "total_points"
    lowest = -LARGEST if settings.accumulate and settings.corrections else 0
    players = read_keys(frame["player"], "player", checks)
    points = whole_numbers(frame[name], name, checks, settings.number_format, lowest, LARGEST)
    rows = read_history(frame, checks, settings)
    return rows.join(frame_of({"player": players, "points": points.values}))


def _combine(rows: pd.DataFrame, opening: pd.DataFrame, settings: WordzSettings) -> Combined:
    """Each row's `status` and `total_points`, and the players."""
    histories = Histories(rows, opening)
    results, players = (_add_up if settings.accumulate else _follow)(histories, settings)
    if not settings.lists_level_ups:
        results = results[["total_points"]]
    return Combined(histories.in_input_order(results), {"players": players})


def _add_up(histories: Histories, settings: WordzSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows, opening = histories.rows, histories.players["opening_total"]
    if settings.corrections:
        points = rows["points"] * histories.counting
        histories.mark(
            overdrawing(points, rows["player"], opening.to_numpy()), RowStatus.BELOW_ZERO
        )
    earned = rows["points"] * histories.counting
    totals, closing = running_totals(earned, histories.by_player, opening)
    complete = histories.players["complete"] & ~histories.by_player.any(histories.spoiling)
    results = frame_of({"total_points": totals, "total_before": totals - earned})
    return results, histories.closing_players(total_points=closing, complete=complete)


def _follow(histories: Histories, settings: WordzSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A player's total is the highest so far; with corrections, the latest."""
    rows = histories.rows
    totals = rows["points"].astype("Int64").where(histories.counting)
    stretches = rows[["player", ROW_ORDER]].assign(first=totals, last=totals, highest=totals)
    players = follow_totals(stretches.assign(drops=0, complete=~histories.spoiling))
    players = players.set_index("player")
    so_far = totals.dropna()
    if settings.corrections:
        players = players.assign(total_points=players["last"], drops=0)
    else:
        players["total_points"] = players["highest"]
        so_far = so_far.groupby(rows["player"]).cummax()
    before = so_far.groupby(rows["player"]).shift(fill_value=0)
    results = pd.DataFrame({"total_points": totals, "total_before": before})
    return results, histories.closing_players(**players)


def _finish(
    frame: pd.DataFrame, rows: pd.DataFrame, checks: Checks, settings: WordzSettings
) -> pd.DataFrame:
    """The level after each row that counts."""
    refuse_by_status(frame, rows["status"], checks, settings)
    why = "the player's running total has passed 10^18, the largest that has a level"
    checks.refuse(rows["total_points"].isna().to_numpy(), "out_of_range", "points", why)
    levels = levels_of(rows["total_points"].fillna(0))
    return levels.join(rows.filter(["total_before"]))


def levels_job(settings: WordzSettings) -> Job[Any]:
    """The job of `wordz levels`. Plain totals need no grouping, so such a run can resume."""
    if not settings.accumulate and not settings.tracks_changes:
        return LEVELS
    player = Column("player", "Whose session it was", aliases=PLAYER.aliases)
    tallies: list[Tally[Any]] = [WRONG_LEVELS, INCOMPLETE_PLAYERS, PlayerCounts()]
    if settings.accumulate:
        noun, reads = "session", (player, _POINTS)
        adds = (Result("total_points", "The player's total after this session"), *LEVELS.adds)
    else:
        noun, reads, adds = "total", (LEVELS.column("total_points"), player), LEVELS.adds
        tallies.insert(0, FALLEN_TOTALS)
    return GroupedJob[WordzSettings](
        name=LEVELS.name,
        title=LEVELS.title,
        noun=noun,
        reads=(*reads, RECORDED_LEVEL, *history_columns(settings)),
        adds=adds,
        main="level",
        codes={},
        parse=_parse,
        key="player",
        sent=("player", "points", *HISTORY_COLUMNS),
        combine=_combine,
        finish=_finish,
        unsplittable="A player's history may be in any file",
        tallies=lambda settings: [*change_tallies(settings), *tallies],
        views=player_views,
        recorded="recorded_level",
        totals_by_player=False,
        key_figures=CHANGE_FIGURES if settings.tracks_changes else LEVELS.key_figures,
    )
