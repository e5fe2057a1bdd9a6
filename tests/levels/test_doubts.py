"""Which changes a doubt holds back; ids; curves; and the checks on a night."""

import uuid
from math import isqrt

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.testing import assert_scorer
from tests.levels.exports import write_table
from tests.support.commands import read_rows

RUN = "wordz levels in.csv --accumulate --order-by at --session id --changes c.csv -o out.csv"
RUN += " --max-down 9"


def changes():
    """Read each change as (player, previous_level, level)."""
    return [
        (row["player"], int(row["previous_level"]), int(row["level"])) for row in read_rows("c.csv")
    ]


@pytest.mark.parametrize(
    ("export", "options", "changed", "doubts"),
    [
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,400,3
            1,b,2,500,3
            """,
            "--fail-on-mismatch",
            [],
            [],
            id="a joined level is compared once",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,400,2
            2,,,,7
            3,NULL,NULL,NULL,1
            """,
            "--max-errors 0",
            [("2", 7, 0), ("3", 1, 0)],
            [],
            id="a blank row is a player without sessions",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,900,2
            1,b,2,-950,2
            1,c,3,500,2
            """,
            "",
            [],
            [],
            id="a sum may be below 0 on its way",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,100,0
            1,b,2,-5x,0
            2,a,1,100,5
            2,b,2,(50),5
            """,
            "",
            [],
            ["refused_row", "refused_row"],
            id="an unknown amount that looks negative holds any change",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,400,0
            1,b,2,?,0
            2,a,1,400,5
            2,b,2,?,5
            """,
            "",
            [("1", 0, 2)],
            ["refused_row", "refused_row"],
            id="unknown points hold a demotion and no promotion",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,400,0
            1,b,2,50,0,surplus
            """,
            "",
            [],
            ["refused_row"],
            id="a malformed row holds a promotion too",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,?,5
            1,a,1,400,5
            """,
            "",
            [("1", 5, 2)],
            [],
            id="a good row settles a refused one of its session",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,400,0
            1,a,2,100,0
            2,a,1,400,0
            2,a,2,900,0
            """,
            "",
            [("2", 0, 2)],
            ["conflicting_session", "conflicting_session"],
            id="a lower rival amount holds a promotion and a higher one does not",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,\\N,1,450,3
            1,null,2,450,3
            """,
            "",
            [],
            ["possible_repeat"],
            id="a word for nothing is no session id",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,7,1,500,2
            1.0,7.0,1,500,2
            """,
            "",
            [],
            [],
            id="ids written as floats are the same ids",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            Zoé,a,1,700,3
            zoe\u0301,b,2,600,
            """,
            "",
            [],
            ["two_spellings", "two_spellings"],
            id="two spellings hold both back",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            1,a,1,390,3
            2,a,1,100,3
            1.2E+17,z,1,20,
            """,
            "",
            [("2", 3, 1)],
            ["no_player"],
            id="a damaged id holds only whom its row could lift",
        ),
        pytest.param(
            """
            player,id,at,points,recorded_level
            4.58305E+17,1,1,500,1
            4.58305E+17,2,2,450,1
            7,3,3,100,1
            """,
            "",
            [],
            ["no_player", "no_player"],
            id="an id in scientific notation is no player",
        ),
    ],
)
def test_only_the_changes_in_doubt_are_held_back(cli, export, options, changed, doubts):
    write_table("in.csv", export)
    report = cli.report(f"{RUN} {options} --doubts d.csv")
    assert changes() == changed
    assert [row["code"] for row in read_rows("d.csv")] == doubts
    assert [row["code"] for row in report["doubts"]] == doubts


def test_stored_levels_need_no_join_and_tell_two_players_apart(cli):
    write_table(
        "in.csv",
        """
        player,id,at,points
        al,a,1,400
        Al,a,1,100
        """,
    )
    write_table(
        "users.csv",
        """
        id,level
        al,3
        Al,1
        idle,4
        old,0
        """,
    )
    write_table(
        "opening.csv",
        """
        player,total_points
        old,900
        """,
    )
    run = f"{RUN} --stored users.csv --opening opening.csv --fail-on-doubt"
    cli(f"{run} --max-down 50%")
    assert changes() == [("old", 0, 3), ("al", 3, 2), ("idle", 4, 0)]
    assert "2 players would go down" in cli(f"{run} --max-down 1", code=1).err


def test_an_allowed_error_does_not_count(cli):
    write_table(
        "in.csv",
        """
        player,id,at,points
        al,a,1,400
        al,a,1,400
        ,b,1,400
        """,
    )
    cli(f"{RUN} --max-errors 1")
    cli(f"{RUN} --max-errors 0", code=1)
    cli(f"{RUN} --max-errors 0 --allow-error missing_value")
    assert "no code" in cli.refusal(f"{RUN} --allow-error duplicate")


def test_a_refused_extra_word_may_have_diluted_the_bonus(cli):
    write_table(
        "log.csv",
        """
        player,word,kind,round,mode,required_total
        al,par,required,1,grid,1
        al,k!wi,extra,1,grid,1
        bo,p!r,required,1,grid,1
        """,
    )
    cli("wordz replay log.csv --language fr --players p.csv")
    assert [row["doubt"] for row in read_rows("p.csv")] == ["either", "too_low"]


@pytest.mark.parametrize(
    ("ids", "written"),
    [
        pytest.param(
            pa.array([uuid.UUID(int=10).bytes, b"\xff\n", "Zoé".encode()]),
            [str(uuid.UUID(int=10)), "ff0a", "Zoé"],
            id="bytes",
        ),
        pytest.param(
            pa.array([uuid.UUID(int=10).bytes], pa.uuid()),
            [str(uuid.UUID(int=10))],
            id="the UUID type",
        ),
        pytest.param(
            pa.array([123456789012345.0, 7.0, 2.0**53, float("nan")]),
            ["123456789012345", "7"],
            id="floats only where they are exact",
        ),
        pytest.param(
            pa.array(["007", "1e10", "1.2345E+04", "9007199254740993.0", "a.b "]),
            ["007", "1e10", "12345", "a.b "],
            id="text that looks like numbers",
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


def test_a_curve_replaces_the_formula_everywhere(cli):
    write_table(
        "curve.csv",
        """
        level,total_points
        5,1000
        1,50
        2,300
        """,
    )
    write_table(
        "in.csv",
        """
        player,total_points,level
        a,49,0
        b,50,0
        c,999,3
        d,5000,7
        """,
    )
    scored = cli("wordz levels in.csv --curve curve.csv")
    assert scored.column("level") == ["0", "1", "2", "5"]
    assert scored.column("points_to_next") == ["1", "250", "1", ""]
    report = cli.report("wordz levels in.csv --curve curve.csv --changes c.csv --max-down 2")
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


@pytest.mark.parametrize(
    "curve",
    [
        pytest.param(
            """
            level,total_points
            1,50
            2,50
            """,
            id="two levels at one total",
        ),
        pytest.param(
            """
            level,total_points
            1,50
            1,60
            """,
            id="one level twice",
        ),
        pytest.param(
            """
            level,total_points
            1,50
            2,40
            """,
            id="a total that falls",
        ),
        pytest.param(
            """
            level,total_points
            0,10
            1,50
            """,
            id="level 0 above a total of 0",
        ),
    ],
)
def test_a_curve_must_rise(cli, curve):
    write_table("curve.csv", curve)
    assert "does not rise" in cli.refusal("explain level 5 --curve curve.csv")
