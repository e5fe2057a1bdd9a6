"""What the shortest command makes of each kind of table, and where its advice leads.

In these tables a slash ends a line.
"""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from tests.support.commands import read_rows

RUN = "wordz levels in.csv --stored users.csv --changes c.csv --doubts d.csv"
REPLAY = "wordz replay in.csv --language fr --stored users.csv --changes c.csv --doubts d.csv"
SESSIONS = "user_id,session_id,created_at,score"
WORDS = "player,round,mode,word,kind,required_total"
TWO_DAYS = WORDS + ",date / al,1,grid,PAR,required,2,{} / al,1,grid,KIWI,required,2,{}"
TWO_SESSIONS = TWO_DAYS.replace("date", "session_id")


def save(export, users="player,level", path="in.csv"):
    Path(path).write_text(export.replace(" / ", "\n") + "\n", "utf-8")
    Path("users.csv").write_text(users.replace(" / ", "\n") + "\n", "utf-8")


def changes():
    return {row["player"]: int(row["level"]) for row in read_rows("c.csv")}


def doubts():
    return [row["code"] for row in read_rows("d.csv")]


def advised(message):
    """The options after each "pass" of a message."""
    found = re.findall(r"[Pp]ass (--.*?)(?:\.$|\. |, )", message.strip())
    return [shlex.split(own.replace(" and ", " ")) for own in found]


