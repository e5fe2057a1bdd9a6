"""Reads the rows of a result sheet.

A row is usually one whole game. In a sheet that has `game` and no `opponent`, a row is one player
of a game. `read_sheet` checks each row alone, and gives a frame of sheet rows:

    player, opponent, winner        The names, after the names file; empty if not given
    player_score, opponent_score    0 in a refused row. In a bye or a forfeit, they give the spread.
    player_is_bye, opponent_is_bye  Whether that side is written as a bye
    player_forfeits, opponent_forfeits
                                    Whether that side has `F` for a score
    is_awarded                      A bye or a forfeit with no number, which has the usual spread
    is_blank                        No score is filled in
    is_one_player                         The row is one player of a game
    game                            The game's name, or empty
    tournament, date, division, round, round_number
                                    As in `player_games.py`
    file, line                      Where the row is
    the remarks' ADDED              As in `remarks.py`
    the READER_COLUMNS              Only from a workbook, or from tournament software

`comparing.py` then compares the rows with each other. "Decided rows" also have:

    result                          WIN, LOSS or TIE for `player`; NA if the game has none
    spread                          The player's score minus the opponent's
    night, is_pending, is_conflicting      As in `player_games.py`
    is_overdue                      The game has no scores, though it should by now
    refused, error_code, error_message
    UNREAD + a header               Each column that the job does not read
"""

from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, Values, factorize, to_arrow, to_mask
from pipeline.columns.checks import Checks, Whole
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.keys import counting_keys, read_keys
from pipeline.columns.notation import cells_in_ascii
from pipeline.columns.numbers import NumberFormat, read_numbers
from pipeline.columns.text import as_text, join_texts, matches
from pipeline.errors import ScorepipeError
from pipeline.option_names import column_from
from pipeline.tables.reading.base import IS_HIDDEN
from pipeline.tables.reading.files import SHEET_MARK
from pipeline.tournament.director import Tournament, round_numbers
from pipeline.tournament.names import BYE_FORMS
from pipeline.tournament.nights import names_a_date, without_times
from pipeline.tournament.reading.score_cells import is_absent, read_scores
from pipeline.tournament.remarks import with_remarks
from pipeline.tournament.settings import TournamentSettings

# What only a reader says of a game. But for the first, it is that of tournament software.
READER_COLUMNS = {
    IS_HIDDEN: pa.bool_(),
    "event_name": pa.string(),
    "player_penalty": pa.int64(),
    "opponent_penalty": pa.int64(),
    "spread_cap": pa.int64(),
    # WIN, LOSS or TIE, for a bye whose spread does not tell.
    "stated_result": pa.int64(),
    "reader_doubt": pa.string(),
    # Like `reader_doubt`, but about the row's whole division.
    "division_doubt": pa.string(),
    # For a refused game, the line that is probably wrong.
    "slip_line": pa.int64(),
    "player_roster_line": pa.string(),
    "opponent_roster_line": pa.string(),
}
# Rows that are each one player of a game, and agree in these, are one game.
GAME_KEYS = ["tournament", "night", "division", "round", "game"]
SIDES = ("player", "opponent")
# What `read_results` keeps beside its scores, which are numbers, and its rows, which may be moved.
KEPT_BY_API = ("player_mark", "opponent_mark", "reader_error", "source_file", "source_line")
UNREAD = "unread "
_ROUND_IN_FILE_NAME = r"(?i)(?:\b|_)(?:round|rd|r)[ _-]?(?P<n>\d+)\.[^/]*$"


def _text(frame: pd.DataFrame, name: str) -> pa.Array:
    """The column as keys, or empty texts if the sheet lacks it."""
    return counting_keys(frame[name]) if name in frame else pa.repeat("", len(frame))


def _or_else(texts: pa.Array, others: Values) -> pa.Array:
    """Fill in the empty texts from the others."""
    is_empty = pc.equal(texts, "")
    return pc.if_else(is_empty, others, texts) if is_empty.true_count else texts


