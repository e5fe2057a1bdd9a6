"""Turns the decided rows of a whole result sheet into its event.

`sheet_rows.py` describes the rows. The command and the API both come here.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import to_arrow
from pipeline.columns.frames import as_column, taken, to_records
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.option_names import columns_from
from pipeline.report.model import MOST_EXAMPLES
from pipeline.tables.reading.base import IS_HIDDEN
from pipeline.tournament.checks.columns import (
    FILE,
    column_doubts,
    split_off_unread,
    stages_among,
    with_division_among,
)
from pipeline.tournament.checks.rows import row_doubts
from pipeline.tournament.director import Tournament
from pipeline.tournament.doubts import Doubt, DoubtKind, doubt_in
from pipeline.tournament.event import Event
from pipeline.tournament.nights import event_numbers
from pipeline.tournament.reading.sheet_rows import SIDES, interleaved, numbered_games
from pipeline.tournament.sheets.against_records import match_records

_OPPONENTS_RESULT = {WIN: LOSS, LOSS: WIN, TIE: TIE}
# The columns that both player-games of a game take from its row.
_OF_GAME = [
    *("game_id", "game", "event", "tournament", "date", "night", "division", "round"),
    *("round_number", "file", "line", "refused", "is_pending", "is_conflicting"),
    *("spread_cap", "event_name", "stage", IS_HIDDEN),
]
_OF_FAULT = ["game_id", "file", "line", "night", "error_code", "error_message", "is_conflicting"]


class SheetEvent(NamedTuple):
    """A sheet's event, and what only its rows can tell."""

    event: Event
    # The _OF_FAULT columns of the rows that have an error. A repeat's `game_id` is -1.
    faulty_rows: pd.DataFrame
    records_checked: int


def _player_games(games: pd.DataFrame) -> pd.DataFrame:
    """Turn decided rows that have a `game_id` into player-games, as `player_games.py` describes.

    A row gives its player's player-game and then its opponent's. One that `is_one_player` gives
    only the first.
    """
    count = len(games)
    columns = (
        _OF_GAME if (games["date"] != "").any() else [name for name in _OF_GAME if name != "date"]
    )
    player_games = taken(games.filter(columns), np.arange(count).repeat(2))
    side_by_side = interleaved(np.arange(count), np.arange(count, 2 * count))

    def texts_of_sides(of_player: str, of_opponent: str) -> pd.arrays.ArrowExtensionArray:
        texts = [to_arrow(games[name]).cast(pa.string()) for name in (of_player, of_opponent)]
        return as_column(pa.concat_arrays(texts).take(side_by_side))

    results = games["result"].to_numpy("int64", na_value=TIE)
    spreads = games["spread"].to_numpy("int64", na_value=0)
    opposites = np.array([_OPPONENTS_RESULT[result] for result in range(len(_OPPONENTS_RESULT))])
    both_forfeit = (games["player_forfeits"] & games["opponent_forfeits"]).to_numpy()
    player_games = player_games.assign(
        player=texts_of_sides("player", "opponent"),
        total=interleaved(games["player_score"], games["opponent_score"]),
        is_bye=interleaved(games["player_is_bye"], games["opponent_is_bye"]),
        forfeits=interleaved(games["player_forfeits"], games["opponent_forfeits"]),
        result=interleaved(results, np.where(both_forfeit, results, opposites.take(results))),
        spread=interleaved(spreads, np.where(both_forfeit, spreads, -spreads)),
        is_void=(games["result"].isna() & ~games["refused"]).to_numpy().repeat(2),
        ended=True,
    )
    if "is_void" in games:
        player_games["is_called_void"] = games["is_void"].to_numpy().repeat(2)
    if "player_penalty" in games:
        player_games["penalty"] = interleaved(
            games["player_penalty"].to_numpy("int64", na_value=0),
            games["opponent_penalty"].to_numpy("int64", na_value=0),
        )
    if "player_roster_line" in games:
        player_games["roster_line"] = texts_of_sides("player_roster_line", "opponent_roster_line")
    if not games["is_one_player"].any():
        return player_games
    is_no_side = interleaved(np.zeros(count, bool), games["is_one_player"])
    return player_games[~is_no_side].sort_values("game_id", kind="stable")


