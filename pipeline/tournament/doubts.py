"""What a doubt is: something that may make the standings wrong, and that only a person can settle.

`checks/` finds them. This module has their kinds, their ids, and the table that lists them.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, unique
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import records_by
from pipeline.report.counts import DOUBT_COLUMNS
from pipeline.report.model import Row
from pipeline.wording import in_words

_SCHEMA = pa.schema(
    {
        name: pa.int64() if name == "line" else pa.string()
        for name in (*DOUBT_COLUMNS, "tournament", "round", "night", "id")
    }
)
# No digits, so that a spreadsheet takes no id for a number. No vowels, so that none is a word.
_ID_LETTERS = "bcdfghjkmnpqrstv"
_ID_LENGTH = 12


@unique
class DoubtKind(Enum):
    """Every doubt that standings can have. The name is its code, and the value its meaning."""

    missing_game = "Two or more players lack a round, beside one that they played."
    unclear_bye = "A player alone lacks a round, and may or may not have had a bye."
    wrong_round = "A game is out of place in its round, and fits one that its players lack."
    wrong_date = "A game fits the club night beside it, or the rounds start again on one date."
    crowded_game = "A game has three or more players, where most have two."
    similar_names = "Two names may be one person, since the two never play at once."
    unknown_name = "A name is not on the list of entrants."
    unlikely_score = "A score or a bye's spread is hard to believe."
    double_booked = "A player has two games in one round."
    two_divisions = "A player is in two divisions at once, or strays from their own."
    no_division = "A row has no division, where others of its event have one."
    unknown_winner = "The named winner is neither player."
    winner_mismatch = "The named winner, or the stated result, does not fit the scores."
    open_penalty = "A game has a penalty, which its scores may or may not include."
    unclear_remark = "A result or a status cannot be understood, or a word may mean a pass."
    unread_column = "A column that is not read seems to bear on the standings."
    separate_groups = "Groups of players never meet, and are ranked together."
    knockout = "The standings are not the finishing order of the knockout."
    other_setting = "The recorded scores fit other settings, or too many of them differ."
    reversed_result = "The recomputed scores give a game another result than the recorded ones."
    impossible_bag = "A game shows more of a tile than the set has."
    repeated_play = "A play, or a run of plays, is typed twice."
    repeated_game = "The same players and scores are in two rounds, divisions or events."
    uncounted_game = "A game counts for nobody, as when a row is refused or a player is missing."
    record_mismatch = "A game's record has another winner than the sheet."
    unmatched_record = "A game record fits no row of the sheet."
    ambiguous_record = "A game record fits several rows equally, or shares its row with another."
    hidden_row = "A spreadsheet hides a row, which counts all the same."
    unclear_file = "A file of tournament software does not say all that the standings need."


class Absence(NamedTuple):
    """A numbered round in which a player has no game."""

    event: int
    division: str
    player: str
    round_number: int


class Guess(NamedTuple):
    """The likeliest correction of a mistake: new values for some columns of some player-games.

    The later checks see the player-games as if it were made, so that one mistake gives one doubt.
    The standings never do.
    """

    games: tuple[int, ...]
    values: Mapping[str, object]
    # If given, only this player's player-games of those games change.
    player: str | None = None

    @classmethod
    def deleting(cls, games: Iterable[int]) -> "Guess":
        """The games are left out, since the checks look only at `named` player-games."""
        return cls(tuple(games), {"named": False})


class Doubt(NamedTuple):
    """One doubt, with the player and the place in the input that it is listed under."""

    kind: DoubtKind
    player: str
    message: str
    file: str | None
    line: int | None
    tournament: str
    round: str | None
    night: str | None = None
    # The event whose standings it makes provisional, if any, and the division there.
    event: int | None = None
    division: str = ""
    # Whose record could change: both sides of these games, by `game_id`, and these players.
    games: tuple[int, ...] = ()
    players: tuple[str, ...] = ()
    # Further players whose record could change, each after their `event`. Its id leaves them out.
    marks: tuple[tuple[int, str], ...] = ()
    # What it rests on, beside its games and players. If any of that changes, so does its id.
    facts: tuple[str, ...] = ()
    guess: Guess | None = None
    # The absences that it accounts for, which then get no doubt, notice or bye of their own.
    explains: tuple[Absence, ...] = ()


def lines_of(rows: Sequence[Row]) -> str:
    """Say where these rows are: "lines 2 and 5", "a.csv:2 and b.csv:5", or else "game 7"."""
    if rows[0].get("line") is None:
        games = list(dict.fromkeys(str(row["game"]) for row in rows))
        noun = "games" if len(games) > 1 else "game"
        return f"{noun} {in_words(games)}"
    places = list(dict.fromkeys((row["file"], row["line"]) for row in rows))
    if len({file for file, _ in places}) > 1:
        return in_words([f"{file}:{line}" for file, line in places])
    noun = "lines" if len(places) > 1 else "line"
    return f"{noun} {in_words([str(line) for _, line in places])}"


def doubt_in(rows: Sequence[Row], kind: DoubtKind, message: str) -> Doubt:
    """A doubt about the games of these rows or player-games. It is listed at the first."""
    first = rows[0]
    return Doubt(
        kind,
        first["player"],
        message,
        first.get("file"),
        first.get("line"),
        first["tournament"],
        first.get("round") or None,
        first.get("night") or None,
        first["event"],
        first["division"],
        tuple(dict.fromkeys(row["game_id"] for row in rows)),
    )


def marks_of(player_games: pd.DataFrame, games: Iterable[int]) -> tuple[tuple[int, str], ...]:
    """The `marks` of the players of these games."""
    players = player_games.loc[
        player_games["game_id"].isin(games), ["event", "player"]
    ].drop_duplicates()
    return tuple(players.itertuples(index=False, name=None))


def occasion_of(row: Row) -> str:
    """A fact that tells a row's event from the others of a season, and that survives a renaming."""
    return row.get("night") or row.get("date") or str(row["event"])


def doubt_ids(doubts: Sequence[Doubt], player_games: pd.DataFrame) -> list[str]:
    """Make each doubt's id, by which it is accepted, from the decided player-games.

    The id is a hash of what the doubt is about: its kind, its facts, its players, and the round,
    division, names and scores of its games. Files and lines have no part in it, since rows move.
    """
    games = [game for doubt in doubts for game in doubt.games]
    columns = ["game_id", "division", "round", "player", "total"]
    contents = {}
    for sides in records_by(
        player_games[player_games["game_id"].isin(games)].filter(columns), ["game_id"]
    ):
        first = sides[0]
        scores = sorted((side["player"], int(side["total"])) for side in sides)
        contents[first["game_id"]] = json.dumps([first["division"], first.get("round"), scores])
    ids = []
    for doubt in doubts:
        its_games = sorted(contents[game] for game in doubt.games)
        about = json.dumps([doubt.kind.name, doubt.facts, sorted(doubt.players), its_games])
        digits = hashlib.sha256(about.encode()).hexdigest()[:_ID_LENGTH]
        ids.append("".join(_ID_LETTERS[int(digit, 16)] for digit in digits))
    return ids


def doubts_table(doubts: Sequence[Doubt], player_games: pd.DataFrame) -> pa.Table:
    """The table that --doubts writes, and --accept reads."""
    rows = [
        doubt._asdict() | {"code": doubt.kind.name, "id": its_id}
        for doubt, its_id in zip(doubts, doubt_ids(doubts, player_games), strict=True)
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)
