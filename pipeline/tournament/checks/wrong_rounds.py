"""Finds games that are typed under the wrong round, and says where they belong.

Such a game is out of place where it stands, and leaves a hole where it belongs. Each pairing of a
game with a round that all its players lack is a `_Move`, and the best supported moves are taken.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import pandas as pd

from pipeline.tournament.checks.attendance import (
    Attendance,
    PlayerGame,
    grouped,
    is_in_thin_round,
)
from pipeline.tournament.doubts import Doubt, DoubtKind, Guess, doubt_in, lines_of
from pipeline.wording import in_words


class _Move(NamedTuple):
    """A game, a round that it may be from, and the evidence for that."""

    sides: list[PlayerGame]
    to_round: int
    # Each of its two or more players has another game in the round that is typed.
    all_play_twice: bool
    # The row before or after it is of that round.
    is_beside: bool
    # One of its players has games both before and after that round.
    fills_gap: bool

    @property
    def evidence(self) -> tuple[bool, bool, bool]:
        return self.all_play_twice, self.is_beside, self.fills_gap

    @property
    def strength(self) -> tuple[bool, bool, bool, int]:
        """Among equals, a later round's game is likelier to be on a later row."""
        first = self.sides[0]
        is_forward = self.to_round > (first["round_number"] or 0)
        return *self.evidence, first["game_id"] if is_forward else -first["game_id"]


def _games_out_of_place(attendance: Attendance) -> pd.DataFrame:
    """The player-games of the games that count, and have a player who plays twice or are in a thin
    round.

    Adds `plays_twice`, which is among the games that count. Also adds `round_before` and
    `round_after`, which are those of the section's games on the rows around it.
    """
    player_games = attendance.player_games
    with_unnumbered_game = player_games.loc[player_games["round_number"].isna(), "section"].unique()
    sections = [player_game["section"] for player_game, _ in attendance.irregulars]
    sections += [own for own in with_unnumbered_game if own in attendance.section_rounds]
    player_games = player_games[player_games["section"].isin(sections)]
    player_games = player_games.assign(is_in_thin_round=is_in_thin_round(player_games))

    rounds = (
        player_games.drop_duplicates("game_id")
        .set_index("game_id")
        .groupby("section")["round_number"]
    )
    around = pd.DataFrame({"round_before": rounds.shift(1), "round_after": rounds.shift(-1)})
    player_games = player_games[player_games["counts"]].join(around, on="game_id")
    is_booked_twice = player_games.duplicated(["entry", "round_number"], keep=False)
    player_games = player_games.assign(
        plays_twice=is_booked_twice & player_games["round_number"].notna()
    )
    has_clash = player_games.groupby("game_id")["plays_twice"].transform("any")
    return player_games[has_clash | player_games["is_in_thin_round"]]


def _is_likely(move: _Move, rounds: Collection[int]) -> bool:
    """Whether a move has enough evidence. The more ordinary the game's place, the more it takes."""
    first = move.sides[0]
    typed = first["round_number"]
    if any(side["plays_twice"] for side in move.sides):
        return any(move.evidence)
    if typed is None and first.get("round"):
        # A named round, such as a final, is rightly thin.
        return move.is_beside and move.fills_gap
    if typed is None or (typed - 1 not in rounds and typed > min(rounds)):
        # No round at all, or one far beyond the others.
        return move.is_beside or move.fills_gap
    # A round that has just begun is rightly thin too, but its players have played the one before.
    lacks_round_before = move.to_round == typed - 1 and move.fills_gap and typed == max(rounds)
    is_inside_other_round = first["round_before"] == first["round_after"] == move.to_round
    starts_other_round = first["round_before"] is None and first["round_after"] == move.to_round
    return (
        lacks_round_before
        or is_inside_other_round
        or (starts_other_round and move.to_round < typed)
    )


