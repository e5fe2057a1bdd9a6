"""The files of tournament software as tables of one row for each game: tsh's, and `.tou`.

Such a file has a line for each player, so each game is written twice.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pipeline.batch import Batch
from pipeline.columns.checks import RowError
from pipeline.engine.side_files import whole_text
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.games.scrabble.tournament.director import BYE
from pipeline.games.scrabble.tournament.sheet_rows import READER_COLUMNS
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import Load, OwnFormat, ReadOptions
from pipeline.tables.reading.encodings import Encoding
from pipeline.wording import clipped, visible

NO_OPPONENT = 0
# What a .tou file adds to a score.
_WON, _TIED = 2000, 1000
# A score may be negative, so a marked one may be this far below its mark.
_LOWEST_SCORE = -100

# The spread of each bye as Woogles writes it: a bye won, and a forfeit won or lost.
_WOOGLES_BYES = {50: 50, _WON + 150: 50, 100: -50}
_TOU_GAME = re.compile(r" ([ 012])([\d-]\d\d| [\d-]\d|  \d)((?=[ +]) {0,4}\+?\d{1,3})")
_TOU_COLUMNS = re.compile(rf"(?P<name>.{{20}})(?P<games>(?:{_TOU_GAME.pattern})+)")
_TSH_PAIRINGS = re.compile(
    r"(?P<name>.*?\S)\s+[0-9]{1,9}([.+][0-9]+)*(?P<opponents>(\s+-?[0-9]{1,9})*+)\s*"
)
_NO_SCORE = ("00", "9999")
_TSH_SETTING = re.compile(r"(?m)^[ \t]*(?:config\s+|perl\s+\$config(?:'|::))(\w+)\s*=(.*)")
# The settings, beside spread_cap, under which tsh ranks by something else.
_RANKING_SETTINGS = ("standings_spread_cap", "oppless_spread", "spread_bad", "thai_points")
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
    # As they are written. None where a round has no score yet.
    scores: Sequence[str | None] = ()
    # Added to the spread of each round.
    penalties: Sequence[int] = ()
    unreadable: str = ""

    def score(self, turn: int) -> str | None:
        """The score of the round that is counted from 0."""
        return self.scores[turn] if turn < len(self.scores) else None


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
    tournament: str = ""
    division: str = ""
    # The rest are the READER_COLUMNS.
    event_name: str = ""
    player_penalty: int = 0
    opponent_penalty: int = 0
    spread_cap: int | None = None
    stated_result: int | None = None
    reader_doubt: str | None = None


# Gives a paired game its scores, from both as written; the second is None for a bye. A bye that
# counts for nothing is None.
Scoring = Callable[[Game, str, str | None], Game | None]


def _disputed(game: Game, why: str) -> Game:
    return game._replace(code="pairing_mismatch", message=clipped(visible(why), 300))


def by_scores(game: Game, own: str | int, other: str | int | None) -> Game | None:
    """tsh writes scores as they are, and a bye as its spread."""
    if other is None and not int(own) and not game.player_penalty:
        return None
    return game._replace(player_score=int(own), opponent_score=int(other or 0))


def _tou_bye(game: Game, written: str, is_woogles: bool) -> Game | None:
    """The format has no byes, so each program has its own way to write one."""
    marked = int(written)
    game = game._replace(player_score=0, opponent_score=0)
    if marked in _WOOGLES_BYES:
        unsure = f"{written} is a forfeit by 50 if Woogles wrote the file, and was taken for one"
        return game._replace(
            player_score=_WOOGLES_BYES[marked], reader_doubt=None if is_woogles else unsure
        )
    if written == "0000":
        return game._replace(
            stated_result=LOSS, reader_doubt="0000 is a forfeit lost, but not by how much"
        )
    if marked == _WON + 1:
        return game._replace(player_score=1, reader_doubt="2001 is a bye won, but not by how much")
    if marked >= _WON:
        return game._replace(player_score=marked - _WON, stated_result=WIN)
    if marked >= _TIED:
        return game._replace(
            stated_result=TIE, reader_doubt=f"{written} was taken for a tie, but may be any bye"
        )
    if marked:
        return game._replace(
            player_score=-abs(marked), reader_doubt=f"{written} was taken for a loss by that much"
        )
    return None


def by_tou_marks(is_woogles: bool, game: Game, written: str, others: str | None) -> Game | None:
    """A .tou file adds 2000 to a winner's score, and 1000 to both in a tie."""
    if others is None:
        bye = _tou_bye(game, written, is_woogles)
        if bye and bye.reader_doubt:
            return bye._replace(
                reader_doubt=f"In round {bye.round} of {bye.player}, {bye.reader_doubt}"
            )
        return bye
    own, other = int(written), int(others)
    if own == other and _TIED + _LOWEST_SCORE <= own < _WON:
        return by_scores(game, own - _TIED, other - _TIED)
    if own >= _WON + _LOWEST_SCORE and other < _TIED:
        return by_scores(game._replace(winner=game.player), own - _WON, other)
    if other >= _WON + _LOWEST_SCORE and own < _TIED:
        return by_scores(game._replace(winner=game.opponent), own, other - _WON)
    return _disputed(game, f"the scores {own} and {other} mark neither one winner nor a tie")


