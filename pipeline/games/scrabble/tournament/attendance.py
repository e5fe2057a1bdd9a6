"""Who played in which rounds, and notices of comings and goings that may be slips."""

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

# What a doubt says of a seat.
PLACE = ["game_id", "game", "file", "line", "tournament", "division", "round", "player", "total"]
_MOST_NOTICES = 8


class Attendance:
    """Who played in which rounds.

    Its seats have numbers for the `event`, for the event's `section` (its division), for the
    `person`, and for the `entry` of a person in a section.
    """

    def __init__(self, seats: pd.DataFrame, byes: pd.DataFrame) -> None:
        seats = seats.filter(
            [*PLACE, "round_number", "counts", "played", "players", "margin", "named"]
        )
        if not seats["named"].all():
            seats = seats[seats["named"]].reset_index(drop=True)
        seats["event"] = Groups.of(seats["tournament"]).codes
        seats["person"] = Groups.of(seats["player"]).codes
        seats["section"] = Groups.of(seats["event"], seats["division"]).codes
        self.by_entry = Groups.of(seats["section"], seats["person"])
        seats["entry"] = self.by_entry.codes
        self.seats = seats
        self.entries = taken(seats, self.by_entry.first(seats.index.to_series()).to_numpy("int64"))
        numbered = seats.loc[seats["round_number"].notna(), ["section", "round_number"]]
        self.section_rounds: dict[int, list[int]] = defaultdict(list)
        numbered = numbered.astype("int64").drop_duplicates().sort_values("round_number")
        for section, number in numbered.to_numpy().tolist():
            self.section_rounds[section].append(number)
        shares_round = self.by_entry.shared(seats["round_number"].fillna(-1))
        self.plays_twice = shares_round & seats["round_number"].notna().to_numpy()
        self.rounds = self._rounds_of_absentees()
        self.absentees = list(zip(self.rows(self.rounds), self.rounds.values(), strict=True))
        self._byes = byes

    def _rounds_of_absentees(self) -> dict[int, set[int]]:
        """For each entry that lacks any numbered round of its section: the rounds that it has."""
        has_round = self.seats["round_number"].notna() & ~self.plays_twice
        sections = self.entries["section"]
        expected = sections.map({section: len(own) for section, own in self.section_rounds.items()})
        is_absent = (self.by_entry.where(has_round).size() < expected).to_numpy()
        own = self.seats[is_absent.take(self.by_entry.codes) & self.seats["round_number"].notna()]
        rounds = defaultdict(set)
        for entry, number in own[["entry", "round_number"]].to_numpy("int64").tolist():
            rounds[entry].add(number)
        return dict(rounds)

    @cached_property
    def gaps(self) -> dict[int, set[int]]:
        """The rounds that each entry lacks between its first and its last, and has no bye for."""
        byes = defaultdict(list)
        for bye in to_records(self._byes[["player", "round_number"]]):
            byes[bye["player"]].append(bye["round_number"])
        gaps = {}
        for row, own in self.absentees:
            first, last = min(own), max(own)
            lacking = {n for n in self.section_rounds[row["section"]] if first < n < last} - own
            excused = byes.get(row["player"], [])
            if len(lacking := lacking - set(excused)) > excused.count(None):
                gaps[row["entry"]] = lacking
        return gaps

    def rows(self, entries: Iterable[int]) -> list[dict[str, Any]]:
        """The first seat of each of these entries."""
        return to_records(taken(self.entries, np.fromiter(entries, np.int64)))


def edge_notices(attendance: Attendance, doubted: Collection[str]) -> list[str]:
    """A game left out of the first or last round looks like late entries, or a round under way."""
    absent = defaultdict(list)
    for row, own in attendance.absentees:
        rounds = attendance.section_rounds[row["section"]]
        for edge, inner in ((rounds[:1], rounds[1:2]), (rounds[-1:], rounds[-2:-1])):
            if not own & set(edge) and own & set(inner) and row["player"] not in doubted:
                absent[row["section"], *edge].append(row["player"])
    notices = [
        f"{in_words(names)} have no game in round {number}. If they played one, it is missing."
        for (_, number), names in absent.items()
        if len(names) > 1
    ][:_MOST_NOTICES]
    firsts = [min(rounds) for rounds in attendance.section_rounds.values()]
    if max(firsts, default=0) > 1 and attendance.entries["event"].nunique() > 1:
        notices.append(
            "Each file was taken for an event of its own, but not all start with round 1. "
            f"If they are one event, pass {options.TOURNAMENT.with_placeholder()} "
            "to check its rounds together."
        )
    return notices


def handover_notices(
    attendance: Attendance, doubted: Collection[str], people: Collection[str]
) -> list[str]:
    """A name that changes for good looks like a withdrawal and a late entry."""
    last_rounds, joiners = defaultdict[int, dict[str, int]](dict), defaultdict(list)
    for row, own in attendance.absentees:
        if row["player"] not in doubted:
            last_rounds[row["section"]][row["player"]] = max(own)
            joiners[row["section"], min(own)].append(row["player"])
    notices = []
    for (section, number), new in joiners.items():
        # Not only those of the round before: a player may have sat that one out.
        leavers = {name: last for name, last in last_rounds[section].items() if last < number}
        latest_first = sorted(leavers, key=leavers.__getitem__, reverse=True)
        if leavers and not {*new, *leavers} <= set(people):
            notices.append(
                f"From round {number}, {listed(new, 4)} took the place of "
                f"{listed(latest_first, 4)}. "
                "If that is one person under two names, "
                f"{options.NAMES.with_placeholder()} joins them."
            )
        if len(notices) == _MOST_NOTICES:
            break
    return notices
