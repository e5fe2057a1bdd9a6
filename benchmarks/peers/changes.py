"""The query that someone would write to find wrong levels: duckdb|polars SESSIONS USERS OUT.

Each session counts once, with the points of its first upload. A player is left alone if a session
has two amounts or a negative one. Only the changes are written.
"""

import sys

QUERY = """
WITH once AS (
    SELECT player, min_by(points, played_at) AS points,
           max(points) > min(points) OR min(points) < 0 AS is_suspect
    FROM sessions GROUP BY player, session_id
), sums AS (
    SELECT player, CAST(sum(points) AS BIGINT) AS total, max(is_suspect) AS is_suspect
    FROM once GROUP BY player
), compared AS (
    SELECT player, level AS previous_level, ifnull(total, 0) AS total_points
    FROM users LEFT JOIN sums USING (player) WHERE NOT ifnull(is_suspect, false)
)
SELECT player, previous_level, CAST(floor(sqrt(total_points) / 10) AS BIGINT) AS level,
       total_points, true AS complete
FROM compared WHERE level <> previous_level
"""


def with_duckdb(sessions: str, users: str, output: str) -> None:
    import duckdb

    tables = f"WITH sessions AS (FROM '{sessions}'), users AS (FROM '{users}')"
    duckdb.sql(f"{tables} FROM ({QUERY})").write_csv(output)


def with_polars(sessions: str, users: str, output: str) -> None:
    import polars as pl
    from polars import col

    # Times stay text in a CSV file, where they sort rightly as they are.
    scan = pl.scan_csv if sessions.endswith(".csv") else pl.scan_parquet
    points = col("points")
    once = (
        scan(sessions)
        .group_by("player", "session_id")
        .agg(
            points.min_by("played_at"),
            is_suspect=(points.max() > points.min()) | (points.min() < 0),
        )
    )
    sums = once.group_by("player").agg(col("is_suspect").any(), total_points=points.sum())
    total = col("total_points").fill_null(0)
    (
        scan(users)
        .join(sums, on="player", how="left")
        .filter(~col("is_suspect").fill_null(False))
        .select(
            "player",
            previous_level="level",
            level=(total.sqrt() // 10).cast(pl.Int64),
            total_points=total,
            complete=True,
        )
        .filter(col("level") != col("previous_level"))
        .sink_csv(output)
    )


if __name__ == "__main__":
    {"duckdb": with_duckdb, "polars": with_polars}[sys.argv[1]](*sys.argv[2:])
