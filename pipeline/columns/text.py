"""Any column as text, as one of a few choices, or quoted for a message."""

import binascii
import datetime
import json
import math
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    factorize,
    null_unless,
    text_bytes,
    text_from_bytes,
    to_arrow,
    to_integers,
    to_mask,
    uuid_bytes,
    with_dictionary,
    without_dictionary,
)
from pipeline.wording import clipped, visible

QUOTED_LENGTH = 60
# Columns of mixed or nested JSON values hold each value's JSON text.
JSON = pa.json_()

TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "vrai", "oui"], 1),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "faux", "non"], 0),
}
# What people write of a row that is not to count.
VOID_WORDS = "void(ed)?|cancell?ed|invalid(ated)?|annulée?|ملغى|ملغاة"
_NORMAL_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())
_PRINTABLE_UTF8 = (
    r"^([ -~]|"
    r"([\xc2-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf])*$"
)
# The five groups of a UUID's digits: end to end, and with room for a dash between them.
_GROUPS = {"names": list("abcde"), "formats": ["V8", "V4", "V4", "V4", "V12"]}
_UUID_DIGITS = np.dtype(_GROUPS)  # type: ignore[call-overload]
_UUID_TEXT = np.dtype(_GROUPS | {"offsets": [0, 9, 14, 19, 24]})  # type: ignore[call-overload]
UNKNOWN = -1
# What `nbytes` leaves out of a whole array of large strings.
_LAST_OFFSET_BYTES = 8


def is_text(kind: pa.DataType) -> bool:
    """Whether this is one of Arrow's string types."""
    return (
        pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)
    )


def holds_text(column: pa.Array) -> bool:
    """Whether the column is of strings, with or without a dictionary."""
    return is_text(column.type.value_type if pa.types.is_dictionary(column.type) else column.type)


