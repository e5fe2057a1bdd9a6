"""Runs every check on an event, so that one mistake gives one doubt.

A mistake trips several checks: a game under the wrong round also looks like a double booking and a
missing game. So the checks that can guess a mistake's correction come first, and each later one
sees the player-games as if those corrections were made.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from pipeline.tables.sources import in_natural_order
from pipeline.tournament.checks import (
    absences,
    divisions,
    formats,
    games,
    listed,
    logs,
    spellings,
)
from pipeline.tournament.checks.attendance import Attendance
from pipeline.tournament.checks.byes import (
    bye_notices,
    byes_at_either_end,
    byes_without_a_game,
    lone_absences,
    unpaid_byes,
    with_waiting_byes,
)
from pipeline.tournament.checks.wrong_dates import undated_nights, wrong_dates
from pipeline.tournament.checks.wrong_rounds import wrong_rounds
from pipeline.tournament.director import Tournament
from pipeline.tournament.doubts import Absence, Doubt, DoubtKind, doubt_ids, marks_of
from pipeline.tournament.event_names import EventNames

Check = Callable[[Attendance], Iterable[Doubt]]
# A ruling says who won, which leaves it open where a game belongs.
_ABOUT_A_GAMES_PLACE = (
    DoubtKind.wrong_date,
    DoubtKind.wrong_round,
    DoubtKind.no_division,
    DoubtKind.two_divisions,
)
_WITH_ADVICE_OF_THEIR_OWN = (
    DoubtKind.reversed_result,
    DoubtKind.repeated_play,
    DoubtKind.open_penalty,
    DoubtKind.unread_column,
)
# The checks that guess a correction run in order, from those that have the firmest evidence.
_CHECKS_OF_SHEETS: list[Check] = [
    wrong_dates,
    games.repeats_within_events,
    games.repeats_under_other_names,
    undated_nights,
]


class Review(NamedTuple):
    """What the checks have found. The doubts are in the order of their lines."""

    doubts: list[Doubt]
    accepted: list[Doubt]
    notices: list[str]
    # Those who alone sat out a round, if the director gives byes.
    earn_byes: list[Absence]


def review(
    player_games: pd.DataFrame,
    byes: pd.DataFrame,
    roster: pd.DataFrame,
    entrants: pd.DataFrame,
    tournament: Tournament,
    names: EventNames,
    row_doubts: Iterable[Doubt],
    *,
    scores_are_typed: bool,
) -> Review:
    """Check an event. The arguments are as `Event` has them, and the player-games have `ruled`."""
    excused = _excused(byes, roster)
    people = {*tournament.people, *roster["player"]}
    if has_list := bool(tournament.entrants):
        excused = pd.concat([excused, listed.absences_outside_own_rounds(player_games, entrants)])
        people = set(player_games["player"].unique())
    as_typed = Attendance(player_games, excused)
    ruled = set(player_games.loc[player_games["ruled"], "game_id"])
    of_one_game = [_with_differing_games(doubt, player_games) for doubt in row_doubts]
    if scores_are_typed:
        of_one_game += _of_typed_games(player_games, as_typed, roster, tournament)
    else:
        of_one_game += logs.log_doubts(player_games, as_typed, people)
    of_one_game = [doubt for doubt in of_one_game if not _is_settled(doubt, ruled)]
    if has_list:
        of_one_game = _without_third_names(of_one_game, entrants)

    attendance, doubts = as_typed.as_guessed(of_one_game), list[Doubt]()
    of_names = _checks_of_list(entrants, names) if has_list else _checks_of_names(people, names)
    for check in (*(_CHECKS_OF_SHEETS if scores_are_typed else ()), *of_names):
        found = [doubt for doubt in check(attendance) if not _is_settled(doubt, ruled)]
        attendance = attendance.as_guessed(found)
        doubts += found
    doubts += _one_for_each_game(_without_mistyped_players(of_one_game, doubts))
    doubts += absences.double_bookings(attendance)
    doubts += divisions.two_divisions_in_one_round(attendance)
    doubts = _with_suspects(doubts, player_games, attendance)
    fixed = absences.sections_with_a_fixed_field(attendance, names)
    doubts += absences.missing_games(attendance, attendance.sitting_out(doubts), fixed)
    doubts += games.hidden_rows(player_games, has_lines=scores_are_typed)
    doubts += formats.separate_groups(attendance)
    if has_list:
        doubts += listed.unknown_byes(byes, entrants)
    else:
        doubts += byes_without_a_game(byes, player_games)
        # Each event of a season has its own roster, so there a listed name may still be a typo.
        doubts += spellings.names_across_events(attendance, tournament.people)
    if scores_are_typed:
        found = list(games.repeats_in_other_events(attendance.player_games))
        doubts += [doubt for doubt in found if not _is_settled(doubt, ruled)]

    found_so_far = Review(
        *open_and_accepted(doubts, player_games, tournament),
        absences.double_pairing_notices(attendance, names),
        [],
    )
    is_sheet = scores_are_typed and roster.empty
    return _with_byes(found_so_far, as_typed, attendance, player_games, tournament, names, is_sheet)


def _with_byes(
    found: Review,
    as_typed: Attendance,
    as_guessed: Attendance,
    player_games: pd.DataFrame,
    tournament: Tournament,
    names: EventNames,
    is_sheet: bool,
) -> Review:
    """Add the byes of those who alone sat out a round, and the doubts about them."""
    doubts, every_doubt = found.doubts, [*found.doubts, *found.accepted]
    if any(doubt.guess for doubt in found.accepted):
        # What was accepted is true as it is typed.
        as_guessed = as_typed.as_guessed(doubts)
    alone = lone_absences(as_guessed, every_doubt)
    spread, notices = tournament.bye_spread, found.notices
    if spread is None:
        # Another doubt about the player may well be why they lack the round.
        in_doubt = {(own.event, name) for own in doubts for name in (own.player, *own.players)}
        unexplained = {own: alone[own] for own in alone if (own.event, own.player) not in in_doubt}
        of_byes = unpaid_byes(unexplained, names)
    else:
        of_byes = byes_at_either_end(alone, tournament.entrants, is_sheet=is_sheet)
        notices = [*notices, *bye_notices(alone, spread, names, is_sheet=is_sheet)]
        if as_guessed is not as_typed:
            if_accepted = lone_absences(as_typed, every_doubt)
            doubts = list(with_waiting_byes(doubts, alone, if_accepted, names))
    still_open, accepted = open_and_accepted(list(of_byes), player_games, tournament)
    return Review(
        _in_order(_without_consequences([*doubts, *still_open])),
        [*found.accepted, *accepted],
        notices,
        [] if spread is None else list(alone),
    )


def _with_differing_games(doubt: Doubt, player_games: pd.DataFrame) -> Doubt:
    """Have a doubt about the settings mark the games whose scores are not as recorded."""
    if doubt.kind is not DoubtKind.other_setting:
        return doubt
    differs = (player_games["recorded"] != player_games["total"]) | player_games["refused"]
    return doubt._replace(
        event=0, marks=marks_of(player_games, player_games.loc[differs, "game_id"])
    )


def _without_consequences(doubts: list[Doubt]) -> list[Doubt]:
    """While the settings are in doubt, leave out the results that they may have reversed."""
    if all(doubt.kind is not DoubtKind.other_setting for doubt in doubts):
        return doubts
    return [doubt for doubt in doubts if doubt.kind is not DoubtKind.reversed_result]


def _excused(byes: pd.DataFrame, roster: pd.DataFrame) -> pd.DataFrame:
    """The absences that the byes file or tournament software states."""
    columns = ["event", "player", "round_number"]
    if roster.empty:
        return byes[columns]
    stated = roster.rename(columns={"absent_in": "round_number"}).explode("round_number")
    stated = stated[columns].dropna().astype({"round_number": "Int64"})
    return pd.concat([byes[columns], stated], ignore_index=True) if len(stated) else byes[columns]


def _of_typed_games(
    player_games: pd.DataFrame, attendance: Attendance, roster: pd.DataFrame, tournament: Tournament
) -> list[Doubt]:
    """The doubts about single games of a sheet, beside those about its rows."""
    crowded = list(games.crowded_games(player_games))
    is_alone = ~player_games["spoilt"] & (player_games["players"] < 2)
    is_alone &= ~player_games["game_id"].isin([game for doubt in crowded for game in doubt.games])
    advice = "Add the other player's row, or correct the game's name."
    # tsh's files state what each bye is worth.
    from_tsh = attendance.player_games["event"].isin(roster.loc[roster["is_from_tsh"], "event"])
    return [
        *crowded,
        *games.uncounted_games(player_games[is_alone], "has only one player", advice),
        *games.unlikely_scores(attendance.player_games, set(roster["event"])),
        *games.near_repeats(attendance.player_games),
        *games.unlikely_byes(attendance.player_games[~from_tsh], tournament.bye_spread),
    ]


def _checks_of_names(people: Collection[str], names: EventNames) -> list[Check]:
    """The later checks that guess a correction, where no list says who the players are."""

    def replacements(attendance: Attendance) -> Iterable[Doubt]:
        fixed = absences.sections_with_a_fixed_field(attendance, names)
        return spellings.names_that_take_a_place(attendance, people, fixed)

    return [
        divisions.misplaced_games,
        partial(spellings.like_names, people=people),
        wrong_rounds,
        partial(spellings.names_that_fill_a_gap, people=people),
        replacements,
        partial(spellings.lookalikes, people=people),
    ]


def _checks_of_list(entrants: pd.DataFrame, names: EventNames) -> list[Check]:
    """The same where a list does. In a season, players may move between divisions."""
    of_divisions = [partial(listed.other_divisions, entrants=entrants)] if len(names) == 1 else []
    unknown = partial(listed.unknown_names, entrants=entrants)
    misplaced = partial(_misplaced_games, entrants=entrants)
    return [misplaced, unknown, *of_divisions, wrong_rounds]


def _misplaced_games(attendance: Attendance, entrants: pd.DataFrame) -> Iterator[Doubt]:
    """Leave out each game whose player is in the division that the list gives them."""
    for doubt in divisions.misplaced_games(attendance):
        is_as_listed = entrants["division"].get(doubt.player) == doubt.division
        if doubt.kind is not DoubtKind.two_divisions or not is_as_listed:
            yield doubt


def _without_third_names(doubts: list[Doubt], entrants: pd.DataFrame) -> list[Doubt]:
    """Drop each crowded game whose odd player is not on the list, which a later doubt says."""
    return [
        doubt
        for doubt in doubts
        if doubt.kind is not DoubtKind.crowded_game or doubt.player in entrants.index
    ]


def _is_settled(doubt: Doubt, ruled: Collection[int]) -> bool:
    """Whether rulings on the `ruled` games settle this doubt. A repeat needs only one."""
    if not doubt.games or doubt.kind in _ABOUT_A_GAMES_PLACE:
        return False
    if doubt.kind is DoubtKind.repeated_game:
        return any(game in ruled for game in doubt.games)
    return all(game in ruled for game in doubt.games)


def _without_mistyped_players(of_one_game: list[Doubt], doubts: list[Doubt]) -> list[Doubt]:
    """Drop each unknown winner that is only the right spelling of a name in doubt."""
    right_names = {
        (game, doubt.guess.values.get("player"))
        for doubt in doubts
        if doubt.guess
        for game in doubt.guess.games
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
        elif first.kind is DoubtKind.unknown_winner or doubt.kind in _WITH_ADVICE_OF_THEIR_OWN:
            joined[key] = first._replace(message=f"{first.message} {doubt.message}", facts=facts)
        else:
            joined[key] = first._replace(facts=facts)
    return list(joined.values())


def _with_suspects(
    doubts: list[Doubt], player_games: pd.DataFrame, attendance: Attendance
) -> list[Doubt]:
    """Have each doubt that may be about a wrong or empty name say who else may be meant."""
    uncounted = player_games.loc[
        player_games["spoilt"] | (player_games["players"] < 2), ["game_id", "player"]
    ]
    names = uncounted[uncounted["player"] != ""].groupby("game_id")["player"].nunique()
    lacking_a_name = set(names.index[names < 2])

    about_a_name, others = list[Doubt](), list[Doubt]()
    for doubt in doubts:
        is_clash = (
            doubt.kind in (DoubtKind.double_booked, DoubtKind.two_divisions) and not doubt.guess
        )
        lacks_name = doubt.kind is DoubtKind.uncounted_game and doubt.games[0] in lacking_a_name
        (about_a_name if is_clash or lacks_name else others).append(doubt)
    return [*others, *absences.with_suspects(about_a_name, attendance)]


def _in_order(doubts: list[Doubt]) -> list[Doubt]:
    """Sort by file and line. Records that fit no row are in no tournament, and come last."""
    file_order = {file: in_natural_order(file or "") for file in {doubt.file for doubt in doubts}}
    return sorted(
        doubts,
        key=lambda doubt: (
            doubt.event is None and not doubt.tournament,
            file_order[doubt.file],
            doubt.line or 0,
        ),
    )


def open_and_accepted(
    doubts: list[Doubt], player_games: pd.DataFrame, tournament: Tournament
) -> tuple[list[Doubt], list[Doubt]]:
    """Split the doubts into those that are still open, and those that the director has accepted."""
    if not tournament.accepted:
        return doubts, []
    still_open, accepted = list[Doubt](), list[Doubt]()
    for doubt, its_id in zip(doubts, doubt_ids(doubts, player_games), strict=True):
        (accepted if its_id in tournament.accepted else still_open).append(doubt)
    return still_open, accepted
