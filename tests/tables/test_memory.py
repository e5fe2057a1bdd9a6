"""Files that are small as stored and vast once decoded stay under a memory cap."""

import re
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.commands import start

CAP_KIB = 1 << 20

pytestmark = pytest.mark.slow


def long_notes():
    notes = pa.DictionaryArray.from_arrays(
        np.arange(300_000) % 100, [f"{n:03}" * 3400 for n in range(100)]
    )
    pq.write_table(
        pa.table({"word": ["qi"] * 300_000, "note": notes}), "in.parquet", store_schema=False
    )
    return "scrabble in.parquet", 300_000


def notes_after_none():
    """DuckDB gives an empty column no dictionary, and a group with one is hardly larger."""
    import duckdb

    note = "CASE WHEN n >= 122880 THEN repeat('x', 9000) END"
    rows = duckdb.sql(f"SELECT n * 7919 AS total_points, {note} AS note FROM range(245760) t(n)")
    rows.write_parquet("in.parquet")
    return "wordz levels in.parquet", 245_760


def short_rows():
    Path("in.csv").write_text(",".join(["word", *(f"c{n}" for n in range(500))]) + "\nqi" * 800_000)
    return "scrabble in.csv", 800_000


def many_keys():
    Path("in.jsonl").write_text(
        "".join(f'{{"word":"qi","k{n % 3000}":1}}\n' for n in range(100_000))
    )
    return "scrabble in.jsonl", 100_000


def endless_record():
    Path("in.gcg").write_text(">\n" * (8 << 20))
    return "gcg in.gcg", 1


@pytest.mark.parametrize(
    "make", [long_notes, notes_after_none, short_rows, many_keys, endless_record]
)
def test_memory_follows_the_job(cli, make):
    command, rows = make()
    with start(f"{command} -o out.parquet -q --threads 2") as process:
        while process.poll() is None:
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            if peak and int(peak[1]) > CAP_KIB:
                process.kill()
            time.sleep(0.02)
        assert process.returncode == 0, process.stderr.read()
    assert pq.read_metadata("out.parquet").num_rows == rows
