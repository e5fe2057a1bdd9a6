import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def plays(cli):
    """40,000 plays and totals in 40 row groups.

    With `--batch-rows 500`, each part is two of them.
    """
    rng, size = random.Random(0), 40_000
    columns = {
        "id": range(size),
        "player": [f"p{rng.randrange(50)}" for _ in range(size)],
        "word": rng.choices(["cat", "QUIZ", "c4t", "jazz"], k=size),
        "total_points": [rng.randrange(-(10**15), 10**18) for _ in range(size)],
    }
    pq.write_table(pa.table(columns), "in.parquet", row_group_size=1000)
    return "in.parquet --batch-rows 500"
