"""Seeded, made-up inputs, made a chunk at a time. About 1% of the rows are bad."""

import random
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

CHUNK = 250_000
VOCABULARY = 250_000
PLAYERS = 2_000
LETTERS = np.frombuffer(
    b"eeeeeeeeeeeeaaaaaaaaaiiiiiiiiioooooooonnnnnnrrrrrrttttttllllssssuuuuddddgggbbccmmppffhhvvwwyykjxqz",
    "S1",
)

Random = np.random.Generator


def _spelt(rng: Random, size: int, shortest: int = 3, longest: int = 11) -> pl.Series:
    letters = rng.choice(LETTERS, (size, longest))
    letters[np.arange(longest) >= rng.integers(shortest, longest + 1, (size, 1))] = b""
    return pl.Series(letters.view(f"S{longest}").ravel().astype(str))


@cache
def _vocabulary(accented: bool) -> pl.Series:
    rng = np.random.default_rng(1)
    words = _spelt(rng, 2 * VOCABULARY).unique(maintain_order=True)[:VOCABULARY]
    if not accented:
        return words.zip_with(pl.Series(rng.random(VOCABULARY) < 0.2), words.str.to_uppercase())
    accents = pl.Series(rng.choice([*"ééééééèèêàâçîôû", "œ"], VOCABULARY))
    return (words.str.head(1) + accents + words.str.slice(2)).zip_with(
        pl.Series(rng.random(VOCABULARY) < 0.4), words
    )


def _words(rng: Random, size: int, accented: bool = False) -> pl.Series:
    return _vocabulary(accented).gather(rng.integers(VOCABULARY, size=size))


def _players(ids: np.ndarray) -> pl.Series:
    return "player" + pl.Series(ids).cast(pl.String)


def _spoilt(good: pl.Series, chosen: np.ndarray, bad: object) -> pl.Series:
    return pl.select(
        pl.when(pl.Series(chosen))
        .then(bad if isinstance(bad, pl.Series) else pl.lit(bad))
        .otherwise(good)
    ).to_series()


def plays(
    rng: Random, ids: np.ndarray, *, bad_share: float = 0.01, distinct: bool = False
) -> pl.DataFrame:
    size = len(ids)
    words = _spelt(rng, size, 9, 15) if distinct else _words(rng, size)
    lengths = words.str.len_bytes().to_numpy().astype(np.int64)
    # For distinct specs: five different positions in a random order.
    count = 5 if distinct else 2
    order = np.argsort(
        np.where(np.arange(15) < lengths[:, None], rng.random((size, 15)), 2), axis=1
    )[:, :count]
    used = np.full(size, count) if distinct else rng.integers(3, size=size)
    pairs = [
        pl.when(pl.Series(used > n)).then(
            pl.format("{}:{}", pl.Series(order[:, n]), pl.Series(rng.integers(2, 4, size)))
        )
        for n in range(count)
    ]
    specs = pl.select(pl.concat_str(pairs, separator=";", ignore_nulls=True)).to_series()
    fault = np.where(rng.random(size) < bad_share, rng.integers(7, size=size), -1)
    for number, spec in enumerate(("two", "0:4", "40:2", "1:2;1:3")):
        specs = _spoilt(specs, fault == number, spec)
    return pl.DataFrame(
        {
            "id": ids,
            "player": _players(ids if distinct else rng.integers(PLAYERS, size=size)),
            "word": _spoilt(_spoilt(words, fault == 4, words + "-x"), fault == 5, ""),
            "letter_multipliers": specs,
            "word_multiplier": np.where(fault == 6, 5, rng.choice([1, 1, 1, 2, 3], size)),
        }
    )


