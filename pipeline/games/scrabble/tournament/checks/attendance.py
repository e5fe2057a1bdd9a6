"""Works out who played in which rounds.

The words that the checks use:

    section     One division of one tournament or night
    entry       One person in one section
    absentee    An entry that lacks some numbered round of its section, or has two games in one
    gap         A round that an entry lacks, between two that it played
    sit out     To have a gap; or to lack the first or the latest round, and play the one beside it

A longer absence at the start or the end is a late entry or a withdrawal. In a sparse section, such
as a ladder, most players lack most rounds, and so nobody has a gap or sits out.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.aggregates import Groups
from pipeline.columns.frames import records_by, taken, to_records
from pipeline.games.scrabble.tournament.doubts import Absence, Doubt

# The columns of a seat that a doubt may quote.
_QUOTED = [
    *("game_id", "game", "file", "line", "event", "tournament", "night", "division"),
    *("round", "round_number", "player", "total"),
]
_FURTHER = ["date", "counts", "played", "players", "margin", "named", "forfeits"]
Seat = dict[str, Any]


def grouped(seats: pd.DataFrame, keys: list[str], *further: str) -> list[list[Seat]]:
    """Group a few seats by the keys, as plain rows with those, the `further` and the _QUOTED."""
    columns = list(dict.fromkeys([*_QUOTED, *keys, *further]))
    return records_by(seats.filter(columns), keys)


class Attendance:
    """Who played in which rounds, from decided seats.

    `excused` has a row for each absence that needs no explaining, such as a bye from the byes file.
    Its columns are `event`, which is negative for any, `player`, and `round_number`, which is NA
    for any one round.

    Attributes:
        seats: The `named` seats. Adds `person`, `section` and `entry`, which number the players,
            sections and entries from 0.
        by_entry: Those seats, grouped by entry.
        entries: The first seat of each entry, indexed by entry.
        section_rounds: The round numbers of each section that has any, in order.
        plays_twice: For each seat, whether its entry has another game in that numbered round.
        absentee_rounds: The rounds that each absentee did play, by entry.
        absentees: Each absentee's first seat as a plain row, with those rounds. Sparse sections
            are left out.
    """

    def __init__(self, seats: pd.DataFrame, excused: pd.DataFrame) -> None:
        seats = seats.filter([*_QUOTED, *_FURTHER])
        if not seats["named"].all():
            seats = seats[seats["named"]].reset_index(drop=True)
        seats["person"] = Groups.of(seats["player"]).codes
        seats["section"] = Groups.of(seats["event"], seats["division"]).codes
        self.by_entry = Groups.of(seats["section"], seats["person"])
        seats["entry"] = self.by_entry.codes
        self.seats = seats
        self._excused = excused

        first_rows = self.by_entry.first(seats.index.to_series()).to_numpy("int64")
        self.entries = taken(seats, first_rows)
        self.section_rounds = self._rounds_of_sections()
        shares_round = self.by_entry.shared(seats["round_number"].fillna(-1))
        self.plays_twice = shares_round & seats["round_number"].notna().to_numpy()

        round_counts = {section: len(rounds) for section, rounds in self.section_rounds.items()}
        rounds_expected = self.entries["section"].map(round_counts)
        self.absentee_rounds = self._rounds_of_absentees(rounds_expected)
        share_played = (self.by_entry.size() / rounds_expected).groupby(self.entries["section"])
        is_sparse = (share_played.transform("mean") < 0.5).to_numpy()
        self.absentees = [
            (seat, self.absentee_rounds[seat["entry"]])
            for seat in self.first_seats(self.absentee_rounds)
            if not is_sparse[seat["entry"]]
        ]

    def _rounds_of_sections(self) -> dict[int, list[int]]:
        numbered = self.seats.loc[self.seats["round_number"].notna(), ["section", "round_number"]]
        numbered = numbered.astype("int64").drop_duplicates().sort_values("round_number")
        rounds = defaultdict(list)
        for section, number in numbered.to_numpy().tolist():
            rounds[section].append(number)
        return dict(rounds)

    def _rounds_of_absentees(self, rounds_expected: pd.Series) -> dict[int, set[int]]:
        is_numbered = self.seats["round_number"].notna()
        rounds_played = self.by_entry.where(is_numbered & ~self.plays_twice).size()
        is_absentee = (rounds_played < rounds_expected).to_numpy()
        their_seats = self.seats[is_absentee.take(self.by_entry.codes) & is_numbered]
        rounds = defaultdict(set)
        for entry, number in their_seats[["entry", "round_number"]].to_numpy("int64").tolist():
            rounds[entry].add(number)
        return dict(rounds)

    @cached_property
    def _excuses_by_player(self) -> dict[str, list[Seat]]:
        return {rows[0]["player"]: rows for rows in records_by(self._excused, ["player"])}

    def excuses(self, seat: Seat) -> list[int | None]:
        """The rounds from which this seat's player is excused in its event. None is any one."""
        rows = self._excuses_by_player.get(seat["player"], ())
        return [
            row["round_number"] for row in rows if row["event"] < 0 or row["event"] == seat["event"]
        ]

    @cached_property
    def _rounds_sat_out(self) -> list[tuple[Seat, set[int]]]:
        """Each absentee's first seat, with the rounds that they sat out unexcused."""
        found = []
        for seat, played in self.absentees:
            rounds, excuses = self.section_rounds[seat["section"]], self.excuses(seat)
            present = played | {number for number in excuses if number is not None}
            first, last = min(present), max(present)
            if len(rounds) > 1 and first == rounds[1]:
                first = rounds[0]
            if len(rounds) > 1 and last == rounds[-2]:
                last = rounds[-1]
            lacking = [number for number in rounds if first <= number <= last]
            lacking = [number for number in lacking if number not in present]
            # A bye that names no round explains a gap, before it explains the first or last round.
            lacking.sort(key=lambda number: number in (rounds[0], rounds[-1]))
            found.append((seat, set(lacking[excuses.count(None) :])))
        return found

    @cached_property
    def gaps(self) -> dict[int, set[int]]:
        """The unexcused gaps of each entry that has any."""
        gaps = {}
        for seat, lacking in self._rounds_sat_out:
            played = self.absentee_rounds[seat["entry"]]
            first, last = min(played), max(played)
            if between := {number for number in lacking if first < number < last}:
                gaps[seat["entry"]] = between
        return gaps

    def sitting_out(self, doubts: Iterable[Doubt]) -> dict[tuple[int, int], list[Seat]]:
        """By section and round, the first seats of those who sat out for no doubt's reason."""
        explained = {absence for doubt in doubts for absence in doubt.explains}
        absent = defaultdict(list)
        for seat, lacking in self._rounds_sat_out:
            for number in lacking:
                if absence_of(seat, number) not in explained:
                    absent[seat["section"], number].append(seat)
        return dict(sorted(absent.items()))

    def first_seats(self, entries: Iterable[int]) -> list[Seat]:
        """The first seat of each of these entries, as a plain row."""
        return to_records(taken(self.entries, np.fromiter(entries, np.int64)))

    def mended(self, doubts: Iterable[Doubt]) -> "Attendance":
        """The attendance as it would be if the likeliest correction of each doubt were made."""
        mends = [doubt.mend for doubt in doubts if doubt.mend]
        if not mends:
            return self
        games = [game for mend in mends for game in mend.games]
        involved = self.seats.loc[self.seats["game_id"].isin(games), ["game_id", "player"]]
        seats_of_game = defaultdict(list)
        for place, game, player in involved.itertuples():
            seats_of_game[game].append((place, player))

        new_values: dict[str, dict[int, object]] = defaultdict(dict)
        for mend in mends:
            for place, player in (seat for game in mend.games for seat in seats_of_game[game]):
                if mend.player in (None, player):
                    for column, value in mend.values.items():
                        new_values[column][place] = value
        seats = self.seats.copy()
        for column, values in new_values.items():
            seats.loc[list(values), column] = list(values.values())
        return Attendance(seats, self._excused)


def absence_of(seat: Seat, round_number: int) -> Absence:
    """The absence of this seat's player from a round of its section."""
    return Absence(seat["event"], seat["division"], seat["player"], round_number)