# Each has the export, the stored levels, the changes and the doubts.
TABLES = {
    "a retry counts once": (f"{SESSIONS} / 1,a,,250 / 1,a,,250", "1,0", {"1": 1}, []),
    "a refund shares its session's id": (
        f"{SESSIONS} / 1,a,,100 / 1,b,,500 / 1,b,,-500 / 1,b,,-500", "1,0", {"1": 1}, [],
    ),
    "two refunds of one session": (
        f"{SESSIONS} / 1,a,,900 / 1,a,,-500 / 1,a,,-300", "1,0", {"1": 1}, [],
    ),
    "a penalty leaves 0": (f"{SESSIONS} / 1,a,,500 / 1,r,,-600", "1,2", {"1": 0}, []),
    "a deleted row": (
        f"{SESSIONS},deleted_at / 1,a,,100,0000-00-00 00:00:00 / 1,b,,90000,2026-03-02 09:00:00",
        "1,0", {"1": 1}, [],
    ),
    "a deleted retry": (
        f"{SESSIONS},is_deleted / 1,a,,400,t / 1,a,,400,f", "1,0", {"1": 2}, [],
    ),
    "a row that ends before its mark": (
        f"{SESSIONS},deleted_at / 1,a,,100, / 1,b,,90000", "1,1", {}, ["refused_row"],
    ),
    "a row that is called a refund": (
        f"{SESSIONS},type / 1,a,,100,play / 1,b,,500,play / 1,c,,500,refund",
        "1,1", {}, ["marked_row"],
    ),
    "a refund that looks like a retry": (
        f"{SESSIONS},type / 1,a,,500,Refund / 1,a,,500,play", "1,0", {}, ["marked_row"],
    ),
    "a column that flags void rows": (
        f"{SESSIONS},is_void / 1,a,,100,0 / 1,b,,500,1", "1,1", {}, ["marked_row"],
    ),
    "a refund that is negative, and a player called void": (
        f"{SESSIONS},type,display_name / 1,a,,900,not refunded,void / 1,b,,-500,refund,void",
        "1,0", {"1": 2}, [],
    ),
    "a column that says which rows are valid": (
        f"{SESSIONS},is_active / 1,a,,100,Y / 1,b,,500,N", "1,1", {}, ["marked_row"],
    ),
    "a loss with its sign at the end": (
        f"{SESSIONS} / 1,a,,500 / 1,b,,200- / 2,a,,500 / 2,b,,200 CR", "1,1 / 2,1",
        {}, ["refused_row"] * 2,
    ),
    "a row that comes twice under its own id": (
        "id,user_id,points,created_at / 1,7,300,2026-03-01 10:00 / 1,7,300,2026-03-01 10:00",
        "7,1", {}, ["possible_repeat"],
    ),
    "equal points in two sessions on one device": (
        "id,user_id,points,device_id / 1,7,190,d / 2,7,190,d / 3,7,20,d", "7,1", {"7": 2}, [],
    ),
    "a row of totals among the users": ("player,points / al,450", "al,1 / Total,1", {"al": 2}, []),
    "a refund without an amount": (
        f"{SESSIONS},event_name / 1,a,,500,play / 1,b,,,refund", "1,0", {}, ["refused_row"],
    ),
    "a row that voids its session": (
        f"{SESSIONS},type / 1,a,,500,play / 1,a,,0,void", "1,0", {}, ["marked_row"],
    ),
    "a cancelled session without points": (
        f"{SESSIONS},type / 1,a,,500,play / 1,b,,0,cancelled", "1,0", {"1": 2}, [],
    ),
    "rounds of one session, with equal points and a retry": (
        f"{SESSIONS},round / 1,a,,300,1 / 1,a,,300,2 / 1,a,,300,2", "1,0", {"1": 2}, [],
    ),
    "a retry whose round is a float": (
        f"{SESSIONS},round / 1,a,,450,1 / 1,a,,450,1.0", "1,0", {"1": 2}, [],
    ),
    "a retry whose round has a leading zero": (
        f"{SESSIONS},round / 1,a,,450,01 / 1,a,,450,1", "1,0", {"1": 2}, [],
    ),
    "names whose punctuation is not ASCII": (
        "player,points / O'Neil,450 / O\u2019Neil,500 / A-B,450 / A\u2013B,500", "O'Neil,3 / A-B,3",
        {}, ["two_spellings"] * 4,
    ),
    "a row without a round, with a round's points": (
        f"{SESSIONS},round / 1,a,,450, / 1,a,,450,0", "1,2", {}, ["possible_repeat"],
    ),
    "sessions without rounds, with equal points and a retry": (
        f"{SESSIONS},round / 1,a,,300, / 1,a,,300, / 1,b,,300, / 1,c,,300,1", "1,0", {"1": 3}, [],
    ),
    "a row that comes twice under an id that is once a float": (
        "player,points,game_id / al,450,7 / al,450,7.0", "al,2", {}, ["possible_repeat"],
    ),
    "a row that comes twice under an id that has lost digits": (
        "player,points,game_id / al,450,1.2E+17 / al,450,1.2E+17", "al,2", {}, ["possible_repeat"],
    ),
    "a mark of deletion under a longer header": (
        f"{SESSIONS},_sync_deleted_at_utc / 1,a,,300, / 1,b,,300,2026-03-02",
        "1,1", {}, ["marked_row"],
    ),
    "headers that mark nothing": (
        f"{SESSIONS},tiles_discarded,not_cancelled / 1,a,,400,3,true", "1,1", {"1": 2}, [],
    ),
    "a missing time": (f"{SESSIONS} / 1,a,2026-03-01,100 / 1,b,,400", "1,1", {"1": 2}, []),
    "rows of nobody, and an empty amount": (
        f"{SESSIONS} / 1,a,,450 / ,b,,300 / NULL,c,,-300 / 1,d,,", "1,1", {"1": 2}, ["refused_row"],
    ),
    "a row without a session": (f"{SESSIONS} / 1,a,,300 / 1,,,100", "1,1", {"1": 2}, []),
    "a footer under another column": (
        "id,user_id,points / 1,7,450 / (1 row)", "7,1", {"7": 2}, ["no_player"],
    ),
    "totals that may be points": (
        "user_id,session_id,total_points / 1,a,300 / 1,b,350 / 1,c,300", "1,2", {}, ["total_fell"],
    ),
    "a total that fell": (
        "player,played_at,total_points / al,2026-03-02,450 / al,2026-03-01,10000",
        "al,2", {}, ["total_fell"],
    ),
    "totals with the newest first": (
        "player,date,total_points / al,2026-03-02,900 / al,2026-03-02,800 / al,2026-03-01,450",
        "al,2", {"al": 3}, [],
    ),
    "one score for each player": ("player,score / al,900", "al,2", {"al": 3}, []),
    "ids that are spelt otherwise": (
        'player,points / "1,001",2500 / 7,450 / al,400', "1001,1 / 007,2 / al,1",
        {"al": 2}, ["unmatched_ids"],
    ),
    "such an id whose points come to 0": (
        "player,points / 007,50 / 007,-50 / 008,400", "a,0 / b,2", {}, ["unmatched_ids"],
    ),
    "garbled names": ("player,points / ZoÃ©,900 / al,100", "Zoé,3 / al,1", {}, ["unmatched_ids"]),
    "a row of 0 points for one who has none": (
        "player,points / new,900 / idle,0", "idle,3", {"new": 3, "idle": 0}, [],
    ),
    "a blank row for one who has none": (
        f"{SESSIONS} / new,a,,900 / idle,,,", "idle,3", {"new": 3, "idle": 0}, [],
    ),
    "some rows under another spelling": (
        "player,points / al,900 / al.,-800", "al,1", {}, ["two_spellings"] * 2,
    ),
    "an apostrophe in both files": ("player,points / '=y,900", "'=y,2", {"'=y": 3}, []),
    "an apostrophe in one file": ("player,points / =y,900", "'=y,2", {"'=y": 3}, []),
    "an id goes back as it is stored": ("player,points / 7,900", "7.0,2", {"7.0": 3}, []),
    "a row of totals": ("player,points / al,450 / Total,450", "", {"al": 2}, []),
    "a row of totals under another name": (
        "player,points / al,450 / bo,10 / cy,20 / Everyone,480", "",
        {"al": 2, "bo": 0, "cy": 0}, ["row_of_totals"],
    ),
    "stored players called Total and NULL": (
        "player,points / Total,450 / NULL,100", "Total,0 / NULL,0", {"Total": 2, "NULL": 1}, [],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TABLES)
def test_a_table_says_what_it_is(cli, name):
    export, stored, changed, doubted = TABLES[name]
    save(export, f"player,level / {stored}")
    cli(f"{RUN} --max-down 10")
    assert (changes(), doubts()) == (changed, doubted)


@pytest.mark.parametrize(
    ("export", "levels"),
    [
        pytest.param("player,score / al,400 / al,500", [3, 2], id="points or totals"),
        pytest.param(
            f"{SESSIONS} / " + " / ".join(f"al,{own},,100 / al,{own},,200" for own in "abc"),
            [3, 1],
            id="parts of sessions or retries",
        ),
    ],
)
def test_two_readings_stop_the_run_and_each_can_be_chosen(cli, export, levels):
    save(export, "player,level / al,0")
    Path("c.csv").write_text("earlier")
    ways = advised(cli.refusal(RUN))
    assert Path("c.csv").read_text() == "earlier"
    for options, level in zip(ways, levels, strict=True):
        cli(RUN, *options)
        assert changes() == {"al": level}


@pytest.mark.parametrize(
    ("command", "export", "levels"),
    [
        pytest.param(RUN, "player,total_points / al,800 / al,100", [1, 3], id="a total that fell"),
        pytest.param(
            RUN, "id,player,points,Client Token / 1,al,450,t / 2,al,450,t", [2, 3], id="a token"
        ),
        pytest.param(
            RUN, "player,points,ts / al,450,1770000000 / al,450,1770000000", [2, 3], id="a time"
        ),
        pytest.param(RUN, "player,points,state / al,400,void", [2], id="a row that is called void"),
        pytest.param(
            REPLAY,
            TWO_DAYS.format("2026-03-01", "2026-03-02"),
            [2],
            id="a round on two days",
        ),
        pytest.param(
            REPLAY,
            TWO_DAYS.format("3/1/2026 9:00", "3/2/2026 9:00"),
            [2],
            id="a round on two days that cannot be read",
        ),
        pytest.param(REPLAY, TWO_SESSIONS.format("a", ""), [2], id="a word without its session"),
    ],
)
def test_each_option_that_a_doubt_advises_settles_it(cli, command, export, levels):
    save(export, "player,level / al,0")
    cli(command)
    doubt = read_rows("d.csv")[0]
    assert changes() == {}
    for options, level in zip(advised(doubt["message"]), levels, strict=True):
        cli(command, *options, "--fail-on-doubt")
        assert changes() == {"al": level}


def test_an_id_that_the_guard_would_alter_is_held_back(cli):
    save("player,points / =Wren=,450 / al,450", "player,level / =Wren=,0 / al,0")
    cli(RUN)
    assert (changes(), doubts()) == ({"al": 2}, ["guarded_id"])
    cli(RUN, *advised(read_rows("d.csv")[0]["message"])[0], "--fail-on-doubt")
    assert changes() == {"=Wren=": 2, "al": 2}
    cli("wordz levels in.csv --stored users.csv --changes c.parquet --fail-on-doubt")
    assert [row["player"] for row in read_rows("c.parquet")] == ["=Wren=", "al"]


def test_nobody_goes_down_unasked(cli):
    save("player,points / al,900 / bo,9", "player,level / al,2 / bo,3 / cy,9")
    outcome = cli(f"{RUN} --quiet --report r.json", code=1)
    assert (changes(), outcome.out) == ({"al": 3}, "")
    assert outcome.err.startswith("Failed: 2 players would go down")
    assert [row["player"] for row in cli.report(RUN, code=1)["held_back"]] == ["bo", "cy"]
    cli(f"{RUN} --max-down 1", code=1)
    assert changes() == {"al": 3}
    cli(RUN, *advised(outcome.err)[0])
    assert changes() == {"al": 3, "bo": 0, "cy": 0}


def test_what_a_doubt_holds_back_is_told_even_when_quiet(cli):
    save("player,points / al,100 / al,", "player,level / al,2")
    assert "1 change was held back" in cli(f"{RUN} --quiet").err
    save("player,points / al,400", "player,level / al,2")
    assert cli(f"{RUN} --quiet").err == ""


def test_the_api_warns_of_what_it_holds_back_and_raises_if_nothing_counts():
    sessions = pd.DataFrame({"user_id": [1, 2, 2], "points": [100, 100, None]})
    stored = pd.DataFrame({"id": [1, 2], "level": [5, 5]})
    with pytest.warns(UserWarning) as warned:
        assert pipeline.score_wordz_history(sessions, stored=stored).changes.empty
    held, down = (str(warning.message) for warning in warned)
    assert held.startswith("1 change was held back")
    assert down.endswith("pass max_down=1.")
    with pytest.warns(UserWarning), pytest.raises(pipeline.CheckFailed, match="No row could be"):
        pipeline.score_wordz_history(sessions[2:], stored=stored)


@pytest.mark.parametrize(
    ("users", "changed"),
    [
        pytest.param("id,username,level / 1,wren,0 / 2,otter,0", {"1": 2, "2": 3}, id="id"),
        pytest.param("id,user_id,level / 1,2,3 / 2,1,0", {"1": 2}, id="id only numbers the rows"),
        pytest.param("id,username,level / 8,1,0 / 9,2,3", {"1": 2}, id="the name"),
    ],
)
def test_the_stored_player_is_the_column_that_matches_the_export(cli, users, changed):
    save("user_id,points / 1,450 / 2,900", users)
    cli(f"{RUN} --fail-on-doubt")
    assert changes() == changed


def test_totals_can_be_named_while_points_are_turned_off(cli):
    save("career,points / 2500,9", "player,level")
    outcome = cli("wordz levels in.csv --column total_points=career --column points=")
    assert outcome.column("level") == ["5"]


def test_the_advice_on_an_unusual_column_of_deleted_rows_settles_its_doubt(cli):
    save(f"{SESSIONS},_sync_deleted / al,a,,300,false / al,b,,300,true", "player,level / al,0")
    (option,) = re.findall(r'--column "(deleted=\S+)"', cli.report(RUN)["doubts"][0]["message"])
    cli(RUN, "--column", option.replace("HEADER", "_sync_deleted"), "--fail-on-doubt")
    assert changes() == {"al": 1}


def test_advice_puts_no_header_in_an_option_that_a_shell_would_obey(cli):
    save("player,points,$(date)_id / al,300,7 / al,300,7", "player,level / al,0")
    cli(RUN)
    as_session, _ = advised(read_rows("d.csv")[0]["message"])
    assert as_session == ["--column", "session=HEADER"]
    cli(RUN, "--column", "session=$(date)_id", "--fail-on-doubt")
    assert changes() == {"al": 1}


def test_corrected_totals_of_which_none_counts(cli):
    save("player,total_points,played_at / al,,2026-01-03", "player,level / al,2")
    assert "no row could be counted" in cli(f"{RUN} --corrections --quiet", code=1).err
    assert changes() == {}


def test_the_api_reads_a_named_index_as_columns():
    sessions = pd.DataFrame({"session_id": [5, 5], "user_id": 1, "points": 450})
    stored = pd.DataFrame({"id": [1], "name": "al", "level": 0}).set_index("id")
    for index in (["session_id"], ["session_id", "user_id"]):
        history = pipeline.score_wordz_history(sessions.set_index(index), stored=stored)
        assert history.changes[["player", "level"]].to_numpy().tolist() == [[1, 2]]
        assert history.rows.index.names == index


def test_a_column_can_be_turned_off(cli):
    save(f"{SESSIONS},is_deleted / al,a,,400,no / al,a,,400,no / al,b,,800,yes")
    for options, level in {
        "": 2,
        "--column deleted=": 3,
        "--column session= --accumulate": 2,
    }.items():
        cli(f"{RUN} {options}")
        assert changes() == {"al": level}
    cli(f"{RUN} --column deleted= --column session= --accumulate")
    assert changes() == {"al": 4}


def test_the_time_column_puts_recorded_levels_in_order(cli):
    save(
        "player,played_at,uploaded_at,points,level / al,2026-03-02,1,500,3 / al,2026-03-01,2,450,2"
    )
    report = cli.report("wordz levels in.csv --changes c.csv --fail-on-mismatch")
    assert (changes(), report["compared"]) == ({}, 2)


def test_a_duration_under_the_header_time_orders_nothing(cli):
    save("player,time,points / al,90,1 / al,30,10")
    assert cli("wordz levels in.csv").column("total_points") == ["1", "11"]


def test_nightly_exports_in_one_folder_may_overlap(cli):
    Path("nights").mkdir()
    header = f"{SESSIONS},deleted_at"
    save(f"{header} / al,a,,400, / bo,a,,900,", path="nights/1.csv")
    save(
        f"{header} / al,a,,400, / al,b,,500, / bo,a,,900,2026-03-02",
        "id,level / al,0 / bo,0",
        "nights/2.csv",
    )
    cli(RUN.replace("in.csv", "nights/"))
    assert (changes(), doubts()) == ({"al": 3}, ["deleted_elsewhere"])


def test_opening_totals_never_count_a_row_twice_in_silence(cli):
    save(f"{SESSIONS} / al,a,1770000000,400 / bo,a,,400")
    cli("wordz levels in.csv --players first.csv")
    # A retry with a later time stands first, and the unit of time has changed.
    again = "al,a,1770000900000,400 / al,a,1770000000000,400"
    save(f"{SESSIONS} / {again} / al,b,2026-03-01,5 / bo,a,,400")
    cli("wordz levels in.csv --opening first.csv --players p.csv")
    assert [(row["total_points"], row["complete"]) for row in read_rows("p.csv")] == [
        ("405", "false"),
        ("400", "false"),
    ]
    save("player,points / al,5")
    (options,) = advised(cli.refusal("wordz levels in.csv --opening first.csv"))
    assert cli("wordz levels in.csv --opening first.csv", *options).column("total_points") == [
        "405"
    ]


@pytest.mark.parametrize(
    ("first", "second", "total", "complete"),
    [
        pytest.param("a,03/04/2026,300,", "a,03/04/2026,300,", "300", "false", id="no time"),
        pytest.param("a,2026-03-01,-300,", "b,2026-03-02,450,", "150", "true", id="points owed"),
        pytest.param("a,2026-03-01,300,", "a,2026-03-01,300,t", "300", "false", id="deleted since"),
    ],
)
def test_a_players_file_carries_all_that_the_next_run_needs(cli, first, second, total, complete):
    save(f"{SESSIONS},deleted / al,{first}")
    cli("wordz levels in.csv --players first.csv")
    save(f"{SESSIONS},deleted / al,{second} / bo,a,2026-03-05,1,")
    cli("wordz levels in.csv --opening first.csv --players p.csv")
    al = read_rows("p.csv")[0]
    assert (al["total_points"], al["complete"]) == (total, complete)


def test_a_later_night_deletes_a_row_that_has_no_session(cli):
    Path("nights").mkdir()
    header = "user_id,played_at,points,deleted_at"
    save(f"{header} / 1,2026-03-01,500,", path="nights/1.csv")
    save(f"{header} / 1,2026-03-01,500,2026-03-02", "player,level / 1,0", "nights/2.csv")
    cli(RUN.replace("in.csv", "nights"))
    assert (changes(), doubts()) == ({}, ["deleted_elsewhere"])


def test_a_total_past_the_limit_is_not_compared_with_a_recorded_level(cli):
    save(f"player,points,level / al,{10**18},1 / al,{10**18},2 / al,-{10**18},3 / bo,400,1")
    assert cli("wordz levels in.csv").column("level_delta") == ["99999999", "", "99999997", "1"]


def test_level_ups_of_totals_that_are_all_deleted(cli):
    save("player,total_points,deleted / al,400,t")
    cli("wordz levels in.csv --level-ups u.csv", code=1)
    assert read_rows("u.csv") == []


def test_a_blank_row_in_a_log_settles_a_player_without_words(cli):
    save(f"{WORDS} / new,1,grid,PAR,required,2 / idle,,,,,", "player,level / idle,3")
    cli(f"{REPLAY} --max-down 1")
    assert (changes(), doubts()) == ({"new": 0, "idle": 0}, [])


def test_a_word_for_nothing_is_no_round(cli):
    save(f"{WORDS} / al,1,grid,PAR,required,2 / al,NaN,grid,KIWI,required,2", "player,level / al,2")
    cli(f"{REPLAY} --max-down 1")
    assert (changes(), doubts()) == ({}, ["refused_row"])


def test_scored_words_do_not_lose_their_bonus_in_silence(cli):
    save(f"{WORDS} / al,1,circle,PAR,required,1")
    cli("wordz replay in.csv --language fr -o words.csv --rounds rounds.csv")
    said = cli.refusal("wordz levels words.csv --accumulate")
    assert cli("wordz levels words.csv", *advised(said)[0]).column("total_points") == ["15"]
    assert cli("wordz levels rounds.csv").column("total_points") == ["515"]


@pytest.mark.parametrize(
    ("rows", "total", "doubted"),
    [
        pytest.param(["PAR,a,03-01 23:59,", "KIWI,a,03-02 00:01,"], 603, [], id="past midnight"),
        pytest.param(["PAR,a,03-01 10:00,", "PAR,b,03-02 10:00,"], 30, [], id="two sessions"),
        pytest.param(
            ["PAR,a,03-01 10:00,", "KIWI,b,03-01 10:01,"], 103, ["reused_round"], id="resumed"
        ),
        pytest.param(["PAR,a,03-01 10:00,", "PAR,a,03-01 10:00,"], 15, [], id="a retry"),
        pytest.param(["PAR,a,03-01 10:00,", "KIWI,a,03-01 10:01,1"], 15, [], id="a deleted word"),
        pytest.param(
            ["PAR,a,03-01 10:00,", "PAR,a,03-02 10:00,"], 15, ["reused_round"], id="another day"
        ),
    ],
)
def test_a_log_of_words_follows_the_same_rules(cli, rows, total, doubted):
    lines = (f"al,1,grid,required,2,{row}".replace(",03-", ",2026-03-") for row in rows)
    header = "player,round,mode,kind,required_total,word,session_id,played_at,is_deleted"
    save(" / ".join([header, *lines, ",1,grid,required,2,PAR,a,,"]), "player,level / al,9")
    outcome = cli(f"{REPLAY} --players p.csv --max-errors 1", code=0 if doubted else 1)
    assert (changes(), doubts(), outcome.out) == ({}, doubted, "")
    assert "max-errors" not in outcome.err
    assert int(read_rows("p.csv")[0]["total_points"]) == total


def test_totals_that_the_points_pass_move_nobody_down(cli):
    text = "player,points,total_points,level\nAl,300,300,2\nAl,300,300,2\nBo,5,400,1\n"
    command = "wordz levels in.csv --changes changes.csv --max-down 9 --doubts doubts.csv"
    Path("in.csv").write_text(text)
    for advice, changed, doubted in [
        ("", ["Bo"], ["points_exceed_total"]),
        ("--accumulate", ["Bo"], []),
        ("--column points=", ["Al", "Bo"], []),
    ]:
        cli(f"{command} {advice}")
        assert [row["player"] for row in read_rows("changes.csv")] == changed
        assert [row["code"] for row in read_rows("doubts.csv")] == doubted
