"""The values that the rules work out by hand."""

import math
import string

import pandas as pd
import pytest

import pipeline
from tests.support import oracle


def one(function, options=None, **cells):
    return function(pd.DataFrame([cells]), **options or {}).iloc[0]


@pytest.mark.parametrize(
    ("word", "letters", "factor", "base", "subtotal", "score"),
    [
        ("cabbage", "", "", 14, 14, 14),
        ("CABBAGE", "1:3", 2, 14, 16, 32),
        ("PIZZA", "2:2", "", 25, 35, 35),
        ("QUIZ", "0:2;3:3", 3, 22, 52, 156),
        ("NULL", "", 1, 4, 4, 4),
        (string.ascii_uppercase, "", "", 87, 87, 87),
        ("Z" * 100_000, "99999:3", 3, 10**6, 10**6 + 20, 3 * 10**6 + 60),
    ],
    ids=lambda value: str(value)[:8],
)
def test_scrabble(word, letters, factor, base, subtotal, score):
    row = one(
        pipeline.score_scrabble, word=word, letter_multipliers=letters, word_multiplier=factor
    )
    assert (row.base_score, row.subtotal, row.score) == (base, subtotal, score)
    assert (row.letter_bonus, row.word_bonus) == (subtotal - base, score - subtotal)


@pytest.mark.parametrize(
    "word",
    [
        "ıt",
        "ſo",
        "straße",
        "ﬁt",
        "can't",
        " cat",
        "cat ",
        "a-b",
        "c4t",
        "café",
        "🙂",
        "a\0",
        "@",
        "[",
        "`",
        "{",
    ],
)
def test_scrabble_refuses_all_but_a_to_z(word):
    row = one(pipeline.score_scrabble, word=word)
    assert (row.error_code, row.error_column) == ("invalid_character", "word")
    assert "A-Z" in row.error_message
    assert pd.isna(row.score)


@pytest.mark.parametrize(
    ("word", "language", "points"),
    [
        ("PAR", "fr", 15),
        ("PLANTE", "FR", 48),
        ("KIWI", "fr-FR", 88),
        ("TAXI", "français", 52),
        ("TAXI", "en", 44),
        ("ÉTÉ", "French", 9),
        ("e\u0301te\u0301", "fr", 9),
        ("CŒUR", "fr", 35),
        ("æ", "fr", 4),
    ],
)
def test_wordz_words(word, language, points):
    assert one(pipeline.score_wordz_words, word=word, language=language).points == points


@pytest.mark.parametrize(
    ("required", "extra", "bonus"),
    [(5, 0, 500), (5, 1, 416), (5, 5, 250), (5, 10, 166), (19, 0, 500)],
)
@pytest.mark.parametrize("mode", ["circle", "Cercle", "Grille", "other"])
def test_mastery_bonus(mode, required, extra, bonus):
    row = one(
        pipeline.score_wordz_rounds,
        mode=mode,
        required_total=required,
        required_found=required,
        extra_found=extra,
    )
    assert row.mastery_bonus == (0 if mode == "other" else bonus)


def test_every_bonus_up_to_200():
    counts = [(required, required, extra) for required in range(1, 201) for extra in range(201)]
    frame = pd.DataFrame(
        counts, columns=["required_total", "required_found", "extra_found"]
    ).assign(mode="grid")
    assert list(pipeline.score_wordz_rounds(frame).mastery_bonus) == [
        500 * r // (r + e) for r, _, e in counts
    ]


@pytest.mark.parametrize(
    ("total", "level", "following"),
    [
        (0, 0, 100),
        (99, 0, 100),
        (100, 1, 400),
        (399, 1, 400),
        (400, 2, 900),
        (2500, 5, 3600),
        (10_000, 10, 12_100),
        (4_503_600_432_676_899, 6_710_886, 4_503_600_432_676_900),
    ],
)
def test_levels(total, level, following):
    row = one(pipeline.score_wordz_levels, total_points=total)
    assert (row.level, row.next_level_at, row.points_to_next) == (
        level,
        following,
        following - total,
    )


