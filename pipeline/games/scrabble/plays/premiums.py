"""Scrabble's multipliers and blanks, read and checked.

Each distinct spelling is turned into the plain one, `0:2;3:3`, and parsed once.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    expand_runs,
    factorize,
    factorize_if_repetitive,
    mask_from_indices,
    offsets_of,
    rows_holding,
    segment_sums,
    text_bytes,
    to_arrow,
    to_mask,
)
from pipeline.columns.checks import Checks
from pipeline.columns.numbers import NumberFormat, read_numbers
from pipeline.columns.text import as_text, compact_text, join_texts, matches, text_or_empty
from pipeline.games.scrabble.rules import Squares

_WHOLE = r"-?\d{1,18}"
_PAIR = f"{_WHOLE}:{_WHOLE}"
_USUAL = r"^(\d\d?:\d(;\d\d?:\d)*)?$"
_TIME = re.compile(
    r"(?:1899-12-3\d[T ]|1900-01-01[T ])?(\d{1,4}):(\d\d)(?::00(?:\.0+)?)?\s*([AP]M)?", re.I
)
_FACTOR_KEYS = ("multiplier", "factor")
_REWRITES = {
    r"[\s\x{a0}]*[:=][\s\x{a0}]*": ":",
    r"[\s\x{a0};,|]+": ";",
    r"^;|;$|\.0+\b": "",
    r":DL\b": ":2",
    r":TL\b": ":3",
    r":QL\b": ":4",
    r":X?\+?(\d+)[XL]?\b": r":\1",
    # Such numbers are readable but never right; the checks that follow say why.
    r":-?(\d*\.\d+|\d{19,})": ":0",
    r"\d{19,}:": "9" * 18 + ":",
}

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


def spec_text(column: Values) -> pa.Array:
    """A column of multipliers as text. Lists of structs and maps become `position:factor` pairs."""
    array = to_arrow(column)
    if pa.types.is_map(array.type):
        array = array.cast(
            pa.list_(
                pa.struct([("position", array.type.key_type), ("factor", array.type.item_type)])
            )
        )
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        items = array.flatten()
        if pa.types.is_struct(items.type):
            names = [field.name.lower() for field in items.type]
        else:
            names = []
        factor = next((name for name in _FACTOR_KEYS if name in names), None)
        if factor and "position" in names:
            parts = [
                text_or_empty(pc.struct_field(items, names.index(name)))
                for name in ("position", factor)
            ]
            lengths = pc.list_value_length(array).fill_null(0).to_numpy()
            lists = pa.ListArray.from_arrays(
                np.append(0, np.cumsum(lengths)), join_texts(*parts, separator=":")
            )
            return pc.binary_join(lists, ";")
    return compact_text(array)


def plain_specs(specs: pa.Array) -> tuple[pa.Array, Mask, Mask]:
    """Each spec in its plain form, or empty; which were unreadable; and which were times."""
    odd = ~matches(specs, _USUAL)
    unreadable, times = np.zeros((2, len(specs)), bool)
    if not odd.any():
        return specs, unreadable, times
    text = pc.utf8_trim_whitespace(specs.filter(odd))
    times[odd] = were_times = matches(text, f"(?i)^{_TIME.pattern}$")
    for chosen, rewrite in ((were_times, _from_time), (matches(text, r"^[\[{]"), _from_json)):
        if chosen.any():
            text = pc.replace_with_mask(
                text, chosen, pa.array(map(rewrite, text.filter(chosen).to_pylist()))
            )
    text = pc.ascii_upper(text)
    for pattern, replacement in _REWRITES.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    readable = matches(text, f"^({_PAIR}(;{_PAIR})*)?$")
    unreadable[odd] = ~readable
    return pc.replace_with_mask(specs, odd, pc.if_else(readable, text, "")), unreadable, times


def plain_positions(specs: pa.Array) -> tuple[pa.Array, Mask]:
    """Lists of positions in the plain form `1;4`, and which were unreadable."""
    text = pc.replace_substring_regex(as_text(specs), r"[\s;,|\[\]]+", ";")
    text = pc.replace_substring_regex(text, r"^;|;$|\.0+\b", "")
    readable = pc.match_substring_regex(text, f"^({_WHOLE}(;{_WHOLE})*)?$")
    return pc.if_else(readable, text, ""), ~to_mask(readable)


def _from_time(text: str) -> str:
    found = _TIME.fullmatch(text)
    if not found:
        return text
    hours, minutes, half = found.groups()
    if half:
        position = int(hours) % 12 + 12 * (half.upper() == "PM")
    else:
        position = int(hours)
    return f"{position}:{minutes}"


def _from_json(text: str) -> str:
    try:
        # Objects are kept as tuples of pairs, so that a repeated key is seen.
        items = json.loads(text, object_pairs_hook=tuple, parse_float=str, parse_int=str)
        if isinstance(items, tuple) and "position" in dict(items):
            items = [items]
        return ";".join(_json_pair(item, in_object=isinstance(items, tuple)) for item in items)
    except (ValueError, TypeError, KeyError, RecursionError):
        return "?"


def _json_pair(item: Any, *, in_object: bool) -> str:
    if isinstance(item, str):
        return item or "?"
    if isinstance(item, tuple) and not in_object:
        fields = dict(item)
        if len(fields) < len(item):
            return "?"
        item = [fields["position"], *(fields[key] for key in _FACTOR_KEYS if key in fields)]
    position, factor = item
    return ":".join((position, factor))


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
    items = pd.DataFrame({"spec": suspects[owners], "position": positions[places]})
    return mask_from_indices(items.loc[items.duplicated(), "spec"].to_numpy(), len(counts))


def _spread_to_rows(counts: Ints, codes: Ints) -> tuple[Ints, Ints]:
    """For each item of each row's spec: the row, and the item's place in the distinct specs."""
    return expand_runs(offsets_of(counts).take(codes), counts.take(codes))


def _either(numbers: Sequence[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} or {numbers[-1]}"


def letter_squares(
    column: Values, lengths: Ints, checks: Checks, base: int, highest: int
) -> Squares:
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


def blank_squares(column: Values, lengths: Ints, checks: Checks, base: int) -> Squares:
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


def plain_word_factors(spellings: pa.Array) -> pa.Array:
    """Word multipliers as text, with `DW` and `x2` as `2`."""
    text = pc.utf8_upper(pc.utf8_trim_whitespace(text_or_empty(spellings)))
    for pattern, plain in {
        "^DW$": "2",
        "^TW$": "3",
        "^QW$": "4",
        r"^[X×]\s*(\d+)$|^(\d+)\s*[X×]$": r"\1\2",
    }.items():
        text = pc.replace_substring_regex(text, pattern, plain)
    return text


def word_factors(
    column: Values, allowed: tuple[int, ...], checks: Checks, number_format: NumberFormat
) -> Ints:
    """Each row's word multiplier, or 0 where it is refused as not `allowed`."""
    written = to_arrow(column)
    if pa.types.is_integer(written.type):
        numbers = read_numbers(written, number_format)
    else:
        spellings, codes = factorize(compact_text(written))
        numbers = read_numbers(plain_word_factors(spellings), number_format).take(codes)
    factors = numbers.values + numbers.missing
    legal = mask_from_indices(np.array(allowed), max(allowed) + 2).take(factors, mode="clip")
    choices = _either(allowed) if len(allowed) < 20 else "a product of the board's word premiums"
    why = f'" is not allowed; it must be {choices}, or empty for 1'
    checks.refuse(
        ~legal, "invalid_word_multiplier", "word_multiplier", 'word_multiplier "', written, why
    )
    return factors * legal
