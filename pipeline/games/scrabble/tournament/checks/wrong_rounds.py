"""Finds games that are typed under the wrong round or date, and says where they belong.

Such a game is out of place where it stands, and leaves a hole where it belongs. Each pairing of a
game with a round that all its players lack is a `_Move`, and the best supported moves are taken.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from pipeline.games.scrabble.tournament.checks.attendance import Attendance, Seat, grouped
from pipeline.games.scrabble.tournament.doubts import Doubt, DoubtKind, Mend, doubt_in, lines_of
from pipeline.wording import in_words


class _Move(NamedTuple):
    """A game, a round that it may be from, and the evidence for that."""

    sides: list[Seat]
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
    """The seats of the games that count, and have a player who plays twice or are in an odd round.

    Adds `plays_twice`, `is_in_odd_round`, and `round_before` and `round_after`, which are those of
    the section's games on the rows around it.
    """
    sections = [seat["section"] for seat, _ in attendance.absentees]
    has_no_number = attendance.seats["round_number"].isna()
    numbered_sections = attendance.seats.loc[has_no_number, "section"].unique()
    sections += [section for section in numbered_sections if section in attendance.section_rounds]
    seats = attendance.seats[attendance.seats["section"].isin(sections)]

    games = seats.drop_duplicates("game_id").set_index("game_id")
    round_sizes = games.groupby(["section", "round_number"])["game"].transform("size").fillna(0)
    usual_sizes = round_sizes.groupby(games["section"]).transform("median")
    of_section = games.groupby("section")["round_number"]
    places = {
        "is_in_odd_round": round_sizes * 2 <= usual_sizes,
        "round_before": of_section.shift(1),
        "round_after": of_section.shift(-1),
    }
    seats = seats[seats["counts"]].join(pd.DataFrame(places), on="game_id")
    is_booked_twice = seats.duplicated(["entry", "round_number"], keep=False)
    seats = seats.assign(plays_twice=is_booked_twice & seats["round_number"].notna())
    has_clash = seats.groupby("game_id")["plays_twice"].transform("any")
    return seats[has_clash | seats["is_in_odd_round"]]


def _moves_of(sides: list[Seat], attendance: Attendance, *, meet_twice: bool) -> Iterator[_Move]:
    """The moves of one game that have enough evidence. `meet_twice` is within the typed round."""
    first = sides[0]
    typed, rounds = first["round_number"], attendance.section_rounds[first["section"]]
    # An entry that is no absentee has played every round.
    played = [attendance.absentee_rounds.get(side["entry"], set(rounds)) for side in sides]
    taken = set[int | None]().union(*played, *map(attendance.excuses, sides))
    beside = {first["round_before"], first["round_after"]}
    plays_twice = [side["plays_twice"] for side in sides]
    # Two rows of one pair in a round are likelier to be one game that is typed twice.
    all_play_twice = len(sides) > 1 and all(plays_twice) and not meet_twice

    # A round far from the others is itself a slip.
    candidates = {rounds[0]} | {
        number for number in rounds if {number - 1, number + 1} & set(rounds)
    }
    if all_play_twice:
        # A round that has no game yet, as when its number was copied down from the one before.
        candidates |= {number for number in (typed - 1, typed + 1) if number > rounds[0]}
        if first["round_after"] is None:
            candidates.add(rounds[-1] + 1)
    for number in sorted(candidates - taken):
        fills_gap = any(min(own) < number < max(own) for own in played)
        move = _Move(sides, number, all_play_twice, number in beside, fills_gap)
        if any(plays_twice):
            is_likely = any(move.evidence)
        elif typed is None and not first.get("round"):
            is_likely = move.is_beside or fills_gap
        elif typed is None:
            # A named round, such as a final, rightly has few games.
            is_likely = move.is_beside and fills_gap
        elif typed - 1 in rounds or typed == rounds[0]:
            # So may a last round that is still being played. Its rows then come last.
            is_likely = beside - {None} == {number} and first["round_after"] is not None
        else:
            is_likely = move.is_beside or fills_gap
        if is_likely:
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
        is_mended = had_clash and all(bookings[booking] < 2 for booking in here)
        if is_mended or any(bookings[booking] for booking in there):
            continue
        if its_moves := moves_by_game.pop(first["game_id"], None):
            bookings.subtract(here)
            bookings.update(there)
            equals = [other for other in its_moves if other.evidence == move.evidence]
            yield [move, *(other for other in equals if other is not move)]


def _pairing(sides: list[Seat]) -> tuple[object, ...]:
    return sides[0]["round_number"], *sorted(side["entry"] for side in sides)


def wrong_rounds(attendance: Attendance) -> Iterator[Doubt]:
    """Find games whose round is probably mistyped. Those with the same slip are one doubt."""
    slips = defaultdict(list)
    for moves in _likeliest_moves(attendance):
        first = moves[0].sides[0]
        rounds = tuple(move.to_round for move in moves)
        slips[first["section"], first.get("round"), rounds].append(moves[0].sides)
    for (_, typed, rounds), games in slips.items():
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
        yield doubt._replace(mend=Mend(doubt.games, {"round_number": rounds[0]}))


def wrong_dates(attendance: Attendance) -> Iterator[Doubt]:
    """Find a game with a date of its own, between two rows of another club night.

    Its players must have no other game in its round on that night.
    """
    seats = attendance.seats
    if "night" not in seats:
        return
    games = seats.drop_duplicates("game_id")
    before, after = games.shift(1), games.shift(-1)
    is_between = (before["date"] == after["date"]) & (before["event"] != games["event"])
    dates = games.groupby("date")["game_id"].transform("size")
    blocks = (games["date"] != before["date"]).fillna(True).sum()
    if blocks > len(games) / 2:
        # The sheet is not kept night by night, so a row's neighbours say nothing.
        return
    strays = games[is_between.fillna(False).astype(bool)]
    neighbours = before.loc[strays.index].set_axis(strays["game_id"])
    for sides in grouped(seats[seats["game_id"].isin(strays["game_id"])], ["game_id"], "date"):
        first, neighbour = sides[0], neighbours.loc[sides[0]["game_id"]]
        there = seats[(seats["event"] == neighbour["event"])]
        there = there[there["player"].isin([side["player"] for side in sides])]
        is_alone = dates[games["game_id"] == first["game_id"]].iloc[0] == 1
        is_booked = (
            first["round_number"] is not None
            and there["round_number"].eq(first["round_number"]).any()
        )
        if is_booked or (there.empty and not is_alone):
            continue
        message = (
            f"The date {first['date']} on {lines_of(sides)} is probably {neighbour['date']}, as on "
            "the rows around it. Correct the date."
        )
        doubt = doubt_in(sides, DoubtKind.wrong_date, message)
        values = {"event": int(neighbour["event"]), "night": neighbour["night"]}
        yield doubt._replace(facts=(first["date"],), mend=Mend(doubt.games, values))
