"""The files of tournament software, tsh's `.t` and `.tou`, as tables of one row for each game.

Such a file has a line for each player, so each game is written twice.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pipeline.batch import Batch
from pipeline.columns.checks import RowError
from pipeline.engine.side_files import whole_text
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.director import BYE
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import Load, OwnFormat, ReadOptions
from pipeline.wording import clipped, visible

NO_OPPONENT = 0
# What a .tou file adds to a score.
_WON, _TIED = 2000, 1000
# A score may be negative, so a marked one may be this far below its mark.
_LOWEST_SCORE = -100

_NUMBER = re.compile(r"-?[0-9]{1,9}")
_SCHEMA = pa.schema(
    {
        "tournament": pa.string(),
        "division": pa.string(),
        "round": pa.int64(),
        "game": pa.string(),
        "player": pa.string(),
        "player_score": pa.int64(),
        "opponent": pa.string(),
        "opponent_score": pa.int64(),
        "winner": pa.string(),
    }
)


class Entrant(NamedTuple):
    """One player's line. Opponents are places in the division, from 1."""

    line: int
    name: str = ""
    opponents: Sequence[int] = ()
    scores: Sequence[int] = ()
    unreadable: str = ""


class Game(NamedTuple):
    line: int
    round: int | None
    player: str | None
    opponent: str | None = None
    player_score: int | None = None
    opponent_score: int | None = None
    winner: str | None = None
    code: str = ""
    message: str = ""


# Gives a paired game its scores, from both as written; the second is None for a bye.
Scoring = Callable[[Game, int, int | None], Game]


def _disputed(game: Game, why: str) -> Game:
    return game._replace(code="pairing_mismatch", message=clipped(visible(why), 300))


def by_scores(game: Game, own: int, other: int | None) -> Game:
    """tsh writes scores as they are, and a bye as its spread."""
    return game._replace(player_score=own, opponent_score=other or 0)


def _bye_spread(marked: int) -> int:
    if marked >= _WON:
        return marked - _WON
    if marked >= _TIED:
        return 0
    return -abs(marked)


def by_tou_marks(game: Game, own: int, other: int | None) -> Game:
    """A .tou file adds 2000 to a winner's score, and 1000 to both in a tie."""
    if other is None:
        return by_scores(game, _bye_spread(own), None)
    if own == other and _TIED + _LOWEST_SCORE <= own < _WON:
        return by_scores(game, own - _TIED, other - _TIED)
    if own >= _WON + _LOWEST_SCORE and other < _TIED:
        return by_scores(game, own - _WON, other)._replace(winner=game.player)
    if other >= _WON + _LOWEST_SCORE and own < _TIED:
        return by_scores(game, own, other - _WON)._replace(winner=game.opponent)
    return _disputed(game, f"the scores {own} and {other} mark neither one winner nor a tie")


def _game(entrants: Sequence[Entrant], place: int, turn: int, scoring: Scoring) -> Game | None:
    """The game that one score stands for.

    None if it is no game, or the opponent's line gives it.
    """
    entrant = entrants[place - 1]
    score, across = entrant.scores[turn], entrant.opponents[turn]
    game = Game(entrant.line, turn + 1, entrant.name)
    if across == NO_OPPONENT:
        return scoring(game._replace(opponent=BYE), score, None) if score else None
    if across == place or not 0 < across <= len(entrants):
        return _disputed(game, f"the opponent in round {turn + 1} is no other player's number")
    other = entrants[across - 1]
    game = game._replace(opponent=other.name or None)
    if other.unreadable:
        return _disputed(game, f"the opponent's line, {other.line}, cannot be read")
    if list(other.opponents[turn : turn + 1]) != [place]:
        why = (
            f"{entrant.name} meets {other.name} in round {turn + 1}, but line {other.line} differs"
        )
        return _disputed(game, why)
    if turn >= len(other.scores):
        return _disputed(game, f"{other.name} has no score for round {turn + 1}")
    return scoring(game, score, other.scores[turn]) if place < across else None


def paired(entrants: Sequence[Entrant], scoring: Scoring) -> Iterator[Game]:
    """A refused game for each unreadable line, and then the games, round by round."""
    for entrant in entrants:
        if why := entrant.unreadable:
            yield Game(entrant.line, None, entrant.name or None, code="malformed_row", message=why)
    scores = (
        (turn, place)
        for place, entrant in enumerate(entrants, 1)
        for turn in range(len(entrant.scores))
    )
    yield from filter(
        None, (_game(entrants, place, turn, scoring) for turn, place in sorted(scores))
    )


