"""The public functions of Scrabble."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import pandas as pd
import pyarrow as pa

from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.keys import with_integer_keys
from pipeline.engine.in_memory import (
    Columns,
    DecimalMark,
    findings_of,
    score_batches,
    score_frame,
)
from pipeline.engine.inputs import TableInput
from pipeline.engine.job import Settings
from pipeline.engine.plan import Plan
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideTable
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.api.frames import (
    event_of_frame,
    integer_keys,
    sheet_table,
    with_ranked_columns,
    with_reader_columns,
)
from pipeline.games.scrabble.board.gcg.input import RecordInput, moves_table
from pipeline.games.scrabble.board.job import MOVES
from pipeline.games.scrabble.board.report import GAME_NOTES
from pipeline.games.scrabble.planning import plan_moves, plan_plays, plan_results
from pipeline.games.scrabble.rules import BINGO_BONUS
from pipeline.games.scrabble.settings import Board, RuleChoices, Words
from pipeline.games.scrabble.tournament.director import Tournament, load_tournament
from pipeline.games.scrabble.tournament.report import tournament_findings
from pipeline.games.scrabble.tournament.settings import TournamentSettings
from pipeline.games.scrabble.tournament.sheets import SHEET
from pipeline.games.scrabble.tournament.software import SOFTWARE_FORMATS
from pipeline.games.tiles.loading import Tiles
from pipeline.summary.model import MOST_EXAMPLES
from pipeline.tables.arguments import public
from pipeline.tables.frames import as_frame, warn_of, with_results
from pipeline.tables.reading.base import ReadOptions

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Names = SideTable | Mapping[str, str] | None


@public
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
    """Score `word` under any multipliers, and check any `recorded_score`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        rules: `tournament` adds blanks, bingos, stacked premiums and adjustments.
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
    return score_frame(frame, plan_plays(setup, choices, rules=rules))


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
    given = Settings().encoding(encoding)
    table = moves_table(RecordInput(_listed(paths), given, notices), notices)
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
        A frame for `score_results`. A row that cannot be read has no scores, and is a warning.

    Raises:
        ScorepipeError: A path names no file, or a file is no result sheet.

    Example:
        >>> read_results("sample_data/weekend_open.csv")["division"].unique().tolist()
        ['Open', 'Novice']
    """
    settings, notices = TournamentSettings(tournament=Tournament(name=tournament)), list[str]()
    reading = ReadOptions(
        encoding=settings.encoding(encoding),
        sheets=(sheet,) if sheet else (),
        every_sheet=True,
        own_formats=SOFTWARE_FORMATS,
    )
    source = TableInput(Plan(SHEET, settings, columns or {}), _listed(paths), reading, notices)
    tables = [sheet_table(load(), settings, notices) for load in source.loads]
    warn_of(notices)
    return as_frame(pa.concat_tables(tables, promote_options="permissive"))


@public
def score_results(
    frame: pd.DataFrame,
    *,
    columns: Columns = None,
    names: Names = None,
    decimal: DecimalMark = None,
) -> pd.DataFrame:
    """Check each game of a result sheet, and add its `result` and `spread`.

    Args:
        frame: The rows to score. It is left unchanged.
        columns: The frame's own name for any of the job's columns, as in `{"player": "who"}`.
        names: The player for each other spelling: a dict, or a table of `name` and `player`.
        decimal: The decimal mark, where text such as `2.500` could go either way.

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
    tournament = load_tournament(setup, names=names)
    plan = plan_results(setup, tournament=tournament)
    plan.job = with_reader_columns(plan.job, frame)
    batches = score_batches(frame, plan)
    changed = [*(columns or ())]
    if tournament.names:
        changed += ["player", "opponent", "winner"]
    if decimal:
        changed += ["player_score", "opponent_score"]
    return with_ranked_columns(with_results(frame, batches), batches, changed)


