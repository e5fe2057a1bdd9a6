"""An event as a whole: its decided games, its doubts, and its standings."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import to_arrow
from pipeline.columns.frames import TEXT
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.tournament.director import Tournament
from pipeline.games.scrabble.tournament.doubts import DOUBT_SCHEMA, Doubt, DoubtKind, find_doubts
from pipeline.games.scrabble.tournament.rulings import apply_rulings
from pipeline.games.scrabble.tournament.seats import (
    decide_games,
    games_table,
    with_every_column,
    without_repeats,
)
from pipeline.games.scrabble.tournament.standings import bye_seats, capped, rank_players
from pipeline.games.scrabble.tournament.statistics import statistics


class Event:
    """One tournament, or a season of them, from all its seats in input order."""

    def __init__(
        self,
        seats: pd.DataFrame,
        tournament: Tournament,
        row_doubts: Iterable[Doubt] = (),
        *,
        scores_are_typed: bool = False,
    ) -> None:
        self.tournament = tournament
        seats = decide_games(with_every_column(seats, tournament))
        self.notices: list[str] = []
        if "fingerprint" in seats:
            seats, self.notices = without_repeats(seats)
        if len(tournament.spread_caps) > 1 and len(seats) and seats["round_number"].isna().all():
            raise ScorepipeError("A spread cap for each round needs numbered rounds. Give one cap.")
        seats, self.rulings = apply_rulings(seats.reset_index(drop=True), tournament)
        self.seats = seats.assign(spread=capped(seats, tournament))
        self.byes = bye_seats(seats, tournament)
        self.doubts, notices = find_doubts(
            self.seats, self.byes, tournament, row_doubts, scores_are_typed=scores_are_typed
        )
        self.notices += notices
        self.ranked = self._rank(self.seats, self.byes)
        missing = [
            name
            for doubt in self.doubts
            if doubt.kind is DoubtKind.missing_game
            for name in doubt.players
        ]
        self.ranked["complete"] &= ~self.ranked["player"].isin(missing)

    def _rank(self, seats: pd.DataFrame, byes: pd.DataFrame) -> pd.DataFrame:
        """Every ranking of the event goes through this, so that a tie-break holds in them all."""
        return rank_players(seats, byes)

    def ranked_after(self, seats: pd.Index, byes: pd.Index) -> pd.DataFrame:
        """The ranking by only these of its `seats` and `byes`, such as the first rounds'."""
        return self._rank(self.seats.loc[seats], self.byes.loc[byes])

    def ranked_together(self) -> pd.DataFrame:
        """The ranking of all the players as one division, as a season has it."""
        seats, byes = (
            table.assign(division="").astype({"division": TEXT})
            for table in (self.seats, self.byes)
        )
        return self._rank(seats, byes)

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.drop(columns="division") if (self.ranked["division"] == "").all() else table

    @cached_property
    def standings(self) -> pd.DataFrame:
        """One row for each player, with `division` where there is one."""
        return self._shown(self.ranked)

    def statistics(self, most: int | None = None) -> pd.DataFrame:
        """One row for each of the first rows of the standings."""
        return self._shown(statistics(self.seats, self.ranked[:most]))

    def games(self, *, has_records: bool) -> pa.Table:
        """One row for each game and player."""
        table = games_table(self.seats, has_records=has_records)
        for name, column in self._shown(self.seats.filter(["division", "round"])).items():
            table = table.append_column(name, to_arrow(column[self.seats["named"]]))
        return table

    def doubts_table(self, most: int | None = None) -> pa.Table:
        """One row for each of the first doubts."""
        rows = [doubt._asdict() | {"code": doubt.kind.name} for doubt in self.doubts[:most]]
        return pa.Table.from_pylist(rows, DOUBT_SCHEMA)
