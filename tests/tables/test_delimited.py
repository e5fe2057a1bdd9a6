"""Delimited text: every row keeps its place, its text and its line."""

import csv
import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import read_cells, read_rows, write_csv

CELLS = st.text(
    st.sampled_from([*"ab0 ,;\t|\"'\r\n\\=#é🙂\ufeff\x00"]), max_size=6
) | st.sampled_from(["NA", "NULL", "007"])


@given(
    rows=st.lists(
        st.tuples(CELLS, CELLS, CELLS).filter(lambda row: "".join(row).strip()), max_size=12
    ),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\r\n", "\n", "\r"]),
    batch_rows=st.sampled_from([1, 2, 1000]),
)
def test_any_table_comes_through_cell_for_cell(cli, rows, delimiter, quoting, ending, batch_rows):
    # Some versions of the csv module leave a line break unquoted when it is not the dialect's own.
    characters = set("".join(cell for row in rows for cell in row))
    if ending != "\r\n" and characters & {"\r", "\n"}:
        quoting = csv.QUOTE_ALL
    write_csv(
        "in.csv",
        [["a", "word", "c"], *rows],
        delimiter=delimiter,
        quoting=quoting,
        lineterminator=ending,
    )
    cli(f"scrabble in.csv -o out.csv --raw-text -q --encoding utf-8 --batch-rows {batch_rows}")
    assert [tuple(row[:3]) for row in read_cells("out.csv")[1:]] == rows


MESSY = (
    b"A title\n"
    b"id,word,note\n"
    b'1,cat,"two\r\nlines"\n'
    b"\n"
    b"2,dog,x,surplus\n"
    b"3\n"
    b"4,emu\n"
    b'5,fox,"never closed\n'
    b"6,gnu,caf\xc3\xa9 caf\xc3\xa9\n"
    b"7,hen,bad \xff byte\n"
    b'8,owl,5" tall\n'
    b'9,pig,"quoted"\n'
    b'10,yak,"open at the end'
)


@pytest.mark.parametrize("batch_rows", [1, 2, 1000])
def test_bad_rows_keep_their_place_and_line(cli, batch_rows):
    outcome = cli.on(
        MESSY, f"scrabble --encoding utf-8 --errors errors.csv --batch-rows {batch_rows}"
    )
    assert outcome.column("id") == [str(number) for number in range(1, 11)]
    assert outcome.column("score") == ["5", "", "", "5", "", "4", "", "6", "6", ""]
    assert [
        (row["file"], row["line"], row["error_code"], row["note"])
        for row in read_rows("errors.csv")
    ] == [
        ("in.csv", "6", "malformed_row", "x,surplus"),
        ("in.csv", "7", "malformed_row", ""),
        ("in.csv", "9", "malformed_row", '"never closed'),
        ("in.csv", "11", "invalid_encoding", "bad \\xff byte"),
        ("in.csv", "14", "malformed_row", '"open at the end'),
    ]
    assert cli.on(outcome.out, name="again.csv").column("score") == outcome.column("score")


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_one_column(cli, batch_rows):
    content = "cat\n" * 20 + "\n\nNULL\na,b\nNAN\n\n\n"
    expected = ["5"] * 20 + ["missing_word", "missing_word", "4", "invalid_character", "3"]
    for text, options in (("word\n" + content, ""), (content, "--no-header")):
        rows = cli.on(text, f"scrabble {options} --batch-rows {batch_rows}").rows
        assert [row["score"] or row["error_code"] for row in rows] == expected


def test_a_list_without_a_header_is_not_taken_for_titles(cli):
    assert 'no column "word"' in cli.on("cat\ndog\nword\nemu\n", code=2).err


@pytest.mark.parametrize("plain_rows", [0, 60_000])
@pytest.mark.parametrize(
    ("codec", "names"),
    [
        ("cp1252", ["Zoé Noël", "François Lefèvre", "Hélène à Genève", "Anaïs Benoît"]),
        ("cp1250", ["Łukasz Wiśniewski", "Paweł Dąbrowski", "Małgorzata Żak", "Józef Zieliński"]),
        ("cp1251", ["Иван Петров", "Ольга Смирнова", "Сергей Иванов"]),
        ("cp1256", ["محمد عبد الله", "ليلى حسن", "أحمد إبراهيم"]),
        ("cp874", ["สมชาย ใจดี", "สมหญิง รักเรียน", "วิชัย ทองคำ"]),
    ],
)
def test_a_guessed_encoding_is_announced_however_late_it_shows(cli, codec, names, plain_rows):
    text = "player,word\n" + "a,cat\n" * plain_rows + "".join(f"{name},cat\n" for name in names)
    outcome = cli.on(text.encode(codec), "scrabble -q --batch-rows 4000")
    assert outcome.column("player")[-len(names) :] == names
    assert "is not UTF-8" in outcome.err


