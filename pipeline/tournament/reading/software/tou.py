"""Reads .tou files, in which a mark on each score says who won."""

import re
from collections import Counter
from functools import partial

from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.rules import LOSS, TIE, WIN
from pipeline.tables.locations import Location
from pipeline.tournament.reading.software.pairing import (
    NO_OPPONENT,
    NUMBER,
    PlayerLine,
    SheetRow,
    by_scores,
    disputed,
    numbered_lines,
    paired,
    told_apart,
)
from pipeline.tournament.roster import RosterLine

# The marks that a .tou file adds to a winner's score, and to both scores of a tie.
_WON, _TIED = 2000, 1000
# A score may be negative, so a marked one may be this far below its mark.
_LOWEST_SCORE = -100
MARKS = {WIN: _WON, TIE: _TIED, LOSS: 0}
SCORES = range(_LOWEST_SCORE + 1, _TIED)
NAME_WIDTH = 20

# The spread of each bye as Woogles writes it: a bye won, and a forfeit won or lost.
_WOOGLES_BYES = {50: 50, _WON + 150: 50, 100: -50}
# A .tou line in fixed columns: a name of 20 characters, and then for each game the mark's digit,
# three characters of score, and the opponent, who may have a + in front.
_TOU_GAME = re.compile(r" ([ 012])([\d-]\d\d| [\d-]\d|  \d)((?=[ +]) {0,4}\+?\d{1,3})")
_TOU_COLUMNS = re.compile(rf"(?P<name>.{{{NAME_WIDTH}}})(?P<games>(?:{_TOU_GAME.pattern})+)")


def _tou_bye(game: SheetRow, written: str, is_woogles: bool) -> SheetRow | None:
    """Guess what a bye's score means, with a doubt where it is not clear.

    The format has no byes, so each program has its own way to write one.
    """
    marked = int(written)
    game = game._replace(player_score=0, opponent_score=0)
    if marked in _WOOGLES_BYES and (is_woogles or marked < _WON):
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
    if marked < 0:
        return game._replace(player_score=marked)
    if marked:
        return game._replace(
            player_score=-marked, reader_doubt=f"{written} was taken for a loss by that much"
        )
    return None


def by_tou_marks(
    is_woogles: bool, game: SheetRow, written: str, others: str | None
) -> SheetRow | None:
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
    return disputed(game, f"the scores {own} and {other} mark neither one winner nor a tie")


def _name_and_numbers(text: str) -> tuple[str, list[str]]:
    """Split a line before the numbers at its end."""
    words, numbers = text.split(), []
    while words and NUMBER.fullmatch(words[-1]):
        numbers.append(words.pop())
    return " ".join(words), numbers[::-1]


def _tou_opponent(written: int, place: int) -> int:
    """In a .tou file a bye's opponent is the player's own place, and 0 is a bad place."""
    if written == place:
        return NO_OPPONENT
    if written == 0:
        return -1
    return written


def _tou_entrant(number: int, line: str, place: int) -> PlayerLine:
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
        return PlayerLine(number, unreadable=why)
    opponents = [_tou_opponent(int(written), place) for written in words[1::2]]
    finished = RosterLine(event_rounds=len(opponents))
    return PlayerLine(number, name, opponents, scores=words[::2], roster_line=finished)


def _is_from_woogles(divisions: list[tuple[str, list[PlayerLine]]], heading_count: int) -> bool:
    """Only Woogles writes byes as it does, or repeats the heading for each division."""
    byes = set()
    for _, entrants in divisions:
        for entrant in entrants:
            rounds = zip(entrant.scores, entrant.opponents, strict=True)
            byes |= {score for score, opponent in rounds if opponent == NO_OPPONENT}
    return "50" in byes or {"2150", "100"} <= byes or heading_count > 1


def tou_games(text: str, location: Location, notices: list[str]) -> list[SheetRow]:
    """Read a .tou file.

    It starts with `*M`, a date and the event's name. Each division has a line of `*` and its name,
    a line for its highest word, and then its players.
    """
    lines, name = numbered_lines(text), location.name
    _, heading = next(lines, (0, ""))
    if not heading.startswith("*M"):
        raise ScorepipeError(f"{name} is no .tou file: its first line must start with *M.")
    entrants: list[PlayerLine] = []
    divisions = [("", entrants)]
    high_word_line, doubt = 0, None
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
        doubt = "The file has no *** END OF FILE *** line, so it may be cut short"
    if extra := next(lines, None):
        doubt = f"The file goes on after its end, at line {extra[0]:,}, and that was not read"

    scoring = partial(by_tou_marks, _is_from_woogles(divisions, text.count(heading)))
    event = re.sub(r"^\*M[\d./-]*\s*", "", heading)
    games = []
    seen: Counter[str] = Counter()
    for division, entrants in divisions:
        # Two names may be cut alike. But a division of none but earlier names is a playoff.
        is_playoff = all(entrant.name in seen for entrant in entrants)
        for game in paired(told_apart(entrants, Counter() if is_playoff else seen), scoring):
            games.append(game._replace(tournament=name, division=division, event_name=event))
    if games:
        games[-1] = games[-1]._replace(division_doubt=doubt)
    return games