def _game(entrants: Sequence[Entrant], place: int, turn: int, scoring: Scoring) -> Game | None:
    """The game that one score stands for.

    None if it is no game, or the opponent's line gives it.
    """
    entrant = entrants[place - 1]
    score, across = entrant.scores[turn], entrant.opponents[turn]
    if score is None:
        return None
    game = Game(
        entrant.line, turn + 1, entrant.name, player_penalty=sum(entrant.penalties[turn : turn + 1])
    )
    if across == NO_OPPONENT:
        return scoring(game._replace(opponent=BYE), score, None)
    if across == place or not 0 < across <= len(entrants):
        return _disputed(game, f"the opponent in round {turn + 1} is no other player's number")
    other = entrants[across - 1]
    game = game._replace(
        opponent=other.name or None, opponent_penalty=sum(other.penalties[turn : turn + 1])
    )
    if other.unreadable:
        return _disputed(game, f"the opponent's line, {other.line}, cannot be read")
    if list(other.opponents[turn : turn + 1]) != [place]:
        why = (
            f"{entrant.name} meets {other.name} in round {turn + 1}, but line {other.line} differs"
        )
        return _disputed(game, why)
    if other.score(turn) is None:
        return _disputed(game, f"{other.name} has no score for round {turn + 1}")
    return scoring(game, score, other.score(turn)) if place < across else None


def paired(entrants: Sequence[Entrant], scoring: Scoring) -> list[Game]:
    """A refused game for each unreadable line, and then the games, round by round.

    A player without a game gets an unplayed one, so as to stand in the standings.
    """
    games = [
        Game(
            entrant.line,
            None,
            entrant.name or None,
            code="malformed_row",
            message=entrant.unreadable,
        )
        for entrant in entrants
        if entrant.unreadable
    ]
    scores = (
        (turn, place)
        for place, entrant in enumerate(entrants, 1)
        for turn in range(len(entrant.scores))
    )
    games += filter(None, (_game(entrants, place, turn, scoring) for turn, place in sorted(scores)))
    seen = {name for game in games for name in (game.player, game.opponent)} | {""}
    idle = (entrant for entrant in entrants if entrant.name not in seen)
    return games + [Game(entrant.line, None, entrant.name, BYE, 0, 0) for entrant in idle]


def _name_and_numbers(text: str) -> tuple[str, list[str]]:
    words, numbers = text.split(), []
    while words and _NUMBER.fullmatch(words[-1]):
        numbers.append(words.pop())
    return " ".join(words), numbers[::-1]


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return ((number, line.strip()) for number, line in lines if line.strip("\x1a \t"))


