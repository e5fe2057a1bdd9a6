"""Makes one game of the two halves that its players' lines hold."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pipeline.tournament.director import BYE
from pipeline.tournament.roster import RosterLine
from pipeline.wording import clipped, visible

NO_OPPONENT = 0
NUMBER = re.compile(r"-?[0-9]{1,9}")


class PlayerLine(NamedTuple):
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
    # What else the line says. `paired` fills in the absences.
    roster_line: RosterLine = RosterLine()
    has_withdrawn: bool = False

    def score(self, round_index: int) -> str | None:
        """The score in a round. `round_index` counts the rounds from 0."""
        return self.scores[round_index] if round_index < len(self.scores) else None

    def opponent(self, round_index: int) -> int | None:
        return self.opponents[round_index] if round_index < len(self.opponents) else None

    def penalty(self, round_index: int) -> int:
        return self.penalties[round_index] if round_index < len(self.penalties) else 0


class SheetRow(NamedTuple):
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
    division_doubt: str | None = None
    slip_line: int | None = None
    player_roster_line: str | None = None
    opponent_roster_line: str | None = None


# Fills in a game's scores from the two that are written, of which the second is None for a bye.
# Returns None for a bye that counts for nothing.
Scoring = Callable[[SheetRow, str, str | None], SheetRow | None]


def disputed(game: SheetRow, why: str, slip_line: int | None = None) -> SheetRow:
    """The game as a refused row. The mistake is on its own line, unless another is given."""
    message = clipped(visible(why), 300)
    return game._replace(code="pairing_mismatch", message=message, slip_line=slip_line or game.line)


def by_scores(game: SheetRow, own: str | int, other: str | int | None) -> SheetRow | None:
    """Take the scores as they are written, and a bye's as its spread."""
    if other is None and not int(own) and not game.player_penalty:
        return None
    return game._replace(player_score=int(own), opponent_score=int(other or 0))


def _is_returned(entrants: Sequence[PlayerLine], place: int, round_index: int) -> bool:
    """Whether the entrant at `place` has a bye then, or an opponent who names them back."""
    other_place = entrants[place - 1].opponent(round_index)
    if other_place is None or not 0 < other_place <= len(entrants):
        return other_place == NO_OPPONENT
    return entrants[other_place - 1].opponent(round_index) == place


def _game(
    entrants: Sequence[PlayerLine], place: int, round_index: int, scoring: Scoring
) -> SheetRow | None:
    """The game that the entrant at `place` has in one round, checked against the opponent's line.

    None if there is no game, or if it is sound and the opponent's earlier line gives it.
    """
    entrant, number = entrants[place - 1], round_index + 1
    score, other_place = entrant.scores[round_index], entrant.opponents[round_index]
    if score is None:
        return None
    game = SheetRow(entrant.line, number, entrant.name, player_penalty=entrant.penalty(round_index))
    if other_place == NO_OPPONENT:
        return scoring(game._replace(opponent=BYE), score, None)
    if other_place == place or not 0 < other_place <= len(entrants):
        return disputed(game, f"the opponent in round {number} is no other player's number")
    other = entrants[other_place - 1]
    game = game._replace(opponent=other.name or None, opponent_penalty=other.penalty(round_index))
    if other.unreadable:
        return disputed(game, f"the opponent's line, {other.line}, cannot be read", other.line)
    if other.opponent(round_index) != place:
        why = f"{entrant.name} meets {other.name} in round {number}, but line {other.line} differs"
        is_other_right = _is_returned(entrants, other_place, round_index)
        return disputed(game, why, entrant.line if is_other_right else other.line)
    if other.score(round_index) is None:
        return disputed(
            game, f"{other.name} has no score for round {number} on line {other.line}", other.line
        )
    if other_place < place:
        return None
    return scoring(game, score, other.score(round_index))


def told_apart(entrants: Sequence[PlayerLine], seen: Counter[str]) -> list[PlayerLine]:
    """Number the repeats of a name, and count it in `seen`. Each line is a person of its own."""
    apart = []
    for entrant in entrants:
        seen[entrant.name] += 1
        is_repeat = entrant.name and seen[entrant.name] > 1
        name = f"{entrant.name} ({seen[entrant.name]})" if is_repeat else entrant.name
        apart.append(entrant._replace(name=name))
    return apart


def paired(entrants: Sequence[PlayerLine], scoring: Scoring) -> list[SheetRow]:
    """Make a division's games: a refused one for each unreadable line, and then round by round.

    A player without a game gets an unplayed one, so as to be in the standings.
    """
    games = []
    for entrant in entrants:
        if entrant.unreadable:
            game = SheetRow(
                entrant.line, round=None, player=entrant.name or None, slip_line=entrant.line
            )
            games.append(game._replace(code="malformed_row", message=entrant.unreadable))

    indexes_and_places = []
    for place, entrant in enumerate(entrants, 1):
        indexes_and_places += [(round_index, place) for round_index in range(len(entrant.scores))]
    for round_index, place in sorted(indexes_and_places):
        if found := _game(entrants, place, round_index, scoring):
            games.append(found)

    with_game = {game.player for game in games} | {game.opponent for game in games}
    for entrant in entrants:
        if entrant.name and entrant.name not in with_game:
            games.append(
                SheetRow(entrant.line, None, entrant.name, BYE, player_score=0, opponent_score=0)
            )

    lines = _roster_lines(entrants, games)
    return [
        game._replace(
            player_roster_line=lines.get(game.player), opponent_roster_line=lines.get(game.opponent)
        )
        for game in games
    ]


def _roster_lines(
    entrants: Sequence[PlayerLine], games: Sequence[SheetRow]
) -> dict[str | None, str]:
    """Each player's roster line, with the rounds in which they had no opponent and no bye."""
    with_bye = {(game.player, game.round) for game in games if game.opponent == BYE}
    round_count = max((len(entrant.opponents) for entrant in entrants), default=0)
    lines: dict[str | None, str] = {}
    for entrant in (entrant for entrant in entrants if entrant.name):
        unpaired = [NO_OPPONENT, None] if entrant.has_withdrawn else [NO_OPPONENT]
        absent_in = [
            round_index + 1
            for round_index in range(round_count)
            if entrant.opponent(round_index) in unpaired
            and (entrant.name, round_index + 1) not in with_bye
        ]
        lines[entrant.name] = entrant.roster_line._replace(absent_in=absent_in).as_text()
    return lines


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers. DOS's end-of-file mark counts as blank."""
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return ((number, line.strip()) for number, line in lines if line.strip("\x1a \t"))
