"""The jobs as streaming Polars queries: the same checks and columns, plain spellings only, and
no summary.
"""

import sys
from collections.abc import Callable

import polars as pl

from benchmarks.peers.rules import ENGLISH, ERRORS, FRENCH, PIPS, PLAIN, SPEC, values

col = pl.col


def finished(
    rows: pl.LazyFrame,
    inputs: list[str],
    checks: dict[str, pl.Expr],
    results: dict[str, pl.Expr],
    column: str = "",
) -> pl.LazyFrame:
    codes = pl.Enum(list(checks))
    code = pl.coalesce(
        pl.when(failing).then(pl.lit(name, codes)) for name, failing in checks.items()
    )
    at_fault = {name: ERRORS[name][0] or column for name in checks}
    rows = rows.with_columns(error_code=code).with_columns(
        error_column=col("error_code").replace_strict(
            at_fault, return_dtype=pl.Enum(sorted(set(at_fault.values())))
        )
    )
    value = pl.coalesce(
        pl.when(col("error_column") == name).then(col(name)).cast(pl.String)
        for name in dict.fromkeys(at_fault.values())
    )
    advice = col("error_code").replace_strict({name: f'" {ERRORS[name][1]}' for name in checks})
    good = col("error_code").is_null()
    return rows.select(
        *inputs,
        *(pl.when(good).then(result).alias(name) for name, result in results.items()),
        "error_code",
        "error_column",
        error_message=pl.concat_str(col("error_column"), pl.lit(' "'), value.fill_null(""), advice),
    )


def letter_sum(word: pl.Expr, table: dict[int, str]) -> pl.Expr:
    # One pass that makes each letter as long as its value: the fastest of five ways tried.
    long = {letter: "x" * value for letter, value in values(table).items() if value > 1}
    return word.str.replace_many(long).str.len_bytes().cast(pl.Int64)


