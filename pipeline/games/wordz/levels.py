"""The job that gives each cumulative total its level."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, to_table
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import PLAYER, Column, Result, RowJob
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.players import PLAYER_COLUMNS, follow_totals, with_levels
from pipeline.games.wordz.report import WRONG_LEVELS, players_findings
from pipeline.games.wordz.rules import Curve, levels_of
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.by_key import ByKey
from pipeline.summary.model import Findings
from pipeline.summary.spread import spread_of
from pipeline.summary.tally import Counting, Tally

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


def _stretches(scored: Scored) -> pd.DataFrame | None:
    if "player" not in scored.batch.columns:
        return None
    totals = pd.arrays.IntegerArray(scored.values("total_points"), ~scored.good)
    return frame_of(
        {
            "player": text_or_empty(scored.batch.columns["player"]),
            ROW_ORDER: np.arange(len(scored)),
            **dict.fromkeys(("first", "last", "highest"), totals),
            "drops": np.zeros(len(scored), np.int8),
            "complete": scored.good,
        }
    )


def _report_highest(curve: Curve | None, partitions: list[pd.DataFrame]) -> Findings:
    players = pd.concat(partitions)
    players = players[players["player"] != ""].sort_values(ROW_ORDER, ignore_index=True)
    players = with_levels(players.assign(total_points=players["highest"]), curve)
    return players_findings(players, curve) + Findings(
        tables={"players": lambda: to_table(players[PLAYER_COLUMNS])}
    )


def _tallies(settings: WordzSettings) -> Sequence[Tally[Any]]:
    rows = spread_of("level", "Rows at each level")
    without_players = Counting(
        lambda scored: {} if "player" in scored.batch.columns else {"rows": rows.measure(scored)},
        lambda state: rows.report(state["rows"]) if state else Findings(),
    )
    highest = ByKey("player", _stretches, follow_totals, partial(_report_highest, settings.curve))
    return WRONG_LEVELS, highest, without_players


LEVELS = RowJob(
    name="wordz-levels",
    title="Wordz levels",
    noun="total",
    reads=(
        Column(
            "total_points",
            "The player's cumulative total, 0 to 10^18",
            "whole number",
            hint=lambda: (
                f"If the file holds each session's points, pass {options.ACCUMULATE.set_to(True)}."
            ),
            aliases=("total", "total_score", "cumulative_points", "المجموع"),
            fallbacks=("مجموع النقاط التراكمي", "مجموع النقاط"),
            resembles="^(points|pts|score|xp)$",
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
    tallies=_tallies,
    recorded="recorded_level",
    totals_by_player=False,
    key_figures=("rows", "refused", "player_count", "mismatches", "incomplete_players", "highest"),
)
