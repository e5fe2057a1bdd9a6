"""The rows of a result sheet, each read alone; and the seats and the doubts that they give."""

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
    # A place in RESULTS, for a bye whose spread does not tell.
    "stated_result": pa.int64(),
    "reader_doubt": pa.string(),
}
SIDES = ("player", "opponent")
_OF_GAME = ["game", "tournament", "division", "round", "round_number", "file", "line", "refused"]


def _text(frame: pd.DataFrame, name: str) -> pa.Array:
    return counting_keys(frame[name]) if name in frame else pa.repeat("", len(frame))


def _or_else(texts: pa.Array, others: Values) -> pa.Array:
    is_empty = pc.equal(texts, "")
    return pc.if_else(is_empty, others, texts) if is_empty.true_count else texts


def _is_absent(frame: pd.DataFrame, name: str) -> Mask:
    """The rows of files that lack the column, and so have nulls in it."""
    return frame[name].isna().to_numpy() if name in frame else np.ones(len(frame), bool)


def _is_bye(names: pa.Array) -> Mask:
    spellings, codes = factorize(names)
    return matches(spellings, BYE_FORMS).take(codes)


def _scores(
    column: Values, name: str, may_lack: Mask, checks: Checks, settings: Settings
) -> Numbers:
    limits = (-LARGEST_SCORE, LARGEST_SCORE)
    scores = whole_numbers(column, name, checks, settings.number_format, *limits, optional=True)
    why = f"{name} is empty, so the game has no result yet"
    checks.refuse(scores.missing & ~may_lack, "missing_value", name, why)
    return scores


def _read_sides(frame: pd.DataFrame, checks: Checks, settings: TournamentSettings) -> pd.DataFrame:
    """The names and scores. A row that `is_seat` has one player of a game, and no opponent."""
    if ("opponent" in frame) != ("opponent_score" in frame):
        lacking = "opponent_score" if "opponent" in frame else "opponent"
        raise ScorepipeError(
            f'The sheet has no column "{lacking}". Pass {column_from(lacking)} to name it.'
        )
    named = settings.tournament.named
    is_seat = (
        _is_absent(frame, "opponent") & _is_absent(frame, "opponent_score") & ("game" in frame)
    )
    if "reader_doubt" in frame:
        # Tournament software always names an opponent, unless the line is refused.
        is_seat &= ~checks.refused
    winners = named(_text(frame, "winner"))
    players = named(_text(frame, "player"))
    players = read_keys(pc.if_else(_is_absent(frame, "player"), winners, players), "player", checks)
    opponents = named(_text(frame, "opponent"))
    why = "opponent is empty; for a bye, write Bye"
    checks.refuse(to_mask(pc.equal(opponents, "")) & ~is_seat, "missing_value", "opponent", why)
    games = frame_of({"player": players, "opponent": opponents, "winner": winners})
    games = games.assign(
        is_seat=is_seat, player_is_bye=_is_bye(players), opponent_is_bye=_is_bye(opponents)
    )

    # Under "winner's score", the first score is the opponent's if the opponent won.
    is_winners = _is_absent(frame, "player_score") & ("winner_score" in frame)
    swapped = is_winners & (games["winner"] == games["opponent"]).to_numpy(bool) & ~is_seat
    first = frame.get("player_score", frame.get("winner_score"))
    if is_winners.any() and not is_winners.all():
        first = pc.if_else(is_winners, as_text(frame["winner_score"]), as_text(first))
    elif is_winners.any():
        first = frame["winner_score"]
    second = frame.get("opponent_score", pa.nulls(len(frame), pa.string()))
    byes = [games[f"{side}_is_bye"].to_numpy() for side in SIDES]
    own = _scores(first, "player_score", np.where(swapped, byes[1], byes[0]), checks, settings)
    other = _scores(second, "opponent_score", np.where(swapped, *byes) | is_seat, checks, settings)
    games["player_score"] = np.where(swapped, other.values, own.values) * ~checks.refused
    games["opponent_score"] = np.where(swapped, own.values, other.values) * ~checks.refused
    games["is_pending"] = own.missing & other.missing
    return games


