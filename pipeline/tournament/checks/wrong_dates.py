"""Finds games under another night's date, and nights that lack a date of their own."""

from collections.abc import Iterator

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.tournament.checks.attendance import Attendance, PlayerGame, grouped
from pipeline.tournament.doubts import Doubt, DoubtKind, Guess, doubt_in, lines_of

_OF_NEIGHBOUR = ["event", "night", "date"]
# Fewer games than this, out of order in a sheet, are mistyped rounds.
_FEWEST_IN_NIGHT = 3


def _games_at_an_edge(attendance: Attendance) -> pd.DataFrame:
    """The first player-game of each game that is out of place, and beside a row of another night.

    A game is out of place if its date is its own and out of order, or a player has its round twice,
    or the rows on both sides share another date. Adds that `is_between`, and the neighbours'
    _OF_NEIGHBOUR columns with the endings `_before` and `_after`.
    """
    player_games = attendance.player_games.assign(has_clash=attendance.plays_twice)
    player_games["has_clash"] = player_games.groupby("game_id")["has_clash"].transform("any")
    games = player_games.drop_duplicates("game_id")
    dates = games["date"]
    if (dates != dates.shift(1)).fillna(True).mean() > 0.5:
        # The sheet is not kept night by night, so a row's neighbours say nothing.
        return games.head(0)
    nights = games[_OF_NEIGHBOUR].astype({"event": "Int64"})
    games = games.join(nights.shift(1).add_suffix("_before"))
    games = games.join(nights.shift(-1).add_suffix("_after"))
    is_between = (games["date_before"] == games["date_after"]) & (games["date_before"] != dates)
    games["is_between"] = is_between.fillna(False).astype(bool)
    steps_in = games["event"] - games["event_before"]
    steps_out = games["event_after"] - games["event"]
    is_at_edge = (steps_in != 0) | (steps_out != 0)
    is_in_order = (steps_in * steps_out.fillna(steps_in) > 0).fillna(False)
    is_stray_date = ~dates.duplicated(keep=False) & ~is_in_order
    is_out_of_place = games["is_between"] | games["has_clash"] | is_stray_date
    return games[is_at_edge.fillna(False) & is_out_of_place]


def wrong_dates(attendance: Attendance) -> Iterator[Doubt]:
    """Find games that fit the club night on the row before or after them, and not their own."""
    player_games = attendance.player_games
    if "night" not in player_games:
        return
    edges = {game["game_id"]: game for game in to_records(_games_at_an_edge(attendance))}
    their_player_games = player_games[player_games["game_id"].isin(list(edges))]
    rounds_by_night = {
        (own[0]["event"], own[0]["player"]): {player_game["round_number"] for player_game in own}
        - {None}
        for own in grouped(
            player_games[player_games["player"].isin(their_player_games["player"])],
            ["event", "player"],
        )
    }

    def fits(sides: list[PlayerGame], event: int, *, is_between: bool) -> bool:
        """At the start or the end of that night, each player must be there and lack this round."""
        number = sides[0]["round_number"]
        rounds = [rounds_by_night.get((event, side["player"])) for side in sides]
        is_free = not any(number in own for own in rounds if own)
        return is_free and (is_between or (number is not None and all(rounds)))

    for sides in grouped(their_player_games, ["game_id"]):
        game = edges[sides[0]["game_id"]]
        for where in ("before", "after"):
            event, night, date = (game[f"{name}_{where}"] for name in _OF_NEIGHBOUR)
            is_other_night = event not in (None, game["event"])
            if is_other_night and fits(sides, event, is_between=game["is_between"]):
                message = (
                    f"The date {game['date']} on {lines_of(sides)} is probably {date}, as on the "
                    f"row {where} it. Correct the date."
                )
                doubt = doubt_in(sides, DoubtKind.wrong_date, message)
                guess = Guess(doubt.games, {"event": event, "night": night})
                yield doubt._replace(facts=(game["date"],), guess=guess)
                break


def undated_nights(attendance: Attendance) -> Iterator[Doubt]:
    """Find where a section's rounds start again, and most games from there on are double booked."""
    if not attendance.plays_twice.any():
        return
    player_games = attendance.player_games.assign(has_clash=attendance.plays_twice)
    player_games = player_games[
        player_games["section"].isin(
            player_games.loc[player_games["has_clash"], "section"].unique()
        )
    ]
    player_games = player_games[player_games["counts"] & player_games["round_number"].notna()]
    by_game = player_games.groupby("game_id")["has_clash"].transform("any")
    games = player_games.assign(has_clash=by_game).drop_duplicates("game_id")

    rounds = games.groupby("section")["round_number"]
    is_first_round = games["round_number"] == rounds.transform("min")
    starts_again = (is_first_round & (rounds.shift(1) > games["round_number"])).fillna(False)
    later = games[starts_again.groupby(games["section"]).cummax().astype(bool)]
    for rows in grouped(later, ["section"], "has_clash"):
        clashes = [row for row in rows if row["has_clash"]]
        has_several_rounds = len({row["round_number"] for row in clashes}) > 1
        if has_several_rounds and len(clashes) >= max(_FEWEST_IN_NIGHT, len(rows) / 2):
            first = rows[0]
            message = (
                f"Round {first['round_number']} starts again on {lines_of([first])}, so players "
                "have two games in a round. If that is another night, give its rows their own "
                "date, in a column called date. Otherwise correct the rounds."
            )
            doubt = doubt_in(rows, DoubtKind.wrong_date, message)
            yield doubt._replace(guess=Guess.deleting(doubt.games))
