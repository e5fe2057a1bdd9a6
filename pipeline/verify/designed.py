"""The cases that tell one fault from another, smallest first. Each is a row of a job's rule columns."""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement, product
from typing import Any

from pipeline.columns.numbers import LARGEST
from pipeline.games.catan import TOKENS
from pipeline.games.scrabble import STACKED_WORD_FACTORS
from pipeline.games.wordz_rounds import FULL_BONUS, MODES

Cases = Iterator[tuple[Any, ...]]

_LENGTHS = (*range(2, 17), 20, 26, 40, 100)
_NO_WORDS = ("", " cat", "cat ", "ice cream", "well-off", "can't", "c4t", "cat!", "cat🙂", "кот")
# All but the first turn into A-Z when upper-cased.
_NOT_ENGLISH = ("café", "ıt", "ſo", "straße", "ﬁt")
_NO_NUMBERS = ("", "true", "false", "six", "6.5", "inf", "NaN")


def _words(letters: str) -> Iterator[str]:
    yield from letters
    yield from letters.lower()
    for length in _LENGTHS:
        yield "".join(letters[(length + 7 * place) % len(letters)] for place in range(length))
    yield from (letters, "cabbage", "Cabbage", "CABBAGE", "NULL", "NA", "NAN", "TRUE")


def _scrabble(letters: str) -> Cases:
    yield from ((word, "", 1) for word in _words(letters))
    for word, factor in product(("D", "BY", "QUIZ"), (2, 3)):
        yield word, "", factor
        for position, word_factor in product(sorted({0, len(word) - 1}), (1, 2, 3)):
            yield word, f"{position}:{factor}", word_factor
    for (word, position), factor in product((("DD", 0), ("DD", 1), ("PIZZA", 2), ("PIZZA", 3), ("banana", 3)), (2, 3)):
        yield word, f"{position}:{factor}", 1
    yield from (("QUIZ", "0:2;3:3", 3), ("QUIZ", "3:3;0:2", 1), ("PIZZA", "2:2;3:3", 1), ("PIZZA", "3:2;2:3", 2))
    yield from (("CABBAGE", "1:3", 2), ("CABBAGE", "", 3), ("CABBAGES", "", 2), ("BACKHANDEDLY", "10:2;11:3", 1))
    yield from ((word, "", 1) for word in _NO_WORDS + _NOT_ENGLISH)
    yield from (("CAT", spec, 1) for spec in ("first", "0:1", "0:4", "0:0", "3:2", "9:2", "-1:2", "0:2;0:2", "0:2;0:3"))
    yield from (("CAT", "", factor) for factor in (0, 4, 5, -1, "1.5", "double", "true"))


def _tournament(letters: str) -> Cases:
    yield from ((*case, "", "false", 0 if case[0] else "") for case in _scrabble(letters))
    yield from (("QUIZ", "", factor, "", "false", 0) for factor in (*STACKED_WORD_FACTORS, 7, 36))
    for blanks, spec in product(("0", "3", "0;3", "4", "0;0", "first"), ("", "0:3")):
        yield "QUIZ", spec, 2, blanks, "false", 0
    for word, factor, bingo in product(("RETAINS", "RETAINER"), (1, 3), ("true", "false", "maybe")):
        yield word, "", factor, "", bingo, 0
    for word, adjustment in product(("", "CAT"), (0, 5, -10, "2.5", "five")):
        yield word, "", 2 if word else 1, "", "false", adjustment


def _wordz_words(letters: str) -> Cases:
    accented = (*"éÉàâçèêëîïôùûüÿœŒæÆ", "e\u0301", "c\u0327a", "ÉTÉ", "e\u0301te\u0301", "CŒUR", "sœur", "garçon", "où")
    # The longest word's points outgrow 32 bits.
    words = (*_words(letters), "PAR", "PLANTE", "KIWI", "TAXI", *accented, "Z" * 15_000, "Q" * 17_000)
    yield from product(words[:-2], ("fr", "en"))
    yield from ((word, "fr") for word in (*_NO_WORDS, *words[-2:]))
    yield from (("TAXI", language) for language in ("", "de", "xx"))


def _wordz_rounds(letters: str) -> Cases:
    counts = [(1, 0), (1, 1), (1, 2), (2, 1), (5, 0), (5, 1), (5, 5), (5, 10), (1, 7), (3, 5), (1, 499), (1, 500)]
    small = [(required, total - required) for total in range(1, 200) for required in range(1, total + 1)]
    counts += [(r, e) for r, e in small if int(FULL_BONUS / (r + e) * r) != FULL_BONUS * r // (r + e)][:12]
    counts += [(4_294_967, 1), (4_294_968, 0), (5_000_000, 1_000_000), (9_000_000, 7), (10**15, 1)]
    for (required, extra), mode in product(counts, MODES):
        yield mode, required, required, extra, 10
    for mode, (required, found, extra) in product(MODES, ((1, 0, 0), (2, 1, 0), (5, 4, 0), (5, 4, 3), (5, 0, 9))):
        yield mode, required, found, extra, 10
    yield from (("other", 0, 0, 3, 10), ("circle", 0, 0, 3, 10), ("grid", 0, 0, 0, 0), ("grid", 5, 6, 0, 10))
    yield from ((mode, 5, 5, 0, 10) for mode in ("", "circel", "square"))
    for bad in (*_NO_NUMBERS, -1):
        yield from (("grid", bad, 5, 0, 10), ("grid", 5, bad, 0, 10), ("grid", 5, 5, bad, 10))


def _wordz_levels(letters: str) -> Cases:
    levels = {*range(1, 13), *(10**power for power in range(9)), *(2**power for power in range(27))}
    levels |= {4634, 4635, 6553, 6554, 6_710_887, 9_490_627, 12_345_679, 94_906_266, 10**8 - 1}
    totals = {100 * level**2 + step for level in levels for step in (-1, 0, 1)}
    totals |= {25 * (2 * level + 1) ** 2 + step for level in range(6) for step in (-1, 0, 1)}
    totals |= {2**power + step for power in (15, 16, 24, 31, 32, 53) for step in (-1, 0, 1)}
    yield from ((total,) for total in sorted({0, 1, *totals}) if total <= LARGEST)
    yield from ((bad,) for bad in (*_NO_NUMBERS, -1, -100, LARGEST + 1))


def _catan_tokens(letters: str) -> Cases:
    yield from ((number,) for number in (*TOKENS, 7, 0, 1, 13, 14, -6, 66, *_NO_NUMBERS))


def _catan_corners(letters: str) -> Cases:
    for size in (1, 2, 3):
        yield from (("-".join(map(str, corner)),) for corner in combinations_with_replacement(TOKENS, size))
    yield from (
        (corner,) for corner in ("7", "6-7", "7-8-9", "1", "13", "6-13-4", "0-6", "6-9-4-5", "6-six", *_NO_NUMBERS)
    )


DESIGNED: dict[str, Callable[[str], Cases]] = {
    "scrabble": _scrabble,
    "tournament": _tournament,
    "wordz-words": _wordz_words,
    "wordz-rounds": _wordz_rounds,
    "wordz-levels": _wordz_levels,
    "catan-tokens": _catan_tokens,
    "catan-corners": _catan_corners,
}
