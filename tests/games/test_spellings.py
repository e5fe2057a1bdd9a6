"""Numbers and multipliers as people and programs write them."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.commands import read_rows, write_csv

LEVEL_5 = [
    "2500",
    " 2500 ",
    "+2500",
    "02500",
    "2500.0",
    "2 500",
    "2\u00a0500",
    "2\u202f500",
    "2'500",
    "2,500",
    "٢٥٠٠",
    "２５００",
]
REFUSED = {
    "": "missing_value",
    "TRUE": "boolean_value",
    "0x10": "not_a_number",
    "inf": "not_a_number",
    "1e3": "not_a_number",
    "25 00": "not_a_number",
    "1.23457E+11": "not_a_number",
    "2.500": "ambiguous_number",
    "6.5": "not_an_integer",
    "-1": "out_of_range",
    "1000000000000000001": "out_of_range",
    "9" * 40: "out_of_range",
}


def totals(cli, cells, options="", **dialect):
    write_csv("in.csv", [["id", "total_points"], *enumerate(cells)], **dialect)
    rows = cli(f"wordz levels in.csv {options}").rows
    return [
        row["error_code"] or int(row["next_level_at"]) - int(row["points_to_next"]) for row in rows
    ]


def test_whole_numbers(cli):
    assert (
        totals(cli, [*LEVEL_5, "1,234,567", "1.234.567"]) == [2500] * len(LEVEL_5) + [1234567] * 2
    )
    assert totals(cli, REFUSED) == list(REFUSED.values())
    assert (
        "spreadsheet"
        in cli.on("total_points\n1.23457E+11\n", "wordz levels").rows[0]["error_message"]
    )


@pytest.mark.parametrize(
    ("delimiter", "options", "expected"),
    [
        (",", "", [2000, "ambiguous_number"]),
        (";", "", ["ambiguous_number", 2000]),
        (",", "--decimal ,", [2, 2000]),
        (";", "--decimal .", [2000, 2]),
    ],
)
def test_one_mark_before_three_digits(cli, delimiter, options, expected):
    assert totals(cli, ["2,000", "2.000"], options, delimiter=delimiter) == expected


def typed(cli, command, **columns):
    pq.write_table(pa.table(columns), "in.parquet")
    cli(f"{command} in.parquet -o out.parquet")
    return read_rows("out.parquet")


@pytest.mark.parametrize(
    "kind", [pa.int64(), pa.uint64(), pa.decimal128(22, 2), pa.string()], ids=str
)
def test_no_whole_number_passes_through_a_float(cli, kind):
    rows = typed(cli, "wordz levels", total_points=pa.array([10**18 - 1, None]).cast(kind))
    assert [(row["level"], row["points_to_next"]) for row in rows] == [(10**8 - 1, 1), (None, None)]


def test_inexact_floats_are_refused(cli):
    rows = typed(cli, "wordz levels", total_points=[400.0, 2.0**53, float("nan"), float("inf")])
    assert [row["level"] or row["error_code"] for row in rows] == [
        2,
        "out_of_range",
        "not_a_number",
        "not_a_number",
    ]


@pytest.mark.parametrize(
    ("column", "codes"),
    [
        (
            pa.array(["true", "", "6.5", "7", "13"]),
            ["boolean_value", "missing_value", "not_an_integer", "robber", "illegal_token"],
        ),
        (pa.array([True, None]), ["boolean_value", "missing_value"]),
        (pa.array([6.5, 7.0, 6.0]), ["not_an_integer", "robber", None]),
        (pa.array([13, None, 7], pa.int8()), ["illegal_token", "missing_value", "robber"]),
        (pa.array([Decimal("6.500"), Decimal("6.000")]), ["not_an_integer", None]),
        (pa.array([2**64 - 1], pa.uint64()), ["illegal_token"]),
        (pa.array([datetime.date(1970, 1, 7)]), ["not_a_number"]),
        (pa.nulls(1), ["missing_value"]),
    ],
)
def test_tokens_in_typed_columns(cli, column, codes):
    rows = typed(cli, "catan tokens", number=column)
    assert [row["error_code"] for row in rows] == codes
    assert all("robber" in row["error_message"] for row in rows if row["error_code"] == "robber")


def quiz(cli, specs, factors=None, options=""):
    write_csv(
        "in.csv",
        [
            ["word", "letter_multipliers", "word_multiplier"],
            *zip(["QUIZ"] * len(specs), specs, factors or [""] * len(specs), strict=True),
        ],
    )
    return [
        row["error_code"] or int(row["score"]) for row in cli(f"scrabble in.csv {options}").rows
    ]


def test_letter_multipliers(cli):
    specs = [
        "0:2;3:3",
        "0:2,3:3",
        "0:2|3:3",
        "0:2 3:3",
        "0=2;3=3",
        "0:DL;3:tl",
        " 3:3; 0:2; ",
        "[[0,2],[3,3]]",
        '{"0":2,"3":3}',
    ]
    specs.append('[{"position":0,"multiplier":2},{"multiplier":3,"position":3}]')
    assert quiz(cli, specs) == [52] * len(specs)
    assert quiz(cli, ["[]", "{}", " "]) == [22] * 3
    assert quiz(
        cli, ['{"0":2,"0":2}', "0:DW", "[[0,true]]", "[" * 5000, "0:2.5", "9" * 30 + ":2"]
    ) == [
        "duplicate_position",
        *["invalid_letter_multipliers"] * 3,
        "invalid_letter_factor",
        "position_out_of_range",
    ]
    assert quiz(cli, ["1:2;4:3", "0:2"], options="--position-base 1") == [
        52,
        "position_out_of_range",
    ]


def test_positions_of_any_length(cli):
    specs = ["1:2;33:2;1025:3", "33:2;1:2;33:3", "-10:2", "123456:2", "5:12", "000007:02"]
    write_csv("in.csv", [["word", "letter_multipliers"], *(["A" * 2000, spec] for spec in specs)])
    found = [row["error_code"] or row["letter_bonus"] for row in cli("scrabble in.csv").rows]
    assert found == [
        "4",
        "duplicate_position",
        *["position_out_of_range"] * 2,
        "invalid_letter_factor",
        "1",
    ]


def test_pairs_that_became_times(cli):
    assert quiz(cli, ["0:02", "00:02:00", "12:02:00 AM", "3:03:00 AM"]) == [32, 32, 32, 42]
    assert "turned into times" in cli("scrabble in.csv --quiet").err


@pytest.mark.parametrize(
    "column",
    [
        pa.array([[{"position": 0, "multiplier": 2}], [], None]),
        pa.array([[(0, 2)], [], None], pa.map_(pa.int32(), pa.int32())),
        pa.array([[[0, 2]], [], None]),
        pa.array([datetime.time(0, 2), None, None]),
    ],
)
def test_typed_letter_multipliers(cli, column):
    assert [
        row["score"] for row in typed(cli, "scrabble", word=["QUIZ"] * 3, letter_multipliers=column)
    ] == [
        32,
        22,
        22,
    ]


def test_word_multipliers(cli):
    factors = ["2", "2.0", "x2", "2x", "×2", "DW", "tw", "", "0", "4", "true", "DL"]
    assert (
        quiz(cli, [""] * len(factors), factors)
        == [44] * 6 + [66, 22] + ["invalid_word_multiplier"] * 4
    )
