"""JSON Lines, and JSON arrays.

A first pass settles each key's type, so that no late value is lost or turned into a float.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from pipeline.batch import Batch
from pipeline.columns.arrays import to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.names import ColumnSpec
from pipeline.columns.text import JSON
from pipeline.errors import ScorepipeError
from pipeline.tables import limits
from pipeline.tables.reading.base import Load, ReadOptions, TableFile
from pipeline.tables.reading.blocks import bad_bytes
from pipeline.tables.reading.encodings import Text
from pipeline.tables.reading.headers import check_width
from pipeline.tables.reading.streams import Bytes
from pipeline.tables.sources import READ_FORMATS, suffixes

UNPARSED = "unparsed_line"
_HEAD_BYTES = 1 << 16
# Each line may bring new keys, and Arrow makes a whole column for every key.
_LINES_SURVEYED_AT_ONCE = 2048
_ROWS_LOOKED_INTO = 20
_PLAIN_TYPES = (pa.null(), pa.bool_(), pa.int64(), pa.string())
_STRINGS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')

_SPACE = re.compile(r"[ \t\r\n]*")
_SCANNER = json.JSONDecoder(parse_int=str, parse_float=str)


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


def _as_json(value: Any) -> str:
    """A decoded value as JSON again."""
    if isinstance(value, Pairs):
        return "{" + ",".join(f"{_as_json(key)}:{_as_json(item)}" for key, item in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_as_json, value)) + "]"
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
    convert = {JSON: _as_json, pa.float64(): float}.get(kind)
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


class JsonFile:
    def __init__(
        self, content: Bytes, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
    ) -> None:
        content.keep_whole()
        self._content, self._options = content, options
        self._text = Text(content, options.encoding, notices)
        self._array = self._array_as_lines(wanted)
        # The dotted headers that at least one row holds.
        self.paths: set[str] = set()
        dotted = [header for header in wanted.headers.values() if "." in header]
        # For each key that holds objects, the paths to the values inside the first.
        self.inner_paths: dict[str, list[str]] = {}
        kinds: dict[str, set[pa.DataType]] = {}
        values = 0
        for block, line in self._blocks(_LINES_SURVEYED_AT_ONCE):
            if (table := _parse_flat(block, None)) is not None:
                found = [
                    (field.name, pa.string() if pa.types.is_timestamp(field.type) else field.type)
                    for field in table.schema
                ]
                values += sum(len(column) - column.null_count for column in table.columns)
            else:
                rows = [row for _, row, _ in self._rows(block, line)]
                found = [(key, type_of(value)) for row in rows for key, value in row.items()]
                values += len(found)
                for key, value in (
                    item for row in rows[:_ROWS_LOOKED_INTO] for item in row.items()
                ):
                    if isinstance(value, Pairs):
                        self.inner_paths.setdefault(key, list(_paths_in(value, key)))
                self.paths |= {path for path in dotted if _holds_path(rows, path)}
            for key, kind in dict.fromkeys(found):
                kinds.setdefault(key, set()).add(kind)
            check_width(content.name, len(kinds))
            cells = (line - 1 + block.count(b"\n")) * len(kinds)
            if len(kinds) > limits.SPARSE_JSON_KEYS and 100 * values < cells:
                raise ScorepipeError(
                    f"{content.name} has more than the limit of {limits.SPARSE_JSON_KEYS:,} keys "
                    "that hardly any row shares. Give every row the same keys."
                )
        # With no rows there are no keys, and that is a run of zero rows.
        kinds = kinds or {
            wanted.headers.get(name) or name: {pa.string()} for name in wanted.required
        }
        settled = {key: found - {pa.null()} or found for key, found in kinds.items()}
        self.schema = pa.schema(
            [(key, JSON if len(found) > 1 else found.pop()) for key, found in settled.items()]
        )

    def _array_as_lines(self, wanted: ColumnSpec) -> bytes | None:
        """The rows of a file that is one array, bare or in an object; or None for JSON Lines."""
        with closing(self._text.chunks(_HEAD_BYTES)) as chunks:
            head = next(chunks, b"").strip()
        name, chunks = self._content.name, self._text.chunks(self._options.block_bytes)
        if re.match(rb"\[\s*[{\]]", head) or (head[:1] == b"[" and not _is_named_lines(name)):
            return array_lines(name, chunks)
        is_spread = re.match(rb"\{[ \t]*[\r\n]|\{[^\n]*[\[,][ \t]*[\r\n]", head)
        is_one_line = b"\n" not in head and re.match(rb"\{.*\[\s*\{", head)
        if _is_named_lines(name) or not (is_spread or is_one_line):
            return None
        outer = Pairs()
        with suppress(ValueError, RecursionError):
            outer = DECODER.decode(_whole(name, chunks).decode(errors="surrogateescape"))
        tables = [
            own for _, own in outer if isinstance(own, list) and own and isinstance(own[0], Pairs)
        ]
        is_row = wanted.found_in(key for key, _ in outer).issuperset(wanted.required)
        if len(tables) == 1 and not is_row:
            return "".join(f"{_as_json(row)}\n" for row in tables[0]).encode(errors="surrogatepass")
        if is_spread and (outer or b"\n{" not in head):
            raise ScorepipeError(
                f"{name} is one JSON object. It must be an array of objects, hold exactly one such "
                "array, or have one object on each line."
            )
        return None

    def _blocks(self, most_lines: int, *, last_time: bool = False) -> Iterator[tuple[bytes, int]]:
        """Whole lines, and the number of the first."""
        size, line, content = self._options.block_bytes, 1, b""
        if self._array is None:
            chunks: Iterator[bytes] = self._text.chunks(size, last_time=last_time)
        else:
            chunks = (
                self._array[start : start + size] for start in range(0, len(self._array), size)
            )
        for chunk in chunks:
            content += chunk
            if len(content) > limits.ROW_BYTES and content.find(b"\n", 0, limits.ROW_BYTES) < 0:
                raise limits.row_too_long(self._content.name, line)
            ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n")) + 1
            start = 0
            for first in range(0, len(ends), most_lines):
                end = ends[first : first + most_lines][-1]
                yield content[start:end], line + first
                start = end
            line, content = line + len(ends), content[start:]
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
                pairs = DECODER.decode(raw.decode())
                if b"\\ud" in raw.lower():
                    _as_json(pairs).encode()
                whole = isinstance(pairs, Pairs) and len(dict(pairs)) == len(pairs)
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
        most_lines = limits.BATCH_CELLS // max(len(self.schema), 1)
        for block, line in self._blocks(most_lines, last_time=True):
            yield partial(self._parse, block, line), 0.0

    def _parse(self, block: bytes, line: int) -> Batch:
        if (
            all(kind in _PLAIN_TYPES for kind in self.schema.types)
            and (table := _parse_flat(block, self.schema)) is not None
        ):
            return Batch(table, lines=range(line, line + len(table)))
        rows = list(self._rows(block, line))
        columns = [
            json_column([row.get(field.name) for _, row, _ in rows], field.type)
            for field in self.schema
        ]
        codes = np.array([code for _, _, code in rows], object)
        checks = Checks(len(rows))
        why = f"the line is not one JSON object with distinct keys; its text is in {UNPARSED}"
        checks.refuse(codes == "malformed_row", "malformed_row", None, why)
        checks.refuse(
            codes == "invalid_encoding",
            "invalid_encoding",
            None,
            f"the line, kept in {UNPARSED}, {bad_bytes()}",
        )
        return Batch(
            pa.Table.from_arrays(columns, schema=self.schema),
            lines=np.array([number for number, _, _ in rows], np.int64),
            errors=checks.errors,
            blank_lines=len(block.splitlines()) - len(rows),
        )


def _is_named_lines(name: str) -> bool:
    return READ_FORMATS.get(suffixes(name)[0]) == "jsonl"


def _holds_path(rows: list[dict[str, Any]], path: str) -> bool:
    root, *names = path.split(".")
    return any(member(row.get(root), names) is not None for row in rows)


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


def _whole(name: str, chunks: Iterator[bytes]) -> bytearray:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > limits.JSON_ARRAY_BYTES:
            raise ScorepipeError(
                f"{name} is a JSON array of more than the limit of "
                f"{limits.JSON_ARRAY_BYTES >> 20} MiB. "
                "Save it as JSON Lines."
            )
    return content


def array_lines(name: str, chunks: Iterator[bytes]) -> bytes:
    """The elements as JSON Lines, each with its own text."""
    # Latin-1 keeps every byte, so that a bad one refuses only its own row.
    text = _whole(name, chunks).decode("latin-1")
    try:
        return "".join(_elements(text)).encode("latin-1")
    except json.JSONDecodeError as error:
        raise ScorepipeError(
            f"{name}, line {error.lineno:,}: the JSON array is broken ({error.msg})."
        ) from error
    except RecursionError as error:
        raise ScorepipeError(
            f"{name}: the JSON is nested deeper than the limit of {limits.JSON_NESTING}."
        ) from error


def _after_space(text: str, place: int) -> int:
    space = _SPACE.match(text, place)
    return space.end() if space else place


def _elements(text: str) -> Iterator[str]:
    place = _after_space(text, text.index("[") + 1)
    while not text.startswith("]", place):
        end = _SCANNER.raw_decode(text, place)[1]
        yield text[place:end].replace("\n", " ").replace("\r", " ") + "\n"
        place = _after_space(text, end)
        if text.startswith(",", place):
            place = _after_space(text, place + 1)
        elif not text.startswith("]", place):
            raise json.JSONDecodeError("Expecting , or ]", text, place)
    if (rest := _after_space(text, place + 1)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)


def nested_paths(wanted: ColumnSpec, file: TableFile) -> list[str]:
    """The wanted headers that are no column of the file, but a path that it holds."""
    headers = [header for header in wanted.headers.values() if header not in file.schema.names]
    if isinstance(file, JsonFile):
        return [header for header in headers if header in file.paths]
    return [
        header for header in headers if "." in header and _has_path(pa.struct(file.schema), header)
    ]


def _paths_in(value: Any, path: str) -> Iterator[str]:
    """The dotted path of each plain value in a decoded object, or in a struct type."""
    if isinstance(value, pa.StructType):
        value = Pairs((field.name, field.type) for field in value)
    if not isinstance(value, Pairs):
        yield path
        return
    for key, item in value:
        yield from _paths_in(item, f"{path}.{key}")


def paths_inside(file: TableFile, field: pa.Field) -> list[str]:
    """The paths to read instead, if the column holds objects."""
    if isinstance(file, JsonFile):
        return file.inner_paths.get(field.name, [])
    return list(_paths_in(field.type, field.name)) if pa.types.is_struct(field.type) else []


def _has_path(kind: pa.DataType, path: str) -> bool:
    for name in path.split("."):
        if not pa.types.is_struct(kind) or kind.get_field_index(name) < 0:
            return False
        kind = kind.field(name).type
    return True


def nested_column(table: pa.Table, path: str) -> pa.Array:
    """The values at that path."""
    root, *names = path.split(".")
    column = to_arrow(table[root])
    if pa.types.is_struct(column.type):
        return pc.struct_field(column, names)
    return members(column, names)
