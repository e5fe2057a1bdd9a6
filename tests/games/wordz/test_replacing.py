"""`--replace` makes a ledger follow a history that has changed, and settles its doubts."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import pipeline
from pipeline.games.wordz.history.ledger.storage import Ledger
from tests.games.wordz.histories import level
from tests.support.commands import KILLED, read_rows, repeats, sampled, slow, write_csv

RUN = "wordz levels in.csv --accumulate --order-by at --session id --ledger ledger --no-rows"
RUN += " --players p.csv --changes c.csv"
REPLACING = f"{RUN} --replace r.csv"
# So many rows that the few which are replaced stay in their file.
CROWD = "\n".join(f"crowd,{number},1,0" for number in range(100))
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"


def tonight(rows, replaced=()):
    lines = ["player,id,at,points", *filter(None, map(str.strip, rows.splitlines()))]
    Path("in.csv").write_text("\n".join(lines), "utf-8")
    write_csv("r.csv", [["player"], *([name] for name in replaced)])


def save(path, column, **values):
    write_csv(path, [["player", column], *values.items()])


def totals():
    rows = read_rows("p.csv")
    return {row["player"]: int(row["total_points"]) for row in rows if row["player"] != "crowd"}


def changes():
    return {row["player"]: int(row["level"]) for row in read_rows("c.csv")}


def all_cells():
    files = Path("ledger").glob("*.parquet")
    return {cell for file in files for row in read_rows(file) for cell in row.values()}


@pytest.mark.parametrize("corrections", ["", "--corrections"])
@pytest.mark.parametrize("seed", range(repeats(4)))
def test_a_ledger_has_the_totals_of_a_history_that_keeps_changing(cli, seed, corrections):
    rng, names = random.Random(seed), [f"p{number}" for number in range(40)]
    history, opening = {}, dict.fromkeys(rng.sample(names, 10), 250)
    save("opening.csv", "total_points", **opening)
    for night in range(6):
        changed = set()
        for session in rng.sample(sorted(history), min(len(history), 3)):
            player, points = history.pop(session)
            edited = (rng.choice([player, rng.choice(names)]), rng.choice([points, 7]))
            history |= rng.choice([{}, {session: edited}])
            changed |= {player, edited[0]}
        overlap = rng.sample(sorted(history), min(len(history), 20))
        new = {night * 100 + step: (rng.choice(names), rng.randrange(900)) for step in range(60)}
        history |= new
        changed.add(erased := rng.choice(names))
        history = {session: row for session, row in history.items() if row[0] != erased}
        rows = [
            f"{player},{session},{rng.randrange(99)},{points}"
            for session, (player, points) in history.items()
            if player in changed or session in new or session in overlap
        ]
        tonight("\n".join(rows), changed)
        opens = "--opening opening.csv" if night == 0 else ""
        cli(f"{REPLACING} --fail-on-doubt {corrections} {opens}")

        for name in changed - {player for player, _ in history.values()}:
            opening.pop(name, None)
        expected = dict(opening)
        for player, points in history.values():
            expected[player] = expected.get(player, 0) + points
        assert totals() == expected, night
        assert erased not in all_cells()


def test_an_erased_player_leaves_every_file_with_their_opening_total(cli):
    save("opening.csv", "total_points", al=100, bo=100, idle=100)
    tonight(f"al,secret,1,900\nal,secret2,2,x\n{UUID.upper()},secret3,1,5\nbo,b,1,300\n{CROWD}")
    cli(f"{RUN} --opening opening.csv")
    # These rows are forgotten, but stay in their file until Al is erased.
    tonight("al,secret,1,400", ["al"])
    cli(REPLACING)
    assert totals()["al"] == 500

    save("users.csv", "level", al=2, bo=2)
    tonight("", ["al", "idle", UUID, "stranger"])
    erased, unknown = cli.report(f"{REPLACING} --stored users.csv")["notices"]
    assert erased.startswith("3 players") and '"stranger"' in unknown
    assert (totals(), changes()) == ({"al": 0, "bo": 400}, {"al": 0})
    assert all_cells().isdisjoint({"al", "idle", UUID.upper(), "secret", "secret2", "secret3"})
    tonight("al,secret,1,1")
    cli(f"{RUN} --fail-on-doubt")
    assert totals() == {"al": 1, "bo": 400}


@slow
def test_an_erasure_that_is_killed_at_any_rename_is_done_by_the_next_run(cli):
    tonight(f"al,a,1,900\nbo,b,1,400\n{CROWD}")
    cli(RUN)
    shutil.copytree("ledger", "backup")
    tonight("bo,c,2,500", ["al"])
    for rename in sampled(range(7), 1):
        shutil.rmtree("ledger")
        shutil.copytree("backup", "ledger")
        command = [sys.executable, "-c", KILLED, str(rename), *REPLACING.split()]
        assert subprocess.run(command, capture_output=True).returncode == -9
        cli(REPLACING)
        assert totals() == {"bo": 900}
        assert "al" not in all_cells()
        assert [path.name for path in Path("ledger").glob(".*")] == [".lock"]


def test_an_erasure_that_is_killed_once_it_counts_is_swept_up_by_the_next_run(cli, monkeypatch):
    tonight("al,a,1,900\nbo,b,1,400")
    cli(RUN)
    tonight("", ["al"])
    with monkeypatch.context() as killed:
        killed.setattr(Ledger, "sweep", lambda ledger: None)
        cli(REPLACING)
    assert "al" in all_cells()
    cli(RUN)
    assert totals() == {"bo": 400}
    assert "al" not in all_cells()


def test_players_are_replaced_and_erased_across_many_row_groups(cli):
    numbers = np.arange(60_000)
    sessions = pd.DataFrame({"player": numbers % 50, "id": numbers, "at": 1, "points": numbers % 7})
    sessions.to_csv("in.csv", index=False)
    cli(f"{RUN} --batch-rows 17000")
    assert pq.read_metadata("ledger/sessions-000001.parquet").num_row_groups > 1
    expected = sessions.groupby(sessions["player"].astype(str))["points"].sum().to_dict()

    tonight("3,3,1,8", [3])
    cli(REPLACING)
    tonight("", [4])
    cli(REPLACING)
    # What was neither replaced nor erased is still known, and so does not count again.
    sessions[sessions["player"] > 4].to_csv("in.csv", index=False)
    cli(f"{RUN} --fail-on-doubt")
    del expected["4"]
    assert totals() == expected | {"3": 8}
    assert len(pd.read_parquet("ledger")) == 60_000 - 2 * 1_200 + 1


def test_a_name_in_the_list_is_taken_as_it_is_written(cli):
    tonight("=al,a,1,900\n'=al,b,1,400")
    cli(RUN)
    tonight("", ["'=al"])
    cli(f"{REPLACING} --raw-text")
    assert totals() == {"=al": 900}


@pytest.mark.parametrize(
    ("first", "second", "total"),
    [
        pytest.param("al,a,2026-03-01,100", "al,b,1767000000,900", 100, id="a time, then a number"),
        pytest.param("al,a,1767000000,100", "al,b,2026-03-01,900", 900, id="a number, then a time"),
    ],
)
def test_a_number_does_not_count_beside_a_time_of_another_night(cli, first, second, total):
    tonight(f"{first}\nbo,a,1767000000,5")
    cli(RUN)
    for rows in (second, "", first, second):
        tonight(rows)
        (doubt,) = cli.report(RUN)["doubts"]
        assert (doubt["player"], doubt["highest_total"]) == ("al", 1000)
        assert totals() == {"al": total, "bo": 5}
    tonight("al,a,2026-03-01,100\nal,b,2026-03-02,900", ["al"])
    cli(f"{REPLACING} --fail-on-doubt")
    assert totals() == {"al": 1000, "bo": 5}


def test_a_number_that_never_counted_is_not_taken_off_by_a_later_time(cli):
    tonight("al,a,2026-03-01,1000\nal,b,1767000000,900")
    cli(RUN)
    tonight("al,c,2026-03-02,5")
    cli(RUN)
    assert totals() == {"al": 1005}


def test_level_ups_leave_out_what_a_replaced_player_had_reached(cli):
    tonight("al,a,1,100\nal,b,2,300")
    cli(RUN)
    tonight("al,a,1,100\nal,b,2,290\nal,c,3,600", ["al"])
    cli(f"{REPLACING} --level-ups ups.csv")
    assert [(row["from_level"], row["to_level"]) for row in read_rows("ups.csv")] == [("2", "3")]


@pytest.mark.parametrize(
    ("stored", "history"),
    [
        pytest.param(1, "al,a,1,100", id="a cheat's session was deleted"),
        pytest.param(20, "al,a,1,100\nal,b,2,9900\nal,c,3,30000", id="an account was merged in"),
    ],
)
def test_a_level_that_changed_by_itself_gets_a_notice_whose_advice_works(cli, stored, history):
    tonight("al,a,1,100\nal,b,2,9900\nbo,a,1,100")
    cli(RUN)
    save("users.csv", "level", al=stored, bo=1)
    tonight("bo,b,2,900")
    (notice,) = cli.report(f"{RUN} --stored users.csv")["notices"]
    assert 'moved back: "al".' in notice and "--replace" in notice
    assert changes() == {"al": 10, "bo": 3}
    save("users.csv", "level", al=10, bo=3)
    tonight(history, ["al"])
    assert cli.report(f"{REPLACING} --stored users.csv")["notices"] == []
    assert changes() == {"al": stored}


# Once it is mended, each history gives Al 450 points and Bo 500. Rows are player,id,at,points.
SOUND = """
    al,a,1,400
    al,b,2,50
    bo,c,3,500
    """
SLIPS = {
    "no amount": (
        "refused_row",
        """
        al,a,1,400
        al,b,2,lots
        bo,c,3,500
        """,
    ),
    "no session": (
        "refused_row",
        """
        al,a,1,400
        al,,2,50
        bo,c,3,500
        """,
    ),
    "no time, and the wrong amount": (
        "refused_row",
        """
        al,a,1,400
        al,b,,70
        bo,c,3,500
        """,
    ),
    "a row that is no session": (
        "refused_row",
        """
        al,a,1,400
        al,b,2,50
        bo,c,3,500
        al,test,9,-5
        """,
    ),
    "a footer": (
        "refused_row",
        """
        al,a,1,400
        al,b,2,50
        bo,c,3,500
        (3 rows)
        """,
    ),
    "the wrong amount first": (
        "conflicting_session",
        """
        al,b,1,999
        al,a,1,400
        al,b,2,50
        bo,c,3,500
        """,
    ),
    "another spelling": (
        "two_spellings",
        """
        al,a,1,400
        Al,b,2,50
        bo,c,3,500
        """,
    ),
    "a number among times": (
        "refused_row",
        """
        al,a,2026-03-01,400
        al,b,2,50
        bo,c,3,500
        """,
    ),
    "no player": (
        "no_player",
        """
        al,a,1,400
        ,b,2,50
        bo,c,3,500
        """,
    ),
    "no player and no session": (
        "no_player",
        """
        al,a,1,400
        ,,2,50
        bo,c,3,500
        """,
    ),
    "no player, to be deleted": (
        "no_player",
        """
        al,a,1,400
        al,b,2,50
        bo,c,3,500
        ,test,9,5
        """,
    ),
    "glued rows": (
        "no_player",
        """
        al,a,1,400
        al,b,2,50bo,c,3,500
        """,
    ),
    "an overdraft": (
        "overdraft",
        """
        al,b,2,-50
        bo,c,3,500
        """,
    ),
    "an early correction": (
        "overdraft",
        """
        al,r,0,-50
        al,a,1,400
        bo,c,3,500
        """,
    ),
    "a total past the limit": (
        "no_total",
        """
        al,a,1,1000000000000000000
        al,b,2,50
        bo,c,3,500
        """,
    ),
}


@pytest.mark.parametrize("slip", sampled(SLIPS))
def test_a_doubt_stays_until_its_advice_is_followed(cli, slip):
    code, rows = SLIPS[slip]
    options = "--corrections" if code == "overdraft" else ""
    tonight(f"{CROWD}\n{rows}")
    cli(f"{RUN} {options}")
    tonight("")
    doubts = cli.report(f"{RUN} {options}")["doubts"]
    assert {doubt["code"] for doubt in doubts} == {code}
    assert all(doubt["message"].endswith(" in --replace.") for doubt in doubts)

    names = {doubt["player"] or "\\N" for doubt in doubts}
    assert all("list \\N" in doubt["message"] for doubt in doubts if not doubt["player"])
    owners = {"al", "bo"} if "\\N" in names else names
    tonight("\n".join(row for row in SOUND.split() if row[:2] in owners), names)
    cli(f"{REPLACING} {options} --fail-on-doubt")
    for rows in ("", SOUND):
        tonight(rows)
        cli(f"{RUN} {options} --fail-on-doubt")
        assert totals() == {"al": 450, "bo": 500}


@pytest.mark.parametrize(
    ("code", "opening"),
    [
        pytest.param("earlier_doubt", "al,300,false,", id="an opening total in doubt"),
        pytest.param("already_counted", "al,400,true,5", id="a row that may have come late"),
    ],
)
def test_a_doubt_of_the_opening_total_is_settled_by_another(cli, code, opening):
    header = "player,total_points,complete,counted_through"
    Path("opening.csv").write_text(f"{header}\n{opening}\nbo,100,true,0")
    tonight("al,b,2,50\nbo,c,3,400")
    (doubt,) = cli.report(f"{RUN} --opening opening.csv")["doubts"]
    assert doubt["code"] == code
    assert "a total of 0 in --opening" in doubt["message"]
    save("opening.csv", "total_points", al=0, bo=0)
    tonight("al,a,1,400\nal,b,2,50", ["al"])
    for command in (f"{REPLACING} --opening opening.csv", RUN):
        cli(f"{command} --fail-on-doubt")
        assert totals() == {"al": 450, "bo": 500}


def test_the_api_replaces_players_and_keeps_a_bookmark(tmp_path):
    given = {"accumulate": True, "session": "id", "ledger": tmp_path}
    sessions = pd.DataFrame({"player": [1, 1, 2], "id": ["a", "b", "a"], "points": 900})
    pipeline.score_wordz_history(sessions, **given)
    history = pipeline.score_wordz_history(
        sessions[:1], replace=pd.DataFrame({"player": [1]}), bookmark="17", **given
    )
    assert history.changes[["player", "level"]].to_numpy().tolist() == [[1, level(900)]]
    assert pipeline.wordz_bookmark(tmp_path) == "17"
