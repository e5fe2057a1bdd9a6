"""Odd files get the clean result or a message, and what a message advises works."""

import json
import re
import struct
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import pipeline
from pipeline.engine.spill import Spool, spill_notices
from tests.support.commands import ROOT, read_rows

HISTORY = "wordz levels --accumulate --order-by at"


def test_spaces_under_an_empty_header_are_nothing(cli):
    outcome = cli.on("word,,\ncat, ,\ndog,,\t\n" + "qi,,\n" * 3000 + "za,,x\n")
    assert outcome.column("score")[:2] == ["5", "5"]
    assert (
        "header has 3 cells, 1 of them named, and this row has 3"
        in outcome.rows[-1]["error_message"]
    )


def test_a_required_column_is_not_offered_to_be_turned_off(cli):
    said = cli.on("total,exp\n5,900", "wordz levels", code=2).err
    assert re.findall('--column "(.*?)"', said)[0] == "total_points=HEADER"
    assert '"total_points="' not in said


def test_moves_say_when_there_is_nothing_to_compare(cli):
    assert (
        "no recorded score"
        in cli.on("player,move\nAl,8G CAT", "moves --fail-on-mismatch", code=2).err
    )
    cli.on("player,move,pts\nAl,8G CAT,9", "moves --fail-on-mismatch", code=1)


@pytest.mark.parametrize(
    "indent", [pytest.param(None, id="one line"), pytest.param(1, id="indented")]
)
def test_the_one_list_of_a_json_object_is_the_table(cli, indent):
    wrapped = {"count": 2, "tags": ["x"], "plays": [{"word": "cat"}, {"word": "qi"}]}
    assert cli.on(json.dumps(wrapped, indent=indent), name="in.json").column("score") == ["5", "11"]
    cli.on(json.dumps(wrapped | {"more": [{"word": "za"}]}, indent=indent), name="in.json", code=2)


def test_the_paths_inside_an_object_are_offered(cli):
    row = json.dumps({"player": "a", "points": 400, "at": {"$date": "2026-12-01T10:00:00Z"}})
    said = cli.on(row, "wordz levels --column time=at", name="in.jsonl").err
    assert "--column 'time=at.$date'" in said
    assert "is no time" not in cli("wordz levels in.jsonl --column 'time=at.$date'").err


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        pytest.param("1.7672256e9", "1767225599", id="seconds with an exponent"),
        pytest.param(
            "2026-01-01 10:00:00.5 +0000 UTC",
            "2026-01-01 10:30:00 +0100 CET",
            id="an offset and a zone's name",
        ),
    ],
)
def test_orders_as_programs_print_them(cli, later, earlier):
    text = f"""\
player,points,at
a,1,{later}
a,10,{earlier}"""
    outcome = cli.on(text, HISTORY)
    assert outcome.column("total_points") == ["11", "10"]


def test_hidden_rows_count_with_a_notice(cli):
    book = openpyxl.Workbook()
    for cell in ("word", "cat", "qi"):
        book.active.append([cell])
    book.active.row_dimensions[2].hidden = True
    book.save("in.xlsx")
    outcome = cli("scrabble in.xlsx")
    assert (outcome.column("score"), "hidden rows" in outcome.err) == (["5", "11"], True)


def test_a_far_cell_is_refused_before_the_sheet_is_filled(cli):
    far = (
        '<table:table-row table:number-rows-repeated="1000000"/><table:table-row>'
        '<table:table-cell table:number-columns-repeated="16000"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    with (
        zipfile.ZipFile(ROOT / "tests/fixtures/merged.ods") as old,
        zipfile.ZipFile("in.ods", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"</table:table>", f"{far}</table:table>".encode())
            )
    stored = (ROOT / "tests/fixtures/merged.xls").read_bytes()
    place = stored.index(b"\xfd\x00\x0a\x00") + 4
    Path("in.xls").write_bytes(
        stored[:place] + struct.pack("<HH", 65000, 60000) + stored[place + 4 :]
    )
    for name in ("in.ods", "in.xls"):
        assert "more than the limit" in cli.refusal(f"scrabble {name}")


def test_a_new_key_on_every_line_is_refused(cli):
    lines = "".join(f'{{"word": "qi", "k{row}": 1}}\n' for row in range(16_000))
    assert "the limit is 4,000" in cli.on(lines, name="in.jsonl", code=2).err


@pytest.mark.parametrize("start", [pytest.param("\t", id="tab"), pytest.param("\r", id="return")])
def test_a_formula_after_a_tab_or_a_return_is_guarded(cli, start):
    cli.on(f'player,word\n"{start}=1+1",qi', "scrabble -o out.csv")
    assert read_rows("out.csv")[0]["player"] == f"'{start}=1+1"


@pytest.mark.parametrize(
    "option",
    [
        pytest.param("--errors out/e.parquet", id="a table in the folder"),
        pytest.param("--report ./out/deep/r.json", id="a report further down"),
    ],
)
def test_no_other_output_goes_into_a_results_folder(cli, option):
    assert (
        "inside the results folder" in cli.on("word\nqi", f"scrabble -o out/ {option}", code=2).err
    )
    assert not Path("out").exists()


def test_resume_is_advised_only_to_a_job_that_takes_it(cli):
    text, command = "player,points\na,1", "wordz levels --accumulate -o out/"
    cli.on(text, command)
    assert "--resume" not in cli.on(text, command, code=2).err


def test_a_spill_says_where_it_went(monkeypatch):
    monkeypatch.setenv("TMPDIR", "/no/such/folder")
    Spool(0).add("rows", 1)
    (notice,) = spill_notices()
    assert re.fullmatch(
        r'TMPDIR "/no/such/folder" is no folder, so rows were spilled to /.+', notice
    )


@pytest.mark.parametrize("word", ["a --trim b", "--decimal", "x --column word=w"])
def test_the_api_quotes_text_that_looks_like_an_option_as_it_is(word):
    (message,) = pipeline.score_scrabble(pd.DataFrame({"word": [word]}))["error_message"]
    assert f'"{word}"' in message


def test_the_api_takes_arrow_and_speaks_of_its_own_arguments():
    assert pipeline.score_scrabble(pa.table({"word": ["quiz"]}))["score"].tolist() == [22]
    with pytest.raises(pipeline.ScorepipeError, match='pass language="fr" or language="en"'):
        pipeline.score_wordz_words(pd.DataFrame({"word": ["kiwi"]}))
    with pytest.raises(pipeline.ScorepipeError, match=r'columns=\{"word": "HEADER"\}'):
        pipeline.score_scrabble(pd.DataFrame({"x": ["qi"]}))
    (message,) = pipeline.score_wordz_levels(pd.DataFrame({"total_points": ["2.500"]}))[
        "error_message"
    ]
    assert "`decimal`" in message
    nested = pd.DataFrame({"play": [{"word": "qi"}, None]})
    assert pipeline.score_scrabble(nested, columns={"word": "play.word"})["score"][0] == 11
