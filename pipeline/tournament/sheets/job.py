"""The `results` job, which checks each game of a result sheet against the rest of its round.

It is a grouped job, whose groups are the tournaments:

1. `read_sheet` reads each row alone, into the frame of sheet rows that `sheet_rows.py` describes.
2. `comparing.py` sees whole groups, tells club nights apart, and finds repeats and clashes.
3. `decide` gives each row its result and its error.
4. An aggregate collects all the rows, and makes the standings of them at the end.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Values, labels_for_codes, null_unless, to_arrow
from pipeline.columns.checks import Checks, Whole
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.keys import counting_keys
from pipeline.columns.matching import name_key, unnumbered, without_repeats
from pipeline.columns.text import as_text
from pipeline.engine.grouped import GroupedJob
from pipeline.engine.job import Result, Settings
from pipeline.games.scrabble import headers as columns
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import LOSS, RESULTS, WIN, results_of
from pipeline.report.aggregate import Aggregate, Counting, Counts, Listing, first_rows
from pipeline.report.counts import ALL_MISMATCHES
from pipeline.report.model import Figure, Findings
from pipeline.tables.batch import Scored
from pipeline.tournament import headers
from pipeline.tournament.checks.columns import is_of_ids
from pipeline.tournament.outputs.report import tournament_findings
from pipeline.tournament.reading.sheet_rows import (
    KEPT_BY_API,
    READER_COLUMNS,
    SIDES,
    UNREAD,
    read_sheet,
)
from pipeline.tournament.remarks import ADDED
from pipeline.tournament.settings import TournamentSettings
from pipeline.tournament.sheets.checklist import with_checklist
from pipeline.tournament.sheets.comparing import compare_games
from pipeline.tournament.sheets.event import sheet_event
from pipeline.wording import counted

_OF_SIDES = [f"{side}{part}" for side in SIDES for part in ("", "_score", "_is_bye", "_forfeits")]
# The columns of sheet rows that both `compare_games` and `decide` get.
_SHARED = (
    *("tournament", "division", "round", "round_number", "game", "file", "line"),
    *("is_one_player", "is_blank", "is_awarded", *_OF_SIDES),
)
_SENT = (*_SHARED, "date", "is_void")
_KEPT = (*_SHARED, "winner", *ADDED, *READER_COLUMNS)
_ERROR_COLUMNS = ("error_code", "error_message")


def decide(
    frame: pd.DataFrame, games: pd.DataFrame, checks: Checks, settings: Settings
) -> pd.DataFrame:
    """Give each row its result, and record its errors in `checks`.

    `games` are sheet rows with the columns from `compare_games`. Adds `result` as a word, and
    `result_code` as WIN, LOSS or TIE. Both are missing for a game that is not played.
    """
    _refuse_overdue_games(games, checks)
    _refuse_repeats(games, checks)

    spreads = games["spread"].astype("Int64")
    results = pd.Series(results_of(spreads.to_numpy("int64", na_value=0)), dtype="Int64")
    # A bye or a forfeit has a winner even if it is worth no spread.
    results = results.mask(games["is_awarded"], WIN)
    gives_up = games["player_forfeits"] | (games["is_awarded"] & games["player_is_bye"])
    results = results.mask(gives_up, LOSS).mask(spreads.isna())
    if "stated_result" in games:
        stated = games["stated_result"].astype("Int64")
        results = stated.fillna(results)
        spreads = spreads.mask(stated.notna() & spreads.isna(), 0)
    _flag_mistakes(games, results, checks)
    words = labels_for_codes(results.to_numpy("int64", na_value=0), RESULTS)
    words = null_unless(words, results.notna().to_numpy())
    return games.assign(spread=spreads, result_code=results, result=as_column(words))


def _refuse_overdue_games(games: pd.DataFrame, checks: Checks) -> None:
    is_overdue = (games["is_blank"] & games["is_overdue"]).to_numpy()
    has_bye = (games["player_is_bye"] | games["opponent_is_bye"]).to_numpy()
    why = f"the bye has no score; type its spread, or pass {options.BYE_SPREAD.with_placeholder()}"
    checks.refuse(is_overdue & has_bye, "missing_value", "player_score", why)
    why = "player_score is empty"
    checks.refuse(
        is_overdue & games["is_one_player"].to_numpy(), "missing_value", "player_score", why
    )
    why = "the scores are empty, though later games have results"
    checks.refuse(is_overdue, "missing_value", "player_score", why)


def _refuse_repeats(games: pd.DataFrame, checks: Checks) -> None:
    why = "the same game is on an earlier row, which is the one that counts"
    checks.refuse(games["is_repeat"].to_numpy(), "duplicate_game", None, why)
    lines = Whole(to_arrow(games["conflicts"]).take)
    why = " are one game, typed twice with different scores"
    checks.refuse(games["conflicts"].notna().to_numpy(), "pairing_mismatch", None, lines, why)


def _flag_mistakes(games: pd.DataFrame, results: pd.Series, checks: Checks) -> None:
    """Flag the rows that are wrong but still count."""
    if "record_says" in games:
        differs = games["record_says"].notna().to_numpy()
        difference = Whole(to_arrow(games["record_says"]).take)
        checks.flag(differs, "record_mismatch", "player_score", difference)
    for side, other in (("player", "opponent"), ("opponent", "player")):
        own, theirs = games[f"{side}_score"], games[f"{other}_score"]
        is_named_winner = (games["winner"] == games[side]).to_numpy(bool)
        has_lost = ((own < theirs) & ~games["is_one_player"]).to_numpy()
        message = (games[side], " is named the winner, but scored ", own, " to ", theirs)
        checks.flag(is_named_winner & has_lost, "winner_mismatch", f"{side}_score", *message)
    if "said_result" in games:
        said = games["said_result"].astype("Int64")
        differs = (said != results).to_numpy(bool, na_value=False)
        ours, theirs = (
            labels_for_codes(own.to_numpy("int64", na_value=0), RESULTS) for own in (results, said)
        )
        why = ("the sheet says ", theirs, " for ", games["player"], ", but the scores say ", ours)
        checks.flag(differs, "winner_mismatch", "recorded_result", *why)
    for side in SIDES:
        booked = (games[side], " already has a game in round ", games["round"])
        checks.flag(games[f"{side}_double_booked"].to_numpy(), "double_booked", side, *booked)


def unread_headers(names: Iterable[str]) -> list[str]:
    """Those of a sheet's headers that the job neither reads nor adds."""
    wanted = SHEET.wanted(Settings())
    ours = {*wanted.unrelated, *READER_COLUMNS, *KEPT_BY_API}
    typed = {header: unnumbered(header) for header in names}
    # Beside a column under its own name, another name for it is not read.
    by_name = set(wanted.names) & {name_key(own) for own in typed.values()}
    return [
        header
        for header, own in typed.items()
        if own not in ours and name_key(own) not in by_name
        if wanted.found_in([own]) <= by_name or is_of_ids(own)
    ]


