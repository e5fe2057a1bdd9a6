"""Numbers, dates and lists as other scripts type them, rewritten in ASCII.

A column of notation holds times, positions, lists of numbers or one of a few choices. Words and
names stay as they were typed. So do a round and a night's date, which also name things; they are
rewritten only to be parsed.
"""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import text_bytes
from pipeline.columns.text import JSON, as_text, holds_text

# They steer text that runs from right to left, and come along unseen when it is copied.
DIRECTION_MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"

# Arabic, Persian and full-width digits, and the spaces and signs within a number.
_IN_NUMBERS = {
    **{chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0xFF10) for digit in range(10)},
    **dict.fromkeys("\u00a0\u202f\u2009\u066c", " "),
    "\u2019": "'",
    "\u2212": "-",
    "\u066b": ".",
}
_IN_NOTATION = {**_IN_NUMBERS, "،": ",", "؛": ";", "٪": "%", **dict.fromkeys(DIRECTION_MARKS, "")}
_TRANSLATION = str.maketrans(_IN_NOTATION)


def _replaced(text: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    is_foreign = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    encoded = text.filter(is_foreign).dictionary_encode()
    spellings = encoded.dictionary
    content = text_bytes(spellings)[0].tobytes()
    for foreign, plain in replacements.items():
        if foreign.encode() in content:
            spellings = pc.replace_substring(spellings, foreign, plain)
    return pc.replace_with_mask(text, is_foreign, spellings.take(encoded.indices))


def _is_ascii(text: pa.Array) -> bool:
    return bool(text_bytes(text)[0].max(initial=0) < 0x80)


def with_ascii_digits(text: pa.Array) -> pa.Array:
    """Rewrite only what a number is made of. Direction marks and the signs of a list stay."""
    return text if _is_ascii(text) else _replaced(text, _IN_NUMBERS)


def cells_in_ascii(column: pa.Array) -> pa.Array:
    r"""Rewrite the cells that are not ASCII. A column that has none is returned as it is.

    >>> cells_in_ascii(pa.array(["٠:٢؛۳:۳", "\u200f12", None])).to_pylist()
    ['0:2;3:3', '12', None]
    """
    if not holds_text(column) and column.type != JSON:
        return column
    values = column.dictionary if pa.types.is_dictionary(column.type) else column
    values = values.storage if column.type == JSON else values
    if _is_ascii(as_text(values)):
        return column
    return _replaced(as_text(column), _IN_NOTATION)


def text_in_ascii(text: str) -> str:
    """The same for one text, such as an option's value or a header."""
    return text.translate(_TRANSLATION)
