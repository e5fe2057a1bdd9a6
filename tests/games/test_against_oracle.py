"""Seeded random rows, valid and not, through the whole command."""

import random
import string
from pathlib import Path

import pytest

from tests.support import oracle
from tests.support.commands import read_rows, write_csv


def word(rng, letters=string.ascii_letters):
    good = "".join(rng.choices(letters, k=rng.randint(1, 15)))
    return rng.choice(
        [good] * 12 + ["", good + " ", "ß" + good, good + "🙂", "NULL", "NA", "a,b", 'a"b', "a\nb"]
    )


def spec(rng):
    pairs = [
        f"{rng.randint(-1, 9)}:{rng.choice([2, 3] * 8 + [1, 4])}"
        for _ in range(rng.choice([0, 0, 1, 1, 2, 4]))
    ]
    return rng.choice([";".join(pairs)] * 20 + ["x", "1", "1:"])


def number(rng, low, high):
    return str(rng.choice([rng.randint(low, high)] * 30 + ["", "true", "six", "2.5", -1]))


def play(rng):
    return {
        "word": word(rng),
        "letter_multipliers": spec(rng),
        "word_multiplier": rng.choice(["", *"1231234"]),
    }


def tournament_play(rng):
    extras = {
        "blanks": rng.choice(["", "", "0", "1;3", "2;2", "x"]),
        "bingo": rng.choice(["", "true", "false", "false", "?"]),
    }
    return (
        play(rng)
        | {"word_multiplier": rng.choice([*oracle.STACKED, 5])}
        | extras
        | {"adjustment": number(rng, -50, 50)}
    )


def counts(rng):
    names = ("required_total", "required_found", "extra_found")
    return {
        "mode": rng.choice(["circle", "grid", "other", "circel"]),
        **{name: number(rng, 0, 3) for name in names},
        "word_points": 7,
    }


JOBS = {
    "scrabble": (oracle.scrabble, play),
    "scrabble --rules tournament": (oracle.tournament, tournament_play),
    "scrabble --tile-set polish": (
        lambda **cells: oracle.scrabble(**cells, table=oracle.POLISH),
        lambda rng: play(rng) | {"word": word(rng, "".join(oracle.POLISH) + "ąęźżł")},
    ),
    "wordz words": (
        oracle.wordz_words,
        lambda rng: {
            "word": word(rng, [*string.ascii_letters, *"éÈçœÆï", "e\u0301"]),
            "language": rng.choice(["fr", "en", "fr", "de", ""]),
        },
    ),
    "wordz rounds": (oracle.wordz_rounds, counts),
    "wordz levels": (
        oracle.wordz_levels,
        lambda rng: {"total_points": number(rng, 0, 10 ** rng.randint(1, 20))},
    ),
    "catan tokens": (oracle.catan_tokens, lambda rng: {"number": number(rng, 0, 14)}),
    "catan corners": (
        oracle.catan_corners,
        lambda rng: {
            "numbers": "-".join(str(rng.randint(1, 13)) for _ in range(rng.randint(1, 4)))
        },
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("command", JOBS)
def test_any_batch_size_and_thread_count_agree_with_the_oracle(cli, command):
    rule, make = JOBS[command]
    rng = random.Random(command)
    rows = [make(rng) for _ in range(1500)]
    write_csv(
        "in.csv",
        [["player", *rows[0]], *([f"p{n % 7}", *row.values()] for n, row in enumerate(rows))],
    )
    expected, reports = [oracle.outcome(rule, **row) for row in rows], set()
    for batch_rows, threads in [(100_000, 1), (97, 4), (13, 2)]:
        report = cli.report(
            f"{command} in.csv -o out.parquet --batch-rows {batch_rows} --threads {threads}"
        )
        reports.add(Path("report.json").read_bytes())
        for given, wanted, found in zip(rows, expected, read_rows("out.parquet"), strict=True):
            assert {name: found[name] for name in wanted} == wanted, given
            assert [found[name] for name in given] == list(map(str, given.values()))
            results = list(found.values())[len(given) + 1 : -3]
            assert not wanted["error_code"] or (found["error_message"] and set(results) == {None})
    main = oracle.JOBS[report["job"]][1]
    assert report["total"] == sum(row.get(main, 0) for row in expected)
    assert (
        report["refused"]
        == sum(bool(row["error_code"]) for row in expected)
        == sum(report["errors"].values())
    )
    assert 0 < report["refused"] < 1400
    assert len(reports) == 1


def test_when_nearly_everything_is_distinct(cli):
    rng = random.Random(0)
    specs = [
        ";".join(f"{place}:{rng.choice('23')}" for place in rng.sample(range(27), 4))
        for _ in range(5000)
    ]
    rows = [[f"p{n % 4990}", string.ascii_lowercase, spec] for n, spec in enumerate(specs)]
    write_csv("in.csv", [["player", "word", "letter_multipliers"], *rows])
    scores = [oracle.outcome(oracle.scrabble, *row[1:]).get("score") for row in rows]
    assert cli.report("scrabble in.csv -o out.parquet")["group_count"] == 4990
    assert [row["score"] for row in read_rows("out.parquet")] == scores


def test_tiles_add_up_and_count_rows_across_batches(cli):
    rng = random.Random(1)
    rows = [play(rng) for _ in range(300)]
    write_csv("in.csv", [rows[0], *(row.values() for row in rows)])
    cli("scrabble in.csv --tiles tiles.parquet --batch-rows 11")
    expected = []
    for row_number, row in enumerate(rows, 1):
        if not oracle.outcome(oracle.scrabble, **row)["error_code"]:
            premiums = oracle.premiums(row["letter_multipliers"], 99)
            for position, letter in enumerate(row["word"].upper()):
                value, factor = oracle.ENGLISH[letter], premiums.get(position, 1)
                expected.append([row_number, position, letter, value, factor, value * factor])
    assert [list(tile.values()) for tile in read_rows("tiles.parquet")] == expected
