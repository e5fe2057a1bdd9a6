"""Decides who earns a bye by sitting out a round, and finds the byes that are in doubt."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from pipeline.games.scrabble import option_names as options
from pipeline.tournament.checks.attendance import Attendance, PlayerGame, absence_of
from pipeline.tournament.director import USUAL_BYE_SPREAD
from pipeline.tournament.doubts import (
    Absence,
    Doubt,
    DoubtKind,
    doubt_in,
    lines_of,
    occasion_of,
)
from pipeline.tournament.entrants import Entrant
from pipeline.tournament.event_names import EventNames
from pipeline.wording import in_words

# The absences of those who alone sat out a round, each with its player's first player-game.
Alone = Mapping[Absence, PlayerGame]
_MOST_NAMED = 5


def lone_absences(attendance: Attendance, doubts: Sequence[Doubt]) -> Alone:
    """Who alone sat out a round that has a result and no typed bye, for no doubt's reason."""
    absent = attendance.sitting_out(doubts)
    alone = {key: player_games[0] for key, player_games in absent.items() if len(player_games) == 1}
    if not alone:
        return {}
    player_games = attendance.player_games[
        attendance.player_games["section"].isin([section for section, _ in alone])
    ]
    player_games = player_games[player_games["counts"]]
    is_bye = ~player_games["played"] & ~player_games["game_id"].duplicated(keep=False)

    def rounds_of(chosen: pd.DataFrame) -> set[tuple[int, int]]:
        rounds = chosen[["section", "round_number"]].dropna().drop_duplicates()
        return set(rounds.itertuples(index=False, name=None))

    typed = rounds_of(player_games[is_bye & (player_games["margin"] > 0)])
    open_rounds = rounds_of(player_games) - typed
    alone = {key: player_game for key, player_game in alone.items() if key in open_rounds}
    # Where every other bye is typed, one that is not is likelier a withdrawal.
    untyped = Counter(section for section, _ in alone)
    are_typed = {section for section, _ in typed if untyped[section] == 1}
    absences = {}
    for (section, number), player_game in alone.items():
        played = attendance.rounds_played[player_game["entry"]]
        has_left = number > max(played) and section in are_typed
        absences[absence_of(player_game, number)] = player_game | {
            "is_late": number < min(played),
            "has_left": has_left,
        }
    return absences


def _who(absences: Sequence[Absence], names: EventNames) -> str:
    """As in "Al in round 2 and Bo in round 3", with the latest event first."""
    sitters = [
        f"{absence.player} in round {absence.round_number}"
        + (f" of {names[absence.event]}" if len(names) > 1 else "")
        for absence in sorted(absences, key=lambda absence: -absence.event)
    ]
    return in_words(sitters, _MOST_NAMED)


def _marks(absences: Sequence[Absence]) -> tuple[tuple[int, str], ...]:
    return tuple((absence.event, absence.player) for absence in absences)


def how_to_deny(*, is_sheet: bool) -> str:
    """What to do about a bye that was given and should not be."""
    if is_sheet:
        return "type a row for them against Bye in that round, with 0 to 0"
    return f"leave out {options.BYE_SPREAD}, and list the true byes in {options.BYES}"


def unpaid_byes(alone: Alone, names: EventNames) -> Iterator[Doubt]:
    """The one doubt of an event whose director has not said what sitting out is worth.

    It is the same doubt whoever sits out, so that it is accepted once.
    """
    if not alone:
        return
    message = (
        f"Sitting out earned nothing for {_who(list(alone), names)}. If each had a bye, pass "
        f"{options.BYE_SPREAD.set_to(USUAL_BYE_SPREAD)}. If a bye is worth nothing, or there "
        "was none, accept this doubt."
    )
    latest = max(alone, key=lambda absence: absence.event)
    doubt = doubt_in([alone[latest]], DoubtKind.unclear_bye, message)
    yield doubt._replace(games=(), round=str(latest.round_number), marks=_marks(list(alone)))


def byes_at_either_end(
    alone: Alone, entrants: Sequence[Entrant], *, is_sheet: bool
) -> Iterator[Doubt]:
    """Find the byes that may have gone to a late entrant, or to one who has left."""
    listed = {entrant.player: entrant._asdict() for entrant in entrants}
    for absence, player_game in alone.items():
        if player_game["is_late"]:
            column = "first_round"
            seen = f"before their first game on {lines_of([player_game])}. If they came late"
        elif player_game["has_left"]:
            column = "last_round"
            line = lines_of([player_game])
            seen = f"the only bye that is not on the sheet. They first play on {line}. If they left"
        else:
            continue
        if listed.get(absence.player, {}).get(column):
            continue
        way = how_to_deny(is_sheet=is_sheet)
        if listed:
            way = f"give their {column} in {options.ENTRANTS}"
        message = (
            f"{absence.player} got a bye in round {absence.round_number}, {seen}, {way}. "
            "If it was a bye, accept this doubt."
        )
        yield doubt_in([player_game], DoubtKind.unclear_bye, message)._replace(
            games=(),
            players=(absence.player,),
            round=str(absence.round_number),
            facts=(occasion_of(player_game), absence.division),
        )


def byes_without_a_game(byes: pd.DataFrame, player_games: pd.DataFrame) -> Iterator[Doubt]:
    """Find the names in the byes file that have no game, and so may be misspelt."""
    if byes.empty:
        return
    for name in byes.loc[~byes["player"].isin(player_games["player"].unique()), "player"].unique():
        message = (
            f'"{name}" has a bye in {options.BYES}, but no game. Correct the name, or accept this '
            "doubt."
        )
        yield Doubt(DoubtKind.unclear_bye, name, message, None, None, "", None, players=(name,))


def with_waiting_byes(
    doubts: Sequence[Doubt], now: Alone, if_accepted: Alone, names: EventNames
) -> Iterator[Doubt]:
    """Have each open doubt that guesses a correction name the byes that wait on it."""
    waiting = sorted(now.keys() ^ if_accepted.keys())
    guessing = [doubt for doubt in doubts if doubt.guess]
    for doubt in doubts:
        others = {name for other in guessing if other is not doubt for name in other.players}
        own = [
            absence
            for absence in (waiting if doubt.guess else ())
            if absence.event == doubt.event
            and (absence.player in doubt.players or absence.player not in others)
        ]
        for verb, side in (("gives a bye to", if_accepted), ("takes the bye from", now)):
            if byes := [absence for absence in own if absence in side]:
                message = f"{doubt.message} Accepting it {verb} {_who(byes, names)}."
                doubt = doubt._replace(message=message, marks=(*doubt.marks, *_marks(byes)))
        yield doubt


def bye_notices(alone: Alone, spread: int, names: EventNames, *, is_sheet: bool) -> list[str]:
    """One notice of the byes that the director's option gave."""
    if not alone:
        return []
    return [
        f"A bye of +{spread:,} went to {_who(list(alone), names)}. "
        f"To give someone none, {how_to_deny(is_sheet=is_sheet)}."
    ]
