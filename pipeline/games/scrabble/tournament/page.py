"""Builds the content of the page that is posted for the players. `page_text.py` renders it.

The page has standings, each round's results, a card of games for each player, and the event's
records. It shows no paths, lines or error codes. `season_page.py` builds a season's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import pandas as pd

from pipeline.games.scrabble.tournament.cards import (
    Division,
    Marks,
    divisions_by_event,
    shown_seats,
)
from pipeline.games.scrabble.tournament.event import Event
from pipeline.games.scrabble.tournament.statistics import records
from pipeline.summary.model import Row
from pipeline.wording import counted

# The word and the board of some of the best plays, by game, player and score.
Boards = Mapping[tuple[str, str, int], Row]


@dataclass
class Page:
    title: str
    subtitle: str
    divisions: list[Division]
    records: Sequence[Row]


def round_title(name: str) -> str:
    """`Round 3` for 3, and `Final` for itself."""
    return f"Round {name}" if name.isdecimal() else name


def records_with_boards(event: Event, boards: Boards) -> list[Row]:
    """The records, each with `when` it was set. The best play gets its board, if there is one."""
    rows: list[Row] = []
    for record in records(event.seats):
        name = event.names[record["event"]] if event.is_season else ""
        when = ", ".join(filter(None, [name, round_title(record["round"] or "")]))
        row = {**record, "when": when}
        if row["record"] == "Best play":
            row |= boards.get((row["game"], row["player"], row["points"]), {})
        rows.append(row)
    return rows


def _subtitle(seats: pd.DataFrame) -> str:
    """How far one tournament has come: `After round 3`, `After Final` or `After 12 games`."""
    shown = shown_seats(seats)
    counting = shown[shown["counts"]]
    # A bye may be typed before its round is played.
    begun = counting[counting["has_rounds"] & (counting["played"] | counting["is_forfeit"])]
    if begun.empty:
        return f"After {counted(counting['game_id'].nunique(), 'game')}"
    last = begun["label"].iloc[-1]
    return f"After round {last}" if last.isdecimal() else f"After {last}"


def build_page(event: Event, boards: Boards, title: str | None) -> Page:
    """Build the page of one tournament."""
    numbers = count(1)
    divisions = divisions_by_event(event, Marks(event), lambda _: f"p{next(numbers)}", charted=0)
    best = records_with_boards(event, boards)
    return Page(title or event.names[0], _subtitle(event.seats), divisions[0], best)
