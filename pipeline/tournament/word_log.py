"""Standings from lone plays: words that are scored without a board, and have `game` and `player`.

Each batch's plays are added up by turn as they pass. At the end the turns are added up to
player-games, as `player_games.py` describes. Plays and turns have a player-game's `player`,
`total`, `best`, `refused`, `file` and `line`, and also `turn`, ROW_ORDER and whichever of the
_PLACE columns the input has. If the input allows, they have `recorded` and the MIS_SCORING counts
too.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, to_arrow, to_integers, to_mask
from pipeline.columns.frames import TEXT, as_column, frame_of
from pipeline.columns.groups import summable
from pipeline.columns.keys import counting_keys
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.wordings import words_of
from pipeline.report.by_key import ByKey
from pipeline.report.model import Findings
from pipeline.tables.batch import Scored
from pipeline.tables.reading.base import IS_HIDDEN
from pipeline.tournament.checks.columns import (
    doubts_of_people,
    split_off_unread,
    with_division_among,
)
from pipeline.tournament.checks.logs import games_cut_up
from pipeline.tournament.director import Tournament, round_numbers
from pipeline.tournament.doubts import Doubt
from pipeline.tournament.event import Event
from pipeline.tournament.nights import dates_and_nights, event_numbers, without_times
from pipeline.tournament.outputs.report import tournament_findings
from pipeline.tournament.player_games import distinct_names
from pipeline.tournament.reading.sheet_rows import UNREAD
from pipeline.tournament.sheets.job import unread_cells
from pipeline.tournament.statistics import MIS_SCORING, mis_scoring

# Plays that agree in these and in `game` are of one game. An empty cell is that of the row above.
_PLACE = ["tournament", "date", "division", "round", "table"]
# A longer log is ranked only if an option asks, since that would take most of its run.
_MOST_PLAYS_UNASKED = 100_000
_LONGEST_WORD_MADE_TWICE = 2
# What people write for a turn without a play. Each is a word as well.
_NO_PLAYS = ["PASS", "PASSED", "EXCHANGE", "EXCHANGED", "EXCH"]
# The columns that are not read are looked at only this far, since it takes time.
_MOST_UNREAD = 20
_OF_A_PLAY = {"word", "letter", "score", "points", "turn", "table", "blanks", "bingo"}
_TOTALS = {
    ROW_ORDER: "min",
    "file": "first",
    "line": "first",
    "last_line": "last",
    "repeated_line": "max",
    "pasted_line": "max",
    "idle_line": "max",
    "rows": "sum",
    "total": "sum",
    "recorded": "sum",
    "best": "max",
    "refused": "any",
    IS_HIDDEN: "any",
    **dict.fromkeys(MIS_SCORING, "sum"),
}


def play_standings(
    tournament: Tournament, doubts: Sequence[Doubt], *, is_asked: bool, is_any_size: bool
) -> ByKey:
    """The aggregate that adds up each player's plays in each game, and ranks the players.

    Unless it `is_asked` for, it ranks only what looks like a tournament.
    """
    most = np.inf if is_asked or is_any_size else _MOST_PLAYS_UNASKED
    by_turn = partial(_add_up, keys=["batch", "file", "game", "player", "turn"])
    report = partial(_report, tournament, doubts, is_asked)
    return ByKey("game", partial(_plays, tournament, most), by_turn, report, most)


def _plays(tournament: Tournament, most: float, scored: Scored) -> pd.DataFrame | None:
    """A batch's plays, or None if the input does not say whose they are. A refused one scores 0."""
    columns, good = scored.batch.columns, scored.good
    games = columns.get("game", columns.get("table"))
    if games is None or "player" not in columns or len(scored) > most:
        return None
    scores = np.where(good, scored.values("score"), 0)
    has_word = good & np.asarray(scored.workings.get("has_word", True))
    places = scored.batch.files_and_lines(np.arange(len(scored)))
    lines = places["line"].to_numpy()
    rows = {
        "game": counting_keys(games),
        "player": tournament.named(counting_keys(columns["player"])),
        "turn": counting_keys(columns.get("turn", pa.nulls(len(scored)))),
        ROW_ORDER: np.arange(len(scored)),
        "file": places["file"],
        "line": lines,
        "last_line": lines,
        "rows": np.ones(len(scored), np.int64),
        "total": scores,
        "best": pd.arrays.IntegerArray(scores, ~has_word),
        "refused": ~good,
    }
    if "score_delta" in scored.adds:
        deltas = to_integers(scored.results["score_delta"])
        rows["recorded"] = scores - deltas
        rows |= mis_scoring(np.where(has_word, deltas, 0))
    if IS_HIDDEN in columns:
        rows[IS_HIDDEN] = to_mask(columns[IS_HIDDEN])
    words = scored.workings["normalized_word"].astype(TEXT)
    is_idle = words.isin(_NO_PLAYS).to_numpy() & good
    if "score_delta" in scored.adds:
        is_idle &= to_mask(scored.results["score_delta"].is_null())
    plays = frame_of(rows | _other_columns(scored)).join(_places(scored))
    return plays.assign(
        repeated_line=_repeated_lines(plays, words),
        pasted_line=_pasted_lines(plays, words),
        idle_line=np.where(is_idle, lines, 0),
    )


