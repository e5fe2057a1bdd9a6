"""Grouped jobs give the same whether their rows wait in memory or on disk, in one split or many."""

import random

import pyarrow as pa
import pytest

from pipeline.columns.frames import frame_of
from pipeline.columns.hashes import partition_numbers
from pipeline.columns.partitions import PARTITIONS, partitioned
from pipeline.engine import spill
from pipeline.report import by_key
from tests.levels.exports import leave_no_memory
from tests.support.commands import SAMPLES, read_rows, write_csv


@pytest.fixture
def no_memory(monkeypatch):
    leave_no_memory(monkeypatch, whole_bytes=1 << 20)


def test_spilled_running_totals_keep_their_order(cli, no_memory):
    rng = random.Random(0)
    rows = [[f"p{rng.randrange(90_000)}", rng.randrange(999)] for _ in range(300_000)]
    write_csv("in.csv", [["player", "points"], *rows])
    cli("wordz levels in.csv --accumulate -o out.parquet --players p.parquet --batch-rows 30000")
    totals, expected = {}, []
    for name, points in rows:
        totals[name] = totals.get(name, 0) + points
        expected.append(totals[name])
    assert [row["total_points"] for row in read_rows("out.parquet")] == expected
    assert [(row["player"], row["total_points"]) for row in read_rows("p.parquet")] == list(
        totals.items()
    )


def test_a_spilled_replay_equals_the_published_one(cli, no_memory):
    cli("wordz replay -o words.csv --rounds rounds.csv --batch-rows 9", SAMPLES / "wordz_log.csv")
    for name in ("words.csv", "rounds.csv"):
        assert read_rows(name) == read_rows(SAMPLES.parent / "reports" / name)


def test_totals_stay_exact_past_64_bits_however_often_they_are_reduced(cli, monkeypatch):
    monkeypatch.setattr(by_key, "_FEWEST_TO_REDUCE", 1)
    rows = [["al", "Q", -(10**18)], ["bo", "A", 1]] * 30
    write_csv(
        "games.csv", [["game", "player", "word", "recorded_score"], *([1, *row] for row in rows)]
    )
    cli("scrabble games.csv --games g.csv --totals t.csv --batch-rows 8")
    assert [row["recorded_total"] for row in read_rows("g.csv")] == [str(-30 * 10**18), "30"]
    assert [row["total"] for row in read_rows("t.csv")] == ["300", "30"]


def test_rows_of_few_players_take_no_more_room_on_disk_than_in_memory(monkeypatch, tmp_path):
    with open(tmp_path / "spill", "w+b") as file:
        monkeypatch.setattr(spill, "temporary_file", lambda owner: file)
        rows = frame_of({"player": pa.array(["otter", "wren", "lynx"] * 10_000)})
        shares = partitioned(rows, partition_numbers(pa.array(rows["player"])))
        spilled = spill.Exchange(bytes_in_memory=0)
        spilled.send(0, shares)
        assert sorted(spilled.receive(range(PARTITIONS))["player"]) == sorted(rows["player"])
    assert (tmp_path / "spill").stat().st_size < 1.1 * shares.table.nbytes