def interleaved(players: Values, opponents: Values) -> Ints:
    """One value for each side: the first row's player, its opponent, the second row's player..."""
    return np.column_stack([players, opponents]).ravel()


def _is_bye(names: pa.Array) -> Mask:
    spellings, codes = factorize(names)
    return matches(spellings, BYE_FORMS).take(codes)


def _read_names(frame: pd.DataFrame, checks: Checks, tournament: Tournament) -> pd.DataFrame:
    """Give `player`, `opponent`, `winner`, `is_one_player`, and each side's `_is_bye`."""
    if ("opponent" in frame) != ("opponent_score" in frame):
        lacking = "opponent_score" if "opponent" in frame else "opponent"
        raise ScorepipeError(
            f'The sheet has no column "{lacking}". Pass {column_from(lacking)} to name it.'
        )
    lacks_opponent = is_absent(frame, "opponent") & is_absent(frame, "opponent_score")
    is_one_player = lacks_opponent & ("game" in frame)
    if "reader_doubt" in frame:
        # Tournament software always names an opponent, unless the line is refused.
        is_one_player &= ~checks.refused

    written = {side: _text(frame, side) for side in SIDES}
    named = {side: tournament.named(written[side]) for side in SIDES}
    for side in SIDES:
        is_error = to_mask(pc.equal(named[side], "")) & to_mask(pc.not_equal(written[side], ""))
        why = " is a formula's error, and no name"
        checks.refuse(is_error, "missing_value", side, written[side], why)
    winners = tournament.named(_text(frame, "winner"))
    players, opponents = named.values()
    players = pc.if_else(is_absent(frame, "player"), winners, players)
    players = read_keys(players, "player", checks)
    why = "opponent is empty; for a bye, write Bye"
    checks.refuse(
        to_mask(pc.equal(opponents, "")) & ~is_one_player, "missing_value", "opponent", why
    )
    games = frame_of({"player": players, "opponent": opponents, "winner": winners})
    return games.assign(
        is_one_player=is_one_player,
        player_is_bye=_is_bye(players),
        opponent_is_bye=_is_bye(opponents),
    )


def _dates_of_files(files: pa.Array) -> pa.Array:
    """Each file's name without its folder and ending, if that is a date, or else empty text."""
    paths, codes = factorize(files)
    stems = [PurePath(path).stem for path in paths.to_pylist()]
    return pa.array([stem if names_a_date(stem) else "" for stem in stems], pa.string()).take(codes)


def _read_places(frame: pd.DataFrame, tournament: Tournament) -> dict[str, Values]:
    """Give `tournament`, `date`, `division`, `round` and `round_number`.

    A workbook's tab may stand in for a missing date, round or division, and a file's name for the
    date. With --tournament, a name such as `round3.csv` may stand in for the round, and dates tell
    nothing apart.
    """
    files = to_arrow(frame["file"])
    divisions = _text(frame, "division")
    rounds = _text(frame, "round")
    dates = without_times(_text(frame, "date")) if "date" in frame else _text(frame, "date")
    if "sheet" in frame and len(frame):
        # A batch is from one tab, whose name is also at the end of `file`.
        tab = frame["sheet"].iloc[0]
        files = pc.utf8_slice_codeunits(files, 0, -len(SHEET_MARK + tab))
        may_be_round = not round_numbers(pa.array([tab])).isna()[0]
        may_be_division = not may_be_round or tab.isdecimal()
        if names_a_date(tab):
            dates = pc.if_else(is_absent(frame, "date"), tab, dates)
        elif may_be_round and is_absent(frame, "round").all():
            rounds = pa.repeat(tab, len(frame))
        elif may_be_division and is_absent(frame, "division").all():
            divisions = pa.repeat(tab, len(frame))
    elif tournament.name:
        found = pc.extract_regex(cells_in_ascii(files), _ROUND_IN_FILE_NAME)
        rounds_of_files = pc.struct_field(found, 0).fill_null("")
        rounds = pc.if_else(is_absent(frame, "round"), rounds_of_files, rounds)

    if not tournament.name and "sheet" not in frame:
        dates = pc.if_else(is_absent(frame, "date"), _dates_of_files(files), dates)

    if tournament.name:
        events = pa.repeat(tournament.name, len(frame))
        dates = pa.repeat("", len(frame))
    else:
        events = _or_else(_text(frame, "tournament"), files)
    return {
        "tournament": events,
        "date": dates,
        "division": divisions,
        "round": rounds,
        "round_number": round_numbers(rounds),
    }


