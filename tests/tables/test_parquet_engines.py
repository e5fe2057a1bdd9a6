"""Parquet as pandas, Polars and DuckDB write it comes out readable, and equal, in all three."""

import datetime
import decimal
import glob
import importlib
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from tests.support.commands import FUZZ, unavailable

pytestmark = pytest.mark.slow


@pytest.fixture
def engines():
    try:
        import duckdb
        import fastparquet  # noqa: F401
        import polars
    except ImportError:
        unavailable("needs the dependency group 'bench'")
    return duckdb, polars


def random_table(rng, kinds, size):
    start, tag = datetime.datetime(2026, 1, 1), rng.random()
    makers = {
        "int8": (pa.int8(), lambda: rng.randint(-128, 127)),
        "uint64": (pa.uint64(), lambda: rng.getrandbits(64)),
        "float": (pa.float64(), rng.random),
        "flag": (pa.bool_(), lambda: rng.random() < 0.5),
        "text": (pa.string(), lambda: rng.choice(["", "é", "NULL", f"{rng.random()}"])),
        "bytes": (pa.binary(), lambda: rng.randbytes(3)),
        "money": (pa.decimal128(12, 2), lambda: decimal.Decimal(rng.randrange(10**6)) / 100),
        "day": (pa.date32(), lambda: start.date() + datetime.timedelta(rng.randrange(999))),
        "moment": (pa.timestamp("us"), lambda: start + datetime.timedelta(seconds=rng.random())),
        "list": (pa.list_(pa.int64()), lambda: [1, 2][: rng.randrange(3)]),
        "a": (pa.struct({"b": pa.string()}), lambda: {"b": rng.choice("xy")}),
        "a.b": (pa.int64(), lambda: rng.randrange(9)),
        "category": (pa.dictionary(pa.int8(), pa.string()), lambda: f"{tag} {rng.randrange(100)}"),
    }
    columns = {"word": rng.choices(["qi", "?"], k=size)}
    for name in kinds(list(makers)):
        kind, make = makers[name]
        columns[name] = pa.array(
            [make() if rng.random() < 0.9 else None for _ in range(size)], kind
        )
    return pa.table(columns)


@pytest.mark.parametrize("seed", range(18 * FUZZ))
def test_any_engines_files_come_out_equal_in_every_engine(cli, engines, seed):
    duckdb, polars = engines
    rng = random.Random(seed)
    file_count = 3 if seed % 2 else 1
    files = [f"{number}.parquet" for number in range(file_count)]
    for name in files:
        table = random_table(
            rng, lambda names: random.Random(seed).sample(names, 8), rng.choice([1, 400, 20_000])
        )
        if seed % 3 == 0:
            table.to_pandas(
                types_mapper=lambda kind: (
                    None
                    if pa.types.is_dictionary(kind) or pa.types.is_nested(kind)
                    else pd.ArrowDtype(kind)
                )
            ).to_parquet(name)
        elif seed % 3 == 1:
            polars.from_arrow(table).write_parquet(name, row_group_size=7000)
        else:
            duckdb.from_arrow(table).query(
                "t", f"copy t to '{name}' (parquet_version v{1 + seed % 4 // 2})"
            )
    cli("scrabble -o out.parquet --errors errors.parquet", *files)
    readers = [
        lambda path: pq.read_table(path).to_pylist(),
        lambda path: polars.read_parquet(path).to_dicts(),
        lambda path: duckdb.read_parquet(path).to_arrow_table().to_pylist(),
    ]
    for read in readers:
        given = [row for name in files for row in read(name)]
        for path, expected in (
            ("out.parquet", given),
            ("errors.parquet", [row for row in given if row["word"] == "?"]),
        ):
            assert [{name: row[name] for name in given[0]} for row in read(path)] == expected
    assert len(pd.read_parquet("out.parquet")) == len(given)


def test_two_files_of_a_hundred_categories(cli):
    for name in "ab":
        players = pd.Categorical([f"{name}{number}" for number in range(100)])
        pd.DataFrame({"player": players, "word": "?"}).to_parquet(f"{name}.parquet")
    cli("scrabble a.parquet b.parquet -o out.parquet --errors errors.parquet")
    for path in ("out.parquet", "errors.parquet"):
        assert len(pd.read_parquet(path).player.cat.categories) == 200


def test_text_that_repeats_only_at_first(cli, engines):
    notes = "select 'qi' word, if(range < 130000, 'same', range::text) note from range(400000)"
    engines[0].sql(f"copy ({notes}) to 'in.parquet' (parquet_version v2)")
    cli("scrabble in.parquet -o out.parquet")
    assert pq.read_table("out.parquet")["note"].equals(pq.read_table("in.parquet")["note"])


def test_an_enum_stays_one(cli, engines):
    _, polars = engines
    modes = polars.Enum(["b", "a"])
    polars.DataFrame({"word": ["qi"], "mode": polars.Series(["a"], dtype=modes)}).write_parquet(
        "in.parquet"
    )
    cli("scrabble in.parquet in.parquet -o out.parquet")
    assert polars.read_parquet("out.parquet").schema["mode"] == modes


def test_far_dates_come_through_and_sparks_schema_does_not(cli):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1)]
    stale = {"org.apache.spark.sql.parquet.row.metadata": "{}", "owner": "club"}
    table = pa.table({"word": ["qi", "za"], "until": days}, metadata=stale)
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
    cli("scrabble in.parquet -o out.parquet")
    assert pq.read_table("out.parquet")["until"].to_pylist() == days
    assert set(pq.read_metadata("out.parquet").metadata) == {b"owner", b"ARROW:schema"}


@pytest.mark.parametrize("size", [4, 40_000])
@pytest.mark.parametrize(
    "output", [pytest.param("out.parquet", id="file"), pytest.param("out/", id="folder")]
)
def test_every_common_reader_gives_the_same_results(cli, engines, size, output):
    duckdb, polars = engines
    start = datetime.datetime(2026, 1, 1)
    expected = {
        "id": [None if row % 7 == 3 else 2**62 + row**3 for row in range(size)],
        "at": [start + datetime.timedelta(seconds=row) for row in range(size)],
        "word": ["cat", "quiz", "c4t", "jazz"] * (size // 4),
    }
    pq.write_table(pa.table(expected), "in.parquet")
    expected["score"] = [5, 22, None, 29] * (size // 4)
    expected["error_code"] = [None, None, "invalid_character", None] * (size // 4)
    cli(f"scrabble in.parquet -o {output}")
    (path,) = glob.glob(output.replace("/", "/*.parquet"))
    for table in (
        pq.read_table(path),
        polars.read_parquet(path).to_arrow(),
        duckdb.read_parquet(path).to_arrow_table(),
        pa.table(importlib.import_module("fastparquet").ParquetFile(path).to_pandas()),
    ):
        assert table.select(list(expected)).to_pydict() == expected


def test_the_api_takes_a_polars_frame(engines):
    plays = engines[1].DataFrame({"play": [{"text": "quiz"}], "who": ["Wren"]})
    scored = pipeline.score_scrabble(plays, columns={"word": "play.text"})
    assert (type(scored), scored["score"].tolist()) == (pd.DataFrame, [22])
