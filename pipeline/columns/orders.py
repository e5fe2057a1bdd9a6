"""Columns that put rows in order: numbers, dates and times, exact to nine decimals.

A time is its seconds since 1970 in UTC. One without a zone counts as UTC.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    null_unless,
    text_bytes,
    to_arrow,
    to_integers,
    to_mask,
    without_dictionary,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.text import as_text, join_texts, matches, text_or_empty

# The whole part, the billionths, and what kind of value it is.
ORDER = ["order", "order_fraction", "order_kind"]
NO_ORDER, NUMBER, TIME = range(3)

_BILLION = 10**9
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": _BILLION}
_LARGEST = str(np.iinfo(np.int64).max)
_SECONDS_OF_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_799)
_SECONDS_IN_400_YEARS = 146_097 * 86_400
_NUMBER = r"^(?P<sign>[+-]?)(?P<whole>[0-9]{1,19})(?:\.(?P<fraction>[0-9]*))?$"
_EXPONENT = r"^-?\d(\.\d{1,20})?E\+?0{0,2}1?\d$"
# The years 2001 to 2286, in seconds since 1970.
_RECENT = (10**9, 10**10)
_ZONE = r" ?(Z|[+-]\d\d(:?\d\d)?)"
_WITH_ZONE = rf"[T ].*{_ZONE}$"
_TIME = (
    rf"^(\d{{4}}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?({_ZONE})?)?|\d{{8}}T\d{{6}}({_ZONE})?)$"
)
_DATE_LENGTH = len("2026-03-01")
_MINUTES_MARK = "2026-03-01T18:30".index(":")
_DAY_OR_MONTH_FIRST = r"^\s*\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b"


def _orders(wholes: Ints, fractions: Ints | int, known: Mask, kind: int) -> pd.DataFrame:
    parts = [wholes, np.full(len(known), fractions, np.int32), np.full(len(known), kind, np.int8)]
    if not known.all():
        parts = [np.where(known, part, 0) for part in parts]
    return frame_of(dict(zip(ORDER, parts, strict=True)))


def _from_times(times: pa.Array, later_by: Ints | int = 0) -> pd.DataFrame:
    per_second = _PER_SECOND[times.type.unit]
    ticks = to_integers(times.cast(pa.int64()))
    seconds = ticks // per_second
    rest = ticks - seconds * per_second
    seconds += later_by
    first, last = _SECONDS_OF_YEARS_1_TO_9999
    known = to_mask(times.is_valid()) & (seconds >= first) & (seconds <= last)
    return _orders(seconds, rest * (_BILLION // per_second), known, TIME)


def _from_number_texts(text: pa.Array) -> pd.DataFrame:
    signs, wholes, fractions = pc.extract_regex(text, _NUMBER).flatten()
    known = to_mask(pc.less_equal(pc.utf8_lpad(wholes, len(_LARGEST), "0"), _LARGEST))
    fractions = pc.utf8_rpad(pc.utf8_slice_codeunits(fractions, 0, 9), 9, "0")
    sign = np.where(to_mask(pc.equal(signs, "-")), -1, 1)
    wholes, fractions = (
        sign * to_integers(pc.if_else(known, part, "0").cast(pa.int64()))
        for part in (wholes, fractions)
    )
    return _orders(wholes, fractions, known, NUMBER)


def _cast_times(text: pa.Array) -> pd.DataFrame | None:
    """The orders, if Arrow can read every time. It takes all with a zone, or all without."""
    has_zone = matches(text.drop_null()[:1], _WITH_ZONE).any()
    try:
        return _from_times(text.cast(pa.timestamp("ns", "UTC" if has_zone else None)))
    except pa.ArrowInvalid:
        return None


def _from_time_texts(text: pa.Array) -> pd.DataFrame:
    if (orders := _cast_times(text)) is not None:
        return orders
    # In nanoseconds, pandas holds only the years 1678 to 2261; but the calendar repeats itself.
    years = pc.utf8_slice_codeunits(text, 0, 4).cast(pa.int64()).to_numpy()
    cycles, year_in_cycle = np.divmod(years - 1800, 400)
    moved = join_texts(as_text(1800 + year_in_cycle), pc.utf8_slice_codeunits(text, 4))
    times = pd.to_datetime(moved.to_pandas(), format="ISO8601", utc=True, errors="coerce")
    return _from_times(pa.array(times), cycles * _SECONDS_IN_400_YEARS)


def _in_plain_form(text: pa.Array) -> pa.Array:
    """Numbers without an exponent, and times without the zone's name that Go puts after it."""
    has_exponent = matches(text, _EXPONENT)
    numbers = text.filter(has_exponent).cast(pa.decimal256(60, 30)).cast(pa.string())
    text = pc.replace_with_mask(text, has_exponent, numbers)
    return pc.replace_substring_regex(text, r"( [+-]\d{4})(Z| [A-Z]{3,5})$", r"\1")


