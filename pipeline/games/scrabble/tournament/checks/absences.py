"""Finds players with two games in a round or with none, and decides who earns a bye."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import pandas as pd

from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.tournament.checks.attendance import (
    Attendance,
    Seat,
    absence_of,
    grouped,
)
from pipeline.games.scrabble.tournament.director import USUAL_BYE_SPREAD, Tournament
from pipeline.games.scrabble.tournament.doubts import (
    Absence,
    Doubt,
    DoubtKind,
    doubt_in,
    lines_of,
    occasion_of,
)
from pipeline.games.scrabble.tournament.event_names import EventNames
from pipeline.wording import in_words, listed

# By section and round, as `Attendance.sitting_out` gives them.
Absent = Mapping[tuple[int, int], list[Seat]]
# One may be the player whom a wrong name stands for, and one may have had a bye.
_MOST_SUSPECTS = 2
_MOST_NOTICES = 4
_MOST_BYES_NAMED = 5


def double_bookings(attendance: Attendance) -> Iterator[Doubt]:
    """Find players with several games in one round. The doubt is listed at the last of them."""
    seats = attendance.seats[attendance.plays_twice]
    clashes = defaultdict(list)
    for rows in grouped(seats[seats["counts"]], ["entry", "round_number"]):
        if len(rows) > 1:
            clashes[tuple(row["game_id"] for row in rows)].append(rows)
    for of_each_player in clashes.values():
        rows = of_each_player[0]
        players = in_words([own[0]["player"] for own in of_each_player])
        seen = f"{len(rows)} games in round {rows[0]['round_number']}, on {lines_of(rows)}"
        if len(of_each_player) > 1:
            message = (
                f"{players} have {seen}, and all count. If one corrects another, delete the wrong "
                "row, or give a ruling. If all were played, accept this doubt."
            )
        else:
            message = (
                f"{players} has {seen}, and all count. Correct the wrong name or round, or delete "
                "a row that is there twice. If all were played, accept this doubt."
            )
        yield doubt_in(rows[::-1], DoubtKind.double_booked, message)


def double_pairing_notices(attendance: Attendance, names: EventNames) -> list[str]:
    """Name the players who are paired for a game in a round in which they have another."""
    if "is_pending" not in attendance.seats:
        return []
    seats = attendance.seats[attendance.plays_twice]
    seats = seats[seats["counts"] | seats["is_pending"]]
    notices = [
        (
            rows[0]["event"],
            f"{rows[0]['player']} is paired twice in round {rows[0]['round_number']}, on "
            f"{lines_of(rows)}.",
        )
        for rows in grouped(seats, ["entry", "round_number"], "is_pending")
        if len(rows) > 1 and any(row["is_pending"] for row in rows)
    ]
    return _latest_few(notices, names)


def with_suspects(doubts: list[Doubt], attendance: Attendance) -> Iterator[Doubt]:
    """Add to each doubt about a wrong or empty name the players whom that name may stand for.

    They are the few who have no game in its round.
    """
    if not doubts:
        return
    absent = attendance.sitting_out([])
    seats = attendance.seats[attendance.seats["section"].isin([section for section, _ in absent])]
    seats = seats[seats["game_id"].isin([doubt.games[0] for doubt in doubts])]
    rounds = {
        sides[0]["game_id"]: (sides[0]["section"], sides[0]["round_number"])
        for sides in grouped(seats, ["game_id"], "section")
    }
    for doubt in doubts:
        section, number = rounds.get(doubt.games[0], (-1, -1))
        suspects = absent.get((section, number), [])
        if not 0 < len(suspects) <= _MOST_SUSPECTS:
            yield doubt
            continue
        names = [seat["player"] for seat in suspects]
        verb = "has" if len(names) == 1 else "have"
        yield doubt._replace(
            message=f"{doubt.message} {in_words(names)} {verb} no game in that round.",
            players=(*doubt.players, *names),
            explains=tuple(absence_of(seat, number) for seat in suspects),
        )


def missing_games(attendance: Attendance, absent: Absent) -> Iterator[Doubt]:
    """Find the rounds that are a gap for two or more players. One alone may have sat it out."""
    missing = {}
    for (section, number), seats in absent.items():
        with_gap = [seat for seat in seats if number in attendance.gaps.get(seat["entry"], ())]
        if len(with_gap) > 1:
            missing[section, number] = with_gap
    if not missing:
        return

    seats = attendance.seats[attendance.seats["section"].isin([section for section, _ in missing])]
    first_of_each_round = seats.drop_duplicates(["section", "round_number"])
    for (first,) in grouped(first_of_each_round, ["section", "round_number"]):
        number = first["round_number"]
        if absentees := missing.get((first["section"], number)):
            players = [seat["player"] for seat in absentees]
            message = (
                f"{in_words(players)} have no game in round {number}, which starts on "
                f"{lines_of([first])}. Add the game that is missing. If they did not play, accept "
                "this doubt."
            )
            yield doubt_in([first], DoubtKind.missing_game, message)._replace(
                player=players[0],
                games=(),
                players=tuple(players),
                facts=(occasion_of(first), first["division"], str(number)),
                explains=tuple(absence_of(seat, number) for seat in absentees),
            )


def lone_absences(attendance: Attendance, absent: Absent) -> list[Absence]:
    """The absences of players who alone sat out a round that has a result, and no typed bye."""
    alone = {key: seats[0] for key, seats in absent.items() if len(seats) == 1}
    if not alone:
        return []
    seats = attendance.seats[attendance.seats["section"].isin([section for section, _ in alone])]
    seats = seats[seats["counts"]]
    is_bye = ~seats["played"] & ~seats["game_id"].duplicated(keep=False)

    def rounds_of(chosen: pd.DataFrame) -> set[tuple[int, int]]:
        rounds = chosen[["section", "round_number"]].dropna().drop_duplicates()
        return set(rounds.itertuples(index=False, name=None))

    open_rounds = rounds_of(seats) - rounds_of(seats[is_bye & (seats["margin"] > 0)])
    return [
        absence_of(seat, number)
        for (section, number), seat in alone.items()
        if (section, number) in open_rounds
    ]


def bye_notices(absences: list[Absence], tournament: Tournament, names: EventNames) -> list[str]:
    """One notice of all who alone sat out a round, and of what they got for it."""
    if not absences:
        return []
    latest_first = sorted(absences, key=lambda absence: -absence.event)
    sitters = [
        f"{absence.player} in round {absence.round_number}"
        + (f" of {names[absence.event]}" if len(names) > 1 else "")
        for absence in latest_first
    ]
    who = in_words(sitters, _MOST_BYES_NAMED)
    if tournament.bye_spread is None:
        give = options.BYE_SPREAD.set_to(USUAL_BYE_SPREAD)
        return [f"Sitting out a round earned nothing for {who}. {give} makes each a bye."]
    return [
        f"A bye of +{tournament.bye_spread:,} went to {who}. "
        "To give someone none, type a row for them against Bye, with 0 to 0."
    ]


def _latest_few(notices: list[tuple[int, str]], names: EventNames) -> list[str]:
    """Word the notices of the latest events, each of which comes with its `event`.

    At a club, people come late and leave early every week. So only the latest night has any.
    """
    if names.noun == "night":
        notices = [(event, notice) for event, notice in notices if event == len(names) - 1]
    latest_first = sorted(notices, key=lambda pair: -pair[0])
    shown = [names.prefixed(event, notice) for event, notice in latest_first[:_MOST_NOTICES]]
    if more := len(notices) - len(shown):
        shown[-1] += f" There are {more:,} more like this."
    return shown


def first_and_last_round_notices(
    attendance: Attendance, absent: Absent, names: EventNames
) -> list[str]:
    """Name the players who sat out a round together, where no doubt does.

    That is mostly the first or the latest round. A game that was left out there looks like late
    entries, or a round still being played.
    """
    notices = []
    for (_, number), seats in absent.items():
        if len(seats) > 1:
            players = in_words([seat["player"] for seat in seats])
            notice = f"{players} have no game in round {number}. If they played one, it is missing."
            notices.append((seats[0]["event"], notice))
    shown = _latest_few(notices, names)
    one_starts_late = any(rounds[0] > 1 for rounds in attendance.section_rounds.values())
    if one_starts_late and len(names) > 1 and names.noun == "tournament":
        shown.append(
            "Each file was taken for an event of its own, but not all start with round 1. "
            f"If they are one event, pass {options.TOURNAMENT.with_placeholder()} "
            "to check its rounds together."
        )
    return shown


def replacement_notices(
    attendance: Attendance, doubts: Iterable[Doubt], people: Collection[str], names: EventNames
) -> list[str]:
    """Name the players who start after others have stopped, since they may be the same people.

    A name that changes for good looks like a withdrawal and a late entry. There is no notice if all
    are among `people`, who are known to be different, or if all play at other events too.
    Those whom a doubt names are left out.
    """
    events_attended = attendance.entries.groupby("player")["event"].nunique()
    regulars = set(events_attended.index[events_attended > 1])
    doubted = {(doubt.event, name) for doubt in doubts for name in (doubt.player, *doubt.players)}
    last_rounds: dict[int, dict[str, int]] = defaultdict(dict)
    joiners_by_round = defaultdict(list)
    for seat, played in attendance.irregulars:
        if (seat["event"], seat["player"]) in doubted:
            continue
        last_rounds[seat["section"]][seat["player"]] = max(played)
        joiners_by_round[seat["event"], seat["section"], min(played)].append(seat["player"])
    notices = []
    for (event, section, number), joiners in joiners_by_round.items():
        # Not only those of the round before: a player may have sat that one out.
        leavers = {name: last for name, last in last_rounds[section].items() if last < number}
        latest_first = sorted(leavers, key=lambda name: -last_rounds[section][name])
        if leavers and not all(name in people or name in regulars for name in (*joiners, *leavers)):
            notice = (
                f"From round {number}, {listed(joiners, 4)} took the place of "
                f"{listed(latest_first, 4)}. "
                "If that is one person under two names, "
                f"{options.NAMES.with_placeholder()} joins them."
            )
            notices.append((event, notice))
    return _latest_few(notices, names)
