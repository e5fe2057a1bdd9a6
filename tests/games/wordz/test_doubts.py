"""Which changes a doubt holds back; ids; curves; and the checks on a night."""

import uuid
from math import isqrt
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pipeline.columns.aggregates import Groups
from pipeline.games.wordz.history.totals import overdrawing
from pipeline.testing import assert_scorer
from tests.support.commands import read_rows, write_csv

RUN = "wordz levels in.csv --accumulate --order-by at --session id --changes c.csv -o out.csv"


def changes():
    return " ".join(
        f"{row['player']}:{row['previous_level']}>{row['level']}" for row in read_rows("c.csv")
    )


@pytest.mark.parametrize(
    ("rows", "more", "changed", "doubts"),
    [
        ("1,a,1,400,3 1,b,2,500,3", "--fail-on-mismatch", "", ""),
        ("1,a,1,400,2 2,,,,7 3,NULL,NULL,NULL,1", "--max-errors 0", "2:7>0 3:1>0", ""),
        ("1,a,1,900,2 1,b,2,-950,2 1,c,3,500,2", "--corrections", "", "overdraft"),
        ("1,a,1,100,0 1,b,2,-50,0 2,a,1,100,5 2,b,2,-50,5", "", "2:5>1", "refused_row " * 2),
        ("1,a,1,400,0 1,b,2,?,0 2,a,1,400,5 2,b,2,?,5", "", "1:0>2", "refused_row " * 2),
        ("1,a,1,400,0 1,b,2,?,0", "--corrections", "", "refused_row"),
        ("1,a,1,?,5 1,a,1,400,5", "", "1:5>2", ""),
        (
            "1,a,1,400,0 1,a,2,100,0 2,a,1,400,0 2,a,2,900,0",
            "",
            "2:0>2",
            "conflicting_session " * 2,
        ),
        ("1,\\N,1,450,3 1,null,2,450,3", "", "", "refused_row " * 2),
        ("1,7,1,500,2 1.0,7.0,1,500,2", "", "", ""),
        ("Zoé,a,1,700,3 zoe\u0301,b,2,600,", "", "", "two_spellings " * 2),
        ("1,a,1,390,3 2,a,1,100,3 ,z,1,20,", "", "2:3>1", "no_player"),
        ("4.58305E+17,1,1,500,1 4.58305E+17,2,2,450,1", "", "", "no_player " * 2),
    ],
)
def test_only_the_changes_in_doubt_are_held_back(cli, rows, more, changed, doubts):
    Path("in.csv").write_text(
        "player,id,at,points,recorded_level\n" + rows.replace(" ", "\n"), "utf-8"
    )
    report = cli.report(f"{RUN} {more} --doubts d.csv")
    assert changes() == changed
    assert [row["code"] for row in read_rows("d.csv")] == doubts.split()
    assert [row["code"] for row in report["doubts"]] == doubts.split()


def test_stored_levels_need_no_join_and_tell_two_players_apart(cli):
    Path("in.csv").write_text("player,id,at,points\nal,a,1,400\nAl,a,1,100\n")
    Path("users.csv").write_text("id,level\nal,3\nAl,1\nidle,4\nold,0\n")
    Path("opening.csv").write_text("player,total_points\nold,900\n")
    run = f"{RUN} --stored users.csv --opening opening.csv --fail-on-doubt"
    cli(f"{run} --max-down 50%")
    assert changes() == "old:0>3 al:3>2 idle:4>0"
    assert "2 players would go down" in cli(f"{run} --max-down 1", code=1).err


def test_an_allowed_error_does_not_count(cli):
    Path("in.csv").write_text("player,id,at,points\nal,a,1,400\nal,a,1,400\n")
    cli(f"{RUN} --max-errors 0", code=1)
    cli(f"{RUN} --max-errors 0 --allow-error duplicate_session")
    assert "no code" in cli.refusal(f"{RUN} --allow-error duplicate")


