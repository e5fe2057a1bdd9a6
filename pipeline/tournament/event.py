"""Takes an event from its player-games to its standings.

The steps are: decide each game, drop repeated games, apply the director's rulings, cap the spreads,
find the doubts, give byes, and rank. `report.py` and `page.py` then describe the resulting `Event`.
"""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import to_arrow
from pipeline.columns.frames import TEXT
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.rules import results_of
from pipeline.tournament.checks.formats import MOST_GAMES, finishes, knockout_doubts
from pipeline.tournament.checks.review import open_and_accepted, review
from pipeline.tournament.director import Tournament
from pipeline.tournament.doubts import Doubt, DoubtKind, doubts_table
from pipeline.tournament.event_names import EventNames
from pipeline.tournament.player_games import (
    decide_games,
    games_table,
    with_every_column,
    with_listed_divisions,
    without_repeats,
)
from pipeline.tournament.roster import entrants_table, roster_of
from pipeline.tournament.rulings import apply_rulings
from pipeline.tournament.standings import (
    ANY_EVENT,
    Ranking,
    bye_player_games,
    capped,
    earned_byes,
    rank_players,
    with_absentees,
    with_rates,
)
from pipeline.tournament.statistics import attendance_and_scores, statistics
from pipeline.wording import counted

_SEASON_COLUMNS = [
    *("rank", "player", "events", "games", "wins", "losses", "ties", "win_percentage"),
    *("spread", "spread_per_game", "mean_score", "high_game", "move", "complete"),
]


