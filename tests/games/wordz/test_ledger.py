"""The ledger outlives failures, and a damaged one stops the run."""

import errno
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import pandas as pd
import pytest

import pipeline
from pipeline.engine import grouped
from pipeline.games.wordz.history.ledger.storage import Ledger, ledger_folder
from tests.support.commands import KILLED, SCOREPIPE, read_rows, sampled, write_csv

RUN = (
    "wordz levels in.csv --accumulate --session session --ledger ledger/ -o out.csv --players p.csv"
)


def tonight(*rows):
    write_csv("in.csv", [["player", "session", "points"], *rows])


def totals():
    return {row["player"]: int(row["total_points"]) for row in read_rows("p.csv")}


def contents():
    return {path.name: path.read_bytes() for path in Path("ledger").iterdir()}


@pytest.fixture
def begun(cli):
    tonight([1, "a", 400], [2, "a", "x"])
    cli(RUN)
    tonight([1, "b", 500], [1, "a", 400])


def test_tonights_rows_come_on_top_and_a_good_row_settles_a_refused_one(cli, begun):
    report = cli.report(f"{RUN} --level-ups ups.csv")
    assert [row["total_points"] or row["error_code"] for row in read_rows("out.csv")] == [
        "900",
        "duplicate_session",
    ]
    assert [(row["from_level"], row["to_level"]) for row in read_rows("ups.csv")] == [("2", "3")]
    (doubt,) = report["doubts"]
    assert (doubt["player"], doubt["line"], doubt["direction"]) == ("2", 3, "too_low")
    assert '"x"' in doubt["message"]
    tonight([2, "a", 100])
    cli(f"{RUN} --fail-on-doubt")
    assert totals() == {"1": 900, "2": 100}
    kept = pd.read_parquet("ledger")
    assert (len(kept), kept.loc[kept["error_code"].isna(), "points"].sum()) == (4, 1000)


@pytest.mark.parametrize(
    "more", ["--fail-on-doubt", "--max-errors 0", "--changes nowhere/c.csv", "--corrections"]
)
def test_a_failed_night_leaves_it_as_it_was(cli, begun, more):
    before = contents()
    assert cli(f"{RUN} {more}", code=None).code in (1, 2)
    assert contents() == before


@pytest.mark.parametrize("is_first_night", [True, False], ids=["the first night", "a later night"])
def test_a_night_that_is_killed_at_any_rename_does_not_count(cli, is_first_night):
    renames = 7 if is_first_night else 6
    for rename in sampled(range(renames), 2):
        shutil.rmtree("ledger", ignore_errors=True)
        if not is_first_night:
            tonight([1, "a", 400])
            cli(RUN)
        tonight([1, "lost", 7])
        command = [sys.executable, "-c", KILLED, str(rename), *RUN.split()]
        assert subprocess.run(command, capture_output=True).returncode == -9
        tonight([1, "a", 400], [1, "b", 500])
        cli(RUN)
        assert totals() == {"1": 900}
        assert pd.read_parquet("ledger")["points"].sum() == 900


@pytest.mark.parametrize("kind", ["_doubts", "_ledger", "_players", "sessions"])
@pytest.mark.parametrize("is_deleted", [True, False], ids=["deleted", "one bit changed"])
def test_a_damaged_file_stops_the_run(cli, begun, kind, is_deleted):
    (path,) = Path("ledger").glob(f"{kind}*")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    if is_deleted:
        path.unlink()
    else:
        path.write_bytes(content)
    assert path.name in cli.refusal(RUN)


def test_a_second_writer_and_outputs_inside_it_are_refused(cli, begun):
    assert "inside the ledger" in cli.refusal(f"{RUN} --changes ledger/c.parquet")
    assert "--session" in cli.refusal("wordz levels in.csv --accumulate --ledger ledger")
    with filelock.FileLock("ledger/.lock"):
        assert "Another run" in cli.refusal(RUN)


def test_the_api_and_the_command_share_a_ledger(cli, begun, monkeypatch):
    # Its players then come in several batches, as millions would.
    monkeypatch.setattr(grouped, "BATCH_ROWS", 1)
    frame = pd.DataFrame({"player": [1, 3], "session": "c", "points": [100, 900]})
    stored = pd.DataFrame({"player": [1, 2, 3], "level": [0, 5, 3]})
    with pytest.warns(UserWarning, match='moved back: "1".*`replace`'):
        rows, players, changes, _ = history = pipeline.score_wordz_history(
            frame, accumulate=True, session="session", ledger="ledger", stored=stored
        )
    assert rows["total_points"].tolist() == [500, 900]
    assert players["player"].tolist() == [1, 2, 3]
    assert changes[["player", "level"]].to_numpy().tolist() == [[1, 2]]
    assert history.doubts[["player", "previous_level", "level"]].to_numpy().tolist() == [[2, 5, 0]]
    cli(RUN)
    assert totals() == {"1": 1000, "2": 0, "3": 900}


