"""Moving between Arrow, NumPy and pandas without copies, floats or Python objects."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints = NDArray[Any]
Mask = NDArray[np.bool_]

# A column in any of the forms that pass between the layers.
Values: TypeAlias = pa.Array | pa.ChunkedArray | pd.Series
_SAMPLE = 2048


def to_arrow(column: Values | Ints) -> pa.Array:
    """One Arrow array from a Series, a chunked array or a NumPy array."""
    if isinstance(column, pd.Series):
        is_numpy = isinstance(column.dtype, np.dtype)
        column = pa.array(column.to_numpy() if is_numpy else column.array)
    if isinstance(column, pa.Array):
        return column
    if not isinstance(column, pa.ChunkedArray):
        return pa.array(column)
    if column.num_chunks == 1:
        return column.chunk(0)
    return column.combine_chunks()


def to_mask(flags: pa.Array) -> Mask:
    """A boolean array as a NumPy mask, null counting as false."""
    return to_arrow(flags.fill_null(False) if flags.null_count else flags).to_numpy(
        zero_copy_only=False
    )


def to_integers(column: pa.Array, null: int = 0) -> Ints:
    """An integer array as NumPy, with `null` in place of each null."""
    column = to_arrow(column)
    return (column.fill_null(null) if column.null_count else column).to_numpy(zero_copy_only=False)


def bitmap(valid: Mask) -> pa.Buffer | None:
    """A mask as Arrow's validity buffer, or None if every row is valid."""
    if valid.all():
        return None
    return pa.py_buffer(np.packbits(valid, bitorder="little"))


def with_validity(column: Values, validity: pa.Buffer | None) -> pa.Array:
    """The column, null wherever the bitmap is unset."""
    array = to_arrow(column)
    if validity is None:
        return array
    if pa.types.is_dictionary(array.type):
        indices = with_validity(array.indices, validity)
        return pa.DictionaryArray.from_arrays(indices, array.dictionary, safe=False)
    if array.null_count or array.offset:
        valid = pa.Array.from_buffers(pa.bool_(), len(array), [None, validity])
        return pc.if_else(valid, array, pa.scalar(None, array.type))
    return pa.Array.from_buffers(array.type, len(array), [validity, *array.buffers()[1:]])


def null_unless(column: Values, valid: Mask) -> pa.Array:
    """The column, null wherever `valid` is false."""
    return with_validity(column, bitmap(valid))


def without_dictionary(column: pa.Array) -> pa.Array:
    """The column's plain values."""
    if pa.types.is_dictionary(column.type):
        return column.dictionary_decode()
    return column


def with_dictionary(column: pa.Array, values: pa.Array) -> pa.Array:
    """A dictionary array with other values under the same indices."""
    return pa.DictionaryArray.from_arrays(column.indices, values, safe=False)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain_type(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_plain_type(kind.key_type), _plain_type(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        listing = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return listing(kind.value_field.with_type(_plain_type(kind.value_type)))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _plain_type(kind.value_type), kind.ordered)
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):
        if pa.types.is_string_view(kind):
            return pa.string()
        return pa.binary()
    return kind


def without_views(column: Values) -> Any:
    """Arrow cannot gather or filter its view types."""
    plain = _plain_type(column.type)
    return column if plain == column.type else column.cast(plain)


def labels_for_codes(codes: Ints, labels: pa.Array | Sequence[str]) -> pa.Array:
    """The label of each code, as a dictionary array."""
    if not isinstance(labels, pa.Array):
        labels = pa.array(labels, pa.string())
    return pa.DictionaryArray.from_arrays(
        pa.array(codes.astype(np.int32, copy=False)), labels, safe=False
    )


def factorize(column: pa.Array) -> tuple[pa.Array, Ints]:
    """The distinct values, null among them if need be, and each row's place in that list."""
    if pa.types.is_dictionary(column.type):
        encoded = column
    else:
        encoded = column.dictionary_encode()
    values = encoded.dictionary
    indices = encoded.indices.cast(pa.int32())
    if indices.null_count:
        indices = indices.fill_null(len(values))
        values = pa.concat_arrays([values, pa.nulls(1, values.type)])
    return values, indices.to_numpy().astype(np.intp)


def factorize_if_repetitive(column: pa.Array) -> tuple[pa.Array, Ints]:
    """Like `factorize`, but values that seldom repeat are not hashed, and stay as they are."""
    sample = column.slice(0, _SAMPLE)
    if (
        len(column) > _SAMPLE
        and not pa.types.is_dictionary(column.type)
        and len(sample.unique()) > 0.98 * _SAMPLE
    ):
        return column, np.arange(len(column))
    return factorize(column)


