"""Games from a division's lines, where each game is written twice: once for each player."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pipeline.games.scrabble.tournament.settings import BYE
from pipeline.wording import clipped, visible

NO_OPPONENT = 0
# What a .tou file adds to a score.
_WON, _TIED = 2000, 1000
# A score may be negative, so a marked one may be this far below its mark.
_LOWEST_SCORE = -100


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
