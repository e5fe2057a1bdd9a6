"""Rows as JSON Lines, with every number written exactly."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, text_bytes, to_arrow, without_dictionary
from pipeline.columns.renaming import without_repeats
from pipeline.columns.text import JSON, as_text, join_texts, matches


def _strings(text: pa.Array) -> pa.Array:
    quoted = pc.binary_join_element_wise('"', text, '"', "")
    odd = matches(text, r'["\\\x00-\x1f\x{85}\x{2028}\x{2029}]')
    if not odd.any():
        return quoted
    return pc.replace_with_mask(
        quoted, odd, pa.array(map(json.dumps, text.filter(odd).to_pylist()))
    )


def _values(column: Any) -> pa.Array:
    array = without_dictionary(to_arrow(column))
    kind = array.type
    if kind == JSON:
        return pc.replace_substring_regex(array.storage, r"[\r\n]", " ")
    text = as_text(array)
    if pa.types.is_floating(kind):
        # A whole float stays a float, and JSON has no NaN or infinity.
        text = pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
        return pc.if_else(matches(text, "n"), _strings(text), text)
    is_json = (pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal, pa.types.is_nested)
    if any(test(kind) for test in is_json):
        return text
    return _strings(text)


def json_lines(table: pa.Table, ending: str = "\n") -> Ints:
    """The bytes of one JSON object for each row, each followed by `ending`."""
    parts: list[Any] = []
    for name, column in zip(without_repeats(table.column_names), table.columns, strict=True):
        parts += [
            f"{',' if parts else '{'}{json.dumps(name, ensure_ascii=False)}:",
            _values(column).fill_null("null"),
        ]
    return text_bytes(join_texts(*parts, "}" + ending))[0]