class Event:
    """One tournament, or a season of tournaments or club nights.

    It is made from all its player-games in input order, as `player_games.py` describes.
    `row_doubts` are those that the source has found already. `scores_are_typed` is true for a
    result sheet, whose totals cannot be recomputed and so get further checks.

    Attributes:
        player-games: The decided player-games, after rulings and caps.
        byes: The byes file, and the byes of those who sat out, as player-games.
        roster, entrants: What software and the list say of each player, as in `roster.py`.
        names: What each tournament or night is called, by its `event` number.
        ranked: The standings, as `standings.py` describes.
        rulings: One row for each ruling, for the report.
        doubts, accepted: What may make the standings wrong, and what the director has accepted.
        notices: What is only worth knowing.
    """

    def __init__(
        self,
        player_games: pd.DataFrame,
        tournament: Tournament,
        row_doubts: Iterable[Doubt] = (),
        *,
        scores_are_typed: bool = False,
    ) -> None:
        self.tournament = tournament
        player_games = with_listed_divisions(
            with_every_column(player_games, tournament), tournament
        )
        player_games = decide_games(player_games)
        self.notices: list[str] = []
        if "fingerprint" in player_games:
            player_games, self.notices = without_repeats(player_games)
        if (
            len(tournament.spread_caps) > 1
            and len(player_games)
            and player_games["round_number"].isna().all()
        ):
            raise ScorepipeError("A spread cap for each round needs numbered rounds. Give one cap.")
        player_games, self.rulings = apply_rulings(player_games.reset_index(drop=True), tournament)
        self.player_games = player_games.assign(spread=capped(player_games, tournament))
        self.names = EventNames(player_games, tournament)
        is_knockout = tournament.rank_by == "knockout"
        if is_knockout and self.is_season:
            raise ScorepipeError(
                f"{options.RANK_BY.set_to('knockout')} ranks one event, but the input has "
                f"{counted(len(self.names), self.names.noun)}. Rank the season by wins or "
                "percentage. If they are one event, pass "
                f"{options.TOURNAMENT.with_placeholder()}."
            )
        needs_finishes = is_knockout or len(player_games) <= 2 * MOST_GAMES
        if "round" in player_games and not self.is_season and needs_finishes:
            self.player_games["finish"] = finishes(self.player_games)
        self.byes = bye_player_games(player_games, tournament)
        self.roster = roster_of(player_games)
        self.entrants = entrants_table(tournament.entrants, self.roster)

        found = review(
            self.player_games,
            self.byes,
            self.roster,
            self.entrants,
            tournament,
            self.names,
            row_doubts,
            scores_are_typed=scores_are_typed,
        )
        self.doubts, self.accepted = found.doubts, found.accepted
        self.notices += found.notices
        if found.earn_byes:
            earned = earned_byes(found.earn_byes, tournament)
            self.byes = pd.concat([self.byes, earned], ignore_index=True)
        self._void_accepted_games()
        self.ranked = self._flag_missing_games(self._rank_overall(self.player_games, self.byes))
        if "finish" in self.player_games and self.player_games["finish"].any():
            self._doubt_the_order()

    @property
    def is_season(self) -> bool:
        """Whether there are several tournaments or nights."""
        return len(self.names) > 1

    def differs_from_scores(self, player_games: pd.DataFrame) -> pd.Series:
        """Mark those of the `player_games` whose result or spread is not what their scores give."""
        spreads = capped(player_games.assign(spread=player_games["margin"]), self.tournament)
        return (player_games["spread"] != spreads) | (
            player_games["result"] != results_of(player_games["margin"])
        )

    def _void_accepted_games(self) -> None:
        """Once it is accepted that a game counts for nobody, its players wait for nothing."""
        kinds = (DoubtKind.uncounted_game, DoubtKind.crowded_game)
        uncounted = [doubt for doubt in self.accepted if doubt.kind in kinds]
        if games := [game for doubt in uncounted for game in doubt.games]:
            is_accepted = self.player_games["game_id"].isin(games)
            self.player_games["complete"] |= is_accepted
            if "is_pending" in self.player_games:
                self.player_games["is_pending"] &= ~is_accepted

    def _doubt_the_order(self) -> None:
        """Add a doubt wherever a knockout would order the players otherwise."""
        ranking = self._overall._replace(by="knockout")
        by_finish = self._rank(self.player_games, self.byes, ranking)
        doubts = list(knockout_doubts(self.ranked, by_finish, self.player_games))
        still_open, accepted = open_and_accepted(doubts, self.player_games, self.tournament)
        self.doubts += still_open
        self.accepted += accepted

    def _flag_missing_games(self, ranked: pd.DataFrame) -> pd.DataFrame:
        missing = [doubt for doubt in self.doubts if doubt.kind is DoubtKind.missing_game]
        players = [player for doubt in missing for player in doubt.players]
        return ranked.assign(complete=ranked["complete"] & ~ranked["player"].isin(players))

    def _rank(
        self, player_games: pd.DataFrame, byes: pd.DataFrame, ranking: Ranking
    ) -> pd.DataFrame:
        """Rank the players. Every ranking goes through here, so a tie-break holds in them all."""
        return rank_players(player_games, byes, ranking)

    @property
    def _overall(self) -> Ranking:
        """As the director chose. A withdrawal or a carried record is not a season's."""
        # With a list, an entrant is ranked from their first game.
        fewest = 1 if self.tournament.entrants else 0
        return Ranking(
            by=self.tournament.rank_by,
            min_games=max(self.tournament.min_games, fewest),
            roster=None if self.is_season else self.roster,
        )

    def _rank_overall(self, player_games: pd.DataFrame, byes: pd.DataFrame) -> pd.DataFrame:
        return self._rank(player_games, byes, self._overall)

    def ranked_by_event(self, player_games: pd.Index, byes: pd.Index) -> pd.DataFrame:
        """Each event's own standings, with `event`, from the player-games and byes with these
        labels.

        In a season they are by wins, since the director's choice is for the season's table.
        """
        chosen_player_games, chosen_byes = self.player_games.loc[player_games], self.byes.loc[byes]
        if not self.is_season:
            return self._rank_overall(chosen_player_games, chosen_byes).assign(event=0)
        chosen_byes = chosen_byes[chosen_byes["event"] != ANY_EVENT]
        ranking = Ranking(within=("event", "division"), roster=self.roster)
        return self._rank(chosen_player_games, chosen_byes, ranking)

    @cached_property
    def season(self) -> pd.DataFrame:
        """The season's table, in which all the players are one division.

        `move` is the places gained since before the latest event. It is NA for a player who lacks
        a rank either then or now.
        """
        player_games = self.player_games.assign(division="").astype({"division": TEXT})
        byes = self.byes.assign(division="").astype({"division": TEXT})
        table = self._flag_missing_games(self._rank_overall(player_games, byes))

        latest = player_games.loc[player_games["counts"], "event"].to_numpy().max(initial=0)
        before = self._rank_overall(
            player_games[player_games["event"] < latest], byes[byes["event"] < latest]
        )
        ranks_before = before.set_index("player")["rank"].reindex(table["player"])
        table["move"] = ranks_before.array - table["rank"]

        table = with_rates(table).merge(attendance_and_scores(player_games), how="left")
        return table.fillna({"events": 0})[_SEASON_COLUMNS]

    def without_unused_division(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table, without `division` if the event has none."""
        if (self.ranked["division"] == "").all():
            return table.drop(columns="division")
        return table

    @cached_property
    def standings(self) -> pd.DataFrame:
        """One row for each player and entrant, with `division` and `rating` where there is any."""
        table = self.ranked
        if len(self.absentees):
            table = with_absentees(table, self.entrants["division"])
        if self.entrants["rating"].notna().any():
            table = table.join(self.entrants["rating"], on="player")
        return self.without_unused_division(table)

    @cached_property
    def absentees(self) -> list[str]:
        """The entrants who have no game."""
        return self.entrants.index[~self.entrants.index.isin(self.ranked["player"])].tolist()

    def statistics(self, most: int | None = None) -> pd.DataFrame:
        """The statistics of the first `most` players in the standings, or of all."""
        return self.without_unused_division(statistics(self.player_games, self.ranked[:most]))

    def games(self, *, has_records: bool) -> pa.Table:
        """One row for each game and player, with any `division`, `round` and `night`."""
        table = games_table(self.player_games, has_records=has_records)
        further = self.without_unused_division(
            self.player_games.filter(["division", "round", "night"])
        )
        for name, column in further.items():
            table = table.append_column(name, to_arrow(column[self.player_games["named"]]))
        return table

    def doubts_table(self, most: int | None = None) -> pa.Table:
        """One row for each of the first `most` doubts, or for all."""
        return doubts_table(self.doubts[:most], self.player_games)
