"""Reads the rows of a result sheet, and turns them into an event's seats and doubts.

A row is usually one whole game. In a sheet that has `game` and no `opponent`, a row is one player
of a game. `read_sheet` checks each row alone, and gives a frame of sheet rows:

    player, opponent, winner        The names, after the names file; empty if not given
    player_score, opponent_score    0 in a refused row
    player_is_bye, opponent_is_bye  Whether that side is written as a bye
    is_seat                         The row is one player of a game
    is_pending                      Neither score is filled in
    game                            The game's name, or empty
    tournament, division, round, round_number
                                    As in `seats.py`
    event_key                       The tournament and the division together
    file, line                      Where the row is
    the READER_COLUMNS              Only from tournament software

`sheets.py` then compares the rows with each other. "Decided rows" also have:

    result                          WIN, LOSS or TIE for `player`; NA if the game has none
    spread                          The player's score minus the opponent's
    refused, error_code, error_message
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, Values, factorize, to_arrow, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of, taken, to_records
from pipeline.columns.keys import counting_keys, read_keys
from pipeline.columns.numbers import Numbers, whole_numbers
from pipeline.columns.text import as_text, join_texts, matches
from pipeline.engine.job import Settings
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.rules import LARGEST_SCORE, LOSS, TIE, WIN
from pipeline.games.scrabble.tournament.director import Tournament, round_numbers
from pipeline.games.scrabble.tournament.doubts import Doubt, DoubtKind, doubt_in, lines_of
from pipeline.games.scrabble.tournament.event import Event
from pipeline.games.scrabble.tournament.settings import TournamentSettings
from pipeline.option_names import column_from
from pipeline.summary.model import Row
from pipeline.tables.reading.inputs import SHEET_MARK

BYE_FORMS = (
    r"(?i)^[\pP\s]*(bye|forfeit(ed)?|walk ?over|w/o|no[ -]?show|absent|none|n/a|exempt|freilos)"
    r"([\pP\s]+(\d+|\pL|win|loss)|\d+)?[\pP\s]*$|^[-–—]+$"
)
_TIES = ["tie", "tied", "draw", "drawn"]
# What only the files of tournament software say of a game.
READER_COLUMNS = {
    "event_name": pa.string(),
    "player_penalty": pa.int64(),
    "opponent_penalty": pa.int64(),
    "spread_cap": pa.int64(),
    # WIN, LOSS or TIE, for a bye whose spread does not tell.
    "stated_result": pa.int64(),
    "reader_doubt": pa.string(),
}
SIDES = ("player", "opponent")
_OPPONENTS_RESULT = {WIN: LOSS, LOSS: WIN, TIE: TIE}
# The columns that both seats of a game take from its row.
_OF_GAME = ["game", "tournament", "division", "round", "round_number", "file", "line", "refused"]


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


def _is_absent(frame: pd.DataFrame, name: str) -> Mask:
    """Mark the rows of files that lack the column. Only they have nulls in it."""
    return frame[name].isna().to_numpy() if name in frame else np.ones(len(frame), bool)


def _is_bye(names: pa.Array) -> Mask:
    spellings, codes = factorize(names)
    return matches(spellings, BYE_FORMS).take(codes)


def _scores(
    column: Values, name: str, may_lack: Mask, checks: Checks, settings: Settings
) -> Numbers:
    """Read a column of scores, and refuse an empty one except in the rows that `may_lack` it."""
    limits = (-LARGEST_SCORE, LARGEST_SCORE)
    scores = whole_numbers(column, name, checks, settings.number_format, *limits, optional=True)
    why = f"{name} is empty, so the game has no result yet"
    checks.refuse(scores.missing & ~may_lack, "missing_value", name, why)
    return scores


def _read_names(frame: pd.DataFrame, checks: Checks, tournament: Tournament) -> pd.DataFrame:
    """Give `player`, `opponent`, `winner`, `is_seat`, `player_is_bye` and `opponent_is_bye`."""
    if ("opponent" in frame) != ("opponent_score" in frame):
        lacking = "opponent_score" if "opponent" in frame else "opponent"
        raise ScorepipeError(
            f'The sheet has no column "{lacking}". Pass {column_from(lacking)} to name it.'
        )
    lacks_opponent = _is_absent(frame, "opponent") & _is_absent(frame, "opponent_score")
    is_seat = lacks_opponent & ("game" in frame)
    if "reader_doubt" in frame:
        # Tournament software always names an opponent, unless the line is refused.
        is_seat &= ~checks.refused

    winners = tournament.named(_text(frame, "winner"))
    players = tournament.named(_text(frame, "player"))
    players = pc.if_else(_is_absent(frame, "player"), winners, players)
    players = read_keys(players, "player", checks)
    opponents = tournament.named(_text(frame, "opponent"))
    why = "opponent is empty; for a bye, write Bye"
    checks.refuse(to_mask(pc.equal(opponents, "")) & ~is_seat, "missing_value", "opponent", why)
    games = frame_of({"player": players, "opponent": opponents, "winner": winners})
    return games.assign(
        is_seat=is_seat, player_is_bye=_is_bye(players), opponent_is_bye=_is_bye(opponents)
    )


def _read_scores(
    frame: pd.DataFrame, names: pd.DataFrame, checks: Checks, settings: Settings
) -> dict[str, Values]:
    """Give `player_score`, `opponent_score` and `is_pending`, for the rows of `_read_names`.

    A sheet may have the winner's and the loser's score instead. Where the opponent is the winner,
    those two are swapped.
    """
    is_seat = names["is_seat"].to_numpy()
    is_by_winner = _is_absent(frame, "player_score") & ("winner_score" in frame)
    swapped = is_by_winner & (names["winner"] == names["opponent"]).to_numpy(bool) & ~is_seat

    first_cells = frame.get("player_score", frame.get("winner_score"))
    if is_by_winner.any() and not is_by_winner.all():
        first_cells = pc.if_else(is_by_winner, as_text(frame["winner_score"]), as_text(first_cells))
    elif is_by_winner.any():
        first_cells = frame["winner_score"]
    second_cells = frame.get("opponent_score", pa.nulls(len(frame), pa.string()))

    # A bye needs no score.
    player_is_bye = names["player_is_bye"].to_numpy()
    opponent_is_bye = names["opponent_is_bye"].to_numpy()
    may_lack_first = np.where(swapped, opponent_is_bye, player_is_bye)
    may_lack_second = np.where(swapped, player_is_bye, opponent_is_bye) | is_seat
    first = _scores(first_cells, "player_score", may_lack_first, checks, settings)
    second = _scores(second_cells, "opponent_score", may_lack_second, checks, settings)

    player_scores = np.where(swapped, second.values, first.values)
    opponent_scores = np.where(swapped, first.values, second.values)
    player_scores[checks.refused] = 0
    opponent_scores[checks.refused] = 0
    return {
        "player_score": player_scores,
        "opponent_score": opponent_scores,
        "is_pending": first.missing & second.missing,
    }


def _read_places(frame: pd.DataFrame, tournament: Tournament) -> dict[str, Values]:
    """Give `tournament`, `division`, `round`, `round_number` and `event_key`.

    A workbook's tab may stand in for a missing round or division. With --tournament, a file's name
    such as `round3.csv` may stand in for the round.
    """
    files = to_arrow(frame["file"])
    divisions = _text(frame, "division")
    rounds = _text(frame, "round")
    if "sheet" in frame and len(frame):
        # A batch is from one tab, whose name is also at the end of `file`.
        tab = frame["sheet"].iloc[0]
        files = pc.utf8_slice_codeunits(files, 0, -len(SHEET_MARK + tab))
        may_be_round = not round_numbers(pa.array([tab])).isna()[0]
        may_be_division = not may_be_round or tab.isdecimal()
        if may_be_round and _is_absent(frame, "round").all():
            rounds = pa.repeat(tab, len(frame))
        elif may_be_division and _is_absent(frame, "division").all():
            divisions = pa.repeat(tab, len(frame))
    elif tournament.name:
        found = pc.extract_regex(files, r"(?i)(?:\b|_)(?:round|rd|r)[ _-]?(?P<n>\d+)\.[^/]*$")
        rounds_of_files = pc.struct_field(found, 0).fill_null("")
        rounds = pc.if_else(_is_absent(frame, "round"), rounds_of_files, rounds)

    if tournament.name:
        events = pa.repeat(tournament.name, len(frame))
    else:
        events = _or_else(_text(frame, "tournament"), files)
    return {
        "tournament": events,
        "division": divisions,
        "round": rounds,
        "round_number": round_numbers(rounds),
        "event_key": join_texts(events, divisions, separator="\x1f"),
    }


def read_sheet(frame: pd.DataFrame, checks: Checks, settings: TournamentSettings) -> pd.DataFrame:
    """Read a batch into sheet rows, as the module describes, and refuse the bad ones in `checks`.

    `frame` has `file`, `line`, perhaps a workbook's `sheet`, and whichever of the columns that
    `sheets.SHEET` reads are in the input.
    """
    games = _read_names(frame, checks, settings.tournament)
    for name, values in _read_scores(frame, games, checks, settings).items():
        games[name] = values

    is_same_name = (games["player"] == games["opponent"]).to_numpy(bool)
    is_two_byes = (games["player_is_bye"] & games["opponent_is_bye"]).to_numpy()
    on_both_sides = ('"', games["player"], '" is on both sides')
    checks.refuse(is_same_name | is_two_byes, "pairing_mismatch", "opponent", *on_both_sides)

    game_names = _text(frame, "game")
    lacks_game = games["is_seat"].to_numpy() & to_mask(pc.equal(game_names, ""))
    why = "game is empty; it must say which game the score is from"
    checks.refuse(lacks_game, "missing_value", "game", why)

    places = frame_of({"game": game_names, **_read_places(frame, settings.tournament)})
    further = frame.filter(["file", "line", *READER_COLUMNS])
    return games.join(places).join(further)


def numbered_games(games: pd.DataFrame) -> pd.DataFrame:
    """Add `game_id` to sheet rows, and put FILE:LINE in an empty `game`.

    The id is the position of the game's first row.
    """
    ids = pd.Series(np.arange(len(games)), games.index)
    if games["is_seat"].any():
        seats = games[games["is_seat"] & (games["game"] != "").astype(bool)]
        keys = [seats[name] for name in ("tournament", "division", "round", "game")]
        ids[seats.index] = ids[seats.index].groupby(keys).transform("first")
    where = join_texts(to_arrow(games["file"]), ":", as_text(games["line"]))
    return games.assign(game_id=ids, game=as_column(_or_else(to_arrow(games["game"]), where)))


def sheet_seats(games: pd.DataFrame) -> pd.DataFrame:
    """Turn decided rows that have a `game_id` into seats, as `seats.py` describes.

    A row gives its player's seat and then its opponent's. One that `is_seat` gives only the first.
    """
    count = len(games)
    each_row_twice = np.arange(count).repeat(2)
    seats = taken(games.filter([*_OF_GAME, "game_id", "spread_cap", "event_name"]), each_row_twice)
    names = pa.concat_arrays([to_arrow(games["player"]), to_arrow(games["opponent"])])
    side_by_side = interleaved(np.arange(count), np.arange(count, 2 * count))
    seats["player"] = as_column(names.take(side_by_side))

    results = games["result"].to_numpy("int64", na_value=TIE)
    opposites = np.array([_OPPONENTS_RESULT[result] for result in range(len(_OPPONENTS_RESULT))])
    spreads = games["spread"].to_numpy("int64", na_value=0)
    seats = seats.assign(
        total=interleaved(games["player_score"], games["opponent_score"]),
        is_bye=interleaved(games["player_is_bye"], games["opponent_is_bye"]),
        result=interleaved(results, opposites.take(results)),
        spread=interleaved(spreads, -spreads),
        is_void=(games["result"].isna() & ~games["refused"]).to_numpy().repeat(2),
        ended=True,
    )
    if "player_penalty" in games:
        seats["penalty"] = interleaved(
            games["player_penalty"].to_numpy("int64", na_value=0),
            games["opponent_penalty"].to_numpy("int64", na_value=0),
        )
    if not games["is_seat"].any():
        return seats
    is_no_side = interleaved(np.zeros(count, bool), games["is_seat"])
    return seats[~is_no_side].sort_values("game_id", kind="stable")


def _error_sentence(row: Row) -> str:
    """A row's error as a sentence that says where it is."""
    message = row["error_message"]
    if message.startswith("lines "):
        return f"{message.capitalize()}."
    return f"On {lines_of([row])}, {message}."


