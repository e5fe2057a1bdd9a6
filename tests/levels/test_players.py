"""Wordz across rows: highest totals, running totals and replay."""

import math
import random

import numpy as np
import pandas as pd
import pytest

from tests.levels.exports import write_table
from tests.support import oracle
from tests.support.commands import read_rows, write_csv

LOG = ["player", "round", "mode", "word", "kind", "required_total", "language"]


def players(path="players.parquet"):
    """Read each player's total and `complete`, and check that the level is that of the total."""
    rows = read_rows(path)
    assert all(
        row["total_points"] is None or row["level"] == math.isqrt(row["total_points"]) // 10
        for row in rows
    )
    return {row["player"]: (row["total_points"], row["complete"]) for row in rows}


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_cumulative_totals_are_never_added(cli, batch_rows):
    write_csv(
        "in.csv",
        [
            ["player", "total_points", "recorded_level"],
            ["a", 400, 2],
            ["b", 100, 0],
            ["a", "x", ""],
            ["a", 399, "?"],
            ["c", "", ""],
            ["b", 900, 3],
        ],
    )
    report = cli.report(f"wordz levels in.csv --players players.parquet --batch-rows {batch_rows}")
    assert players() == {"a": (400, False), "b": (900, True), "c": (None, False)}
    assert report["totals_decreased"] == 1
    assert report["mismatches"] == 1
    assert report["unreadable_recorded"] == 1


def test_names_that_look_alike_get_a_notice_among_plain_totals(cli):
    write_csv(
        "in.csv",
        [
            ["player", "total_points"],
            ["Zoé", 1],
            ["Al", 1],
            ["Zoe\u0301", 1],
            ["al ", 1],
            ["Bo", 1],
        ],
    )
    assert "4 names differ only in case, spacing or encoding" in cli("wordz levels in.csv -q").err


@pytest.mark.slow
def test_drops_are_counted_across_millions_of_rows(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "player": rng.integers(300_000, size=2_500_000),
            "total_points": rng.integers(-9, 900, 2_500_000),
        }
    )
    frame.to_parquet("in.parquet", row_group_size=100_000)
    by_player = frame[frame.total_points >= 0].groupby("player").total_points
    for output in ("out.parquet", "out/"):
        report = cli.report(f"wordz levels in.parquet -o {output} --players players.parquet")
        assert report["totals_decreased"] == (by_player.diff() < 0).sum()
        assert pd.read_parquet("players.parquet").total_points.sum() == by_player.max().sum()


def test_running_totals(cli):
    rng = random.Random(2)
    rows = [
        [f"p{rng.randrange(40)}", rng.choice([rng.randrange(10**15)] * 60 + ["x"])]
        for _ in range(2000)
    ]
    write_csv("in.csv", [["player", "points"], *rows])
    write_csv(
        "opening.csv",
        [
            ["player", "total_points", "complete"],
            ["p1", 5, "true"],
            ["idle", 900, "false"],
        ],
    )
    cli(
        "wordz levels in.csv --accumulate --opening opening.csv --players players.parquet",
        "-o",
        "out.parquet",
        "--batch-rows",
        50,
    )
    expected = {"p1": (5, True), "idle": (900, False)}
    for (name, points), found in zip(rows, read_rows("out.parquet"), strict=True):
        total, complete = expected.get(name, (0, True))
        if points == "x":
            expected[name] = (total, False)
            assert found["total_points"] is None
        else:
            expected[name] = (total + points, complete)
            assert found["total_points"] == total + points
    assert players() == expected


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_sums_never_wrap(cli, batch_rows):
    write_csv("in.csv", [["player", "points"], *[["a", 10**18]] * 40, ["b", 1]])
    outcome = cli(
        f"wordz levels in.csv --accumulate --players players.parquet --batch-rows {batch_rows}"
    )
    assert outcome.column("error_code") == ["", *["out_of_range"] * 39, ""]
    assert players() == {"a": (None, False), "b": (1, True)}


def test_summary_total_is_exact_past_64_bits(cli):
    write_csv("in.csv", [["player", "total_points"], *[["a", 10**18]] * 20])
    assert cli.report("wordz levels in.csv")["total"] == 20 * 10**8


def random_log(rng, month):
    """Make one month's shuffled rows, with the columns of LOG."""
    rows = []
    for name in ("=cmd|x", "Nan", "b", f"only{month}"):
        for number in range(8):
            mode, required = rng.choice(["circle", "grid", "other"]), rng.randint(1, 3)
            words = rng.sample(
                ["par", "été", "cœur", "kiwi", "taxi", "plante", "lent"], rng.randint(1, 6)
            )
            found = min(len(words), rng.choice([required, required, required - 1]))
            for place, word in enumerate(words):
                kind = "required" if place < found else "extra"
                rows.append([name, f"{month}-{number}", mode, word, kind, required, "fr"])
    return rng.sample(rows, len(rows))


