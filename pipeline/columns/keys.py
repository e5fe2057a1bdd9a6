"""Columns that say whose a row is: a player, a round, a game."""

import string
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    factorize,
    mask_from_indices,
    text_bytes,
    to_arrow,
    to_integers,
    to_mask,
)
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.notation import DIRECTION_MARKS, with_ascii_digits
from pipeline.columns.numbers import Flaw, NumberFormat, read_numbers, without_exponents
from pipeline.columns.text import as_text, is_text, matches, text_or_empty, written_text
from pipeline.wording import listed

DAMAGED_ID = "The id has lost digits, as in `1.23457E+17` or a large float, so it names nobody."
# Three zeros could be thousands.
_WHOLE = r"^\s*(-?\d+)([.,](0{0,2}|0{4,}))?\s*$"
_SHORTENED = r"^\s*-?\d([.,]\d+)?[eE]\+\d+\s*$"
_FLOAT_DIGITS = str(2**53)
# The bytes that a key with several spellings may start with, and those that it may hold.
_STARTS = b"0123456789- \\\xc2\xd9\xdb\xef"
_STARTS_OF_NUMBERS = mask_from_indices(np.frombuffer(_STARTS, np.uint8), 256)
# An exponent has an E, and `\N` an N.
_OTHER_LETTERS = set(string.ascii_letters) - set("eEN")
_IN_NUMBERS = np.array([chr(byte) not in _OTHER_LETTERS for byte in range(256)])
_PLACES_SAMPLED = 6
# Controls, direction marks, joiners and variation selectors.
INVISIBLE = r"[\p{Cc}\p{Cf}\x{fe00}-\x{fe0f}]"
_DIRECTION_MARK = f"[{DIRECTION_MARKS}]"
# The stretching stroke, the short vowels, and a hamza or madda once it is apart from its letter.
_ARABIC_SIGNS = r"[\x{640}\x{64b}-\x{65f}\x{670}]"
# Letters that writers or keyboards put for each other, and the space in a compound name.
_ARABIC_SPELLINGS = {"[ىی]": "ي", "ة": "ه", "ک": "ك", "ٱ": "ا", r"(\p{Arabic}) +": r"\1"}
# Past this many they are surely ids, and comparing them would double the run.
MOST_NAMES_COMPARED = 2_000_000


def plain_keys(column: Values) -> tuple[pa.Array, Mask]:
    r"""The one rule for keys: each in its plain spelling, and which have lost digits.

    A whole number has one spelling, a binary id becomes a UUID or hex, and `\N` is nothing. So is
    an id that has lost digits. Any other text stays as it is, and so do integers.

    >>> plain_keys(pa.array(["7.0", "007", "Wren ", "4.58305E+17"]))[0].to_pylist()
    ['7', '007', 'Wren ', '']
    """
    keys = to_arrow(column)
    if pa.types.is_integer(keys.type):
        return keys, np.zeros(len(keys), bool)
    if pa.types.is_dictionary(keys.type):
        values, damaged = plain_keys(keys.dictionary)
        if is_text(keys.dictionary.type) and values.equals(as_text(keys.dictionary)):
            return keys, np.zeros(len(keys), bool)
        indices = to_integers(keys.indices, null=0)
        return values.take(keys.indices), damaged.take(indices) & to_mask(keys.is_valid())
    if pa.types.is_floating(keys.type) or pa.types.is_decimal(keys.type):
        numbers = read_numbers(keys, NumberFormat("."))
        damaged = numbers.flaws == Flaw.INEXACT
        text = pc.if_else(numbers.readable, as_text(numbers.values), as_text(keys))
        return pc.if_else(damaged | to_mask(keys.is_null(nan_is_null=True)), "", text), damaged
    return _plain_texts(written_text(keys))


def _may_be_respelt(text: pa.Array) -> Mask:
    """Find the keys that may be a number in another than its plain spelling, or `\\N`."""
    data, offsets = text_bytes(text)
    # A space, a comma and a plus lie below the dash. As signed bytes, so does all but ASCII.
    if data.view(np.int8).min() >= ord("-") and ord(".") not in data:
        rows = np.flatnonzero(np.diff(offsets) == len("\\N"))
    else:
        rows = np.flatnonzero(_STARTS_OF_NUMBERS.take(data.take(offsets[:-1], mode="clip")))
    # Most ids soon have a letter, and each place rules out more of them.
    for place in range(1, _PLACES_SAMPLED):
        places = np.minimum(offsets.take(rows) + place, offsets.take(rows + 1) - 1)
        rows = rows[_IN_NUMBERS.take(data.take(places, mode="clip"))]
    rows = rows[~to_mask(pc.ascii_is_decimal(text.take(rows)).fill_null(True))]
    return mask_from_indices(rows, len(text))


