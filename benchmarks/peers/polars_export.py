"""Running levels in time order, with each session once, and the levels to write back: IN OUT."""

import sys

import polars as pl
from polars import col

from benchmarks.peers.with_polars import finished, with_level


def export(rows: pl.LazyFrame, output: str) -> None:
    inputs = rows.collect_schema().names()
    rows = rows.with_columns(session="id").with_row_index("place")
    rows = rows.with_columns(valid=col("points").is_between(0, 10**18))
    session = ("player", "id", "valid")
    rows = rows.with_columns(repeat=col("valid") & ~pl.struct(session).is_first_distinct())
    rows = rows.with_columns(
        conflict=col("repeat") & pl.struct(*session, "points").is_first_distinct(),
        counts=col("valid") & ~col("repeat"),
    )
    rows = rows.with_columns(earned=col("points") * col("counts"))
    rows = rows.sort("played_at", maintain_order=True)
    rows = rows.with_columns(total_points=col("earned").cum_sum().over("player")).collect().lazy()

    # The only bad points are too large, so a total in doubt may be too low.
    players = rows.group_by("player").agg(
        previous_level=col("recorded_level").last(),
        is_constant=col("recorded_level").min() == col("recorded_level").max(),
        last_place=col("place").filter("counts").last(),
        total_points=col("earned").sum(),
        complete=(col("valid") & ~col("conflict")).all(),
    )
    players = with_level(players)[0].collect().lazy()
    is_held = (col("level") < col("previous_level")) & ~col("complete")
    changes = players.filter((col("level") != col("previous_level")) & ~is_held)
    changes = changes.select("player", "previous_level", "level", "total_points", "complete")
    changes.sink_parquet(f"{output}.players.parquet", compression="snappy")

    checks = {
        "out_of_range": ~col("valid"),
        "conflicting_session": col("conflict"),
        "duplicate_session": col("repeat"),
    }
    rows = rows.join(players.select("player", "is_constant", "last_place", "complete"), on="player")
    sessions, results = with_level(rows.sort("place"))
    is_compared = ~col("is_constant") | ((col("place") == col("last_place")) & col("complete"))
    results = {"total_points": col("total_points"), **results}
    results["level_delta"] = pl.when(is_compared).then(col("level") - col("recorded_level"))
    sessions = finished(sessions, inputs, checks, results, "points")
    sessions.sink_parquet(output, compression="snappy")


if __name__ == "__main__":
    export(pl.scan_parquet(sys.argv[1]), sys.argv[2])
