"""The jobs without files. Each takes a DataFrame, leaves it unchanged, and returns it scored with the same index."""

import os
import warnings
from collections.abc import Mapping
from typing import Literal, NamedTuple

import pandas as pd

from pipeline.columns.numbers import Marks
from pipeline.errors import ScorepipeError
from pipeline.games.catalog import job_named
from pipeline.games.catan import CATAN_CORNERS, CATAN_TOKENS
from pipeline.games.job import Options
from pipeline.games.tile_sets import TileSet, custom_tile_set
from pipeline.games.wordz_accumulate import RUNNING_LEVELS
from pipeline.games.wordz_levels import LEVELS
from pipeline.games.wordz_players import Players
from pipeline.games.wordz_replay import REPLAY
from pipeline.games.wordz_rounds import ROUNDS
from pipeline.games.wordz_words import WORDS
from pipeline.run.engine import available_cores, in_order
from pipeline.run.plans import Plan
from pipeline.run.side_tables import OPENING, load_tile_set, opening_from
from pipeline.run.wordz_plans import Accumulate, Replay
from pipeline.tables.frames import as_frame, frame_loads, with_results

# The frame's own name for any of the job's columns.
Columns = Mapping[str, str] | None
DecimalMark = Literal[".", ","] | None
# A built-in name, the path of a table, or each letter's value.
Tiles = str | os.PathLike[str] | Mapping[str, int] | None


class WordzReplay(NamedTuple):
    words: pd.DataFrame
    rounds: pd.DataFrame
    players: pd.DataFrame


def resolved_tile_set(tiles: Tiles) -> TileSet | None:
    if isinstance(tiles, Mapping):
        return custom_tile_set("tile_set", (("tile_set", letter, value) for letter, value in tiles.items()))
    return None if tiles is None else load_tile_set(os.fspath(tiles), [])


def _marks(decimal: DecimalMark) -> Marks:
    if decimal not in (None, ".", ","):
        raise ScorepipeError(f'decimal must be "." or ",", not {decimal!r}.')
    return Marks(decimal)


def _opening(frame: pd.DataFrame | None, options: Options) -> Players:
    return (
        Players()
        if frame is None
        else opening_from([load() for load in frame_loads(frame, OPENING, "opening")], options)
    )


def _scored(frame: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    threads = available_cores()
    batches = list(in_order(plan.works(frame_loads(frame, plan.wanted()), threads), threads))
    notices = [
        *plan.passed_over(list(map(str, frame.columns))),
        *{text: None for scored in batches for text in scored.checks.notices},
    ]
    for notice in notices:
        warnings.warn(notice, stacklevel=3)
    return with_results(frame, batches)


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
    """Score `word`, with any `letter_multipliers` and `word_multiplier`, and check any `recorded_score`."""
    if position_base not in (0, 1):
        raise ScorepipeError(f"position_base must be 0 or 1, not {position_base!r}.")
    options = Options(trim, _marks(decimal), position_base, resolved_tile_set(tile_set))
    return _scored(frame, Plan(job_named("scrabble", rules), options, columns or {}))


def score_wordz_words(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    language: str | None = None,
    tile_set: Tiles = None,
    trim: bool = False,
) -> pd.DataFrame:
    """Score `word` in the row's `language`. The `language` argument serves the rows that name none."""
    return _scored(
        frame, Plan(WORDS, Options(trim, tile_set=resolved_tile_set(tile_set), language=language), columns or {})
    )


def score_wordz_rounds(frame: pd.DataFrame, *, columns: Columns = None, decimal: DecimalMark = None) -> pd.DataFrame:
    """Add the mastery bonus for `mode`, `required_total`, `required_found` and `extra_found`."""
    return _scored(frame, Plan(ROUNDS, Options(marks=_marks(decimal)), columns or {}))


def score_wordz_levels(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    accumulate: bool = False,
    opening: pd.DataFrame | None = None,
    decimal: DecimalMark = None,
) -> pd.DataFrame:
    """Add the level for `total_points`; with `accumulate`, for each `player`'s running sum of `points`."""
    options = Options(marks=_marks(decimal))
    if accumulate:
        return _scored(frame, Accumulate(RUNNING_LEVELS, options, columns or {}, opening=_opening(opening, options)))
    if opening is not None:
        raise ScorepipeError("opening needs accumulate=True: cumulative totals already hold the earlier points.")
    return _scored(frame, Plan(LEVELS, options, columns or {}))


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
    """From a log of words to the scored words, the rounds and the players, who can open the next run."""
    options = Options(trim, _marks(decimal), tile_set=resolved_tile_set(tile_set), language=language)
    plan = Replay(REPLAY, options, columns or {}, opening=_opening(opening, options))
    words = _scored(frame, plan)
    tables = {name: table for found in plan.findings() for name, table in found.tables.items()}
    return WordzReplay(words, as_frame(tables["rounds"]()), as_frame(tables["players"]()))


def score_catan_tokens(frame: pd.DataFrame, *, columns: Columns = None) -> pd.DataFrame:
    """Add the pips and odds of the token in `number`."""
    return _scored(frame, Plan(CATAN_TOKENS, headers=columns or {}))


def score_catan_corners(frame: pd.DataFrame, *, columns: Columns = None) -> pd.DataFrame:
    """Add the pips and odds of the corner in `numbers`."""
    return _scored(frame, Plan(CATAN_CORNERS, headers=columns or {}))
