"""Levels without a result for each row are the levels with them."""

import random

import pandas as pd
import pytest

import pipeline
from tests.levels.exports import leave_no_memory, outcome, save_untidy_export
from tests.levels.histories import Session, oracle, with_refunds_and_retries
from tests.support.commands import FUZZ, SAMPLES, read_rows, write_csv

RUN = "wordz levels in.csv"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(36 * FUZZ))
def test_an_untidy_export_gives_the_same_tables_either_way(cli, monkeypatch, seed):
    rng = random.Random(seed)
    command = save_untidy_export(rng)
    with_rows = outcome(cli, f"{command} -o rows.parquet")
    if seed % 3 == 0:
        leave_no_memory(monkeypatch, whole_bytes=rng.choice([0, 2000]))
    batch_rows = rng.choice([4, 15, 1000])
    assert outcome(cli, f"{command} --no-rows --batch-rows {batch_rows}") == with_rows
    assert with_rows["player_count"] > 20


@pytest.mark.parametrize("seed", range(6 * FUZZ))
def test_totals_and_refused_rows_agree_with_the_oracle(cli, seed):
    rows = with_refunds_and_retries(random.Random(seed))
    write_csv("in.csv", [Session._fields, *rows])
    outcomes, totals, _, _ = oracle(rows)
    said = cli(f"{RUN} --no-rows --players p.csv --errors e.csv --batch-rows 20")
    assert said.out == ""
    assert {int(row["player"]): int(row["total_points"]) for row in read_rows("p.csv")} == totals
    assert [(int(row["line"]), row["error_code"]) for row in read_rows("e.csv")] == [
        (line, own) for line, own in enumerate(outcomes, 2) if isinstance(own, str)
    ]


def test_figures_that_need_rows_are_null_unless_an_option_needs_them_too(cli):
    run = f"wordz levels {SAMPLES}/wordz_export.csv --accumulate --order-by played_at"
    whole, quick = cli.report(run), cli.report(f"{run} --no-rows")
    assert quick.keys() == whole.keys()
    assert (quick["total"], quick["compared"], quick["mismatches"]) == (None, None, None)
    assert whole["mismatches"]
    assert "Pass --mismatches PATH to check it" in quick["notices"][-1]
    assert cli.report(f"{run} --no-rows --fail-on-mismatch", code=1) == whole
    for n, table in enumerate(("--level-ups", "--mismatches", "--by session_id --totals")):
        cli(f"{run} {table} whole{n}.csv")
        cli(f"{run} {table} quick{n}.csv --no-rows")
        assert read_rows(f"quick{n}.csv") == read_rows(f"whole{n}.csv") != []


def test_the_api_leaves_out_what_needs_every_running_total():
    frame = pd.DataFrame({"player": [7, 7, 7], "session": [1, 1, 2], "points": [60, 60, 70]})
    given = {"accumulate": True, "session": "session", "rows": False}
    history = pipeline.score_wordz_history(frame, **given)
    assert (history.rows, history.level_ups) == (None, None)
    assert history.changes[["player", "level", "total_points"]].to_numpy().tolist() == [[7, 1, 130]]
    level_ups = pipeline.score_wordz_history(frame, **given, level_ups=True).level_ups
    assert level_ups[["session", "to_level"]].to_numpy().tolist() == [[2, 1]]
