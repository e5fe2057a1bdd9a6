"""Adds up each player's games and byes, and ranks the players.

Only `event.py` calls this, so every table and page ranks alike. The standings have one row for each
division and player:

    division, player
    rank                                NA for one who has withdrawn, or has too few games
    games, wins, losses, ties, spread   From the games and byes that count
    points, best_play                   From the games that were played
    complete                            False if one of the player's games is not complete
    win_percentage, spread_per_game     Only where the players are ranked by them
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.columns.frames import TEXT, taken
from pipeline.columns.groups import Groups, summable
from pipeline.games.scrabble.rules import LARGEST_SCORE, LOSS, TIE, WIN, half_points, ranks
from pipeline.tournament.director import Bye, RankBy, Tournament
from pipeline.tournament.roster import CARRIED

# The `event` of a bye that belongs to no one event of a season.
ANY_EVENT = -1
_SUMS = ["games", "wins", "losses", "ties", "spread", "points"]
_READ = ["player", "result", "spread", "total", "best", "complete", "counts", "played"]


class Ranking(NamedTuple):
    """How one table is ranked."""

    # The columns whose values each have a table of their own.
    within: Sequence[str] = ("division",)
    by: RankBy = "wins"
    min_games: int = 0
    # As `roster.py` gives it. None for a table that adds up several events.
    roster: pd.DataFrame | None = None


def bye_player_games(player_games: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """Turn the byes file into player-games that count but were not played.

    They have `event`, the fields of `Bye`, and the other columns that `rank_players` reads. A bye
    goes to its player's first division in `player_games` if it names none, or if there are no
    divisions.
    """
    rows = [bye._replace(player=tournament.player(bye.player)) for bye in tournament.byes]
    byes = pd.DataFrame(rows, columns=Bye._fields)
    if rows:
        first_divisions = player_games.drop_duplicates("player").set_index("player")["division"]
        players_divisions = first_divisions.reindex(byes["player"]).fillna("").tolist()
        needs_division = (byes["division"] == "") | (first_divisions == "").all()
        byes["division"] = byes["division"].mask(needs_division, pd.Series(players_divisions))
    is_season = player_games["event"].to_numpy().any()
    return _as_player_games(byes.assign(event=ANY_EVENT if is_season else 0), tournament)


def earned_byes(absences: Sequence[NamedTuple], tournament: Tournament) -> pd.DataFrame:
    """Rows like those of `bye_player_games`, for each `Absence` that earns the director's bye."""
    byes = pd.DataFrame(absences, columns=["event", "division", "player", "round_number"])
    return _as_player_games(byes.assign(result=WIN, spread=tournament.bye_spread), tournament)


