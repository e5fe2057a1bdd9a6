"""A result sheet's rows with their checks, and the standings: IN OUT. It raises no doubts."""

import sys

import polars as pl

SIDES = ("player", "opponent")
ROUND = ("tournament", "round")


def checked(sheet: pl.DataFrame) -> pl.DataFrame:
    player, opponent = pl.col("player"), pl.col("opponent")
    own, other = (pl.col(f"{side}_score").cast(pl.Int64, strict=False) for side in SIDES)
    in_order = player < opponent
    games = sheet.with_columns(
        own=own,
        other=other,
        pair=pl.struct(*ROUND, a=pl.min_horizontal(SIDES), b=pl.max_horizontal(SIDES)).hash(),
        first=pl.when(in_order).then(own).otherwise(other),
        second=pl.when(in_order).then(other).otherwise(own),
    )
    player_games = pl.concat(sheet.select(*ROUND, name=side) for side in SIDES)
    again = ~player_games.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    faults = [
        *((pl.col(name).is_null(), "missing_value", name) for name in sheet.columns[2:]),
        (pl.col("own").is_null(), "not_a_number", "player_score"),
        (pl.col("other").is_null(), "not_a_number", "opponent_score"),
        (player == opponent, "pairing_mismatch", "opponent"),
        (~pl.struct("pair", "first", "second").is_first_distinct(), "duplicate_game", None),
        *(
            (pl.struct("pair", n).is_duplicated(), "pairing_mismatch", None)
            for n in ("first", "second")
        ),
        (again[: len(sheet)] | again[len(sheet) :], "double_booked", "player"),
    ]
    code = pl.coalesce(pl.when(fails).then(pl.lit(code)) for fails, code, _ in faults)
    column = pl.coalesce(pl.when(fails).then(pl.lit(name, pl.String)) for fails, _, name in faults)
    games = games.with_columns(error_code=code, error_column=column)
    counts = pl.col("error_code").is_null() | (pl.col("error_code") == "double_booked")
    games = games.with_columns(spread=pl.when(counts).then(pl.col("own") - pl.col("other")))
    result = pl.col("spread").sign().replace_strict({1: "win", -1: "loss", 0: "tie"})
    return games.select(
        *sheet.columns,
        result.alias("result"),
        "spread",
        "error_code",
        "error_column",
        error_message="error_code",
    )


def standings(games: pl.LazyFrame) -> pl.LazyFrame:
    margin = pl.col("spread")
    player_games = pl.concat(
        games.select(
            player=side,
            points=pl.when(margin.is_not_null()).then(f"{side}_score").cast(pl.Int64),
            spread=sign * margin,
        )
        for side, sign in (("player", 1), ("opponent", -1))
    )
    spread = pl.col("spread")
    table = player_games.group_by("player").agg(
        games=spread.count(),
        complete=spread.is_not_null().all(),
        wins=(spread > 0).sum(),
        losses=(spread < 0).sum(),
        ties=(spread == 0).sum(),
        spread=spread.sum(),
        points=pl.col("points").sum(),
    )
    merit = pl.struct(2 * pl.col("wins") + pl.col("ties"), "spread")
    ranked = table.with_columns(rank=merit.rank("min", descending=True), best_play=None)
    return ranked.sort("rank", "player")


if __name__ == "__main__":
    rows = checked(pl.read_csv(sys.argv[1], infer_schema=False))
    rows.write_parquet(f"{sys.argv[2]}.games.parquet", compression="snappy")
    standings(rows.lazy()).sink_csv(sys.argv[2])