@public
def standings(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
) -> pd.DataFrame:
    """Rank the players of a scored frame, from its own columns.

    Args:
        scored: What `score_results` or `score_moves` gave. It may have been merged, filtered or
            edited since.
        spread_cap: No game counts for more spread than this.
        byes: Results to add, with the columns `player`, `result` and `spread`.
        rulings: Games that the director decides, as `round`, `player`, `opponent` and `winner`.
        names: The player for each other spelling: a dict, or a table of `name` and `player`.

    Returns:
        One row for each division and player, in order of rank.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> game = dict(player="Wren", player_score=338, opponent="Otter", opponent_score=454)
        >>> standings(score_results(pd.DataFrame([game])))["player"].tolist()
        ['Otter', 'Wren']
    """
    return _event_table("standings", scored, spread_cap, byes, rulings, names)


@public
def tournament_games(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
) -> pd.DataFrame:
    """List both sides of each game, as `--games` does.

    Args:
        scored: What `score_results` or `score_moves` gave.
        spread_cap: As for `standings`.
        byes: As for `standings`.
        rulings: As for `standings`.
        names: As for `standings`.

    Returns:
        One row for each game and player.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> scored = score_results(read_results("sample_data/weekend_open.csv"))
        >>> len(tournament_games(scored))
        200
    """
    return _event_table("games", scored, spread_cap, byes, rulings, names)


@public
def tournament_statistics(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
) -> pd.DataFrame:
    """Work out each player's averages, highs and lows, as `--stats` does.

    Args:
        scored: What `score_results` or `score_moves` gave.
        spread_cap: As for `standings`.
        byes: As for `standings`.
        rulings: As for `standings`.
        names: As for `standings`.

    Returns:
        One row for each row of the standings.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> scored = score_results(read_results("sample_data/weekend_open.csv"))
        >>> len(tournament_statistics(scored))
        25
    """
    return _event_table("stats", scored, spread_cap, byes, rulings, names)


@public
def tournament_doubts(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
) -> pd.DataFrame:
    """List what may make the standings wrong, as `--doubts` does.

    Args:
        scored: What `score_results` or `score_moves` gave.
        spread_cap: As for `standings`.
        byes: As for `standings`.
        rulings: As for `standings`.
        names: As for `standings`.

    Returns:
        One row for each doubt. Its `line` counts the frame's rows from 1.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> scored = score_results(read_results("sample_data/result_sheet.csv"))
        >>> tournament_doubts(scored)["code"].tolist()
        ['winner_mismatch', 'double_booked']
    """
    return _event_table("doubts", scored, spread_cap, byes, rulings, names)


def _event_table(
    name: str,
    scored: pd.DataFrame,
    spread_cap: int | Sequence[int] | None,
    byes: SideTable | None,
    rulings: SideTable | None,
    names: Names,
) -> pd.DataFrame:
    tournament = load_tournament(
        Setup.of(), byes=byes, rulings=rulings, names=names, spread_cap=spread_cap
    )
    scored = _upgraded(scored)
    event = event_of_frame(scored, tournament)
    findings = tournament_findings(event, has_records=False)
    warn_of(findings.notices)
    if name != "doubts":
        warn_of(doubt.message for doubt in event.doubts[:MOST_EXAMPLES])
    return as_frame(with_integer_keys(findings.tables[name](), integer_keys(scored)))


def _listed(paths: Paths) -> list[str]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def _upgraded(scored: pd.DataFrame) -> pd.DataFrame:
    """Score again what a command wrote of moves, or a frame that version 0.2 saved.

    Neither says how games ended, and the second has its arguments in `attrs`.
    """
    arguments = dict(scored.attrs.get("scorepipe", {}))
    is_moves = "words_formed" in scored
    if not arguments and (not is_moves or "blanks_played" in scored):
        return scored
    added = [*(result.name for result in (MOVES if is_moves else SHEET).adds), *ERROR_COLUMNS]
    frame = scored.drop(columns=added, errors="ignore")
    frame = frame.rename(columns={f"{name}_input": name for name in added})
    if "names" in arguments:
        arguments["names"] = pd.DataFrame(arguments["names"].items(), columns=["name", "player"])
    with warnings.catch_warnings(action="ignore"):
        again = (score_moves if is_moves else score_results)(frame, **arguments)
    if is_moves and (again["score"].array != scored["score"].array).any():
        raise ScorepipeError(
            "These moves now score differently. Give standings whole games, "
            "straight from score_moves."
        )
    return again
