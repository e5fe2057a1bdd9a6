"""Finds games with no division or the wrong one, in the events that have divisions."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from pipeline.games.scrabble.option_names import RANK_BY
from pipeline.option_names import column_from
from pipeline.tournament.checks.attendance import (
    Attendance,
    PlayerGame,
    grouped,
    is_in_named_round,
)
from pipeline.tournament.doubts import (
    Doubt,
    DoubtKind,
    Guess,
    doubt_in,
    lines_of,
    marks_of,
)
from pipeline.wording import in_words

# By event and player: the number of games in each division.
_GamesByDivision = dict[tuple[int, str], dict[str, int]]


def misplaced_games(attendance: Attendance) -> Iterator[Doubt]:
    """Find games with an empty division, or with one in which their players have no other game.

    A game in a named round, such as a playoff, may rightly be in another division.
    """
    player_games, entries = (
        attendance.player_games,
        attendance.entries.assign(games=attendance.by_entry.size()),
    )
    in_a_division = entries[entries["division"] != ""]
    if in_a_division.empty:
        return
    movers = entries[entries.duplicated(["event", "person"], keep=False)]
    if movers.empty and len(in_a_division) == len(entries):
        return
    games_by_division: _GamesByDivision = defaultdict(dict)
    for entry in (own[0] for own in grouped(movers, ["entry"], "games")):
        if entry["division"]:
            games_by_division[entry["event"], entry["player"]][entry["division"]] = entry["games"]

    is_playoff = is_in_named_round(player_games)
    between_groups = list(
        _playoffs_between_groups(player_games[is_playoff], player_games[~is_playoff])
    )
    yield from between_groups[-1:]

    lacks_one = player_games["event"].isin(in_a_division["event"]) & (
        player_games["division"] == ""
    ).astype(bool)
    if between_groups:
        lacks_one &= ~is_playoff
    for sides in grouped(player_games[lacks_one], ["game_id"]):
        home = _home_division(sides, games_by_division)
        advice = f"It is probably {home}; fill that in." if home else "Fill it in."
        message = f"The division is empty on {lines_of(sides)}, so the game is ranked apart."
        yield _moving(sides, home, DoubtKind.no_division, f"{message} {advice}")

    is_stray = (
        player_games["entry"].isin(movers.index[movers["games"] == 1]) & ~lacks_one & ~is_playoff
    )
    their_games = player_games[player_games["game_id"].isin(player_games.loc[is_stray, "game_id"])]
    all_stray = is_stray[their_games.index].groupby(their_games["game_id"]).transform("all")
    for sides in grouped(their_games[all_stray], ["game_id"]):
        if not any(len(games_by_division[side["event"], side["player"]]) > 1 for side in sides):
            continue
        home = _home_division(sides, games_by_division)
        advice = f"It is probably {home}; correct it." if home else "Correct the division."
        message = (
            f"The game on {lines_of(sides)} is the only one of "
            f"{in_words([side['player'] for side in sides])} in division {sides[0]['division']}."
        )
        yield _moving(sides, home, DoubtKind.two_divisions, f"{message} {advice}")


def _playoffs_between_groups(playoffs: pd.DataFrame, others: pd.DataFrame) -> Iterator[Doubt]:
    """Find games in named rounds that join two divisions, and have none of their own."""
    homes = others.drop_duplicates(["event", "person"])[["event", "person", "division"]]
    playoffs = playoffs.merge(homes.rename(columns={"division": "home"}))
    for sides in grouped(playoffs, ["game_id"], "home"):
        groups = list(dict.fromkeys(side["home"] for side in sides))
        if len(groups) > 1 and sides[0]["division"] in ("", *groups):
            together = f"{column_from('division', '')} {RANK_BY.set_to('knockout')}"
            message = (
                f"The game on {lines_of(sides)} joins players of {in_words(groups)}, which are "
                f"ranked apart. If they are groups of one event, pass {together}. Otherwise give "
                "the game a division of its own, or accept this doubt."
            )
            doubt = doubt_in(sides, DoubtKind.knockout, message)
            yield doubt._replace(marks=marks_of(playoffs, playoffs["game_id"]))


def _home_division(sides: list[PlayerGame], games_by_division: _GamesByDivision) -> str | None:
    """The other division in which each of a game's players has most games, if they agree."""
    homes = set()
    for side in sides:
        games = dict(games_by_division[side["event"], side["player"]])
        games.pop(side["division"], None)
        homes.add(max(games, key=games.__getitem__, default=None))
    return homes.pop() if len(homes) == 1 else None


def _moving(sides: list[PlayerGame], home: str | None, kind: DoubtKind, message: str) -> Doubt:
    doubt = doubt_in(sides, kind, message)
    return doubt._replace(guess=Guess(doubt.games, {"division": home})) if home else doubt


def two_divisions_in_one_round(attendance: Attendance) -> Iterator[Doubt]:
    """Find players who have games in two divisions at once."""
    player_games = attendance.player_games
    entries = attendance.entries[attendance.entries["division"] != ""]
    movers = entries.index[entries.duplicated(["event", "person"], keep=False)]
    if movers.empty:
        return
    numbered = player_games[
        player_games["entry"].isin(movers) & player_games["round_number"].notna()
    ]
    games = pd.Series(attendance.by_entry.size())
    for rows in grouped(numbered, ["event", "person", "round_number"], "entry"):
        if len({row["division"] for row in rows}) > 1:
            where = in_words([f"{row['division']} on {lines_of([row])}" for row in rows])
            message = (
                f"{rows[0]['player']} plays round {rows[0]['round_number']} in divisions {where}. "
                "Correct the name or the division. If they are two people, accept this doubt."
            )
            # The doubt is listed where the player has fewest games, or else last.
            rarest_first = sorted(rows, key=lambda row: (games[row["entry"]], -row["game_id"]))
            yield doubt_in(rarest_first, DoubtKind.two_divisions, message)