def test_a_night_removes_only_what_runs_wrote(cli, begun):
    copies = [
        "_ledger.json.bak",
        "._ledger.json.swp",
        "sessions-000001.parquet.orig",
        "sessions-000001-261229.parquet",
        "_players-000001.parquet~",
    ]
    left_by_a_killed_run = [".sessions-000002.parquet.0a1b2c3d.partial", "_doubts-000007.parquet"]
    for name in (*copies, *left_by_a_killed_run):
        Path("ledger", name).write_text("a copy")
    cli(RUN)
    assert {name for name, content in contents().items() if content == b"a copy"} == set(copies)


def test_outputs_stay_as_they_were_if_the_ledger_cannot_be_committed(cli, begun, monkeypatch):
    before, outputs, replace = contents(), Path("p.csv").read_bytes(), os.replace

    def fail_on_the_manifest(source, target):
        if target.endswith("_ledger.json"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_on_the_manifest)
    assert "No space" in cli.refusal(f"{RUN} --changes c.csv")
    assert (contents(), Path("p.csv").read_bytes()) == (before, outputs)
    assert not Path("c.csv").exists()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("more", "code", "bookmark"),
    [
        pytest.param("", 0, "tonight", id="a night that counts"),
        pytest.param("--max-errors 0", 1, None, id="a night that fails its check"),
    ],
)
def test_the_exit_code_tells_of_the_ledger_when_the_log_is_full(cli, begun, more, code, bookmark):
    command = [*SCOREPIPE, *f"{RUN} --bookmark tonight {more}".split()]
    with open("/dev/full", "w") as log:
        assert subprocess.run(command, stderr=log).returncode == code
    assert pipeline.wordz_bookmark("ledger") == bookmark


def test_a_reader_that_a_night_overtakes_does_not_call_the_ledger_damaged(cli, begun):
    reader = Ledger(ledger_folder("ledger"))
    cli(RUN)
    with pytest.raises(pipeline.ScorepipeError, match=r"just changed.*Try again"):
        reader.check_files()


def test_an_opening_doubt_about_everyone_is_told_each_night_until_a_new_ledger(cli):
    write_csv("opening.csv", [["player", "total_points", "unclaimed_gains"], [1, 390, 50]])
    tonight([1, "b", 5])
    cli(f"{RUN} --opening opening.csv")
    (notice,) = cli.report(RUN)["notices"]
    assert "start a new ledger from a full export" in notice
    shutil.rmtree("ledger")
    tonight([1, "a", 390], [1, "b", 5])
    cli(RUN)
    assert cli.report(f"{RUN} --fail-on-doubt")["notices"] == []
    assert read_rows("p.csv")[0]["complete"] == "true"


def test_a_statement_keeps_apart_the_cases_of_a_uuid_that_are_two_players(cli):
    lower = "0f8fad5b-d9cb-469f-a165-70867728950e"
    write_csv("users.csv", [["player", "level"], [lower, 0], [lower.upper(), 0]])
    tonight([lower, "a", 100], [lower.upper(), "b", 400])
    cli(f"{RUN} --stored users.csv")
    for name, total in ((lower, 100), (lower.upper(), 400)):
        shown = cli("wordz ledger ledger --player", name).out
        assert re.findall(r"The total is (\d+)", shown) == [str(total)]


def test_a_dry_run_gives_the_same_level_ups_until_the_night_is_run_for_good(cli, begun):
    before, written = contents(), []
    for more in ("--dry-run", "--dry-run", ""):
        assert contents() == before
        cli(f"{RUN} --level-ups ups.csv {more}")
        written.append([(row["player"], row["to_level"]) for row in read_rows("ups.csv")])
    assert written == [[("1", "3")]] * 3
    assert contents() != before


def test_a_dry_run_starts_no_ledger(cli):
    frame = pd.DataFrame({"player": [1], "session": "a", "points": 400})
    with pytest.warns(UserWarning, match="dry run"):
        history = pipeline.score_wordz_history(
            frame, accumulate=True, session="session", ledger="ledger", dry_run=True
        )
    assert history.changes["level"].tolist() == [2]
    assert not Path("ledger").exists()


