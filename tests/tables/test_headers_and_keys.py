"""People's own headers, and keys that mean the same."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from tests.support.commands import read_rows

LOG = "player,round,mode,word,kind,required_total,language\n"


@pytest.mark.parametrize(
    "header",
    [
        pytest.param("word,word_mult,letter_mult", id="abbreviations"),
        pytest.param("Mot,Word Premium,Letter Premiums", id="French, and premiums"),
        pytest.param("الكلمة,word_factor,letter_mult", id="Arabic, and a factor"),
    ],
)
def test_other_names_are_read_and_verbose_says_so(cli, header):
    text = f"""\
{header}
QUIZ,3,0:2
JOB,2,
"""
    outcome = cli.on(text, "scrabble -q")
    assert outcome.column("score") == ["96", "24"]
    assert outcome.err == ""
    assert ' as "word_multiplier"' in cli("scrabble in.csv --verbose").err
    assert cli.on(outcome.out, name="again.csv").column("score") == ["96", "24"]
    assert cli("scrabble in.csv --column word_multiplier=").column("score") == ["32", "12"]


def test_another_name_yields_to_the_proper_one_and_to_doubt(cli):
    assert cli.on("word,word_mult,word_multiplier\nA,3,2\n").column("score") == ["2"]
    assert 'could each be "recorded_score"' in cli.on("word,Score,Points\nA,5,6\n", code=2).err


def test_a_score_column_is_a_record_but_ours_is_not(cli):
    first = cli.on("Player Name,Word,Score\nAda,QUIZ,25\n")
    assert first.column("score_delta") == ["-3"]
    assert cli.on(first.out, name="again.csv").column("score_delta") == ["-3"]
    assert cli.report("scrabble in.csv")["groups"][0]["player"] == "Ada"
    assert cli.on(cli.on("word\nQI\n").out, "scrabble -q", name="again.csv").err == ""


@pytest.mark.parametrize(
    ("header", "name"),
    [
        pytest.param("multiplier", "word", id="multiplier may be the word's"),
        pytest.param("DL", "letter", id="DL may be a letter's"),
        pytest.param("triple_letter", "letter", id="triple_letter may be a letter's"),
        pytest.param("premium", "word", id="premium may be the word's"),
        pytest.param("Letter Bonus", "letter", id="Letter Bonus may be a letter's"),
    ],
)
def test_an_unused_column_that_might_count_stops_the_run_if_it_holds_anything(cli, header, name):
    said = cli.on(f"word,{header}\nQI,2\n", code=2).err
    assert f'--column "{name}_multiplier' in said
    without = shlex.split(said.rpartition("pass ")[2].removesuffix(".\n"))
    assert cli(
        "scrabble in.csv",
        *without,
    ).column("score") == ["11"]
    assert cli.on(f"word,{header}\nQI,\n").column("score") == ["11"]


def test_files_that_name_a_column_differently_make_one_column(cli):
    Path("a.csv").write_text("word,word_multiplier\nQI,2\n")
    Path("b.csv").write_text("mot,word_mult\nZA,3\n")
    outcome = cli("scrabble a.csv b.csv")
    assert outcome.column("word") == ["QI", "ZA"]
    assert cli.on(outcome.out).column("score") == ["22", "33"]


def test_adjustments_need_no_word(cli):
    text = """\
game,player,adjustment
g1,Al,410
g1,Bo,388
"""
    assert cli.on(text, "scrabble --rules tournament --tiles t.csv").column("score") == [
        "410",
        "388",
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        pytest.param("1.0", id="decimal point"),
        pytest.param("1 ", id="trailing space"),
        pytest.param("１", id="full-width digit"),
        pytest.param("01", id="leading zero"),
        pytest.param('"1,0"', id="decimal comma"),
    ],
)
def test_one_round_however_it_is_spelt(cli, spelling):
    text = f"""\
player,round,mode,word,kind,required_total,language
Al,1,circle,PLAN,required,2,fr
Al,{spelling},circle,PLAT,required,2,fr
"""
    cli.on(text, "wordz replay --players p.csv")
    assert read_rows("p.csv")[0]["total_points"] == str(24 + 24 + 500)


def test_one_game_and_turn_however_they_are_spelt(cli):
    text = """\
