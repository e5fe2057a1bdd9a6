"""Knowing a header by its words, whatever their order."""

import re
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_FILLERS = {"the", "of", "s"}


@lru_cache(4096)
def words_of(header: str) -> frozenset[str]:
    """The words of a header, in lower case. `#` is the word "no".

    >>> sorted(words_of("Opponent's finalScore#2"))
    ['2', 'final', 'no', 'opponent', 'score']
    """
    words = _WORD.findall(header.replace("#", " no "))
    return frozenset(word.casefold() for word in words) - _FILLERS


class Wording(NamedTuple):
    """The headers that have a word for each `needed` pattern, and otherwise only `optional` ones.

    >>> wording = Wording(("score|points", "opponent|opp"), "final")
    >>> [wording.fits(own) for own in ("Final Score (Opp)", "Opp Average Score", "Score")]
    [True, False, False]
    """

    needed: tuple[str, ...]
    optional: str = ""

    def fits(self, header: str) -> bool:
        words = words_of(header)
        allowed = "|".join([*self.needed, self.optional])
        has_needed = (any(re.fullmatch(own, word) for word in words) for own in self.needed)
        return all(has_needed) and all(re.fullmatch(allowed, word) for word in words)