def test_the_bookmark_moves_only_with_a_night_that_counts(cli):
    def bookmark():
        printed = cli("wordz ledger ledger/ --bookmark").out
        assert printed.strip() == (pipeline.wordz_bookmark("ledger") or "")
        return printed

    assert bookmark() == ""
    tonight()
    cli(f"{RUN} --bookmark 'after a failed export' --changes c.csv")
    assert bookmark() == ""
    tonight([1, "a", 400], [1, "b", "x"])
    cli(f"{RUN} --bookmark '2026-03-01 10:00'")
    cli(f"{RUN} --bookmark failed --max-errors 0", code=1)
    cli(f"{RUN} --bookmark tried --dry-run")
    cli(RUN)
    assert bookmark() == "2026-03-01 10:00\n"
    tonight()
    cli(f"{RUN} --bookmark quiet")
    assert bookmark() == "quiet\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        pytest.param(f"{RUN} --bookmark ''", "one line of text", id="an empty bookmark"),
        pytest.param("wordz levels in.csv --dry-run", "needs --ledger", id="a dry run of nothing"),
        pytest.param("wordz levels in.csv --replace in.csv", "needs --ledger", id="no ledger"),
        pytest.param("wordz ledger elsewhere", "no ledger", id="a folder that is missing"),
        pytest.param("wordz ledger . --bookmark", "no whole ledger", id="another folder"),
        pytest.param("wordz ledger ledger --player 3", "no player", id="an unknown player"),
    ],
)
def test_a_request_that_cannot_be_met_names_its_cause(cli, begun, command, cause):
    assert cause in cli.refusal(command)


def test_another_curve_or_session_column_gets_a_notice_once(cli, begun):
    write_csv("curve.csv", [["level", "total_points"], [1, 10], [2, 1000]])
    write_csv("in.csv", [["player", "id", "points"], [1, "b", 500]])
    other = RUN.replace("--session session", "--session id") + " --curve curve.csv"
    session, curve = cli.report(other)["notices"]
    assert '"id", but the last night\'s was "session"' in session
    assert "from a curve, but the last night's came from the formula" in curve
    assert cli.report(other)["notices"] == []
    assert "900 points, which is level 1." in cli("wordz ledger ledger --player 1").out


def test_a_players_statement_says_which_rows_count_now(cli):
    run = f"{RUN} --order-by at --corrections --opening opening.csv"
    write_csv("opening.csv", [["player", "total_points"], [7, 100]])
    header = ["player", "session", "at", "points"]
    write_csv("in.csv", [header, [7, "refund", "2026-03-02", -300], [8, "a", "2026-03-01", 5]])
    cli(run)
    assert "The total is 5 points" in cli("wordz ledger ledger --player 8").out
    late = [[7, "a", "2026-03-01T12:00+02", 700], [7, "a", "2026-03-03", 1], [7, "b", "", 9]]
    write_csv("in.csv", [header, *late])
    cli(run)
    *table, _, opening, total = cli("wordz ledger ledger --player 7.0").out.splitlines()[2:]
    assert [re.split(r"\s{2,}|:\s", line)[:4] for line in table] == [
        ["b", "9", "no", "at is empty, so the row has no place in its player's order"],
        ["a", "2026-03-01T10:00:00Z", "700", "yes"],
        ["refund", "2026-03-02T00:00:00Z", "-300", "yes"],
        ["a", "2026-03-03T00:00:00Z", "1", "no"],
    ]
    assert opening == "The opening total was 100."
    assert total == "The total is 500 points, which is level 2."
    facts = dict(re.findall(r"(?m)^(.+): +(.+)$", cli("wordz ledger ledger").out))
    assert [facts[name] for name in ("Nights", "Rows", "Players")] == ["2", "5", "2"]
    assert facts["With --corrections"] == "yes"


@pytest.mark.parametrize("corrections", ["", "--corrections"])
def test_a_total_past_the_limit_stays_so_when_some_of_its_rows_are_displaced(cli, corrections):
    run, header = f"{RUN} --order-by at {corrections}", ["player", "session", "at", "points"]
    write_csv("in.csv", [header, *([1, session, 2, 10**18] for session in "abcd")])
    cli(run)
    write_csv("in.csv", [header, *([1, session, 1, 5] for session in "ab")])
    cli(run)
    assert [row["total_points"] for row in read_rows("p.csv")] == [""]


def test_a_late_correction_brings_a_total_back_under_the_limit(cli):
    run, header = f"{RUN} --order-by at --corrections", ["player", "session", "at", "points"]
    large = 6 * 10**17
    write_csv("in.csv", [header, [1, "a", 1, large], [1, "c", 3, large]])
    cli(run)
    write_csv("in.csv", [header, [1, "b", 2, -large]])
    cli(f"{run} --fail-on-doubt")
    assert totals() == {"1": large}