def _without_stray_cells(rows: pd.DataFrame) -> pd.DataFrame:
    """Empty the names that only refused rows have, if they hold an address or another line.

    In such a row the cells may have slid, and the page would show another column's.
    """
    refused = rows.loc[rows["refused"], list(SIDES)].stack()
    strays = set(refused[refused.str.contains(r"@|\n")])
    if strays:
        strays -= set(rows.loc[~rows["refused"], list(SIDES)].stack())
    if not strays:
        return rows
    return rows.replace({side: dict.fromkeys(strays, "") for side in SIDES})


def _with_files_joined(games: pd.DataFrame) -> pd.DataFrame:
    """Make one event of files that each hold some of its rounds, and so share none."""
    if "night" in games or games["tournament"].nunique() < 2 or games["round_number"].hasnans:
        return games
    rounds = games[["tournament", "file", "division", "round_number"]].drop_duplicates()
    are_files = (rounds["tournament"] == rounds["file"]).all()
    run_on = not rounds.duplicated(["division", "round_number"]).any()
    if are_files and run_on and rounds.groupby("division")["tournament"].nunique().max() > 1:
        return games.assign(tournament=as_column(pa.repeat("", len(games))))
    return games


def _files_that_start_late(games: pd.DataFrame) -> Iterator[Doubt]:
    """Find a file that is an event of its own, though it lacks the first round."""
    if "night" in games or games["event"].max() == 0:
        return
    starts_late = (games.groupby("event")["round_number"].transform("min") > 1).fillna(False)
    for first in to_records(games[starts_late & (games["tournament"] == games["file"])].head(1)):
        message = (
            f"Each file is an event of its own, but {first['file']} has no round 1. If they are "
            f"one event, pass {options.TOURNAMENT.with_placeholder()}. Otherwise accept this doubt."
        )
        yield doubt_in([first], DoubtKind.wrong_round, message)._replace(games=())


def _with_unread_columns(
    games: pd.DataFrame, tournament: Tournament
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Split off the unread columns, and take any `division` and `stage` from among them.

    Returns the rows, those columns under their own headers, and a notice of such a division.
    """
    games, unread = split_off_unread(games)
    if (stages := stages_among(unread)) is not None:
        games = games.assign(stage=stages)
    candidates = unread
    if games["event"].max() == 0 and games["file"].nunique() > 1:
        stems = games["file"].str.replace(r"^.*/|\.\w+$", "", regex=True)
        candidates = unread.assign(**{FILE: stems})
    games, notices = with_division_among(games, candidates, tournament)
    return games, unread, notices


def sheet_event(rows: pd.DataFrame, tournament: Tournament) -> SheetEvent:
    """Make the event of a whole sheet, and check it against any game records."""
    rows = _without_stray_cells(rows)
    if not (rows["night"] != "").any():
        rows = rows.drop(columns="night")
    is_repeat = rows["refused"] & rows["error_code"].isin(["duplicate_game"])
    games = rows[~is_repeat].reset_index(drop=True) if is_repeat.any() else rows
    games = _with_files_joined(games)
    events, notices, of_dates = event_numbers(games)
    games = numbered_games(games.assign(event=events))
    games, unread, of_columns = _with_unread_columns(games, tournament)
    if len(games) > 1 and games["is_one_player"].all() and games["game_id"].is_unique:
        option = columns_from({"opponent": "HEADER", "opponent_score": "HEADER"})
        raise ScorepipeError(
            f'The sheet has no column "opponent", and no game has two rows. Pass {option}.'
        )

    matches = match_records(games, tournament)
    doubts = [*matches.doubts(), *row_doubts(games), *column_doubts(games, unread)]
    doubts += [*_files_that_start_late(games), *of_dates]
    faulty = games.filter(_OF_FAULT)[games["error_message"].notna()]
    repeats = rows[is_repeat].assign(game_id=-1).filter(_OF_FAULT)
    player_games = _player_games(games)
    if matches.best_plays:
        keys = zip(player_games["game_id"], player_games["player"], strict=True)
        player_games["best"] = pd.array([matches.best_plays.get(key) for key in keys], "Int64")
    # The checks need the room that the rows take.
    del games, rows
    event = Event(player_games, tournament, doubts, scores_are_typed=True)
    event.notices = [*notices, *of_columns, *event.notices, *matches.notices[:MOST_EXAMPLES]]
    return SheetEvent(event, pd.concat([faulty, repeats]), matches.count)
