"""The public functions that make a tournament's tables from a scored frame."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.keys import with_integer_keys
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideTable
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.api.frames import event_of_frame, integer_keys
from pipeline.games.scrabble.api.functions import (
    Names,
    Paths,
    listed_paths,
    score_moves,
    score_results,
)
from pipeline.games.scrabble.board.job import MOVES
from pipeline.games.scrabble.planning import with_records
from pipeline.games.scrabble.tournament.director import Accepted, RankBy, SpreadCap, load_tournament
from pipeline.games.scrabble.tournament.report import tournament_findings
from pipeline.games.scrabble.tournament.sheets import SHEET
from pipeline.summary.model import MOST_EXAMPLES
from pipeline.tables.arguments import public
from pipeline.tables.frames import as_frame, warn_of


class _Choices(NamedTuple):
    """The arguments that all these functions hand to `load_tournament`."""

    spread_cap: SpreadCap
    byes: SideTable | None
    rulings: SideTable | None
    names: Names
    bye_spread: int | None
    accept: Accepted
    rank_by: RankBy
    min_games: int


@public
def standings(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
    bye_spread: int | None = None,
    accept: Accepted = None,
    records: Paths = (),
    rank_by: RankBy = "wins",
    min_games: int = 0,
) -> pd.DataFrame:
    """Rank the players of a scored frame, from its own columns.

    Args:
        scored: What `score_results` or `score_moves` gave. It may have been merged, filtered or
            edited since.
        spread_cap: No game counts for more spread than this.
        byes: Results to add, with the columns `player`, `result` and `spread`.
        rulings: Games that the director decides, as `round`, `player`, `opponent` and `winner`.
        names: The player for each other spelling: a dict, or a table of `name` and `player`.
        bye_spread: What a bye or a forfeit is worth. Whoever alone sits out a round gets a bye.
        accept: Rows of an earlier `tournament_doubts` that are no mistakes, or a list of such.
        records: GCG files or tables of moves, against which a result sheet is checked.
        rank_by: `percentage` ranks by the share of games won, and then by spread for each game.
            `knockout` ranks first by the stage reached.
        min_games: A player with fewer games is listed below the others, without a rank.

    Returns:
        One row for each division and player, in order of rank.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> game = dict(player="Wren", player_score=338, opponent="Otter", opponent_score=454)
        >>> standings(score_results(pd.DataFrame([game])))["player"].tolist()
        ['Otter', 'Wren']
    """
    choices = _Choices(spread_cap, byes, rulings, names, bye_spread, accept, rank_by, min_games)
    return _event_table("standings", scored, choices, records)


@public
def tournament_games(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
    bye_spread: int | None = None,
    accept: Accepted = None,
    records: Paths = (),
    rank_by: RankBy = "wins",
    min_games: int = 0,
) -> pd.DataFrame:
    """List both sides of each game, as `--games` does.

    Args:
        scored: What `score_results` or `score_moves` gave.
        spread_cap: As for `standings`.
        byes: As for `standings`.
        rulings: As for `standings`.
        names: As for `standings`.
        bye_spread: As for `standings`.
        accept: As for `standings`.
        records: As for `standings`.
        rank_by: As for `standings`.
        min_games: As for `standings`.

    Returns:
        One row for each game and player.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> from pipeline import read_results
        >>> scored = score_results(read_results("sample_data/weekend_open.csv"))
        >>> len(tournament_games(scored))
        200
    """
    choices = _Choices(spread_cap, byes, rulings, names, bye_spread, accept, rank_by, min_games)
    return _event_table("games", scored, choices, records)


@public
def tournament_statistics(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
    bye_spread: int | None = None,
    accept: Accepted = None,
    records: Paths = (),
    rank_by: RankBy = "wins",
    min_games: int = 0,
) -> pd.DataFrame:
    """Work out each player's averages, highs and lows, as `--stats` does.

    Args:
        scored: What `score_results` or `score_moves` gave.
        spread_cap: As for `standings`.
        byes: As for `standings`.
        rulings: As for `standings`.
        names: As for `standings`.
        bye_spread: As for `standings`.
        accept: As for `standings`.
        records: As for `standings`.
        rank_by: As for `standings`.
        min_games: As for `standings`.

    Returns:
        One row for each row of the standings.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> from pipeline import read_results
        >>> scored = score_results(read_results("sample_data/weekend_open.csv"))
        >>> len(tournament_statistics(scored))
        25
    """
    choices = _Choices(spread_cap, byes, rulings, names, bye_spread, accept, rank_by, min_games)
    return _event_table("stats", scored, choices, records)


@public
def tournament_doubts(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
    bye_spread: int | None = None,
    accept: Accepted = None,
    records: Paths = (),
    rank_by: RankBy = "wins",
    min_games: int = 0,
) -> pd.DataFrame:
    """List what may make the standings wrong, as `--doubts` does.

    Args:
        scored: What `score_results` or `score_moves` gave.
        spread_cap: As for `standings`.
        byes: As for `standings`.
        rulings: As for `standings`.
        names: As for `standings`.
        bye_spread: As for `standings`.
        accept: As for `standings`.
        records: As for `standings`.
        rank_by: As for `standings`.
        min_games: As for `standings`.

    Returns:
        One row for each doubt. Its `line` is the frame's `source_line`, or else counts its rows
        from 1.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> from pipeline import read_results
        >>> scored = score_results(read_results("sample_data/result_sheet.csv"))
        >>> tournament_doubts(scored)["code"].tolist()
        ['winner_mismatch', 'double_booked']
    """
    choices = _Choices(spread_cap, byes, rulings, names, bye_spread, accept, rank_by, min_games)
    return _event_table("doubts", scored, choices, records)


@public
def season_table(
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
    bye_spread: int | None = None,
    accept: Accepted = None,
    records: Paths = (),
    rank_by: RankBy = "wins",
    min_games: int = 0,
) -> pd.DataFrame:
    """Rank the players over all events and divisions, as `--season` does.

    Args:
        scored: What `score_results` or `score_moves` gave.
        spread_cap: As for `standings`.
        byes: As for `standings`.
        rulings: As for `standings`.
        names: As for `standings`.
        bye_spread: As for `standings`.
        accept: As for `standings`.
        records: As for `standings`.
        rank_by: As for `standings`.
        min_games: As for `standings`.

    Returns:
        One row for each player, in order of rank, with averages and the latest move.

    Raises:
        ScorepipeError: The frame is not scored, or a side table is wrong.

    Example:
        >>> from pipeline import read_results
        >>> scored = score_results(read_results("sample_data/club_nights.csv"))
        >>> int(season_table(scored)["events"].max())
        4
    """
    choices = _Choices(spread_cap, byes, rulings, names, bye_spread, accept, rank_by, min_games)
    return _event_table("season", scored, choices, records)


def _event_table(
    name: str, scored: pd.DataFrame, choices: _Choices, records: Paths
) -> pd.DataFrame:
    setup = Setup.of()
    tournament = load_tournament(setup, **choices._asdict())
    scored = _upgraded(scored)
    if paths := listed_paths(records):
        if "words_formed" in scored:
            raise ScorepipeError(f"{options.RECORDS} checks a result sheet, and these are moves.")
        tournament = with_records(setup, tournament, paths)
    event = event_of_frame(scored, tournament)
    findings = tournament_findings(event, has_records=False)
    warn_of([*setup.files.notices, *findings.notices])
    if name != "doubts":
        warn_of(doubt.message for doubt in event.doubts[:MOST_EXAMPLES])
    return as_frame(with_integer_keys(findings.tables[name](), integer_keys(scored)))


def _upgraded(scored: pd.DataFrame) -> pd.DataFrame:
    """Score a frame again if it lacks columns that standings need. Return any other as it is.

    Moves that a command wrote do not say how each game ended. A frame that version 0.2 saved has
    its arguments in `attrs`, in place of the columns that they changed.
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
