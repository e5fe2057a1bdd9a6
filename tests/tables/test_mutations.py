"""A damaged file ends in exit 0 with every row accounted for, or in exit 2 with one message."""

import random
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.support.commands import FUZZ, SAMPLES, TABLE_COMMANDS, read_cells
from tests.support.damage import damaged
from tests.tables.test_forms import FORMS

KINDS = [
    "semicolon.csv",
    "noted.csv",
    "utf16.csv",
    "spaced_and_quoted.csv",
    "lines.jsonl",
    "book.xlsx",
    "categories.parquet",
    "views.parquet",
]
KINDS += [name for name in FORMS if name.startswith("packed")]


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_damage_never_gives_a_traceback(cli, name):
    for seed in range(15 * FUZZ):
        rng = random.Random(f"{name} {seed}")
        command, sample = rng.choice(list(TABLE_COMMANDS.items()))
        content = FORMS[name](read_cells(SAMPLES / sample)[:20])
        Path(name).write_bytes(
            damaged(content.encode() if isinstance(content, str) else content, rng)
        )
        Path("out.parquet").write_text("old")
        outcome = cli(
            (
                f"{command} {name} -o out.parquet --errors e.csv --report r.json -q "
                f"--batch-rows {rng.choice([5, 1000])}"
            ),
            code=None,
        )
        if outcome.code:
            assert (outcome.code, outcome.err.count("\n"), Path("out.parquet").read_text()) == (
                2,
                1,
                "old",
            ), seed
        else:
            assert f'"rows": {len(pq.read_table("out.parquet"))},' in Path("r.json").read_text(), (
                seed
            )


@pytest.mark.slow
def test_no_line_of_a_damaged_file_goes_missing(cli):
    header, *lines = (SAMPLES / "scrabble_plays.csv").read_bytes().splitlines(keepends=True)
    for seed in range(60 * FUZZ):
        body = damaged(b"".join(lines), random.Random(seed))
        Path("in.csv").write_bytes(header + body)
        report = cli.report(f"scrabble in.csv -o out.parquet -q --batch-rows {seed % 9 + 1}")
        cells = [
            cell
            for column in pq.read_table("out.parquet").columns[:6]
            for cell in column.to_pylist()
        ]
        inside_cells = sum(
            cell.replace("\r\n", "\n").replace("\r", "\n").count("\n") for cell in cells
        )
        assert report["rows"] + report.get("blank_lines", 0) + inside_cells == len(
            body.splitlines()
        ), seed
