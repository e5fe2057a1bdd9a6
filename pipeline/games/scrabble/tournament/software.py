"""Reads the files of tournament software as result sheets: tsh's `.t` and `.tsh`, and `.tou`.

Such a file has a line for each player, and names an opponent by their place in the division:

    .t      Ada Wren 1500 2 3; 454 402      A rating, the opponents, and then the scores
    .tou    Ada Wren 2454 2 1402 3          A score and an opponent for each round

So each game is written twice. Each line is parsed into an `Entrant`, and `paired` then makes one
`Game` of the two halves, or a refused one if they disagree. The readers add their remarks on a file
to `notices`, as every reader of input does.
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
# The marks that a .tou file adds to a winner's score, and to both scores of a tie.
_WON, _TIED = 2000, 1000
# A score may be negative, so a marked one may be this far below its mark.
_LOWEST_SCORE = -100

# The spread of each bye as Woogles writes it: a bye won, and a forfeit won or lost.
_WOOGLES_BYES = {50: 50, _WON + 150: 50, 100: -50}
# A .tou line in fixed columns: a name of 20 characters, and then for each game the mark's digit,
# three characters of score, and the opponent, who may have a + in front.
_TOU_GAME = re.compile(r" ([ 012])([\d-]\d\d| [\d-]\d|  \d)((?=[ +]) {0,4}\+?\d{1,3})")
_TOU_COLUMNS = re.compile(rf"(?P<name>.{{20}})(?P<games>(?:{_TOU_GAME.pattern})+)")
# A .t line up to its first semicolon: the name, the rating and the opponents.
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
    # Why the line cannot be read, if it cannot.
    unreadable: str = ""

    def score(self, turn: int) -> str | None:
        """The score in a round. Here and below, `turn` counts the rounds from 0."""
        return self.scores[turn] if turn < len(self.scores) else None

    def opponent(self, turn: int) -> int | None:
        return self.opponents[turn] if turn < len(self.opponents) else None

    def penalty(self, turn: int) -> int:
        return self.penalties[turn] if turn < len(self.penalties) else 0


class Game(NamedTuple):
    """One row of the sheet. A refused one has an error's `code` and `message`."""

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


# Fills in a game's scores from the two that are written, of which the second is None for a bye.
# Returns None for a bye that counts for nothing.
Scoring = Callable[[Game, str, str | None], Game | None]


def _disputed(game: Game, why: str) -> Game:
    """The game as a refused row."""
    return game._replace(code="pairing_mismatch", message=clipped(visible(why), 300))


def by_scores(game: Game, own: str | int, other: str | int | None) -> Game | None:
    """Take the scores as they are written, and a bye's as its spread. That is tsh's `Scoring`."""
    if other is None and not int(own) and not game.player_penalty:
        return None
    return game._replace(player_score=int(own), opponent_score=int(other or 0))


def _tou_bye(game: Game, written: str, is_woogles: bool) -> Game | None:
    """Guess what a bye's score means, with a doubt where it is not clear.

    The format has no byes, so each program has its own way to write one.
    """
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
    """Take the marks off a .tou file's scores: 2000 for the winner, or 1000 for each in a tie."""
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
    """The game that the entrant at `place` has in one round, checked against the opponent's line.

    None if there is no game, or if it is sound and the opponent's earlier line gives it.
    """
    entrant, number = entrants[place - 1], turn + 1
    score, other_place = entrant.scores[turn], entrant.opponents[turn]
    if score is None:
        return None
    game = Game(entrant.line, number, entrant.name, player_penalty=entrant.penalty(turn))
    if other_place == NO_OPPONENT:
        return scoring(game._replace(opponent=BYE), score, None)
    if other_place == place or not 0 < other_place <= len(entrants):
        return _disputed(game, f"the opponent in round {number} is no other player's number")
    other = entrants[other_place - 1]
    game = game._replace(opponent=other.name or None, opponent_penalty=other.penalty(turn))
    if other.unreadable:
        return _disputed(game, f"the opponent's line, {other.line}, cannot be read")
    if other.opponent(turn) != place:
        why = f"{entrant.name} meets {other.name} in round {number}, but line {other.line} differs"
        return _disputed(game, why)
    if other.score(turn) is None:
        return _disputed(game, f"{other.name} has no score for round {number}")
    if other_place < place:
        return None
    return scoring(game, score, other.score(turn))


def paired(entrants: Sequence[Entrant], scoring: Scoring) -> list[Game]:
    """Make a division's games: a refused one for each unreadable line, and then round by round.

    A player without a game gets an unplayed one, so as to be in the standings.
    """
    games = []
    for entrant in entrants:
        if entrant.unreadable:
            game = Game(entrant.line, round=None, player=entrant.name or None)
            games.append(game._replace(code="malformed_row", message=entrant.unreadable))

    turns_and_places = []
    for place, entrant in enumerate(entrants, 1):
        turns_and_places += [(turn, place) for turn in range(len(entrant.scores))]
    for turn, place in sorted(turns_and_places):
        if found := _game(entrants, place, turn, scoring):
            games.append(found)

    with_game = {game.player for game in games} | {game.opponent for game in games}
    for entrant in entrants:
        if entrant.name and entrant.name not in with_game:
            games.append(
                Game(entrant.line, None, entrant.name, BYE, player_score=0, opponent_score=0)
            )
    return games


