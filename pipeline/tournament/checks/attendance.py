"""Works out who played in which rounds.

The words that the checks use:

    section     One division of one tournament or night
    entry       One person in one section
    irregular   An entry that lacks some numbered round of its section, or has two games in one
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

from pipeline.columns.arrays import run_starts
from pipeline.columns.frames import records_by, taken, to_records
from pipeline.columns.groups import Groups
from pipeline.tournament.doubts import Absence, Doubt

# The columns of a seat that a doubt may quote.
_QUOTED = [
    *("game_id", "game", "file", "line", "event", "tournament", "date", "night", "division"),
    *("round", "round_number", "player", "total"),
]
_FURTHER = ["counts", "played", "players", "margin", "named", "forfeits", "is_pending"]
Seat = dict[str, Any]


def grouped(seats: pd.DataFrame, keys: list[str], *further: str) -> list[list[Seat]]:
    """Group a few seats by the keys, as plain rows with those, the `further` and the _QUOTED."""
    if seats.empty:
        return []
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
        rounds_played: The rounds that each irregular did play, by entry.
        irregulars: Each irregular's first seat as a plain row, with those rounds. Sparse sections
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
        self.rounds_played = self._rounds_of_irregulars(rounds_expected)
        share_played = (self.by_entry.size() / rounds_expected).groupby(self.entries["section"])
        is_sparse = (share_played.transform("mean") < 0.5).to_numpy()
        self.irregulars = [
            (seat, self.rounds_played[seat["entry"]])
            for seat in self.first_seats(self.rounds_played)
            if not is_sparse[seat["entry"]]
        ]

    def _rounds_of_sections(self) -> dict[int, list[int]]:
        numbers = self.seats["round_number"].to_numpy("int64", na_value=-1)
        # Seats mostly come round by round, and then few are left to compare.
        is_first = run_starts(numbers) | run_starts(self.seats["section"].to_numpy())
        numbered = self.seats.loc[is_first, ["section", "round_number"]].dropna()
        numbered = numbered.astype("int64").drop_duplicates().sort_values("round_number")
        rounds = defaultdict(list)
        for section, number in numbered.to_numpy().tolist():
            rounds[section].append(number)
        return dict(rounds)

    def _rounds_of_irregulars(self, rounds_expected: pd.Series) -> dict[int, set[int]]:
        is_numbered = self.seats["round_number"].notna()
        single_rounds = self.by_entry.where(is_numbered & ~self.plays_twice).size()
        is_irregular = (single_rounds < rounds_expected).to_numpy()
        their_seats = self.seats[is_irregular.take(self.by_entry.codes) & is_numbered]
        rounds = defaultdict(set)
        for entry, number in their_seats[["entry", "round_number"]].to_numpy("int64").tolist():
            rounds[entry].add(number)
        return dict(rounds)

    @cached_property
    def _excuses(self) -> dict[tuple[int, str], list[int | None]]:
        """By `event` and player, the rounds that are excused. None is any one round."""
        return {
            (rows[0]["event"], rows[0]["player"]): [row["round_number"] for row in rows]
            for rows in records_by(self._excused, ["event", "player"])
        }

    def excuses(self, seat: Seat) -> list[int | None]:
        """The rounds from which this seat's player is excused in its own event."""
        return self._excuses.get((seat["event"], seat["player"]), [])

    @cached_property
    def _rounds_sat_out(self) -> list[tuple[Seat, set[int]]]:
        """Each irregular's first seat, with the rounds that they sat out unexcused."""
        # A bye of no one event excuses one absence in the season: the first that it fits.
        unused = {name: list(own) for (event, name), own in self._excuses.items() if event < 0}
        found = []
        for seat, played in self.irregulars:
            rounds, excuses = self.section_rounds[seat["section"]], self.excuses(seat)
            present = played | {number for number in excuses if number is not None}
            first, last = min(present), max(present)
            if len(rounds) > 1 and first == rounds[1]:
                first = rounds[0]
            if len(rounds) > 1 and last == rounds[-2]:
                last = rounds[-1]
            lacking = [own for own in rounds if first <= own <= last and own not in present]
            # A bye that names no round explains a gap, before it explains the first or last round.
            lacking.sort(key=lambda number: number in (rounds[0], rounds[-1]))
            lacking = lacking[excuses.count(None) :]
            spare = unused.get(seat["player"], [])
            for number in list(lacking):
                if number in spare or None in spare:
                    spare.remove(number if number in spare else None)
                    lacking.remove(number)
            found.append((seat, set(lacking)))
        return found

    @cached_property
    def gaps(self) -> dict[int, set[int]]:
        """The unexcused gaps of each entry that has any."""
        gaps = {}
        for seat, lacking in self._rounds_sat_out:
            played = self.rounds_played[seat["entry"]]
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
        places = np.fromiter(entries, np.int64)
        return to_records(taken(self.entries, places)) if len(places) else []

    def as_guessed(self, doubts: Iterable[Doubt]) -> "Attendance":
        """The attendance as it would be if each doubt's guess at a correction were right."""
        guesses = [doubt.guess for doubt in doubts if doubt.guess]
        if not guesses:
            return self
        games = [game for guess in guesses for game in guess.games]
        involved = self.seats.loc[self.seats["game_id"].isin(games), ["game_id", "player"]]
        seats_of_game = defaultdict(list)
        for place, game, player in involved.itertuples():
            seats_of_game[game].append((place, player))

        new_values: dict[str, dict[int, object]] = defaultdict(dict)
        for guess in guesses:
            for place, player in (seat for game in guess.games for seat in seats_of_game[game]):
                if guess.player in (None, player):
                    for column, value in guess.values.items():
                        new_values[column][place] = value
        seats = self.seats.copy()
        for column, values in new_values.items():
            seats.loc[list(values), column] = list(values.values())
        return Attendance(seats, self._excused)


def is_in_named_round(seats: pd.DataFrame) -> pd.Series:
    """Mark the seats whose round has a name and no number, as a playoff's does."""
    return (seats["round_number"].isna() & (seats.get("round", "") != "")).astype(bool)


def is_in_thin_round(seats: pd.DataFrame) -> pd.Series:
    """For whole sections of seats: whether each is in no numbered round, or in one half empty."""
    round_sizes = seats.groupby(["section", "round_number"])["game_id"].transform("size").fillna(0)
    return (2 * round_sizes <= round_sizes.groupby(seats["section"]).transform("max")).astype(bool)


def absence_of(seat: Seat, round_number: int) -> Absence:
    """The absence of this seat's player from a round of its section."""
    return Absence(seat["event"], seat["division"], seat["player"], round_number)
