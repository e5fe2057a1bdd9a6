"""Runs every check on an event, so that one slip gives one doubt.

A slip trips several checks: a game under the wrong round also looks like a double booking and a
missing game. So the checks that can guess a slip's correction come first, and each later one sees
the seats as if those corrections were made.
"""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import NamedTuple

import pandas as pd

from pipeline.games.scrabble.tournament.checks import absences, divisions, games, spellings
from pipeline.games.scrabble.tournament.checks.attendance import Attendance
from pipeline.games.scrabble.tournament.checks.wrong_rounds import wrong_dates, wrong_rounds
from pipeline.games.scrabble.tournament.director import Tournament
from pipeline.games.scrabble.tournament.doubts import Absence, Doubt, DoubtKind, doubt_ids
from pipeline.games.scrabble.tournament.event_names import EventNames
from pipeline.tables.sources import in_natural_order

Check = Callable[[Attendance], Iterable[Doubt]]
_NOT_FOR_RULINGS = (
    DoubtKind.wrong_date,
    DoubtKind.wrong_round,
    DoubtKind.no_division,
    DoubtKind.two_divisions,
)


class Review(NamedTuple):
    """What the checks have found. The doubts are in the order of their lines."""

    doubts: list[Doubt]
    accepted: list[Doubt]
    notices: list[str]
    # Those who alone sat out a round, if the director gives byes.
    earn_byes: list[Absence]


def review(
    seats: pd.DataFrame,
    byes: pd.DataFrame,
    roster: pd.DataFrame,
    tournament: Tournament,
    names: EventNames,
    row_doubts: Iterable[Doubt],
    *,
    scores_are_typed: bool,
) -> Review:
    """Check an event. The arguments are as `Event` has them, and the seats have `ruled`."""
    as_typed = Attendance(seats, _excused(byes, roster))
    people = {*tournament.people, *roster["player"]}
    ruled = set(seats.loc[seats["ruled"], "game_id"])
    of_one_game = list(row_doubts)
    if scores_are_typed:
        of_one_game += _of_typed_games(seats, as_typed, roster, tournament)
    else:
        advice = "Mend the row, or give a ruling."
        of_one_game += games.uncounted_games(seats[seats["spoilt"]], "has a refused row", advice)
        of_one_game += spellings.names_within_games(as_typed.seats, people)
    of_one_game = [doubt for doubt in of_one_game if not _is_ruled(doubt, ruled)]

    attendance, doubts = as_typed, list[Doubt]()
    for check in _mending_checks(people, scores_are_typed=scores_are_typed):
        found = [doubt for doubt in check(attendance) if not _is_ruled(doubt, ruled)]
        attendance = attendance.mended(found)
        doubts += found
    doubts += _one_for_each_game(_without_mistyped_players(of_one_game, doubts))
    doubts = _with_clashes(doubts, seats, attendance)
    doubts += absences.missing_games(attendance, attendance.sitting_out(doubts), names)
    # Each event of a season has its own roster, so there a listed name may still be a typo.
    doubts += spellings.names_across_events(attendance, tournament.people)
    if scores_are_typed:
        found = list(games.repeats_in_other_events(attendance.seats))
        doubts += [doubt for doubt in found if not _is_ruled(doubt, ruled)]

    open_doubts, accepted = _open_and_accepted(_in_order(doubts), seats, tournament)
    notices = absences.first_and_last_round_notices(
        attendance, attendance.sitting_out(doubts), names
    )
    notices += absences.replacement_notices(attendance, doubts, people, names)
    notices += spellings.lookalike_notices(attendance, doubts, people)

    if any(doubt.mend for doubt in accepted):
        # What was accepted is true as it is typed.
        attendance = as_typed.mended(open_doubts)
    alone = absences.lone_absences(attendance, attendance.sitting_out(open_doubts))
    notices += absences.bye_notices(alone, tournament, names)
    return Review(open_doubts, accepted, notices, [] if tournament.bye_spread is None else alone)


def _excused(byes: pd.DataFrame, roster: pd.DataFrame) -> pd.DataFrame:
    """The absences that the byes file or tournament software states."""
    columns = ["event", "player", "round_number"]
    stated = roster.rename(columns={"absent_in": "round_number"}).explode("round_number")
    stated = stated[columns].dropna().astype({"round_number": "Int64"})
    return pd.concat([byes[columns], stated], ignore_index=True) if len(stated) else byes[columns]


