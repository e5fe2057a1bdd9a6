"""Columns that say whose a row is: a player, a round, a game."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, factorize, text_bytes, to_arrow, to_integers, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.text import text_or_empty
from pipeline.wording import listed

# Past this many they are surely ids, and comparing them would double the run.
MOST_NAMES_COMPARED = 2_000_000


def read_keys(column: Any, name: str, checks: Checks) -> pa.Array:
    """The keys as text. A row that has none is refused."""
    keys = text_or_empty(column)
    why = f"{name} is empty; it must say which {name} the row counts for"
    checks.refuse(to_mask(pc.equal(keys, "")), "missing_value", name, why)
    return keys


def with_integer_keys(table: pa.Table, names: Collection[str]) -> pa.Table:
    """Keys are compared as text. This turns back those that came as integers."""
    for place, name in enumerate(table.column_names):
        if name in names and pa.types.is_string(table[name].type):
            keys = pc.if_else(pc.equal(table[name], ""), None, table[name])
            table = table.set_column(place, name, keys.cast(pa.int64()))
    return table


def shared_ids(chunks: Sequence[pa.Array]) -> tuple[pa.Array, Ints]:
    """Number the keys of several text columns together, in order of first appearance."""
    chunks = [chunk for chunk in chunks if len(chunk)]
    if not chunks:
        return pa.array([], pa.string()), np.zeros(0, np.int32)
    encoded = pa.chunked_array(chunks).dictionary_encode()
    ids = np.concatenate([to_integers(chunk.indices) for chunk in encoded.chunks])
    return encoded.chunk(0).dictionary, ids


def lookalikes(names: pd.Series) -> list[str]:
    """A notice, if some names differ only in letter case, padding or how an accent is encoded."""
    if len(names) > MOST_NAMES_COMPARED:
        return []
    text = to_arrow(names)
    if text_bytes(text)[0].max(initial=0) >= 0x80:
        text = pc.utf8_normalize(text, "NFKC")
    folded = pc.utf8_lower(pc.utf8_trim_whitespace(text))
    if folded.equals(to_arrow(names)) or len(factorize(folded)[0]) == len(names):
        return []
    spellings = frame_of({"folded": folded, "name": to_arrow(names)})
    alike = spellings[spellings.duplicated("folded", keep=False)].sort_values(["folded", "name"])
    return [
        f"{len(alike):,} names differ only in case, spacing or encoding, and were kept apart: "
        f"{listed(alike['name'].head(6))}."
    ]