def _refuse_as_when_read(frame: pd.DataFrame, checks: Checks) -> None:
    """Refuse the rows whose scores `read_results` left empty, unless they have been filled in."""
    is_refused = frame["reader_error"].notna() & frame["player_score"].isna()
    why = Whole(as_text(frame["reader_error"]).take)
    checks.refuse(is_refused.to_numpy(), "missing_value", "player_score", why)


def _files_and_lines(frame: pd.DataFrame) -> pd.DataFrame:
    """Give `file` and `line`: in the sheet that a DataFrame was read from, where that is known."""
    if "source_file" not in frame or "source_line" not in frame:
        return frame[["file", "line"]]
    lines = read_numbers(frame["source_line"], NumberFormat("."))
    is_known = lines.readable & frame["source_file"].notna().to_numpy()
    files = pc.if_else(is_known, as_text(frame["source_file"]), as_text(frame["file"]))
    return frame_of({"file": files, "line": np.where(is_known, lines.values, frame["line"])})


def read_sheet(frame: pd.DataFrame, checks: Checks, settings: TournamentSettings) -> pd.DataFrame:
    """Read a batch into sheet rows, as the module describes, and refuse the bad ones in `checks`.

    `frame` has `file`, `line`, perhaps a workbook's `sheet`, and whichever of the columns that
    `sheets.SHEET` reads are in the input.
    """
    if "reader_error" in frame:
        _refuse_as_when_read(frame, checks)
    games = _read_names(frame, checks, settings.tournament)
    for name, values in read_scores(frame, games, checks, settings).items():
        games[name] = values
    games = with_remarks(games, frame)

    is_same_name = (games["player"] == games["opponent"]).to_numpy(bool)
    is_two_byes = (games["player_is_bye"] & games["opponent_is_bye"]).to_numpy()
    on_both_sides = ('"', games["player"], '" is on both sides')
    checks.refuse(is_same_name | is_two_byes, "pairing_mismatch", "opponent", *on_both_sides)

    game_names = _text(frame, "game")
    lacks_game = games["is_one_player"].to_numpy() & to_mask(pc.equal(game_names, ""))
    why = "game is empty; it must say which game the score is from"
    checks.refuse(lacks_game, "missing_value", "game", why)

    places = frame_of({"game": game_names, **_read_places(frame, settings.tournament)})
    return games.join(places).join(_files_and_lines(frame)).join(frame.filter(READER_COLUMNS))


def numbered_games(games: pd.DataFrame) -> pd.DataFrame:
    """Add `game_id` to sheet rows, and put FILE:LINE in an empty `game`.

    The id is the position of the game's first row.
    """
    ids = pd.Series(np.arange(len(games)), games.index)
    if games["is_one_player"].any():
        player_games = games[games["is_one_player"] & (games["game"] != "").astype(bool)]
        keys = [column for _, column in player_games.filter(GAME_KEYS).items()]
        ids[player_games.index] = ids[player_games.index].groupby(keys).transform("first")
    where = join_texts(to_arrow(games["file"]), ":", as_text(games["line"]))
    return games.assign(game_id=ids, game=as_column(_or_else(to_arrow(games["game"]), where)))
