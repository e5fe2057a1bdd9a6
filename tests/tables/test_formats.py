"""Parquet, JSON Lines, xlsx, and several files as one."""

import datetime
import json
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import read_rows, write_csv

INTEGERS = st.integers(-(2**63), 2**63 - 1)
TEXT = st.text(max_size=4)
LEAVES = [
    (pa.int64(), INTEGERS),
    (pa.uint64(), st.integers(0, 2**64 - 1)),
    (pa.int8(), st.integers(-128, 127)),
    (pa.float32(), st.floats(width=32, allow_nan=False)),
    (pa.bool_(), st.booleans()),
    (pa.string(), TEXT),
    (pa.large_string(), TEXT),
    (pa.string_view(), TEXT),
    (pa.binary(), st.binary(max_size=4)),
    (pa.dictionary(pa.int32(), pa.string()), TEXT),
    (pa.decimal128(30, 4), INTEGERS.map(lambda n: Decimal(n).scaleb(-4))),
    (pa.timestamp("us", "Europe/Paris"), st.integers(0, 2**50)),
    (pa.date32(), st.dates()),
    (pa.duration("ms"), st.integers(0, 10**9)),
    (pa.null(), st.none()),
    (pa.list_(pa.string_view()), st.lists(TEXT, max_size=2)),
    (pa.list_(pa.int64()), st.lists(INTEGERS, max_size=2)),
    (
        pa.struct([("a", pa.string()), ("b", pa.list_(pa.bool_()))]),
        st.fixed_dictionaries({"a": TEXT, "b": st.lists(st.booleans(), max_size=2)}),
    ),
    (pa.map_(pa.string(), pa.int64()), st.dictionaries(TEXT, INTEGERS, max_size=2)),
]


@st.composite
def tables(draw):
    size = draw(st.integers(0, 6))
    chosen = draw(st.lists(st.sampled_from(LEAVES), min_size=2, max_size=5))
    columns = [
        pa.array(draw(st.lists(values | st.none(), min_size=size, max_size=size)), kind)
        for kind, values in chosen
    ]
    names = draw(
        st.permutations(
            ["word", "letter_multipliers", "word_multiplier", "player", "other"][: len(columns)]
        )
    )
    return pa.table(columns, names=names)


@pytest.mark.slow
@given(
    table=tables(),
    batch_rows=st.sampled_from([2, 1000]),
    other=st.sampled_from(["csv", "jsonl", "xlsx"]),
)
def test_any_arrow_table_comes_through_parquet(cli, table, batch_rows, other):
    pq.write_table(table, "in.parquet")
    cli(f"scrabble in.parquet -o out.parquet --errors errors.{other} -q --batch-rows {batch_rows}")
    before, after = (
        pq.read_table("in.parquet"),
        pq.read_table("out.parquet").select(table.column_names),
    )
    assert after.schema.types == before.schema.types
    assert after.to_pylist() == before.to_pylist()


def test_repetitive_text_keeps_its_type_across_files(cli):
    table = pa.table({"player": ["b", None, "a"] * 20_000, "word": ["cat", "ı", None] * 20_000})
    pq.write_table(table.append_column("file", [[1] * len(table)]), "1.parquet")
    pq.write_table(table, "2.parquet", use_dictionary=False)
    for order in ("1.parquet 2.parquet", "2.parquet 1.parquet"):
        report = cli.report(f"scrabble {order} -o out.parquet")
        assert pq.read_table("out.parquet").select([0, 1]).equals(pa.concat_tables([table, table]))
        assert [(row["player"], row["total"]) for row in report["groups"]] == [
            ("b", 200_000),
            ("", 0),
            ("a", 0),
        ]


def test_a_pandas_index_survives(cli):
    pd.DataFrame({"word": ["cat", "qi"]}, pd.Index(["x", "y"], name="key")).to_parquet("in.parquet")
    cli("scrabble in.parquet -o out.parquet")
    assert pd.read_parquet("out.parquet").score.to_dict() == {"x": 5, "y": 11}


def test_invalid_text_in_parquet_refuses_one_row(cli):
    pq.write_table(pa.table({"word": pa.array([b"cat", b"\xff"]).view(pa.string())}), "in.parquet")
    assert cli("scrabble in.parquet").column("error_code") == ["", "invalid_encoding"]