def unread_cells(table: pa.Table) -> dict[str, Values]:
    """The columns under those headers."""
    cells = dict(zip(without_repeats(table.column_names), table.columns, strict=True))
    return {header: cells[header] for header in unread_headers(cells)}


def decided_rows(scored: Scored, unread: Mapping[str, Values]) -> pd.DataFrame:
    """A scored batch's decided rows, as `sheet_rows.py` describes them, with these columns too."""
    errors = {name: as_column(as_text(scored.results[name])) for name in _ERROR_COLUMNS}
    workings, refused = scored.workings, scored.checks.refused
    rows = workings.filter([*_KEPT, "date", "night", "is_pending", "is_overdue"]).assign(
        result=workings["result_code"].mask(refused),
        spread=workings["spread"].mask(refused),
        is_conflicting=workings["conflicts"].notna(),
        refused=refused,
        **errors,
    )
    others = frame_of({UNREAD + header: counting_keys(cells) for header, cells in unread.items()})
    return pd.concat([rows, others], axis=1) if unread else rows


def _collect_games(scored: Scored) -> Counts:
    return {"games": [decided_rows(scored, unread_cells(scored.batch.table))]}


def _report_standings(settings: TournamentSettings, state: Counts) -> Findings:
    """Make the event of all the collected rows."""
    sheet = sheet_event(pd.concat(state.pop("games"), ignore_index=True), settings.tournament)
    findings = with_checklist(tournament_findings(sheet.event, has_records=False), sheet)
    if settings.tournament.records:
        count = sheet.records_checked
        findings.remarks.append(
            f"{counted(count, 'game was', 'games were')} checked against records"
        )
        findings.figures.append(Figure("records_checked", "Records checked", count))
    return findings


def _describe_mistakes(state: Counts) -> Findings:
    return Findings(figures=[Figure("mismatches", "Mistakes", state["count"])])


def _aggregates(settings: TournamentSettings) -> Sequence[Aggregate[Any]]:
    mistakes = Listing(
        "mismatch_examples",
        "Mistakes",
        ("file", "line", *_ERROR_COLUMNS),
        ALL_MISMATCHES,
        lambda scored: first_rows(scored, scored.checks.flagged, _ERROR_COLUMNS),
        _describe_mistakes,
    )
    return mistakes, Counting(_collect_games, partial(_report_standings, settings), None)


SHEET = GroupedJob[TournamentSettings](
    name="results",
    title="Tournament results",
    noun="game",
    reads=headers.SHEET,
    adds=(
        Result("result", "`win`, `loss` or `tie`, for `player`; empty for a game not yet played"),
        Result("spread", "`player_score` minus `opponent_score`"),
    ),
    main="spread",
    codes={
        "pairing_mismatch": (
            "Two lines disagree about one game, or a player meets themself. It counts for nobody."
        ),
        "duplicate_game": "The same round, players and scores again. The first one counts.",
        "winner_mismatch": "A mistake: the winner or result does not fit the scores. They count.",
        "record_mismatch": "A mistake: the game's record has other scores. The sheet's count.",
        "double_booked": "A mistake: a player already has a game in this round. It counts.",
    },
    parse=read_sheet,
    key="tournament",
    sent=_SENT,
    kept=_KEPT,
    combine=compare_games,
    finish=decide,
    unsplittable="A round's games may be in any file",
    aggregates=_aggregates,
    unreadable_layouts=headers.UNREADABLE_LAYOUTS,
    words_of_lists=columns.WORDS_OF_LISTS,
    finds_mistakes=True,
    reads_places=True,
    looks_at_unread_columns=True,
    totals_by_player=False,
    key_figures=("ranked_players", "game_count", "to_check", "games_to_play", "doubts_accepted"),
)


def _read_as_one_group(
    frame: pd.DataFrame, checks: Checks, settings: TournamentSettings
) -> pd.DataFrame:
    return read_sheet(frame, checks, settings).assign(whole=as_column(pa.repeat("", len(frame))))


def sheet_job(settings: TournamentSettings) -> GroupedJob[TournamentSettings]:
    """The job for these settings.

    A game record may be of any event and division, so with records the whole sheet is one group.
    """
    if not settings.tournament.records:
        return SHEET
    return replace(
        SHEET,
        parse=_read_as_one_group,
        key="whole",
        sent=(*_SENT, "whole"),
        key_figures=("ranked_players", "game_count", "records_checked", "to_check"),
    )
