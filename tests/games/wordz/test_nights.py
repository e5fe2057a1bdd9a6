"""Many nights of exports, spoilt as life spoils them: no change may move a player the wrong way."""

import random

import pytest

from tests.games.wordz.histories import assert_sound_range, level
from tests.support.commands import read_rows, repeats, write_csv

HEADER = ["player", "session", "played_at", "points"]
RUN = "wordz levels night.csv --accumulate --order-by played_at --session session -q -o out.csv"
RUN += " --changes changes.csv --doubts doubts.csv"
NIGHTS = 5
NAMES = [f"p{number}" for number in range(30)]


def true_sessions(rng, corrections):
    """Yield each session with its night. No correction takes more than its player has."""
    totals = dict.fromkeys(NAMES, 0)
    for number in range(170):
        name = rng.choice(NAMES)
        points = rng.randint(1, 700)
        if corrections and rng.random() < 0.25:
            points = -rng.randint(0, totals[name])
        totals[name] += points
        yield number * NIGHTS // 170, [name, number, 1000 + number, points]


def harmless(rng, night, row, has_ledger):
    """Deliver a session in a way that loses nothing. Returns a list of (night, row)."""
    name, session, _, points = row
    later = night + rng.randint(1, 2)
    if has_ledger and rng.random() < 0.2:
        retry_with_new_time = [name, f"{session}.0", rng.randint(0, 3000), points]
        return [(night, row), (later, retry_with_new_time)]
    once = [(night, row)]
    twice = [(night, row), (night, row)]
    late = [(later, row)]
    again_later = [(night, row), (later, row)]
    with_wrong_time = [(night, [name, session, rng.choice([5, 9999]), points])]
    return rng.choice([once, once, once, once, twice, late, again_later, with_wrong_time])


def harmful(rng, night, row):
    """Deliver a session in a way that raises a doubt. Returns a list of (night, row)."""
    name, session, time, points = row
    spoilt = rng.choice(
        [
            [name, session, time, f"{points}x"],
            [name, session, time, ""],
            [name, session, "soon", points],
            [name, rng.choice(["", "NULL", "\\N"]), time, points],
            [name.upper(), session, time, points],
            [rng.choice(["", "1.2E+17"]), session, time, points],
            [name, session, time, points, "surplus"],
        ]
    )
    conflicting = [name, session, time - rng.randint(0, 1), abs(points) + rng.choice([-1, 900])]
    never_mended = [(night, spoilt)]
    mended = [(night, spoilt), (night + 1, row)]
    contradicted = [(night, row), (night + rng.randint(0, 1), conflicting)]
    return rng.choice([never_mended, never_mended, never_mended, mended, contradicted])


def run_nights(cli, rng, deliveries, options, has_ledger):
    """Run each night, and yield it with the true totals and the levels before and after it.

    A delivery is a true session, and the (night, row) pairs in which it is sent.
    """
    stored = {name: rng.choice([0, 0, 2, 6]) for name in NAMES}
    for night in range(NIGHTS + 2):
        rows = [row for _, sent in deliveries for when, row in sent if when == night]
        rng.shuffle(rows)
        write_csv("night.csv", [HEADER, *rows])
        totals = dict.fromkeys(NAMES, 0)
        for (name, _, _, points), sent in deliveries:
            first_night, _ = sent[0]
            if first_night <= night:
                totals[name] += points
        totals = {name: max(total, 0) for name, total in totals.items()}

        if has_ledger:
            more = "--ledger ledger/"
        elif night > 0:
            more = f"--opening {night - 1}.csv"
        else:
            more = ""
        if night == 0 or rng.random() < 0.5:
            # The game has set some levels itself.
            stored |= {name: level(totals[name]) for name in rng.sample(NAMES, 15)}
            write_csv("users.csv", [["player", "level"], *stored.items()])
            more += " --stored users.csv"
        cli(f"{RUN} {options} {more} --players {night}.csv --batch-rows {rng.choice([9, 999])}")
        changes = {row["player"]: int(row["level"]) for row in read_rows("changes.csv")}
        after = stored | changes
        yield night, totals, stored, after
        stored = after


@pytest.mark.parametrize("has_ledger", [True, False], ids=["ledger", "opening"])
@pytest.mark.parametrize("corrections", ["", "--corrections"], ids=["gains only", "corrections"])
@pytest.mark.parametrize("seed", range(repeats(4)))
def test_no_change_moves_a_player_away_from_their_level_or_past_it(
    cli, seed, corrections, has_ledger
):
    rng = random.Random(seed)
    deliveries = []
    for night, row in true_sessions(rng, corrections):
        if rng.random() < 0.08:
            sent = harmful(rng, night, row)
        else:
            sent = harmless(rng, night, row, has_ledger)
        deliveries.append((row, sent))
    moved = 0
    for night, totals, before, after in run_nights(cli, rng, deliveries, corrections, has_ledger):
        assert after.keys() == totals.keys()
        for name, total in totals.items():
            low, high = sorted([before[name], level(total)])
            assert low <= after[name] <= high, (night, name)
        for row in read_rows(f"{night}.csv"):
            if row["player"] in totals:
                assert_sound_range(row, totals[row["player"]])
            if row["complete"] == "true" and "unclaimed_gains" not in row:
                assert int(row["total_points"]) == totals[row["player"]], (night, row)
        moved += sum(before[name] != after[name] for name in NAMES)
    assert moved


@pytest.mark.parametrize("has_ledger", [True, False], ids=["ledger", "opening"])
@pytest.mark.parametrize("seed", range(repeats(2)))
def test_sound_nights_give_every_level_and_no_doubt(cli, seed, has_ledger):
    rng = random.Random(seed)
    deliveries = []
    for night, row in true_sessions(rng, corrections=not has_ledger):
        if has_ledger:
            sent = harmless(rng, night, row, has_ledger)
        else:
            sent = [(night, row)] * rng.randint(1, 2)
        deliveries.append((row, sent))
    options = "--fail-on-doubt" if has_ledger else "--fail-on-doubt --corrections"
    for _, totals, _, after in run_nights(cli, rng, deliveries, options, has_ledger):
        assert after == {name: level(total) for name, total in totals.items()}


@pytest.mark.parametrize("corrections", ["", "--corrections"], ids=["gains only", "corrections"])
@pytest.mark.parametrize("seed", range(repeats(4)))
def test_a_ledger_gives_what_one_run_over_all_its_nights_gives(cli, seed, corrections):
    rng = random.Random(seed)
    write_csv("opening.csv", [["player", "total_points"], ["p0", 300], ["idle", 900]])
    run = f"{RUN} {corrections} --opening opening.csv --players players.csv"
    everything = []
    for _ in range(4):
        points = [-900, -200, 100, 100, 500, "x"]
        rows = [
            [rng.choice(NAMES[:8]), rng.randrange(9), rng.randrange(30), rng.choice(points)]
            for _ in range(25)
        ]
        everything += rows
        write_csv("night.csv", [HEADER, *rows])
        cli(f"{run} --ledger ledger")
        assert len(read_rows("out.csv")) == len(rows)
    nightly = sorted(read_rows("players.csv"), key=lambda row: row["player"])
    write_csv("night.csv", [HEADER, *everything])
    cli(run)
    whole = sorted(read_rows("players.csv"), key=lambda row: row["player"])
    for name in ("player", "doubt", "counted_through"):
        assert [row[name] for row in nightly] == [row[name] for row in whole]
    # A ledger keeps a player, at 0, when late rows have displaced all of theirs that counted.
    for night, once in zip(nightly, whole, strict=True):
        assert night["total_points"] in (once["total_points"], once["total_points"] or "0")
