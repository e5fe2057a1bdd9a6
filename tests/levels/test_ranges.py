"""A doubt holds back only what it must, and doing as it says settles it.

Rows that are laid out without a header have the columns player,id,at,points.
"""

import pickle
from pathlib import Path
from textwrap import dedent

import pandas as pd
import pytest

import pipeline
from tests.levels.exports import write_table
from tests.support.commands import read_rows

RUN = "wordz levels in.csv --accumulate --order-by at --session id --no-rows"
RUN += " --changes c.csv --players p.csv --doubts d.csv --max-down 9"


def save(rows, **stored):
    """Write these rows as in.csv, and each keyword's player and level as users.csv."""
    Path("in.csv").write_text("player,id,at,points\n" + dedent(rows).strip("\n"), "utf-8")
    lines = (f"{player},{level}\n" for player, level in stored.items())
    Path("users.csv").write_text("player,level\n" + "".join(lines), "utf-8")


def changes():
    return {row["player"]: int(row["level"]) for row in read_rows("c.csv")}


def ranges(path="p.csv"):
    """Read each player's range as "lowest..highest". An open end is left out, as in "100.."."""
    return {
        row["player"]: f"{row['lowest_total']}..{row['highest_total']}" for row in read_rows(path)
    }


@pytest.mark.parametrize(
    ("rows", "stored", "total_range", "new_level"),
    # The rows are player,id,at,points. The other values are Al's, and None is no change.
    [
        pytest.param(
            """
            al,a,1,150
            al,a,1,149
            al,b,2,255000
            """,
            1,
            "255149..255150",
            50,
            id="one point of conflict holds no promotion",
        ),
        pytest.param(
            """
            al,a,1,400
            al,a,1,399
            """,
            1,
            "399..400",
            None,
            id="one point that decides the level holds it",
        ),
        pytest.param(
            """
            al,a,1,100
            al,,2,150
            al,,3,150
            """,
            9,
            "250..400",
            2,
            id="a row without a session may be a repeat",
        ),
        pytest.param(
            """
            al,a,1,100
            al,b,2,lots
            """,
            9,
            "100..",
            None,
            id="an unknown amount is an open end",
        ),
        pytest.param(
            """
            al,a,1,100
            al,a,2,300
            1.2E+17,c,3,100
            """,
            9,
            "100..400",
            None,
            id="a row that could be anyone's adds to one's own doubt",
        ),
        pytest.param(
            """
            al,a,1,100
            al,a,2,300
            al,r,3,-250
            """,
            9,
            "0..50",
            0,
            id="a range starts from the sum, even below 0",
        ),
        pytest.param(
            """
            al,a,1,900
            Al,a,1,100
            """,
            1,
            "..",
            None,
            id="another spelling may have a session with another amount",
        ),
    ],
)
def test_a_change_goes_ahead_if_it_is_safe_for_the_whole_range(
    cli, rows, stored, total_range, new_level
):
    save(rows, al=stored)
    cli(f"{RUN} --stored users.csv")
    assert ranges()["al"] == ranges("d.csv")["al"] == total_range
    assert changes().get("al") == new_level


def test_a_malformed_rows_amount_is_not_believed(cli):
    Path("in.csv").write_text("player,points,id,at\nal,100,a,1\nal,2")
    cli(RUN)
    assert ranges() == {"al": ".."}


def test_a_refused_cumulative_total_reaches_as_far_as_it_says(cli):
    write_table(
        "in.csv",
        """
        player,at,total_points,deleted
        al,1,500,
        al,2,800,maybe
        bo,1,500,
        bo,2,20,maybe
        """,
    )
    cli("wordz levels in.csv --order-by at --players p.csv")
    assert ranges() == {"al": "500..800", "bo": "500..500"}
    cli("wordz levels in.csv --order-by at --players p.csv --corrections")
    assert ranges() == {"al": "500..800", "bo": "20..500"}


def test_a_cumulative_total_without_a_time_may_be_the_latest(cli):
    Path("in.csv").write_text("player,date,total_points\nal,2026-03-01,500\nal,,20")
    cli("wordz levels in.csv --players p.csv")
    assert ranges() == {"al": "500..500"}
    cli("wordz levels in.csv --players p.csv --corrections")
    assert ranges() == {"al": "20..500"}


