"""Builds `ledger` from the first ROWS of `sessions.parquet`, in NIGHTS of one size.

The other rows are tonight's. It writes three exports of them: as they are, with the whole history
of the players in `listed.parquet`, and without any row of theirs. Without arguments, it puts the
ledger back as it was built.
"""

import os
import shutil
import sys
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.cli.main import run

NIGHT = "wordz levels night.parquet --accumulate --order-by played_at --session session_id"
LISTED = 100


def build(rows: int, nights: int) -> None:
    sessions = pq.read_table("sessions.parquet")
    for start, stop in pairwise(np.linspace(0, rows, nights + 1, dtype=int)):
        pq.write_table(sessions.slice(start, stop - start), "night.parquet")
        if run([*NIGHT.split(), "--ledger", "built", "--no-rows", "--quiet"]):
            sys.exit("A night failed.")

    players = np.random.default_rng(0).choice(pc.unique(sessions["player"]), LISTED, replace=False)
    pq.write_table(pa.table({"player": players}), "listed.parquet")
    is_listed = np.isin(sessions["player"], players)
    is_new = np.arange(len(sessions)) >= rows
    pq.write_table(sessions.filter(is_new), "tonight.parquet")
    pq.write_table(sessions.filter(is_new | is_listed), "replaced.parquet")
    pq.write_table(sessions.filter(is_new & ~is_listed), "erased.parquet")


if __name__ == "__main__":
    if sys.argv[1:]:
        build(int(sys.argv[1]), int(sys.argv[2]))
    shutil.rmtree("ledger", ignore_errors=True)
    # A night changes no file in place. Copies would keep the disk busy while it is timed.
    shutil.copytree("built", "ledger", copy_function=os.link)