game,player,turn,word
1,Al,1,QI
1.0,Al,１,ZA
1 ,Bo,1,A
"""
    cli.on(text, "scrabble --rules tournament --standings s.csv")
    assert [(row["wins"], row["best_play"]) for row in read_rows("s.csv")] == [
        ("1", "22"),
        ("0", "1"),
    ]


def test_what_a_database_writes_for_nothing(cli):
    text = """\
player,points
\\N,5
Al,NULL
"""
    outcome = cli.on(text, "wordz levels --accumulate", code=1)
    assert outcome.column("error_code") == ["missing_value", "not_a_number"]
    outcome = cli("wordz levels in.csv --accumulate --null NULL --null", "\\N", code=1)
    assert outcome.column("error_code") == ["missing_value"] * 2
    assert outcome.column("points") == ["5", "NULL"]


@pytest.mark.parametrize("kind", [pa.int32(), pa.int64(), pa.uint64()], ids=str)
def test_integer_ids_stay_integers(cli, kind):
    ids = [2**31 - 1 if kind == pa.int32() else 2**62 + 1, 7]
    columns = {"game": [1, 1], "word": ["QI", "A"], "points": [11, 2], "total_points": [9, 5]}
    pq.write_table(pa.table({"player": pa.array(ids, kind), **columns}), "in.parquet")
    for command, key in [
        ("wordz levels --players p.parquet", "players"),
        ("wordz levels --accumulate --players p.parquet", "players"),
        ("scrabble --totals p.parquet", "groups"),
        ("scrabble --standings p.parquet", "standings"),
        ("scrabble --games p.parquet", "best"),
    ]:
        report = cli.report(command, "in.parquet")
        assert [row["player"] for row in read_rows("p.parquet")] == ids
        assert [row["player"] for row in report[key]] == ids
        Path("p.parquet").unlink()
    assert f" {ids[0]} " in cli("scrabble in.parquet --verbose").err


def test_ids_stay_text_beside_an_opening_name():
    log = pd.DataFrame([[7, 1, "other", "a", "extra", 0, "en"]], columns=LOG.strip().split(","))
    opening = pd.DataFrame({"player": ["Al"], "total_points": [5]})
    assert pipeline.score_wordz_replay(log).players.player.tolist() == [7]
    assert pipeline.score_wordz_replay(log, opening=opening).players.player.tolist() == ["Al", "7"]


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_a_row_of_totals_gets_a_notice(cli, batch_rows):
    command = f"wordz levels -q --batch-rows {batch_rows}"
    text = """\
player,total_points
Ada,10000
Bram,400
Total,10400
"""
    assert "line 4: the last row's total_points" in cli.on(text, command).err
    assert cli.on(text + "Cy,1\n", command).err == ""


def test_an_exponent_is_read_when_all_its_digits_are_there(cli):
    cases = {
        "1.5887E+04": "12",
        "1.588700e+04": "12",
        "1.588E+04": "",
        "1.58875E+04": "",
        "1e3": "",
        "1.0000000000000000E+16": "",
    }
    outcome = cli.on("\n".join(["total_points", *cases, ""]), "wordz levels")
    assert outcome.column("level") == list(cases.values())


@pytest.mark.parametrize("corner", ["6/9/2004", "3-Jun", "2004-06-09", "Jun-09", "6/9"])
def test_a_corner_that_became_a_date(cli, corner):
    (row,) = cli.on(f"numbers\n{corner}\n", "catan corners").rows
    assert "a date that a spreadsheet made" in row["error_message"]


def test_a_dotted_column_reaches_inside(cli):
    rows = [{"input": {"word": "QI", "by": {"factor": 3}}}, {"input": {"word": "ZA"}}]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pq.write_table(pa.Table.from_pylist(rows), "in.parquet")
    for name in ("in.jsonl", "in.parquet"):
        command = f"scrabble {name} --column word=input.word --column word_multiplier=input.by"
        assert cli(f"{command}.factor").column("score") == ["33", "11"]
        assert 'no column "input.by.typo"' in cli.refusal(f"{command}.typo")
