"""Player-games from a frame that the API has scored, and that its user may since have changed."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, null_unless, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import TEXT, as_column, frame_of, to_records
from pipeline.columns.keys import counting_keys
from pipeline.columns.text import as_text, written_text
from pipeline.engine.job import Column, Job, Settings
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.board.moves import EVENTS, EXCHANGE, PLAY, WITHDRAWN
from pipeline.games.scrabble.rules import RESULTS
from pipeline.tables.batch import Batch, Scored, joined
from pipeline.tables.frames import FrameInput, series_to_arrow
from pipeline.tables.reading.base import IS_HIDDEN
from pipeline.tournament.director import Tournament
from pipeline.tournament.event import Event
from pipeline.tournament.game_records.job import MOVES
from pipeline.tournament.nights import without_times
from pipeline.tournament.player_games import names_of_games
from pipeline.tournament.reading.sheet_rows import (
    KEPT_BY_API,
    READER_COLUMNS,
    SIDES,
    numbered_games,
    read_sheet,
)
from pipeline.tournament.remarks import PENALTIES, REMARKS
from pipeline.tournament.settings import TournamentSettings
from pipeline.tournament.sheets.event import sheet_event
from pipeline.tournament.sheets.job import SHEET, decided_rows, unread_headers
from pipeline.tournament.statistics import mis_scoring

# Where an argument changed how an input was read, the value as read goes in a column of this name.
_AS_READ = "ranked_{}"
_RANKED = (
    *("game", "tournament", "date", "division", "round"),
    *("player", "winner", "opponent", "player_score", "winner_score", "opponent_score"),
    *REMARKS,
)


_SHEET_LAYOUT = (
    *("tournament", "division", "round", "game"),
    *("player", "player_score", "opponent", "opponent_score", "winner"),
)


def with_reader_columns(job: Job[Any], frame: pd.DataFrame) -> Job[Any]:
    """The job, which also reads the further columns that `read_results` gave the frame."""
    headers = getattr(frame, "columns", ())
    of_reader = READER_COLUMNS if "reader_doubt" in headers else [IS_HIDDEN]
    names = [*of_reader, *KEPT_BY_API]
    further = (Column(name, "", need="extra") for name in names if name in headers)
    return replace(job, reads=(*job.reads, *further))


def _scores_and_marks(games: pd.DataFrame, is_refused: Mask) -> dict[str, pa.Array]:
    """Each side's `_score` and `_mark`, from which sheet rows can be read again.

    The marks are left out if no row has one.
    """
    scores, marks = {}, {}
    for side in SIDES:
        is_side = ~is_refused & ~(games["is_one_player"] & (side == "opponent")).to_numpy()
        is_f = games[f"{side}_forfeits"].to_numpy()
        is_w = (games["is_awarded"] & ~games[f"{side}_is_bye"]).to_numpy() & ~is_f
        has_number = is_side & ~is_f & ~(games["is_awarded"] | games["is_blank"]).to_numpy()
        scores[f"{side}_score"] = null_unless(games[f"{side}_score"], has_number)
        marks[f"{side}_mark"] = null_unless(pc.if_else(is_f, "F", "W"), is_side & (is_f | is_w))
    has_marks = any(column.null_count < len(column) for column in marks.values())
    return scores | marks if has_marks else scores


def sheet_table(batch: Batch, settings: TournamentSettings, notices: list[str]) -> pa.Table:
    """A batch of any kind of sheet, in the one layout that `read_results` gives."""
    checks = Checks.after(batch.errors, len(batch))
    games = read_sheet(SHEET.inputs(batch), checks, settings.for_batch(batch))
    errors = as_text(checks.error_columns()["error_message"])
    refused = games.assign(message=as_column(errors))[checks.refused]
    for row in to_records(refused[["file", "line", "message"]]):
        notices.append(
            f"{row['file']}, line {row['line']}: {row['message']}. Its scores are left empty."
        )
    table = {name: to_arrow(games[name]) for name in _SHEET_LAYOUT}
    table["game"] = to_arrow(numbered_games(games)["game"])
    table["opponent"] = null_unless(table["opponent"], ~games["is_one_player"].to_numpy())
    table |= _scores_and_marks(games, checks.refused)
    if (games["date"] != "").any():
        table["date"] = to_arrow(games["date"])
    for name in (own for own in REMARKS if own in batch.columns):
        # A penalty that the result has settled is in the scores by now.
        is_kept = games["open_penalty"].notna() | (name not in PENALTIES)
        table[name] = null_unless(as_text(batch.columns[name]), is_kept.to_numpy())
    if checks.refused.any():
        table["reader_error"] = errors
    table |= {name: to_arrow(games[name]) for name in READER_COLUMNS if name in games}
    table |= {f"source_{name}": to_arrow(games[name]) for name in ("file", "line")}

    headers = dict(zip(batch.table.column_names, batch.table.columns, strict=True))
    others = {
        name: written_text(headers[name]) for name in unread_headers(headers) if name not in table
    }
    return pa.table(table | others)


def with_ranked_columns(
    scored: pd.DataFrame, batches: Sequence[Scored], changed: Collection[str]
) -> pd.DataFrame:
    """Add the `changed` inputs as they were read, since standings could not find them again."""
    for name in (name for name in _RANKED if name in changed and not name.endswith("_score")):
        parts = []
        for batch in batches:
            rows = batch.workings
            column = rows.get(name, batch.batch.columns.get(name))
            if column is None and name in REMARKS:
                column = pa.nulls(len(rows), pa.string())
            if column is not None and name == "opponent":
                column = null_unless(column, ~rows["is_one_player"].to_numpy())
            parts.append(column)
        if parts[0] is not None:
            scored[_AS_READ.format(name)] = as_column(pa.chunked_array(map(to_arrow, parts)))
    if any(name.endswith("_score") for name in changed) and "is_one_player" in batches[0].workings:
        rows = pd.concat(batch.workings for batch in batches)
        # A row that was refused for clashing with another keeps its scores.
        is_unread = np.concatenate([batch.checks.refused for batch in batches])
        is_unread &= (rows[["player_score", "opponent_score"]] == 0).all(axis=1).to_numpy()
        for name, column in _scores_and_marks(rows, is_unread).items():
            if name.startswith("player") or "opponent" in batches[0].batch.columns:
                scored[_AS_READ.format(name) if name in _RANKED else name] = as_column(column)
    return scored


def dates_were_filled_in(scored: Scored) -> bool:
    """Whether an empty date took that of the row above, which it may no longer be below."""
    if "date" not in scored.batch.columns:
        return False
    is_empty = without_times(counting_keys(scored.batch.columns["date"])).to_numpy(False) == ""
    return bool((is_empty & (scored.workings["date"] != "")).any())


def _inputs(scored: pd.DataFrame) -> tuple[Batch, dict[str, pa.DataType]]:
    """The columns that say who played, and the types of those that are integers."""
    if "words_formed" not in scored and not {"result", "spread"} <= set(scored.columns):
        raise ScorepipeError("This takes the frame that score_results or score_moves returns.")
    if scored.attrs.get("scorepipe"):
        score = "score_moves" if "words_formed" in scored else "score_results"
        raise ScorepipeError(
            "This frame keeps its arguments in attrs, where they would not count. Score it again "
            f'first, as in {score}(frame, **frame.attrs.pop("scorepipe")).'
        )
    if "words_formed" in scored and "finished" not in scored:
        raise ScorepipeError(
            'These moves lack the column "finished". Pass them through score_moves first, with '
            "the arguments that they were scored with."
        )
    job: Job[Any] = MOVES if "words_formed" in scored else SHEET
    job = replace(job, reads=tuple(column for column in job.reads if column.name in _RANKED))
    job = with_reader_columns(job, scored)
    headers = {column.name: _AS_READ.format(column.name) for column in job.reads}
    headers = {name: header for name, header in headers.items() if header in scored}
    if "player_score" in headers:
        # Where each row is one player, their `score` must not now pass for the opponent's.
        headers.setdefault("opponent_score", "")
    with warnings.catch_warnings(action="ignore"):
        source = FrameInput(scored, job.wanted(Settings(), headers))
    return joined([load() for load in source.loads()]), dict(source.found.integers)


def integer_keys(scored: pd.DataFrame) -> dict[str, pa.DataType]:
    """The type of `player`, if the frame has integers for names."""
    return {name: kind for name, kind in _inputs(scored.head(0))[1].items() if name == "player"}


def event_of_frame(scored: pd.DataFrame, tournament: Tournament) -> Event:
    """The event of a scored result sheet, or of scored moves."""
    inputs = _inputs(scored)[0]
    scored = scored.reset_index(drop=True)
    if "words_formed" in scored:
        return Event(_player_games_of_moves(scored, inputs), tournament)
    tournament = replace(tournament, finds_divisions=_AS_READ.format("division") not in scored)
    return sheet_event(_rows_of_sheet(scored, inputs, tournament), tournament).event


def _refuse_if_edited(scored: pd.DataFrame, rows: pd.DataFrame) -> None:
    """Stop at a game whose `result` or `spread` is not what its scores give in the decided `rows`.

    Nothing shows which side was edited. A row that is refused, then or now, has no two to compare.
    """
    results = rows["result"].map(dict(enumerate(RESULTS))).astype("string")
    differs = scored["result"].astype("string").fillna("") != results.fillna("")
    differs |= scored["spread"].astype("Int64").fillna(0) != rows["spread"].fillna(0)
    for row in to_records(rows[differs & ~_was_refused(scored) & ~rows["refused"]].head(1)):
        players = " and ".join(filter(None, (row["player"], row["opponent"])))
        raise ScorepipeError(
            f"The result or spread of {players} on line {row['line']} does not fit the scores. "
            "If you edited a score, call score_results again, with the same arguments. "
            f"To overrule a game, pass {options.RULINGS}."
        )


def _was_refused(scored: pd.DataFrame) -> pd.Series:
    return scored["result"].isna() & scored["error_code"].notna()


def _rows_of_sheet(scored: pd.DataFrame, inputs: Batch, tournament: Tournament) -> pd.DataFrame:
    """The frame as decided rows. They are decided afresh, since it may be merged or filtered."""
    headers = [name for name in scored.columns.unique() if isinstance(name, str)]
    others = scored[[name for name in headers if not name.startswith(_AS_READ.format(""))]]
    others = others.loc[:, ~others.columns.duplicated()]
    texts = {name: series_to_arrow(others[name]) for name in unread_headers(others.columns)}
    rows = decided_rows(SHEET.run(inputs, TournamentSettings(tournament=tournament)), texts)

    as_scored = rows
    if tournament.bye_spread is not None:
        settings = TournamentSettings(tournament=replace(tournament, bye_spread=None))
        as_scored = decided_rows(SHEET.run(inputs, settings), {})
    _refuse_if_edited(scored, as_scored)

    # The cell that a row was refused for may not be among those that are ranked.
    is_still_refused = _was_refused(scored) & rows["result"].isna()
    for name in ("error_code", "error_message"):
        rows[name] = rows[name].mask(is_still_refused, scored[name].astype("string").astype(TEXT))
    rows["refused"] |= is_still_refused
    rows["is_pending"] &= ~is_still_refused
    return rows


def _player_games_of_moves(scored: pd.DataFrame, inputs: Batch) -> pd.DataFrame:
    columns = SHEET.inputs(inputs)
    scores = scored["score"].astype("Int64")
    moves = frame_of(
        {
            "game": counting_keys(columns.get("game", columns["file"])),
            "round": counting_keys(columns.get("round", pa.nulls(len(inputs)))),
            "division": counting_keys(columns.get("division", pa.nulls(len(inputs)))),
            "player": counting_keys(columns["player"]),
            "total": scores + scored["end_points"].astype("Int64").fillna(0),
            "best": scored["play_score"].astype("Int64"),
            "refused": scores.isna(),
            "ended": scored["finished"].astype("boolean").fillna(False),
        }
    )
    moves["game"] = names_of_games(moves["game"], moves[["division", "round"]], moves["player"])
    moves["delta"] = pd.Series(scored.get("total_delta", 0), scored.index).astype("Int64").fillna(0)
    moves["has_surplus"] = _has_code(scored, "bag_mismatch")
    counts = _counts_of_moves(scored)
    moves[list(counts)] = counts
    played = scored[["event", "words_formed", "total"]].astype("string")
    moves["fingerprint"] = pd.util.hash_pandas_object(played, index=False).to_numpy().view("int64")
    moves = moves[~_has_code(scored, "duplicate_move")]
    player_games = moves.groupby(["game", "player"], as_index=False, sort=False).agg(
        division=("division", "first"),
        total=("total", "sum"),
        best=("best", "max"),
        plays=("best", "count"),
        play_points=("best", "sum"),
        fingerprint=("fingerprint", "sum"),
        refused=("refused", "any"),
        ended=("ended", "any"),
        delta=("delta", "first"),
        has_surplus=("has_surplus", "any"),
        **{name: (name, "sum") for name in counts},
    )
    player_games["recorded"] = player_games["total"] - player_games.pop("delta")
    return player_games.astype({"total": "int64", "recorded": "int64", "ended": bool})


def _counts_of_moves(scored: pd.DataFrame) -> pd.DataFrame:
    """What each move adds to its player's statistics."""
    events = scored["event"].astype("string").fillna("")
    is_wrong = (events == EVENTS[PLAY]) & _has_code(scored, "score_mismatch")
    deltas = scored["score_delta"].astype("Int64").where(is_wrong)
    counts = {
        "bingos": scored["bingo"].astype("boolean") & scored["play_score"].notna(),
        "blanks_played": scored["blanks_played"],
        "exchanges": events == EVENTS[EXCHANGE],
        "challenged_off": events == EVENTS[WITHDRAWN],
        **({"phonies": scored["phonies"].notna()} if "phonies" in scored else {}),
        **mis_scoring(deltas.to_numpy("int64", na_value=0)),
    }
    return pd.DataFrame(counts).astype("Int64").fillna(0).astype("int64")


def _has_code(scored: pd.DataFrame, code: str) -> pd.Series:
    return (scored["error_code"].astype("string") == code).fillna(False).astype(bool)
