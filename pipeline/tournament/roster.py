"""What tournament software says of a player, beside their games.

A reader gives rows of games, which the API's user may filter or reorder. So each row carries the
`RosterLine` of both its players, as JSON text, and `roster_of` gathers them again.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pipeline.columns.frames import TEXT
from pipeline.tournament.entrants import Entrant

ROSTER_KEYS = ["event", "division", "player"]
CARRIED = ["wins", "losses", "ties", "spread", "score_sum"]


class RosterLine(NamedTuple):
    """One player's facts. The default is a player of whom the file says nothing more."""

    # The rounds that the file says they missed.
    absent_in: Sequence[int] = ()
    is_ranked: bool = True
    # tsh ranks fewer losses before spread, and may be set to rank the sum of scores there too.
    is_from_tsh: bool = False
    ranks_by_sum: bool = False
    # The CARRIED record, from games before this event.
    wins: int = 0
    losses: int = 0
    ties: int = 0
    spread: int = 0
    score_sum: int = 0
    # 0 where the file does not say.
    rating: int = 0
    event_rounds: int = 0
    player_class: str = ""

    def as_text(self) -> str:
        """The line as a cell."""
        return json.dumps(self._asdict())


def roster_of(player_games: pd.DataFrame) -> pd.DataFrame:
    """One row for each player who has a `roster_line`: the ROSTER_KEYS, and the line's fields."""
    if "roster_line" in player_games:
        listed = player_games[player_games["roster_line"].notna()].drop_duplicates(ROSTER_KEYS)
    else:
        listed = player_games.head(0).assign(roster_line="")
    lines = [RosterLine(**json.loads(text)) for text in listed["roster_line"]]
    facts = pd.DataFrame(lines, columns=RosterLine._fields)
    flags = ["is_ranked", "is_from_tsh", "ranks_by_sum"]
    numbers = [*CARRIED, "rating", "event_rounds"]
    facts = facts.astype(dict.fromkeys(flags, bool) | dict.fromkeys(numbers, "int64"))
    keys = listed[ROSTER_KEYS].astype({"division": TEXT, "player": TEXT})
    return keys.reset_index(drop=True).join(facts)


def entrants_table(entrants: Sequence[Entrant], roster: pd.DataFrame) -> pd.DataFrame:
    """The fields of `Entrant` by `player`: from the list, and otherwise from the latest roster."""
    kinds = dict.fromkeys(["rating", "first_round", "last_round"], "Int64")
    kinds |= dict.fromkeys(["player", "division", "player_class"], TEXT)
    table = pd.DataFrame(entrants, columns=Entrant._fields).astype(kinds).set_index("player")
    if roster.empty:
        return table
    lines = roster.sort_values("event").drop_duplicates("player", keep="last").set_index("player")
    if not entrants:
        table = table.reindex(lines.index)
    lines = lines.reindex(table.index)
    ratings = lines["rating"].astype("Int64").replace(0, pd.NA)
    classes = table["player_class"].replace("", pd.NA).fillna(lines["player_class"].astype(TEXT))
    return table.assign(rating=table["rating"].fillna(ratings), player_class=classes)
