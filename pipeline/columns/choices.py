"""Columns that hold one of a few names, such as a language or a mode."""

import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, factorize, to_integers
from pipeline.columns.text import compact_text, text_or_empty

UNKNOWN = -1


def read_choices(column: Any, spellings: Mapping[str, int], *, drop: str | None = None) -> Ints:
    """Each row's choice, or UNKNOWN, whatever its case and padding.

    `drop` is a pattern to ignore.
    """
    values, codes = factorize(compact_text(column))
    names = pc.utf8_lower(pc.utf8_trim_whitespace(text_or_empty(values)))
    if drop:
        names = pc.replace_substring_regex(names, drop, "")
    known = {
        unicodedata.normalize(form, name): choice
        for name, choice in spellings.items()
        for form in _FORMS
    }
    places = to_integers(pc.index_in(names, pa.array(list(known))), null=len(known))
    return np.array([*known.values(), UNKNOWN], np.int8).take(places).take(codes)


_FORMS: tuple[Any, ...] = ("NFC", "NFD")

TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "vrai", "oui"], 1),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "faux", "non"], 0),
}
