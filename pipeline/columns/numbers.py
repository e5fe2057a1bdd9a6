"""Whole numbers from any column, in every usual spelling, without passing through a float."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    factorize,
    null_unless,
    text_bytes,
    to_arrow,
    to_integers,
    to_mask,
)
from pipeline.columns.checks import Checks
from pipeline.columns.notation import cells_in_ascii
from pipeline.columns.text import matches, text_or_empty
from pipeline.option_names import DECIMAL

LARGEST = 10**18

NUMBER_CODES = {
    "missing_value": "The cell is empty.",
    "boolean_value": "The cell holds true or false, which is never taken as 1 or 0.",
    "not_a_number": "The cell holds no number, or one that a spreadsheet shortened (1.23457E+11).",
    "ambiguous_number": (
        "A mark before three digits could be decimal or thousands; --decimal settles it."
    ),
    "not_an_integer": "The number has a fraction.",
    "out_of_range": (
        "The number is outside the column's range, or is a float too large to be exact."
    ),
}


class Flaw(IntEnum):
    NONE = 0
    MISSING = 1
    BOOLEAN = 2
    NO_NUMBER = 3
    EXPONENT = 4
    FORMULA = 5
    AMBIGUOUS = 6
    FRACTION = 7
    INEXACT = 8
    TOO_LARGE = 9


def _refusals() -> dict[Flaw, tuple[str, str]]:
    """The error code of each flaw, and what its message says of the cell."""
    return {
        Flaw.BOOLEAN: ("boolean_value", "is a boolean, not a number"),
        Flaw.NO_NUMBER: ("not_a_number", "is not a number"),
        Flaw.EXPONENT: (
            "not_a_number",
            "has an exponent, so a spreadsheet may have dropped its digits",
        ),
        Flaw.FORMULA: (
            "not_a_number",
            "is a formula that was never calculated (open the workbook and save it)",
        ),
        Flaw.AMBIGUOUS: (
            "ambiguous_number",
            f"could have a decimal or a thousands mark ({DECIMAL} names which)",
        ),
        Flaw.FRACTION: ("not_an_integer", "is not a whole number"),
    }


_WITH_EXPONENT = r"^[+-]?\d(?:[.,](?P<decimals>\d*))?[eE]\+?(?P<power>\d\d?)$"


@dataclass(frozen=True)
class NumberFormat:
    """What is known of how a file writes numbers."""

    decimal: str | None = None
    semicolon_file: bool = False


@dataclass(frozen=True)
class Numbers:
    """A column read as whole numbers. A value is 0 where there is a flaw."""

    values: Ints
    flaws: Ints

    @property
    def readable(self) -> Mask:
        """The rows that hold a whole number."""
        return self.flaws == 0

    @property
    def missing(self) -> Mask:
        """The rows that are empty."""
        return self.flaws == Flaw.MISSING.value

    def take(self, rows: Ints) -> "Numbers":
        """Those rows alone."""
        return Numbers(self.values.take(rows), self.flaws.take(rows))

    def within(self, limit: int) -> Mask:
        """The rows that hold a whole number from `-limit` to `limit`."""
        return self.readable & ~self.outside(-limit, limit)

    def outside(self, low: int, high: int) -> Mask:
        """The rows whose number is not from `low` to `high`, or is too large to be exact."""
        if low <= self.values.min(initial=low) and self.values.max(initial=high) <= high:
            return self.flaws >= Flaw.INEXACT.value
        beyond = ((self.values < low) | (self.values > high)) & self.readable
        return beyond | (self.flaws >= Flaw.INEXACT.value)

    def nullable(self) -> pd.arrays.IntegerArray:
        """The numbers, with NA for each flaw."""
        return pd.arrays.IntegerArray(self.values, ~self.readable)


def read_numbers(column: Values, number_format: NumberFormat) -> Numbers:
    """A column of any type as whole numbers, with a flaw for each row that holds none."""
    array = to_arrow(column)
    kind = array.type
    if pa.types.is_dictionary(kind):
        values, codes = factorize(array)
        return read_numbers(values, number_format).take(codes)
    if pa.types.is_decimal(kind) or pa.types.is_uint64(kind):
        try:
            array = array.cast(pa.int64())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return _from_text(text_or_empty(array), NumberFormat(decimal="."))
    if pa.types.is_integer(array.type):
        if array.null_count:
            flaws = to_mask(array.is_null()).astype(np.int8)
        else:
            flaws = np.zeros(len(array), np.int8)
        return Numbers(to_integers(array).astype(np.int64, copy=False), flaws)
    if pa.types.is_floating(kind):
        return _from_floats(array)
    if pa.types.is_duration(kind):
        return Numbers(np.zeros(len(array), np.int64), np.full(len(array), Flaw.NO_NUMBER, np.int8))
    text = text_or_empty(array)
    if len(text_bytes(text)[0]) <= 2 * len(text):
        values, codes = factorize(text)
        return _from_text(values, number_format).take(codes)
    return _from_text(text, number_format)


def _from_floats(array: pa.Array) -> Numbers:
    floats = array.to_numpy(zero_copy_only=False)
    exact_below = 2.0 ** (np.finfo(floats.dtype).nmant + 1)
    with np.errstate(invalid="ignore"):
        flaws = np.select(
            [
                to_mask(array.is_null()),
                ~np.isfinite(floats),
                floats != np.floor(floats),
                abs(floats) >= exact_below,
            ],
            [Flaw.MISSING, Flaw.NO_NUMBER, Flaw.FRACTION, Flaw.INEXACT],
        ).astype(np.int8)
    return Numbers(np.where(flaws == 0, floats, 0).astype(np.int64), flaws)


def _from_text(text: pa.Array, number_format: NumberFormat) -> Numbers:
    lengths = np.diff(text_bytes(text)[1])
    plain = to_mask(pc.ascii_is_decimal(text)) & (lengths <= 18)
    flaws = (lengths == 0).astype(np.int8)
    values = to_integers(null_unless(text, plain).cast(pa.int64()))
    if len(odd := np.flatnonzero(~plain & (lengths > 0))):
        values = values.copy()
        spellings, codes = factorize(text.take(odd))
        spelt = _from_spellings(spellings, number_format).take(codes)
        values[odd], flaws[odd] = spelt.values, spelt.flaws
    return Numbers(values, flaws)


def _grammar(decimal: str) -> str:
    groups = "|".join(rf"([{mark}]\d{{3}})+" for mark in " '.," if mark != decimal)
    return rf"^[+-]?((\d+|[1-9]\d{{0,2}}({groups}))([{decimal}]\d*)?|[{decimal}]\d+)$"


def without_exponents(text: pa.Array) -> pa.Array:
    """Spell out `1.5887E+04`, whose digits are all there.

    From 10^15, they may be a float's noise.
    """
    found = matches(text, _WITH_EXPONENT)
    if not found.any():
        return text
    parts = pc.extract_regex(text.filter(found), _WITH_EXPONENT)
    decimals = parts.field("decimals")
    power = parts.field("power").cast(pa.int32()).to_numpy()
    digits_given = pc.binary_length(decimals).to_numpy()
    digits_needed = pc.binary_length(pc.ascii_rtrim(decimals, "0")).to_numpy()
    is_whole = (digits_needed <= power) & (power <= digits_given) & (power < 15)
    values = pc.replace_substring(text.filter(found).filter(is_whole), ",", ".").cast(pa.float64())
    found[found] = is_whole
    return pc.replace_with_mask(text, found, values.cast(pa.int64()).cast(pa.string()))


def _from_spellings(text: pa.Array, number_format: NumberFormat) -> Numbers:
    text = without_exponents(pc.utf8_trim_whitespace(cells_in_ascii(text)))
    nothing = np.zeros(len(text), bool)
    by_point = matches(text, _grammar(".")) if number_format.decimal != "," else nothing
    by_comma = matches(text, _grammar(",")) if number_format.decimal != "." else nothing
    # "2,500" and "2.500" fit both grammars. Only the mark that the file's locale groups with is
    # trusted.
    grouping, doubtful = (".", ",") if number_format.semicolon_file else (",", ".")
    ambiguous = by_point & by_comma & to_mask(pc.match_substring(text, doubtful))
    if grouping == ".":
        by_point = by_point & ~by_comma
    signed, text = text, pc.ascii_ltrim(text, "+-")
    for mark in "' ":
        text = pc.replace_substring(text, mark, "")
    point_form = pc.replace_substring(text, ",", "")
    comma_form = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    unsigned = pc.if_else(by_point, point_form, pc.if_else(by_comma, comma_form, "0"))
    halves = pc.split_pattern(pc.binary_join_element_wise(unsigned, "", "."), ".")
    digits = pc.utf8_lpad(pc.ascii_ltrim(pc.list_element(halves, 0), "0"), 19, "0")
    fraction = pc.greater(pc.binary_length(pc.ascii_trim(pc.list_element(halves, 1), "0")), 0)
    too_large = pc.or_(pc.greater(pc.binary_length(digits), 19), pc.greater(digits, str(2**63 - 1)))
    flaws = np.select(
        [ambiguous, to_mask(fraction), to_mask(too_large)],
        [Flaw.AMBIGUOUS, Flaw.FRACTION, Flaw.TOO_LARGE],
    ).astype(np.int8)
    if len(others := np.flatnonzero(~by_point & ~by_comma)):
        flaws[others] = _why_no_number(signed.take(others))
    values = pc.if_else(flaws == 0, digits, "0").cast(pa.int64()).to_numpy()
    return Numbers(np.where(to_mask(pc.starts_with(signed, "-")), -values, values), flaws)


def _why_no_number(text: pa.Array) -> Ints:
    patterns = {
        Flaw.MISSING: "^$",
        Flaw.BOOLEAN: "(?i)^(true|false|vrai|faux)$",
        Flaw.EXPONENT: r"^[+-]?\d+([.,]\d*)?[eE][+-]?\d+$",
        Flaw.FORMULA: "^=",
    }
    return np.select(
        [matches(text, pattern) for pattern in patterns.values()], list(patterns), Flaw.NO_NUMBER
    )


def refuse_flaws(numbers: Numbers, column: Values, name: str, checks: Checks, wanted: str) -> None:
    """Refuse the rows that hold no whole number. `wanted` says what would be right."""
    if not numbers.flaws.any():
        return
    checks.refuse(numbers.missing, "missing_value", name, f"{name} is empty; it must be {wanted}")
    for flaw, (code, why) in _refusals().items():
        checks.refuse(
            numbers.flaws == flaw.value,
            code,
            name,
            f'{name} "',
            column,
            f'" {why}; it must be {wanted}',
        )


def whole_numbers(
    column: Values,
    name: str,
    checks: Checks,
    number_format: NumberFormat,
    low: int,
    high: int,
    *,
    optional: bool = False,
) -> Numbers:
    """Read whole numbers from `low` to `high`, and refuse the other rows."""
    numbers = read_numbers(column, number_format)
    wanted = f"a whole number from {low:,} to {high:,}".replace(f"{LARGEST:,}", "10^18")
    if optional:
        checked = Numbers(numbers.values, np.where(numbers.missing, 0, numbers.flaws))
    else:
        checked = numbers
    refuse_flaws(checked, column, name, checks, wanted)
    inexact = numbers.flaws == Flaw.INEXACT.value
    why = '" is a float too large to be exact; store it as an integer or as text'
    checks.refuse(inexact, "out_of_range", name, f'{name} "', column, why)
    outside = numbers.outside(low, high)
    checks.refuse(
        outside,
        "out_of_range",
        name,
        f'{name} "',
        column,
        f'" is out of range; it must be {wanted}',
    )
    if outside.any():
        return Numbers(np.where(outside, 0, numbers.values), numbers.flaws)
    return numbers
