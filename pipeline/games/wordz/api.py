"""Wordz on DataFrames."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from pipeline.engine.grouped import GroupedPlan
from pipeline.engine.in_memory import (
    Columns,
    DecimalMark,
    marks_for,
    score_batches,
    score_frame,
    view_frame,
)
from pipeline.engine.job import Job, Options
from pipeline.engine.passes import GroupedJob
from pipeline.engine.plans import Plan
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.loading import Tiles
from pipeline.games.wordz.history.jobs import levels_job, replay_job
from pipeline.games.wordz.history.options import History
from pipeline.games.wordz.opening import input_headers, load_opening
from pipeline.games.wordz.rounds import ROUNDS
from pipeline.games.wordz.words import WORDS, word_options
from pipeline.tables.frames import with_results


class WordzReplay(NamedTuple):
    words: pd.DataFrame
    rounds: pd.DataFrame
    players: pd.DataFrame


class WordzHistory(NamedTuple):
    rows: pd.DataFrame
    players: pd.DataFrame
    changes: pd.DataFrame
    level_ups: pd.DataFrame


def score_wordz_words(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    language: str | None = None,
    tile_set: Tiles = None,
    trim: bool = False,
) -> pd.DataFrame:
    """Score `word` in the row's `language`.

    The `language` argument serves the rows that name none.
    """
    options = word_options(Options(trim), SideFiles(), language, tile_set)
    return score_frame(frame, Plan(WORDS, options, columns or {}))


def score_wordz_rounds(
    frame: pd.DataFrame, *, columns: Columns = None, decimal: DecimalMark = None
) -> pd.DataFrame:
    """Add the mastery bonus for `mode`, `required_total`, `required_found` and `extra_found`."""
    return score_frame(frame, Plan(ROUNDS, Options(marks=marks_for(decimal)), columns or {}))


def _plan(
    job_for: Callable[[History | None], Job[Any]],
    options: Options,
    columns: Columns,
    opening: pd.DataFrame | None,
    history: History | None,
) -> Plan:
    job, files = job_for(history), SideFiles()
    known = load_opening(opening, options, files, columns, history)
    for notice in files.notices:
        warnings.warn(notice, stacklevel=3)
    headers = input_headers(columns or {}, history, has_opening=opening is not None)
    if isinstance(job, GroupedJob):
        return GroupedPlan(job, options, headers, opening=known)
    return Plan(job, options, headers)


def _levels_plan(
    columns: Columns,
    accumulate: bool,
    opening: pd.DataFrame | None,
    decimal: DecimalMark,
    history: History | None,
) -> Plan:
    if opening is not None and not accumulate:
        raise ScorepipeError(
            "opening needs accumulate=True: cumulative totals already hold the earlier points."
        )
    job_for = partial(levels_job, accumulates=accumulate)
    return _plan(job_for, Options(marks=marks_for(decimal)), columns, opening, history)


def score_wordz_levels(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    accumulate: bool = False,
    opening: pd.DataFrame | None = None,
    decimal: DecimalMark = None,
    order_by: str | None = None,
    session: str | None = None,
    corrections: bool = False,
) -> pd.DataFrame:
    """Add the level of `total_points`, or with `accumulate` of each `player`'s running `points`."""
    history = History(order_by, session, corrections)
    return score_frame(
        frame,
        _levels_plan(
            columns, accumulate, opening, decimal, history if history != History() else None
        ),
    )


def score_wordz_history(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    accumulate: bool = False,
    opening: pd.DataFrame | None = None,
    decimal: DecimalMark = None,
    order_by: str | None = None,
    session: str | None = None,
    corrections: bool = False,
) -> WordzHistory:
    """Like `score_wordz_levels`, with the players, the levels to write back, and the level-ups."""
    history = History(order_by, session, corrections, lists_level_ups=True)
    plan = _levels_plan(columns, accumulate, opening, decimal, history)
    batches = score_batches(frame, plan)
    tables = (view_frame(batches, plan, name) for name in ("players", "changes", "level-ups"))
    return WordzHistory(with_results(frame, batches), *tables)


def score_wordz_replay(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    opening: pd.DataFrame | None = None,
    language: str | None = None,
    tile_set: Tiles = None,
    trim: bool = False,
    decimal: DecimalMark = None,
    order_by: str | None = None,
) -> WordzReplay:
    """From a log of words to the scored words, the rounds and the players."""
    options = word_options(Options(trim, marks_for(decimal)), SideFiles(), language, tile_set)
    plan = _plan(
        replay_job, options, columns, opening, None if order_by is None else History(order_by)
    )
    batches = score_batches(frame, plan)
    rounds, players = (view_frame(batches, plan, name) for name in ("rounds", "players"))
    return WordzReplay(with_results(frame, batches), rounds, players)
