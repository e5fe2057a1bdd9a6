"""Files as people type them in Arabic and Persian give the results of their ASCII twins."""

import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from tests.support.commands import read_rows, write_csv

ARABIC = str.maketrans("0123456789,;%", "٠١٢٣٤٥٦٧٨٩،؛٪")
PERSIAN = str.maketrans("0123456789,;%", "۰۱۲۳۴۵۶۷۸۹،؛٪")
MARK = "\u200f"
WAYS = {
    "Arabic": lambda cell: cell.translate(ARABIC),
    "Persian, with marks": lambda cell: f"{MARK}{cell.translate(PERSIAN)}\u200e",
}
# A command, its table with cells between bars, the columns that hold names or words, a result, and
# that result's right values.
JOBS = {
    "plays": (
        "scrabble --rules tournament",
        """word|letter_multipliers|word_multiplier|blanks|bingo|adjustment|recorded_score
        QUIZ|0:2;3:3|3||0||156
        QUIZ|0:2,3:3|x2|0,1||-4|60
        RETAINS|[[0,2]]|×2|1;2|1||62""",
        "score_delta",
        ["0", "-2", "0"],
    ),
    "moves": (
        "moves",
        """game|turn|player|position|move|blanks|recorded_score
        1|2|Otter|8G|...S||3
        1|1|Wren|8G|CAT|0,1|2""",
        "score",
        ["2", "2"],
    ),
    "sessions": (
        "wordz levels --accumulate --order-by at",
        """player|points|at
        Wren|1,000|2026-01-10 09:30:00
        Wren|60|2026-01-09""",
        "total_points",
        ["1060", "60"],
    ),
    "rounds": (
        "wordz rounds",
        """mode|required_total|required_found|extra_found
        circle|5|5|10""",
        "mastery_bonus",
        ["166"],
    ),
    "corners": ("catan corners", "numbers\n6-9-4\n8,10;3", "pips", ["12", "10"]),
}
SHEET = """\
القسم,الجولة,اللاعب,نقاط اللاعب,الخصم,نقاط الخصم
أ,١,نور,٤٥٤,بدر,٣٣٨
أ,١,ريم,٥٠,راحة,٠
أ,٢,ريم,٤٠٠,نور\u200f,٣٩٠
أ,٢\u200f,بدر,٥٠,\u200fراحة,٠
"""


def retyped(text, way):
    """The table's rows, with every header and every cell but words and names typed that way."""
    header, *rows = (line.strip().split("|") for line in text.splitlines())
    are_words = [name in ("word", "move", "player") for name in header]
    return [
        list(map(way, header)),
        *(
            [cell if is_word else way(cell) for cell, is_word in zip(row, are_words, strict=True)]
            for row in rows
        ),
    ]


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize(("command", "text", "result", "expected"), JOBS.values(), ids=JOBS)
def test_other_digits_work_wherever_a_digit_does(cli, way, command, text, result, expected):
    header, *rows = retyped(text, way)
    write_csv("in.csv", [header, *rows])
    columns = [pa.array(cells).dictionary_encode() for cells in zip(*rows, strict=True)]
    pq.write_table(pa.table(columns, names=header), "in.parquet")
    for name in ("in.csv", "in.parquet"):
        outcome = cli(f"{command} {name}")
        assert outcome.column(result) == expected
        assert outcome.column(header[0]) == [row[0] for row in rows]


def test_the_api_and_explain_read_them_too(cli):
    frame = pd.DataFrame({"الكلمة": ["QUIZ"], "مضاعف الحرف": ["٠:٢؛٣:٣"], "مضاعف الكلمة": ["٣"]})
    assert pipeline.score_scrabble(frame)["score"].tolist() == [156]
    explained = cli("explain scrabble QUIZ --letter-multipliers ٠:٢؛٣:٣ --word-multiplier ٣ --json")
    assert json.loads(explained.out)["score"] == 156


