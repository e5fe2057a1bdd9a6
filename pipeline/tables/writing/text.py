"""The text formats.

Each batch is formatted and compressed on its own, so the workers share that work.
"""

import bz2
import gzip
import json
import lzma
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    mask_from_indices,
    rows_holding,
    text_bytes,
    text_from_bytes,
    to_arrow,
    to_integers,
    to_mask,
    without_dictionary,
)
from pipeline.columns.matching import without_repeats
from pipeline.columns.text import JSON, join_texts, matches, written_text
from pipeline.tables.writing.staging import Output

# All four formats define a run of compressed streams as one file.
_COMPRESSORS: dict[str | None, Callable[[Any], Any]] = {
    None: lambda data: data,
    "gzip": lambda data: gzip.compress(data, 6, mtime=0),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=3),
    "zstd": lambda data: pa.compress(data, "zstd"),
}

_FORMULA = r"(?s)^([\t\r]\s*)?(=|[+\-@].*[(|!+*/=&])"
_NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"
_FORMULA_STARTS = mask_from_indices(np.frombuffer(b"=+-@\t\r", np.uint8), 256)
# Arrow quotes every string or none. So cells are quoted here, and the bytes that Arrow would
# object to pass through it as bytes that UTF-8 never uses. Joining the cells here would take a
# sixth longer.
_FIRST_STAND_IN = 0xF8


class TextSink:
    def __init__(
        self, output: Output, kind: str, compression: str | None, *, raw_text: bool
    ) -> None:
        self._output, self._guard, self._compress = output, not raw_text, _COMPRESSORS[compression]
        self._separator = {"csv": ",", "tsv": "\t", "jsonl": None}[kind]
        self._started = False
        # How many cells the formula guard marked.
        self.guarded = 0

    def encode(self, table: pa.Table) -> tuple[list[str], Any, int]:
        if self._separator:
            data, guarded = delimited_rows(table, self._separator, guard=self._guard)
        else:
            data, guarded = json_lines(table), 0
        return table.column_names, self._compress(data), guarded

    def write(self, encoded: tuple[list[str], Any, int]) -> None:
        names, data, guarded = encoded
        if not self._started and self._separator:
            self._started = True
            self.write(
                self.encode(pa.Table.from_arrays([pa.array([name]) for name in names], names=names))
            )
        self.guarded += guarded
        self._output.write(data)

    def close(self) -> None:
        self._output.flush()


class JsonArraySink:
    """One array, with an object on each line."""

    def __init__(self, output: Output, compression: str | None) -> None:
        self._output = output
        self._compress = _COMPRESSORS[compression]
        self._has_rows = False

    def encode(self, table: pa.Table) -> Any:
        if not len(table):
            return None
        return self._compress(json_lines(table, ",\n")[:-2])

    def write(self, encoded: Any) -> None:
        if encoded is not None:
            self._output.write(self._compress(b",\n" if self._has_rows else b"[\n"))
            self._output.write(encoded)
            self._has_rows = True

    def close(self) -> None:
        self._output.write(self._compress(b"\n]\n" if self._has_rows else b"[]\n"))
        self._output.flush()


def formulas_among(text: pa.Array) -> Mask:
    """Which texts the formula guard would alter."""
    data, offsets = text_bytes(text)
    if not len(data):
        return np.zeros(len(text), bool)
    firsts = data.take(offsets[:-1], mode="clip")
    is_sign = (firsts <= ord("@")) & ((firsts < ord("0")) | (firsts > ord("9")))
    suspects = np.flatnonzero(is_sign & (offsets[1:] > offsets[:-1]))
    suspects = suspects[_FORMULA_STARTS.take(firsts.take(suspects))]
    cells = text.take(suspects)
    is_formula = matches(cells, _FORMULA) & ~matches(cells, _NUMBER)
    return mask_from_indices(suspects[is_formula], len(text))