def value_text(value: Any) -> str | None:
    """A Python value as the text that a cell would hold."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, float) and math.isfinite(value) and abs(value) >= 2**53:
        # Written out in full, it would pass for an exact whole number.
        return f"{value:.16E}"
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if not hasattr(value, "tolist"):
        return _plain(value)
    return value_text(value.tolist())


def _plain(value: Any) -> Any:
    if isinstance(value, bytes | Decimal | datetime.date | datetime.time):
        return value_text(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return str(value)


def python_values(column: pa.Array) -> list[Any]:
    """The column as a list. What Python cannot hold comes as text."""
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):
        # Dates past Python's range, or a struct with a repeated field.
        return [column.slice(row, 1).to_string(skip_new_lines=True) for row in range(len(column))]


def as_text(column: Values) -> pa.Array:
    """The column as plain strings. Nulls stay null."""
    array = without_dictionary(to_arrow(column))
    kind = array.type
    if pa.types.is_string(kind):
        return array
    if kind == JSON:
        cells = array.storage.to_pylist()
        return pa.array([_unwrapped(cell) for cell in cells], pa.string())
    if kind == pa.uuid():
        return _uuid_texts(array)
    if pa.types.is_large_string(kind):
        # A slice of a large array keeps its parent's offsets, which may not fit 32 bits.
        is_whole = array.get_total_buffer_size() - array.nbytes <= _LAST_OFFSET_BYTES
        return (array if is_whole else pa.concat_arrays([array])).cast(pa.string())
    if not pa.types.is_decimal(kind) and not isinstance(kind, pa.BaseExtensionType):
        try:
            return array.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass
    return pa.array([value_text(value) for value in python_values(array)], pa.string())


def _uuid_texts(uuids: pa.Array) -> pa.Array:
    """Write values of 16 bytes as UUIDs."""
    digits = np.frombuffer(binascii.hexlify(uuid_bytes(uuids).tobytes()), _UUID_DIGITS)
    texts = np.full(36 * len(uuids), ord("-"), np.uint8)
    texts.view(_UUID_TEXT)[:] = digits
    texts = text_from_bytes(texts, np.arange(len(uuids) + 1) * 36)
    return null_unless(texts, to_mask(uuids.is_valid())) if uuids.null_count else texts


def _unwrapped(cell: str | None) -> str | None:
    try:
        if cell and cell[0] == '"':
            return json.loads(cell)
        return cell
    except ValueError:
        return cell


def written_text(column: Values) -> pa.Array:
    """Like `as_text`, but bytes that are no text become a UUID if there are 16, or else hex."""
    array = without_dictionary(to_arrow(column))
    if array.type == pa.binary(16):
        return _uuid_texts(array)
    if not (array.type in _BINARY or pa.types.is_fixed_size_binary(array.type)):
        return as_text(array)
    array = pa.concat_arrays([array]).cast(pa.binary())
    data, offsets = text_bytes(array)
    text = text_from_bytes(data.tobytes().hex().encode(), 2 * offsets)
    is_uuid = np.diff(offsets) == 16
    uuids = _uuid_texts(array.filter(is_uuid).cast(pa.binary(16)))
    text = pc.replace_with_mask(text, is_uuid, uuids)
    is_printable = matches(array, _PRINTABLE_UTF8)
    text = pc.if_else(is_printable, array, text.cast(pa.binary())).cast(pa.string())
    return pc.if_else(array.is_valid(), text, None)


def text_or_empty(column: Values) -> pa.Array:
    """The column as plain strings, with empty text for null."""
    text = as_text(column)
    if not text.null_count:
        return text
    data, offsets = text_bytes(text)
    nulls = np.flatnonzero(to_mask(text.is_null()))
    # A null mostly has no bytes behind it, and then nothing has to be copied.
    if (offsets.take(nulls) == offsets.take(nulls + 1)).all():
        return text_from_bytes(data, offsets)
    return text.fill_null("")


def compact_text(column: Values) -> pa.Array:
    """The column as text, still dictionary-encoded if it was."""
    array = to_arrow(column)
    keep = pa.types.is_dictionary(array.type) and is_text(array.type.value_type)
    if keep:
        return with_dictionary(array, as_text(array.dictionary))
    return as_text(array)


def join_texts(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    """Columns and fixed strings joined row by row. A null counts as empty."""
    return pc.binary_join_element_wise(*parts, separator, null_handling="replace")


def matches(text: pa.Array, pattern: str) -> Mask:
    """Which texts hold the regular expression."""
    return to_mask(pc.match_substring_regex(text, pattern))


def shortened(column: Values) -> pa.Array:
    """Values cut to a length that fits a message, with control characters spelt out."""
    text = text_or_empty(column)
    data, offsets = text_bytes(text)
    # As signed bytes, all that is not ASCII lies below the space too.
    is_plain = data.view(np.int8).min(initial=127) >= ord(" ")
    if is_plain and np.diff(offsets).max(initial=0) <= QUOTED_LENGTH:
        return text
    odd = pc.or_(
        pc.greater(pc.binary_length(text), QUOTED_LENGTH), pc.invert(pc.utf8_is_printable(text))
    )
    heads = pc.utf8_slice_codeunits(text.filter(odd), 0, QUOTED_LENGTH + 1).to_pylist()
    shown = [visible(clipped(head, QUOTED_LENGTH)) for head in heads]
    return pc.replace_with_mask(text, odd, pa.array(shown, pa.string()))


def read_choices(column: Values, spellings: Mapping[str, int], *, drop: str | None = None) -> Ints:
    """Each row's choice, or UNKNOWN, whatever its case and padding.

    `drop` is a pattern to ignore.
    """
    values, codes = factorize(compact_text(column))
    names = pc.utf8_lower(pc.utf8_trim_whitespace(text_or_empty(values)))
    if drop:
        names = pc.replace_substring_regex(names, drop, "")
    known = {
        unicodedata.normalize(form, name): choice
        for name, choice in spellings.items()
        for form in _NORMAL_FORMS
    }
    places = to_integers(pc.index_in(names, pa.array(list(known))), null=len(known))
    return np.array([*known.values(), UNKNOWN], np.int8).take(places).take(codes)
