"""The files of tournament software, tsh's `.t` and `.tou`, as tables of one row for each game."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePath

import numpy as np
import pyarrow as pa

from pipeline.batch import Batch
from pipeline.columns.checks import Fault
from pipeline.engine.side_files import whole_text
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.sheets.pairing import (
    NO_OPPONENT,
    Entrant,
    Game,
    by_scores,
    by_tou_marks,
    paired,
)
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import Load, OwnFormat, ReadOptions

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
        faults = []
        for code in ("malformed_row", "pairing_mismatch"):
            if places := [place for place, row in enumerate(rows) if row["code"] == code]:
                messages = pa.array([rows[place]["message"] for place in places])
                faults.append(Fault(np.array(places), code, None, messages))
        lines = np.array([row["line"] for row in rows], np.int64)
        return Batch(pa.Table.from_pylist(rows, _SCHEMA), lines=lines, faults=faults)

    def _id(self, game: Game) -> str:
        return f"{self._name}:{game.line}" + (f"#{game.round}" if game.round else "")


def _opener(read: Callable[[str, str, list[str]], Iterator[tuple[str, str, Game]]]) -> OwnFormat:
    def open_games(location: Location, options: ReadOptions, notices: list[str]) -> _GamesFile:
        text = whole_text(location, options.encoding, notices)
        return _GamesFile(location.name, list(read(text, location.name, notices)))

    return open_games


SOFTWARE_FORMATS = {".t": _opener(_tsh_games), ".tou": _opener(_tou_games)}
