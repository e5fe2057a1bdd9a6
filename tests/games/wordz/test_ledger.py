"""The ledger outlives failures, and a damaged one stops the run."""

import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import pandas as pd
import pytest

import pipeline
from pipeline.engine import grouped
from tests.support.commands import read_rows, sampled, write_csv

RUN = (
    "wordz levels in.csv --accumulate --session session --ledger ledger/ -o out.csv --players p.csv"
)
# Runs the command, and is killed at the rename with that number.
KILLED = """
import os, signal, sys
from pipeline.cli.main import run
replace, renames = os.replace, iter(range(int(sys.argv[1]), -1, -1))
os.replace = lambda *paths: replace(*paths) if next(renames) else os.kill(os.getpid(), 9)
sys.exit(run(sys.argv[2:]))
"""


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


@pytest.mark.parametrize("is_first_night", [True, False])
def test_a_night_that_is_killed_at_any_rename_does_not_count(cli, is_first_night):
    for rename in sampled(range(6 + is_first_night), 2):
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


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_damaged_file_stops_the_run(cli, begun, place, is_deleted):
    path = sorted(Path("ledger").iterdir())[place]
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.unlink() if is_deleted else path.write_bytes(content)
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
    rows, players, changes, _ = history = pipeline.score_wordz_history(
        frame, accumulate=True, session="session", ledger="ledger", stored=stored
    )
    assert rows["total_points"].tolist() == [500, 900]
    assert players["player"].tolist() == [1, 2, 3]
    assert changes[["player", "level"]].to_numpy().tolist() == [[1, 2]]
    assert history.doubts[["player", "previous_level", "level"]].to_numpy().tolist() == [[2, 5, 0]]
    cli(RUN)
    assert totals() == {"1": 1000, "2": 0, "3": 900}