def _from_any_texts(text: pa.Array, checks: Checks) -> pd.DataFrame:
    text = pc.replace_substring(pc.ascii_upper(pc.utf8_trim_whitespace(text)), " UTC", "Z")
    is_time = matches(text, _TIME)
    if not is_time.all() and matches(text.filter(~is_time), "[A-Z]").any():
        text = _in_plain_form(text)
        is_time = matches(text, _TIME)
    orders = _from_number_texts(pc.if_else(is_time, None, text)).copy()
    if is_time.any():
        written = text.filter(is_time)
        has_zone = matches(written, _WITH_ZONE)
        # pandas 2 would give a time without a zone the zone of the one above it.
        for alike in filter(np.any, (has_zone, ~has_zone)):
            rows = np.flatnonzero(is_time)[alike]
            orders.loc[rows] = _from_time_texts(written.filter(alike)).set_axis(rows)
        if has_zone.any():
            checks.notice(
                "Times without a zone stand among times with one, and were taken as UTC", ~has_zone
            )
    return orders


def look_like_times(text: pa.Array) -> Mask:
    """The cells that are as long as a date, or have a time's first colon in its place."""
    data, offsets = text_bytes(text)
    if not len(data):
        return np.zeros(len(text), bool)
    starts, lengths = offsets[:-1], np.diff(offsets)
    has_dash = data.take(starts + len("2026"), mode="clip") == ord("-")
    has_minutes = data.take(starts + _MINUTES_MARK, mode="clip") == ord(":")
    return has_dash & ((lengths == _DATE_LENGTH) | (has_minutes & (lengths > _MINUTES_MARK)))


def _from_plain_texts(text: pa.Array) -> pd.DataFrame | None:
    """Cast the cells that are ISO times, or else those that are only digits. Others get no order.

    None if Arrow refuses one of the times.
    """
    if (is_time := look_like_times(text)).any():
        return _cast_times(null_unless(text, is_time))
    is_short = np.diff(text_bytes(text)[1]) < len(_LARGEST)
    is_number = to_mask(pc.ascii_is_decimal(text)) & is_short
    numbers = null_unless(text, is_number).cast(pa.int64())
    return _orders(to_integers(numbers), 0, is_number, NUMBER)


def _from_texts(text: pa.Array, checks: Checks) -> pd.DataFrame:
    """A cast is thirty times as fast as the patterns, so those get only the odd cells."""
    orders = _from_plain_texts(text)
    if orders is None:
        return _from_any_texts(text, checks)
    odd = np.flatnonzero(orders["order_kind"] == NO_ORDER)
    if len(odd):
        others = _from_any_texts(text.take(odd), Checks(len(odd)))
        if (others["order_kind"] == TIME).any():
            # Only all the times together show whether some lack a zone.
            return _from_any_texts(text, checks)
        orders = orders.copy()
        orders.loc[odd] = others.set_axis(odd)
    return orders


