"""The public functions that make a tournament's tables from a scored frame.

>>> from pipeline import read_results, score_results
>>> game = dict(player="Wren", player_score=338, opponent="Otter", opponent_score=454)
>>> standings(score_results(pd.DataFrame([game])))["player"].tolist()
['Otter', 'Wren']
>>> weekend = score_results(read_results("sample_data/weekend_open.csv"))
>>> len(tournament_games(weekend)), len(tournament_statistics(weekend))
(200, 25)
>>> tournament_doubts(score_results(read_results("sample_data/result_sheet.csv")))["code"].tolist()
['winner_mismatch', 'double_booked']
>>> int(season_table(score_results(read_results("sample_data/club_nights.csv")))["events"].max())
4
"""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Concatenate, ParamSpec

import pandas as pd

from pipeline.api.arguments import public
from pipeline.api.scrabble import (
    Names,
    Paths,
    listed_paths,
)
from pipeline.columns.keys import with_integer_keys
from pipeline.engine.setup import Setup
from pipeline.engine.side_files import SideTable
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.report.model import MOST_EXAMPLES
from pipeline.tables.frames import as_frame, warn_of
from pipeline.tournament.director import Accepted, RankBy, load_tournament
from pipeline.tournament.from_frames import event_of_frame, integer_keys
from pipeline.tournament.outputs.report import tournament_findings
from pipeline.tournament.planning import with_records

Arguments = ParamSpec("Arguments")


def _tournament_table(
    name: str,
    /,
    scored: pd.DataFrame,
    *,
    spread_cap: int | Sequence[int] | None = None,
    byes: SideTable | None = None,
    rulings: SideTable | None = None,
    names: Names = None,
    entrants: SideTable | None = None,
    bye_spread: int | None = None,
    accept: Accepted = None,
    records: Paths = (),
    rank_by: RankBy = "wins",
    min_games: int = 0,
) -> pd.DataFrame:
    """Make one table of the event.

    Args:
        scored: What `score_results` or `score_moves` gave. It may have been merged or filtered
            since. After editing a sheet's scores, score it again.
        spread_cap: No game counts for more spread than this.
        byes: Results to add, with the columns `player`, `result` and `spread`.
        rulings: Games that the director decides, as `round`, `player`, `opponent` and `winner`.
        names: The player for each other spelling: a dict, or a table of `name` and `player`.
        entrants: Who exists, as `name`, with any `rating`, `division`, `class`, `first_round` and
            `last_round`.
        bye_spread: What a bye or a forfeit is worth. Whoever alone sits out a round gets a bye.
        accept: Rows of an earlier `tournament_doubts` that are no mistakes, or a list of such.
        records: GCG files or tables of moves, against which a result sheet is checked.
        rank_by: `percentage` ranks by the share of games won, and then by spread for each game.
            `knockout` ranks first by the stage reached.
        min_games: A player with fewer games is listed below the others, without a rank.

    Raises:
        ScorepipeError: The frame is not scored, its results do not fit its scores, or a side
            table is wrong.
    """
    setup = Setup.of()
    tournament = load_tournament(
        setup,
        spread_cap=spread_cap,
        byes=byes,
        rulings=rulings,
        names=names,
        entrants=entrants,
        bye_spread=bye_spread,
        accept=accept,
        rank_by=rank_by,
        min_games=min_games,
    )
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


def _published(
    make: Callable[Concatenate[str, Arguments], pd.DataFrame], table: str, name: str, summary: str
) -> Callable[Arguments, pd.DataFrame]:
    """The public function of that `name`, which makes one table."""
    function = public(partial(make, table))
    function.__name__ = function.__qualname__ = name
    function.__module__ = __name__
    function.__annotations__ = {
        key: own for key, own in make.__annotations__.items() if key != "name"
    }
    function.__doc__ = summary + "\n" + (inspect.getdoc(make) or "").partition("\n")[2]
    return function


standings = _published(
    _tournament_table,
    "standings",
    "standings",
    "Rank the players of each division, a row for each.",
)
season_table = _published(
    _tournament_table, "season", "season_table", "Rank the players over all events and divisions."
)
tournament_games = _published(
    _tournament_table, "games", "tournament_games", "List both sides of each game, a row for each."
)
tournament_statistics = _published(
    _tournament_table,
    "stats",
    "tournament_statistics",
    "Give each player's averages, highs and lows.",
)
tournament_prizes = _published(
    _tournament_table,
    "prizes",
    "tournament_prizes",
    "List each division's prizes, a row for each winner.",
)
tournament_doubts = _published(
    _tournament_table,
    "doubts",
    "tournament_doubts",
    "List what may make the standings wrong. `line` is the `source_line`, or counts rows from 1.",
)
