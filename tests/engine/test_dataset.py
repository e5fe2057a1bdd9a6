"""Results as a folder of parts."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.support.commands import SAMPLES, read_rows, start, wait_until


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("scrabble --tiles side.csv", id="a table written batch by batch"),
        pytest.param("wordz levels --players side.csv", id="a table written at the end"),
    ],
)
def test_a_folder_holds_what_one_file_would(cli, plays, command):
    Path("more.csv").write_text("word,total_points,player\nqi,5,p1\n")
    whole = (
        cli.report(f"{command} {plays} more.csv -o one.parquet --errors errors.csv"),
        read_rows("side.csv"),
        read_rows("errors.csv"),
    )
    assert (
        cli.report(f"{command} {plays} more.csv -o out/ --errors errors.csv"),
        read_rows("side.csv"),
        read_rows("errors.csv"),
    ) == whole
    pd.testing.assert_frame_equal(pd.read_parquet("out"), pd.read_parquet("one.parquet"))
    manifest = json.loads(Path("out/_manifest.json").read_text())
    assert [part["rows"] for part in manifest["parts"]] == [2000] * 20 + [1]
    assert cli.report(f"{command} out -o again.parquet")["total"] == whole[0]["total"]


def test_killed_and_resumed_is_the_same_as_unbroken(cli, plays):
    unbroken = cli.report(f"scrabble {plays} -o whole/")
    with start(f"scrabble {plays} -o out/") as process:
        wait_until(Path("out/_parts/000001.state").exists)
        process.kill()
    assert not Path("out/_manifest.json").exists()
    assert "unfinished run" in cli.refusal("scrabble out")
    first = Path("out/part-000000.parquet").stat()
    assert cli.report(f"scrabble {plays} -o out/ --resume") == unbroken
    assert contents("out") == contents("whole")
    assert Path("out/part-000000.parquet").stat().st_mtime_ns == first.st_mtime_ns


@pytest.mark.parametrize(
    ("command", "sample"),
    [
        pytest.param("gcg", "tournament", id="game records"),
        pytest.param("results", "result_sheet.csv", id="a result sheet"),
        pytest.param("scrabble", "word_log.csv", id="plays"),
    ],
)
def test_the_manifest_holds_the_whole_report_unasked(cli, command, sample):
    report = cli.report(f"{command} -o one.parquet", SAMPLES / sample)
    cli(f"{command} -o out/", SAMPLES / sample)
    assert report["cross_table"]
    assert json.loads(Path("out/_manifest.json").read_text())["summary"] == report


def test_an_earlier_run_is_replaced_only_on_request(cli, plays):
    cli(f"scrabble {plays} -o out/")
    before = contents("out")
    assert "--overwrite" in cli.refusal(f"scrabble {plays} -o out/")
    assert "the options changed" in cli.refusal(f"scrabble {plays} -o out/ --resume --trim")
    Path("in.parquet").touch()
    assert "the inputs changed" in cli.refusal(f"scrabble {plays} -o out/ --resume")
    assert contents("out") == before
    cli("wordz replay -o out/ --overwrite", SAMPLES / "wordz_log.csv")
    assert sorted(contents("out")) == [".lock", "_manifest.json", "part-000000.parquet"]
    Path("out/mine.txt").touch()
    assert "mine.txt" in cli.refusal(f"scrabble {plays} -o out/ --overwrite")


@pytest.mark.parametrize(
    ("command", "sample"),
    [
        ("wordz levels --accumulate", "wordz_sessions.csv"),
        ("gcg", "tournament"),
        ("scrabble", "scrabble_plays.csv"),
    ],
)
def test_a_cluster_needs_a_folder(cli, command, sample):
    assert "-o results/" in cli.refusal(f"{command} -o out.csv --scheduler local", SAMPLES / sample)
    assert list(Path().iterdir()) == []
