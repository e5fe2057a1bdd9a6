"""The public functions that read and score Scrabble's plays, moves and result sheets."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal

import pandas as pd
import pyarrow as pa

from pipeline.api.arguments import public
from pipeline.engine.in_memory import (
    Columns,
    DecimalMark,
    findings_of,
    score_batches,
)
from pipeline.engine.inputs import TableInput
from pipeline.engine.plan import Plan
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideTable
from pipeline.games.scrabble.rules import BINGO_BONUS
from pipeline.games.scrabble.settings import Board, RuleChoices, Words
from pipeline.games.tiles.loading import Tiles
from pipeline.tables.frames import as_frame, warn_of, with_results
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.encodings import Encoding
from pipeline.tournament.director import Tournament, load_tournament
from pipeline.tournament.from_frames import (
    dates_were_filled_in,
    sheet_table,
    with_ranked_columns,
    with_reader_columns,
)
from pipeline.tournament.game_records.gcg.input import RecordInput, moves_table
from pipeline.tournament.game_records.report import GAME_NOTES
from pipeline.tournament.planning import plan_moves, plan_plays, plan_results
from pipeline.tournament.reading.software.files import SOFTWARE_FORMATS
from pipeline.tournament.reading.software.tsh_config import event_files
from pipeline.tournament.settings import TournamentSettings
from pipeline.tournament.sheets.job import SHEET
from pipeline.tournament.word_log_job import other_settings_for

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Names = SideTable | Mapping[str, str] | None
_SHEET_NAMES = {column.name for column in SHEET.reads}


@public
def score_scrabble(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    rules: Literal["plain", "tournament"] | None = None,
    tile_set: Tiles = None,
    trim: bool = False,
    position_base: Literal[0, 1] = 0,
    decimal: DecimalMark = None,
    board: Board = None,
    bingo_bonus: int = BINGO_BONUS,
) -> pd.DataFrame:
    """Score `word` under any multipliers, and check any `recorded_score`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        rules: `tournament` adds blanks, bingos, stacked premiums and adjustments. `plain` passes
            over such columns, which are otherwise an error.
        tile_set: A built-in name, the path of a table, or each letter's value.
        trim: Drop spaces around words.
        position_base: The position of a word's first letter.
        decimal: The decimal mark, where text such as `2.500` could go either way.
        board: `standard`, `super`, or the path of a grid.
        bingo_bonus: The points for playing seven tiles.

    Returns:
        A new frame with `score`, the steps that lead to it, and the error columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> plays = pd.DataFrame({"word": ["quiz"], "letter_multipliers": ["0:2;3:3"]})
        >>> score_scrabble(plays)["score"].tolist()
        [52]
    """
    setup = Setup.of(columns, trim=trim, decimal=decimal)
    choices = RuleChoices(
        tile_set=tile_set, board=board, bingo_bonus=bingo_bonus, position_base=position_base
    )
    plan = plan_plays(setup, choices, rules=rules)
    batches = score_batches(frame, plan)
    warn_of(other_settings_for(batches, plan.settings))
    return with_results(frame, batches)


@public
def score_moves(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    tile_set: Tiles = None,
    board: Board = None,
    bingo_bonus: int = BINGO_BONUS,
    word_list: Words = None,
    challenge_bonus: int | None = None,
    position_base: Literal[0, 1] = 0,
    decimal: DecimalMark = None,
) -> pd.DataFrame:
    """Replay each `game`'s `move`s on the board, and check recorded scores, totals and racks.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        tile_set: A built-in name, the path of a table, or each letter's value.
        board: `standard`, `super`, or the path of a grid.
        bingo_bonus: The points for playing seven tiles.
        word_list: The words that are allowed, or their file. It adds `phonies`.
        challenge_bonus: A play that is recorded this much too high earned it as a bonus.
        position_base: The position of a word's first letter.
        decimal: The decimal mark, where text such as `2.500` could go either way.

    Returns:
        A new frame with `event`, `words_formed`, `score`, `total`, what `standings` needs, and the
        error columns.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> moves = pd.DataFrame({"player": ["Wren", "Otter"], "move": ["8G CAT", "8G ...S"]})
        >>> score_moves(moves)["score"].tolist()
        [10, 6]
    """
    choices = RuleChoices(
        tile_set=tile_set,
        board=board,
        bingo_bonus=bingo_bonus,
        position_base=position_base,
        word_list=word_list,
        challenge_bonus=challenge_bonus,
    )
    plan = plan_moves(Setup.of(columns, decimal=decimal), choices, keeps_endings=True)
    batches = score_batches(frame, plan)
    warn_of(findings_of(batches, GAME_NOTES).notices)
    return with_ranked_columns(with_results(frame, batches), batches, columns or {})


@public
def read_gcg(paths: Paths, *, encoding: str | None = None) -> pd.DataFrame:
    """Read game records as a table of moves.

    Args:
        paths: GCG files, folders, globs and archives.
        encoding: The files' encoding, in place of a guess.

    Returns:
        A frame for `score_moves`, with one row for each event.

    Raises:
        ScorepipeError: A path names no file. A file that cannot be read is a warning.

    Example:
        >>> read_gcg("sample_data/tournament/round1_table1.gcg")["move"].iloc[0]
        'REASON'
    """
    notices: list[str] = []
    given = Encoding.named(encoding)
    table = moves_table(RecordInput(listed_paths(paths), given, notices), notices)
    warn_of(notices)
    return as_frame(table)


@public
def read_results(
    paths: Paths,
    *,
    columns: Columns = None,
    tournament: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read result sheets of any kind: tables, workbooks, and `.t`, `.tsh` and `.tou` files.

    Args:
        paths: Files, folders and globs.
        columns: The sheet's own header for any of the columns, as in `{"player": "who"}`.
        tournament: The name of the one event that all the files are from.
        sheet: The one tab of a workbook to read.
        encoding: The files' encoding, in place of a guess.

    Returns:
        A frame for `score_results`, with each row's `source_file` and `source_line`. A row that
        cannot be read has no scores, and is a warning.

    Raises:
        ScorepipeError: A path names no file, or a file is no result sheet.

    Example:
        >>> read_results("sample_data/weekend_open.csv")["division"].unique().tolist()
        ['Open', 'Novice']
    """
    settings, notices = TournamentSettings(tournament=Tournament(name=tournament)), list[str]()
    reading = ReadOptions(
        encoding=Encoding.named(encoding),
        sheets=(sheet,) if sheet else (),
        every_sheet=True,
        own_formats=SOFTWARE_FORMATS,
        choose_sources=event_files,
    )
    source = TableInput(Plan(SHEET, settings, columns or {}), listed_paths(paths), reading, notices)
    tables = [sheet_table(load(), settings, notices) for load in source.loads]
    warn_of(notices)
    games = pa.concat_tables(tables, promote_options="permissive")
    read_as_others = [header for header in (columns or {}).values() if header not in _SHEET_NAMES]
    return as_frame(games).drop(columns=read_as_others, errors="ignore")


