"""The many ways to write letter multipliers, each turned into the plain one: `0:2;3:3`."""

import json
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, to_arrow, to_mask
from pipeline.columns.text import as_text, compact_text, join_texts, matches, text_or_empty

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


def spec_text(column: Any) -> pa.Array:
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