def _tsh_entrant(number: int, line: str) -> Entrant:
    pairings, written, *fields = [*line.split(";"), ""]
    found = _TSH_PAIRINGS.fullmatch(pairings)
    scores = written.split()
    penalties = next(
        (field.split()[1:] for field in fields if field.split()[:1] == ["penalty"]), []
    )
    if (
        not found
        or not all(map(_NUMBER.fullmatch, scores + penalties))
        or re.search(r"\s[0-9]{3,}\s", found["name"])
    ):
        why = "the line must be a name, a rating and opponents, then ; and the scores"
        return Entrant(number, unreadable=why)
    name, opponents = " ".join(found["name"].split()), list(map(int, found["opponents"].split()))
    if len(scores) > len(opponents):
        return Entrant(number, name, unreadable="the line has more scores than opponents")
    played = [None if score in _NO_SCORE else score for score in scores]
    return Entrant(number, name, opponents, played, list(map(int, penalties)))


def _tsh_settings(text: str) -> dict[str, str]:
    """The settings of a config.tsh that have a value."""
    settings = {name: value.strip(" \t\r;'\"[]") for name, value in _TSH_SETTING.findall(text)}
    return {name: value for name, value in settings.items() if value not in ("", "0", "undef")}


def _tsh_division(
    lines: Iterable[tuple[int, str]],
    name: str,
    event: str,
    settings: Mapping[str, str],
    notices: list[str],
) -> Iterator[Game]:
    """The games of the .t file with that `name`, which is also the division's."""
    entrants = [_tsh_entrant(*line) for line in lines if not line[1].startswith("#")]
    if entrants and not any(entrant.name for entrant in entrants):
        raise ScorepipeError(f"{name} is no tsh file: {entrants[0].unreadable}.")
    caps = [cap.strip() for cap in settings.get("spread_cap", "").split(",") if cap.strip()]
    unused = [setting for setting in _RANKING_SETTINGS if setting in settings]
    if not all(re.fullmatch("[0-9]{1,9}", cap) for cap in caps):
        caps, unused = [], ["spread_cap", *unused]
    doubt = None
    if unused:
        doubt = (
            f"config.tsh sets {', '.join(unused)}, which is not applied, so tsh may rank otherwise"
        )
        notices.append(f"{event}: {doubt}.")
    file = PurePath(name).name
    for game in paired(entrants, by_scores):
        yield game._replace(
            tournament=settings.get("event_name", event),
            event_name=settings.get("event_name", ""),
            division=file[: file.lower().rindex(".t")],
            spread_cap=int(caps[: game.round or 1][-1]) if caps else None,
            reader_doubt=doubt,
        )
        doubt = None


def _tsh_games(text: str, location: Location, notices: list[str]) -> Iterator[Game]:
    """A .t file. The divisions of one event share a folder, and its config.tsh."""
    folder = PurePath(location.name).parent.as_posix()
    path = f"{os.path.dirname(location.path)}/config.tsh"
    config = Location(f"{folder}/config.tsh", path, location.store)
    has_config = location.filesystem.get_file_info(path).is_file
    settings = _tsh_settings(whole_text(config, Encoding(), notices)) if has_config else {}
    return _tsh_division(_numbered_lines(text), location.name, folder, settings, notices)


def _archived_games(text: str, location: Location, notices: list[str]) -> Iterator[Game]:
    """A .tsh file: settings, and any .t files between `#begin_file` and `#end_file`."""
    files: dict[str, list[tuple[int, str]]] = {}
    lines: list[tuple[int, str]] = []
    for number, line in _numbered_lines(text):
        if found := re.fullmatch(r"(?i)#begin_file\s+name=(.+\.t)", line):
            lines = files.setdefault(found[1], [])
        elif line.startswith(("#begin_file", "#end_file")):
            lines = []
        else:
            lines.append((number, line))
    for name, own in files.items():
        yield from _tsh_division(own, name, location.name, _tsh_settings(text), notices)