def _other_columns(scored: Scored) -> dict[str, pa.Array]:
    """The columns of a batch that may hold a division, a club or the players' ids."""
    cells = unread_cells(scored.batch.table)
    headers = [header for header in cells if not words_of(header) & _OF_A_PLAY]
    return {UNREAD + header: counting_keys(cells[header]) for header in headers[:_MOST_UNREAD]}


def _places(scored: Scored) -> pd.DataFrame:
    """Give a batch's _PLACE columns, and `batch`.

    That is 0, but for rows whose empty cells only an earlier batch can fill. It keeps those apart.
    """
    columns = scored.batch.columns
    places = pd.DataFrame(index=pd.RangeIndex(len(scored)))
    for name in (own for own in _PLACE if own in columns):
        cells = counting_keys(columns[name])
        places[name] = as_column(without_times(cells) if name == "date" else cells)
    places = _filled_down(places)
    is_unfilled = places.eq("").any(axis=1).to_numpy(bool)
    first_line = scored.batch.lines[0] if len(scored) else 0
    return places.assign(batch=np.where(is_unfilled, first_line, 0))


def _filled_down(places: pd.DataFrame) -> pd.DataFrame:
    return places.mask(places.eq("").astype(bool)).ffill().fillna("")


def _repeated_lines(plays: pd.DataFrame, words: pd.Series) -> Ints:
    """The line of each play that is the same as the row above, among rows that take turns; or 0."""
    player_games = plays[["game", "player"]]
    is_same_player_game = (
        player_games.eq(player_games.shift()).fillna(False).all(axis=1).astype(bool)
    )
    is_beside_others = ~is_same_player_game.shift(1, fill_value=False)
    is_beside_others &= ~is_same_player_game.shift(-1, fill_value=False)
    same = plays[["turn", "total"]].assign(word=words)
    is_same_play = same.eq(same.shift()).fillna(False).all(axis=1).astype(bool)
    is_long = (same["word"].str.len() > _LONGEST_WORD_MADE_TWICE).to_numpy(bool, na_value=False)
    return np.where(
        is_same_player_game & is_beside_others & is_same_play & is_long, plays["line"], 0
    )


def _pasted_lines(plays: pd.DataFrame, words: pd.Series) -> Ints:
    """The line of each play that its game has already, as it has the row above; or 0."""
    same = plays.filter([*_PLACE, "file", "game", "player", "turn", "total"]).assign(word=words)
    is_again = same.duplicated() & ~plays["refused"] & ~words.isin(_NO_PLAYS)
    is_long = (words.str.len() > _LONGEST_WORD_MADE_TWICE).to_numpy(bool, na_value=False)
    return np.where(is_again & is_again.shift(fill_value=False) & is_long, plays["line"], 0)