def unguarded(text: pa.Array) -> pa.Array:
    """The text without the marks that the formula guard put on it."""
    if text_bytes(text)[0].min(initial=255) > ord("'"):
        return text
    is_marked = to_mask(pc.starts_with(text, "'"))
    if not is_marked.any():
        return text
    rest = pc.utf8_slice_codeunits(text, 1)
    return pc.if_else(is_marked & formulas_among(rest), rest, text)


def _disguised(text: pa.Array, specials: bytes) -> pa.Array:
    """The text with quotes around the cells that need them, and stand-ins for the special bytes."""
    data, offsets = text_bytes(text)
    low = np.flatnonzero(data <= max(specials))
    found = low[mask_from_indices(np.frombuffer(specials, np.uint8), 256).take(data.take(low))]
    if not len(found):
        return text
    chosen = mask_from_indices(rows_holding(found, offsets), len(text))
    if text.filter(chosen).null_count:
        # A refused row's result is null, but its bytes are still there.
        return _disguised(text.fill_null(""), specials)
    data, offsets = text_bytes(
        join_texts('"', pc.replace_substring(text.filter(chosen), '"', '""'), '"')
    )
    stand_ins = bytes.maketrans(
        specials, bytes(range(_FIRST_STAND_IN, _FIRST_STAND_IN + len(specials)))
    )
    quoted = text_from_bytes(data.tobytes().translate(stand_ins), offsets)
    return pc.replace_with_mask(text, chosen, quoted)


def _cells(column: Values, specials: bytes, guard: bool) -> tuple[pa.Array, Mask | None]:
    """The column as Arrow can write it, and which of its cells were guarded."""
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        return column, None
    if pa.types.is_dictionary(column.type):
        values, formulas = _cells(written_text(column.dictionary), specials, guard)
        if formulas is not None:
            formulas = np.append(formulas, False).take(
                to_integers(column.indices.cast(pa.int32()), null=len(values))
            )
        return values.take(column.indices), formulas
    text = written_text(column)
    if not guard or not (formulas := formulas_among(text)).any():
        return _disguised(text, specials), None
    text = pc.replace_with_mask(text, formulas, join_texts("'", text.filter(formulas)))
    return _disguised(text, specials), formulas


def delimited_rows(table: pa.Table, separator: str, *, guard: bool) -> tuple[Ints, int]:
    """The rows' bytes, and how many cells got a leading `'`."""
    specials = f'"\r\n{separator}'.encode()
    prepared = [_cells(to_arrow(column), specials, guard) for column in table.columns]
    cells = pa.Table.from_arrays([column for column, _ in prepared], names=table.column_names)
    written = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="none", batch_size=8192
    )
    pyarrow.csv.write_csv(cells, written, options)
    data = np.frombuffer(written.getvalue(), np.uint8)
    stand_ins = np.flatnonzero(data >= _FIRST_STAND_IN)
    data[stand_ins] = np.frombuffer(specials, np.uint8).take(data.take(stand_ins) - _FIRST_STAND_IN)
    return data, sum(int(formulas.sum()) for _, formulas in prepared if formulas is not None)


def _strings(text: pa.Array) -> pa.Array:
    quoted = pc.binary_join_element_wise('"', text, '"', "")
    odd = matches(text, r'["\\\x00-\x1f\x{85}\x{2028}\x{2029}]')
    if not odd.any():
        return quoted
    return pc.replace_with_mask(
        quoted, odd, pa.array(map(json.dumps, text.filter(odd).to_pylist()))
    )


def _values(column: Values) -> pa.Array:
    array = without_dictionary(to_arrow(column))
    kind = array.type
    if kind == JSON:
        return pc.replace_substring_regex(array.storage, r"[\r\n]", " ")
    text = written_text(array)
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
    parts: list[pa.Array | str] = []
    for name, column in zip(without_repeats(table.column_names), table.columns, strict=True):
        parts += [
            f"{',' if parts else '{'}{json.dumps(name, ensure_ascii=False)}:",
            _values(column).fill_null("null"),
        ]
    return text_bytes(join_texts(*parts, "}" + ending))[0]
