"""Takes an event from its seats to its standings.

The steps are: decide each game, drop repeated games, apply the director's rulings, cap the spreads,
find the doubts, and rank. `report.py` and `page.py` then describe the resulting `Event`.
"""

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
    """One tournament, or a season of them.

    It is made from all its seats in input order, as `seats.py` describes. `row_doubts` are those
    that the source has found already. `scores_are_typed` is true for a result sheet, whose totals
    cannot be recomputed and so get further checks.

    Attributes:
        seats: The decided seats, after rulings and caps.
        byes: The byes file, as seats.
        ranked: The standings, as `standings.py` describes.
        rulings: One row for each ruling, for the report.
        doubts, notices: What may make the standings wrong, and what is only worth knowing.
    """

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
        self.ranked["complete"] &= ~self.ranked["player"].isin(self._players_missing_a_game())

    def _players_missing_a_game(self) -> list[str]:
        players: list[str] = []
        for doubt in self.doubts:
            if doubt.kind is DoubtKind.missing_game:
                players += doubt.players
        return players

    def _rank(self, seats: pd.DataFrame, byes: pd.DataFrame) -> pd.DataFrame:
        """Rank the players. Every ranking goes through here, so a tie-break holds in them all."""
        return rank_players(seats, byes)

    def ranked_after(self, seats: pd.Index, byes: pd.Index) -> pd.DataFrame:
        """Rank by only the seats and byes with these index labels, such as the first rounds'."""
        return self._rank(self.seats.loc[seats], self.byes.loc[byes])

    def ranked_together(self) -> pd.DataFrame:
        """Rank all the players as one division, for a season's table."""
        seats = self.seats.assign(division="").astype({"division": TEXT})
        byes = self.byes.assign(division="").astype({"division": TEXT})
        return self._rank(seats, byes)

    def _without_unused_division(self, table: pd.DataFrame) -> pd.DataFrame:
        if (self.ranked["division"] == "").all():
            return table.drop(columns="division")
        return table

    @cached_property
    def standings(self) -> pd.DataFrame:
        """One row for each player, with `division` where there is one."""
        return self._without_unused_division(self.ranked)

    def statistics(self, most: int | None = None) -> pd.DataFrame:
        """The statistics of the first `most` players in the standings, or of all."""
        return self._without_unused_division(statistics(self.seats, self.ranked[:most]))

    def games(self, *, has_records: bool) -> pa.Table:
        """One row for each game and player, with `division` and `round` where there are any."""
        table = games_table(self.seats, has_records=has_records)
        further = self._without_unused_division(self.seats.filter(["division", "round"]))
        for name, column in further.items():
            table = table.append_column(name, to_arrow(column[self.seats["named"]]))
        return table

    def doubts_table(self, most: int | None = None) -> pa.Table:
        """One row for each of the first `most` doubts, or for all."""
        rows = [doubt._asdict() | {"code": doubt.kind.name} for doubt in self.doubts[:most]]
        return pa.Table.from_pylist(rows, DOUBT_SCHEMA)