def _as_player_games(byes: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    numbers = dict.fromkeys(["event", "result", "spread"], "int64")
    byes = byes.astype({"player": TEXT, "division": TEXT, "round_number": "Int64", **numbers})
    return byes.assign(
        spread=capped(byes, tournament),
        total=0,
        best=pd.Series(dtype="Int64"),
        complete=True,
        counts=True,
        played=False,
    )


def rank_players(player_games: pd.DataFrame, byes: pd.DataFrame, ranking: Ranking) -> pd.DataFrame:
    """The standings in order of rank, from decided player-games with capped spreads, and byes."""
    within = list(ranking.within)
    finishes = ["finish"] if ranking.by == "knockout" and "finish" in player_games else []
    player_games = player_games.loc[player_games["named"], [*within, *_READ, *finishes]]
    if len(byes):
        player_games = pd.concat([player_games, byes[[*within, *_READ]]], ignore_index=True)
    table = _totals(player_games, [*within, "player"])
    if ranking.roster is not None and len(ranking.roster):
        table = _with_roster(table, player_games, ranking.roster, [*within, "player"])
    if ranking.by == "percentage":
        table = with_rates(table)

    is_ranked = table.get("is_ranked", True) & (table["games"] >= ranking.min_games)
    merits = _merits(table, ranking.by)
    # Those without a rank come last, in the order that they would have had.
    merits.insert(0, "is_ranked", is_ranked)
    table["place"] = ranks(merits, table.groupby(within).ngroup())
    table.insert(len(within), "rank", table["place"].astype("Int64").where(is_ranked))
    # Division 2 comes before division 10.
    table["number"] = pd.to_numeric(table["division"].astype("str"), errors="coerce")
    table = table.sort_values([*within[:-1], "number", "division", "place"], ignore_index=True)
    working = ["number", "place", "is_ranked", "is_from_tsh", "score_sum", "finish"]
    return table.drop(columns=working, errors="ignore")


def with_absentees(ranked: pd.DataFrame, listed: pd.Series) -> pd.DataFrame:
    """Add a row without a rank for each entrant who has none, at the end of their division.

    `listed` has each entrant's division, which counts only if the games have one of the list's.
    """
    known = ranked["division"].unique().tolist()
    divisions = listed[~listed.index.isin(ranked["player"])]
    is_listed_alike = listed[listed != ""].isin(known).any()
    only = known[0] if len(known) == 1 else ""
    rows = divisions.where((divisions != "") & is_listed_alike, only).reset_index()
    rows = rows.assign(**dict.fromkeys(_SUMS, 0), complete=True).reindex(columns=ranked.columns)
    table = pd.concat([ranked, rows.astype(ranked.dtypes)], ignore_index=True)
    table["order"] = table.groupby("division", sort=False).ngroup()
    return table.sort_values("order", kind="stable", ignore_index=True).drop(columns="order")


def _totals(player_games: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    counts, played = player_games["counts"], player_games["played"]
    player_games = player_games.assign(
        games=counts,
        wins=counts & (player_games["result"] == WIN),
        losses=counts & (player_games["result"] == LOSS),
        ties=counts & (player_games["result"] == TIE),
        spread=summable(player_games["spread"].where(counts, 0)),
        points=summable(player_games["total"].where(played, 0)),
        best_play=player_games["best"].where(played),
    )
    totals = dict.fromkeys(_SUMS, "sum") | {"best_play": "max", "complete": "all"}
    if "finish" in player_games:
        totals["finish"] = "max"
    by_player = Groups.of(*(player_games[key] for key in keys))
    players = taken(player_games[keys], by_player.first_rows())
    sums = player_games.groupby(by_player.key, observed=True).agg(totals).reset_index(drop=True)
    return players.join(sums).sort_values(keys, ignore_index=True)


def _with_roster(
    table: pd.DataFrame, player_games: pd.DataFrame, roster: pd.DataFrame, keys: list[str]
) -> pd.DataFrame:
    """Add each player's carried record, and the columns `is_ranked`, `is_from_tsh`, `score_sum`."""
    lines = table[keys].merge(roster, how="left")
    carried = lines[CARRIED].fillna(0).astype("int64")
    # Unlike `points`, tsh's sum has the scores that are written for byes.
    scores = player_games.assign(total=player_games["total"].where(player_games["counts"], 0))
    score_sums = scores.groupby(keys)["total"].sum().to_numpy() + carried["score_sum"]
    return table.assign(
        games=table["games"] + carried["wins"] + carried["losses"] + carried["ties"],
        wins=table["wins"] + carried["wins"],
        losses=table["losses"] + carried["losses"],
        ties=table["ties"] + carried["ties"],
        spread=table["spread"] + carried["spread"],
        is_ranked=lines["is_ranked"].ne(False),
        is_from_tsh=lines["is_from_tsh"].eq(True),
        score_sum=score_sums.where(lines["ranks_by_sum"].eq(True), 0),
    )


def _rates(table: pd.DataFrame) -> pd.DataFrame:
    """Each player's exact `win_percentage` and `spread_per_game`. NaN for one without games."""
    games = table["games"].where(table["games"] > 0)
    return pd.DataFrame(
        {
            "win_percentage": 50 * half_points(table["wins"], table["ties"]) / games,
            "spread_per_game": table["spread"].astype("float64") / games,
        }
    )


def with_rates(table: pd.DataFrame) -> pd.DataFrame:
    """Add `win_percentage` and `spread_per_game` to standings, to two decimal places."""
    return table.assign(**_rates(table).astype("Float64").round(2))


def _merits(table: pd.DataFrame, by: RankBy) -> pd.DataFrame:
    """The columns that decide the order, the most important first. Higher is better."""
    if by == "percentage":
        return _rates(table).fillna(-np.inf)
    merits = pd.DataFrame({"wins": half_points(table["wins"], table["ties"])})
    if "finish" in table:
        merits.insert(0, "finish", table["finish"].fillna(0))
    if "is_from_tsh" in table:
        losses = half_points(table["losses"], table["ties"])
        merits["fewer_losses"] = -losses.where(table["is_from_tsh"], 0)
        merits["score_sum"] = table["score_sum"]
    return merits.assign(spread=table["spread"])


def capped(player_games: pd.DataFrame, tournament: Tournament) -> pd.Series:
    """Each player-game's `spread`, held within its round's cap, plus any `penalty`.

    The director's caps go by `round_number`, and a game without one has the last cap. If the
    director gave none, the optional `spread_cap` column applies. Under that, as in tsh's own
    standings, a penalty counts for nothing.
    """
    spreads, caps = player_games["spread"], tournament.spread_caps
    if caps:
        rounds = player_games["round_number"].to_numpy("int64", na_value=len(caps))
        limits = np.take(caps, rounds - 1, mode="clip")
        spreads = spreads.clip(-limits, limits)
    elif "spread_cap" in player_games:
        # No spread can pass twice the largest score, so that stands for no cap.
        limits = player_games["spread_cap"].to_numpy("int64", na_value=2 * LARGEST_SCORE)
        penalties = np.where(player_games["spread_cap"].isna(), player_games.get("penalty", 0), 0)
        return spreads.clip(-limits, limits) + penalties
    return spreads + player_games["penalty"] if "penalty" in player_games else spreads