@pytest.mark.parametrize("dates", [("03/04/2026", "02/05/2026"), ("", "")])
def test_totals_of_which_none_has_a_time_are_not_taken_in_input_order(cli, dates):
    rows = "player,date,total_points\nal,{0},950\nal,{1},120\nbo,{0},450\n"
    Path("in.csv").write_text(rows.format(*dates))
    run = "wordz levels in.csv --players p.csv --corrections"
    assert '"time="' in cli(f"{run} --fail-on-doubt", code=1).err
    assert ranges() == {"al": "120..950", "bo": "450..450"}

    cli(f"{run} --fail-on-doubt --column time=")
    assert ranges()["al"] == "120..120"
    Path("in.csv").write_text(rows.format("2026-03-04", "2026-02-05"))
    cli(f"{run} --fail-on-doubt")
    assert ranges()["al"] == "950..950"


def test_a_good_row_settles_copies_with_no_amount_of_their_own(cli):
    save("""
        al,a,1,450
        al,a,,450
        al,a,1,lots
        al,a,1,
        """)
    cli(f"{RUN} --fail-on-doubt")
    assert ranges() == {"al": "450..450"}


def test_a_line_that_may_be_two_rows_stays_so_in_a_results_file(cli):
    save("""
        bo,a,1,5al,b,2,900
        al,c,3,120
        """)
    cli("wordz levels in.csv --session id -o scored.csv --players first.csv")
    cli("wordz levels scored.csv --accumulate --session id --players p.csv")
    assert ranges("first.csv") == ranges() == {"al": ".."}


def test_a_total_that_was_past_the_limit_does_not_start_again_from_nothing(cli):
    write_table(
        "old.csv",
        """
        player,total_points,complete,doubt
        al,,false,too_high
        """,
    )
    save("al,a,1,1", al=5)
    cli(f"{RUN} --opening old.csv --stored users.csv")
    assert (ranges(), changes()) == ({"al": ".."}, {})


def test_a_log_with_only_a_footer_moves_nobody_down(cli):
    save("", al=3)
    write_table(
        "log.csv",
        """
        player,round,mode,word,kind,required_total
        (0 rows)
        """,
    )
    cli(
        "wordz replay log.csv --language fr --stored users.csv --changes c.csv --max-down 9", code=1
    )
    assert changes() == {}


def test_a_players_file_carries_each_range_once(cli):
    save("""
        al,a,1,500
        al,a,2,530
        al,a,3,480
        1.2E+17,d,1,7
        newt,a,1,lots
        """)
    cli(RUN)
    Path("p.csv").rename("first.csv")
    save("""
        al,e,9,100
        bo,a,9,100
        newt,b,9,100
        """)
    cli(f"{RUN} --opening first.csv")
    assert ranges() == {"al": "580..637", "bo": "100..107", "newt": "100.."}


def test_a_direction_without_a_range_is_an_open_end(cli):
    write_table(
        "old.csv",
        """
        player,total_points,complete,doubt
        al,500,false,too_low
        bo,500,false,too_high
        """,
    )
    save("")
    cli(f"{RUN} --opening old.csv", code=1)
    assert ranges() == {"al": "500..", "bo": "..500"}


# Each export has Al at level 2 and Bo at level 3, once it is fixed as its doubt says.
STORED = {"al": 3, "bo": 2}
SOUND = """
    al,a,1,450
    bo,b,2,500
    bo,c,3,500
    """


@pytest.mark.parametrize(
    ("rows", "code", "advice", "changed"),
    # The rows are player,id,at,points.
    [
        pytest.param(
            """
            al,a,1,450bo,b,2,500
            bo,c,3,500
            """,
            "no_player",
            "Give each its own line",
            {},
            id="glued rows",
        ),
        pytest.param(
            """
            al,a,1,450
            bo,b,2,500
            bo,c,3,500
            (3 rows)
            """,
            "refused_row",
            "delete it",
            {"al": 2, "bo": 3},
            id="a footer",
        ),
        pytest.param("", "empty_export", "Check the input", {}, id="no rows"),
        pytest.param("(0 rows)", "empty_export", "Check the input", {}, id="a footer alone"),
        pytest.param(
            "player,id,at,points",
            "empty_export",
            "Check the input",
            {},
            id="a second header alone",
        ),
        pytest.param(
            """
            al,a,1,450
            bo\u200f,b,2,500
            bo,c,3,500
            """,
            "two_spellings",
            'another spelling ("bo<U+200F>")',
            {"al": 2},
            id="an invisible mark",
        ),
    ],
)
def test_a_mistake_moves_nobody_wrongly_and_its_advice_settles_it(cli, rows, code, advice, changed):
    save(rows, **STORED)
    report = cli.report(f"{RUN} --stored users.csv", code=1 if code == "empty_export" else 0)
    assert changes() == changed
    assert (report["doubts"][0]["code"], report["players_new"]) == (code, 0)
    assert advice in report["doubts"][0]["message"]
    assert not any("rows)" in player for player in ranges())
    save(SOUND, **STORED)
    cli(f"{RUN} --stored users.csv --fail-on-doubt")
    assert changes() == {"al": 2, "bo": 3}