def test_a_refused_extra_word_may_have_diluted_the_bonus(cli):
    words = [["al", "par", "required"], ["al", "k!wi", "extra"], ["bo", "p!r", "required"]]
    header = ["player", "word", "kind", "round", "mode", "required_total"]
    write_csv("log.csv", [header, *([*row, 1, "grid", 1] for row in words)])
    cli("wordz replay log.csv --language fr --players p.csv")
    assert [row["doubt"] for row in read_rows("p.csv")] == ["either", "too_low"]


@pytest.mark.parametrize(
    ("ids", "written"),
    [
        (
            pa.array([uuid.UUID(int=10).bytes, b"\xff\n", "Zoé".encode()]),
            [str(uuid.UUID(int=10)), "ff0a", "Zoé"],
        ),
        (pa.array([uuid.UUID(int=10).bytes], pa.uuid()), [str(uuid.UUID(int=10))]),
        (pa.array([123456789012345.0, 7.0, 2.0**53, float("nan")]), ["123456789012345", "7"]),
        (
            pa.array(["007", "1e10", "1.2345E+04", "9007199254740993.0", "a.b "]),
            ["007", "1e10", "12345", "a.b "],
        ),
    ],
)
@pytest.mark.parametrize(
    "command",
    ["wordz levels --players", "wordz levels --accumulate --players", "scrabble --totals"],
)
def test_ids_are_never_damaged(cli, ids, written, command):
    ones = [1] * len(ids)
    pq.write_table(
        pa.table({"player": ids, "points": ones, "total_points": ones, "word": ["a"] * len(ids)}),
        "in.parquet",
    )
    cli(f"{command} p.csv in.parquet")
    assert {row["player"] for row in read_rows("p.csv")} - {""} == set(written)


@given(
    rows=st.lists(st.tuples(st.integers(0, 2), st.integers(-9, 6)), max_size=90),
    unit=st.sampled_from([1, 10**17]),
)
@example(rows=[(0, 10), (0, -10)] * 12 + [(0, 1), (0, -2)], unit=10**17)
def test_overdrafts_agree_with_a_row_by_row_account(rows, unit):
    opening = [0, 3 * unit, 10 * unit]
    totals, expected = opening.copy(), []
    for player, points in rows:
        has_total = totals[player] <= 10**18
        expected.append(has_total and totals[player] + points * unit < 0)
        if has_total and not expected[-1]:
            totals[player] += points * unit
    players, points = np.array(rows, int).reshape(-1, 2).T
    found = overdrawing(pd.Series(points * unit), Groups(players, 3), pd.Series(opening))
    assert found.tolist() == expected


def test_a_curve_replaces_the_formula_everywhere(cli):
    Path("curve.csv").write_text("level,total_points\n5,1000\n1,50\n2,300\n")
    Path("in.csv").write_text("player,total_points,level\na,49,0\nb,50,0\nc,999,3\nd,5000,7\n")
    scored = cli("wordz levels in.csv --curve curve.csv")
    assert scored.column("level") == ["0", "1", "2", "5"]
    assert scored.column("points_to_next") == ["1", "250", "1", ""]
    report = cli.report("wordz levels in.csv --curve curve.csv --changes c.csv")
    assert (report["players_up"], report["players_down"]) == (1, 2)
    assert "Level 2 starts at 300." in cli("explain level 999 --curve curve.csv").out

    def by_curve(total_points):
        return max(
            level
            for level, start in [(0, 0), (1, 50), (2, 300), (5, 1000)]
            if total_points >= start
        )

    assert_scorer("wordz-levels", by_curve, curve="curve.csv", valid_only=True)
    with pytest.raises(AssertionError, match="uses the formula"):
        assert_scorer(
            "wordz-levels",
            lambda total_points: isqrt(total_points) // 10,
            curve="curve.csv",
            valid_only=True,
        )


@pytest.mark.parametrize("rows", ["1,50\n2,50", "1,50\n1,60", "1,50\n2,40", "0,10\n1,50"])
def test_a_curve_must_rise(cli, rows):
    Path("curve.csv").write_text(f"level,total_points\n{rows}")
    assert "does not rise" in cli.refusal("explain level 5 --curve curve.csv")
