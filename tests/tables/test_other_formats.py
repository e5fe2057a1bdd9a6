"""JSON arrays, workbooks as programs save them, and files that are no table."""

import datetime
import gzip
import json
import sqlite3
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from tests.support.commands import ROOT

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize("rows", [0, 1, 50])
def test_json_arrays_in_and_out(cli, rows):
    given = [{"word": "QI", "id": 2**63 + row, "note": "a\n],["} for row in range(rows)]
    Path("in.json").write_text(json.dumps(given, indent=2))
    cli("scrabble in.json -o out.json --batch-rows 4")
    cli("scrabble out.json -o again.json.gz --batch-rows 4")
    for found in (
        Path("out.json").read_bytes(),
        gzip.decompress(Path("again.json.gz").read_bytes()),
    ):
        expected = [{**row, "score": 11} for row in given]
        assert [{key: row[key] for key in expected[0]} for row in json.loads(found)] == expected


def test_broken_json(cli):
    assert cli.on('[{"word":"QI"}, 5]', name="in.json").column("error_code") == [
        "",
        "malformed_row",
    ]
    assert "line 2" in cli.on('[{"word":"QI"}\n{"word":"ZA"}]', name="in.json", code=2).err
    assert "is broken" in cli.on('{"rows": [\n{"word":"QI"}\n', name="in.json", code=2).err


@pytest.mark.parametrize("name", ["merged.xls", "merged.ods"])
def test_other_workbooks_with_a_merged_cell(cli, name):
    assert cli("scrabble", FIXTURES / name).column("score") == ["15", "15", "11"]


def test_a_hidden_row_in_an_xls_file_stops_the_run(cli):
    stored = bytearray((FIXTURES / "merged.xls").read_bytes())
    flags_of_last_row = stored.rindex(b"\x08\x02\x10\x00") + 16
    stored[flags_of_last_row] |= 0x20
    assert "has hidden rows" in cli.on(bytes(stored), name="in.xls", code=2).err


def test_formulas_merged_cells_and_hidden_sheets(cli):
    with xlsxwriter.Workbook("in.xlsx") as book:
        old, sheet = book.add_worksheet("old"), book.add_worksheet("new")
        old.write_column("A1", ["word", "ZA"])
        sheet.activate()
        old.hide()
        sheet.merge_range("A1:B1", "Club night")
        sheet.write_column("A2", ["word", "CAT", "DOG", "QI", "QI"])
        sheet.write("B2", "word_multiplier")
        sheet.merge_range("B3:B4", 3)
        sheet.write_formula("B5", "=1+1")
        sheet.write_formula("B6", "=1+1", None, 2)
        sheet.write_column("A7", ["QI", "QI"])
        sheet.write_array_formula("B7:B8", "{=B3:B4}")
    assert '"old" is hidden' in cli.refusal("scrabble in.xlsx")
    outcome = cli("scrabble in.xlsx --sheet new")
    assert outcome.column("word_multiplier")[-2:] == ["'=B3:B4"] * 2
    assert outcome.column("score") == ["15", "15", "", "22", "", ""]
    assert "=1+1" in outcome.rows[2]["error_message"]


def test_dates_stay_dates(cli):
    days = [datetime.datetime(2026, 3, 1), datetime.datetime(2026, 3, 2, 19, 30)]
    book = openpyxl.Workbook()
    given = [
        ["word", "day", "at"],
        ["QI", days[0].date(), days[0]],
        ["?", None, days[1]],
    ]
    for row in given:
        book.active.append(row)
    book.save("in.xlsx")
    cli("scrabble in.xlsx -o out.xlsx")
    rows = list(openpyxl.load_workbook("out.xlsx").active.values)
    assert [row[1:3] for row in rows[1:]] == [(days[0], days[0]), (None, days[1])]


@pytest.mark.parametrize(
    ("content", "what"),
    [
        pytest.param(b"<html><table><tr><td>word", "a web page", id="a web page"),
        pytest.param(b"PARE\x15\x04\x00\x00" * 9, "encrypted Parquet", id="encrypted Parquet"),
        pytest.param(b'"player,word"\n"Al,QI"\n', "one quoted cell", id="whole lines in quotes"),
        pytest.param(b"\x89PNG\x00\x01\x02\r\n", "binary data", id="a picture"),
        pytest.param(gzip.compress(b"%PDF-1.7", mtime=0), "a PDF", id="a compressed PDF"),
        pytest.param(b"\xd0\xcf\x11\xe0" + bytes(600), "locked workbook", id="a locked workbook"),
    ],
)
def test_what_cannot_be_read_is_named(cli, content, what):
    said = cli.on(content, name="in.xls", code=2).err
    assert what in said
    assert "Its columns" not in said


def test_a_database_is_named(cli):
    sqlite3.connect("in.db").executescript("create table plays (word)").connection.close()
    assert "an SQLite database" in cli.refusal("scrabble in.db")
