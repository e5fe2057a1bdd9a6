"""The cases that tell one Wordz fault from another, smallest first, and random valid ones."""

from itertools import product

import numpy as np
from numpy.random import Generator

from pipeline.columns.arrays import Values
from pipeline.columns.numbers import LARGEST
from pipeline.games.wordz.rules import FULL_BONUS, MODES, Curve
from pipeline.verify.spec import NO_NUMBERS, Cases, pick
from pipeline.verify.suites.words import NO_WORDS, edge_words, random_words


def edge_word_cases(letters: str) -> Cases:
    """Rows of `word` and `language`."""
    accented = (
        *"éÉàâçèêëîïôùûüÿœŒæÆ",
        "e\u0301",
        "c\u0327a",
        "ÉTÉ",
        "e\u0301te\u0301",
        "CŒUR",
        "sœur",
        "garçon",
        "où",
    )
    # The longest word's points outgrow 32 bits.
    words = (
        *edge_words(letters),
        "PAR",
        "PLANTE",
        "KIWI",
        "TAXI",
        *accented,
        "Z" * 15_000,
        "Q" * 17_000,
    )
    yield from product(words[:-2], ("fr", "en"))
    yield from ((word, "fr") for word in (*NO_WORDS, *words[-2:]))
    yield from (("TAXI", language) for language in ("", "de", "xx"))


def edge_rounds() -> Cases:
    """Rows of `mode`, the three counts and `word_points`."""
    counts = [
        (1, 0),
        (1, 1),
        (1, 2),
        (2, 1),
        (5, 0),
        (5, 1),
        (5, 5),
        (5, 10),
        (1, 7),
        (3, 5),
        (1, 499),
        (1, 500),
    ]
    small = [
        (required, total - required) for total in range(1, 200) for required in range(1, total + 1)
    ]
    counts += [
        (r, e) for r, e in small if int(FULL_BONUS / (r + e) * r) != FULL_BONUS * r // (r + e)
    ][:12]
    counts += [(4_294_967, 1), (4_294_968, 0), (5_000_000, 1_000_000), (9_000_000, 7), (10**15, 1)]
    for (required, extra), mode in product(counts, MODES):
        yield mode, required, required, extra, 10
    for mode, (required, found, extra) in product(
        MODES, ((1, 0, 0), (2, 1, 0), (5, 4, 0), (5, 4, 3), (5, 0, 9))
    ):
        yield mode, required, found, extra, 10
    yield from (
        ("other", 0, 0, 3, 10),
        ("circle", 0, 0, 3, 10),
        ("grid", 0, 0, 0, 0),
        ("grid", 5, 6, 0, 10),
    )
    yield from ((mode, 5, 5, 0, 10) for mode in ("", "circel", "square"))
    for bad in (*NO_NUMBERS, -1):
        yield from (("grid", bad, 5, 0, 10), ("grid", 5, bad, 0, 10), ("grid", 5, 5, bad, 10))


def edge_levels() -> Cases:
    """Totals at the edges of levels, and of what 16, 32 and 53 bits hold."""
    levels = {*range(1, 13), *(10**power for power in range(9)), *(2**power for power in range(27))}
    levels |= {4634, 4635, 6553, 6554, 6_710_887, 9_490_627, 12_345_679, 94_906_266, 10**8 - 1}
    totals = {100 * level**2 + step for level in levels for step in (-1, 0, 1)}
    totals |= {25 * (2 * level + 1) ** 2 + step for level in range(6) for step in (-1, 0, 1)}
    totals |= {2**power + step for power in (15, 16, 24, 31, 32, 53) for step in (-1, 0, 1)}
    yield from ((total,) for total in sorted({0, 1, *totals}) if total <= LARGEST)
    yield from ((bad,) for bad in (*NO_NUMBERS, -1, -100, LARGEST + 1))


def random_word_cases(letters: str, random: Generator, size: int) -> list[Values]:
    """Words, some with accents, and their languages."""
    accented = "ÉÈÇÔ" if letters.isascii() else ""
    return [
        random_words(random, letters * 3 + accented, size)[0],
        pick(random, ("fr", "en"), size),
    ]


def random_rounds(random: Generator, size: int) -> list[Values]:
    """Rounds, two in three of them mastered."""
    required = random.integers(1, 60, size)
    found = np.where(random.integers(3, size=size) > 0, required, random.integers(required))
    return [
        pick(random, MODES, size),
        required,
        found,
        random.integers(40, size=size),
        random.integers(5000, size=size),
    ]


def random_levels(random: Generator, size: int) -> list[Values]:
    """Totals of every size, half of them at the edge of a level."""
    anywhere = random.integers(10 ** random.integers(1, 19, size))
    boundaries = 100 * random.integers(1, 10 ** random.integers(1, 9, size)) ** 2 - random.integers(
        2, size=size
    )
    return [np.where(random.integers(2, size=size) > 0, anywhere, boundaries)]


def edge_curve(curve: Curve) -> Cases:
    """Totals at the edges of a curve's levels, and far past its top."""
    totals = {total + step for total in curve.totals for step in (-1, 0, 1)} | {2**31, LARGEST}
    yield from ((total,) for total in sorted(totals) if 0 <= total <= LARGEST)
    yield from ((bad,) for bad in (*NO_NUMBERS, -1, LARGEST + 1))


def random_curve(curve: Curve, random: Generator, size: int) -> list[Values]:
    """Totals within each of a curve's levels."""
    steps = random.integers(len(curve.totals), size=size)
    bounds = np.array([*curve.totals, min(2 * curve.totals[-1] + 1, LARGEST + 1)])
    return [random.integers(bounds[steps], bounds[steps + 1])]
