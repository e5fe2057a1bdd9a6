"""Times `wordz sync --apply` beside one UPDATE, in SQLite and on a PostgreSQL server of its own."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measure import measure
from tests.support.servers import postgresql

TABLES = """
    CREATE TABLE sessions (user_id {0}, session_id {0}, played_at timestamptz, points integer);
    CREATE TABLE users (id {0} PRIMARY KEY, level integer);"""
UPDATE = """
    UPDATE users SET level = sums.level
    FROM (SELECT user_id, floor(sqrt(sum(points)) / 10) AS level
          FROM ({}) AS once GROUP BY user_id) AS sums
    WHERE sums.user_id = users.id AND sums.level <> users.level;"""
# Ways to count each session once.
USUAL = "SELECT DISTINCT user_id, session_id, points FROM sessions"
SORTED = """SELECT DISTINCT ON (user_id, session_id) user_id, points FROM sessions
    ORDER BY user_id, session_id, played_at"""
KEEP_LEVELS = "CREATE TABLE stale AS SELECT * FROM users; ANALYZE;"
RESTORE_LEVELS = """
    UPDATE users SET level = stale.level FROM stale
    WHERE stale.id = users.id AND stale.level <> users.level;"""
CHANGES = """
    SELECT id, users.level FROM users JOIN stale USING (id)
    WHERE users.level <> stale.level ORDER BY id;"""

Client = Callable[[str], str]


def _run(command: list[str], folder: Path, script: str) -> str:
    return subprocess.check_output(command, input=script, cwd=folder, text=True)


def _contest(client: Client, address: str, queries: dict[str, str], folder: Path, runs: int) -> str:
    """Time each in turn, from the same stale levels. Fails unless all make the same changes."""
    seconds: dict[str, list[float]] = {name: [] for name in ("ours", *queries)}
    peak, changes = 0.0, set()
    for _ in range(runs):
        for name, taken in seconds.items():
            if name == "ours":
                reading = measure(f"-m pipeline wordz sync {address} --apply", folder)
                taken.append(reading.seconds)
                peak = max(peak, reading.mebibytes)
            else:
                started = time.perf_counter()
                client(UPDATE.format(queries[name]))
                taken.append(time.perf_counter() - started)
            changes.add(client(CHANGES))
            client(RESTORE_LEVELS)
    if len(changes) != 1 or changes == {""}:
        raise SystemExit("The levels differ, or none changed.")
    ours = median(seconds["ours"])
    ratios = "; ".join(f"{name} **{median(seconds[name]) / ours:.2f}×**" for name in queries)
    return f"{ours:.2f} | {peak:,.0f} | {ratios}"


def on_postgresql(ids: str, folder: Path, runs: int) -> str:
    with postgresql() as environment:
        os.environ.update(environment)
        client = partial(_run, ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1"], folder)
        client(TABLES.format({"integer": "bigint"}.get(ids, ids)))
        for table in ("sessions", "users"):
            client(f"\\copy {table} FROM '{table}.csv' CSV HEADER")
        client(f"{KEEP_LEVELS} VACUUM; CHECKPOINT;")
        queries = {"DISTINCT": USUAL, "DISTINCT ON": SORTED}
        return _contest(client, "postgresql://", queries, folder, runs)


def on_sqlite(ids: str, folder: Path, runs: int) -> str:
    client = partial(_run, ["sqlite3", "-init", os.devnull, "-bail", "game.db"], folder)
    client(TABLES.format({"uuid": "text"}.get(ids, ids)))
    for table in ("sessions", "users"):
        client(f".import --csv --skip 1 {table}.csv {table}")
    client(KEEP_LEVELS)
    return _contest(client, "game.db", {"DISTINCT": USUAL}, folder, runs)


def main() -> None:
    databases = {"PostgreSQL": on_postgresql, "SQLite": on_sqlite}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sync", description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--databases", nargs="+", choices=databases, default=list(databases))
    parser.add_argument("--ids", nargs="+", default=["integer", "uuid"], help="or text")
    arguments = parser.parse_args()
    print("| Database | Seconds | Peak MiB | The UPDATE's time over scorepipe's |")
    print("| --- | --: | --: | --- |")
    for ids in arguments.ids:
        with tempfile.TemporaryDirectory(prefix="scorepipe-benchmark-") as folder:
            measure(f"-m benchmarks.exports {arguments.rows} {ids} csv", Path(folder))
            for name in arguments.databases:
                figures = databases[name](ids, Path(folder), arguments.repeats)
                print(f"| {name}, {ids} ids | {figures} |", flush=True)


if __name__ == "__main__":
    main()