def scrabble(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Reads at most two letter multipliers, which is all that the data has."""
    inputs, spec, factor = (
        rows.collect_schema().names(),
        col("letter_multipliers").fill_null(""),
        col("word_multiplier").fill_null(1),
    )
    parts = (
        spec.str.replace(";", ":", literal=True)
        .str.split_exact(":", 3)
        .struct.rename_fields(["p0", "f0", "p1", "f1"])
    )
    rows = rows.with_columns(
        parts.struct.unnest(),
        upper=col("word").str.to_uppercase(),
        size=col("word").str.len_bytes(),
    )
    rows = rows.with_columns(
        col("p0", "f0", "p1", "f1").cast(pl.Int64, strict=False),
        base=letter_sum(col("upper"), ENGLISH),
    )
    extras = [
        col("upper")
        .str.slice(col(f"p{n}").fill_null(0), 1)
        .replace_strict(values(ENGLISH), default=0)
        * (col(f"f{n}") - 1).fill_null(0)
        for n in range(2)
    ]
    rows = rows.with_columns(bonus=extras[0] + extras[1]).with_columns(
        sub=col("base") + col("bonus")
    )
    checks = {
        "missing_word": col("size").fill_null(0) == 0,
        "invalid_character": ~col("word").str.contains("^[A-Za-z]+$"),
        "invalid_letter_multipliers": ~spec.str.contains(f"^{SPEC}$"),
        "invalid_letter_factor": ~col("f0").is_between(2, 3) | ~col("f1").is_between(2, 3),
        "position_out_of_range": ~col("p0").is_between(0, "size", "left")
        | ~col("p1").is_between(0, "size", "left"),
        "duplicate_position": col("p0") == col("p1"),
        "invalid_word_multiplier": ~factor.is_between(1, 3),
    }
    results = {
        "normalized_word": col("upper"),
        "base_score": col("base"),
        "letter_bonus": col("bonus"),
        "subtotal": col("sub"),
    }
    return finished(
        rows,
        inputs,
        checks,
        results | {"word_bonus": col("sub") * (factor - 1), "score": col("sub") * factor},
    )


def _word_points(rows: pl.LazyFrame) -> tuple[pl.LazyFrame, dict[str, pl.Expr], dict[str, pl.Expr]]:
    folded = col("word").str.replace_many(
        PLAIN | {accented.lower(): plain for accented, plain in PLAIN.items()}
    )
    rows = rows.with_columns(folded=folded).with_columns(upper=col("folded").str.to_uppercase())
    sums = (
        letter_sum(pl.when(col("language") == name).then("upper"), table)
        for name, table in (("fr", FRENCH), ("en", ENGLISH))
    )
    rows = rows.with_columns(
        sum=pl.coalesce(sums), size=col("upper").str.len_bytes().cast(pl.Int64)
    )
    checks = {
        "missing_word": col("size").fill_null(0) == 0,
        "invalid_character": ~col("folded").str.contains("^[A-Za-z]+$"),
        "unknown_language": col("sum").is_null(),
    }
    return (
        rows,
        checks,
        {
            "normalized_word": col("upper"),
            "letter_sum": col("sum"),
            "length": col("size"),
            "points": col("sum") * col("size"),
        },
    )


def words(rows: pl.LazyFrame) -> pl.LazyFrame:
    scored, checks, results = _word_points(rows)
    return finished(scored, rows.collect_schema().names(), checks, results)


_REQUIRED, _FOUND, _EXTRA = col("required_total"), col("required_found"), col("extra_found")
_UNKNOWN_MODE = ~col("mode").is_in(["circle", "grid", "other"]).fill_null(False)
_BONUS = (
    pl.when(col("mode") != "other", _FOUND == _REQUIRED)
    .then(500 * _REQUIRED // (_REQUIRED + _EXTRA))
    .otherwise(0)
)
_IMPOSSIBLE = (_FOUND > _REQUIRED) | ((_REQUIRED == 0) & (col("mode") != "other"))


def rounds(rows: pl.LazyFrame) -> pl.LazyFrame:
    counts = (_REQUIRED, _FOUND, _EXTRA)
    checks = {
        "unknown_mode": _UNKNOWN_MODE,
        "missing_value": pl.any_horizontal(count.is_null() for count in counts),
        "out_of_range": pl.any_horizontal(~count.is_between(0, 10**15) for count in counts),
        "inconsistent_counts": _IMPOSSIBLE,
    }
    return finished(
        rows, rows.collect_schema().names(), checks, {"mastery_bonus": _BONUS}, "required_total"
    )


def with_level(rows: pl.LazyFrame) -> tuple[pl.LazyFrame, dict[str, pl.Expr]]:
    squares, guess = col("total_points") // 100, col("guess")
    rows = rows.with_columns(guess=squares.clip(0).sqrt().cast(pl.Int64))
    rows = rows.with_columns(
        level=guess - (guess * guess > squares) + ((guess + 1) * (guess + 1) <= squares)
    )
    following = 100 * (col("level") + 1) * (col("level") + 1)
    return rows, {
        "level": col("level"),
        "next_level_at": following,
        "points_to_next": following - col("total_points"),
    }


def levels(rows: pl.LazyFrame) -> pl.LazyFrame:
    scored, results = with_level(rows)
    checks = {
        "missing_value": col("total_points").is_null(),
        "out_of_range": ~col("total_points").is_between(0, 10**18),
    }
    return finished(scored, rows.collect_schema().names(), checks, results, "total_points")


def levels_and_players(rows: pl.LazyFrame, output: str) -> None:
    """Writes the levels, and each player's highest total."""
    valid = col("total_points").is_between(0, 10**18)
    players, results = with_level(
        rows.group_by("player").agg(
            total_points=pl.when(valid).then("total_points").max(),
            complete=valid.fill_null(False).all()
            & (col("total_points").filter(valid).diff() >= 0).all(),
        )
    )
    players = players.select("player", "total_points", **results, complete="complete")
    sinks = [
        levels(rows).sink_parquet(output, compression="snappy", lazy=True),
        players.sink_parquet(f"{output}.players.parquet", compression="snappy", lazy=True),
    ]
    pl.collect_all(sinks, engine="streaming")


def accumulate(rows: pl.LazyFrame, output: str) -> None:
    """Writes the running totals, and the players."""
    inputs = rows.collect_schema().names()
    checks = {
        "missing_value": col("points").is_null() | (col("player").fill_null("") == ""),
        "out_of_range": ~col("points").is_between(-(10**18), 10**18),
    }
    valid = ~pl.any_horizontal(checks.values()).fill_null(True)
    rows = rows.with_columns(valid=valid).with_columns(earned=col("points") * col("valid"))
    sessions, results = with_level(
        rows.with_columns(total_points=col("earned").cum_sum().over("player").clip(0))
    )
    sessions = finished(
        sessions, inputs, checks, {"total_points": col("total_points"), **results}, "points"
    )
    # A name that only bad rows hold has no total.
    total = pl.when(col("valid").any()).then(col("earned").sum().clip(0))
    players, results = with_level(
        rows.group_by("player").agg(total_points=total, complete=col("valid").all())
    )
    players = players.select("player", "total_points", **results, complete="complete")
    sessions.sink_parquet(output, compression="snappy")
    players.sink_parquet(f"{output}.players.parquet", compression="snappy")


def _by_ways(ways: pl.Expr, value: Callable[[int], object]) -> pl.Expr:
    return pl.lit(pl.Series([value(count) for count in range(37)])).gather(ways.clip(0, 36))


def tokens(rows: pl.LazyFrame) -> pl.LazyFrame:
    number = col("number")
    pips = 6 - (7 - number).abs()
    results = {
        "pips": pips,
        "ways": pips,
        "fraction": _by_ways(pips, lambda ways: f"{ways}/36"),
        "probability": _by_ways(pips, lambda ways: round(ways / 36, 6)),
        "percent": _by_ways(pips, lambda ways: round(100 * ways / 36, 2)),
        "is_red": pips == 5,
        "complement": 14 - number,
        "rank": 6 - pips,
    }
    checks = {"missing_value": number.is_null(), "robber": number == 7, "illegal_token": pips < 1}
    return finished(rows, rows.collect_schema().names(), checks, results, "number")


def corners(rows: pl.LazyFrame) -> pl.LazyFrame:
    split = rows.with_columns(
        col("numbers").str.split_exact("-", 3).struct.rename_fields(list("abcd")).struct.unnest()
    )
    split = split.with_columns(col(*"abc").cast(pl.Int64, strict=False))
    a, b, c = (col(name).replace_strict(PIPS, default=0) for name in "abc")
    ways = (
        a
        + b * col("b").ne_missing(col("a"))
        + c * (col("c").ne_missing(col("a")) & col("c").ne_missing(col("b")))
    )
    checks = {
        "missing_value": col("a").is_null(),
        "robber": pl.any_horizontal(col(*"abc") == 7),
        "illegal_token": pl.any_horizontal(~col(*"abc").is_between(2, 12)),
        "too_many_tokens": col("d").is_not_null(),
    }
    reds = pl.sum_horizontal(pips == 5 for pips in (a, b, c)).cast(pl.Int64)
    results = {
        "pips": a + b + c,
        "hit_ways": ways,
        "hit_probability": _by_ways(ways, lambda n: round(n / 36, 6)),
        "red_tokens": reds,
    }
    return finished(split, rows.collect_schema().names(), checks, results, "numbers")


def replay(rows: pl.LazyFrame, output: str) -> None:
    inputs, keys = rows.collect_schema().names(), ["player", "round"]
    rows, checks, results = _word_points(rows)
    checks |= {
        "unknown_mode": _UNKNOWN_MODE,
        "unknown_kind": ~col("kind").is_in(["required", "extra"]).fill_null(False),
    }
    checks |= {"out_of_range": ~_REQUIRED.is_between(0, 10**15).fill_null(False)}
    rows = rows.with_columns(valid=~pl.any_horizontal(checks.values()).fill_null(True)).drop(
        "folded"
    )
    checks["invalid_character"] = ~col("valid") & ~col("upper").str.contains("^[A-Z]+$")
    log = rows.with_columns(
        counts=col("valid") & pl.struct(*keys, "upper", "valid").is_first_distinct()
    ).collect(engine="streaming")
    mode, required = (
        pl.when("valid").then(name)
        for name in (col("mode").cast(pl.Categorical).to_physical(), "required_total")
    )
    by_round = (
        log.lazy()
        .with_columns(
            m=mode,
            r=required,
            p=results["points"] * col("counts"),
            f=col("counts") & (col("kind") == "required"),
        )
        .group_by(keys)
        .agg(
            col("mode").first(),
            required_total=col("r").max(),
            required_found=col("f").sum().cast(pl.Int64),
            extra_found=(col("counts").sum() - col("f").sum()).cast(pl.Int64),
            word_points=col("p").sum(),
            split=(col("m").min() != col("m").max()) | (col("r").min() != col("r").max()),
            complete=col("counts").all(),
        )
        .with_columns(split=col("split") | _IMPOSSIBLE, mastery_bonus=_BONUS)
        .with_columns(
            round_points=col("word_points") + col("mastery_bonus"),
            complete=col("complete") & ~col("split"),
        )
        .collect(engine="streaming")
    )
    spoilt = by_round.lazy().filter("split").select(*keys, "split")
    checks |= {"duplicate_word": ~col("counts"), "inconsistent_round": col("split")}
    scored = finished(
        log.lazy().join(spoilt, keys, "left", maintain_order="left"),
        inputs,
        checks,
        results,
        "required_total",
    )
    scored.sink_parquet(output, compression="snappy")
    by_round.drop("split").write_parquet(f"{output}.rounds.parquet", compression="snappy")
    players, results = with_level(
        by_round.lazy()
        .group_by("player")
        .agg(col("complete").all(), total_points=(col("round_points") * ~col("split")).sum())
    )
    players.select("player", "total_points", **results, complete="complete").sink_parquet(
        f"{output}.players.parquet", compression="snappy"
    )


if __name__ == "__main__":
    job, source, output = sys.argv[1:]
    if job in ("replay", "accumulate", "levels_and_players"):
        globals()[job](pl.scan_parquet(source), output)
    elif source.endswith(".csv"):
        globals()[job](pl.scan_csv(source)).sink_csv(output)
    else:
        globals()[job](pl.scan_parquet(source)).sink_parquet(output, compression="snappy")
