"""Finds players with two games in a round, or with none."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from pipeline.tournament.checks.attendance import (
    Attendance,
    PlayerGame,
    absence_of,
    grouped,
)
from pipeline.tournament.checks.formats import numbered_knockouts
from pipeline.tournament.doubts import (
    Doubt,
    DoubtKind,
    doubt_in,
    lines_of,
    occasion_of,
)
from pipeline.tournament.event_names import EventNames
from pipeline.wording import in_words

# By section and round, as `Attendance.sitting_out` gives them.
Absent = Mapping[tuple[int, int], list[PlayerGame]]
# One may be the player whom a wrong name stands for, and one may have had a bye.
_MOST_SUSPECTS = 2
_MOST_NOTICES = 4


def double_bookings(attendance: Attendance) -> Iterator[Doubt]:
    """Find players with several games in one round. The doubt is listed at the last of them."""
    player_games = attendance.player_games[attendance.plays_twice]
    clashes = defaultdict(list)
    for rows in grouped(player_games[player_games["counts"]], ["entry", "round_number"]):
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
    if "is_pending" not in attendance.player_games:
        return []
    player_games = attendance.player_games[attendance.plays_twice]
    player_games = player_games[player_games["counts"] | player_games["is_pending"]]
    notices = [
        (
            rows[0]["event"],
            f"{rows[0]['player']} is paired twice in round {rows[0]['round_number']}, on "
            f"{lines_of(rows)}.",
        )
        for rows in grouped(player_games, ["entry", "round_number"], "is_pending")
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
    player_games = attendance.player_games[
        attendance.player_games["section"].isin([section for section, _ in absent])
    ]
    player_games = player_games[player_games["game_id"].isin([doubt.games[0] for doubt in doubts])]
    rounds = {
        sides[0]["game_id"]: (sides[0]["section"], sides[0]["round_number"])
        for sides in grouped(player_games, ["game_id"], "section")
    }
    for doubt in doubts:
        section, number = rounds.get(doubt.games[0], (-1, -1))
        suspects = absent.get((section, number), [])
        if not 0 < len(suspects) <= _MOST_SUSPECTS:
            yield doubt
            continue
        names = [player_game["player"] for player_game in suspects]
        verb = "has" if len(names) == 1 else "have"
        yield doubt._replace(
            message=f"{doubt.message} {in_words(names)} {verb} no game in that round, and no bye.",
            players=(*doubt.players, *names),
            explains=tuple(absence_of(player_game, number) for player_game in suspects),
        )


def sections_with_a_fixed_field(attendance: Attendance, names: EventNames) -> set[int]:
    """The sections with an irregular in which all are expected from the first round to the last.

    A knockout is none. Nor is a night of a club whose members come late and leave early. Only
    while none has done so before is the latest night one.
    """
    events = {
        player_game["section"]: player_game["event"] for player_game, _ in attendance.irregulars
    }
    if not events or (names.noun == "night" and min(events.values()) < len(names) - 1):
        return set()
    player_games = attendance.player_games[attendance.player_games["section"].isin(list(events))]
    return events.keys() - set(numbered_knockouts(player_games))


def missing_games(
    attendance: Attendance, absent: Absent, fixed: Collection[int]
) -> Iterator[Doubt]:
    """Find the rounds that two or more players sit out. One alone may have had a bye.

    The first and the latest round count only in the `fixed` sections.
    """
    missing = {}
    for (section, number), player_games in absent.items():
        with_gap = [
            player_game
            for player_game in player_games
            if number in attendance.gaps.get(player_game["entry"], ())
        ]
        if len(with_gap) > 1:
            missing[section, number] = with_gap
        elif len(player_games) > 1 and section in fixed:
            missing[section, number] = player_games
    if not missing:
        return

    player_games = attendance.player_games[
        attendance.player_games["section"].isin([section for section, _ in missing])
    ]
    first_of_each_round = player_games.drop_duplicates(["section", "round_number"])
    for (first,) in grouped(first_of_each_round, ["section", "round_number"]):
        number = first["round_number"]
        if absentees := missing.get((first["section"], number)):
            players = [player_game["player"] for player_game in absentees]
            message = (
                f"{in_words(players)} have no game in round {number}, which starts on "
                f"{lines_of([first])}. Add the game that is missing, or any bye. If they had "
                "neither, accept this doubt."
            )
            yield doubt_in([first], DoubtKind.missing_game, message)._replace(
                player=players[0],
                games=(),
                players=tuple(players),
                facts=(occasion_of(first), first["division"], str(number)),
                explains=tuple(absence_of(player_game, number) for player_game in absentees),
            )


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
