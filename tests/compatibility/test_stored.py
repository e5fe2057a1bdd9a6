"""What each release wrote still opens whole. README.md says which release wrote what."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import pipeline
from tests.support.commands import PYTHON, read_rows, write_csv

HERE = Path(__file__).parent


def enter(release):
    """Copies a release's files to the test's folder, where a command may change them."""
    shutil.copytree(HERE / release, ".", dirs_exist_ok=True)


def assert_carried(stored, rescored):
    """Every stored cell comes through. A column that the job writes again gains `_input`."""
    assert stored
    for old, new in zip(stored, rescored, strict=True):
        assert {name: new.get(f"{name}_input", new[name]) for name in old} == old


@pytest.mark.parametrize(
    "name", ["plays.csv", "plays.tsv.gz", "plays.jsonl", "plays.parquet", "plays.xlsx", "folder"]
)
def test_results_in_each_format(cli, name):
    enter("version_1")
    assert_carried(read_rows("written/plays.csv"), cli("scrabble", f"written/{name}").rows)


@pytest.mark.parametrize(
    ("release", "command", "name"),
    [
        ("version_1", "wordz levels --accumulate", "sessions.csv"),
        ("version_1", "wordz levels --accumulate", "sessions_folder/"),
        ("version_1_extended", "moves", "moves.parquet"),
        ("version_1_extended", "results", "results.csv"),
        ("version_1_extended", "wordz levels --accumulate", "folder/"),
        ("version_1_ledger", "wordz levels --accumulate", "folder/"),
    ],
)
def test_results_of_other_jobs(cli, release, command, name):
    enter(release)
    output = "out.csv" if name.endswith(".csv") else "out.parquet"
    cli(command, f"written/{name}", "-o", output)
    assert_carried(read_rows(f"written/{name}"), read_rows(output))


@pytest.mark.parametrize("release", ["version_1", "version_1_extended", "version_1_ledger"])
def test_a_results_folder_can_be_replaced(cli, release):
    enter(release)
    cli.on("word\nquiz\n", "scrabble -o written/folder/ --overwrite")
    assert [row["score"] for row in read_rows("written/folder/")] == [22]


def totals(path):
    """Each player's total and `complete`, as a CSV file has them."""
    return {
        row["player"]: tuple(
            "" if row[name] is None else str(row[name]).lower()
            for name in ("total_points", "complete")
        )
        for row in read_rows(path)
    }


@pytest.mark.parametrize(
    "name",
    [
        "version_1/written/players.csv",
        "version_1/written/players.parquet",
        "version_1_extended/written/players.csv",
        "version_1_extended/written/players.parquet",
        "version_1_ledger/written/players.csv",
        "version_1_ledger/written/players.parquet",
        # One total passed 10^18, and is empty.
        "version_1_ledger/written/huge_players.csv",
        "version_2_ledger/written/ledgers/replaced.players.csv",
        "version_2_ledger/written/players.parquet",
    ],
)
def test_a_players_file(cli, name):
    write_csv("new.csv", [("player", "played_at", "points"), ("newcomer", "2100-01-01", 5)])
    cli(
        "wordz levels new.csv --accumulate --order-by played_at --players out.csv --opening",
        HERE / name,
    )
    assert totals("out.csv") == totals(HERE / name) | {"newcomer": ("5", "true")}


def test_accepted_doubts(cli):
    enter("version_1_ledger")
    accepted = HERE / "version_2_ledger/written/doubts.csv"
    report = cli.report("results inputs/sheet.csv --accept", accepted)
    assert report["doubts_accepted"] == len(read_rows(accepted))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "score"),
    [("frame_of_results", pipeline.score_results), ("frame_of_moves", pipeline.score_moves)],
)
def test_a_scored_frame_ranks_as_it_did_after_the_upgrade_step(name, score):
    written = HERE / "version_1_extended/written"
    frame = pd.read_parquet(written / f"{name}.parquet")
    with pytest.raises(pipeline.ScorepipeError, match="Score it again"):
        pipeline.standings(frame)
    ranked = pipeline.standings(score(frame, **frame.attrs.pop("scorepipe")))
    stored = pd.read_csv(written / f"{name}_standings.csv", dtype=str)
    assert ranked[stored.columns].to_csv(index=False) == stored.to_csv(index=False)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["frame_of_results", "frame_of_moves"])
def test_a_scored_frame_with_doubts(name):
    release = HERE / "version_1_ledger"
    director = {
        "spread_cap": [100, 200],
        "byes": release / "inputs/byes.csv",
        "rulings": release / "inputs/rulings.csv",
        "names": {"Newt": "Eft"},
    }
    frame = pd.read_parquet(release / f"written/{name}.parquet")
    ranked = pipeline.standings(frame, **(director if name == "frame_of_results" else {}))
    stored = json.loads((release / f"written/api/released_{name}.json").read_bytes())
    assert_carried(stored["standings"], pa.Table.from_pandas(ranked).to_pylist())


@pytest.mark.parametrize(
    ("release", "job", "name", "answer"),
    [
        ("version_1", "scrabble", "cases.csv", "score"),
        ("version_1_extended", "board", "board_cases.csv", "score"),
        ("version_1_ledger", "board", "board_cases.csv", "score"),
        ("version_1_ledger", "wordz-levels --curve inputs/curve.csv", "level_cases.csv", "level"),
    ],
)
def test_cases_keep_their_expected_values(cli, release, job, name, answer):
    enter(release)
    cli(f"verify {job} written/{name} --actual {answer}=expected_{answer} -o out.csv")
    assert len(read_rows("out.csv")) == len(read_rows(f"written/{name}"))


@pytest.mark.parametrize(
    ("release", "command", "known"),
    [
        (
            "version_1",
            "scrabble written/cases.csv --run '{python} inputs/faulty_scorer.py'",
            "--baseline written/baseline.json",
        ),
        (
            "version_1_extended",
            "board written/board_cases.csv --call inputs/faulty_board_scorer.py:score",
            "--baseline written/board_baseline.json",
        ),
        (
            "version_1_extended",
            "board written/board_cases.csv --call inputs/faulty_board_scorer.py:score",
            "--against written/board_verdicts.csv",
        ),
        (
            "version_1_ledger",
            "board written/board_cases.csv --call inputs/tile_counter.py:score",
            "--baseline written/board_baseline.json",
        ),
        (
            "version_1_ledger",
            "wordz-levels written/level_cases.csv --curve inputs/curve.csv"
            " --call inputs/formula_levels.py:level",
            "--baseline written/level_baseline.json",
        ),
    ],
    ids=["scrabble", "classic board", "verdicts", "board", "levels"],
)
def test_a_baseline_knows_every_fault(cli, release, command, known):
    enter(release)
    cli(f"verify {command.format(python=PYTHON)} {known} -o out.csv")
    assert "wrong_value" in {row["verdict"] for row in read_rows("out.csv")}
