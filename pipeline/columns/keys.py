"""Columns that say whose a row is: a player, a round, a game."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Values,
    factorize,
    text_bytes,
    to_arrow,
    to_integers,
    to_mask,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.numbers import with_ascii_digits
from pipeline.columns.text import matches, text_or_empty
from pipeline.wording import listed

# Past this many they are surely ids, and comparing them would double the run.
MOST_NAMES_COMPARED = 2_000_000


def read_keys(column: Values, name: str, checks: Checks) -> pa.Array:
    """The keys as text. A row that has none is refused."""
    keys = text_or_empty(column)
    why = f"{name} is empty; it must say which {name} the row counts for"
    checks.refuse(to_mask(pc.equal(keys, "")), "missing_value", name, why)
    return keys


def counting_keys(column: Values) -> pa.Array:
    """Rounds, games or turns as text, with one spelling for `1`, `1.0`, `1 ` and a full-width 1."""
    text = text_or_empty(column)
    data = text_bytes(text)[0]
    if not ((data <= ord(" ")) | (data == ord(".")) | (data == ord(",")) | (data >= 0x80)).any():
        return text
    spellings, codes = factorize(text)
    spellings = pc.utf8_trim_whitespace(spellings)
    digits = with_ascii_digits(spellings)
    # Three zeros could be thousands.
    whole = r"^(-?\d+)([.,](0{0,2}|0{4,}))?$"
    plain = pc.if_else(
        matches(digits, whole), pc.replace_substring_regex(digits, whole, r"\1"), spellings
    )
    return plain.take(codes)


def unpadded(keys: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """The keys with `01` written as `1`."""
    return keys.str.replace(r"^0+(\d+)$", r"\1", regex=True)


def without_leading_zeros(keys: pd.Series) -> Ints:
    """A code for each key, the same for `01` and `1`."""
    codes, spellings = pd.factorize(keys)
    return pd.factorize(unpadded(spellings))[0].take(codes)


def _as_integers(keys: Values, kind: pa.DataType) -> pa.Array | None:
    """None unless every key is empty, or a number of that type, written as a program would."""
    text = to_arrow(keys)
    text = pc.if_else(pc.equal(text, ""), None, text)
    try:
        numbers = text.cast(kind)
    except pa.ArrowInvalid:
        return None
    return numbers if numbers.cast(pa.string()).equals(text) else None


def are_integers(keys: Values, kind: pa.DataType) -> bool:
    """Whether these text keys can be written as integers of that type."""
    return _as_integers(keys, kind) is not None


def with_integer_keys(table: pa.Table, kinds: Mapping[str, pa.DataType]) -> pa.Table:
    """Keys are compared as text. This turns back those that came as integers, where it can."""
    for place, field in enumerate(table.schema):
        if field.name in kinds and pa.types.is_string(field.type):
            numbers = _as_integers(table.column(place), kinds[field.name])
            if numbers is not None:
                table = table.set_column(place, field.name, numbers)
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
    if (text_bytes(folded)[0] == ord(".")).any():
        folded = pc.replace_substring_regex(folded, r"^(\d+)\.0$", r"\1")
    if folded.equals(to_arrow(names)) or len(factorize(folded)[0]) == len(names):
        return []
    spellings = frame_of({"folded": folded, "name": to_arrow(names)})
    alike = spellings[spellings.duplicated("folded", keep=False)].sort_values(["folded", "name"])
    return [
        f"{len(alike):,} names differ only in case, spacing or encoding, and were kept apart: "
        f"{listed(alike['name'].head(6))}."
    ]
