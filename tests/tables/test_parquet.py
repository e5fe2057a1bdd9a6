"""Columns go from Parquet to Parquet with their values and types, however they were stored."""

import io
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.tables.writing import thrift
from tests.support.commands import FUZZ, unavailable

GROUP = 50_000
SIZE = 3 * GROUP
POINTS = {"qi": 11, "cat": 5, "zoo": 12, "?": None, None: None}


@pytest.fixture(scope="module")
def plays():
    rng = random.Random(1)
    columns = {
        "id": range(SIZE),
        "pair": [{"word": "x", "n": row} for row in range(SIZE)],
        "player": pa.array(rng.choices(["Wren", "Éa", "", None], k=SIZE), pa.large_string()),
        "word": rng.choices(list(POINTS), k=SIZE),
        "score": [f"note {row}" for row in range(SIZE)],
    }
    return pa.table(columns)


def assert_scored(found, given):
    kept = found.select(range(given.num_columns)).rename_columns(given.column_names)
    assert kept.schema.types == given.schema.types
    assert kept.equals(given)
    assert found["score"].to_pylist() == [POINTS[word] for word in given["word"].to_pylist()]


@pytest.mark.parametrize(
    "layout",
    [
        pytest.param({}, id="the default layout"),
        pytest.param(
            {"use_dictionary": False, "data_page_version": "2.0"},
            id="version 2 pages, no dictionary",
        ),
        pytest.param(
            {
                "dictionary_pagesize_limit": 1000,
                "write_page_index": True,
                "write_page_checksum": True,
            },
            id="a full dictionary, a page index and checksums",
        ),
        pytest.param(
            {
                "use_dictionary": False,
                "column_encoding": {
                    "word": "DELTA_BYTE_ARRAY",
                    "score": "DELTA_LENGTH_BYTE_ARRAY",
                },
            },
            id="delta encodings",
        ),
    ],
)
def test_text_is_kept_under_its_new_name(cli, plays, layout):
    pq.write_table(plays, "in.parquet", row_group_size=GROUP, compression="zstd", **layout)
    cli("scrabble in.parquet -o out.parquet --errors errors.parquet --batch-rows 100000")
    assert_scored(
        pq.read_table("out.parquet", page_checksum_verification=True), pq.read_table("in.parquet")
    )
    assert set(pq.read_table("errors.parquet")["word"].to_pylist()) == {"?", None}


def test_empty_and_tiny_groups_keep_their_place(cli, plays):
    with pq.ParquetWriter("in.parquet", plays.schema, compression="zstd") as writer:
        for size in (SIZE, 0, 3, SIZE, 1):
            writer.write_table(plays.slice(SIZE - size))
    cli("scrabble in.parquet -o out/ --batch-rows 30000")
    assert_scored(pq.read_table("out/"), pq.read_table("in.parquet"))


@pytest.mark.parametrize(
    ("compression", "options"),
    [
        pytest.param("none", "", id="uncompressed"),
        pytest.param("zstd", "--batch-rows 49999", id="groups larger than a batch"),
    ],
)
def test_uncompressed_text_and_groups_beyond_a_batch(cli, plays, compression, options):
    pq.write_table(plays, "in.parquet", row_group_size=GROUP, compression=compression)
    cli(f"scrabble in.parquet -o out.parquet {options}")
    assert_scored(pq.read_table("out.parquet"), plays)


def test_files_of_different_columns(cli, plays):
    pq.write_table(plays.select(["word", "player"]), "a.parquet", compression="zstd")
    reversed_plays = plays[::-1]
    pq.write_table(reversed_plays.select(["player", "word"]), "b.parquet", compression="zstd")
    cli("scrabble a.parquet b.parquet -o out.parquet")
    both = pa.concat_tables([plays, reversed_plays])
    assert_scored(pq.read_table("out.parquet"), both.select(["word", "player"]))


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()], ids=str)
@pytest.mark.parametrize(
    "repeats", [pytest.param(True, id="repeated text"), pytest.param(False, id="distinct text")]
)
def test_bad_bytes_are_refused(cli, kind, repeats):
    notes = [b"" if repeats else b"%d" % row for row in range(SIZE - 1)] + [b"\xff"]
    raw = pa.array(notes, pa.binary() if kind == pa.string() else pa.large_binary())
    pq.write_table(
        pa.table({"word": ["qi"] * SIZE, "note": raw.view(kind)}),
        "in.parquet",
        row_group_size=GROUP,
    )
    cli("scrabble in.parquet -o out.parquet --batch-rows 50000")
    found = pq.read_table("out.parquet")
    assert found["note"].type == kind
    assert found["note"].to_pylist() == [note.decode(errors="backslashreplace") for note in notes]
    assert found["error_code"].to_pylist() == [None] * (SIZE - 1) + ["invalid_encoding"]


