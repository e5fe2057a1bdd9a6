"""Columns that say whose a row is, turned into small whole numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, condensed, distinct, integers_of, marked, mask_of, offsets_of, text_bytes
from pipeline.columns.checks import Checks
from pipeline.columns.text import compact_text, filled
from pipeline.wording import listed

_FEWEST_TO_SORT = 1 << 19
_SAMPLE = 1 << 13
_PIECE = 1 << 16
_ODD_NUMBER = np.uint64(0x9E3779B97F4A7C15)
# Past this many they are surely ids, and comparing them would double the run.
_MOST_NAMES_COMPARED = 2_000_000


def key_ids(column: Any) -> tuple[pa.Array, Ints]:
    """A batch's keys as text, some perhaps twice, and each row's place among them. Null and empty are one key."""
    text = compact_text(column)
    if not pa.types.is_dictionary(text.type):
        return condensed(filled(text))
    # A file's dictionary has an order of its own, and may list keys that no row uses.
    keys, ids = distinct(text)
    newest = np.maximum.accumulate(np.append(-1, ids))
    if newest[-1] + 1 != len(keys) or np.diff(newest).max(initial=0) > 1:
        ids, used = pd.factorize(ids)
        keys = keys.take(used)
    if keys.null_count:
        keys, merged = distinct(filled(keys))
        ids = merged.take(ids)
    return keys, ids


def shared_ids(chunks: Sequence[pa.Array]) -> tuple[pa.Array, Ints]:
    """Number the keys of several text columns together, in order of first appearance."""
    chunks = [chunk for chunk in chunks if len(chunk)]
    if not chunks:
        return pa.array([], pa.string()), np.zeros(0, np.int32)
    keys = pa.chunked_array(chunks)
    if len(keys) >= _FEWEST_TO_SORT and _seldom_repeat(keys):
        return _ids_of_rare_repeats(keys)
    return _hashed(keys)


def _hashed(keys: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    encoded = keys.dictionary_encode()
    return encoded.chunk(0).dictionary, np.concatenate([integers_of(chunk.indices) for chunk in encoded.chunks])


def fingerprints(text: pa.Array) -> Ints:
    """A number from each value's first and last eight bytes. Equal values share it, and others seldom do."""
    data, offsets = text_bytes(text)
    words: Ints = np.ndarray(len(data) + 1, "<u8", np.append(data, np.zeros(8, np.uint8)), strides=(1,))
    starts, lengths = offsets[:-1], np.diff(offsets)
    beyond = (8 * np.maximum(8 - lengths, 0)).astype(np.uint64)
    mixed = (words[starts] << beyond) * _ODD_NUMBER ^ (words[starts + np.maximum(lengths - 8, 0)] << beyond) >> 5
    return (mixed ^ mixed >> 32) * _ODD_NUMBER + lengths.astype(np.uint64)


def _seldom_repeat(keys: pa.ChunkedArray) -> bool:
    sample = pa.chunked_array(keys[:_SAMPLE].chunks + keys[-_SAMPLE:].chunks)
    return len(sample.unique()) > 0.999 * len(sample)


def _ids_of_rare_repeats(keys: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """A hash table of millions of keys misses the cache on each. Sorting finds the few that need one."""
    pieces = (chunk[start : start + _PIECE] for chunk in keys.chunks for start in range(0, len(chunk), _PIECE))
    prints = np.concatenate(list(map(fingerprints, pieces)))
    ranked = np.sort(prints)
    shared = ranked[1:][ranked[1:] == ranked[:-1]]
    if len(shared) > len(keys) // 4:
        return _hashed(keys)
    if not len(shared):
        return keys.combine_chunks(), np.arange(len(keys), dtype=np.int32)
    doubtful = mask_of(pc.is_in(prints, pa.array(shared)))
    suspects, twins = np.flatnonzero(doubtful), _hashed(keys.filter(doubtful))[1]
    originals = suspects[np.unique(twins, return_index=True)[1]][twins]
    is_first = ~marked(suspects[originals != suspects], len(keys))
    ids = np.cumsum(is_first) - 1
    ids[suspects] = ids[originals]
    return keys.filter(is_first).combine_chunks(), ids


def merged_ids(parts: Sequence[tuple[pa.Array, Ints]]) -> tuple[pa.Array, Ints]:
    """Number rows together whose keys were numbered batch by batch, in order of first appearance."""
    keys, places = shared_ids([keys for keys, _ in parts])
    starts = offsets_of(np.array([len(keys) for keys, _ in parts]))
    return keys, np.concatenate([places[start:].take(ids) for start, (_, ids) in zip(starts, parts, strict=False)])


def pair_ids(left: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
    """Number the distinct pairs of two id columns in order of first appearance, and give each pair's ids."""
    packed = left.astype(np.int64) << 32
    packed |= right
    encoded = pa.array(packed).dictionary_encode()
    pairs = encoded.dictionary.to_numpy()
    return encoded.indices.to_numpy(), pairs >> 32, pairs & 0xFFFFFFFF


def lookalikes(names: pa.Array) -> list[str]:
    """A notice, if some names differ only in letter case, padding or the way an accent is encoded."""
    if len(names) > _MOST_NAMES_COMPARED:
        return []
    plain = names if text_bytes(names)[0].max(initial=0) < 0x80 else pc.utf8_normalize(names, "NFKC")
    folded, ids = distinct(pc.utf8_lower(pc.utf8_trim_whitespace(plain)))
    if len(folded) == len(names):
        return []
    alike = np.flatnonzero(np.bincount(ids).take(ids) > 1)
    shown = names.take(alike[np.argsort(ids[alike], kind="stable")][:6]).to_pylist()
    return [f"{len(alike):,} names differ only in case, spacing or encoding, and were kept apart: {listed(shown)}."]


def read_keys(column: pa.Array, name: str, checks: Checks) -> tuple[pa.Array, Ints]:
    """The keys of a column that says whose a row is, and each row's place among them."""
    keys, ids = key_ids(column)
    empty = mask_of(pc.equal(keys, ""))
    if empty.any():
        checks.refuse(
            empty.take(ids), "missing_value", name, f"{name} is empty; it must say which {name} the row counts for"
        )
    return keys, ids
