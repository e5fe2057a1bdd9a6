"""Builds the content of the page that is posted for the players. `page_text.py` renders it.

The page has standings, prizes, each round's results, a card of games for each player, and the
event's records. It shows no paths, lines or error codes. `season_page.py` builds a season's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.report.model import Row
from pipeline.tournament.event import Event
from pipeline.tournament.outputs.cards import (
    Division,
    Marks,
    Player,
    divisions_by_event,
    shown_player_games,
)
from pipeline.tournament.outputs.prizes import UPSET, prizes
from pipeline.tournament.outputs.progress import is_final
from pipeline.tournament.statistics import records
from pipeline.wording import counted

# The word and the board of some of the best plays, by game, player and score.
Boards = Mapping[tuple[str, str, int], Row]


class Prize(NamedTuple):
    """One winner of one prize."""

    name: str
    player: Player
    # What won it, such as `612 against Ada Wren`, and whether that is in doubt.
    feat: str


@dataclass
class Page:
    title: str
    subtitle: str
    is_final: bool
    divisions: list[Division]
    # The entrants who have no game.
    absentees: list[str]
    # By each division's `key`.
    prizes: dict[str, list[Prize]]
    records: Sequence[Row]


def round_title(name: str) -> str:
    """`Round 3` for 3, and `Final` for itself."""
    return f"Round {name}" if name.isdecimal() else name


def records_with_boards(event: Event, boards: Boards) -> list[Row]:
    """The records, each with `when` it was set. The best play gets its board, if there is one."""
    rows: list[Row] = []
    for record in records(event.player_games):
        name = event.names[record["event"]] if event.is_season else ""
        when = ", ".join(filter(None, [name, round_title(record["round"] or "")]))
        row = {**record, "when": when}
        if row["record"] == "Best play":
            row |= boards.get((row["game"], row["player"], row["points"]), {})
        rows.append(row)
    return rows


def _subtitle(player_games: pd.DataFrame) -> str:
    """How far one tournament has come: `After round 3`, `After Final` or `After 12 games`."""
    shown = shown_player_games(player_games)
    counting = shown[shown["counts"]]
    # A bye may be typed before its round is played.
    begun = counting[counting["has_rounds"] & (counting["played"] | counting["is_forfeit"])]
    if counting.empty:
        return "Before the first game"
    if begun.empty:
        return f"After {counted(counting['game_id'].nunique(), 'game')}"
    last = begun["label"].iloc[-1]
    return f"After round {last}" if last.isdecimal() else f"After {last}"


def _prizes(event: Event, divisions: Sequence[Division]) -> dict[str, list[Prize]]:
    players = {(own.key, player.name): player for own in divisions for player in own.players}
    by_division: dict[str, list[Prize]] = {}
    for row in to_records(prizes(event)):
        player = players[row["division"], row["player"]]
        feat = f"{player.record}, {player.spread:+}"
        if row["opponent"]:
            unit = " rating points," if row["prize"] == UPSET else ""
            feat = f"{row['value']}{unit} against {row['opponent']}"
        # While only games are to come, the heading says that no prize is settled.
        if row["provisional"] and event.doubts:
            feat += " (provisional)"
        by_division.setdefault(row["division"], []).append(Prize(row["prize"], player, feat))
    return by_division


def build_page(event: Event, boards: Boards, title: str | None) -> Page:
    """Build the page of one tournament. While it runs, the latest round comes first."""
    numbers = count(1)
    divisions = divisions_by_event(event, Marks(event), lambda _: f"p{next(numbers)}", charted=0)
    is_over = is_final(event)
    if not is_over:
        for division in divisions[0]:
            division.results = dict(reversed(division.results.items()))
    return Page(
        title=title or event.names[0],
        subtitle="Final" if is_over else _subtitle(event.player_games),
        is_final=is_over,
        divisions=divisions[0],
        absentees=event.absentees,
        prizes=_prizes(event, divisions[0]),
        records=records_with_boards(event, boards),
    )
