"""Works out who played in which rounds, and gives notice of absences that may be typing mistakes.

The words used here and in `doubts.py`:

    section     One division of one tournament
    entry       One person in one section
    absentee    An entry that lacks some numbered round of its section, or has two games in one
    gap         A round that an entry lacks, between two that it played

A gap is suspicious, and `doubts.py` reports it. An absence at the start or the end may be a late
entry or a withdrawal, so it gets at most a notice.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.frames import taken, to_records
from pipeline.games.scrabble import option_names as options
from pipeline.wording import in_words, listed

# The columns of a seat that a doubt may quote.
QUOTED = ["game_id", "game", "file", "line", "tournament", "division", "round", "player", "total"]
_MOST_NOTICES = 8


class Attendance:
    """Who played in which rounds, from decided seats and byes, as `Event` has them.

    Attributes:
        seats: The `named` seats. Adds `event`, `person`, `section` and `entry`, which number the
            tournaments, players, sections and entries from 0.
        by_entry: Those seats, grouped by entry.
        entries: The first seat of each entry, indexed by entry.
        section_rounds: The round numbers of each section that has any, in order.
        plays_twice: For each seat, whether its entry has another game in that numbered round.
        absentee_rounds: The rounds that each absentee did play, by entry.
        absentees: Each absentee's first seat as a plain row, with those rounds.
    """

    def __init__(self, seats: pd.DataFrame, byes: pd.DataFrame) -> None:
        seats = seats.filter(
            [*QUOTED, "round_number", "counts", "played", "players", "margin", "named"]
        )
        if not seats["named"].all():
            seats = seats[seats["named"]].reset_index(drop=True)
        seats["event"] = Groups.of(seats["tournament"]).codes
        seats["person"] = Groups.of(seats["player"]).codes
        seats["section"] = Groups.of(seats["event"], seats["division"]).codes
        self.by_entry = Groups.of(seats["section"], seats["person"])
        seats["entry"] = self.by_entry.codes
        self.seats = seats
        self._byes = byes

        first_rows = self.by_entry.first(seats.index.to_series()).to_numpy("int64")
        self.entries = taken(seats, first_rows)
        self.section_rounds = self._rounds_of_sections()
        shares_round = self.by_entry.shared(seats["round_number"].fillna(-1))
        self.plays_twice = shares_round & seats["round_number"].notna().to_numpy()
        self.absentee_rounds = self._rounds_of_absentees()
        self.absentees = [
            (seat, self.absentee_rounds[seat["entry"]])
            for seat in self.first_seats(self.absentee_rounds)
        ]

    def _rounds_of_sections(self) -> dict[int, list[int]]:
        numbered = self.seats.loc[self.seats["round_number"].notna(), ["section", "round_number"]]
        numbered = numbered.astype("int64").drop_duplicates().sort_values("round_number")
        rounds = defaultdict(list)
        for section, number in numbered.to_numpy().tolist():
            rounds[section].append(number)
        return dict(rounds)

    def _rounds_of_absentees(self) -> dict[int, set[int]]:
        is_numbered = self.seats["round_number"].notna()
        rounds_played = self.by_entry.where(is_numbered & ~self.plays_twice).size()
        round_counts = {section: len(rounds) for section, rounds in self.section_rounds.items()}
        rounds_expected = self.entries["section"].map(round_counts)
        is_absentee = (rounds_played < rounds_expected).to_numpy()
        their_seats = self.seats[is_absentee.take(self.by_entry.codes) & is_numbered]
        rounds = defaultdict(set)
        for entry, number in their_seats[["entry", "round_number"]].to_numpy("int64").tolist():
            rounds[entry].add(number)
        return dict(rounds)

    @cached_property
    def gaps(self) -> dict[int, set[int]]:
        """The gaps of each entry that has any which the byes file does not explain."""
        byes = defaultdict(list)
        for bye in to_records(self._byes[["player", "round_number"]]):
            byes[bye["player"]].append(bye["round_number"])
        gaps = {}
        for seat, played in self.absentees:
            first, last = min(played), max(played)
            between = {n for n in self.section_rounds[seat["section"]] if first < n < last}
            bye_rounds = byes.get(seat["player"], [])
            lacking = between - played - set(bye_rounds)
            # A bye that names no round may explain any one gap.
            if len(lacking) > bye_rounds.count(None):
                gaps[seat["entry"]] = lacking
        return gaps

    def gaps_if_joined(self, pairs: Iterable[tuple[int, int]]) -> dict[int, set[int]]:
        """The gaps that would be left if each of these pairs of entries were one player."""
        gaps = dict(self.gaps)
        for one, other in pairs:
            for entry, partner in ((one, other), (other, one)):
                if entry in gaps:
                    gaps[entry] = gaps[entry] - self.absentee_rounds.get(partner, set())
        return gaps

    def first_seats(self, entries: Iterable[int]) -> list[dict[str, Any]]:
        """The first seat of each of these entries, as a plain row."""
        return to_records(taken(self.entries, np.fromiter(entries, np.int64)))


def first_and_last_round_notices(attendance: Attendance, doubted: Collection[str]) -> list[str]:
    """Name the players who lack their section's first or last round, but played the one beside it.

    A game that was left out there looks like late entries, or a round still being played. The
    `doubted` players are left out, since a doubt names them already.
    """
    absent = defaultdict(list)
    for seat, played in attendance.absentees:
        rounds = attendance.section_rounds[seat["section"]]
        if len(rounds) < 2 or seat["player"] in doubted:
            continue
        for outer, beside_it in ((rounds[0], rounds[1]), (rounds[-1], rounds[-2])):
            if outer not in played and beside_it in played:
                absent[seat["section"], outer].append(seat["player"])
    notices = [
        f"{in_words(names)} have no game in round {number}. If they played one, it is missing."
        for (_, number), names in absent.items()
        if len(names) > 1
    ]
    notices = notices[:_MOST_NOTICES]
    one_starts_late = any(rounds[0] > 1 for rounds in attendance.section_rounds.values())
    if one_starts_late and attendance.entries["event"].nunique() > 1:
        notices.append(
            "Each file was taken for an event of its own, but not all start with round 1. "
            f"If they are one event, pass {options.TOURNAMENT.with_placeholder()} "
            "to check its rounds together."
        )
    return notices


def replacement_notices(
    attendance: Attendance, doubted: Collection[str], people: Collection[str]
) -> list[str]:
    """Name the players who start after others have stopped, since they may be the same people.

    A name that changes for good looks like a withdrawal and a late entry. The `doubted` players are
    left out. There is no notice if all are among `people`, whom the names file keeps apart.
    """
    last_rounds: dict[int, dict[str, int]] = defaultdict(dict)
    joiners_by_round = defaultdict(list)
    for seat, played in attendance.absentees:
        if seat["player"] not in doubted:
            last_rounds[seat["section"]][seat["player"]] = max(played)
            joiners_by_round[seat["section"], min(played)].append(seat["player"])
    notices = []
    for (section, number), joiners in joiners_by_round.items():
        # Not only those of the round before: a player may have sat that one out.
        leavers = {name: last for name, last in last_rounds[section].items() if last < number}
        latest_first = sorted(leavers, key=lambda name: -last_rounds[section][name])
        if leavers and not {*joiners, *leavers} <= set(people):
            notices.append(
                f"From round {number}, {listed(joiners, 4)} took the place of "
                f"{listed(latest_first, 4)}. "
                "If that is one person under two names, "
                f"{options.NAMES.with_placeholder()} joins them."
            )
        if len(notices) == _MOST_NOTICES:
            break
    return notices
