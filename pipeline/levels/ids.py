"""Tells when two spellings are one id, and gives ids the forms that are quick to compare.

Only spellings that are surely one id are merged, such as a UUID in either letter case, or one time
in two zones. Ids come in their plain spelling (see `columns/keys.py`), unless stated.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    fits_int64,
    null_unless,
    text_bytes,
    to_arrow,
    to_integers,
    to_mask,
    without_dictionary,
)
from pipeline.columns.checks import Checks
from pipeline.columns.hashes import fingerprints, uuid_fingerprints
from pipeline.columns.keys import INVISIBLE, is_printable_ascii, plain_keys, trimmed_keys
from pipeline.columns.orders import NO_ORDER, look_like_times, read_orders
from pipeline.columns.text import JSON, as_text, is_text, join_texts, matches, text_or_empty
from pipeline.tables.writing.text import unguarded

_UUID = r"^\{?[0-9A-Fa-f]{8}(-?[0-9A-Fa-f]{4}){3}-?[0-9A-Fa-f]{12}\}?$"
_SHORTEST_UUID = 32
_ISO_DATE_OR_DECIMAL_SECONDS = r"^(\d{4}-\d\d-\d\d|\d{10}\.\d{1,9}$)"
# Any number of so many digits fits 64 bits without a sign.
_MOST_DIGITS = 19
# A count of seconds since 1970 has ten digits, so these start those of nanoseconds and so on.
_FINER_TICKS = (10**18, 10**15, 10**12)
# What databases and programs write for nothing.
_NOTHING = ["null", "(null)", "none", "nil", "nan", "nat", "na", "n/a", "<na>", "undefined", "\\n"]
_LONGEST_NOTHING = max(map(len, _NOTHING))


def holds_nothing(column: Values) -> Mask:
    """Find the cells that are empty, or hold a word for nothing such as NULL."""
    cells = without_dictionary(to_arrow(column))
    if not is_text(cells.type) and cells.type != JSON:
        return to_mask(cells.is_null(nan_is_null=True))
    text = trimmed_keys(text_or_empty(cells))
    data, offsets = text_bytes(text)
    lengths = np.diff(offsets)
    is_nothing = lengths == 0
    # Only the few cells that could be such a word are looked up.
    rows = np.flatnonzero((lengths <= _LONGEST_NOTHING) & ~is_nothing)
    starts = data.take(offsets.take(rows))
    rows = rows[(starts < ord("0")) | (starts > ord("9"))]
    is_nothing[rows] = to_mask(pc.is_in(pc.ascii_lower(text.take(rows)), pa.array(_NOTHING)))
    return is_nothing


def split_ids(ids: Values) -> tuple[Ints, Mask, pa.Array]:
    """Split ids into integers, which are much quicker to compare, and texts.

    Returns an unsigned integer for each row, which rows it stands for, and the other rows' texts.
    An integer and its digits are one id.

    >>> integers, is_integer, texts = split_ids(pa.array(["7", "007", None]))
    >>> integers[is_integer].tolist(), texts.to_pylist()
    ([7], ['007', ''])
    """
    cells = to_arrow(ids)
    if fits_int64(cells.type):
        integers = to_integers(cells.cast(pa.int64()))
        is_integer = (integers >= 0) & to_mask(cells.is_valid())
        return integers.view(np.uint64), is_integer, text_or_empty(_only(cells, ~is_integer))
    text = text_or_empty(cells)
    is_integer = _are_integers(text)
    if is_integer.any():
        integers = to_integers(null_unless(text, is_integer).cast(pa.uint64()))
    else:
        integers = np.broadcast_to(np.uint64(0), len(text))
    return integers, is_integer, _only(text, ~is_integer)


def are_all_integers(ids: pa.Array) -> bool:
    """Whether each of these texts is an integer in its one plain spelling."""
    return bool(_are_integers(ids).all())


def _only(cells: pa.Array, chosen: Mask) -> pa.Array:
    if chosen.all():
        return cells
    return cells.take(np.flatnonzero(chosen))


def _are_integers(text: pa.Array) -> Mask:
    """Find the texts that are digits, without a leading zero."""
    data, offsets = text_bytes(text)
    lengths = np.diff(offsets)
    is_integer = (lengths > 0) & (lengths <= _MOST_DIGITS)
    if not is_integer.any():
        return is_integer
    starts = data.take(offsets[:-1], mode="clip")
    is_zero = (starts == ord("0")) & (lengths == 1)
    is_integer &= is_zero | ((starts >= ord("1")) & (starts <= ord("9")))
    if is_integer.any() and (data.min() < ord("0") or data.max() > ord("9")):
        rows = np.flatnonzero(is_integer)
        is_integer[rows] = to_mask(pc.ascii_is_decimal(text.take(rows)))
    return is_integer


def _lower_case_uuids(texts: pa.Array) -> pa.Array:
    data, offsets = text_bytes(texts)
    is_uuid = np.diff(offsets) >= _SHORTEST_UUID
    # A byte below "A" wraps around to a large number, so one comparison checks both ends.
    if not is_uuid.any() or (data - np.uint8(ord("A"))).min() > ord("F") - ord("A"):
        return texts
    is_uuid[is_uuid] = matches(_only(texts, is_uuid), _UUID)
    return pc.if_else(is_uuid, pc.ascii_lower(texts), texts) if is_uuid.any() else texts


def player_keys(names: pa.Array) -> pa.Array:
    """Put each UUID in lower case, and take off any guard against formulas.

    Where that changes nothing, the result is mostly the very array that was given.
    """
    return _lower_case_uuids(unguarded(names))


def session_fingerprints(ids: Values) -> tuple[Ints, Mask]:
    """Give 64 bits for each session id, and tell which rows name no session.

    They ignore the case of a UUID, padding, invisible marks, and the unit and zone of a time.

    >>> ids = ["2026-02-02 02:40:00.250Z", "2026-02-02T03:40:00.25+01", "1770000000250000"]
    >>> session_fingerprints(pa.array(ids))[0].tolist()
    [1770000000250, 1770000000250, 1770000000250]
    """
    cells = to_arrow(ids)
    if cells.type == pa.uuid():
        # A column of this type comes only from a database, which has no other spelling of them.
        return uuid_fingerprints(cells), to_mask(cells.is_null())
    prints, is_integer, texts = split_ids(cells)
    lacks_session = np.zeros(len(prints), bool)
    if not len(texts):
        return _in_coarsest_unit(prints), lacks_session
    keys = _times_as_ticks(_lower_case_uuids(_without_noise(texts)))
    if keys is texts:
        of_texts = fingerprints(keys)
    else:
        # A time is an integer by now.
        ticks, is_time, _ = split_ids(keys)
        of_texts = np.where(is_time, _in_coarsest_unit(ticks), fingerprints(keys))
    if not is_integer.any():
        return of_texts, holds_nothing(keys)
    prints, rows = _in_coarsest_unit(prints).copy(), np.flatnonzero(~is_integer)
    prints[rows], lacks_session[rows] = of_texts, holds_nothing(keys)
    return prints, lacks_session


def unread_fingerprints(ids: Values) -> tuple[Ints, Mask]:
    """Likewise for a column that no job reads, whose ids are not yet in their plain spelling."""
    keys, is_damaged = plain_keys(ids)
    if is_damaged.any():
        # A retry has lost the same digits.
        keys = pc.if_else(is_damaged, as_text(ids), keys)
    return session_fingerprints(keys)


def _without_noise(texts: pa.Array) -> pa.Array:
    if not is_printable_ascii(texts):
        texts = pc.replace_substring_regex(texts, INVISIBLE, "")
    return trimmed_keys(texts)


def _times_as_ticks(ids: pa.Array) -> pa.Array:
    """Rewrite each ISO time, and seconds with decimals, as nanoseconds since 1970."""
    # Cheap tests find the candidates, and only those are matched against the pattern.
    is_time = look_like_times(ids)
    data, offsets = text_bytes(ids)
    if len(data):
        is_time |= data.take(offsets[:-1] + len("1770000000"), mode="clip") == ord(".")
    is_time[is_time] = matches(_only(ids, is_time), _ISO_DATE_OR_DECIMAL_SECONDS)
    if not is_time.any():
        return ids
    written = ids.filter(is_time)
    times = read_orders(written, Checks(len(written)))
    decimals = pc.utf8_lpad(as_text(times["order_fraction"]), 9, "0")
    ticks = join_texts(as_text(times["order"]), decimals)
    is_read = (times["order_kind"] != NO_ORDER).to_numpy()
    return pc.replace_with_mask(ids, is_time, pc.if_else(is_read, ticks, written))


def _in_coarsest_unit(ids: Ints) -> Ints:
    """Rewrite each integer that may count ticks since 1970 in the largest unit that holds it."""
    if ids.max(initial=0) < min(_FINER_TICKS):
        return ids
    for least in _FINER_TICKS:
        coarser = ids // 1000
        ids = np.where((coarser * 1000 == ids) & (ids >= least) & (ids < 10 * least), coarser, ids)
    return ids