def row_doubts(games: pd.DataFrame) -> Iterator[Doubt]:
    """The doubts that a single row shows, from decided rows that have a `game_id`."""
    yield from _unknown_winners(games)
    yield from _errors_and_unplayed_games(games)
    if "reader_doubt" in games:
        for row in to_records(games[games["reader_doubt"].notna()]):
            message = f"{row['reader_doubt']}. Check it in the program that wrote it."
            yield doubt_in([row], DoubtKind.unclear_file, message)


def _unknown_winners(games: pd.DataFrame) -> Iterator[Doubt]:
    """Find winners who are neither player. Where the scores are equal, `tie` or `draw` is fine."""
    winners = games["winner"]
    is_stranger = (winners != "") & (winners != games["player"]) & (winners != games["opponent"])
    suspects = games[is_stranger.astype(bool) & ~games["refused"] & ~games["is_seat"]]
    is_tie = suspects["player_score"] == suspects["opponent_score"]
    says_tie = suspects["winner"].str.lower().isin(_TIES)
    for row in to_records(suspects[~(is_tie & says_tie)]):
        message = (
            f'The winner "{row["winner"]}" is neither {row["player"]} nor {row["opponent"]}. '
            "The game counts by its scores; mend the name."
        )
        yield doubt_in([row], DoubtKind.unknown_winner, message)


