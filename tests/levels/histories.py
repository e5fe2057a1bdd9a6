"""Seeded histories of sessions, and what the rules make of them, one row at a time."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone
from math import isqrt
from typing import NamedTuple

START = datetime(2026, 3, 1, tzinfo=UTC)


class Session(NamedTuple):
    player: int
    session: str
    played_at: datetime | None
    points: int | None


def level(total):
    return isqrt(total // 100)


def random_sessions(rng, size=150, *, lowest=0, flaws=True):
    """Times are distinct, in several zones. Ids differ only past a float's precision."""
    rows = []
    for number, step in enumerate(rng.sample(range(10**6), size)):
        zone = timezone(timedelta(minutes=rng.choice([-480, 0, 330])))
        moment = (START + timedelta(seconds=step / 4)).astimezone(zone)
        rows.append(
            Session(2**63 - 1 - rng.randrange(12), f"s{number}", moment, rng.randint(lowest, 900))
        )
    if flaws:
        first, second, third = rows[:3]
        rows[:2] = first._replace(points=None), second._replace(played_at=None)
        rows.append(
            third._replace(points=third.points + 1, played_at=third.played_at + timedelta(days=9))
        )
    return rows


def with_refunds_and_retries(rng):
    rows = random_sessions(rng, lowest=-700)
    rows += rng.sample(rows, 20)
    rng.shuffle(rows)
    return rows


def oracle(rows):
    """Apply the rules one row at a time.

    Returns each row's total or error code, each player's total, the players who are incomplete,
    and the level-ups as (place, from_level, to_level).
    """
    outcomes, seen, incomplete = {}, defaultdict(list), set()
    for place, row in enumerate(rows):
        amounts = seen[row.player, row.session]
        if row.points is None:
            outcomes[place] = "missing_value"
        elif row.points in amounts:
            outcomes[place] = "duplicate_session"
        elif row.points >= 0 and any(amount >= 0 for amount in amounts):
            outcomes[place] = "conflicting_session"
        if outcomes.get(place) in ("missing_value", "conflicting_session"):
            incomplete.add(row.player)
        if row.points is not None:
            amounts.append(row.points)

    sums, rises = defaultdict(int), []
    never = START + timedelta(days=999)
    for place, row in sorted(enumerate(rows), key=lambda item: item[1].played_at or never):
        if place not in outcomes:
            before = max(sums[row.player], 0)
            sums[row.player] += row.points
            outcomes[place] = max(sums[row.player], 0)
            if level(outcomes[place]) > level(before):
                rises.append((place, level(before), level(outcomes[place])))
    totals = {player: max(total, 0) for player, total in sums.items()}
    return [outcomes[place] for place in range(len(rows))], totals, incomplete, sorted(rises)


def assert_sound_range(player, true_total):
    """A row of a players file has the true total in its range, and is held back only if need be."""
    lowest, highest = int(player["lowest_total"] or 0), int(player["highest_total"] or 10**18)
    assert lowest <= true_total <= highest, player
    if level(lowest) == level(highest):
        assert int(player["stored_level"]) == level(true_total), player