def _name_and_numbers(text: str) -> tuple[str, list[str]]:
    """Split a line before the numbers at its end."""
    words, numbers = text.split(), []
    while words and _NUMBER.fullmatch(words[-1]):
        numbers.append(words.pop())
    return " ".join(words), numbers[::-1]


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers. DOS's end-of-file mark counts as blank."""
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return ((number, line.strip()) for number, line in lines if line.strip("\x1a \t"))


def _tsh_penalties(fields: list[str]) -> list[str]:
    """The values of a line's `penalty` field, if it has one."""
    for field in fields:
        words = field.split()
        if words and words[0] == "penalty":
            return words[1:]
    return []


def _tsh_entrant(number: int, line: str) -> Entrant:
    """Parse a .t line: the pairings, the scores and any further fields, between semicolons."""
    pairings, _, rest = line.partition(";")
    written, *fields = rest.split(";")
    found = _TSH_PAIRINGS.fullmatch(pairings)
    scores, penalties = written.split(), _tsh_penalties(fields)
    are_numbers = all(map(_NUMBER.fullmatch, scores + penalties))
    # A long number inside the name is the rating, which a bad word after it has pushed there.
    if not found or not are_numbers or re.search(r"\s[0-9]{3,}\s", found["name"]):
        why = "the line must be a name, a rating and opponents, then ; and the scores"
        return Entrant(number, unreadable=why)
    name = " ".join(found["name"].split())
    opponents = list(map(int, found["opponents"].split()))
    if len(scores) > len(opponents):
        return Entrant(number, name, unreadable="the line has more scores than opponents")
    played = [None if score in _NO_SCORE else score for score in scores]
    return Entrant(number, name, opponents, played, list(map(int, penalties)))


def _tsh_settings(text: str) -> dict[str, str]:
    """The settings of a config.tsh that have a value."""
    settings = {name: value.strip(" \t\r;'\"[]") for name, value in _TSH_SETTING.findall(text)}
    return {name: value for name, value in settings.items() if value not in ("", "0", "undef")}


def _tsh_ranking(settings: Mapping[str, str]) -> tuple[list[int], list[str]]:
    """Return the spread cap of each round, and the ranking settings that cannot be applied."""
    caps = [cap.strip() for cap in settings.get("spread_cap", "").split(",") if cap.strip()]
    unapplied = [setting for setting in _RANKING_SETTINGS if setting in settings]
    if all(re.fullmatch("[0-9]{1,9}", cap) for cap in caps):
        return list(map(int, caps)), unapplied
    return [], ["spread_cap", *unapplied]


def _cap_of_round(caps: list[int], number: int) -> int | None:
    """The last cap serves all later rounds."""
    if not caps:
        return None
    return caps[min(number, len(caps)) - 1]


def _tsh_division(
    lines: Iterable[tuple[int, str]],
    name: str,
    event: str,
    settings: Mapping[str, str],
    notices: list[str],
) -> list[Game]:
    """The games of the .t file with that `name`, which is also the division's."""
    entrants = [_tsh_entrant(number, line) for number, line in lines if not line.startswith("#")]
    if entrants and not any(entrant.name for entrant in entrants):
        raise ScorepipeError(f"{name} is no tsh file: {entrants[0].unreadable}.")
    caps, unapplied = _tsh_ranking(settings)
    file = PurePath(name).name
    games = [
        game._replace(
            tournament=settings.get("event_name", event),
            event_name=settings.get("event_name", ""),
            division=file[: file.lower().rindex(".t")],
            spread_cap=_cap_of_round(caps, game.round or 1),
        )
        for game in paired(entrants, by_scores)
    ]
    if unapplied:
        names = ", ".join(unapplied)
        doubt = f"config.tsh sets {names}, which is not applied, so tsh may rank otherwise"
        notices.append(f"{event}: {doubt}.")
        if games:
            # One doubt stands for the whole division.
            games[0] = games[0]._replace(reader_doubt=doubt)
    return games


def _tsh_games(text: str, location: Location, notices: list[str]) -> list[Game]:
    """Read a .t file. The divisions of one event share a folder, and its config.tsh."""
    folder = PurePath(location.name).parent.as_posix()
    path = f"{os.path.dirname(location.path)}/config.tsh"
    config = Location(f"{folder}/config.tsh", path, location.store)
    has_config = location.filesystem.get_file_info(path).is_file
    settings = _tsh_settings(whole_text(config, Encoding(), notices)) if has_config else {}
    return _tsh_division(_numbered_lines(text), location.name, folder, settings, notices)