def _read_places(frame: pd.DataFrame, tournament: Tournament) -> dict[str, Values]:
    """Each row's event, division and round. A tab's or a file's name may stand in for one."""
    files, divisions, rounds = (
        to_arrow(frame["file"]),
        _text(frame, "division"),
        _text(frame, "round"),
    )
    if "sheet" in frame and len(frame):
        # A batch is from one tab.
        tab = frame["sheet"].iloc[0]
        files = pc.utf8_slice_codeunits(files, 0, -len(SHEET_MARK + tab))
        lacks_round = _is_absent(frame, "round").all()
        is_numbered = not round_numbers(pa.array([tab])).isna()[0]
        if is_numbered and lacks_round:
            rounds = pa.repeat(tab, len(frame))
        elif _is_absent(frame, "division").all() and (not is_numbered or tab.isdecimal()):
            divisions = pa.repeat(tab, len(frame))
    elif tournament.name:
        numbers = pc.extract_regex(files, r"(?i)(?:\b|_)(?:round|rd|r)[ _-]?(?P<n>\d+)\.[^/]*$")
        rounds = pc.if_else(
            _is_absent(frame, "round"), pc.struct_field(numbers, 0).fill_null(""), rounds
        )
    events = (
        pa.repeat(tournament.name, len(frame))
        if tournament.name
        else _or_else(_text(frame, "tournament"), files)
    )
    return {
        "tournament": events,
        "division": divisions,
        "round": rounds,
        "round_number": round_numbers(rounds),
        "event_key": join_texts(events, divisions, separator="\x1f"),
    }


def read_sheet(frame: pd.DataFrame, checks: Checks, settings: TournamentSettings) -> pd.DataFrame:
    """Who played whom, where and when, and their scores."""
    games = _read_sides(frame, checks, settings)
    meets_self = (games["player"] == games["opponent"]).to_numpy(bool)
    meets_self = meets_self | (games["player_is_bye"] & games["opponent_is_bye"]).to_numpy()
    checks.refuse(
        meets_self, "pairing_mismatch", "opponent", '"', games["player"], '" is on both sides'
    )
    names = _text(frame, "game")
    why = "game is empty; it must say which game the score is from"
    checks.refuse(
        games["is_seat"].to_numpy() & to_mask(pc.equal(names, "")), "missing_value", "game", why
    )
    further = frame.filter(["file", "line", *READER_COLUMNS])
    return games.join(frame_of({"game": names, **_read_places(frame, settings.tournament)})).join(
        further
    )


def numbered_games(games: pd.DataFrame) -> pd.DataFrame:
    """The rows, each with a `game_id`, and with FILE:LINE for a `game` that has no name."""
    ids = pd.Series(np.arange(len(games)), games.index)
    if games["is_seat"].any():
        seats = games[games["is_seat"] & (games["game"] != "").astype(bool)]
        keys = [seats[name] for name in ("tournament", "division", "round", "game")]
        ids[seats.index] = ids[seats.index].groupby(keys).transform("first")
    where = join_texts(to_arrow(games["file"]), ":", as_text(games["line"]))
    return games.assign(game_id=ids, game=as_column(_or_else(to_arrow(games["game"]), where)))


def sheet_seats(games: pd.DataFrame) -> pd.DataFrame:
    """The seats of numbered games that have their `result` and `spread`, side by side."""
    twice = np.arange(len(games)).repeat(2)
    seats = taken(games.filter([*_OF_GAME, "game_id", "spread_cap", "event_name"]), twice)
    side_by_side = np.arange(2 * len(games)).reshape(2, -1).T.ravel()
    names = pa.concat_arrays([to_arrow(games[side]) for side in SIDES])
    seats["player"] = as_column(names.take(side_by_side))

    def of_both(own: Values, other: Values) -> Ints:
        return np.column_stack([own, other]).ravel()

    results = games["result"].to_numpy("int64", na_value=TIE)
    spreads = games["spread"].to_numpy("int64", na_value=0)
    seats = seats.assign(
        total=of_both(games["player_score"], games["opponent_score"]),
        is_bye=of_both(games["player_is_bye"], games["opponent_is_bye"]),
        result=of_both(results, np.array([LOSS, WIN, TIE]).take(results)),
        spread=of_both(spreads, -spreads),
        is_void=(games["result"].isna() & ~games["refused"]).to_numpy().repeat(2),
        ended=True,
    )
    if "player_penalty" in games:
        seats["penalty"] = of_both(
            *(games[f"{side}_penalty"].to_numpy("int64", na_value=0) for side in SIDES)
        )
    if not games["is_seat"].any():
        return seats
    seats = seats[~of_both(np.zeros(len(games), bool), games["is_seat"])]
    return seats.sort_values("game_id", kind="stable")