def test_both_sides_of_level_boundaries():
    levels = [*range(1, 3000), *range(3000, 10**8, 9973), *range(10**8 - 3000, 10**8 + 1)]
    totals = [
        total
        for n in levels
        for total in (100 * n * n - 1, 100 * n * n, 100 * n * n + 1)
        if total <= 10**18
    ]
    scored = pipeline.score_wordz_levels(pd.DataFrame({"total_points": totals}))
    assert list(scored.level) == [math.isqrt(total) // 10 for total in totals]


@pytest.mark.parametrize(
    ("numbers", "pips", "probability", "percent", "rank"),
    [
        ((2, 12), 1, 0.027778, 2.78, 5),
        ((3, 11), 2, 0.055556, 5.56, 4),
        ((4, 10), 3, 0.083333, 8.33, 3),
        ((5, 9), 4, 0.111111, 11.11, 2),
        ((6, 8), 5, 0.138889, 13.89, 1),
    ],
)
def test_tokens(numbers, pips, probability, percent, rank):
    for number, other in (numbers, numbers[::-1]):
        row = one(pipeline.score_catan_tokens, number=number)
        assert list(row.iloc[1:9]) == [
            pips,
            pips,
            f"{pips}/36",
            probability,
            percent,
            pips == 5,
            other,
            rank,
        ]


@pytest.mark.parametrize(
    ("corner", "pips", "ways"),
    [
        ("6-9-4", 12, 12),
        ("8;10;3", 10, 10),
        ("5 5 9", 12, 8),
        ([5, 5, 9], 12, 8),
        ("[6, 8]", 10, 10),
        (6, 5, 5),
    ],
)
def test_corners(corner, pips, ways):
    row = one(pipeline.score_catan_corners, numbers=corner)
    assert (row.pips, row.hit_ways) == (pips, ways)


def test_tournament_rules():
    rules = {"rules": "tournament"}
    cells = {
        "word": "QUIZZED",
        "letter_multipliers": "3:2;4:3",
        "word_multiplier": 4,
        "blanks": "4",
        "bingo": True,
        "adjustment": -5,
    }
    # 10 + 1 + 1 + 20 + 0 + 1 + 2, four times, then the bingo and the adjustment.
    assert one(pipeline.score_scrabble, rules, **cells).score == 140 + 50 - 5
    assert one(pipeline.score_scrabble, rules, word=None, adjustment=0).score == 0
    assert (
        one(pipeline.score_scrabble, rules, word=None, adjustment=None).error_code == "missing_word"
    )
    with pytest.raises(pipeline.ScorepipeError, match=r'rules="tournament".*rules="plain"'):
        one(pipeline.score_scrabble, **cells)
    plain = one(pipeline.score_scrabble, {"rules": "plain"}, **cells)
    assert plain.error_code == "invalid_word_multiplier"


@pytest.mark.parametrize("name", ["english", "french", "german", "polish"])
def test_every_tile(name):
    values = getattr(oracle, name.upper())
    assert list(
        pipeline.score_scrabble(pd.DataFrame({"word": list(values)}), tile_set=name).score
    ) == list(values.values())


def test_tile_sets():
    assert (
        one(pipeline.score_scrabble, {"tile_set": "polish"}, word="źdźbło").score
        == 9 + 2 + 9 + 3 + 3 + 1
    )
    assert (
        one(pipeline.score_scrabble, {"tile_set": "polish"}, word="QUIZ").error_code
        == "invalid_character"
    )
    assert (
        one(
            pipeline.score_scrabble,
            {"tile_set": "german"},
            word="Ba\u0308r",
            letter_multipliers="1:2",
        ).score
        == 16
    )
    assert (
        one(pipeline.score_scrabble, {"tile_set": {"a": 1000, "Ж": 40}}, word="жAa").score == 2040
    )
    # Ä is in the set, so it is not folded; É is not, so it is.
    assert one(pipeline.score_wordz_words, {"tile_set": "german"}, word="äé").points == (6 + 1) * 2
