"""Checks the games against the list of entrants. With a list, nothing is guessed about names."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import partial

import pandas as pd

from pipeline.games.scrabble import option_names as options
from pipeline.tournament.checks.attendance import (
    Attendance,
    PlayerGame,
    grouped,
    is_in_named_round,
)
from pipeline.tournament.doubts import Doubt, DoubtKind, Guess, doubt_in, lines_of
from pipeline.tournament.entrants import spelling_key

# With more unknown names than this, the list is another event's, and none is looked for in it.
_MOST_LOOKED_FOR = 100
# Names that have less than this share of their letters in common are not alike.
_LEAST_LIKENESS = 0.6
_MOST_LINES = 5
_ROUND = ["event", "round_number"]


def absences_outside_own_rounds(player_games: pd.DataFrame, entrants: pd.DataFrame) -> pd.DataFrame:
    """The `event`, `player` and `round_number` of each round before or after an entrant's own."""
    limited = entrants.dropna(subset=["first_round", "last_round"], how="all")
    rounds = limited.reset_index().merge(
        player_games[_ROUND].dropna().drop_duplicates(), how="cross"
    )
    is_before = rounds["round_number"] < rounds["first_round"]
    is_after = rounds["round_number"] > rounds["last_round"]
    return rounds.loc[(is_before | is_after).fillna(False), ["event", "player", "round_number"]]


def _in_any_order(name: str) -> str:
    return " ".join(sorted(map(spelling_key, name.replace(",", " ").split())))


def _likeness(name: str, other: str) -> float:
    """From 0 to 1. A name is like one that has its words in another order, or has more words."""
    if set(_in_any_order(name).split()) <= set(_in_any_order(other).split()):
        return 1.0
    forms = (spelling_key, _in_any_order)
    return max(SequenceMatcher(None, form(name), form(other)).ratio() for form in forms)


def _close_names(name: str, listed: pd.Series) -> list[str]:
    """A few entrants whose names are nearest. `listed` has each one's `_in_any_order`."""
    # Under a high cutoff, most names are ruled out by their letters alone, which is quick.
    searches = (get_close_matches(_in_any_order(name), listed, cutoff=own) for own in (0.8, 0))
    return listed.index[listed.isin(next(filter(None, searches)))].tolist()


def _busy(own: Sequence[PlayerGame], player_games: pd.DataFrame) -> set[str]:
    """Those who cannot be this player, since they play against them or in the same round."""
    its_player_games = player_games[player_games["player"] == own[0]["player"]]
    is_in_its_game = player_games["game_id"].isin(its_player_games["game_id"])
    in_its_rounds = player_games[~is_in_its_game].merge(
        its_player_games[_ROUND].dropna().drop_duplicates()
    )
    return {
        *in_its_rounds["player"],
        *player_games.loc[is_in_its_game & (player_games["players"] == 2), "player"],
    }


def _nearest(
    own: Sequence[PlayerGame], attendance: Attendance, listed: pd.Series
) -> tuple[str, bool]:
    """The entrant whom the name of these player-games likeliest means, and whether that is likely.

    It is one with a like name, or else one who lacks the round in which it first plays.
    """
    name, player_games = own[0]["player"], attendance.player_games
    busy = _busy(own, player_games)
    section = player_games.loc[player_games["player"] == name, "section"].iloc[0]
    in_section = set(player_games.loc[player_games["section"] == section, "player"]) & set(
        listed.index
    )
    sitting_out = attendance.sitting_out([]).get((section, own[0]["round_number"]), [])
    idle = in_section - busy
    absent = (idle & {player_game["player"] for player_game in sitting_out}) or idle

    candidates = sorted({*_close_names(name, listed), *idle})
    likeness = {other: _likeness(name, other) for other in candidates}
    alike = [other for other in candidates if likeness[other] >= _LEAST_LIKENESS]
    free = [other for other in alike if other not in busy]
    likeliest = [other for other in free if other in absent] or free
    nearest = max(likeliest or sorted(absent) or candidates, key=likeness.__getitem__)
    return nearest, nearest in free or absent == {nearest}


def _message(who: str, offer: str) -> str:
    return (
        f"{who} is not among the entrants.{offer} Correct the name, or add it to "
        f"{options.ENTRANTS}, or accept this doubt."
    )


def unknown_names(attendance: Attendance, entrants: pd.DataFrame) -> Iterator[Doubt]:
    """Find the names that are not on the list."""
    player_games = attendance.player_games
    strangers = grouped(player_games[~player_games["player"].isin(entrants.index)], ["player"])
    listed = entrants.index.to_series().map(_in_any_order) if strangers else pd.Series()
    for own in strangers:
        name, offer = own[0]["player"], ""
        doubt = doubt_in(own, DoubtKind.unknown_name, "")
        if len(strangers) <= _MOST_LOOKED_FOR:
            nearest, is_likely = _nearest(own, attendance, listed)
            offer = f' The nearest is "{nearest}".'
            if is_likely:
                # In a log, the name may be a third one in its player's own game.
                is_third = (
                    player_games["game_id"].isin(doubt.games) & (player_games["player"] == nearest)
                ).any()
                values = {"named": False} if is_third else {"player": nearest}
                marks = tuple({(player_game["event"], nearest) for player_game in own})
                doubt = doubt._replace(guess=Guess(doubt.games, values, name), marks=marks)
        more = " and others" if len(own) > _MOST_LINES else ""
        message = _message(f'"{name}", on {lines_of(own[:_MOST_LINES])}{more},', offer)
        marks = (*doubt.marks, *{(player_game["event"], name) for player_game in own})
        yield doubt._replace(message=message, games=(), players=(name,), marks=marks)


def unknown_byes(byes: pd.DataFrame, entrants: pd.DataFrame) -> Iterator[Doubt]:
    """Find the names in the byes file that are not on the list."""
    if byes.empty:
        return
    strangers = byes.loc[~byes["player"].isin(entrants.index), "player"].unique()
    listed = entrants.index.to_series().map(_in_any_order)
    for name in strangers:
        offer = ""
        if len(strangers) <= _MOST_LOOKED_FOR:
            nearest = max(_close_names(name, listed), key=partial(_likeness, name))
            offer = f' The nearest is "{nearest}".'
        message = _message(f'"{name}", in {options.BYES},', offer)
        yield Doubt(DoubtKind.unknown_name, name, message, None, None, "", None, players=(name,))


def other_divisions(attendance: Attendance, entrants: pd.DataFrame) -> Iterator[Doubt]:
    """Find the entrants who play a round in another of the event's divisions than the list's."""
    player_games = attendance.player_games
    player_games = player_games.assign(
        listed=entrants["division"].reindex(player_games["player"]).array
    )
    is_other = player_games["listed"].isin(
        set(player_games["division"]) - {""}
    ) & ~is_in_named_round(player_games)
    is_other &= (player_games["listed"] != player_games["division"]).fillna(False)
    for own in grouped(player_games[is_other.astype(bool)], ["player"], "listed"):
        name, listed = own[0]["player"], own[0]["listed"]
        message = (
            f"{name} is in division {listed} in {options.ENTRANTS}, but plays in "
            f"{own[0]['division']} on {lines_of(own[:_MOST_LINES])}. Correct the row or the list. "
            'If all play together, call the list\'s column "class". Otherwise accept this doubt.'
        )
        doubt = doubt_in(own, DoubtKind.two_divisions, message)
        yield doubt._replace(facts=(name,), guess=Guess(doubt.games, {"division": listed}, name))
