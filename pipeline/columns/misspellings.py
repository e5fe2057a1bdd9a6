"""Tells which headers look like a column's name, and when one of them is clearly meant for it.

Wrong advice gives wrong results with no error. So a header is clearly meant only if it is a
misspelling of the name, and nothing else comes close to either.
"""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from pipeline.columns.names import name_key

# From this likeness up, a header is a near miss of a name. It may still be another word.
_NEAR_MISS = 0.85
# By how much a header's likeness must pass that of every other pairing.
_CLEAR_LEAD = 0.1
# Below this, a likeness decides nothing.
_UNLIKE = 0.7


def _is_misspelling(key: str, name: str) -> bool:
    """Whether the key is the name with a letter left out, doubled, or swapped with the next.

    Any other new letter too often makes a word of its own, as in `played` and `players`.

    >>> [_is_misspelling(key, "word") for key in ("wrod", "wrd", "worrd", "words", "work")]
    [True, True, True, False, False]
    """
    slips = {name, name.replace("points", "pts")}
    for place in range(1, len(name)):
        before, letter, after = name[:place], name[place], name[place + 1 :]
        slips |= {before + after, before + letter * 2 + after}
        slips.add(before + after[:1] + letter + after[1:])
    return key in slips


def _likeness(key: str, name: str) -> float:
    """How like a header's key is to a name's, from 0 to 1."""
    if key[:1] == name[:1] and len(key) == len(name) > 3 and sorted(key) == sorted(name):
        # Letters in another order would cost a short name too much.
        return 1
    matcher = SequenceMatcher(None, key, name)
    may_be_alike = matcher.real_quick_ratio() >= _UNLIKE and matcher.quick_ratio() >= _UNLIKE
    return matcher.ratio() if may_be_alike else 0


# A folder's files mostly have the same headers.
@lru_cache(256)
def near_misses(name: str, headers: tuple[str, ...]) -> tuple[str, ...]:
    """The headers that are nearly this name."""
    key = name_key(name)
    return tuple(header for header in headers if _likeness(name_key(header), key) >= _NEAR_MISS)


def _with_its_digits(names: Sequence[str], key: str) -> list[str]:
    """The keys of the names that have this key's digits. `score1` is no slip for `score2`."""
    digits = re.findall(r"\d", key)
    return [own for own in map(name_key, names) if re.findall(r"\d", own) == digits]


def _closest(names: Sequence[str], header: str) -> float:
    key = name_key(header)
    return max((_likeness(key, name) for name in _with_its_digits(names, key)), default=0)


def clearly_meant(
    column: str, headers: Sequence[str], names: Mapping[str, Sequence[str]]
) -> str | None:
    """The header that is clearly the best for this column, if the column is so for it too.

    `names` has all the names of each of the job's columns.
    """
    if not headers:
        return None
    best, *others = sorted(headers, key=lambda header: -_closest(names[column], header))
    key = name_key(best)
    if not any(_is_misspelling(key, name) for name in _with_its_digits(names[column], key)):
        return None
    rivals = [_closest(names[column], header) for header in others]
    rivals += [_closest(own, best) for other, own in names.items() if other != column]
    lead = _closest(names[column], best) - max(rivals, default=0)
    return best if lead >= _CLEAR_LEAD else None