def test_a_name_that_only_refused_rows_hold_is_no_player(cli):
    save("""
        al,a,1,450
        player,id,at,points
        newt,a,1,lots
        """)
    report = cli.report(RUN)
    assert (changes(), report["player_count"], report["players_new"]) == ({"al": 2}, 1, 1)
    # The players file carries their doubts, and the next run still knows them for no players.
    Path("p.csv").rename("first.csv")
    assert [row["level"] for row in read_rows("first.csv") if row["player"] != "al"] == ["", ""]
    save("al,b,2,1")
    assert cli.report(f"{RUN} --opening first.csv")["player_count"] == 1
    assert changes() == {}


@pytest.mark.parametrize(
    ("stored", "other"),
    [
        pytest.param("أحمد", "احمد", id="hamza"),
        pytest.param("علي", "علی", id="Persian yeh"),
        pytest.param("فاطمة", "فاطمه", id="teh marbuta"),
        pytest.param("محمد", "مُحمّـد", id="vowel signs and tatweel"),
        pytest.param("عبد الله", "عبدالله", id="a space within the name"),
        pytest.param("wren", "\ufeffwren\u200b", id="invisible marks"),
        pytest.param("wren", "wren\t", id="a tab at the end"),
    ],
)
def test_another_spelling_is_a_doubt_and_no_new_player(cli, stored, other):
    save(
        f"""
        {stored},a,1,450
        {other},b,2,500
        """,
        **{stored: 3},
    )
    report = cli.report(f"{RUN} --stored users.csv")
    assert [doubt["code"] for doubt in report["doubts"]] == ["two_spellings"] * 2
    assert (changes(), ranges()[stored]) == ({}, "..")


def test_a_healthy_night_leads_with_who_moves_and_lists_no_repeat(cli):
    save(
        """
        al,a,1,450
        al,a,1,450
        al,a,1,450
        """,
        al=1,
    )
    said = cli(f"{RUN} --stored users.csv --report r.xml --report r.md").err
    assert said.startswith("1 up, 0 down and 0 unchanged; 1 session was counted; 2 repeats")
    assert "refused" not in said.lower()
    assert "already seen" not in said + Path("r.md").read_text(encoding="utf-8")
    assert 'failures="0"' in Path("r.xml").read_text(encoding="utf-8")

    save("al,a,1,450", al="")
    assert cli(f"{RUN} --stored users.csv").err.startswith("1 player had no stored level")

    save(
        """
        al,a,1,450
        al,a,1,450
        al,b,2,x
        """,
        al=1,
    )
    report = cli.report(f"{RUN} --stored users.csv")
    assert (report["refused"], report["repeats"], report["rows_to_mend"]) == (2, 1, 1)
    assert "1 of 3 rows was refused" in report["headline"]


@pytest.mark.parametrize("limit", [1, "50%"], ids=["a count", "a share"])
def test_max_down_raises_with_the_result(limit):
    sessions = pd.DataFrame({"player": [1, 2, 3], "points": 100})
    stored = pd.DataFrame({"player": [1, 2, 3], "level": [0, 5, 5]})
    with pytest.raises(pipeline.CheckFailed, match="2 players would go down") as failure:
        pipeline.score_wordz_history(sessions, stored=stored, max_down=limit)
    assert pickle.loads(pickle.dumps(failure.value)).result.changes["player"].tolist() == [1]
    history = pipeline.score_wordz_history(sessions, stored=stored, max_down=2)
    assert history.changes["player"].tolist() == [1, 2, 3]