def _name_and_numbers(text: str) -> tuple[str, list[int]]:
    words, numbers = text.split(), []
    while words and _NUMBER.fullmatch(words[-1]):
        numbers.append(int(words.pop()))
    return " ".join(words), numbers[::-1]


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return ((number, line.strip()) for number, line in lines if line.strip("\x1a \t"))


def _tsh_entrant(number: int, line: str) -> Entrant:
    pairings, semicolon, rest = line.partition(";")
    name, numbers = _name_and_numbers(pairings)
    unread, scores = _name_and_numbers(rest.partition(";")[0])
    if not (name and numbers and semicolon) or unread or re.search(r"\s[0-9]{3,}\s", name):
        why = "the line must be a name, a rating and opponents, then ; and the scores"
        return Entrant(number, unreadable=why)
    if len(scores) >= len(numbers):
        return Entrant(number, name, unreadable="the line has more scores than opponents")
    return Entrant(number, name, numbers[1:], scores)


def _tsh_games(text: str, name: str, notices: list[str]) -> Iterator[tuple[str, str, Game]]:
    lines = (line for line in _numbered_lines(text) if not line[1].startswith("#"))
    entrants = [_tsh_entrant(*line) for line in lines]
    if entrants and not any(entrant.name for entrant in entrants):
        raise ScorepipeError(f"{name} is no tsh file: {entrants[0].unreadable}.")
    path = PurePath(name)
    division = path.name[: path.name.lower().rindex(".t")]
    # The divisions of one event share a folder.
    return ((path.parent.as_posix(), division, game) for game in paired(entrants, by_scores))


def _tou_entrant(number: int, line: str, place: int) -> Entrant:
    name, numbers = _name_and_numbers(line.replace("+", " "))
    if not name or len(numbers) % 2 or re.search(r"\s[0-9]{3,}(\s|$)", name):
        why = "the line must be a name, and then a score and an opponent for each round"
        return Entrant(number, unreadable=why)
    opponents = [NO_OPPONENT if other == place else other or -1 for other in numbers[1::2]]
    return Entrant(number, name, opponents, numbers[::2])


def _tou_games(text: str, name: str, notices: list[str]) -> Iterator[tuple[str, str, Game]]:
    lines = _numbered_lines(text)
    if not next(lines, (0, ""))[1].startswith("*M"):
        raise ScorepipeError(f"{name} is no .tou file: its first line must start with *M.")
    divisions: list[tuple[str, list[Entrant]]] = [("", [])]
    for number, line in lines:
        if line.upper().startswith("*** END OF FILE"):
            break
        if line.startswith("*"):
            divisions.append((line[1:].strip(), []))
        elif line != "0":
            entrants = divisions[-1][1]
            entrants.append(_tou_entrant(number, line, len(entrants) + 1))
    else:
        notices.append(f"{name} has no *** END OF FILE *** line, so it may be cut short.")
    if extra := next(lines, None):
        notices.append(f"{name} goes on after its end, at line {extra[0]:,}; that was not read.")
    for division, entrants in divisions:
        yield from ((name, division, game) for game in paired(entrants, by_tou_marks))


class _GamesFile:
    schema = _SCHEMA

    def __init__(self, name: str, games: list[tuple[str, str, Game]]) -> None:
        self._name, self._games = name, games

    def loads(self) -> Iterator[tuple[Load, float]]:
        yield self._batch, 1.0

    def _batch(self) -> Batch:
        rows = [
            game._asdict() | {"tournament": event, "division": division, "game": self._id(game)}
            for event, division, game in self._games
        ]
        errors = []
        for code in ("malformed_row", "pairing_mismatch"):
            if places := [place for place, row in enumerate(rows) if row["code"] == code]:
                messages = pa.array([rows[place]["message"] for place in places])
                errors.append(RowError(np.array(places), code, None, messages))
        lines = np.array([row["line"] for row in rows], np.int64)
        return Batch(pa.Table.from_pylist(rows, _SCHEMA), lines=lines, errors=errors)

    def _id(self, game: Game) -> str:
        return f"{self._name}:{game.line}" + (f"#{game.round}" if game.round else "")


def _opener(read: Callable[[str, str, list[str]], Iterator[tuple[str, str, Game]]]) -> OwnFormat:
    def open_games(location: Location, options: ReadOptions, notices: list[str]) -> _GamesFile:
        text = whole_text(location, options.encoding, notices)
        return _GamesFile(location.name, list(read(text, location.name, notices)))

    return open_games


SOFTWARE_FORMATS = {".t": _opener(_tsh_games), ".tou": _opener(_tou_games)}
