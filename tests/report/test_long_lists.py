"""Reports on far more findings than they show are the same however the rows are cut up."""

from pathlib import Path

import pytest

from pipeline.columns.partitions import partition_ranges
from pipeline.engine.grouped import Passes
from tests.support.commands import SAMPLES, TABLE_COMMANDS, read_cells, write_csv

COPIES = 120
# Each command, its sample, and the columns that tell one copy from another.
RUNS = {
    **{command: (sample, ("player", "game")) for command, sample in TABLE_COMMANDS.items()},
    "moves": ("tournament_moves.csv", ("game", "player")),
    "results": ("result_sheet.csv", ("Division",)),
    "wordz levels --accumulate --order-by played_at --session session_id": (
        "wordz_export.csv",
        ("player",),
    ),
}


def without_places(value):
    if isinstance(value, dict):
        places = ("file", "line", "game", "notices")
        return {key: without_places(item) for key, item in value.items() if key not in places}
    if isinstance(value, list):
        return list(map(without_places, value))
    return value


@pytest.mark.slow
@pytest.mark.parametrize("command", RUNS)
def test_batches_partitions_and_files_leave_no_trace(cli, monkeypatch, command):
    sample, keys = RUNS[command]
    header, *rows = read_cells(SAMPLES / sample)
    copies = [
        [
            f"{cell}~{copy}" if name in keys and cell else cell
            for name, cell in zip(header, row, strict=False)
        ]
        for copy in range(COPIES)
        for row in rows
    ]
    write_csv("all.csv", [header, *copies])
    whole = cli.report(f"{command} all.csv -q -o out.parquet")
    assert whole["omitted"]

    monkeypatch.setattr(
        Passes, "ranges", lambda self, sizes: partition_ranges(sizes, len(copies) // 3)
    )
    # Two halves of like rows would be taken for copies.
    half = len(copies) // 2 + 1
    write_csv("1.csv", [header, *copies[:half]])
    write_csv("2.csv", [header, *copies[half:]])
    reports = "--report r.html --report r.md --report r.xml"
    cut = cli.report(f"{command} 1.csv 2.csv -o out.parquet --batch-rows {half // 2} {reports}")
    for report in (whole, cut):
        # Without a tournament column each file is one, and examples are sorted by file.
        for key in ("cross_table", "error_examples"):
            report.pop(key, None)
        # So are the gaps in a player's rounds.
        if command == "results":
            for key in ("doubts", "doubt_count", "to_check", "headline", "omitted", "season"):
                report.pop(key, None)
            for row in report["standings"]:
                del row["complete"]
            for record in report["records"]:
                del record["event"]
    assert without_places(cut) == without_places(whole)


def test_every_mistake_that_is_shown_has_its_board(cli):
    games = "".join(path.read_text() for path in sorted((SAMPLES / "tournament").iterdir()))
    Path("all.gcg").write_text(games * 300)
    report = cli.report("gcg all.gcg -q -o out.parquet --report r.html")
    mistakes = report["mismatch_examples"]
    assert (len(mistakes), report["mismatches"]) == (100, 4 * 300)
    assert all(
        ("board" in mistake) == (mistake["error_code"] == "score_mismatch") for mistake in mistakes
    )
