"""Seats from a frame that the API has scored, and that its user may since have changed."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch, Scored, joined
from pipeline.columns.arrays import null_unless, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import TEXT, as_column, frame_of
from pipeline.columns.keys import counting_keys
from pipeline.columns.text import UNKNOWN, read_choices, text_or_empty
from pipeline.engine.job import Settings
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.job import MOVES
from pipeline.games.scrabble.director import Tournament
from pipeline.games.scrabble.rules import RESULTS
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.scrabble.tournament.event import Event
from pipeline.games.scrabble.tournament.sheet_rows import read_sheet, sheet_event
from pipeline.games.scrabble.tournament.sheets import SHEET
from pipeline.tables.frames import frame_loads

# Where an argument changed how an input was read, the value as read goes in a column of this name.
_AS_READ = "ranked_{}"
_RANKED = (
    *("game", "tournament", "division", "round"),
    *("player", "winner", "opponent", "player_score", "winner_score", "opponent_score"),
)


def with_ranked_columns(
    scored: pd.DataFrame, batches: Sequence[Scored], changed: Collection[str]
) -> pd.DataFrame:
    """Add the `changed` inputs as they were read, since standings could not find them again."""
    if any(name.endswith("_score") for name in changed):
        changed = {*changed, "player_score", "opponent_score"} - {"winner_score"}
    for name in (name for name in _RANKED if name in changed):
        parts = []
        for batch in batches:
            rows = batch.workings
            column = rows.get(name, batch.batch.columns.get(name))
            if column is not None and name.startswith("opponent"):
                column = null_unless(column, ~rows["is_seat"].to_numpy())
            parts.append(column)
        if parts[0] is not None:
            scored[_AS_READ.format(name)] = as_column(pa.chunked_array(map(to_arrow, parts)))
    return scored


def _inputs(scored: pd.DataFrame) -> tuple[Batch, dict[str, pa.DataType]]:
    """The columns that say who played, and the types of those that are integers."""
    if "words_formed" not in scored and not {"result", "spread"} <= set(scored.columns):
        raise ScorepipeError("This takes the frame that score_results or score_moves returns.")
    job = MOVES if "words_formed" in scored else SHEET
    job = replace(job, reads=tuple(column for column in job.reads if column.name in _RANKED))
    headers = {column.name: _AS_READ.format(column.name) for column in job.reads}
    headers = {name: header for name, header in headers.items() if header in scored}
    with warnings.catch_warnings(action="ignore"):
        loads, integers = frame_loads(scored, job.wanted(Settings(), headers))
    return joined([load() for load in loads]), integers


def integer_keys(scored: pd.DataFrame) -> dict[str, pa.DataType]:
    """The type of `player`, if the frame has integers for names."""
    return {name: kind for name, kind in _inputs(scored.head(0))[1].items() if name == "player"}


def event_of_frame(scored: pd.DataFrame, tournament: Tournament) -> Event:
    """The event of a scored result sheet, or of scored moves."""
    inputs = _inputs(scored)[0]
    scored = scored.reset_index(drop=True)
    if "words_formed" in scored:
        return Event(_seats_of_moves(scored, inputs), tournament)
    return sheet_event(_games_of_sheet(scored, inputs, tournament), tournament)


def _games_of_sheet(scored: pd.DataFrame, inputs: Batch, tournament: Tournament) -> pd.DataFrame:
    """A game counts if it has a `result`, whatever its scores say."""
    settings = ScrabbleSettings(tournament=tournament)
    games = read_sheet(SHEET.inputs(inputs), Checks(len(inputs)), settings)
    written = scored["result"].astype("string")
    results = read_choices(written, {name: place for place, name in enumerate(RESULTS)})
    if len(unknown := written[written.notna() & (results == UNKNOWN)]):
        raise ScorepipeError(f'The result "{unknown.iloc[0]}" must be win, loss or tie.')
    games["result"] = pd.arrays.IntegerArray(results.astype("int64"), results == UNKNOWN)
    games["spread"] = scored["spread"].astype("Int64")
    games[["error_code", "error_message"]] = (
        scored[["error_code", "error_message"]].astype("string").astype(TEXT)
    )
    games["refused"] = games["result"].isna() & games["error_code"].notna()
    # A refused row that has been given a result is mended.
    is_slip = games["error_code"].isin(["winner_mismatch", "double_booked", "record_mismatch"])
    games["error_message"] = games["error_message"].where(games["refused"] | is_slip)
    return games[~(games["refused"] & _has_code(scored, "duplicate_game"))].reset_index(drop=True)


def _seats_of_moves(scored: pd.DataFrame, inputs: Batch) -> pd.DataFrame:
    columns = SHEET.inputs(inputs)
    scores = scored["score"].astype("Int64")
    moves = frame_of(
        {
            "game": counting_keys(columns.get("game", columns["file"])),
            "division": counting_keys(columns.get("division", pa.nulls(len(inputs)))),
            "player": text_or_empty(columns["player"]),
            "total": scores + scored["end_points"].astype("Int64").fillna(0),
            "best": scored["play_score"].astype("Int64"),
            "refused": scores.isna(),
            "ended": scored["finished"].astype("boolean").fillna(False),
        }
    )
    played = scored[["event", "words_formed", "total"]].astype("string")
    moves["fingerprint"] = pd.util.hash_pandas_object(played, index=False).to_numpy().view("int64")
    moves = moves[~_has_code(scored, "duplicate_move")]
    seats = moves.groupby(["game", "player"], as_index=False, sort=False).agg(
        division=("division", "first"),
        total=("total", "sum"),
        best=("best", "max"),
        plays=("best", "count"),
        play_points=("best", "sum"),
        fingerprint=("fingerprint", "sum"),
        refused=("refused", "any"),
        ended=("ended", "any"),
    )
    return seats.astype({"total": "int64", "ended": bool})


def _has_code(scored: pd.DataFrame, code: str) -> pd.Series:
    return (scored["error_code"].astype("string") == code).fillna(False).astype(bool)
