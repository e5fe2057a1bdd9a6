"""A made-up game's database, exported by DuckDB: SESSIONS integer|uuid|text csv|parquet [odd].

It writes `sessions` in the order of play, and `users`. A player has ten sessions on average, and a
few have thousands. One session in a hundred was uploaded twice, and one stored level in fifty is
one too low. With `odd`, it also writes `odd`: the sessions, and an odd row for every hundred.
"""

import sys

import duckdb
import numpy as np
import pyarrow as pa

FIRST_MOMENT = 1_770_000_000 * 10**6
# Each kind of id, from an integer. Text ids have 8 to 32 characters, in both letter cases.
IDS = {
    "integer": "{}",
    "uuid": "CAST(md5({} || '') AS UUID) || ''",
    "text": "substr(translate(to_base64(unhex(md5({0} || ''))), '+/', '-_'), 1, 1 + {0} % 22) || '_' || {0}",
}
# A copy with other points, an empty amount, an unknown player, none, and no session.
ODD_ROWS = """
    SELECT CASE kind WHEN 2 THEN player + 10000000000 WHEN 3 THEN NULL ELSE player END AS player,
           CASE kind WHEN 0 THEN session_id WHEN 4 THEN NULL ELSE session_id + 10000000000 END AS session_id,
           played_at + INTERVAL 1 SECOND AS played_at,
           CASE kind WHEN 0 THEN points + 7 WHEN 1 THEN NULL ELSE points END AS points
    FROM (SELECT *, session_id // 100 % 5 AS kind FROM sessions WHERE session_id % 100 = 0)
"""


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


def export(count: int, ids: str, suffix: str, odd: str = "") -> None:
    database = duckdb.connect().execute("SET TimeZone = 'UTC'")
    queries = {}
    for name, table in zip(("sessions", "users"), tables(count), strict=True):
        database.register(name, table)
        queries[name] = f"FROM {name}"
    if odd:
        queries["odd"] = f"FROM (FROM sessions UNION ALL {ODD_ROWS}) ORDER BY played_at"
    for name, query in queries.items():
        rows = database.sql(query)
        keys = {"player", "session_id"} & set(rows.columns)
        replaced = ", ".join(f"{IDS[ids].format(key)} AS {key}" for key in keys)
        rows = rows.select(f"* REPLACE ({replaced})")
        write = rows.write_csv if suffix == "csv" else rows.write_parquet
        write(f"{name}.{suffix}")


if __name__ == "__main__":
    export(int(sys.argv[1]), *sys.argv[2:])
