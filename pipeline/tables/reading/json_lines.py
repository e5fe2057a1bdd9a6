"""JSON Lines. A first pass settles each key's type, so that no late value is lost or turned
into a float.
"""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from pipeline.batch import Batch
from pipeline.columns.checks import Checks
from pipeline.columns.names import Wanted
from pipeline.columns.text import JSON
from pipeline.errors import ScorepipeError
from pipeline.tables import limits
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.cells import BAD_BYTES
from pipeline.tables.reading.encodings import Text
from pipeline.tables.reading.headers import check_width
from pipeline.tables.reading.streams import Bytes

UNPARSED = "unparsed_line"
_PLAIN_TYPES = (pa.null(), pa.bool_(), pa.int64(), pa.string())
_STRINGS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')


class _Literal(str):
    """A number, kept as it was written."""


class _Pairs(tuple[tuple[str, Any], ...]):
    """An object, with any repeated key."""


def _integer(text: str) -> int | _Literal:
    if len(text) < 21 and -(2**63) <= int(text) < 2**63:
        return int(text)
    return _Literal(text)


_decode = json.JSONDecoder(
    object_pairs_hook=_Pairs, parse_float=_Literal, parse_constant=_Literal, parse_int=_integer
).decode


def _written(value: Any) -> str:
    if isinstance(value, _Pairs):
        return "{" + ",".join(f"{_written(key)}:{_written(item)}" for key, item in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_written, value)) + "]"
    if isinstance(value, _Literal):
        return value
    return json.dumps(value, ensure_ascii=False)


def _type_of(value: Any) -> pa.DataType:
    if isinstance(value, _Literal):
        if repr(float(value)) == value:
            return pa.float64()
        return JSON
    return {type(None): pa.null(), bool: pa.bool_(), int: pa.int64(), str: pa.string()}.get(
        type(value), JSON
    )


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    convert = {JSON: _written, pa.float64(): float}.get(kind)
    if convert:
        values = [None if value is None else convert(value) for value in values]
    if kind == JSON:
        return pa.ExtensionArray.from_storage(JSON, pa.array(values, pa.string()))
    return pa.array(values, kind)


class JsonLinesFile:
    def __init__(
        self, content: Bytes, wanted: Wanted, options: ReadOptions, notices: list[str]
    ) -> None:
        content.keep_whole()
        self._content, self._options = content, options
        self._text = Text(content, options.encoding, notices)
        kinds: dict[str, set[pa.DataType]] = {}
        for block, line in self._blocks():
            if (table := _parse_flat(block, None)) is not None:
                found = [
                    (field.name, pa.string() if pa.types.is_timestamp(field.type) else field.type)
                    for field in table.schema
                ]
            else:
                found = [
                    (key, _type_of(value))
                    for _, row, _ in self._rows(block, line)
                    for key, value in row.items()
                ]
            for key, kind in dict.fromkeys(found):
                kinds.setdefault(key, set()).add(kind)
            check_width(content.name, len(kinds))
        # With no rows there are no keys, and that is a run of zero rows.
        kinds = kinds or {
            wanted.headers.get(name) or name: {pa.string()} for name in wanted.required
        }
        settled = {key: found - {pa.null()} or found for key, found in kinds.items()}
        self.schema = pa.schema(
            [(key, JSON if len(found) > 1 else found.pop()) for key, found in settled.items()]
        )

    def _blocks(self, *, last_time: bool = False) -> Iterator[tuple[bytes, int]]:
        line, content = 1, b""
        for chunk in self._text.chunks(self._options.block_bytes, last_time=last_time):
            content += chunk
            if len(content) > limits.ROW_BYTES and content.find(b"\n", 0, limits.ROW_BYTES) < 0:
                raise limits.row_too_long(self._content.name, line)
            if end := content.rfind(b"\n") + 1:
                yield content[:end], line
                line, content = line + content.count(b"\n"), content[end:]
        if content:
            yield content + b"\n", line

    def _rows(
        self, block: bytes, first_line: int
    ) -> Iterator[tuple[int, dict[str, Any], str | None]]:
        """Each line that holds anything: its number, its values, and its error code."""
        for line, raw in enumerate(block.splitlines(), first_line):
            if not raw.strip():
                continue
            if (
                raw.count(b"[") + raw.count(b"{") > limits.JSON_NESTING
                and _depth(raw) > limits.JSON_NESTING
            ):
                why = f"the JSON is nested deeper than the limit of {limits.JSON_NESTING}"
                raise ScorepipeError(f"{self._content.name}, line {line:,}: {why}.")
            try:
                pairs = _decode(raw.decode())
                if b"\\ud" in raw.lower():
                    _written(pairs).encode()
                whole = isinstance(pairs, _Pairs) and len(dict(pairs)) == len(pairs)
                code = None if whole else "malformed_row"
            except ValueError as error:
                if isinstance(error, UnicodeError):
                    code = "invalid_encoding"
                else:
                    code = "malformed_row"
            yield (
                line,
                {UNPARSED: raw.decode(errors="backslashreplace")} if code else dict(pairs),
                code,
            )

    def loads(self) -> Iterator[tuple[Load, float]]:
        for block, line in self._blocks(last_time=True):
            yield partial(self._parse, block, line), 0.0

    def _parse(self, block: bytes, line: int) -> Batch:
        if (
            all(kind in _PLAIN_TYPES for kind in self.schema.types)
            and (table := _parse_flat(block, self.schema)) is not None
        ):
            return Batch(table, lines=range(line, line + len(table)))
        rows = list(self._rows(block, line))
        columns = [
            _column([row.get(field.name) for _, row, _ in rows], field.type)
            for field in self.schema
        ]
        codes, checks = np.array([code for _, _, code in rows], object), Checks(len(rows))
        why = f"the line is not one JSON object with distinct keys; its text is in {UNPARSED}"
        checks.refuse(codes == "malformed_row", "malformed_row", None, why)
        checks.refuse(
            codes == "invalid_encoding",
            "invalid_encoding",
            None,
            f"the line, kept in {UNPARSED}, {BAD_BYTES}",
        )
        return Batch(
            pa.Table.from_arrays(columns, schema=self.schema),
            lines=np.array([number for number, _, _ in rows], np.int64),
            faults=checks.faults,
            blank_lines=len(block.splitlines()) - len(rows),
        )


def _depth(raw: bytes) -> int:
    data = np.frombuffer(_STRINGS.sub(b"", raw), np.uint8) | 0x20
    return int(
        np.cumsum((data == ord("{")).astype(np.int8) - (data == ord("}")), dtype=np.int32).max(
            initial=0
        )
    )


def _parse_flat(block: bytes, schema: pa.Schema | None) -> pa.Table | None:
    """The block as Arrow reads it, if each line is one flat object that Arrow keeps exactly."""
    count = block.count(b"\n")
    if (
        b"[" in block
        or block.count(b"{") != count
        or block.count(b"\n{") != count - 1
        or block[:1] != b"{"
    ):
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema),
        )
        table.validate(full=True)
        kinds = {field.name: field.type for field in table.schema}
    except (pa.ArrowException, UnicodeError):
        return None
    exact = all(kind in _PLAIN_TYPES or pa.types.is_timestamp(kind) for kind in kinds.values())
    return table if exact and len(table) == count else None
