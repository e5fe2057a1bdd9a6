"""Hashes of keys, to partition rows and to find the few that may be repeats.

pandas hashes text only as Python objects, which makes a run on UUIDs half as long again.
"""

from functools import partial
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, text_bytes, uuid_bytes
from pipeline.columns.keys import folded_keys
from pipeline.threads import in_order

# 2^64 over the golden ratio. Multiplying by it spreads low bits into high ones.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
# Texts are padded to one width, so a longer one is hashed by itself.
_WIDEST = 256
# So many keys stay in the processor's cache from one step to the next.
_HASHED_AT_ONCE = 1 << 16
_STEPS_IN_TASK = 16


def partition_numbers(keys: pa.Array) -> Ints:
    """A byte for each text. Keys that `folded_keys` makes equal get the same one."""
    return mixed(fingerprints(folded_keys(keys.fill_null("")))).astype(np.uint8)


def mixed(numbers: Ints) -> Ints:
    """Scramble unsigned 64-bit numbers in place. Distinct numbers stay distinct, and 0 stays 0."""
    for _ in range(2):
        numbers *= _SPREAD
        numbers ^= numbers >> np.uint64(32)
    return numbers


def fingerprints(texts: pa.Array) -> Ints:
    """64 bits for each text, from all of its bytes, whichever texts stand beside it.

    >>> alone, beside = fingerprints(pa.array(["wren"])), fingerprints(pa.array(["wren", "a" * 30]))
    >>> bool(alone[0] == beside[0] != beside[1])
    True
    """
    prints = np.zeros(len(texts), np.uint64)
    for start in range(0, len(texts), _HASHED_AT_ONCE):
        some = texts.slice(start, _HASHED_AT_ONCE)
        prints[start : start + len(some)] = _fingerprints(some)
    return prints


def uuid_fingerprints(uuids: pa.Array) -> Ints:
    """64 bits for each UUID, from its bytes."""
    first, second = uuid_bytes(uuids).view(np.uint64).T
    return mixed(mixed(first.copy()) ^ second)


def _fingerprints(texts: pa.Array) -> Ints:
    """Mix in each text's words of eight bytes, from the last. Padding then changes nothing."""
    lengths = np.diff(text_bytes(texts)[1])
    if lengths.max() > _WIDEST:
        is_long = lengths > _WIDEST
        digests = [blake2b(own.encode()).hexdigest() for own in texts.filter(is_long).to_pylist()]
        return _fingerprints(pc.replace_with_mask(texts, is_long, pa.array(digests)))
    width = max(int(lengths.max()), 8)
    if lengths.min() < width:
        texts = pc.ascii_rpad(texts, width, "\0")
    data, _ = text_bytes(texts)

    def words_at(place: int) -> Ints:
        return np.ndarray(len(texts), "<u8", data, place, width)

    *earlier, last = range(0, width, 8)
    # The last word may be short. It is read from the text's end, and shifted into place.
    prints = mixed(words_at(width - 8) >> np.uint64(8 * (last + 8 - width)))
    for place in reversed(earlier):
        prints ^= words_at(place)
        mixed(prints)
    return prints + lengths.astype(np.uint64)


def possible_repeats(keys: Ints, groups: Ints | None = None) -> Ints:
    """The rows whose 64-bit key may also be on another row, or on another of the same group.

    It gives every such row, and seldom any other. `duplicated` would be exact, but takes several
    times as long over keys that seldom repeat.

    >>> possible_repeats(np.array([5, 6, 5, 5], np.uint64), np.array([0, 0, 0, 1])).tolist()
    [0, 2]
    """
    if (keys[1:] > keys[:-1]).all():
        # As a table's own serial key is.
        return np.zeros(0, np.intp)
    # With its row's number in its low bits, each hash still knows its row after a plain sort.
    row_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    hashes = np.empty(len(keys), np.uint64)

    def hash_rows(starts: range) -> None:
        for start in starts:
            rows = slice(start, start + _HASHED_AT_ONCE)
            some = np.multiply(keys[rows], _SPREAD, out=hashes[rows])
            if groups is not None:
                some ^= groups[rows].astype(np.uint64)
                some *= _SPREAD
            some &= ~row_bits
            some |= np.arange(start, start + len(some), dtype=np.uint64)

    starts = range(0, len(keys), _HASHED_AT_ONCE)
    shares = (
        starts[first : first + _STEPS_IN_TASK] for first in range(0, len(starts), _STEPS_IN_TASK)
    )
    list(in_order(partial(hash_rows, share) for share in shares))
    hashes.sort()
    is_found = np.zeros(len(keys), bool)
    for start in starts:
        some = hashes[start : start + _HASHED_AT_ONCE + 1]
        pairs = np.flatnonzero((some[1:] ^ some[:-1]) <= row_bits)
        is_found[some.take([pairs, pairs + 1]) & row_bits] = True
    return np.flatnonzero(is_found)