def _of_typed_games(
    seats: pd.DataFrame, attendance: Attendance, roster: pd.DataFrame, tournament: Tournament
) -> list[Doubt]:
    """The doubts about single games of a sheet, beside those about its rows."""
    is_alone = ~seats["spoilt"] & (seats["players"] < 2)
    advice = "Add the other player's row, or correct the game's name."
    # tsh's files state what each bye is worth.
    from_tsh = attendance.seats["event"].isin(roster.loc[roster["is_from_tsh"], "event"])
    return [
        *games.uncounted_games(seats[is_alone], "has only one player", advice),
        *games.unlikely_scores(attendance.seats),
        *games.unlikely_byes(attendance.seats[~from_tsh], tournament.bye_spread),
    ]


def _mending_checks(people: Collection[str], *, scores_are_typed: bool) -> list[Check]:
    """The checks that guess a correction, in order."""
    checks: list[Check] = [
        divisions.misplaced_games,
        partial(spellings.names_within_events, people=people),
        wrong_rounds,
    ]
    if scores_are_typed:
        return [wrong_dates, games.repeats_within_events, games.repeats_under_other_names, *checks]
    return checks


def _is_ruled(doubt: Doubt, ruled: Collection[int]) -> bool:
    """A ruling settles the doubts about a game's result, and none about its place or its names."""
    if not doubt.games or doubt.kind in _NOT_FOR_RULINGS:
        return False
    if doubt.kind is DoubtKind.repeated_game:
        return any(game in ruled for game in doubt.games)
    return all(game in ruled for game in doubt.games)


def _without_mistyped_players(of_one_game: list[Doubt], doubts: list[Doubt]) -> list[Doubt]:
    """Drop each unknown winner that is only the right spelling of a name in doubt."""
    right_names = {
        (game, doubt.mend.values.get("player"))
        for doubt in doubts
        if doubt.mend
        for game in doubt.mend.games
    }
    return [
        doubt
        for doubt in of_one_game
        if doubt.kind is not DoubtKind.unknown_winner
        or (doubt.games[0], doubt.facts[0]) not in right_names
    ]


def _one_for_each_game(doubts: list[Doubt]) -> list[Doubt]:
    """Join the doubts about one game, such as a lost digit that also makes the winner lose."""
    joined: dict[object, Doubt] = {}
    for place, doubt in enumerate(doubts):
        key = doubt.games or place
        first = joined.setdefault(key, doubt)
        if first is doubt:
            continue
        facts = (*first.facts, doubt.kind.name, *doubt.facts)
        if first.kind is DoubtKind.winner_mismatch:
            # It is the score that needs correcting.
            joined[key] = doubt._replace(message=f"{doubt.message} {first.message}", facts=facts)
        elif first.kind is DoubtKind.unknown_winner:
            joined[key] = first._replace(message=f"{first.message} {doubt.message}", facts=facts)
        else:
            joined[key] = first._replace(facts=facts)
    return list(joined.values())


def _with_clashes(doubts: list[Doubt], seats: pd.DataFrame, attendance: Attendance) -> list[Doubt]:
    """Add the double bookings. Those, and games that lack a name, say who else may be meant."""
    spoilt = seats.loc[seats["spoilt"] | (seats["players"] < 2), ["game_id", "player"]]
    names = spoilt[spoilt["player"] != ""].groupby("game_id")["player"].nunique()
    lacking_a_name = set(names.index[names < 2])

    sure, unsure = list[Doubt](), list[Doubt]()
    for doubt in doubts:
        lacks_name = doubt.kind is DoubtKind.uncounted_game and doubt.games[0] in lacking_a_name
        (unsure if lacks_name else sure).append(doubt)
    unsure += absences.double_bookings(attendance)
    unsure += divisions.two_divisions_in_one_round(attendance)
    return [*sure, *absences.with_suspects(unsure, attendance)]


def _in_order(doubts: list[Doubt]) -> list[Doubt]:
    """Sort by file and line. Game records that fit no row come after the sheet."""
    file_order = {file: in_natural_order(file or "") for file in {doubt.file for doubt in doubts}}
    of_records = (DoubtKind.unmatched_record, DoubtKind.ambiguous_record)
    return sorted(
        doubts,
        key=lambda doubt: (doubt.kind in of_records, file_order[doubt.file], doubt.line or 0),
    )


def _open_and_accepted(
    doubts: list[Doubt], seats: pd.DataFrame, tournament: Tournament
) -> tuple[list[Doubt], list[Doubt]]:
    if not tournament.accepted:
        return doubts, []
    still_open, accepted = list[Doubt](), list[Doubt]()
    for doubt, its_id in zip(doubts, doubt_ids(doubts, seats), strict=True):
        (accepted if its_id in tournament.accepted else still_open).append(doubt)
    return still_open, accepted
