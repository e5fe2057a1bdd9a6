"""Seeded random games, scored by the independent board in `tests/support/board.py`.

A game is a list of rows, each `[nickname, text, score, total]`.
"""

import random
from pathlib import Path

import pytest

from tests.support.board import Rules, gcg_text, random_events, with_totals
from tests.support.commands import FUZZ, read_rows
from tests.support.damage import damaged
from tests.support.oracle import ENGLISH, FRENCH

PLAYERS = {"a": "Al", "b": "Bo"}
# Places in a row.
NICKNAME, SCORE, TOTAL = 0, 2, 3
# A record's first event follows its two #player lines.
FIRST_LINE = 3


def save(texts):
    Path("games").mkdir()
    for number, text in enumerate(texts):
        Path(f"games/{number}.gcg").write_bytes(text if isinstance(text, bytes) else text.encode())


def test_scores_agree_and_the_words_give_the_same_totals(cli):
    games = [with_totals(random_events(random.Random(seed))) for seed in range(150 * FUZZ)]
    save(gcg_text(rows, PLAYERS) for rows in games)
    cli("gcg games -o out.parquet --words words.csv --standings one.csv --games games.parquet")
    found = [(row["score"], row["total"], row["error_code"]) for row in read_rows("out.parquet")]
    assert found == [(score, total, None) for rows in games for _, _, score, total in rows]
    cli(
        "scrabble words.csv --rules tournament --standings other.csv --games "
        "again.parquet -o out.parquet"
    )
    assert read_rows("one.csv") == read_rows("other.csv")
    assert [row["total"] for row in read_rows("games.parquet")] == [
        row["total"] for row in read_rows("again.parquet")
    ]


def keeps_event(score, step):
    """Whether a score can be changed by this step, and still be read as the same kind of event.

    An end rack's sign says what it is, and a withdrawal may be written as 0.
    """
    if score == 0:
        return step > 0
    return (score + step) * score > 0


def test_one_mistake_gives_one_error_on_its_line(cli):
    texts, expected = [], []
    for seed in range(400 * FUZZ):
        rng = random.Random(seed)
        rows = with_totals(random_events(rng))
        at = rng.randrange(len(rows))
        column = rng.choice([SCORE, TOTAL])
        # For how many rows the player's totals carry the mistake.
        reach = rng.choice([0, 1, len(rows)])
        step = rng.choice([step for step in (-10, -1, 1, 7) if keeps_event(rows[at][SCORE], step)])
        if column == SCORE:
            rows[at][SCORE] += step
            code = "score_mismatch"
        else:
            reach = max(reach, 1)
            code = "total_mismatch"
        for row in rows[at : at + reach]:
            if row[NICKNAME] == rows[at][NICKNAME]:
                row[TOTAL] += step
        texts.append(gcg_text(rows, PLAYERS))
        expected.append((f"games/{seed}.gcg", FIRST_LINE + at, code))
    save(texts)
    cli("gcg games -o out.parquet")
    assert [
        (row["game"], row["line"], row["error_code"])
        for row in read_rows("out.parquet")
        if row["error_code"]
    ] == expected


@pytest.mark.parametrize(
    ("values", "mistakes"),
    [
        pytest.param(FRENCH, 0, id="French tiles"),
        pytest.param(FRENCH, 1, id="French tiles and a mistake"),
        pytest.param(ENGLISH, 2, id="English tiles and two mistakes"),
        pytest.param(ENGLISH, 5, id="English tiles and five mistakes"),
    ],
)
def test_undeclared_tiles_are_told_from_mistakes(cli, values, mistakes):
    # The letters that both bags hold, with those of different values, which make a game telling.
    bag = [*"E" * 12, *"AI" * 8, *"ONRT" * 6, *"LSU" * 4, *"DDDGGBBCCPPFFHHVVJZ", *"MMKQWXY"]
    texts, expected = [], []
    for seed in range(40 * FUZZ):
        rng = random.Random(seed)
        rows = with_totals(random_events(rng, Rules(values=values, bag=bag)))
        events = [row[:3] for row in rows]
        # The plays that score, and that the next row does not withdraw.
        standing = [
            at for at, row in enumerate(rows[:-2]) if row[SCORE] > 0 and rows[at + 1][SCORE] >= 0
        ]
        for at in sorted(rng.sample(standing, mistakes)):
            events[at][SCORE] += rng.choice([1, 3, 7])
            expected.append((f"games/{seed}.gcg", FIRST_LINE + at))
        texts.append(gcg_text(with_totals(events), PLAYERS))
    save(texts)
    notices = cli.report("gcg games -o out.parquet")["notices"]
    found = [(row["game"], row["line"]) for row in read_rows("out.parquet") if row["error_code"]]
    assert found == expected
    assert any("fit the french one" in notice for notice in notices) == (values is FRENCH)


def test_damaged_records_lose_no_event(cli):
    originals = [
        gcg_text(with_totals(random_events(random.Random(seed))), PLAYERS).encode()
        for seed in range(20)
    ]
    texts = [damaged(originals[seed % 20], random.Random(seed)) for seed in range(200 * FUZZ)]
    save(texts)
    cli("gcg games -o out.parquet --words w.csv --standings s.csv --games g.csv --report r.html")
    seen = {(row["game"], row["line"]) for row in read_rows("out.parquet")}
    for number, text in enumerate(texts):
        # An exact copy is read once.
        assert (
            texts.index(text) < number
            or {
                (f"games/{number}.gcg", n)
                for n, line in enumerate(text.splitlines(), 1)
                if line.startswith(b">")
            }
            <= seen
        )
    assert len({game for game, _ in seen}) == len(texts)
    for number in range(10 * FUZZ):
        assert cli(f"explain gcg games/{number}.gcg", code=None).code in (0, 1)
