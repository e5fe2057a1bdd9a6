"""Builds the content of a season's page, from the parts in `cards.py`.

It has the season's table and records, each event's standings and results, and each player's season.
Only the latest event has a cross-table and a chart, since a hundred of each would be too heavy.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.columns.frames import to_records
from pipeline.report.model import Row
from pipeline.tournament.event import Event
from pipeline.tournament.outputs.cards import (
    Division,
    Marks,
    Player,
    divisions_by_event,
    move_text,
    record_text,
)
from pipeline.tournament.outputs.page import Boards, records_with_boards
from pipeline.wording import counted


class SeasonEvent(NamedTuple):
    """One tournament or club night."""

    name: str
    anchor: str
    divisions: list[Division]


class Rival(NamedTuple):
    """A player's record against one opponent."""

    opponent: Player
    record: str
    spread: int


@dataclass
class SeasonPlayer:
    """One line of the season's table, and the player's season."""

    name: str
    anchor: str
    is_provisional: bool
    # The row of `Event.season`.
    totals: Row
    # The player's line in the standings of each event, latest first.
    results: list[tuple[SeasonEvent, Player]] = field(default_factory=list)

    @property
    def rank(self) -> int | None:
        return self.totals["rank"]

    @property
    def record(self) -> str:
        return record_text(self.totals["wins"], self.totals["losses"], self.totals["ties"])

    @property
    def move(self) -> str:
        return move_text(self.totals["move"])

    @property
    def rivals(self) -> list[Rival]:
        """The record against each opponent, the most often met first."""
        opponents: dict[str, Player] = {}
        letters: dict[str, Counter[str]] = defaultdict(Counter)
        spreads = Counter[str]()
        for game in (game for _, player in self.results for game in player.games if game.letter):
            for opponent in game.opponents:
                opponents[opponent.name] = opponent
                letters[opponent.name][game.letter] += 1
                spreads[opponent.name] += game.spread
        names = sorted(opponents, key=lambda name: (-letters[name].total(), name))
        return [
            Rival(
                opponents[name], record_text(*(letters[name][key] for key in "WLT")), spreads[name]
            )
            for name in names
        ]


@dataclass
class SeasonPage:
    title: str
    subtitle: str
    # What one event is: a night or a tournament.
    noun: str
    # Says how the table is ordered.
    order: str
    players: list[SeasonPlayer]
    absentees: list[str]
    is_provisional: bool
    records: Sequence[Row]
    # Latest first.
    events: list[SeasonEvent]


def _order(event: Event) -> str:
    tournament = event.tournament
    if tournament.rank_by == "percentage":
        order = "Ranked by win percentage, and then by spread per game."
    else:
        order = "Ranked by wins, and then by spread."
    if tournament.min_games:
        fewest = counted(tournament.min_games, "game")
        order += f" Players with fewer than {fewest} are not ranked."
    return order


def build_season_page(event: Event, boards: Boards, title: str | None) -> SeasonPage:
    """Build the page of several tournaments or club nights."""
    marks, names = Marks(event), event.names
    players = {
        row["player"]: SeasonPlayer(
            name=row["player"],
            anchor=f"p{number}",
            is_provisional=row["player"] in marks.anywhere or not row["complete"],
            totals=row,
        )
        for number, row in enumerate(to_records(event.season), 1)
    }
    latest = len(names) - 1
    divisions = divisions_by_event(event, marks, lambda name: players[name].anchor, charted=latest)
    events = [
        SeasonEvent(names[number], f"e{number + 1}", divisions[number])
        for number in sorted(divisions, reverse=True)
    ]
    for one in events:
        for player in (player for division in one.divisions for player in division.players):
            players[player.name].results.append((one, player))
    return SeasonPage(
        title=title or "Season",
        subtitle=f"After {counted(len(names), names.noun)}",
        noun=names.noun,
        order=_order(event),
        players=list(players.values()),
        absentees=event.absentees,
        is_provisional=bool(marks.sections) or any(own.is_provisional for own in players.values()),
        records=records_with_boards(event, boards),
        events=events,
    )
