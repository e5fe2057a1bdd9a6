"""Scrabble's multipliers and blanks, read and checked. Each distinct spelling is parsed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    expand_runs,
    factorize,
    factorize_if_repetitive,
    mask_from_indices,
    offsets_of,
    rows_holding,
    segment_sums,
    text_bytes,
    to_arrow,
)
from pipeline.columns.checks import Checks
from pipeline.columns.numbers import Marks, read_numbers
from pipeline.columns.text import compact_text, join_texts, text_or_empty
from pipeline.games.scrabble.premium_spellings import plain_positions, plain_specs, spec_text

PREMIUM_CODES = {
    "invalid_letter_multipliers": "The letter multipliers cannot be read.",
    "invalid_letter_factor": "A letter's factor is not 2 or 3.",
    "position_out_of_range": "A multiplier's position is outside the word.",
    "duplicate_position": "A position is given twice.",
    "invalid_word_multiplier": "The word multiplier is not one that the rules allow.",
}

TIME_NOTICE = (
    "Letter multipliers that a spreadsheet turned into times, such as 0:02, "
    "were read as position:factor"
)


@dataclass(frozen=True)
class Squares:
    """Chosen letters of the words, flat: each one's row, its position from 0, and its factor."""

    rows: Ints
    positions: Ints
    factors: Ints

    def only(self, kept: Mask) -> "Squares":
        """Without the other squares."""
        if kept.all():
            return self
        places = np.flatnonzero(kept)
        return Squares(
            self.rows.take(places), self.positions.take(places), self.factors.take(places)
        )


NO_SQUARES = Squares(np.zeros(0, np.intp), np.zeros(0, np.int64), np.zeros(0, np.int64))


def _number_lists(plain: pa.Array, width: int) -> tuple[Ints, Ints]:
    """How many items each plain spec has, and all their numbers, `width` to an item."""
    present = pc.greater(pc.binary_length(plain), 0)
    data, offsets = text_bytes(join_texts(plain, pc.if_else(present, ";", "")))
    # Each number now ends at a ":" or a ";", the only bytes above the digits. Read them from the
    # right.
    ends = np.flatnonzero(data > ord("9"))
    digits = data.view(np.int8) - np.int8(ord("0"))
    numbers = np.roll(digits, 1).take(ends).astype(np.int64)
    longer, power = np.flatnonzero(np.roll(digits, 2).take(ends) < 10), 1
    while len(longer):
        digit = digits.take(ends[longer] - 1 - power)
        numbers[longer] = np.where(
            digit < 0, -numbers[longer], numbers[longer] + digit * np.int64(10**power)
        )
        power += 1
        longer = longer[digits.take(ends[longer] - 1 - power) < 10]
    return segment_sums((data == ord(";")).view(np.uint8), offsets), numbers.reshape(-1, width)


def _with_repeats(counts: Ints, positions: Ints) -> Mask:
    # Different positions set different bits. The few specs where that fails are then checked in
    # full.
    offsets = offsets_of(counts)
    suspects = np.flatnonzero(
        np.bitwise_count(segment_sums(1 << (positions & 31), offsets)) != counts
    )
    owners, places = expand_runs(offsets[suspects], counts[suspects])
    packed = np.sort(suspects[owners] << 32 | np.clip(positions[places], 0, 2**31))
    return mask_from_indices(packed[1:][packed[1:] == packed[:-1]] >> 32, len(counts))


def _spread_to_rows(counts: Ints, codes: Ints) -> tuple[Ints, Ints]:
    """For each item of each row's spec: the row, and the item's place in the distinct specs."""
    return expand_runs(offsets_of(counts).take(codes), counts.take(codes))