def text_bytes(text: pa.Array) -> tuple[Ints, Ints]:
    """The bytes of a string array, which may be a slice, and each value's offsets into them."""
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return np.zeros(0, np.uint8), np.zeros(len(text) + 1, np.int32)
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    content = np.frombuffer(data, np.uint8, bounds[-1] - bounds[0], bounds[0])
    return content, bounds - bounds[0] if bounds[0] else bounds


def uuid_bytes(uuids: pa.Array) -> Ints:
    """A row of 16 bytes for each value of an array of that width."""
    data = np.frombuffer(uuids.buffers()[1] or b"", np.uint8, 16 * len(uuids), 16 * uuids.offset)
    return data.reshape(-1, 16)


def stored_bytes(text: pa.Array) -> Ints:
    """The bytes behind a string or large string array; for a slice, those of the whole."""
    return np.frombuffer(text.buffers()[2] or b"", np.uint8)


def text_from_bytes(data: Ints | bytes | pa.Buffer, offsets: Ints) -> pa.Array:
    """Undo `text_bytes`, without a copy."""
    bounds = pa.py_buffer(offsets.astype(np.int32, copy=False))
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, bounds, pa.py_buffer(data)])


def offsets_of(lengths: Ints) -> Ints:
    """Where each run starts, and the last one ends: [2, 3] gives [0, 2, 5]."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def segment_sums(values: Ints, offsets: Ints) -> Ints:
    """The sum of each run `values[offsets[i]:offsets[i + 1]]`."""
    kind = np.dtype(np.int64)
    if values.dtype == np.uint8:
        # A running sum may wrap around, so its type need only hold the sum of one run.
        kind = np.min_scalar_type(int(values.max(initial=0)) * int(np.diff(offsets).max(initial=0)))
    running = np.zeros(len(values) + 1, kind)
    np.cumsum(values, dtype=kind, out=running[1:])
    return np.diff(running.take(offsets)).astype(np.int64, copy=False)


def look_up(table: Ints, codes: Ints) -> Ints:
    """`table[codes]`, where the last entry serves all higher codes."""
    if table.dtype == codes.dtype == np.uint8:
        # NumPy would first widen every code to eight bytes.
        full = table.take(np.arange(256), mode="clip").tobytes()
        return np.frombuffer(bytearray(codes.data).translate(full), np.uint8)
    return table.take(codes, mode="clip")


def expand_runs(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """For runs of `counts` items that begin at `starts`: each item's run, and its index."""
    offsets = offsets_of(counts)
    # An item's run is the number of runs that end before it. On short runs this beats np.repeat.
    owners = np.cumsum(np.bincount(offsets[1:], minlength=1)[:-1])
    return owners, (starts - offsets[:-1]).take(owners) + np.arange(len(owners))


def rows_holding(places: Ints, offsets: Ints) -> Ints:
    """The run that each flat position falls in."""
    return np.searchsorted(offsets, places.astype(offsets.dtype), side="right") - 1


def mask_from_indices(rows: Ints, size: int) -> Mask:
    """A mask of `size` places that is true at these."""
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask


def inverse(order: Ints) -> Ints:
    """The order that undoes this one: [2, 0, 1] gives [1, 2, 0]."""
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order))
    return places


def smallest_integers(values: Ints) -> Ints:
    """Whole numbers in the smallest signed type that holds them."""
    lowest, highest = int(values.min(initial=0)), int(values.max(initial=0))
    return values.astype(np.min_scalar_type(min(lowest, -1 - highest)))


def is_constant(column: pa.Array) -> bool:
    """Whether every row has the same value. It is soon known where they do not."""
    return column[1:].equals(column[:-1])


def run_starts(sorted_ids: Ints) -> Mask:
    """True where an id differs from the one before: [4, 4, 7] gives [True, False, True]."""
    starts = np.ones(len(sorted_ids), bool)
    starts[1:] = sorted_ids[1:] != sorted_ids[:-1]
    return starts


def fits_int64(kind: pa.DataType) -> bool:
    """Whether every value of this type is a signed 64-bit integer."""
    return pa.types.is_integer(kind) and kind != pa.uint64()


def integer_type(kinds: Collection[pa.DataType]) -> pa.DataType | None:
    """The 64-bit integer type that holds all of these, if they are integers and one does."""
    if all(map(fits_int64, kinds)):
        return pa.int64()
    if all(map(pa.types.is_unsigned_integer, kinds)):
        return pa.uint64()
    return None
