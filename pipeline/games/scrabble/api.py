"""Scrabble on DataFrames."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.engine.grouped import GroupedPlan
from pipeline.engine.in_memory import (
    Columns,
    DecimalMark,
    marks_for,
    score_batches,
    score_frame,
    summary_table,
)
from pipeline.engine.job import Options
from pipeline.engine.plans import Plan
from pipeline.engine.side_files import SideFiles, SideTable
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.gcg.table import moves_table
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.tables.job import moves_job
from pipeline.games.scrabble.board.word_list import WordList, load_word_list
from pipeline.games.scrabble.jobs import job_for
from pipeline.games.scrabble.plays import play_options
from pipeline.games.scrabble.sheets.games import SheetOptions
from pipeline.games.scrabble.sheets.job import SHEET
from pipeline.games.scrabble.tournament.loading import read_tournament
from pipeline.games.scrabble.variant import BINGO_BONUS, Board, load_choices
from pipeline.games.tiles.loading import Tiles
from pipeline.tables.frames import as_frame

_ARGUMENTS = "scorepipe"


def score_scrabble(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    rules: Literal["plain", "tournament"] = "plain",
    tile_set: Tiles = None,
    trim: bool = False,
    position_base: Literal[0, 1] = 0,
    decimal: DecimalMark = None,
    board: Board = None,
    bingo_bonus: int = BINGO_BONUS,
) -> pd.DataFrame:
    """Score `word` under any multipliers, and check any `recorded_score`."""
    _check_position_base(position_base)
    common = Options(trim, marks_for(decimal))
    options = play_options(
        common, load_choices(SideFiles(), tile_set, board, bingo_bonus), position_base
    )
    return score_frame(frame, Plan(job_for(rules), options, columns or {}))


def score_moves(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    tile_set: Tiles = None,
    board: Board = None,
    bingo_bonus: int = BINGO_BONUS,
    word_list: str | os.PathLike[str] | Iterable[str] | None = None,
    challenge_bonus: int | None = None,
    position_base: Literal[0, 1] = 0,
    decimal: DecimalMark = None,
) -> pd.DataFrame:
    """Replay each `game`'s `move`s on the board, and check recorded scores, totals and racks."""
    arguments: dict[str, Any] = {
        "tile_set": tile_set,
        "board": board,
        "bingo_bonus": bingo_bonus,
        "challenge_bonus": challenge_bonus,
        "position_base": position_base,
        "decimal": decimal,
    }
    options = _audit_options(**arguments)
    if isinstance(word_list, str | os.PathLike):
        words = load_word_list(os.fspath(word_list), options.choices, SideFiles())
        options = replace(options, word_list=words)
    elif word_list is not None:
        options = replace(options, word_list=WordList(list(word_list)))
    scored = score_frame(frame, GroupedPlan(moves_job(options), options, columns or {}))
    return _remembering(scored, columns=columns, **arguments)


def read_gcg(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], *, encoding: str | None = None
) -> pd.DataFrame:
    """The events of GCG files, folders, globs and archives, as a frame for `score_moves`."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    notices: list[str] = []
    table = moves_table([os.fspath(path) for path in paths], encoding, notices)
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return as_frame(table)


def score_results(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    names: SideTable | None = None,
    decimal: DecimalMark = None,
) -> pd.DataFrame:
    """Check each game of a result sheet, and add its `result` and `spread`."""
    tournament = read_tournament(None, None, names, None, Options(), SideFiles())
    options = SheetOptions(marks=marks_for(decimal), tournament=tournament)
    scored = score_frame(frame, GroupedPlan(SHEET, options, columns or {}))
    return _remembering(scored, columns=columns, decimal=decimal, names=tournament.names or None)


def standings(
    scored: pd.DataFrame,
    *,
    spread_cap: int | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: SideTable | None = None,
) -> pd.DataFrame:
    """Rank the players in a frame that `score_results` or `score_moves` gave."""
    given = dict(scored.attrs.get(_ARGUMENTS, {}))
    columns, files = given.pop("columns", {}), SideFiles()
    tournament = read_tournament(byes, rulings, names, spread_cap, Options(), files)
    tournament = replace(tournament, names=given.pop("names", {}) | tournament.names)
    plan: Plan
    if {"event", "words_formed"} <= set(scored.columns):
        options = replace(_audit_options(**given), tournament=tournament)
        plan = GroupedPlan(moves_job(options), options, columns)
    elif {"result", "spread"} <= set(scored.columns):
        marks = marks_for(given.get("decimal"))
        plan = GroupedPlan(SHEET, SheetOptions(marks=marks, tournament=tournament), columns)
    else:
        raise ScorepipeError("standings takes the frame that score_results or score_moves returns.")

    # The games are scored again, since how each ended is in none of the result columns.
    added = [*(result.name for result in plan.job.adds), *ERROR_COLUMNS]
    frame = scored.drop(columns=added, errors="ignore")
    frame = frame.rename(columns={f"{name}_input": name for name in added})
    with warnings.catch_warnings(action="ignore"):
        batches = score_batches(frame, plan)
    again = pd.concat(as_frame(pa.table(batch.results))[plan.job.main] for batch in batches)
    if plan.job.name == "moves" and (again.array != scored["score"].array).any():
        raise ScorepipeError(
            "These moves now score differently. Give standings whole games, "
            "straight from score_moves."
        )
    return summary_table(batches, plan, "standings")


def _remembering(scored: pd.DataFrame, **arguments: Any) -> pd.DataFrame:
    """Keep in `attrs` the arguments that `standings` needs, in a form that Parquet can store."""
    if given := {name: value for name, value in arguments.items() if value is not None}:
        scored.attrs = scored.attrs | {_ARGUMENTS: json.loads(json.dumps(given, default=_plain))}
    return scored


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return dict(value) if isinstance(value, Mapping) else np.asarray(value).tolist()


def _check_position_base(position_base: int) -> None:
    if position_base not in (0, 1):
        raise ScorepipeError(f"position_base must be 0 or 1, not {position_base!r}.")


def _audit_options(
    tile_set: Tiles = None,
    board: Board = None,
    bingo_bonus: int = BINGO_BONUS,
    challenge_bonus: int | None = None,
    position_base: int = 0,
    decimal: DecimalMark = None,
) -> AuditOptions:
    _check_position_base(position_base)
    return AuditOptions(
        marks=marks_for(decimal),
        choices=load_choices(SideFiles(), tile_set, board, bingo_bonus),
        challenge_bonus=challenge_bonus,
        position_base=position_base,
    )
