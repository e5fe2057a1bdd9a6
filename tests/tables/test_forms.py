"""Every sample, saved again in every ordinary form, gives the results of the clean file."""

import bz2
import csv
import gzip
import io
import json
import lzma
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.commands import ROOT, SAMPLES, TABLE_COMMANDS, read_cells, read_rows


def text(rows, **dialect):
    written = io.StringIO()
    csv.writer(written, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return written.getvalue()


def header(change):
    return lambda rows: text([list(map(change, rows[0])), *rows[1:]])


def without_trailing_cells(rows):
    last_is_optional = "recorded_score" in rows[0]
    lines = []
    for line in text(rows).splitlines():
        if last_is_optional and line.split(",")[2:3] != [""] and not line.endswith(",,1,"):
            line = line.rstrip(",")
        lines.append(line + "\n")
    return "".join(lines)


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["A title"])
    for row in rows:
        book.active.append(
            [int(cell) if cell.isdigit() and cell[0] != "0" else cell or None for cell in row]
        )
    book.save(saved)
    return saved.getvalue()


def parquet(kind, **options):
    def save(rows):
        sink = pa.BufferOutputStream()
        pq.write_table(
            pa.table({column[0]: pa.array(column[1:], kind) for column in zip(*rows, strict=True)}),
            sink,
            **options,
        )
        return sink.getvalue().to_pybytes()

    return save


FORMS = {
    "semicolon.csv": lambda rows: text(rows, delimiter=";"),
    "tab.tsv": lambda rows: text(rows, delimiter="\t"),
    "pipe.txt": lambda rows: text(rows, delimiter="|"),
    "stated.csv": lambda rows: "sep=;\r\n" + text(rows, delimiter=";"),
    "spaced.csv": lambda rows: text(rows).replace(",", ", "),
    "spaced_and_quoted.csv": lambda rows: text(rows, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "quoted.csv": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "bom.csv": lambda rows: text(rows).encode("utf-8-sig"),
    "utf16.csv": lambda rows: text(rows, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf16_unmarked.csv": lambda rows: text(rows).encode("utf-16-be"),
    "western.csv": lambda rows: text(rows, delimiter=";", lineterminator="\r\n").encode("cp1252"),
    "cr.csv": lambda rows: text(rows, lineterminator="\r"),
    "unended.csv": lambda rows: text(rows).rstrip("\n"),
    "blank_lines.csv": lambda rows: text(rows).replace("\n", "\n\n,,\n \n"),
    "titled.csv": lambda rows: "Club night,,\n# saved on Monday\n\n" + text(rows),
    "trailing.csv": lambda rows: text([[*row, "", ""] for row in rows]),
    "trailing_in_rows.csv": lambda rows: text([rows[0], *([*row, ""] for row in rows[1:])]),
    "short_rows.csv": without_trailing_cells,
    "capitals.csv": header(lambda name: f" {name.upper().replace('_', ' ')} "),
    "hyphens.csv": header(lambda name: name.replace("_", "-")),
    "reversed.csv": lambda rows: text([row[::-1] for row in rows]),
    "indexed.csv": lambda rows: text([[number or "", *row] for number, row in enumerate(rows)]),
    "noted.csv": lambda rows: text(
        [
            [*row, 'a "note",\r\non two lines' if number else "note"]
            for number, row in enumerate(rows)
        ]
    ),
    "packed.csv.gz": lambda rows: gzip.compress(text(rows).encode()),
    "packed.csv.bz2": lambda rows: bz2.compress(text(rows).encode()),
    "packed.csv.xz": lambda rows: lzma.compress(text(rows).encode()),
    "packed.csv.zst": lambda rows: pa.compress(text(rows).encode(), "zstd", asbytes=True),
    "lines.jsonl": lambda rows: "".join(
        json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:]
    ),
    "book.xlsx": workbook,
    "misnamed.csv": parquet(pa.large_string(), compression="brotli"),
    "views.parquet": parquet(pa.string_view(), compression="zstd", row_group_size=50),
    "categories.parquet": parquet(pa.dictionary(pa.int16(), pa.string())),
}


EACH_SAMPLE = [
    pytest.param(command, sample, id=command) for command, sample in TABLE_COMMANDS.items()
]


def results(cli, command, path, *more):
    cli(f"{command} -o out.parquet --errors errors.parquet -q", path, *more)
    first = {"scrabble": "normalized_word", "wordz": None, "catan": "pips"}[command.split()[0]]
    table = pq.read_table("out.parquet")
    names = table.column_names
    start = names.index(
        first
        or next(name for name in ("normalized_word", "mastery_bonus", "level") if name in names)
    )
    return table.select(names[start:-2]).to_pylist()


@pytest.mark.slow
@pytest.mark.parametrize(("command", "sample"), EACH_SAMPLE)
def test_every_form(cli, command, sample):
    clean, rows = results(cli, command, SAMPLES / sample), read_cells(SAMPLES / sample)
    assert len(clean) == len(rows) - 1
    for name, save in FORMS.items():
        content = save(rows)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        assert results(cli, command, name) == clean, name


@pytest.mark.slow
@pytest.mark.parametrize(("command", "sample"), EACH_SAMPLE)
def test_results_can_be_scored_again(cli, command, sample):
    clean = results(cli, command, SAMPLES / sample)
    names = ("r.csv", "r.tsv.gz", "r.csv.bz2", "r.csv.xz", "r.jsonl.zst", "r.parquet", "r.xlsx")
    for name in names:
        cli(f"{command} -o {name} --batch-rows 40", SAMPLES / sample)
        assert results(cli, command, name) == clean, name
        assert "error_code_input" in pq.read_schema("out.parquet").names


@pytest.mark.parametrize("name", ["calc_en.csv", "calc_fr.csv", "calc_en.xlsx", "calc_fr.xlsx"])
def test_files_that_libreoffice_saved(cli, name):
    path = ROOT / "tests/fixtures" / name
    cli("scrabble -o out.parquet", path)
    assert [(row["Player"], row["score"]) for row in read_rows("out.parquet")] == [
        ("Zoé", 32),
        ("Zoé", 156),
        ("NULL", 35),
        ("Noël", 4),
    ]
    assert cli("wordz levels", path).column("level") == ["5", "111", "0", "1"]


@pytest.mark.parametrize("command", TABLE_COMMANDS)
def test_a_header_alone_is_a_run_of_no_rows(cli, command):
    Path("in.csv").write_text((SAMPLES / TABLE_COMMANDS[command]).read_text().splitlines()[0])
    # A run that adds up fails if it has nothing to count.
    code = 1 if command in ("wordz levels --accumulate", "wordz replay") else 0
    report = cli.report(
        f"{command} in.csv -o out.parquet --errors e.xlsx --report r.html --report r.md", code=code
    )
    assert (report["rows"], report["total"], report["errors"]) == (0, 0, {})
    assert pq.read_schema("out.parquet").names[-3:] == [
        "error_code",
        "error_column",
        "error_message",
    ]
    assert cli(f"{command} out.parquet", code=code).rows == []
    assert "is empty" in cli.on("", command, code=2).err