def test_running_totals_and_replay_keep_their_rows(cli):
    players = [f"p{row % 7}" for row in range(SIZE)]
    same = {
        "points": 2,
        "round": 1,
        "mode": "other",
        "word": "a",
        "kind": "extra",
        "required_total": 1,
    }
    log = pa.table({"player": players} | {name: [value] * SIZE for name, value in same.items()})
    pq.write_table(log, "in.parquet", row_group_size=GROUP)
    cli("wordz levels in.parquet --column points=points -o totals.parquet --batch-rows 50000")
    cli("wordz replay in.parquet --language en -o words.parquet --batch-rows 50000")
    assert pq.read_table("totals.parquet")["total_points"].to_pylist() == [
        2 * (row // 7 + 1) for row in range(SIZE)
    ]
    for name in ("totals.parquet", "words.parquet"):
        assert pq.read_table(name)["player"].to_pylist() == players


@pytest.mark.slow
@pytest.mark.parametrize("writer", ["polars", "duckdb", "arrow"])
def test_every_engine_reads_every_engines_results(cli, plays, writer):
    try:
        import duckdb
        import polars
    except ImportError:
        unavailable("needs the dependency group 'bench'")
    if writer == "polars":
        polars.from_arrow(plays).write_parquet("in.parquet", row_group_size=GROUP)
    elif writer == "duckdb":
        duckdb.from_arrow(plays).write_parquet("in.parquet", compression="zstd")
    else:
        pq.write_table(plays, "in.parquet", compression="zstd")
    cli("scrabble in.parquet -o out.parquet")
    assert_scored(pq.read_table("out.parquet"), pq.read_table("in.parquet"))
    expected = list(
        zip(*plays.select(["player", "word", "score"]).to_pydict().values(), strict=True)
    )
    assert (
        polars.read_parquet("out.parquet").select("player", "word", "score_input").rows()
        == expected
    )
    assert duckdb.sql("SELECT player, word, score_input FROM 'out.parquet'").fetchall() == expected
    wrens = duckdb.sql("SELECT count(*) FROM 'out.parquet' WHERE player = 'Wren'").fetchall()
    assert wrens == [(plays["player"].to_pylist().count("Wren"),)]


@pytest.mark.parametrize(
    "group", [pytest.param(0, id="first row group"), pytest.param(2, id="last row group")]
)
def test_statistics_that_do_not_fit_their_column_stop_the_run(plays, cli, group):
    pq.write_table(plays.select(["word"]), "in.parquet", row_group_size=GROUP)
    content = Path("in.parquet").read_bytes()
    start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    footer = thrift.read(io.BytesIO(content[start:-8]))
    (chunk,) = footer[4][1][1][group][1][1][1]
    # Three definition levels, for a column that has two.
    chunk[3][1][16] = (thrift.STRUCT, {3: (thrift.LIST, (thrift.I64, [1, 2, 3]))})
    damaged = thrift.encoded(footer)
    Path("in.parquet").write_bytes(
        content[:start] + damaged + len(damaged).to_bytes(4, "little") + b"PAR1"
    )
    assert "Cannot read in.parquet" in cli.refusal("scrabble in.parquet -o out.parquet")


@pytest.mark.slow
def test_a_damaged_footer_stops_the_run_or_gives_one_result(cli, plays):
    pq.write_table(
        plays.select(["player", "word"]), "whole.parquet", row_group_size=GROUP, store_schema=False
    )
    whole, rng, codes = Path("whole.parquet").read_bytes(), random.Random(2), set()
    footer_size = int.from_bytes(whole[-8:-4], "little")
    for _ in range(40 * FUZZ):
        damaged = bytearray(whole)
        damaged[-9 - rng.randrange(footer_size)] ^= 1 << rng.randrange(8)
        outcome = cli.on(bytes(damaged), "scrabble -o out.parquet", name="in.parquet", code=None)
        codes.add(outcome.code)
        assert "Internal error" not in outcome.err
        if outcome.code == 0:
            cli("scrabble in.parquet -o anew.parquet --batch-rows 49999")
            assert pq.read_table("out.parquet").equals(pq.read_table("anew.parquet"))
    assert codes == {0, 2}
