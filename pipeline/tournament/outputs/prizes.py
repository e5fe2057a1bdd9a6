"""Each division's prizes: for places, classes and single games. Ties name everyone.

The table has a row for each prize and winner. `value` is the place, the gap in rating or the score.
"""

import pandas as pd

from pipeline.columns.frames import TEXT
from pipeline.games.scrabble.rules import LOSS, WIN
from pipeline.tournament.doubts import DoubtKind
from pipeline.tournament.event import Event
from pipeline.tournament.outputs.cards import Marks
from pipeline.tournament.outputs.progress import still_to_come

UPSET = "Biggest upset"
_PLACES = {1: "First place", 2: "Second place", 3: "Third place"}
_COLUMNS = {
    "division": TEXT,
    "prize": TEXT,
    "player": TEXT,
    "value": "Int64",
    "opponent": TEXT,
    "round": TEXT,
    "provisional": bool,
}


def _highest(rows: pd.DataFrame, values: pd.Series, within: list[str]) -> pd.DataFrame:
    """The rows that have the highest of these values in their group, which they get as `value`."""
    rows = rows.assign(value=values.astype("Int64")).dropna(subset="value")
    return rows[rows["value"] == rows.groupby(within)["value"].transform("max")]


def _for_places(players: pd.DataFrame) -> pd.DataFrame:
    winners = players[players["rank"] <= len(_PLACES)]
    return winners.assign(prize=winners["rank"].map(_PLACES), value=winners["rank"])


def _for_classes(players: pd.DataFrame) -> pd.DataFrame:
    players = players[players["player_class"].fillna("") != ""]
    winners = _highest(players, -players["rank"], ["division", "player_class"])
    winners = winners.sort_values("player_class", kind="stable")
    return winners.assign(prize="Best in class " + winners["player_class"], value=winners["rank"])


def _for_games(event: Event) -> pd.DataFrame:
    games = event.player_games[event.player_games["played"]]
    ratings = pd.Series(event.entrants["rating"].reindex(games["player"]).array, games.index)
    of_two = games["players"] == 2
    by_game = ratings.groupby(games["game_id"])
    are_both_rated = of_two & (by_game.transform("count") == 2)
    gaps = (by_game.transform("max") - ratings).where(are_both_rated & (games["result"] == WIN))
    values = {
        UPSET: gaps.where(gaps > 0),
        "High game": games["total"],
        "High loss": games["total"].astype("Int64").where(games["result"] == LOSS),
        "High play": games["best"],
    }
    winners = pd.concat(
        _highest(games, own, ["division"]).assign(prize=prize) for prize, own in values.items()
    )
    sides = games.loc[games["game_id"].isin(winners["game_id"]), ["game_id", "player"]]
    names = sides.astype({"player": object}).groupby("game_id")["player"].agg(list)
    winners["opponent"] = [
        ", ".join(name for name in names[game] if name != player)
        for game, player in zip(winners["game_id"], winners["player"], strict=True)
    ]
    return winners


def _open_players(event: Event, kinds: set[DoubtKind]) -> pd.Series:
    """Mark the rows of the standings that a doubt of these kinds may change."""
    doubts = [doubt for doubt in event.doubts if doubt.kind in kinds]
    marks, ranked = Marks(event, doubts), event.ranked
    is_open = ranked["player"].isin(marks.anywhere) | ~ranked["complete"]
    # A name that is not on the list, or in no game, may be anyone's.
    strange = (own for own in doubts if own.kind is DoubtKind.unknown_name or own.line is None)
    whole = {doubt.division for doubt in strange}
    whole |= {division for _, division in marks.sections}
    return (is_open | ranked["division"].isin(whole) | ("" in whole)).astype(bool)


def prizes(event: Event) -> pd.DataFrame:
    """The prizes of each division, in the order of the standings."""
    players = event.ranked.join(event.entrants["player_class"], on="player")
    is_open = _open_players(event, set(DoubtKind))
    has_open_game = _open_players(event, set(DoubtKind) - {DoubtKind.unclear_bye})
    by_division, by_class = players["division"], [players["division"], players["player_class"]]
    can_win = players["rank"].notna() & (players["games"] > 0)

    places = players.assign(provisional=is_open.groupby(by_division).transform("any"))
    classes = players.assign(provisional=is_open.groupby(by_class).transform("any"))
    games = _for_games(event)
    games["provisional"] = games["division"].isin(by_division[has_open_game])
    parts = [_for_places(places[can_win]), _for_classes(classes[can_win]), games]
    table = pd.concat(part.reindex(columns=list(_COLUMNS)).astype(object) for part in parts)
    table = table.where(table.notna(), None).astype(_COLUMNS)
    table["provisional"] |= bool(still_to_come(event))
    return by_division.drop_duplicates().to_frame().merge(table)
