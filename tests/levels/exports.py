"""Seeded exports with every kind of untidiness, and the options that go with them."""

import json
import re
import uuid
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from textwrap import dedent

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.engine import grouped
from pipeline.levels import sessions
from tests.levels.histories import START
from tests.support.commands import write_csv

TABLES = ("players", "changes", "doubts", "errors")
# What the summary can say of recorded levels only with each row's results.
OF_RECORDED_LEVELS = ("compared", "mismatches", "mismatch_examples", "headline", "omitted")
# Notices that may differ between runs. The first depends on which times share a batch.
_OF_ONE_WAY = "without a zone|each row records|still count, in input order"
IDS = {
    "integers": lambda number: number * 9_973,
    "uuids": lambda number: str(uuid.UUID(int=(number + 1) * 7**40)),
    "names": lambda number: f"Zoé {number}",
}
# What life does to one cell.
MISTAKES = {
    "player": lambda cell: ["", "007", f"{cell}.0", f"{cell} ", str(cell).upper(), "1.2E+17"],
    "session": lambda cell: ["", "NULL", f" {cell}", f"{cell}.0", str(cell).upper()],
    "played_at": lambda cell: ["", "soon", "2026-02-30", "2026-03-01", "1770000000", "3/4/2026"],
    "points": lambda cell: ["", "x", "-5x", "2.500", -40, -4000, 10**18, 6 * 10**17],
    "is_deleted": lambda cell: ["true", "2026-03-09 10:00", "maybe"],
    "type": lambda cell: ["refund", "Void"],
}


def write_table(path, text):
    """Write a CSV file that a test lays out as an indented, triple-quoted string."""
    Path(path).write_text(dedent(text).lstrip("\n"), "utf-8")


def leave_no_memory(monkeypatch, whole_bytes=0):
    """Have the rows partitioned once they pass so many bytes, spilled, and added up in parts."""
    monkeypatch.setattr(grouped, "BYTES_IN_MEMORY", dict.fromkeys(grouped.BYTES_IN_MEMORY, 0))
    job = replace(
        sessions.SESSIONS, bytes_combined_whole=whole_bytes, rows_at_once=40 + whole_bytes // 20
    )
    monkeypatch.setattr(sessions, "SESSIONS", job)


def untidy_rows(rng, ids):
    """Make sessions with repeats and mistakes. Times and amounts are few, so both often tie."""
    rows = [
        {
            "player": ids(rng.randrange(25)),
            "session": ids(number),
            "played_at": str(START + timedelta(seconds=rng.randrange(60) / 4)),
            "points": rng.choice([0, 50, 300, 900]),
            "is_deleted": "false",
            "type": "play",
            "recorded_level": rng.choice([2, 2, 2, 5, None]),
        }
        for number in range(120)
    ]
    for row in rng.sample(rows, 15):
        other = rng.choice(rows)
        changed = rng.choice([[], [], ["played_at"], ["points"], ["player"]])
        rows.append(row | {name: other[name] for name in changed})
    for name in rng.sample(list(MISTAKES), rng.randint(1, 4)):
        for row in rng.sample(rows, 6):
            row[name] = rng.choice(MISTAKES[name](row[name]))
    rng.shuffle(rows)
    return rows


def _column(cells):
    """Integers where the cells allow it."""
    if any(isinstance(cell, str) for cell in cells):
        return pa.array([None if cell is None else str(cell) for cell in cells])
    return pa.array(cells, pa.int64())


def save_untidy_export(rng):
    """Write an export in three files and its side files, and give a command that reads them."""
    ids = IDS[rng.choice(list(IDS))]
    rows = untidy_rows(rng, ids)
    header = [*MISTAKES, "recorded_level"] if rng.random() < 0.3 else list(MISTAKES)
    if rng.random() < 0.2:
        # Under this header the sessions are not known for sure.
        rows = [row | {"upload_id": row["session"]} for row in rows]
        header[header.index("session")] = "upload_id"
    files = []
    for number in range(3):
        own = [[row[name] for name in header] for row in rows[number::3]]
        files.append(f"in{number}.{rng.choice(['csv', 'parquet'])}")
        if files[-1].endswith(".csv"):
            ends_in_malformed_row = rng.choice([False, True])
            if ends_in_malformed_row:
                own.append([*own[0], "surplus"])
            write_csv(files[-1], [header, *own])
        else:
            columns = [_column(cells) for cells in zip(*own, strict=True)]
            pq.write_table(pa.table(columns, header), files[-1])

    users = [[ids(number), rng.randrange(6)] for number in rng.sample(range(30), 20)]
    write_csv("users.csv", [["player", "level"], *users])
    opening = [
        [ids(number), rng.choice([0, 400, 10**18]), rng.choice(["", START + timedelta(seconds=5)])]
        for number in rng.sample(range(30), 6)
    ]
    write_csv("opening.csv", [["player", "total_points", "counted_through"], *opening])
    chances = {
        "--column session=": 0.2,
        "--stored users.csv": 0.7,
        "--opening opening.csv": 0.3,
    }
    options = [option for option, chance in chances.items() if rng.random() < chance]
    return " ".join(["wordz levels --max-down 100%", *files, *options])


def outcome(cli, command):
    """The text of each table, and the summary without the figures that need rows."""
    outputs = " ".join(f"--{name} {name}.csv" for name in TABLES)
    cli(f"{command} {outputs} --report report.json")
    report = json.loads(Path("report.json").read_text())
    report["notices"] = [text for text in report["notices"] if not re.search(_OF_ONE_WAY, text)]
    tables = {name: Path(f"{name}.csv").read_text(encoding="utf-8") for name in TABLES}
    needing_rows = {"total"}
    if "compared" in report:
        needing_rows.update(OF_RECORDED_LEVELS)
    return tables | {key: report[key] for key in report.keys() - needing_rows}