@public
def score_results(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    names: Names = None,
    entrants: SideTable | None = None,
    decimal: DecimalMark = None,
    records: Paths = (),
) -> pd.DataFrame:
    """Check each game of a result sheet, and add its `result` and `spread`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        names: The player for each other spelling: a dict, or a table of `name` and `player`.
        entrants: A table whose `name` says how each player is spelt.
        decimal: The decimal mark, where text such as `2.500` could go either way.
        records: GCG files or tables of moves, against which the scores are checked.

    Returns:
        A new frame with `result`, `spread` and the error columns. An input that these arguments
        changed is added as it was read, such as `ranked_player`.

    Raises:
        ScorepipeError: A column is missing, or an argument is wrong. A bad row is a result.

    Example:
        >>> game = dict(player="Wren", player_score=454, opponent="Otter", opponent_score=338)
        >>> score_results(pd.DataFrame([game]))["spread"].tolist()
        [116]
    """
    setup = Setup.of(columns, decimal=decimal)
    tournament = load_tournament(setup, names=names, entrants=entrants)
    plan = plan_results(setup, tournament=tournament, records=listed_paths(records))
    warn_of(setup.files.notices)
    plan.job = with_reader_columns(plan.job, frame)
    batches = score_batches(frame, plan)
    changed = [*(columns or ())]
    if tournament.names or tournament.entrants:
        changed += ["player", "opponent", "winner"]
    if any(dates_were_filled_in(scored) for scored in batches):
        changed.append("date")
    if decimal:
        changed += ["player_score", "opponent_score"]
    return with_ranked_columns(with_results(frame, batches), batches, changed)


def listed_paths(paths: Paths) -> list[str]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
