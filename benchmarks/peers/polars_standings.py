"""Standings from a result sheet, with no checks: IN OUT."""

import sys

import polars as pl


def standings(games: pl.LazyFrame) -> pl.LazyFrame:
    margin = pl.col("player_score") - pl.col("opponent_score")
    seats = pl.concat(
        games.select(player=side, points=f"{side}_score", spread=sign * margin)
        for side, sign in (("player", 1), ("opponent", -1))
    )
    spread = pl.col("spread")
    table = seats.group_by("player").agg(
        games=pl.len(),
        wins=(spread > 0).sum(),
        losses=(spread < 0).sum(),
        ties=(spread == 0).sum(),
        spread=spread.sum(),
        points=pl.col("points").sum(),
    )
    merit = pl.struct(2 * pl.col("wins") + pl.col("ties"), "spread")
    ranked = table.with_columns(
        rank=merit.rank("min", descending=True), best_play=None, complete=True
    )
    return ranked.sort("rank", "player")


if __name__ == "__main__":
    standings(pl.scan_csv(sys.argv[1])).sink_csv(sys.argv[2])