def test_a_move_may_hold_its_position(cli):
    assert cli.on("player,move\nWren,٨G CAT\nOtter,-٣\n", "moves").column("score") == ["10", "0"]


@pytest.mark.parametrize(
    ("command", "text", "result", "expected"),
    [
        pytest.param("wordz levels", "مجموع النقاط التراكمي\n٢٥٠٠", "level", ["5"], id="a total"),
        pytest.param(
            "wordz words",
            "الكلمة,اللغة\ntaxi,الفرنسية\ntaxi,الإنجليزية",
            "points",
            ["52", "44"],
            id="languages",
        ),
        pytest.param(
            "wordz rounds",
            "mode,required_total,required_found,extra_found\nالدائرة,5,5,1\nالشبكة,5,5,5",
            "mastery_bonus",
            ["416", "250"],
            id="modes",
        ),
        pytest.param(
            "results",
            "الخصم,النقاط,اللاعب,النقاط\nبدر,٣٣٨,نور,٤٥٤",
            "spread",
            ["116"],
            id="the score twice",
        ),
    ],
)
def test_the_rules_own_words(cli, command, text, result, expected):
    outcome = cli.on(text, f"{command} -q")
    assert (outcome.column(result), outcome.err) == (expected, "")


def test_a_sheet_with_a_division_and_byes(cli):
    expected = [("أ", "ريم", 2, 60), ("أ", "نور", 1, 106), ("أ", "بدر", 1, -66)]
    cli.on(SHEET, "results --standings s.parquet --fail-on-doubt")
    from_api = pipeline.standings(pipeline.score_results(pd.read_csv("in.csv", dtype=str)))
    for rows in (read_rows("s.parquet"), from_api.to_dict("records")):
        found = [(row["division"], row["player"], row["wins"], row["spread"]) for row in rows]
        assert found == expected


def test_options_take_them(cli):
    cli.on(SHEET, "results --standings s.csv --spread-cap ١٠٠،٥ --max-errors ٠٪ --min-games ١")
    cli("results in.csv --threads=۱")
    assert [row["spread"] for row in read_rows("s.csv") if row["player"] == "نور"] == ["95"]
    cli.on("word\nqi\n1\n2\n", "scrabble --max-errors ١", code=1)
    cli("scrabble in.csv --max-errors ۲")


def test_dates_order_a_season_in_a_column_a_tab_or_a_files_name(cli):
    header = ["round", "player", "score1", "opponent", "score2"]
    nights = {
        "٠٢-٠٢-٢٠٢٦": [1, "Wren", 300, "Otter", 400],
        "٢٦-٠١-٢٠٢٦": [1, "Wren", 9, "Otter", 8],
    }
    write_csv("in.csv", [["التاريخ", *header], *([day, *game] for day, game in nights.items())])
    book = openpyxl.Workbook()
    Path("nights").mkdir()
    for day, game in nights.items():
        write_csv(f"nights/{day}.csv", [header, game])
        tab = book.create_sheet(day)
        tab.append(header)
        tab.append(game)
    book.save("in.xlsx")
    for name in ("in.csv", "in.xlsx", "nights"):
        cli(f"results {name} --page page.md")
        headings = re.findall("^## .*", Path("page.md").read_text(encoding="utf-8"), re.M)
        days = [int(found[0]) for own in headings if (found := re.search(r"\b\d\d\b", own))]
        assert days == [2, 26], "the latest night comes first"


@pytest.mark.parametrize(
    ("command", "text"),
    [
        pytest.param("scrabble", f"word\nCA{MARK}T", id="a play"),
        pytest.param("wordz words --language fr", f"word\nCAT{MARK}", id="a Wordz word"),
        pytest.param("moves", f"player,position,move\nWren,8G,{MARK}CAT", id="a move"),
    ],
)
def test_a_mark_in_a_word_is_refused_and_shown(cli, command, text):
    (row,) = cli.on(text, command).rows
    assert row["score" if "score" in row else "points"] == ""
    assert "\\u200f" in row["error_message"]
    assert MARK not in row["error_message"]


