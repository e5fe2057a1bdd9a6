"""Just enough of Thrift's compact protocol to read a Parquet footer and write it back.

A struct is a dict from field id to Field, so that fields unknown here survive unchanged.
"""

from typing import IO, Any, NamedTuple

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)
_FIXED_SIZES = {TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8}


class Field(NamedTuple):
    kind: int
    value: Any


class Items(NamedTuple):
    """The value of a list or a set."""

    kind: int
    items: list[Any]


Struct = dict[int, Field]


def _read_varint(stream: IO[bytes]) -> int:
    value = shift = 0
    while (byte := stream.read(1)[0]) & 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def read(stream: IO[bytes], kind: int = STRUCT) -> Any:
    """The next value of that kind in the stream."""
    if kind in (I16, I32, I64):
        zigzag = _read_varint(stream)
        return zigzag >> 1 ^ -(zigzag & 1)
    if kind == STRUCT:
        fields: Struct = {}
        number = 0
        while header := stream.read(1)[0]:
            step, kind = divmod(header, 16)
            number = number + step if step else read(stream, I16)
            # A boolean field is all in its header.
            fields[number] = Field(kind, None if kind in (TRUE, FALSE) else read(stream, kind))
        return fields
    if kind in (LIST, SET):
        size, items = divmod(stream.read(1)[0], 16)
        if size == 15:
            size = _read_varint(stream)
        return Items(items, [read(stream, items) for _ in range(size)])
    return stream.read(_read_varint(stream) if kind == BINARY else _FIXED_SIZES[kind])


def encoded(value: Any, kind: int = STRUCT) -> bytes:
    """A struct may also be given as the bytes that it was encoded to."""
    if kind in (I16, I32, I64):
        return _varint(value << 1 ^ value >> 63)
    if kind == STRUCT and isinstance(value, dict):
        parts, last = [], 0
        for number, (kind, item) in sorted(value.items()):
            step, last = number - last, number
            parts.append(
                bytes([step << 4 | kind]) if step < 16 else bytes([kind]) + encoded(number, I16)
            )
            parts.append(b"" if item is None else encoded(item, kind))
        return b"".join(parts) + b"\0"
    if kind in (LIST, SET):
        kind, items = value
        header = bytes([min(len(items), 15) << 4 | kind]) + (
            _varint(len(items)) if len(items) >= 15 else b""
        )
        return header + b"".join(encoded(item, kind) for item in items)
    if kind == BINARY:
        return _varint(len(value)) + value
    return value
