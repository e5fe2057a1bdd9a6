"""Rows out of order, repeated, corrected, and run month after month."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pipeline
from pipeline.columns.checks import Checks
from pipeline.columns.orders import read_orders
from tests.levels.exports import write_table
from tests.levels.histories import (
    START,
    Session,
    level,
    oracle,
    random_sessions,
    with_refunds_and_retries,
)
from tests.support.commands import FUZZ, SAMPLES, read_rows, write_csv

RUN = "wordz levels"


def save(path, rows):
    write_csv(path, [Session._fields, *rows])


def totals_in(path):
    return {int(row["player"]): int(row["total_points"]) for row in read_rows(path)}


@pytest.mark.parametrize("seed", range(6 * FUZZ))
def test_every_row_agrees_with_the_oracle(cli, seed):
    rows = with_refunds_and_retries(random.Random(seed))
    save("in.csv", rows)
    outcomes, totals, incomplete, rises = oracle(rows)
    scored = cli(f"{RUN} in.csv --players p.csv --level-ups u.csv --batch-rows 20").rows
    assert [row["error_code"] or int(row["total_points"]) for row in scored] == outcomes
    assert totals_in("p.csv") == totals
    in_doubt = {int(row["player"]) for row in read_rows("p.csv") if row["complete"] == "false"}
    assert in_doubt == incomplete
    level_ups = [
        (row["session"], int(row["from_level"]), int(row["to_level"])) for row in read_rows("u.csv")
    ]
    assert level_ups == [(rows[place].session, *levels) for place, *levels in rises]


@pytest.mark.parametrize("seed", range(4 * FUZZ))
def test_months_and_files_and_second_runs_change_no_total(cli, seed):
    rng = random.Random(seed)
    rows = random_sessions(rng, lowest=0, flaws=False)
    players = f"p.{rng.choice(['csv', 'parquet'])}"
    opening = ""
    for number, days in enumerate([(0,), (0,), (0, 1), (2,), (1, 2)]):
        own = [row for row in rows if (row.played_at - START) // timedelta(days=1) in days]
        own += rng.sample(own, 5)
        rng.shuffle(own)
        save("a.csv", own[:20])
        save("b.csv", own[20:])
        report = cli.report(
            f"{RUN} a.csv b.csv -o o.csv --players {number}{players} --doubts d.csv {opening}",
            code=1 if number in (1, 4) else 0,
        )
        opening = f"--opening {number}{players}"
    assert totals_in(f"4{players}") == oracle(rows)[1]
    assert (report["scored"], report["already_counted"]) == (0, len(own))


# In each pair, the first is the later.
@pytest.mark.parametrize(
    "orders",
    [
        pytest.param(pa.array([2**63 - 1, 2**63 - 2]), id="integers past a float's precision"),
        pytest.param(pa.array([-0.25, -0.5]), id="negative floats"),
        pytest.param(pa.array([Decimal("10.01"), Decimal("9.5")]), id="decimals"),
        pytest.param(pa.array([date(2026, 3, 2), date(1600, 1, 1)]), id="dates"),
        pytest.param(
            pa.array([2, 1], pa.timestamp("ns", "Europe/Paris")), id="nanoseconds with a zone"
        ),
        pytest.param(
            pa.array([datetime(9999, 1, 1), datetime(2026, 1, 1)], pa.timestamp("ms")),
            id="the year 9999",
        ),
        pytest.param(pa.array(["10", "9"]), id="numbers as text"),
        pytest.param(pa.array(["-1", "-1.5"]), id="negative numbers as text"),
        pytest.param(
            pa.array(["2026-03-01 10:00", "2026-03-01T11:00:00+02"]),
            id="a time with a zone and one without",
        ),
        pytest.param(
            pa.array(["2026-03-01T11:00:00+02:00", "2026-03-01 08:59:59.999"]),
            id="times a millisecond apart",
        ),
        pytest.param(pa.array(["2026-03-02", "2026-03-01 23:59:59 UTC"]), id="a date and a time"),
    ],
)
def test_each_kind_of_order_sorts_and_carries_over(cli, orders):
    pq.write_table(pa.table({"player": ["a", "a"], "points": [1, 10], "at": orders}), "in.parquet")
    run = "wordz levels in.parquet --accumulate --order-by at"
    assert cli(f"{run} --players p.csv").column("total_points") == ["11", "10"]
    assert cli(f"{run} --opening p.csv", code=1).column("error_code") == ["already_counted"] * 2
    assert "could count twice" in cli.refusal("wordz levels in.parquet --opening p.csv")


def test_orders_that_cannot_be_read_cost_no_points(cli):
    cells = ["2026-03-01", "03/04/2026", "2026-02-30", "now", "", "7", "9" * 19]
    write_csv("in.csv", [["player", "points", "at"], *(["a", 1, cell] for cell in cells)])
    scored = cli("wordz levels in.csv --accumulate --order-by at")
    # A number comes before any time, and what is neither comes last.
    assert scored.column("total_points") == ["2", "3", "4", "5", "6", "1", "7"]
    assert "after the others (5 rows)" in scored.err


def test_seconds_milliseconds_and_times_are_in_one_order(cli):
    cells = [1_767_225_700, 1_767_225_600_000, "2026-01-01T00:00:50Z"]
    write_csv("in.csv", [["player", "points", "timestamp"], *(["a", 1, cell] for cell in cells)])
    assert cli("wordz levels in.csv").column("total_points") == ["3", "1", "2"]


def test_a_users_table_opens_a_run_and_nobody_is_demoted_on_bad_data(cli):
    write_table(
        "users.csv",
        """
        uid,xp,lvl
        up,0,0
        down,0,5
        held,0,5
        idle,900,1
        same,100,1
        null,0,
        """,
    )
    write_table(
        "in.csv",
        """
        uid,points
        up,400
        down,100
        held,100
        held,x
        same,1
        new,0
        """,
    )
    columns = "--column player=uid --column total_points=xp --column level=lvl"
    report = cli.report(
        f"wordz levels in.csv --accumulate --opening users.csv {columns} --changes c.csv "
        "--report r.html --max-down 1"
    )
    assert [tuple(row.values()) for row in read_rows("c.csv")] == [
        # player, previous_level, level, total_points, complete
        ("up", "0", "2", "400", "true"),
        ("down", "5", "1", "100", "true"),
        ("idle", "1", "3", "900", "true"),
        ("null", "", "0", "0", "true"),
        ("new", "", "0", "0", "true"),
    ]
    assert [row["player"] for row in report["held_back"]] == ["held"]
    assert [report[f"players_{move}"] for move in ("up", "down", "same", "new")] == [2, 1, 1, 2]
    by_level = {row["level"]: row for row in report["levels_before_and_after"]}
    assert (by_level["5"]["before"], by_level["5"]["after"]) == (2, 1)


@pytest.mark.filterwarnings("ignore:1 change was held back")
@pytest.mark.parametrize(
    ("corrections", "total"),
    [
        pytest.param(False, 900, id="the highest counts"),
        pytest.param(True, 500, id="with corrections the latest counts"),
    ],
)
def test_cumulative_totals_in_order(corrections, total):
    frame = pd.DataFrame(
        {
            "player": 7,
            "total_points": [500, 100, 900],
            "day": [3, 1, 2],
            "recorded_level": [9, 1, 3],
        }
    )
    history = pipeline.score_wordz_history(
        frame, order_by="day", corrections=corrections, max_down=1
    )
    assert history.rows["level"].tolist() == [2, 1, 3]
    assert history.players["total_points"].tolist() == [total]
    # A total that fell is in doubt, unless the latest is said to be right.
    changes = [[7, 9, level(total), total, True]] if corrections else []
    assert history.changes.to_numpy().tolist() == changes
    assert history.level_ups.to_numpy().tolist() == [[7, 0, 1, 100, 1], [7, 1, 3, 900, 2]]


def test_a_replay_run_twice(cli):
    log = SAMPLES / "wordz_log.csv"
    cli("wordz replay --players plain.csv", log)
    cli("wordz replay --order-by round --players once.csv --level-ups u.csv", log)
    cli(
        "wordz replay --order-by round --opening once.csv --players twice.csv --changes c.csv",
        log,
        code=1,
    )
    plain, once, twice = (read_rows(f"{name}.csv") for name in ("plain", "once", "twice"))
    assert [row | {"counted_through": "3", "stored_level": row["level"]} for row in plain] == once
    # The skipped words could have been late ones.
    assert [
        row | {"complete": "false", "doubt": row["doubt"] or "too_low", "highest_total": ""}
        for row in once
    ] == twice
    assert {row["player"]: row["to_level"] for row in read_rows("u.csv")} == {
        row["player"]: row["level"] for row in read_rows("plain.csv")
    }
    assert read_rows("c.csv") == []


def test_a_time_without_a_zone_is_utc_whatever_stands_above_it(cli):
    write_table(
        "in.csv",
        """
        player,points,at
        a,1,2026-03-01T12:00+05:00
        a,10,2026-03-01T09:00
        a,100,2026-03-01T08:00Z
        a,1000,2026-03-01
        """,
    )
    scored = cli("wordz levels in.csv --accumulate --order-by at")
    assert scored.column("total_points") == ["1001", "1111", "1101", "1000"]
    assert "taken as UTC" in scored.err


@given(moments=st.lists(st.datetimes(), min_size=1, max_size=5))
def test_times_of_any_year_are_read_beside_one_in_nanoseconds(moments):
    texts = [moment.isoformat() for moment in moments] + ["2026-03-01T00:00:00.000000001"]
    orders = read_orders(pa.array(texts), Checks(len(texts)))
    since = [moment - datetime(1970, 1, 1) for moment in moments]
    assert orders["order"].tolist()[:-1] == [gap.days * 86_400 + gap.seconds for gap in since]
    assert orders["order_fraction"].tolist() == [*(gap.microseconds * 1000 for gap in since), 1]


# Each cell, and its seconds and billionths; or None if it is no order.
ORDER_CELLS = {
    "1970-01-02": (86_400, 0),
    "1970-01-01 00:01": (60, 0),
    "1970-01-01T01:00:01.5+01": (1, 500_000_000),
    "1970-01-01T00:00:02Z": (2, 0),
    "1969-12-31T23:59:59.25Z": (-1, 250_000_000),
    "1970-01-01 00:00:03 UTC": (3, 0),
    "19700101T000004Z": (4, 0),
    "9999-01-01": (253_370_764_800, 0),
    "12": (12, 0),
    " -7.5": (-7, -500_000_000),
    "1970-01-01T10": None,
    "1970-01-01T10+01": None,
    "1970-02-30": None,
    "1970-01-01T25:00Z": None,
    "9" * 19: None,
    "": None,
}


@given(st.lists(st.sampled_from(list(ORDER_CELLS)), min_size=1, max_size=3))
def test_a_cell_has_the_same_order_whatever_stands_beside_it(cells):
    orders = read_orders(pa.array(cells), Checks(len(cells))).to_numpy().tolist()
    found = [(whole, fraction) if kind else None for whole, fraction, kind in orders]
    assert found == [ORDER_CELLS[cell] for cell in cells]