def _told(row: Row) -> str:
    """A row's error as a sentence that says where it is."""
    message = row["error_message"]
    if message.startswith("lines "):
        return f"{message.capitalize()}."
    return f"On {lines_of([row])}, {message}."


def row_doubts(games: pd.DataFrame) -> Iterator[Doubt]:
    """The doubts that one row of numbered games shows, given its error columns."""
    winners = games["winner"]
    is_tie = (games["player_score"] == games["opponent_score"]) & ~games["is_seat"]
    is_stranger = (winners != "") & (winners != games["player"]) & (winners != games["opponent"])
    is_stranger = is_stranger.astype(bool) & ~games["refused"] & ~games["is_seat"]
    is_stranger &= ~(
        is_tie & winners[is_stranger].str.lower().isin(_TIES).reindex(games.index, fill_value=False)
    )
    for row in to_records(games[is_stranger]):
        seen = f'The winner "{row["winner"]}" is neither {row["player"]} nor {row["opponent"]}'
        yield doubt_in(
            [row],
            DoubtKind.unknown_winner,
            f"{seen}. The game counts by its scores; mend the name.",
        )

    is_unplayed = games["result"].isna() & ~games["refused"] & ~games["is_seat"]
    is_unplayed &= ~games["player_is_bye"] & ~games["opponent_is_bye"]
    has_error = games["error_message"].notna() & ~games["error_code"].isin(["double_booked"])
    rows = games[is_unplayed | has_error]
    # Pairings that are typed ahead of their results are no mistake.
    is_waiting = is_unplayed[rows.index] | rows["is_pending"] & rows["refused"]
    if is_waiting.any():
        latest = games[games["result"].notna()].groupby("event_key")["round_number"].max()
        is_past = rows["round_number"] < latest.reindex(rows["event_key"]).array
        is_waiting &= ~is_past.fillna(False) & ~rows["error_code"].isin(["pairing_mismatch"])
    for row in to_records(rows[~is_waiting]):
        if row["error_message"] is None:
            seen = f"The game on {lines_of([row])} is 0 to 0, though later rounds have results."
            yield doubt_in(
                [row], DoubtKind.uncounted_game, f"{seen} Type its scores, or give a ruling."
            )
        elif row["refused"]:
            advice = "The game counts for nobody until the row is mended, or has a ruling."
            yield doubt_in([row], DoubtKind.uncounted_game, f"{_told(row)} {advice}")
        elif row["error_code"] == "winner_mismatch":
            advice = "The game counts by its scores; mend them, or give a ruling."
            yield doubt_in([row], DoubtKind.winner_mismatch, f"{_told(row)} {advice}")

    if "reader_doubt" in games:
        for row in to_records(games[games["reader_doubt"].notna()]):
            yield doubt_in(
                [row],
                DoubtKind.unclear_file,
                f"{row['reader_doubt']}. Check it in the program that wrote it.",
            )


def sheet_event(games: pd.DataFrame, tournament: Tournament) -> Event:
    """The event of a sheet's rows, which have their results and their error columns."""
    games = numbered_games(games)
    if len(games) > 1 and games["is_seat"].all() and games["game_id"].is_unique:
        raise ScorepipeError(
            'The sheet has no column "opponent", and no game has two rows. '
            f"Pass {column_from('opponent')} and {column_from('opponent_score')}."
        )
    return Event(sheet_seats(games), tournament, row_doubts(games), scores_are_typed=True)