def _moves_of(
    sides: list[PlayerGame], attendance: Attendance, *, meet_twice: bool
) -> Iterator[_Move]:
    """The likely moves of one game. `meet_twice` is within the typed round."""
    first = sides[0]
    typed, in_order = first["round_number"], attendance.section_rounds[first["section"]]
    rounds = set(in_order)
    # An entry that is no irregular has played every round.
    played = [attendance.rounds_played.get(side["entry"], rounds) for side in sides]
    spans = [range(min(own) + 1, max(own)) for own in played]
    beside = {first["round_before"], first["round_after"]}
    # Two rows of one pair in a round are likelier to be one game that is typed twice.
    all_play_twice = len(sides) > 1 and not meet_twice and all(own["plays_twice"] for own in sides)

    # A round far from the others is itself a mistake.
    candidates = {
        number
        for number in rounds.difference(*played)
        if number == in_order[0] or number - 1 in rounds or number + 1 in rounds
    }
    if all_play_twice:
        # A round that has no game yet, as when its number was copied down from the one before.
        unused = {typed - 1, typed + 1}
        if first["round_after"] is None:
            unused.add(in_order[-1] + 1)
        candidates |= {number for number in unused - rounds if number > in_order[0]}
    for number in sorted(candidates.difference(*map(attendance.excuses, sides))):
        fills_gap = any(number in span for span in spans)
        move = _Move(sides, number, all_play_twice, number in beside, fills_gap)
        if _is_likely(move, rounds):
            yield move


def _likeliest_moves(attendance: Attendance) -> Iterator[list[_Move]]:
    """For each misplaced game, its best move and any that are as good."""
    further = ("section", "entry", "plays_twice", "round_before", "round_after")
    games = grouped(_games_out_of_place(attendance), ["game_id"], *further)
    bookings = Counter((side["entry"], side["round_number"]) for sides in games for side in sides)
    pairings = Counter(_pairing(sides) for sides in games)
    moves_by_game = {
        sides[0]["game_id"]: list(
            _moves_of(sides, attendance, meet_twice=pairings[_pairing(sides)] > 1)
        )
        for sides in games
    }
    every_move = [move for moves in moves_by_game.values() for move in moves]
    for move in sorted(every_move, key=lambda move: move.strength, reverse=True):
        first = move.sides[0]
        here = [(side["entry"], side["round_number"]) for side in move.sides]
        there = [(side["entry"], move.to_round) for side in move.sides]
        had_clash = any(side["plays_twice"] for side in move.sides)
        # An earlier move may have filled the hole, or ended the clash.
        is_fixed = had_clash and all(bookings[booking] < 2 for booking in here)
        if is_fixed or any(bookings[booking] for booking in there):
            continue
        if its_moves := moves_by_game.pop(first["game_id"], None):
            bookings.subtract(here)
            bookings.update(there)
            equals = [other for other in its_moves if other.evidence == move.evidence]
            yield [move, *(other for other in equals if other is not move)]


def _pairing(sides: list[PlayerGame]) -> tuple[object, ...]:
    return sides[0]["round_number"], *sorted(side["entry"] for side in sides)


def wrong_rounds(attendance: Attendance) -> Iterator[Doubt]:
    """Find games whose round is probably mistyped. Those with the same mistake are one doubt."""
    if not attendance.irregulars and not attendance.player_games["round_number"].hasnans:
        return
    mistakes = defaultdict(list)
    for moves in _likeliest_moves(attendance):
        first = moves[0].sides[0]
        rounds = tuple(move.to_round for move in moves)
        mistakes[first["section"], first.get("round"), rounds].append(moves[0].sides)
    for (_, typed, rounds), games in mistakes.items():
        rows = sorted((sides[0] for sides in games), key=lambda row: row["game_id"])
        likely = " or ".join(map(str, sorted(rounds)))
        written = f"not round {rows[0]['round_number'] or typed}" if typed else "but has no round"
        if len(games) == 1:
            players = in_words([side["player"] for side in games[0]])
            subject = f"The game of {players} on {lines_of(rows)} is"
        else:
            subject = f"The games on {lines_of(rows)} are"
        message = (
            f"{subject} probably from round {likely}, {written}: the players have no other game "
            "in it. Correct the round."
        )
        doubt = doubt_in(rows, DoubtKind.wrong_round, message)
        yield doubt._replace(guess=Guess(doubt.games, {"round_number": rounds[0]}))
