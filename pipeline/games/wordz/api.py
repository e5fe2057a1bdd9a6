"""Wordz on DataFrames."""

from typing import NamedTuple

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
from pipeline.engine.job import Options
from pipeline.engine.plans import Plan
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.loading import Tiles
from pipeline.games.wordz.accumulate import RUNNING_LEVELS
from pipeline.games.wordz.levels import LEVELS
from pipeline.games.wordz.opening import load_opening
from pipeline.games.wordz.replay import REPLAY
from pipeline.games.wordz.rounds import ROUNDS
from pipeline.games.wordz.words import WORDS, word_options
from pipeline.tables.frames import with_results


class WordzReplay(NamedTuple):
    words: pd.DataFrame
    rounds: pd.DataFrame
    players: pd.DataFrame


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


def score_wordz_levels(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    accumulate: bool = False,
    opening: pd.DataFrame | None = None,
    decimal: DecimalMark = None,
) -> pd.DataFrame:
    """Add the level for `total_points`; with `accumulate`, for each `player`'s running sum of
    `points`.
    """
    options = Options(marks=marks_for(decimal))
    if accumulate:
        known = load_opening(opening, options, SideFiles())
        return score_frame(
            frame, GroupedPlan(RUNNING_LEVELS, options, columns or {}, opening=known)
        )
    if opening is not None:
        raise ScorepipeError(
            "opening needs accumulate=True: cumulative totals already hold the earlier points."
        )
    return score_frame(frame, Plan(LEVELS, options, columns or {}))


def score_wordz_replay(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    opening: pd.DataFrame | None = None,
    language: str | None = None,
    tile_set: Tiles = None,
    trim: bool = False,
    decimal: DecimalMark = None,
) -> WordzReplay:
    """From a log of words to the scored words, the rounds and the players, who can open the
    next run.
    """
    options = word_options(Options(trim, marks_for(decimal)), SideFiles(), language, tile_set)
    known = load_opening(opening, options, SideFiles())
    plan = GroupedPlan(REPLAY, options, columns or {}, opening=known)
    batches = score_batches(frame, plan)
    rounds, players = (view_frame(batches, plan, name) for name in ("rounds", "players"))
    return WordzReplay(with_results(frame, batches), rounds, players)