def test_folders_globs_and_differing_columns(cli):
    for day in ("2", "10"):
        Path(f"logs/day={day}").mkdir(parents=True)
    pq.write_table(
        pa.table({"word": ["qi"], "id": [2**60 + 1], "word_multiplier": [2]}),
        "logs/day=2/a.parquet",
    )
    write_csv("logs/day=10/b.csv", [["ID", "Word"], ["007", "za"]])
    Path("logs/notes.pdf").touch()
    for inputs in ("logs", "'logs/*/*'", "logs logs/day=2/a.parquet"):
        rows = cli(f"scrabble {inputs} --with-source").rows
        assert [
            [row[name] for name in ("day", "id", "score", "source_file", "source_line")]
            for row in rows
        ] == [
            ["2", str(2**60 + 1), "22", "logs/day=2/a.parquet", "1"],
            ["10", "007", "11", "logs/day=10/b.csv", "2"],
        ]
    twice = cli("scrabble logs/day=10/b.csv logs/day=10/b.csv")
    assert (len(twice.rows), "was read once" in twice.err) == (1, True)
    assert "notes.pdf" in cli("scrabble logs").err
    assert "No file matches" in cli.refusal("scrabble 'logs/*.tsv'")


def test_json_lines_keep_every_value(cli):
    lines = [
        '{"total_points": 999999999999999999, "x": 1}',
        "",
        '{"total_points": 1.5, "x": {"a": [1.10, "é"]}}',
        "{oops",
        '{"total_points": true, "late": 123456789012345678901234567890}',
    ]
    cli.on(
        "\n".join(lines), "wordz levels -o out.jsonl --errors e.csv --batch-rows 1", name="in.jsonl"
    )
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [row["total_points"] for row in rows] == [10**18 - 1, 1.5, None, True]
    assert [row["points_to_next"] or row["error_code"] for row in rows] == [
        1,
        "not_an_integer",
        "malformed_row",
        "boolean_value",
    ]
    assert (rows[1]["x"], rows[2]["unparsed_line"], rows[3]["late"]) == (
        {"a": [1.1, "é"]},
        "{oops",
        123456789012345678901234567890,
    )
    assert [row["line"] for row in read_rows("e.csv")] == ["3", "4", "5"]


def test_json_oddities(cli):
    outcome = cli.on(
        '{"word": "qi", "letter_multipliers": {"0": 2, "0": 3}, "on": "2026-03-01"}\n',
        name="in.jsonl",
    )
    assert (outcome.column("error_code"), outcome.column("on")) == (
        ["duplicate_position"],
        ["2026-03-01"],
    )
    assert "limit of 64" in cli.on('{"word":' + "[" * 100_000, name="in.jsonl", code=2).err


def save_book(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("in.xlsx")


def test_sheets(cli):
    save_book(notes=[["hello"]], one=[["word"], ["qi"]], two=[["word"], ["cat"]])
    assert "--sheet" in cli.refusal("scrabble in.xlsx")
    assert cli("scrabble in.xlsx --sheet two").column("score") == ["5"]
    assert '"notes", "one", "two"' in cli.refusal("scrabble in.xlsx --sheet three")


def test_cells_that_a_spreadsheet_changed(cli):
    rows = [
        [True, None, 2.0],
        ["QUIZ", datetime.time(0, 2), None],
        ["QI", None, "#REF!"],
        ["QI", None, "=1+1"],
    ]
    save_book(plays=[["word", "letter_multipliers", "word_multiplier"], *rows])
    assert [row["score"] or row["error_code"] for row in cli("scrabble in.xlsx").rows] == [
        "8",
        "32",
        *["invalid_word_multiplier"] * 2,
    ]
    save_book(totals=[["total_points"], [400], [123456789012345678]])
    assert cli("wordz levels in.xlsx").column("level") == ["2", ""]


def test_workbook_limits(cli):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "word", "far"
    book.save("in.xlsx")
    assert "limit of 20,000,000 cells" in cli.refusal("scrabble in.xlsx")
    with (
        zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/workbook.xml", "w") as member,
    ):
        for _ in range(513):
            member.write(bytes(1 << 20))
    assert "limit of 512 MiB" in cli.refusal("scrabble bomb.xlsx")


def test_xlsx_output(cli):
    notes = ["=1+1", "http://example.com", "<r><t>x</t></r>", "007"]
    pq.write_table(pa.table({"note": notes, "total_points": [10**18 - 1, -1, 0, 0]}), "in.parquet")
    cli("wordz levels in.parquet -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert sheet.freeze_panes == "A2"
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"][1:]] == [
        (note, "s", None) for note in notes
    ]
    assert sheet["B2"].value == str(10**18 - 1)
    assert [cell.fill.fill_type for cell in sheet["A"][1:3]] == [None, "solid"]


def test_too_many_rows_for_a_sheet(cli):
    Path("out.xlsx").write_text("old")
    assert (
        "1,048,575 rows"
        in cli.on("number\n" + "6\n" * 1_048_576, "catan tokens -o out.xlsx", code=2).err
    )
    assert Path("out.xlsx").read_text() == "old"