def _add_up(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Aggregate plays or turns by these keys, and by their _PLACE."""
    scores = {name: summable(rows[name]) for name in ("total", "recorded") if name in rows}
    rows = rows.assign(**scores)
    keys = [*keys, *rows.columns.intersection(_PLACE)]
    totals = {name: how for name, how in _TOTALS.items() if name in rows and name not in keys}
    totals |= dict.fromkeys(rows.filter(regex=f"^{UNREAD}"), "first")
    return rows.groupby(keys, as_index=False, sort=False).agg(totals)


def _games_start_again(turns: pd.DataFrame) -> bool:
    """Whether each file numbers its own games: one game has other players in another file."""
    game = ["game", *turns.columns.intersection(_PLACE)]
    in_file = turns.groupby([*game, "file"])["player"].nunique()
    whole_files = in_file[in_file > 1].groupby(game).agg(["size", "max"])
    in_all = turns.groupby(game)["player"].nunique().reindex(whole_files.index)
    return bool(((whole_files["size"] > 1) & (in_all > whole_files["max"])).any())


def _player_games(turns: pd.DataFrame) -> pd.DataFrame:
    """Add up all the turns of a log to player-games that still lack their `event` and `game_id`."""
    turns = turns.sort_values(ROW_ORDER, ignore_index=True)
    is_in_several_files = turns["file"].nunique() > 1
    if turns["batch"].any() or is_in_several_files:
        places = turns.columns.intersection(_PLACE)
        turns[places] = _filled_down(turns[places])
        if is_in_several_files and _games_start_again(turns):
            turns["tournament"] = turns["file"]
        turns = _add_up(turns, ["game", "player", "turn"])
    # The words of one numbered turn are one play.
    is_whole_play = (turns["turn"] != "").astype(bool) & turns["best"].notna()
    best = turns["best"].mask(is_whole_play, turns["total"]).astype("Int64")
    player_games = _add_up(turns.assign(best=best), ["game", "player"])
    game = ["game", *player_games.columns.intersection(_PLACE)]
    player_games["game_id"] = player_games.groupby(game, sort=False).ngroup()
    player_games["number"] = player_games["game"]
    player_games["game"] = distinct_names(player_games["game"], player_games.filter(_PLACE))
    if "round" in player_games:
        player_games["round_number"] = round_numbers(to_arrow(player_games["round"]))
    return player_games.assign(ended=True, is_bye=False).sort_values("game_id", kind="stable")


def _as_sheet_rows(player_games: pd.DataFrame) -> pd.DataFrame:
    """Each player-game as a sheet's row for one player."""
    nothing = as_column(pa.repeat("", len(player_games)))
    lacking = dict.fromkeys(["tournament", "date", "division", "round"], nothing)
    rows = player_games.assign(
        **{name: own for name, own in lacking.items() if name not in player_games}
    )
    rows["round_number"] = pd.Series(player_games.get("round_number"), player_games.index, "Int64")
    return rows.assign(
        is_one_player=True, opponent=nothing, player_is_bye=False, opponent_is_bye=False
    )


def _with_events(
    player_games: pd.DataFrame, tournament: Tournament
) -> tuple[pd.DataFrame, list[str], list[Doubt]]:
    """Add `event`, and `night` if there are several. Also gives notices and doubts on the dates."""
    if tournament.name:
        return player_games.assign(event=0), [], []
    rows = _as_sheet_rows(player_games)
    rows = rows.assign(**dates_and_nights(rows))
    if (rows["night"] != "").any():
        player_games = player_games.assign(night=rows["night"])
    else:
        rows = rows.drop(columns="night")
    events, notices, doubts = event_numbers(rows)
    return player_games.assign(event=events), notices, doubts


def _report(
    tournament: Tournament, doubts: Sequence[Doubt], is_asked: bool, turns: list[pd.DataFrame]
) -> Findings:
    player_games = _player_games(pd.concat(turns))
    most_have_an_opponent = player_games.duplicated("game_id", keep=False).mean() > 0.5
    if not is_asked and not most_have_an_opponent:
        return Findings()
    player_games, notices, of_dates = _with_events(player_games, tournament)
    player_games, unread = split_off_unread(player_games)
    rows, of_columns = with_division_among(_as_sheet_rows(player_games), unread, tournament)
    player_games["division"] = rows["division"]
    doubts = [*doubts, *of_dates, *games_cut_up(player_games), *doubts_of_people(rows, unread)]
    event = Event(player_games, tournament, doubts)
    event.notices = [*notices, *of_columns, *event.notices]
    return tournament_findings(event, has_records="recorded" in player_games)