def _plain_texts(text: pa.Array) -> tuple[pa.Array, Mask]:
    damaged = np.zeros(len(text), bool)
    if not len(text_bytes(text)[0]) or not (odd := _may_be_respelt(text)).any():
        return text, damaged
    written, codes = factorize(text.take(np.flatnonzero(odd)))
    spellings = without_exponents(with_ascii_digits(written.fill_null("")))
    is_whole = matches(spellings, _WHOLE)
    digits = pc.replace_substring_regex(spellings, _WHOLE, r"\1")
    is_wide = pc.greater_equal(
        pc.utf8_lpad(pc.ascii_ltrim(digits, "-"), 40, "0"), _FLOAT_DIGITS.zfill(40)
    )
    was_float = is_whole & matches(spellings, "[.,]")
    is_damaged = matches(spellings, _SHORTENED) | (was_float & to_mask(is_wide))
    is_nothing = is_damaged | to_mask(pc.equal(written, "\\N"))
    plain = pc.if_else(is_nothing, "", pc.if_else(is_whole, digits, written))
    if plain.equals(written):
        return text, damaged
    damaged[odd] = is_damaged.take(codes)
    return pc.replace_with_mask(text, odd, plain.take(codes)), damaged


def checked_keys(column: Values, name: str, checks: Checks) -> pa.Array:
    """The plain keys. A row whose id has lost digits is refused."""
    keys, damaged = plain_keys(column)
    why = '" has lost digits, as a spreadsheet or a float drops them; export the ids as text'
    checks.refuse(damaged, "damaged_id", name, f'{name} "', column, why)
    return keys


def read_keys(column: Values, name: str, checks: Checks) -> pa.Array:
    """The plain keys as text. A row that has none is refused."""
    keys = text_or_empty(checked_keys(column, name, checks))
    refuse_empty_keys(keys, name, checks)
    return keys


def read_names(column: Values, name: str, checks: Checks) -> pa.Array:
    """Like `read_keys`, but without padding and direction marks."""
    keys = counting_keys(checked_keys(column, name, checks))
    refuse_empty_keys(keys, name, checks)
    return keys


def refuse_empty_keys(keys: pa.Array, name: str, checks: Checks) -> None:
    """Refuse the rows whose key, as text, is empty."""
    why = f"{name} is empty; it must say which {name} the row counts for"
    checks.refuse(to_mask(pc.equal(pc.binary_length(keys), 0)), "missing_value", name, why)


def counting_keys(column: Values) -> pa.Array:
    """Rounds, games or a tournament's names as plain keys in text.

    Unlike an id's, their padding is noise, and so are direction marks.
    """
    keys = text_or_empty(plain_keys(column)[0])
    if not is_printable_ascii(keys):
        foreign = keys.filter(pc.invert(pc.string_is_ascii(keys)))
        if matches(foreign.unique(), _DIRECTION_MARK).any():
            keys, _ = plain_keys(pc.replace_substring_regex(keys, _DIRECTION_MARK, ""))
    return trimmed_keys(keys)


def trimmed_keys(keys: pa.Array) -> pa.Array:
    """Text keys without the white space around them."""
    # As signed bytes, all that is not ASCII lies below the space too.
    if text_bytes(keys)[0].view(np.int8).min(initial=127) > ord(" "):
        return keys
    return pc.utf8_trim_whitespace(keys)


def is_printable_ascii(text: pa.Array) -> bool:
    """Whether no text holds a control character, or anything but ASCII."""
    # As signed bytes, all that is not ASCII lies below the space too.
    return bool(text_bytes(text)[0].view(np.int8).min(initial=127) >= ord(" "))


def folded_keys(names: pa.Array) -> pa.Array:
    r"""The names without what tells two spellings of one name apart.

    That is case, padding, invisible marks, an accent's encoding, and the ways of writing Arabic.

    >>> folded_keys(pa.array([" Wren\u200f", "أَحمد", "عبد الله"])).to_pylist()
    ['wren', 'احمد', 'عبدالله']
    """
    plain = pc.ascii_lower(pc.ascii_trim(names, " "))
    if is_printable_ascii(names):
        return plain
    is_odd = pc.invert(pc.ascii_is_printable(names))
    odd = pc.utf8_normalize(names.filter(is_odd), "NFKD")
    odd = pc.replace_substring_regex(odd, f"{INVISIBLE}|{_ARABIC_SIGNS}", "")
    if matches(odd, r"\p{Arabic}").any():
        for pattern, usual in _ARABIC_SPELLINGS.items():
            odd = pc.replace_substring_regex(odd, pattern, usual)
    return pc.replace_with_mask(plain, is_odd, pc.utf8_lower(pc.utf8_trim(odd, " ")))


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
    """A notice, if some names differ only in what `folded_keys` leaves out."""
    if len(names) > MOST_NAMES_COMPARED:
        return []
    folded = folded_keys(to_arrow(names))
    if folded.equals(to_arrow(names)) or len(factorize(folded)[0]) == len(names):
        return []
    spellings = frame_of({"folded": folded, "name": to_arrow(names)})
    alike = spellings[spellings.duplicated("folded", keep=False)].sort_values(["folded", "name"])
    return [
        f"{len(alike):,} names differ only in case, spacing or encoding, and were kept apart: "
        f"{listed(alike['name'].head(6))}."
    ]