def test_names_that_are_utf8_by_chance_do_not_settle_the_encoding(cli):
    names = ["郑爽", "毛宁", "周杰", "叶萍"]
    rows = "".join(f"{name},cat\n" for name in names)
    assert cli.on(f"player,word\n{rows}".encode("gbk")).column("player") == names


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("names", [["Zoé"], ["Hélène", "Anaïs"], ["ليلى", "محمد"]])
@pytest.mark.parametrize("damaged", [b"B\xffo", b"Ren\xe9e", b"Zo\xc3"])
def test_a_bad_byte_in_utf8_costs_only_its_row(cli, codec, names, damaged):
    good = "".join(f"{name},cat\n" for name in names).encode()
    outcome = cli.on("player,word\n".encode(codec) + damaged + b",cat\n" + good)
    assert outcome.column("player")[1:] == names
    assert outcome.column("error_code") == ["invalid_encoding", *[""] * len(names)]


@pytest.mark.parametrize(
    ("note", "codes"),
    [
        pytest.param('"x\n2,dog,y\n3,emu,z"', ["malformed_row"], id="two stray quotes"),
        pytest.param('"\n2,dog,"', ["malformed_row"], id="ditto marks"),
        pytest.param('"x\n2,dog"', ["malformed_row"], id="a row without its last cell"),
        pytest.param('"{\n  ""a"": 1,\n  ""b"": 2\n}"', [""], id="JSON"),
        pytest.param('"Late.\nRain, wind, snow."', [""], id="prose"),
    ],
)
def test_a_quoted_cell_does_not_swallow_rows(cli, note, codes):
    outcome = cli.on(f"id,word,note\n1,cat,{note}\n4,fox,\n", "scrabble -q")
    assert (outcome.column("error_code"), outcome.err) == ([*codes, ""], "")


def test_the_encoding_can_be_named(cli):
    assert cli.on("player,word\nŻak,cat\n".encode("cp1250"), "scrabble --encoding cp1250").column(
        "player"
    ) == ["Żak"]
    assert "is unknown" in cli.refusal("scrabble in.csv --encoding rot13")


@pytest.mark.parametrize(
    ("header", "said"),
    [
        pytest.param("word,Word", "could each be", id="two headers for one column"),
        pytest.param(
            "word,word_multipler",
            '"word_multipler" looks like "word_multiplier"',
            id="a misspelt optional column",
        ),
    ],
)
def test_doubtful_headers_stop_the_run(cli, header, said):
    assert said in cli.on(f"{header}\ncat,2\n", code=2).err


def test_column_settles_them(cli):
    assert cli.on(
        "mot,word_multipler\ncat,2\n",
        "scrabble --column word=mot --column word_multiplier=word_multipler",
    ).column("score") == ["10"]
    assert cli("scrabble in.csv --column word=mot --column word_multiplier=").column("score") == [
        "5"
    ]


def test_formulas_are_guarded_and_counted(cli):
    guarded, kept = ["=1", "+A1+B1", "-cmd|x", "@SUM(A1)"], ["@ana", "-5", "+1e+5", "-x", "a=b"]
    write_csv("in.csv", [["=note", "word"], *([cell, "cat"] for cell in guarded + kept)])
    assert cli.report("scrabble in.csv -o out.csv")["guarded_cells"] == 5
    assert [row[0] for row in read_cells("out.csv")] == [
        "'=note",
        *(f"'{cell}" for cell in guarded),
        *kept,
    ]
    assert cli("scrabble in.csv --raw-text").column("=note") == guarded + kept


def test_a_refused_word_leaves_no_trace_in_the_results(cli):
    text = """\
id,word
1,"a,b"
2,=x
3,cat
"""
    outcome = cli.on(text)
    assert [line.partition(",invalid")[0] for line in outcome.out.splitlines()[1:3]] == [
        '1,"a,b",,,,,,',
        "2,'=x,,,,,,",
    ]


def test_limits(cli):
    Path("long.csv.gz").write_bytes(gzip.compress(b"word\ncat\n" + b"a" * (40 << 20), 1))
    assert "line 3: the row is longer than the limit of 16 MiB" in cli.refusal(
        "scrabble long.csv.gz -o out.csv"
    )
    assert "limit is 16,384" in cli.on("word" + ",c" * 20_000, code=2).err


def test_an_unclosed_quote_does_not_swallow_a_large_file(cli):
    Path("in.csv").write_text('word,note\ncat,"open\n' + f"dog,{'x' * 1000}\n" * 20_000)
    report = cli.report("scrabble in.csv -o out.parquet")
    assert (report["scored"], report["errors"]) == (20_000, {"malformed_row": 1})
