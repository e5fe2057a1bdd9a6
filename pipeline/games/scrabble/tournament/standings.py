"""The one implementation of standings."""

import pandas as pd

from pipeline.columns.frames import TEXT
from pipeline.columns.sums import NO_MAXIMUM, summable
from pipeline.games.scrabble.tournament.settings import LOSS, TIE, WIN, Tournament

_SUMS = ["games", "wins", "losses", "ties", "spread", "points"]
_READ = ["division", "player", "result", "spread", "total", "best", "complete", "played"]


def by_player(seats: pd.DataFrame, totals: dict[str, str]) -> pd.DataFrame:
    """These aggregates for each division and player, in that order."""
    return seats.groupby(["division", "player"], as_index=False).agg(totals)


def _byes(seats: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """The byes file as seats. A bye that names no division is in its player's first."""
    byes = pd.DataFrame(
        [bye._replace(player=tournament.player(bye.player)) for bye in tournament.byes]
    )
    byes = byes.astype({"player": TEXT, "division": TEXT})
    divisions = seats.drop_duplicates("player").set_index("player")["division"]
    own = divisions.reindex(byes["player"]).fillna("").array
    byes["division"] = byes["division"].mask(
        (byes["division"] == "") | (divisions == "").all(), own
    )
    byes["spread"] = capped(byes["spread"], tournament)
    return byes.assign(total=0, best=NO_MAXIMUM, complete=True, played=False)


def standings(seats: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """One row for each division and player, in order of rank, from decided and capped seats."""
    seats = seats.loc[seats["named"], _READ]
    if tournament.byes:
        seats = pd.concat([seats, _byes(seats, tournament)], ignore_index=True)
    counts, played = seats["complete"], seats["played"]
    seats = seats.assign(
        games=counts,
        wins=counts & (seats["result"] == WIN),
        losses=counts & (seats["result"] == LOSS),
        ties=counts & (seats["result"] == TIE),
        spread=summable(seats["spread"] * counts),
        points=summable(seats["total"] * played),
        best_play=seats["best"].where(played, NO_MAXIMUM),
    )
    table = by_player(seats, dict.fromkeys(_SUMS, "sum") | {"best_play": "max", "complete": "all"})
    table["best_play"] = table["best_play"].astype("Int64").mask(table["best_play"] == NO_MAXIMUM)

    table["half_wins"] = 2 * table["wins"] + table["ties"]
    # Division 2 comes before division 10.
    table["number"] = pd.to_numeric(table["division"].astype("str"), errors="coerce")
    order = ["number", "division", "half_wins", "spread"]
    table = table.sort_values(order, ascending=[True, True, False, False], ignore_index=True)
    places = table.groupby("division").cumcount() + 1
    ranks = places.mask(table.duplicated(order[1:]), 0).groupby(table["division"]).cummax()
    table.insert(1, "rank", ranks.astype("int64"))
    return table.drop(columns=["half_wins", "number"])


def capped(spreads: pd.Series, tournament: Tournament) -> pd.Series:
    """What each spread counts for."""
    cap = tournament.spread_cap
    return spreads if cap is None else spreads.clip(-cap, cap)
