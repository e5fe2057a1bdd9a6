"""Row groups that were written apart read back as one ordinary file."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.tables.writing import thrift
from tests.support.commands import unavailable

SIZE = 400_000


def test_a_footer_survives_the_round_trip():
    sink = io.BytesIO()
    columns = {f"c{n}": [-(2**63), None, 2**63 - 1] for n in range(20)} | {
        "nested": [[{"a": 1.5}], None, []]
    }
    pq.write_table(
        pa.table(columns), sink, row_group_size=1, sorting_columns=[pq.SortingColumn(0, True)]
    )
    content = sink.getvalue()
    footer = content[-8 - int.from_bytes(content[-8:-4], "little") : -8]
    assert thrift.read(io.BytesIO(footer))[3] == (thrift.I64, 3)
    assert thrift.encoded(thrift.read(io.BytesIO(footer))) == footer


@pytest.fixture
def joined(cli):
    numbers = pa.array(np.arange(SIZE))
    kinds = pa.array(["x", "y", None, "z"] * (SIZE // 4)).dictionary_encode()
    table = pa.table(
        {
            "id": numbers,
            "kind": kinds,
            "ids": pa.ListArray.from_arrays(np.arange(SIZE + 1), numbers),
            "word": ["qi", "?"] * (SIZE // 2),
        }
    )
    pq.write_table(table, "in.parquet", row_group_size=21_000)
    cli("scrabble in.parquet -o out.parquet --batch-rows 21000")
    assert pq.read_metadata("out.parquet").num_row_groups >= 19
    return pq.read_table("in.parquet")


def test_arrow_reads_it(joined):
    found = pq.read_table("out.parquet")
    assert found.schema.types[:4] == joined.schema.types
    assert found.select(range(4)).to_pydict() == joined.to_pydict()
    assert pq.read_table("out.parquet", filters=[("id", "=", SIZE - 2)])["score"].to_pylist() == [
        11
    ]


@pytest.mark.slow
def test_other_engines_read_it(joined):
    try:
        import duckdb
        import polars
    except ImportError:
        unavailable("needs the dependency group 'bench'")
    expected = (SIZE * (SIZE - 1) // 2, 11 * SIZE // 2, SIZE // 2)
    assert duckdb.sql(
        "SELECT sum(ids[1]), sum(score), count(error_code) FROM 'out.parquet'"
    ).fetchall() == [expected]
    frame = polars.read_parquet("out.parquet")
    assert (frame["id"].sum(), frame["score"].sum(), frame["error_code"].count()) == expected