def _tou_entrant(number: int, line: str, place: int) -> Entrant:
    if fixed := _TOU_COLUMNS.fullmatch(line):
        # A win with 95 is "2 95", which only the columns tell from two numbers.
        name, words = fixed["name"].strip(), []
        for mark, score, opponent in _TOU_GAME.findall(fixed["games"]):
            marked = 1000 * int(mark.strip() or 0) + int(score)
            words += [mark + score if mark == "0" else str(marked), opponent]
    else:
        name, words = _name_and_numbers(line.replace("+", " "))
    if not name or len(words) % 2 or re.search(r"\s[0-9]{3,}(\s|$)", name):
        why = "the line must be a name, and then a score and an opponent for each round"
        return Entrant(number, unreadable=why)
    opponents = [NO_OPPONENT if other == place else other or -1 for other in map(int, words[1::2])]
    return Entrant(number, name, opponents, words[::2])


def _tou_games(text: str, location: Location, notices: list[str]) -> Iterator[Game]:
    lines, name = _numbered_lines(text), location.name
    heading = next(lines, (0, ""))[1]
    if not heading.startswith("*M"):
        raise ScorepipeError(f"{name} is no .tou file: its first line must start with *M.")
    divisions: list[tuple[str, list[Entrant]]] = [("", [])]
    high_word_line = 0
    for number, line in lines:
        if line.upper().startswith("*** END OF FILE"):
            break
        if line.startswith("*") and line != heading:
            divisions.append((line[1:].strip(), []))
            high_word_line = number + 1
        elif line not in ("0", heading):
            entrants = divisions[-1][1]
            entrant = _tou_entrant(number, line, len(entrants) + 1)
            # Some files leave out the line for the high word.
            if number != high_word_line or entrant.scores:
                entrants.append(entrant)
    else:
        notices.append(f"{name} has no *** END OF FILE *** line, so it may be cut short.")
    if extra := next(lines, None):
        notices.append(f"{name} goes on after its end, at line {extra[0]:,}; that was not read.")
    byes = {
        score
        for _, entrants in divisions
        for entrant in entrants
        for score, opponent in zip(entrant.scores, entrant.opponents, strict=True)
        if opponent == NO_OPPONENT
    }
    # Only Woogles writes such byes, or repeats the heading for each division.
    is_woogles = "50" in byes or {"2150", "100"} <= byes or text.count(heading) > 1
    event = re.sub(r"^\*M[\d./-]*\s*", "", heading)
    for division, entrants in divisions:
        for game in paired(entrants, partial(by_tou_marks, is_woogles)):
            yield game._replace(tournament=name, division=division, event_name=event)


class _GamesFile:
    schema = _SCHEMA

    def __init__(
        self,
        read: Callable[[str, Location, list[str]], Iterable[Game]],
        location: Location,
        options: ReadOptions,
        notices: list[str],
    ) -> None:
        self._name = location.name
        self._games = list(read(whole_text(location, options.encoding, notices), location, notices))

    def loads(self) -> Iterator[tuple[Load, float]]:
        yield self._batch, 1.0

    def _batch(self) -> Batch:
        rows = [game._asdict() | {"game": self._id(game)} for game in self._games]
        errors = []
        for code in ("malformed_row", "pairing_mismatch"):
            if places := [place for place, row in enumerate(rows) if row["code"] == code]:
                messages = pa.array([rows[place]["message"] for place in places])
                errors.append(RowError(np.array(places), code, None, messages))
        lines = np.array([row["line"] for row in rows], np.int64)
        further = {
            name: pa.array([row[name] for row in rows], kind)
            for name, kind in READER_COLUMNS.items()
        }
        return Batch(pa.Table.from_pylist(rows, _SCHEMA), further, lines=lines, errors=errors)

    def _id(self, game: Game) -> str:
        return f"{self._name}:{game.line}" + (f"#{game.round}" if game.round else "")


SOFTWARE_FORMATS: dict[str, OwnFormat] = {
    ".t": partial(_GamesFile, _tsh_games),
    ".tsh": partial(_GamesFile, _archived_games),
    ".tou": partial(_GamesFile, _tou_games),
}
