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
from tests.support.commands import read_rows, sampled, write_csv

RUN = "wordz levels in.csv --accumulate --order-by at --session id --no-rows"
RUN += " --changes c.csv --players p.csv --doubts d.csv"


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
            al,b,,150
            al,b,,150
            """,
            9,
            "100..250",
            1,
            id="a refused session that came twice could count once",
        ),
        pytest.param(
            """
            al,a,1,100
            al,,2,150
            al,,3,150
            """,
            9,
            "100..400",
            None,
            id="rows without a session could all count",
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
            al,b,,200
            ,c,3,100
            """,
            9,
            "100..400",
            None,
            id="a row with no player adds to one's own doubt",
        ),
        pytest.param(
            """
            al,a,1,450
            al,a,,50
            """,
            0,
            "50..450",
            None,
            id="a copy with no time has another amount",
        ),
        pytest.param(
            """
            al,a,1,900
            Al,a,1,100
            """,
            1,
            "100..1000",
            None,
            id="another spelling has the session with another amount",
        ),
        pytest.param(
            """
            al,a,1,450
            Al,b,2,1
            """,
            "",
            "450..451",
            2,
            id="a stored player with no level yet is somebody",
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
    write_table(
        "in.csv",
        """
        player,points,id,at
        al,100,a,1
        al,2""",
    )
    cli(RUN)
    assert ranges() == {"al": "100.."}


def test_a_refused_cumulative_total_reaches_as_far_as_it_says(cli):
    write_table(
        "in.csv",
        """
        player,at,total_points
        al,1,500
        al,,800
        bo,1,500
        bo,,20
        """,
    )
    cli("wordz levels in.csv --order-by at --players p.csv")
    assert ranges() == {"al": "500..800", "bo": "500..500"}
    cli("wordz levels in.csv --order-by at --players p.csv --corrections")
    assert ranges() == {"al": "500..800", "bo": "20..500"}


def test_a_conflicting_cumulative_total_may_be_the_latest(cli):
    write_table(
        "in.csv",
        """
        player,id,total_points
        al,a,100
        al,b,900
        al,a,101
        """,
    )
    cli("wordz levels in.csv --session id --corrections --players p.csv")
    assert ranges() == {"al": "101..900"}


@pytest.mark.parametrize(
    ("opening", "nights", "total_range"),
    # The opening row is player,total_points,complete,highest_total,counted_through.
    # Each string of the list is one night's rows: player,id,at,points.
    sampled(
        [
            pytest.param(
                "al,100,true,,10",
                [
                    """
                al,a,1,5
                al,b,2,900
                """,
                    "al,c,11,1",
                ],
                "101..1006",
                id="every row that was skipped",
            ),
            pytest.param(
                "al,,false,900,",
                [
                    "bo,a,1,5",
                    "bo,b,2,5",
                    "al,c,3,100",
                ],
                "100..1000",
                id="a name that is no player yet",
            ),
            pytest.param(
                "",
                [
                    """
                al,a,1,100
                al,,2,150
                al,,2,150
                """,
                ],
                "100..",
                id="like rows without a session",
            ),
            pytest.param(
                "",
                [
                    """
                al,a,1,100
                ,b,2,200
                """,
                    """
                al,a,1,100
                ,b,2,200
                """,
                ],
                "100..300",
                id="a row with no player that comes again",
            ),
            pytest.param(
                "",
                [
                    "al,a,1,900",
                    "Al,a,1,100",
                    "bo,a,1,5",
                    "bo,b,2,5",
                ],
                "100..1000",
                id="a conflict across spellings",
            ),
            pytest.param(
                "",
                [
                    """
                al,a,1,100
                bo,b,2,900
                ,b,2,900
                """,
                    "bo,b,2,900",
                ],
                "100..1000",
                id="a retry does not claim a row with no player",
            ),
            pytest.param(
                "",
                [
                    """
                al,a,1,100
                ,b,2,900
                """,
                    "bo,b,2,900",
                    """
                cy,b,5,1
                ,c,3,1
                """,
                ],
                "100..101",
                id="a row that was claimed stays settled",
            ),
            pytest.param(
                "",
                [
                    """
                al,a,1,100
                ,b,2,100
                """,
                    """
                bo,b,2,100
                ,b,2,100
                """,
                    """
                bo,b,2,100
                ,b,2,100
                """,
                    "al,c,3,0",
                ],
                "100..200",
                id="a row with no player that comes again beside its like",
            ),
        ]
    ),
)
def test_a_ledger_remembers_how_far_a_doubt_reaches(cli, opening, nights, total_range):
    header = "player,total_points,complete,highest_total,counted_through"
    Path("opening.csv").write_text(f"{header}\n{opening}")
    for rows in nights:
        save(rows)
        cli(f"{RUN} --opening opening.csv --ledger ledger")
    assert ranges()["al"] == total_range


def test_a_good_row_settles_copies_with_no_amount_of_their_own(cli):
    save("""
        al,a,1,450
        al,a,,450
        al,a,1,lots
        al,a,1,-450
        """)
    cli(f"{RUN} --fail-on-doubt")
    assert ranges() == {"al": "450..450"}


def test_footers_do_not_gather_in_a_ledgers_players(cli):
    for night in range(3):
        save(f"""
            al,s{night},1,100
            ({night} rows)
            """)
        cli(f"{RUN} --ledger ledger")
    assert ranges() == {"al": "300..300"}


def test_two_stored_spellings_do_not_conflict(cli):
    save(
        """
        al,a,1,900
        Al,a,1,100
        AL,z,1,1
        """,
        al=0,
        Al=0,
    )
    cli(f"{RUN} --stored users.csv")
    assert (ranges()["al"], changes()) == ("900..901", {"al": 3, "Al": 1})


def test_a_conflict_lowers_only_the_highest_cumulative_total(cli):
    write_table(
        "in.csv",
        """
        player,id,total_points
        al,a,900
        al,b,1000
        al,a,50
        bo,a,900
        bo,b,1000
        bo,b,950
        bo,a,1200
        """,
    )
    cli("wordz levels in.csv --session id --players p.csv")
    assert ranges() == {"al": "1000..1000", "bo": "950..1200"}


def test_a_line_of_two_rows_is_known_by_the_words_of_earlier_releases(cli):
    said = "the header has 4 cells and this row has 7; the surplus is kept in the last column"
    header = ["player", "id", "at", "points", "error_code", "error_column", "error_message"]
    rows = [
        ["bo", "a", 1, "5al,b,2,900", "malformed_row", "", said],
        ["al", "c", 3, 120],
    ]
    write_csv("in.csv", [header, *rows])
    cli(RUN)
    assert ranges() == {"al": "120.."}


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
    cli("wordz replay log.csv --language fr --stored users.csv --changes c.csv")
    assert changes() == {}


@pytest.mark.parametrize("ledger", ["", "--ledger ledger"], ids=["opening", "ledger"])
def test_a_players_file_carries_each_range_once(cli, ledger):
    save("""
        al,a,1,500
        al,b,,30
        al,c,2,-20
        ,d,1,7
        newt,a,,400
        """)
    cli(RUN)
    Path("p.csv").rename("first.csv")
    save("""
        al,e,9,100
        bo,a,9,100
        newt,b,9,100
        """)
    for _ in range(2 if ledger else 1):
        cli(f"{RUN} --opening first.csv {ledger}")
        assert ranges() == {"al": "580..637", "bo": "100..107", "newt": "100..507"}


def test_a_correction_below_zero_still_counts_against_a_later_session(cli):
    save("al,refund,1,-9900")
    cli(f"{RUN} --corrections")
    Path("p.csv").rename("first.csv")
    save("al,a,2,10000", al=1)
    cli(f"{RUN} --corrections --opening first.csv --stored users.csv")
    assert (ranges(), changes()) == ({"al": "..10000"}, {})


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
    cli(f"{RUN} --opening old.csv")
    assert ranges() == {"al": "500..", "bo": "..500"}


# Each export has Al at level 2 and Bo at level 3, once it is mended as its doubt says.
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
        pytest.param("", "empty_export", "Export them again", {}, id="no rows"),
        pytest.param("(0 rows)", "empty_export", "Export them again", {}, id="a footer alone"),
        pytest.param(
            "player,id,at,points",
            "empty_export",
            "Export them again",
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
def test_a_slip_moves_nobody_wrongly_and_its_advice_settles_it(cli, rows, code, advice, changed):
    save(rows, **STORED)
    report = cli.report(f"{RUN} --stored users.csv")
    assert changes() == changed
    assert (report["doubts"][0]["code"], report["players_new"]) == (code, 0)
    assert advice in report["doubts"][0]["message"]
    assert not any("rows)" in player for player in ranges())
    save(SOUND, **STORED)
    cli(f"{RUN} --stored users.csv --fail-on-doubt")
    assert changes() == {"al": 2, "bo": 3}


def test_a_correction_that_comes_early_is_not_told_to_add_sessions(cli):
    run = f"{RUN} --stored users.csv --corrections"
    save(
        """
        al,a,5,10000
        al,refund,4,-9900
        bo,a,5,100
        bo,refund,6,-9900
        """,
        al=10,
        bo=1,
    )
    early, missing = (doubt["message"] for doubt in cli.report(run)["doubts"])
    assert early.endswith("Put it after them.")
    assert missing.endswith("Add the sessions that it corrects.")
    save(
        """
        al,a,5,1000
        al,refund,3,-900
        al,again,4,-900
        """,
        al=1,
    )
    first, second = (doubt["message"] for doubt in cli.report(run)["doubts"])
    assert first.endswith("Add the sessions that it corrects.")
    assert second.endswith("Add the sessions that it corrects.")
    save(
        """
        al,a,5,10000
        al,refund,6,-9900
        bo,a,5,10300
        bo,refund,6,-9900
        """,
        al=10,
        bo=1,
    )
    cli(f"{run} --fail-on-doubt")
    assert changes() == {"al": 1, "bo": 2}


@pytest.mark.parametrize(
    ("ledger", "new_ledger"), [("", ""), ("--ledger old", "--ledger new")], ids=["full", "ledger"]
)
def test_a_refund_is_told_to_add_corrections(cli, ledger, new_ledger):
    save(
        """
        al,a,1,405
        al,refund,2,-10
        """,
        al=0,
    )
    run = f"{RUN} --stored users.csv"
    message = cli.report(f"{run} {ledger}")["doubts"][0]["message"]
    assert ("start a new ledger with --corrections" if ledger else "Add --corrections") in message
    cli(f"{run} {new_ledger} --corrections --fail-on-doubt")
    assert changes() == {"al": 1}


def test_a_name_that_only_refused_rows_hold_is_no_player(cli):
    save("""
        al,a,1,450
        player,id,at,points
        newt,a,,400
        """)
    report = cli.report(RUN)
    assert (changes(), report["player_count"], report["players_new"]) == ({"al": 2}, 1, 1)
    # The players file carries their doubts, and the next run still knows them for no players.
    Path("p.csv").rename("first.csv")
    assert [row["level"] for row in read_rows("first.csv") if row["player"] != "al"] == ["", ""]
    save("al,b,2,1")
    assert cli.report(f"{RUN} --opening first.csv")["player_count"] == 1
    assert changes() == {}


def test_an_empty_export_is_no_doubt_once_totals_are_known(cli):
    run = f"{RUN} --stored users.csv --ledger ledger"
    save("", al=3)
    for _ in range(2):
        assert (cli.report(run)["doubt_count"], changes()) == (1, {})
    save("al,a,1,450", al=3)
    cli(run)
    save("", al=3)
    assert (cli.report(run)["doubt_count"], changes()) == (0, {"al": 2})


@pytest.mark.parametrize(
    ("stored", "other"),
    sampled(
        [
            pytest.param("أحمد", "احمد", id="hamza"),
            pytest.param("علي", "علی", id="Persian yeh"),
            pytest.param("فاطمة", "فاطمه", id="teh marbuta"),
            pytest.param("محمد", "مُحمّـد", id="vowel signs and tatweel"),
            pytest.param("عبد الله", "عبدالله", id="a space within the name"),
            pytest.param("wren", "\ufeffwren\u200b", id="invisible marks"),
            pytest.param("wren", "wren\t", id="a tab at the end"),
        ]
    ),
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
    assert (changes(), ranges()[stored]) == ({}, "450..950")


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
def test_max_down_raises_with_the_result_and_leaves_the_ledger(tmp_path, limit):
    sessions = pd.DataFrame({"player": [1, 2, 3], "id": "a", "points": 100})
    given = {"accumulate": True, "session": "id", "ledger": tmp_path, "max_down": limit}
    stored = pd.DataFrame({"player": [1, 2, 3], "level": [1, 5, 5]})
    with pytest.raises(pipeline.CheckFailed, match="2 players would go down") as failure:
        pipeline.score_wordz_history(sessions, stored=stored, **given)
    assert pickle.loads(pickle.dumps(failure.value)).result.changes["player"].tolist() == [2, 3]
    history = pipeline.score_wordz_history(sessions, stored=stored[:2], **given)
    assert history.rows["error_code"].isna().all()
