"""What may be said of words, for patterns and for the kinds of bad character."""

import string
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.text import matches, text_or_empty
from pipeline.verify.traits import Traits, at_least

_CHARACTERS = {
    "spaces": r"\s",
    "digits": r"\d",
    "punctuation": r"\pP",
    "accents": r"\p{Latin}\pM",
    "letters of other alphabets": r"[^\x00-\x7f\PL]",
}


def word_traits(cases: pd.DataFrame) -> Traits:
    """The letters, case and length of each `word`."""
    written = text_or_empty(cases["word"])
    words = pd.Series(pc.utf8_upper(written).to_pylist(), dtype=object)
    things = {letter: words.str.contains(letter) for letter in string.ascii_uppercase}
    things |= {
        "lower-case letters": matches(written, r"\p{Ll}"),
        "capitals": matches(written, r"\p{Lu}"),
        "accents": matches(written, r"[^\x00-\x7f]"),
        "a vowel": words.str.contains("[AEIOU]"),
        "a repeated letter": words.str.count(r"(.).*\1") > 0,
        "the same letter twice in a row": words.str.count(r"(.)\1") > 0,
    }
    traits = {
        (f"contain {thing}", f"do not contain {thing}"): np.asarray(own)
        for thing, own in things.items()
    }
    for letter in string.ascii_uppercase:
        traits[f"start with {letter}", ""] = words.str.startswith(letter).to_numpy(bool)
        traits[f"end in {letter}", ""] = words.str.endswith(letter).to_numpy(bool)
    lengths = words.str.len().to_numpy("int64")
    traits["have an even number of letters", "have an odd number of letters"] = lengths % 2 == 0
    return at_least("have {} letters", lengths) | traits


def bad_characters(cases: Mapping[str, pa.Array]) -> np.ndarray:
    """The kind of character that makes each word invalid."""
    words = pc.utf8_normalize(text_or_empty(cases["word"]), "NFD")
    found = [matches(words, pattern) for pattern in _CHARACTERS.values()]
    return np.select(found, list(_CHARACTERS), "symbols")