def _errors_and_unplayed_games(games: pd.DataFrame) -> Iterator[Doubt]:
    """Find refused rows, winners with the lower score, and games of 0 to 0 in a past round."""
    is_unplayed = games["result"].isna() & ~games["refused"] & ~games["is_seat"]
    is_unplayed &= ~games["player_is_bye"] & ~games["opponent_is_bye"]
    # `doubts.py` reports a double booking, once for all its rows.
    has_error = games["error_message"].notna() & ~games["error_code"].isin(["double_booked"])
    rows = games[is_unplayed | has_error]

    # A pairing that is typed ahead of its result is no mistake, until a later round has results.
    is_waiting = is_unplayed[rows.index] | (rows["is_pending"] & rows["refused"])
    if is_waiting.any():
        latest_rounds = games[games["result"].notna()].groupby("event_key")["round_number"].max()
        is_past = rows["round_number"] < latest_rounds.reindex(rows["event_key"]).array
        is_waiting &= ~is_past.fillna(False) & ~rows["error_code"].isin(["pairing_mismatch"])

    for row in to_records(rows[~is_waiting]):
        if row["error_message"] is None:
            seen = f"The game on {lines_of([row])} is 0 to 0, though later rounds have results."
            advice = "Type its scores, or give a ruling."
            yield doubt_in([row], DoubtKind.uncounted_game, f"{seen} {advice}")
        elif row["refused"]:
            advice = "The game counts for nobody until the row is mended, or has a ruling."
            yield doubt_in([row], DoubtKind.uncounted_game, f"{_error_sentence(row)} {advice}")
        elif row["error_code"] == "winner_mismatch":
            advice = "The game counts by its scores; mend them, or give a ruling."
            yield doubt_in([row], DoubtKind.winner_mismatch, f"{_error_sentence(row)} {advice}")


def sheet_event(games: pd.DataFrame, tournament: Tournament) -> Event:
    """Make the event of a whole sheet, from its decided rows."""
    games = numbered_games(games)
    if len(games) > 1 and games["is_seat"].all() and games["game_id"].is_unique:
        raise ScorepipeError(
            'The sheet has no column "opponent", and no game has two rows. '
            f"Pass {column_from('opponent')} and {column_from('opponent_score')}."
        )
    return Event(sheet_seats(games), tournament, row_doubts(games), scores_are_typed=True)
