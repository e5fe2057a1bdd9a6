"""Builds `ledger` from an export's first ROWS, in NIGHTS, and leaves the rest as tonight's.

Without arguments, it puts the ledger back as it was built.
"""

import shutil
import sys
from itertools import pairwise

import pyarrow.parquet as pq

from pipeline.cli.main import run

NIGHT = (
    "wordz levels night.parquet --accumulate --order-by played_at --session id --ledger built -q"
)


def build(export: str, rows: int, nights: int) -> None:
    sessions = pq.read_table(export)
    pq.write_table(sessions.slice(rows), "tonight.parquet")
    # The last night brings the bulk, since each night's time grows with the players so far.
    small = rows // 5000
    for start, stop in pairwise([*range(0, nights * small, small), rows]):
        pq.write_table(sessions.slice(start, stop - start), "night.parquet")
        if run([*NIGHT.split(), "-o", "scored.parquet"]):
            sys.exit("A night failed.")


if __name__ == "__main__":
    if sys.argv[1:]:
        build(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    shutil.rmtree("ledger", ignore_errors=True)
    shutil.copytree("built", "ledger")
