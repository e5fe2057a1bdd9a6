"""JSON values as Python holds them here: numbers as written, and objects with every key."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from pipeline.columns.text import JSON


class _Literal(str):
    """A number, kept as it was written."""


class Pairs(tuple[tuple[str, Any], ...]):
    """An object, with any repeated key."""


def _integer(text: str) -> int | _Literal:
    if len(text) < 21 and -(2**63) <= int(text) < 2**63:
        return int(text)
    return _Literal(text)


DECODER = json.JSONDecoder(
    object_pairs_hook=Pairs, parse_float=_Literal, parse_constant=_Literal, parse_int=_integer
)


def json_text(value: Any) -> str:
    """A decoded value as JSON again."""
    if isinstance(value, Pairs):
        return "{" + ",".join(f"{json_text(key)}:{json_text(item)}" for key, item in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    if isinstance(value, _Literal):
        return value
    return json.dumps(value, ensure_ascii=False)


def type_of(value: Any) -> pa.DataType:
    """The Arrow type that holds the value exactly."""
    if isinstance(value, _Literal):
        if repr(float(value)) == value:
            return pa.float64()
        return JSON
    return {type(None): pa.null(), bool: pa.bool_(), int: pa.int64(), str: pa.string()}.get(
        type(value), JSON
    )


def json_column(values: list[Any], kind: pa.DataType) -> pa.Array:
    """Decoded values as a column of that type."""
    convert = {JSON: json_text, pa.float64(): float}.get(kind)
    if convert:
        values = [None if value is None else convert(value) for value in values]
    if kind == JSON:
        return pa.ExtensionArray.from_storage(JSON, pa.array(values, pa.string()))
    return pa.array(values, kind)


def member(value: Any, names: Sequence[str]) -> Any:
    """What a decoded value holds under these keys, one inside the other; or None."""
    for name in names:
        value = dict(value).get(name) if isinstance(value, Pairs) else None
    return value


def members(column: pa.Array, names: Sequence[str]) -> pa.Array:
    """`member` for a column of JSON."""
    cells = column.storage.to_pylist()
    return json_column([cell and member(DECODER.decode(cell), names) for cell in cells], JSON)
