"""JSON Lines, and JSON arrays.

A first pass settles each key's type, so that no late value is lost or turned into a float.
"""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from pipeline.columns.bad_bytes import BAD_BYTES
from pipeline.columns.checks import Checks
from pipeline.columns.matching import ColumnSpec
from pipeline.columns.text import JSON
from pipeline.errors import NoTable, ScorepipeError
from pipeline.tables import limits
from pipeline.tables.batch import Batch
from pipeline.tables.reading.base import HEAD_ROWS, Load, ReadOptions, head_of
from pipeline.tables.reading.encodings import Text
from pipeline.tables.reading.header_row import check_width
from pipeline.tables.reading.streams import Bytes
from pipeline.tables.sources import READ_FORMATS, suffixes

UNPARSED = "unparsed_line"
_HEAD_BYTES = 1 << 16
# Each line may bring new keys, and Arrow makes a whole column for every key.
_LINES_TYPED_AT_ONCE = 2048
_SHAPES_KEPT = 20
_TOO_DEEP = f"the JSON is nested deeper than the limit of {limits.JSON_NESTING}"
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


class JsonFile:
    def __init__(
        self, content: Bytes, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
    ) -> None:
        content.keep_whole()
        self._content, self._options = content, options
        self._text = Text(content, options.encoding, notices)
        with closing(self._text.chunks(_HEAD_BYTES)) as chunks:
            head = next(chunks, b"").strip()
        # The job's columns among its first keys, at any depth.
        mentioned = wanted.found_in(re.findall(r'"([^"]*)"\s*:', head.decode(errors="replace")))
        try:
            self._array = self._array_as_lines(head, wanted)
        except ScorepipeError as error:
            raise error if mentioned else NoTable(error) from None
        # Each key that holds objects, with one of them for each set of keys.
        self.objects: dict[str, dict[tuple[str, ...], Pairs]] = {}
        kinds: dict[str, set[pa.DataType]] = {}
        for block, line in self._blocks(_LINES_TYPED_AT_ONCE):
            for key, kind in dict.fromkeys(self._keys_and_types(block, line)):
                kinds.setdefault(key, set()).add(kind)
            check_width(content.name, len(kinds), limits.JSON_KEYS)
            if options.only_header:
                break
        if not kinds and not options.only_header:
            # With no rows there are no keys, and that is a run of zero rows.
            kinds = {wanted.headers.get(name) or name: {pa.string()} for name in wanted.required}
        if mentioned.issuperset(wanted.required) and not (wanted.found_in(kinds) or wanted.headers):
            where = f"{content.name} has the job's columns only within other objects"
            raise ScorepipeError(f"{where}. Name their paths, as in a.b, or save the rows alone.")
        settled = {key: found - {pa.null()} or found for key, found in kinds.items()}
        self.schema = pa.schema(
            [(key, JSON if len(found) > 1 else found.pop()) for key, found in settled.items()]
        )

    def _keys_and_types(self, block: bytes, line: int) -> list[tuple[str, pa.DataType]]:
        """Give the keys of these lines with their types."""
        if (table := _parse_flat(block, None)) is not None:
            return [
                (field.name, pa.string() if pa.types.is_timestamp(field.type) else field.type)
                for field in table.schema
            ]
        items = [item for _, row, _ in self._rows(block, line) for item in row.items()]
        for key, value in items:
            if isinstance(value, Pairs) and len(self.objects.setdefault(key, {})) < _SHAPES_KEPT:
                self.objects[key].setdefault(tuple(name for name, _ in value), value)
        return [(key, type_of(value)) for key, value in items]

    def _array_as_lines(self, head: bytes, wanted: ColumnSpec) -> bytes | None:
        """The rows of a file that is one array, bare or in an object; or None for JSON Lines."""
        name, chunks = self._content.name, self._text.chunks(self._options.block_bytes)
        is_named_lines = READ_FORMATS.get(suffixes(name)[0]) == "jsonl"
        if re.match(rb"\[\s*[{\]]", head) or (head[:1] == b"[" and not is_named_lines):
            return array_lines(name, chunks)
        first_line, _, rest = head.partition(b"\n")
        is_spread = first_line.rstrip().endswith((b"{", b"[", b","))
        if is_named_lines or not head.startswith(b"{") or (rest and not is_spread):
            return None
        with _whole_document(name):
            outer = DECODER.decode(_whole(name, chunks).decode(errors="surrogateescape"))
        lists = (own for _, own in outer if isinstance(own, list) and own)
        tables = [own for own in lists if isinstance(own[0], Pairs)]
        if wanted.found_in(dict(outer)).issuperset(wanted.required) or not tables:
            tables = [[outer]]
        if len(tables) > 1:
            raise ScorepipeError(f"{name} has several arrays of objects. Save the rows alone.")
        return "".join(f"{_as_json(row)}\n" for row in tables[0]).encode(errors="surrogatepass")

    def head(self) -> list[tuple[str, ...]]:
        first = next(self._blocks(HEAD_ROWS), None)
        return head_of(self._parse(*first).table) if first else []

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
                raise ScorepipeError(f"{self._content.name}, line {line:,}: {_TOO_DEEP}.")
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
            f"the line, kept in {UNPARSED}, {BAD_BYTES}",
        )
        return Batch(
            pa.Table.from_arrays(columns, schema=self.schema),
            lines=np.array([number for number, _, _ in rows], np.int64),
            errors=checks.errors,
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


@contextmanager
def _whole_document(name: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        where = f"{name}, line {error.lineno:,}"
        raise ScorepipeError(f"{where}: the JSON is broken ({error.msg}).") from error
    except RecursionError as error:
        raise ScorepipeError(f"{name}: {_TOO_DEEP}.") from error


def array_lines(name: str, chunks: Iterator[bytes]) -> bytes:
    """The elements as JSON Lines, each with its own text."""
    with _whole_document(name):
        # Latin-1 keeps every byte, so that a bad one refuses only its own row.
        return "".join(_elements(_whole(name, chunks).decode("latin-1"))).encode("latin-1")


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