def replayed(rows):
    """Work out the points of each (player, round), and each player's total, with the oracle."""
    words_by_round = {}
    for row in rows:
        word = dict(zip(LOG, row, strict=True))
        words_by_round.setdefault((word["player"], word["round"]), []).append(word)
    rounds, totals = {}, {}
    for (player, name), words in words_by_round.items():
        required = sum(word["kind"] == "required" for word in words)
        points = sum(oracle.wordz_words(word["word"], "fr")["points"] for word in words)
        scored = oracle.wordz_rounds(
            words[0]["mode"], words[0]["required_total"], required, len(words) - required, points
        )
        rounds[player, name] = scored["round_points"]
        totals[player] = totals.get(player, 0) + scored["round_points"]
    return rounds, totals


@pytest.mark.parametrize("carried", ["march.csv", "march.parquet", "march.xlsx", "march.jsonl.gz"])
def test_two_months_give_the_same_players_as_one_run(cli, carried):
    rng = random.Random(3)
    march, april = random_log(rng, 3), random_log(rng, 4)
    write_csv("3.csv", [LOG, *march, ["b", "3-0", "grid", "can't", "extra", 1, "fr"]])
    write_csv("4.csv", [LOG, *april])
    rounds, totals = replayed(march + april)
    cli(
        "wordz replay 3.csv 4.csv --players players.parquet --rounds rounds.parquet --batch-rows 20"
    )
    assert players() == {name: (total, name != "b") for name, total in totals.items()}
    assert {
        (row["player"], row["round"]): row["round_points"] for row in read_rows("rounds.parquet")
    } == rounds
    cli(f"wordz replay 3.csv --players {carried}")
    cli(f"wordz replay 4.csv --opening {carried} --players second.parquet")
    assert read_rows("second.parquet") == read_rows("players.parquet")


def test_replay_refusals(cli):
    cases = [
        # player,round,mode,word,kind,required_total; and the row's error code.
        ("a,1,grid,été,required,1", ""),
        ("a,1,grid,ETE,extra,1", "duplicate_word"),
        ("b,1,grid,ete,required,1", ""),
        ("c,1,grid,par,required,1", "inconsistent_round"),
        ("c,1,circle,kiwi,extra,1", "inconsistent_round"),
        ("d,1,grid,par,required,1", "inconsistent_round"),
        ("d,1,grid,kiwi,required,1", "inconsistent_round"),
        ("e,1,grid,par,bonus,1", "unknown_kind"),
        ("f,,grid,par,extra,1", "missing_value"),
    ]
    content = "\n".join([",".join(LOG[:-1]), *(row for row, _ in cases)])
    outcome = cli.on(
        content, "wordz replay --language fr --players players.parquet --rounds rounds.csv"
    )
    assert outcome.column("error_code") == [code for _, code in cases]
    assert players() == {
        "a": (509, False),
        "b": (509, True),
        **dict.fromkeys("cdef", (None, False)),
    }
    assert [(row["round_points"], row["complete"]) for row in read_rows("rounds.csv")] == [
        ("509", "false"),
        ("509", "true"),
        *[("", "false")] * 3,
    ]


@pytest.mark.parametrize(
    ("opening", "said"),
    [
        pytest.param(
            """
            player,total_points
            a,1
            a,2
            """,
            '"a" twice',
            id="a player listed twice",
        ),
        pytest.param(
            """
            player,total_points
            a,1
            b,x
            """,
            "line 3",
            id="a total that is no number",
        ),
        pytest.param(
            """
            player,total_points
            a,
            """,
            "line 2",
            id="an empty total",
        ),
    ],
)
def test_a_bad_opening_file_stops_the_run(cli, opening, said):
    write_csv("in.csv", [["player", "points"], ["a", 1]])
    write_table("opening.csv", opening)
    assert said in cli.refusal("wordz levels in.csv --accumulate --opening opening.csv")


def test_a_malformed_row_among_cumulative_totals_is_refused(cli):
    rows = [["player", "total_points", "at"], ["al", 400, 1], ["al", 900, 2, "surplus"]]
    write_csv("in.csv", rows)
    assert cli("wordz levels in.csv --order-by at").column("error_code") == ["", "malformed_row"]