def _archived_games(text: str, location: Location, notices: list[str]) -> list[Game]:
    """Read a .tsh file: settings, and any .t files between `#begin_file` and `#end_file`."""
    files: dict[str, list[tuple[int, str]]] = {}
    current = None
    for number, line in _numbered_lines(text):
        if found := re.fullmatch(r"(?i)#begin_file\s+name=(.+\.t)", line):
            current = files.setdefault(found[1], [])
        elif line.startswith(("#begin_file", "#end_file")):
            current = None
        elif current is not None:
            current.append((number, line))
    games = []
    for name, lines in files.items():
        games += _tsh_division(lines, name, location.name, _tsh_settings(text), notices)
    return games


def _tou_opponent(written: int, place: int) -> int:
    """In a .tou file a bye's opponent is the player's own place, and 0 is a bad place."""
    if written == place:
        return NO_OPPONENT
    if written == 0:
        return -1
    return written


def _tou_entrant(number: int, line: str, place: int) -> Entrant:
    """Parse a .tou line: by its columns if it keeps to them, and otherwise by its spaces."""
    if fixed := _TOU_COLUMNS.fullmatch(line):
        # A win with 95 is "2 95", which only the columns tell from two numbers.
        name, words = fixed["name"].strip(), []
        for mark, score, opponent in _TOU_GAME.findall(fixed["games"]):
            if mark == "0":
                # Kept as it is written, since `0000` means more than 0.
                marked = mark + score
            else:
                marked = str(1000 * int(mark.strip() or 0) + int(score))
            words += [marked, opponent]
    else:
        name, words = _name_and_numbers(line.replace("+", " "))
    if not name or len(words) % 2 or re.search(r"\s[0-9]{3,}(\s|$)", name):
        why = "the line must be a name, and then a score and an opponent for each round"
        return Entrant(number, unreadable=why)
    opponents = [_tou_opponent(int(written), place) for written in words[1::2]]
    return Entrant(number, name, opponents, scores=words[::2])


def _is_from_woogles(divisions: list[tuple[str, list[Entrant]]], heading_count: int) -> bool:
    """Only Woogles writes byes as it does, or repeats the heading for each division."""
    byes = set()
    for _, entrants in divisions:
        for entrant in entrants:
            rounds = zip(entrant.scores, entrant.opponents, strict=True)
            byes |= {score for score, opponent in rounds if opponent == NO_OPPONENT}
    return "50" in byes or {"2150", "100"} <= byes or heading_count > 1


def _tou_games(text: str, location: Location, notices: list[str]) -> list[Game]:
    """Read a .tou file.

    It starts with `*M`, a date and the event's name. Each division has a line of `*` and its name,
    a line for its highest word, and then its players.
    """
    lines, name = _numbered_lines(text), location.name
    _, heading = next(lines, (0, ""))
    if not heading.startswith("*M"):
        raise ScorepipeError(f"{name} is no .tou file: its first line must start with *M.")
    entrants: list[Entrant] = []
    divisions = [("", entrants)]
    high_word_line = 0
    for number, line in lines:
        if line.upper().startswith("*** END OF FILE"):
            break
        if line in ("0", heading):
            continue
        if line.startswith("*"):
            entrants = []
            divisions.append((line[1:].strip(), entrants))
            high_word_line = number + 1
        else:
            entrant = _tou_entrant(number, line, len(entrants) + 1)
            # Some files leave out the line for the high word.
            if number != high_word_line or entrant.scores:
                entrants.append(entrant)
    else:
        notices.append(f"{name} has no *** END OF FILE *** line, so it may be cut short.")
    if extra := next(lines, None):
        notices.append(f"{name} goes on after its end, at line {extra[0]:,}; that was not read.")

    scoring = partial(by_tou_marks, _is_from_woogles(divisions, text.count(heading)))
    event = re.sub(r"^\*M[\d./-]*\s*", "", heading)
    games = []
    for division, entrants in divisions:
        for game in paired(entrants, scoring):
            games.append(game._replace(tournament=name, division=division, event_name=event))
    return games


class _GamesFile:
    """An input file that `read` parses whole, and that is handed on as one batch."""

    schema = _SCHEMA

    def __init__(
        self,
        read: Callable[[str, Location, list[str]], list[Game]],
        location: Location,
        options: ReadOptions,
        notices: list[str],
    ) -> None:
        self._name = location.name
        text = whole_text(location, options.encoding, notices)
        self._games = read(text, location, notices)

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
        """FILE:LINE#ROUND, since one line holds a game for each round."""
        line = f"{self._name}:{game.line}"
        return f"{line}#{game.round}" if game.round else line


SOFTWARE_FORMATS: dict[str, OwnFormat] = {
    ".t": partial(_GamesFile, _tsh_games),
    ".tsh": partial(_GamesFile, _archived_games),
    ".tou": partial(_GamesFile, _tou_games),
}