def test_a_round_keeps_its_name_and_is_numbered(cli):
    sheet = (
        "round,player,opponent,score1,score2\nالجولة ١,نور,بدر,400,300\nالجولة ١,نور,ريم,390,310"
    )
    assert cli.on(sheet, "results --games g.csv").column("error_code")[1] == "double_booked"
    assert {row["round"] for row in read_rows("g.csv")} == {"الجولة ١"}


@pytest.mark.parametrize("tab", ["الجولة {}", "الأسبوع {}"])
def test_a_tab_of_a_round_or_a_week_is_no_division(cli, tab):
    book = openpyxl.Workbook()
    for number in "١٢":
        sheet = book.create_sheet(tab.format(number))
        sheet.append(["الـلاعب", "النقاط", "الخصم", "النقاط"])
        sheet.append(["نور", f"٤٠{number}", "بدر", "٣٠٠"])
    book.save("in.xlsx")
    cli("results in.xlsx --standings s.csv")
    assert [(row["player"], row["spread"]) for row in read_rows("s.csv")] == [
        ("نور", "203"),
        ("بدر", "-203"),
    ]


def test_a_directors_side_files(cli):
    write_csv("byes.csv", [["اللاعب", "النتيجة", "الفارق"], ["بدر", "فوز", "٧٥"]])
    write_csv("names.csv", [["الاسم", "اللاعب"], ["نور", "نورة"]])
    write_csv("rulings.csv", [["الجوله", "اللاعب", "الفائز", "الفارق"], ["١", "بدر", "بدر", "٣٠"]])
    sheet = "الجولة,اللاعب,النقاط,الخصم,النقاط\n١,نور,٤٠٠,بدر,٣٠٠\n"
    cli.on(
        sheet, "results --byes byes.csv --names names.csv --rulings rulings.csv --standings s.csv"
    )
    found = [(row["player"], row["spread"]) for row in read_rows("s.csv")]
    assert found == [("بدر", "105"), ("نورة", "-30")]


def test_a_baseline_that_has_cells_as_they_were_typed(cli):
    entry = {"word": "qi", "word_multiplier": "٣", "verdict": "wrong_value", "actual_score": "11"}
    saved = {"format_version": 1, "job": "scrabble", "differences": [entry]}
    Path("base.json").write_text(json.dumps(saved))
    command = "verify scrabble --actual score=theirs --baseline base.json"
    cli.on("word,word_multiplier,theirs\nqi,٣,11\n", command)
    cli.on("word,word_multiplier,theirs\nqi,٢,11\n", command, code=1)


def test_a_name_keeps_its_own_digits_and_commas(cli):
    sheet = "division,player,opponent,score1,score2\nالقسم ١,نور، ٢,بدر,2,1\n"
    cli.on(sheet, "results --standings s.csv")
    first = read_rows("s.csv")[0]
    assert (first["division"], first["player"]) == ("القسم ١", "نور، ٢")


@pytest.mark.parametrize("padded", ["Otter ", "\xa0Otter", f"Otter{MARK}"], ids=ascii)
def test_padding_makes_no_second_player_of_a_tournament(cli, padded):
    moves = [["Wren", "8G CAT"], [padded, "8G ...S"], ["Wren", "G8 .OD"], ["Otter", "J8 .O"]]
    write_csv("moves.csv", [["player", "move"], *moves])
    plays = ([1, player, "qi"] for player, _ in moves)
    write_csv("plays.csv", [["game", "player", "word"], *plays])
    Path("byes.csv").write_text(f"player,result,spread\n{padded},win,50\n", encoding="utf-8")
    for command in ("moves moves.csv", "scrabble plays.csv"):
        cli(f"{command} --byes byes.csv --standings s.csv")
        assert sorted(row["player"] for row in read_rows("s.csv")) == ["Otter", "Wren"]
    ranked = pipeline.standings(pipeline.score_moves(pd.read_csv("moves.csv")))
    assert sorted(ranked["player"]) == ["Otter", "Wren"]
