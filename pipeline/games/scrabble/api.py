"""Scrabble on DataFrames."""

import os
import warnings
from collections.abc import Iterable
from typing import Literal

import pandas as pd

from pipeline.engine.grouped import GroupedPlan
from pipeline.engine.in_memory import Columns, DecimalMark, marks_for, score_frame
from pipeline.engine.job import Options
from pipeline.engine.plans import Plan
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.gcg.table import moves_table
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.tables.job import moves_job
from pipeline.games.scrabble.board.word_list import WordList, load_word_list
from pipeline.games.scrabble.jobs import job_for
from pipeline.games.scrabble.plays import play_options
from pipeline.games.scrabble.variant import BINGO_BONUS, Board, load_choices
from pipeline.games.tiles.loading import Tiles
from pipeline.tables.frames import as_frame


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
    """Score `word`, with any `letter_multipliers` and `word_multiplier`, and check any
    `recorded_score`.
    """
    if position_base not in (0, 1):
        raise ScorepipeError(f"position_base must be 0 or 1, not {position_base!r}.")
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
    """Replay each `game`'s `move`s on the board, and check any recorded scores, totals and
    racks.
    """
    files = SideFiles()
    choices = load_choices(files, tile_set, board, bingo_bonus)
    words = None
    if isinstance(word_list, str | os.PathLike):
        words = load_word_list(os.fspath(word_list), choices, files)
    elif word_list is not None:
        words = WordList(list(word_list))
    options = AuditOptions(
        marks=marks_for(decimal),
        choices=choices,
        word_list=words,
        challenge_bonus=challenge_bonus,
        position_base=position_base,
    )
    return score_frame(frame, GroupedPlan(moves_job(options), options, columns or {}))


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
