"""Runs that write no per-row results."""

import json
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.commands import SAMPLES, TABLE_COMMANDS, read_rows

PLAYS = SAMPLES / "scrabble_plays.csv"
COMMANDS = {
    **TABLE_COMMANDS,
    "gcg": "tournament",
    "moves": "tournament_moves.csv",
    "results": "result_sheet.csv",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_job_gives_its_summary_and_its_other_tables(cli, command):
    run = f"{command} {SAMPLES / COMMANDS[command]}"
    whole = cli.report(f"{run} --errors whole.csv")
    if "--accumulate" in command:
        whole["total"] = None
    assert cli.report(f"{run} --no-rows") == whole
    assert cli(f"{run} --no-rows --errors quick.csv").out == ""
    assert read_rows("quick.csv") == read_rows("whole.csv")


def test_verify_still_fails_a_wrong_program(cli):
    Path("cases.csv").write_text("word,theirs\nquiz,22\ncat,6\n")
    said = cli("verify scrabble cases.csv --actual theirs --no-rows --mismatches m.csv", code=1)
    assert (said.out, [row["word"] for row in read_rows("m.csv")]) == ("", ["cat"])


def test_a_file_for_the_rows_is_refused(cli):
    assert "Leave out one" in cli.refusal("scrabble --no-rows -o out.csv", PLAYS)


def test_a_folder_keeps_the_summary_and_can_be_resumed_only_alike(cli):
    run = f"scrabble {PLAYS} -o out/ --errors e.csv"
    cli(f"{run} --no-rows")
    cli(f"{run} --no-rows --resume")
    manifest = json.loads(Path("out/_manifest.json").read_text())
    assert (manifest["parts"], manifest["summary"]["rows"]) == ([], len(read_rows(PLAYS)))
    assert not list(Path("out").glob("part-*"))
    assert len(read_rows("e.csv")) == manifest["summary"]["refused"] > 0
    assert "options changed" in cli.refusal(f"{run} --resume")


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/null")
def test_rows_that_go_nowhere_leave_the_summary_as_it_is(cli):
    notes = pa.array(["=1+1", "-5", None]).dictionary_encode()
    table = pa.table({"word": ["qi", "=A1", "za"], "=note": notes, "n": [-1.5, 2, None]})
    pq.write_table(table, "in.parquet")
    written = cli.report("scrabble in.parquet -o out.csv")
    assert cli.report("scrabble in.parquet -o /dev/null") == written
    assert written["guarded_cells"] == 3
