"""Hashes of keys, to partition rows and to find the few that may be repeats.

pandas hashes text only as Python objects, which would take longer than the rest of a run. A key is
text, or an integer from 0 up.
"""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, mask_from_indices, text_bytes
from pipeline.columns.keys import folded_keys, is_printable_ascii

# 2^64 over the golden ratio. Multiplying by it spreads low bits into high ones.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_BYTES_HASHED = 96
# So that millions of keys need no more memory than a few.
_HASHED_AT_ONCE = 1 << 16


def partition_numbers(keys: pa.Array) -> Ints:
    """A byte for each key.

    Keys that `folded_keys` makes equal get the same byte, and so do an integer and its text.
    """
    if pa.types.is_integer(keys.type):
        return _sums_of_digits(keys.to_numpy())
    return _sums_of_bytes(keys)


def _sums_of_bytes(keys: pa.Array) -> Ints:
    """The sum of each text's bytes, each one scrambled."""
    data, offsets = text_bytes(keys if is_printable_ascii(keys) else folded_keys(keys))
    scrambled = np.zeros(len(data) + 1, np.uint8)
    # Without that bit, letters have no case and spaces count for nothing.
    np.bitwise_and(data, np.uint8(0xDF), out=scrambled[:-1])
    # A square keeps apart keys whose bytes have the same plain sum, as "13" and "22" do.
    scrambled *= scrambled + scrambled + np.uint8(1)
    sums = np.add.reduceat(scrambled, offsets[:-1], dtype=np.uint8)
    # For an empty key, that gave the next key's first byte.
    return sums * (offsets[1:] > offsets[:-1])


@cache
def _sums_of_four_digits() -> tuple[Ints, Ints]:
    """`_sums_of_bytes` of 0 to 9999, without and with leading zeros."""
    plain = pa.array(np.arange(10_000)).cast(pa.string())
    return _sums_of_bytes(plain), _sums_of_bytes(pc.utf8_lpad(plain, 4, "0"))


def _sums_of_digits(numbers: Ints) -> Ints:
    """What `_sums_of_bytes` gives for the numbers' text, without making it."""
    plain, padded = _sums_of_four_digits()
    if numbers.max(initial=0) < 10_000:
        return plain.take(numbers)
    heads = numbers // 10_000
    tails = numbers - heads * 10_000
    return np.where(heads > 0, _sums_of_digits(heads) + padded.take(tails), plain.take(tails))


def possible_repeats(keys: pa.Array | pa.ChunkedArray, groups: Ints | None = None) -> Mask:
    """The rows whose key may also be on another row, or on another of the same numbered group.

    It marks every such row, and seldom any other. `duplicated` would be exact, but takes several
    times as long over keys that seldom repeat.

    >>> possible_repeats(pa.array(["a", "b", "a", "a"]), np.array([0, 0, 0, 1])).tolist()
    [True, False, True, False]
    """
    chunks = keys.chunks if isinstance(keys, pa.ChunkedArray) else [keys]
    longest = 0 if pa.types.is_integer(keys.type) else pc.max(pc.binary_length(keys)).as_py() or 0
    pieces = (
        chunk.slice(start, _HASHED_AT_ONCE)
        for chunk in chunks
        for start in range(0, len(chunk), _HASHED_AT_ONCE)
    )
    hashes = np.concatenate([np.zeros(0, np.uint64), *(_hashes(own, longest) for own in pieces)])
    if groups is not None:
        hashes += groups.astype(np.uint64)
        hashes *= _SPREAD
    # With its row's number in its low bits, each hash still knows its row after a plain sort.
    row_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    hashes &= ~row_bits
    hashes |= np.arange(len(keys), dtype=np.uint64)
    hashes.sort()
    pairs = np.flatnonzero((hashes[1:] ^ hashes[:-1]) <= row_bits)
    return mask_from_indices(hashes.take([pairs, pairs + 1]) & row_bits, len(keys))


def _hashes(keys: pa.Array, longest: int) -> Ints:
    """64 bits for each key. A long text is known by its start and its last eight bytes."""
    if pa.types.is_integer(keys.type):
        return keys.to_numpy().view(np.uint64) * _SPREAD
    data, offsets = text_bytes(keys)
    padded = np.append(data, np.zeros(8, np.uint8))
    word_at = np.ndarray(len(data) + 1, "<u8", padded, strides=1)
    starts, lengths = offsets[:-1].astype(np.intp), np.diff(offsets)
    slack = np.maximum(lengths - 8, 0)
    # The word of a shorter text runs on into the next one.
    overrun = (8 * np.maximum(8 - lengths, 0)).astype(np.uint64)
    hashes = np.zeros(len(keys), np.uint64)
    for skipped in (*range(0, min(longest - 8, _BYTES_HASHED), 8), longest):
        hashes ^= word_at[starts + np.minimum(slack, skipped)] << overrun
        hashes ^= hashes >> 32
        hashes *= _SPREAD
    return hashes
