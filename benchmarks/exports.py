"""A made-up game's database, exported by DuckDB: SESSIONS integer|uuid csv|parquet.

It writes `sessions` in the order of play, and `users`. A player has ten sessions on average, and a
few have thousands. One session in a hundred was uploaded twice, and one stored level in fifty is
one too low.
"""

import sys

import duckdb
import numpy as np
import pyarrow as pa

FIRST_MOMENT = 1_770_000_000 * 10**6


def tables(count: int) -> tuple[pa.Table, pa.Table]:
    rng = np.random.default_rng(0)
    owners = (rng.random(count) ** 2 * (count // 10)).astype(np.int64)
    points = rng.integers(3000, size=count)
    moments = FIRST_MOMENT + rng.integers(1, 10**7, size=count).cumsum()
    uploads = np.repeat(np.arange(count), np.where(rng.random(count) < 0.01, 2, 1))
    sessions = {
        "player": owners[uploads] + 1,
        "session_id": uploads + 10**7,
        "played_at": pa.array(moments[uploads], pa.timestamp("us", "UTC")),
        "points": points[uploads],
    }
    levels = (np.sqrt(np.bincount(owners, points)) // 10).astype(np.int64)
    is_stale = (rng.random(len(levels)) < 0.02) & (levels > 0)
    players = rng.permutation(len(levels))
    users = {"player": players + 1, "level": (levels - is_stale)[players]}
    return pa.table(sessions), pa.table(users)


def export(count: int, ids: str, suffix: str) -> None:
    database = duckdb.connect().execute("SET TimeZone = 'UTC'")
    for name, table in zip(("sessions", "users"), tables(count), strict=True):
        rows = database.from_arrow(table)
        if ids == "uuid":
            keys = {"player", "session_id"} & set(table.column_names)
            uuids = ", ".join(f"CAST(md5({key} || '') AS UUID) || '' AS {key}" for key in keys)
            rows = rows.select(f"* REPLACE ({uuids})")
        write = rows.write_csv if suffix == "csv" else rows.write_parquet
        write(f"{name}.{suffix}")


if __name__ == "__main__":
    export(int(sys.argv[1]), *sys.argv[2:])
