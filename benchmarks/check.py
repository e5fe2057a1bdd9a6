"""Fails unless a peer's results equal scorepipe's: OURS THEIRS."""

import sys
from pathlib import Path

import polars as pl


def load(path: str) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False) if path.endswith(".csv") else pl.read_parquet(path)


def comparable(frame: pl.DataFrame) -> pl.DataFrame:
    """Messages may be worded differently, but must be on the same rows."""
    messages = [pl.col(name).is_not_null() for name in frame.columns if name == "error_message"]
    return frame.with_columns(messages).cast(pl.String).fill_null("")


def check(ours: str, theirs: str) -> None:
    mine, other = load(ours), load(theirs)
    if "event" in mine.columns:
        mine = mine.filter(event="play").select("score")
    if "complete" in mine.columns:
        keys = [name for name in ("player", "round") if name in mine.columns]
        # The peers say whether a total is complete, but not how far it may be wrong.
        mine = mine.drop("doubt", "lowest_total", "highest_total", strict=False)
        mine, other = mine.sort(keys), other.select(mine.columns).sort(keys)
    if mine.columns != other.columns or mine.is_empty():
        sys.exit(
            f"{theirs} has the columns {other.columns}, "
            f"and {ours} {mine.columns} in {len(mine)} rows"
        )
    for name in mine.columns:
        if not comparable(mine.select(name)).equals(comparable(other.select(name))):
            sys.exit(f"{theirs} differs from {ours} in {name}")


if __name__ == "__main__":
    ours, theirs = sys.argv[1:]
    check(ours, theirs)
    for side in (".rounds.parquet", ".players.parquet", ".games.parquet"):
        if Path(ours + side).exists():
            check(ours + side, theirs + side)
