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

# The columns of a player-game that a doubt may quote.
_QUOTED = [
    *("game_id", "game", "file", "line", "event", "tournament", "date", "night", "division"),
    *("round", "round_number", "player", "total"),
]
_FURTHER = ["counts", "played", "players", "margin", "named", "forfeits", "is_pending"]
PlayerGame = dict[str, Any]


def grouped(player_games: pd.DataFrame, keys: list[str], *further: str) -> list[list[PlayerGame]]:
    """Group a few player-games by the keys, as records of those, `further` and _QUOTED."""
    if player_games.empty:
        return []
    columns = list(dict.fromkeys([*_QUOTED, *keys, *further]))
    return records_by(player_games.filter(columns), keys)


class Attendance:
    """Who played in which rounds, from decided player-games.

    `excused` has a row for each absence that needs no explaining, such as a bye from the byes file.
    Its columns are `event`, which is negative for any, `player`, and `round_number`, which is NA
    for any one round.

    Attributes:
        player-games: The `named` player-games. Adds `person`, `section` and `entry`, which number
        the players,
            sections and entries from 0.
        by_entry: Those player-games, grouped by entry.
        entries: The first player-game of each entry, indexed by entry.
        section_rounds: The round numbers of each section that has any, in order.
        plays_twice: For each player-game, whether its entry has another game in that numbered
        round. rounds_played: The rounds that each irregular did play, by entry. irregulars: Each
        irregular's first player-game as a plain row, with those rounds. Sparse sections
            are left out.
    """

    def __init__(self, player_games: pd.DataFrame, excused: pd.DataFrame) -> None:
        player_games = player_games.filter([*_QUOTED, *_FURTHER])
        if not player_games["named"].all():
            player_games = player_games[player_games["named"]].reset_index(drop=True)
        player_games["person"] = Groups.of(player_games["player"]).codes
        player_games["section"] = Groups.of(player_games["event"], player_games["division"]).codes
        self.by_entry = Groups.of(player_games["section"], player_games["person"])
        player_games["entry"] = self.by_entry.codes
        self.player_games = player_games
        self._excused = excused

        first_rows = self.by_entry.first(player_games.index.to_series()).to_numpy("int64")
        self.entries = taken(player_games, first_rows)
        self.section_rounds = self._rounds_of_sections()
        shares_round = self.by_entry.shared(player_games["round_number"].fillna(-1))
        self.plays_twice = shares_round & player_games["round_number"].notna().to_numpy()

        round_counts = {section: len(rounds) for section, rounds in self.section_rounds.items()}
        rounds_expected = self.entries["section"].map(round_counts)
        self.rounds_played = self._rounds_of_irregulars(rounds_expected)
        share_played = (self.by_entry.size() / rounds_expected).groupby(self.entries["section"])
        is_sparse = (share_played.transform("mean") < 0.5).to_numpy()
        self.irregulars = [
            (player_game, self.rounds_played[player_game["entry"]])
            for player_game in self.first_player_games(self.rounds_played)
            if not is_sparse[player_game["entry"]]
        ]

    def _rounds_of_sections(self) -> dict[int, list[int]]:
        numbers = self.player_games["round_number"].to_numpy("int64", na_value=-1)
        # Player-games mostly come round by round, and then few are left to compare.
        is_first = run_starts(numbers) | run_starts(self.player_games["section"].to_numpy())
        numbered = self.player_games.loc[is_first, ["section", "round_number"]].dropna()
        numbered = numbered.astype("int64").drop_duplicates().sort_values("round_number")
        rounds = defaultdict(list)
        for section, number in numbered.to_numpy().tolist():
            rounds[section].append(number)
        return dict(rounds)

    def _rounds_of_irregulars(self, rounds_expected: pd.Series) -> dict[int, set[int]]:
        is_numbered = self.player_games["round_number"].notna()
        single_rounds = self.by_entry.where(is_numbered & ~self.plays_twice).size()
        is_irregular = (single_rounds < rounds_expected).to_numpy()
        their_player_games = self.player_games[is_irregular.take(self.by_entry.codes) & is_numbered]
        rounds = defaultdict(set)
        for entry, number in (
            their_player_games[["entry", "round_number"]].to_numpy("int64").tolist()
        ):
            rounds[entry].add(number)
        return dict(rounds)

    @cached_property
    def _excuses(self) -> dict[tuple[int, str], list[int | None]]:
        """By `event` and player, the rounds that are excused. None is any one round."""
        return {
            (rows[0]["event"], rows[0]["player"]): [row["round_number"] for row in rows]
            for rows in records_by(self._excused, ["event", "player"])
        }

    def excuses(self, player_game: PlayerGame) -> list[int | None]:
        """The rounds from which this player-game's player is excused in its own event."""
        return self._excuses.get((player_game["event"], player_game["player"]), [])

    @cached_property
    def _rounds_sat_out(self) -> list[tuple[PlayerGame, set[int]]]:
        """Each irregular's first player-game, with the rounds that they sat out unexcused."""
        # A bye of no one event excuses one absence in the season: the first that it fits.
        unused = {name: list(own) for (event, name), own in self._excuses.items() if event < 0}
        found = []
        for player_game, played in self.irregulars:
            rounds, excuses = self.section_rounds[player_game["section"]], self.excuses(player_game)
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
            spare = unused.get(player_game["player"], [])
            for number in list(lacking):
                if number in spare or None in spare:
                    spare.remove(number if number in spare else None)
                    lacking.remove(number)
            found.append((player_game, set(lacking)))
        return found

    @cached_property
    def gaps(self) -> dict[int, set[int]]:
        """The unexcused gaps of each entry that has any."""
        gaps = {}
        for player_game, lacking in self._rounds_sat_out:
            played = self.rounds_played[player_game["entry"]]
            first, last = min(played), max(played)
            if between := {number for number in lacking if first < number < last}:
                gaps[player_game["entry"]] = between
        return gaps

    def sitting_out(self, doubts: Iterable[Doubt]) -> dict[tuple[int, int], list[PlayerGame]]:
        """By section and round, the first game of each who sat out, unless a doubt says why."""
        explained = {absence for doubt in doubts for absence in doubt.explains}
        absent = defaultdict(list)
        for player_game, lacking in self._rounds_sat_out:
            for number in lacking:
                if absence_of(player_game, number) not in explained:
                    absent[player_game["section"], number].append(player_game)
        return dict(sorted(absent.items()))

    def first_player_games(self, entries: Iterable[int]) -> list[PlayerGame]:
        """The first player-game of each of these entries, as a plain row."""
        places = np.fromiter(entries, np.int64)
        return to_records(taken(self.entries, places)) if len(places) else []

    def as_guessed(self, doubts: Iterable[Doubt]) -> "Attendance":
        """The attendance as it would be if each doubt's guess at a correction were right."""
        guesses = [doubt.guess for doubt in doubts if doubt.guess]
        if not guesses:
            return self
        games = [game for guess in guesses for game in guess.games]
        involved = self.player_games.loc[
            self.player_games["game_id"].isin(games), ["game_id", "player"]
        ]
        player_games_of_game = defaultdict(list)
        for place, game, player in involved.itertuples():
            player_games_of_game[game].append((place, player))

        new_values: dict[str, dict[int, object]] = defaultdict(dict)
        for guess in guesses:
            for place, player in (
                player_game for game in guess.games for player_game in player_games_of_game[game]
            ):
                if guess.player in (None, player):
                    for column, value in guess.values.items():
                        new_values[column][place] = value
        player_games = self.player_games.copy()
        for column, values in new_values.items():
            player_games.loc[list(values), column] = list(values.values())
        return Attendance(player_games, self._excused)


def is_in_named_round(player_games: pd.DataFrame) -> pd.Series:
    """Mark the player-games whose round has a name and no number, as a playoff's does."""
    return (player_games["round_number"].isna() & (player_games.get("round", "") != "")).astype(
        bool
    )


def is_in_thin_round(player_games: pd.DataFrame) -> pd.Series:
    """Mark the player-games in no numbered round, or in one that is half empty."""
    round_sizes = (
        player_games.groupby(["section", "round_number"])["game_id"].transform("size").fillna(0)
    )
    return (
        2 * round_sizes <= round_sizes.groupby(player_games["section"]).transform("max")
    ).astype(bool)


def absence_of(player_game: PlayerGame, round_number: int) -> Absence:
    """The absence of this player-game's player from a round of its section."""
    return Absence(
        player_game["event"], player_game["division"], player_game["player"], round_number
    )