def read_orders(column: Values, checks: Checks) -> pd.DataFrame:
    """The ORDER columns. The kind is NO_ORDER where a value is empty or cannot be read."""
    values = without_dictionary(to_arrow(column))
    if pa.types.is_date(values.type):
        values = values.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(values.type):
        return _from_times(values)
    if pa.types.is_signed_integer(values.type):
        known = to_mask(values.is_valid())
        return _orders(to_integers(values.cast(pa.int64())), 0, known, NUMBER)
    if pa.types.is_floating(values.type):
        floats = values.cast(pa.float64()).to_numpy(zero_copy_only=False)
        known = abs(floats) < 2**63
        fractions, wholes = np.modf(np.where(known, floats, 0))
        return _orders(wholes.astype(np.int64), np.trunc(fractions * _BILLION), known, NUMBER)
    return _from_texts(text_or_empty(values), checks)


def optional_orders(column: Values, name: str, checks: Checks) -> pd.DataFrame:
    """Like `read_orders`, but a row whose cell holds anything else than an order is refused."""
    orders = read_orders(column, checks)
    unread = (orders["order_kind"] == NO_ORDER).to_numpy()
    if not unread.any():
        return orders
    text = null_unless(text_or_empty(column), unread)
    is_empty = matches(text, r"^\s*$")
    why = '" could be day-first or month-first; write it as YYYY-MM-DD'
    checks.refuse(matches(text, _DAY_OR_MONTH_FIRST), "invalid_order", name, f'{name} "', text, why)
    why = '" must be a number, or a time such as 2026-03-01T18:30:00Z'
    checks.refuse(unread & ~is_empty, "invalid_order", name, f'{name} "', text, why)
    return orders


def comparable(orders: pd.DataFrame) -> pd.DataFrame:
    """The ORDER columns, with each recent count of seconds, or of their thousandths, as a time.

    >>> ticks = read_orders(pa.array([1_770_000_000, 1_770_000_000_250, 7]), Checks(3))
    >>> comparable(ticks).to_numpy().tolist()
    [[1770000000, 0, 2], [1770000000, 250000000, 2], [7, 0, 1]]
    """
    is_number = orders["order_kind"].to_numpy() == NUMBER
    if not is_number.any():
        return orders[ORDER]
    numbers = orders["order"].to_numpy()
    wholes, fractions, kinds = (orders[name].to_numpy().copy() for name in ORDER)
    for per_second in _PER_SECOND.values():
        earliest, latest = (bound * per_second for bound in _RECENT)
        rows = np.flatnonzero(is_number & (numbers >= earliest) & (numbers < latest))
        wholes[rows], rest = np.divmod(numbers[rows], per_second)
        fractions[rows] = rest * (_BILLION // per_second) + fractions[rows] // per_second
        kinds[rows] = TIME
    return frame_of(dict(zip(ORDER, (wholes, fractions, kinds), strict=True))).set_axis(
        orders.index
    )


def is_later(orders: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """Compare the ORDER columns of two frames, row by row. Any order is later than none."""
    wholes, fractions, kinds = (orders[name].to_numpy() for name in ORDER)
    other_wholes, other_fractions, other_kinds = (others[name].to_numpy() for name in ORDER)
    is_after = (wholes > other_wholes) | ((wholes == other_wholes) & (fractions > other_fractions))
    return (kinds > other_kinds) | ((kinds == other_kinds) & is_after)


def order_texts(orders: pd.DataFrame) -> pa.Array:
    """Text that `read_orders` reads back as the same orders."""
    wholes, fractions, kinds = (orders[name].to_numpy() for name in ORDER)
    digits = pc.utf8_rtrim(pc.utf8_lpad(as_text(abs(fractions)), 9, "0"), "0")
    decimals = pc.if_else(fractions != 0, join_texts(".", digits), "")
    times = pa.array(wholes * (kinds == TIME), pa.timestamp("s")).cast(pa.string())
    signs = pc.if_else((wholes == 0) & (fractions < 0), "-", "")
    return pc.choose(
        kinds,
        pa.scalar(None, pa.string()),
        join_texts(signs, as_text(wholes), decimals),
        join_texts(pc.replace_substring(times, " ", "T"), decimals, "Z"),
    )