def words(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    size = len(ids)
    spelt = _words(rng, size, accented=True)
    players = _players(rng.integers(PLAYERS, size=size))
    return pl.DataFrame(
        {
            "id": ids,
            "player": players,
            "word": _spoilt(spelt, rng.random(size) < 0.01, spelt + "'s"),
            "language": "fr",
        }
    )


def rounds(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    size = len(ids)
    required = rng.integers(4, 30, size)
    return pl.DataFrame(
        {
            "id": ids,
            "player": _players(rng.integers(PLAYERS, size=size)),
            "mode": rng.choice(
                ["circle", "grid", "other", "circel"], size, p=[0.4, 0.4, 0.19, 0.01]
            ),
            "required_total": required,
            "required_found": required - rng.choice([0, 0, 1, 3], size),
            "extra_found": rng.integers(20, size=size),
        }
    )


def totals(rng: Random, ids: np.ndarray, *, players: int = 100_000) -> pl.DataFrame:
    size = len(ids)
    points = np.where(rng.random(size) < 0.01, -1, rng.integers(10 ** rng.integers(2, 19, size)))
    return pl.DataFrame(
        {"id": ids, "player": _players(rng.integers(players, size=size)), "total_points": points}
    )


def sessions(rng: Random, ids: np.ndarray, *, players: int) -> pl.DataFrame:
    size = len(ids)
    points = np.where(rng.random(size) < 0.01, 2 * 10**18, rng.integers(3000, size=size))
    return pl.DataFrame(
        {"id": ids, "player": _players(rng.integers(players, size=size)), "points": points}
    )


def export(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    """Sessions in no order, of which one in a hundred is a repeat."""
    size = len(ids)
    moments = 1_770_000_000_000_000 + rng.integers(30 * 86_400 * 10**6, size=size)
    frame = sessions(rng, ids, players=3_000_000).with_columns(
        played_at=pl.Series(moments).cast(pl.Datetime("us", "UTC")),
        recorded_level=rng.integers(10, size=size),
    )
    return frame[np.where(rng.random(size) < 0.01, rng.integers(size, size=size), np.arange(size))]


def sheet(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    """Tournaments of 50 players and 8 rounds. A bad row lacks a score."""
    event, round_number, table = ids // 200, ids // 25 % 8, ids % 25
    first = event * 37 % (PLAYERS - 50)
    return pl.DataFrame(
        {
            "tournament": event,
            "round": round_number + 1,
            "player": _players(first + table),
            "player_score": rng.integers(250, 550, len(ids)),
            "opponent": _players(first + 25 + (table + round_number) % 25),
            "opponent_score": rng.integers(250, 550, len(ids)),
        }
    ).with_columns(pl.when(pl.Series(rng.random(len(ids)) >= 0.01)).then("opponent_score"))


def season(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    """Weekly club nights of 4 rounds, to which 50 of the 144 members come."""
    first = ["Ada", "Basil", "Cleo", "Dmitri", "Esme", "Fergus"]
    first += ["Greta", "Hugo", "Imani", "Jonas", "Keiko", "Lionel"]
    last = ["Wren", "Otter", "Lynx", "Heron", "Marten", "Stoat"]
    last += ["Finch", "Newt", "Badger", "Curlew", "Plover", "Shrike"]
    members = np.array([f"{one} {other}" for one in first for other in last])
    night, round_number, table = ids // 100, ids // 25 % 4, ids % 25
    present = np.array([rng.permutation(members)[:50] for _ in range(night.max() + 1)])
    return pl.DataFrame(
        {
            "date": np.datetime64("2024-01-01") + 7 * night,
            "round": round_number + 1,
            "player": present[night, table],
            "player_score": rng.integers(250, 550, len(ids)),
            "opponent": present[night, 25 + (table + round_number) % 25],
            "opponent_score": rng.integers(250, 550, len(ids)),
        }
    )


def tokens(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    legal = rng.choice([2, 3, 4, 5, 6, 8, 9, 10, 11, 12], len(ids))
    return pl.DataFrame(
        {
            "id": ids,
            "number": np.where(rng.random(len(ids)) < 0.01, rng.choice([7, 13], len(ids)), legal),
        }
    )


def corners(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    three = [tokens(rng, ids)["number"].alias(name) for name in "abc"]
    return pl.DataFrame({"id": ids}).with_columns(numbers=pl.concat_str(three, separator="-"))


def log(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    """Ten words in a round and twenty rounds for a player, shuffled within each chunk."""
    ids = rng.permutation(ids)
    round_ids = ids // 10
    return words(rng, ids).select(
        player=_players(round_ids // 20),
        round=pl.Series(round_ids % 20),
        mode=pl.Series(["circle", "grid", "other"]).gather(round_ids % 3),
        word="word",
        kind=pl.Series(["required", "extra"]).gather((ids % 10 >= 6).astype(int)),
        required_total=pl.Series(6 + (round_ids % 4 == 0)),
        language="language",
    )


def wide_sheet(rng: Random, ids: np.ndarray) -> pl.DataFrame:
    """One game, with an unread column for each id."""
    game = {"player": "Al", "player_score": 400, "opponent": "Bo", "opponent_score": 300}
    return pl.DataFrame(game | {f"note {number}": 1 for number in ids})


MAKERS: dict[str, Callable[[Random, np.ndarray], pl.DataFrame]] = {
    "plays": plays,
    "refused": partial(plays, bad_share=1),
    "distinct": partial(plays, distinct=True),
    "words": words,
    "rounds": rounds,
    "totals": totals,
    "bare_totals": lambda rng, ids: totals(rng, ids).drop("player"),
    "sessions": partial(sessions, players=100_000),
    "crowded_sessions": partial(sessions, players=3_000_000),
    "export": export,
    "sheet": sheet,
    "wide_sheet": wide_sheet,
    "season": season,
    "tokens": tokens,
    "corners": corners,
    "log": log,
}


def write_table(kind: str, rows: int, path: Path) -> None:
    rng = np.random.default_rng(0)
    chunks = [
        MAKERS[kind](rng, np.arange(start, min(start + CHUNK, rows)))
        for start in range(0, rows, CHUNK)
    ]
    frame = pl.concat(chunks)
    if path.suffix == ".csv":
        frame.with_columns(pl.col(pl.String).replace("", None)).write_csv(path)
    else:
        # With pandas' defaults, as most users' files are.
        frame.to_pandas().to_parquet(path)


def write_games(count: int, folder: Path) -> None:
    from tests.support.board import gcg_text, random_events, with_totals

    rng = random.Random(0)
    games = [with_totals(random_events(rng)) for _ in range(min(count, 1000))]
    folder.mkdir()
    for number in range(count):
        players = dict(zip("ab", (f"Player {n}" for n in rng.sample(range(200), 2)), strict=True))
        (folder / f"{number:06}.gcg").write_text(gcg_text(games[number % len(games)], players))


def write_moves(rows: int, path: Path) -> None:
    """Whole games in the shape of the Kaggle file, and a word list beside them."""
    from tests.support.board import KAGGLE, kaggle_rows, random_events, with_totals

    rng, sides = random.Random(0), {"a": "a", "b": "b"}
    played = [
        kaggle_rows(n, with_totals(random_events(rng)), sides)
        for n in range(min(rows // 28 + 1, 1000))
    ]
    block = pl.DataFrame([row for game in played for row in game], KAGGLE, orient="row")
    block = block.with_columns(pl.col(pl.String).replace("", None))
    # A mistake is carried forward in the player's later totals.
    is_wrong = pl.Series(np.random.default_rng(0).random(len(block)) < 0.01)
    mistake = (is_wrong & pl.col("location").is_not_null()).cast(pl.Int64)
    block = (
        block.with_columns(mistake=mistake)
        .with_columns(
            points=pl.col("points") + pl.col("mistake"),
            score=pl.col("score") + pl.col("mistake").cum_sum().over("game_id", "nickname"),
        )
        .drop("mistake")
    )
    with path.open("wb") as file:
        for copy in range(max(1, round(rows / len(block)))):
            game = pl.col("game_id") + copy * len(played)
            player = (game * 7 + copy + (pl.col("nickname") == "b") * (1 + copy)) % 1009
            block.with_columns(game_id=game, nickname=pl.format("player{}", player)).write_csv(
                file, include_header=not copy
            )
    Path("words.txt").write_text("\n".join(_spelt(np.random.default_rng(0), 280_000, 2, 9)))


def write_variant(kind: str, source: Path, path: Path) -> None:
    """A file made from another: the same plays saved differently, or another program's answers
    to them.
    """
    if kind in ("western", "ragged", "long_word"):
        text = source.read_text()
        middle = text.index("\n", len(text) // 2)
        if kind == "western":
            path.write_bytes(
                text.replace(";", "|")
                .replace(",", ";")
                .replace("player1", "playér1")
                .replace("\n", "\r\n")
                .encode("cp1252")
            )
        else:
            path.write_text(
                text[:middle]
                + (",surplus" if kind == "ragged" else f"\n0,player0,{'A' * 100_000},,1")
                + text[middle:]
            )
        return
    scored = pq.read_table(source)
    if kind == "shuffled":
        pq.write_table(
            scored.select(["id", "score"]).take(np.random.default_rng(0).permutation(len(scored))),
            path,
        )
    else:
        answered = scored.select(
            ["id", "player", "word", "letter_multipliers", "word_multiplier", "score"]
        )
        pq.write_table(answered.rename_columns({"score": "theirs"}), path)


def scatter(source: Path, folder: Path) -> None:
    """One file for each row."""
    header, *rows = source.read_text().splitlines()
    folder.mkdir()
    for number, row in enumerate(rows):
        (folder / f"{number}.csv").write_text(f"{header}\n{row}\n")


if __name__ == "__main__":
    kind, origin, target = sys.argv[1:]
    if kind == "games":
        write_games(int(origin), Path(target))
    elif kind == "moves":
        write_moves(int(origin), Path(target))
    elif kind == "scattered":
        scatter(Path(origin), Path(target))
    elif kind in MAKERS:
        write_table(kind, int(origin), Path(target))
    else:
        write_variant(kind, Path(origin), Path(target))
