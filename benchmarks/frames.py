"""Times the API beside plain pandas, on frames in memory: SESSIONS USERS.

It prints the median seconds of each, from three turns, and fails if their changes differ.
"""

import sys
import time
from statistics import median

import numpy as np
import pandas as pd

import pipeline


def with_scorepipe(sessions: pd.DataFrame, users: pd.DataFrame) -> pd.DataFrame:
    return pipeline.score_wordz_history(sessions, stored=users, rows=False).changes


def with_pandas(sessions: pd.DataFrame, users: pd.DataFrame) -> pd.DataFrame:
    once = sessions.drop_duplicates(["player", "session_id"])
    totals = once.groupby("player", sort=False)["points"].sum()
    levels = (np.sqrt(totals.reindex(users["player"], fill_value=0)) // 10).to_numpy("int64")
    return users.assign(level=levels)[levels != users["level"]]


def main() -> None:
    sessions, users = map(pd.read_parquet, sys.argv[1:])
    seconds = {with_scorepipe: [], with_pandas: []}
    for _ in range(3):
        changes = []
        for find_changes, taken in seconds.items():
            started = time.perf_counter()
            found = find_changes(sessions, users)
            taken.append(time.perf_counter() - started)
            changes.append(found[["player", "level"]].to_numpy().tolist())
        if changes[0] != changes[1] or not changes[0]:
            sys.exit("The changes differ, or there are none.")
    ours, theirs = map(median, seconds.values())
    print(f"In memory: scorepipe {ours:.2f} s, pandas {theirs:.2f} s, {theirs / ours:.2f}×")


if __name__ == "__main__":
    main()
