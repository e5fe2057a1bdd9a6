"""A results folder under failures, rivals and damage."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import read_rows, start, wait_until


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("wordz levels --accumulate", id="a grouped job"),
        pytest.param("wordz levels --column total_points=points", id="a row job"),
    ],
)
def test_a_failed_overwrite_leaves_the_earlier_run(cli, command):
    Path("in.csv").write_text("player,points\nAl,400\n")
    cli(f"{command} in.csv -o out/")
    before = contents("out")
    rows = "".join(f"p{n},{n}\n" for n in range(200_000))
    Path("cut.csv.gz").write_bytes(gzip.compress(f"player,points\n{rows}".encode())[:-500])
    cli(f"{command} cut.csv.gz -o out/ --overwrite", code=2)
    assert contents("out") == before


def test_one_part_replaces_many_and_can_be_resumed(cli):
    Path("in.csv").write_text("word\nQI\n")
    cli("scrabble in.csv in.csv in.csv -o out/")
    for option in ("--overwrite", "--resume"):
        cli(f"scrabble in.csv -o out/ {option}")
        assert len(read_rows("out/")) == 1


def test_a_second_run_is_refused_and_a_killed_one_blocks_nobody(cli):
    Path("in.csv").write_text("player,points\nAl,400\n")
    with start("wordz levels - --accumulate -o out/ --overwrite", stdin=subprocess.PIPE) as first:
        first.stdin.write(b"player,points\n" + b"Bo,1\n" * 200_000)
        wait_until(lambda: list(Path("out").glob("*.partial")))
        assert "Another run" in cli.refusal("wordz levels in.csv --accumulate -o out/ --overwrite")
        first.kill()
    cli("wordz levels in.csv --accumulate -o out/ --overwrite")
    assert [row["player"] for row in read_rows("out/")] == ["Al"]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("part-000001.parquet", id="results"),
        pytest.param("_parts/000001.errors.parquet", id="side table"),
        pytest.param("_parts/000001.state", id="checkpoint"),
    ],
)
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda content: b"", id="emptied"),
        pytest.param(lambda content: content[:9] + bytes(60) + content[69:], id="partly zeroed"),
    ],
)
def test_resume_does_a_damaged_part_again(cli, name, damage):
    Path("in.csv").write_text("word\nQI\n?\n")
    Path("more.csv").write_text("word\nZA\n?\n")
    command = "scrabble in.csv more.csv -o out/ --errors errors.csv"
    cli(command)
    before, path = contents("out"), Path("out", name)
    path.write_bytes(damage(path.read_bytes()))
    cli(f"{command} --resume")
    assert contents("out") == before


def test_files_that_share_inode_0_are_all_read(cli, monkeypatch):
    real_stat = os.stat

    def without_inode(*arguments, **options):
        status = real_stat(*arguments, **options)
        return os.stat_result((status.st_mode, 0, *status[2:]))

    Path("f").mkdir()
    for word in ("QI", "ZA"):
        Path(f"f/{word}.csv").write_text(f"word\n{word}\n")
    monkeypatch.setattr(os, "stat", without_inode)
    assert cli("scrabble f f/QI.csv").column("word") == ["QI", "ZA"]
