"""Says whether an event is over. No sheet shows its last round, so someone must have stated it."""

from collections.abc import Iterator

import pandas as pd

from pipeline.tournament.event import Event
from pipeline.tournament.player_games import games_to_play
from pipeline.wording import counted


def _last_rounds(event: Event) -> pd.DataFrame:
    """The standings with each player's `last_round`, by the list, the option or the software."""
    players = event.ranked.join(event.entrants["last_round"], on="player")
    stated = event.roster.groupby("division")["event_rounds"].max()
    rounds = event.tournament.rounds or players["division"].map(stated[stated > 0]).astype("Int64")
    limits = players[["last_round"]].assign(rounds=rounds).astype("Int64")
    return players.assign(last_round=limits.min(axis=1))


def _lacking_rounds(event: Event) -> Iterator[str]:
    """Name the rounds that the event, one of its divisions or one of its players still lacks."""
    player_games, players = event.player_games, _last_rounds(event)
    # A bye may be typed before its round is played.
    is_bye = player_games["is_bye"].groupby(player_games["game_id"]).transform("any")
    numbered = player_games[~is_bye].dropna(subset="round_number")
    if numbered.empty:
        first_rounds = event.entrants["first_round"].reindex(players["player"]).fillna(1).array
        is_short = players["games"] <= players["last_round"] - first_rounds
        yield from (f"a game of {name}'s" for name in players["player"][is_short.fillna(False)])
        return
    rounds = set(numbered["round_number"])
    yield from (f"round {number}" for number in range(1, max(rounds)) if number not in rounds)
    last_rounds = players.groupby("division")["last_round"].max().fillna(0)
    for division, own in numbered.groupby("division")["round_number"]:
        due = range(own.min(), max(own.max(), last_rounds.get(division, 0)) + 1)
        for number in sorted(set(due) - set(own)):
            yield f"round {number} of division {division}" if division else f"round {number}"


def _idle_divisions(event: Event) -> Iterator[str]:
    """Name the divisions of the list that have no game, where its others have."""
    listed, playing = event.entrants["division"].dropna(), event.ranked["division"]
    if listed[listed != ""].isin(playing).any():
        of_absentees = listed[event.absentees]
        idle = of_absentees[~of_absentees.isin(["", *playing])]
        # One absentee alone is no division.
        yield from (f"division {name} of the entrants" for name in idle[idle.duplicated()])


def still_to_come(event: Event) -> str:
    """What is known to be unplayed, as a clause; or empty text. A season never ends."""
    if pending := games_to_play(event.player_games):
        return f"{counted(pending, 'game is', 'games are')} still to be played"
    if not event.player_games["played"].any():
        return "no game has been played"
    if event.is_season:
        return ""
    lacking = next(_lacking_rounds(event), "") or next(_idle_divisions(event), "")
    return f"{lacking} has no results" if lacking else ""


def why_unfinished(event: Event) -> str:
    """The same, but any open doubts come first."""
    if event.doubts:
        return f"{counted(len(event.doubts), 'doubt is', 'doubts are')} open"
    return still_to_come(event)


def has_last_round(event: Event) -> bool:
    """Whether it is known how many rounds there are."""
    return bool(_last_rounds(event)["last_round"].notna().all())


def is_final(event: Event) -> bool:
    """Whether the event is over. To submit it for ratings is to say that no round is to come."""
    has_an_end = event.tournament.tou is not None or has_last_round(event)
    return has_an_end and not event.is_season and not why_unfinished(event)