def _either(numbers: Sequence[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} or {numbers[-1]}"


def letter_squares(column: Any, lengths: Ints, checks: Checks, base: int, highest: int) -> Squares:
    """The letter multipliers that lie inside their words. `base` is the first letter's position."""
    name = "letter_multipliers"
    written = spec_text(column)
    specs, codes = factorize_if_repetitive(written)
    plain, unreadable, times = plain_specs(text_or_empty(specs))
    counts, pairs = _number_lists(plain, 2)
    positions = pairs[:, 0] - base
    factors = np.ascontiguousarray(pairs[:, 1])
    wrong_factor = mask_from_indices(
        rows_holding(np.flatnonzero((factors < 2) | (factors > highest)), offsets_of(counts)),
        len(specs),
    )
    rows, items = _spread_to_rows(counts, codes)
    squares = Squares(rows, positions.take(items), factors.take(items))
    inside = squares.positions.view(np.uint64) < lengths.view(np.uint64).take(rows)

    def refuse(specs_failing: Mask, code: str, why: str) -> None:
        if specs_failing.any():
            checks.refuse(specs_failing.take(codes), code, name, f'{name} "', written, why)

    refuse(
        unreadable,
        "invalid_letter_multipliers",
        '" cannot be read; write position:factor pairs, as in 0:2;3:3',
    )
    refuse(
        wrong_factor,
        "invalid_letter_factor",
        f'" has a factor that no square gives; it must be {_either(range(2, highest + 1))}',
    )
    checks.refuse(
        mask_from_indices(rows[~inside], len(codes)),
        "position_out_of_range",
        name,
        f'{name} "',
        written,
        f'" has a position outside the word; its letters are numbered {base} to ',
        lambda failing: lengths[failing] - 1 + base,
    )
    refuse(
        _with_repeats(counts, positions),
        "duplicate_position",
        '" gives a position twice; a square has one premium',
    )
    if times.any():
        checks.notice(TIME_NOTICE, times.take(codes) & ~checks.refused)
    return squares.only(inside)


def blank_squares(column: Any, lengths: Ints, checks: Checks, base: int) -> Squares:
    """The blanks that lie inside their words. Rows with any other are refused."""
    written = compact_text(column)
    specs, codes = factorize_if_repetitive(written)
    plain, unreadable = plain_positions(text_or_empty(specs))
    counts, numbers = _number_lists(plain, 1)
    positions = numbers[:, 0] - base
    rows, items = _spread_to_rows(counts, codes)
    squares = Squares(rows, positions.take(items), np.zeros(len(rows), np.int64))
    inside = squares.positions.view(np.uint64) < lengths.view(np.uint64).take(rows)
    checks.refuse(
        (unreadable | _with_repeats(counts, positions)).take(codes)
        | mask_from_indices(rows[~inside], len(codes)),
        "invalid_blanks",
        "blanks",
        'blanks "',
        written,
        f'" must list different positions inside the word, counted from {base}, as in 1;4',
    )
    return squares.only(inside)


def word_factors(column: Any, allowed: tuple[int, ...], checks: Checks, marks: Marks) -> Ints:
    """Each row's word multiplier, or 0 where it is refused as not `allowed`."""
    written = to_arrow(column)
    if pa.types.is_integer(written.type):
        numbers = read_numbers(written, marks)
    else:
        spellings, codes = factorize(compact_text(written))
        text = pc.utf8_upper(pc.utf8_trim_whitespace(text_or_empty(spellings)))
        for pattern, plain in {
            "^DW$": "2",
            "^TW$": "3",
            "^QW$": "4",
            r"^[X×]\s*(\d+)$|^(\d+)\s*[X×]$": r"\1\2",
        }.items():
            text = pc.replace_substring_regex(text, pattern, plain)
        numbers = read_numbers(text, marks).take(codes)
    factors = numbers.values + numbers.missing
    legal = mask_from_indices(np.array(allowed), max(allowed) + 2).take(factors, mode="clip")
    choices = _either(allowed) if len(allowed) < 20 else "a product of the board's word premiums"
    why = f'" is not allowed; it must be {choices}, or empty for 1'
    checks.refuse(
        ~legal, "invalid_word_multiplier", "word_multiplier", 'word_multiplier "', written, why
    )
    return factors * legal
