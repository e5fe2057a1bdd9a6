"""Knows the names that mean a bye, and those that may be one person's: `Ada Wren` and `Ada Wern`.

Comparing every pair would be too slow. So each name is filed under a few keys, and the names that
share a key are the pairs.
"""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, permutations

_BYE_WORDS = (
    r"bye|forfeit(ed)?|walk ?over|w/o|no[ -]?(show|opponent|game)|absent|none|nobody|n/a|exempt"
    r"|(sit|sits|sat|sitting)[ -]?out|withdrawn|withdrew|unpaired|freilos|(است)?راح[ةه]"
)
BYE_FORMS = (
    rf"(?i)^[\pP\s]*({_BYE_WORDS})([\pP\s]+({_BYE_WORDS}|\d+|\pL|win|loss|round)|\d+)*[\pP\s]*$"
    r"|^[-–—]+$"
)
# More names than this are surely ids, which nobody mistypes.
MOST_NAMES = 5_000
_MOST_WORDS = 5
_LONGEST_NAME, _LONGEST_FIRST_NAME = 60, 15
_MOST_WITH_ONE_KEY = 60
# Accents, apostrophes, HTML tags and a terminal's colours.
_DECORATION = re.compile(r"[\u0300-\u036f'’]|</?[a-z]+>|\x1b\[[\d;]*m")
# \w would also cut words at the vowel signs of Indian scripts.
_WORD = re.compile(rf"[^\s{re.escape(string.punctuation)}‘“”„«»†–—]+")


# The short forms of first names that are not made of the name's own letters.
_NICKNAMES = {
    "bill": "william",
    "bob": "robert",
    "dick": "richard",
    "jack": "john",
    "jim": "james",
    "mike": "michael",
    "nick": "nicholas",
    "peggy": "margaret",
    "steve": "stephen",
    "ted": "edward",
    "tony": "anthony",
}


def typo_keys(text: str) -> set[str]:
    """The text, and the text without each one character.

    Two texts share a key if one character is wrong, left out, added or swapped with the next.
    """
    return {text, *(text[:place] + text[place + 1 :] for place in range(len(text)))}


def _words(name: str) -> list[str]:
    """The words of a name, without case, accents, punctuation and markup."""
    decomposed = unicodedata.normalize("NFKD", name)
    plain = _DECORATION.sub("", decomposed.casefold())
    return _WORD.findall(plain) or [name]


def alike_names(names: list[str], *, typos: bool = False) -> Iterator[tuple[str, str]]:
    """Yield the pairs of names that look alike. A pair may come more than once.

    Two names are alike if they have the same words in any order, or if one has only some of the
    other's words, or an initial for one. With `typos`, so are two that are a typo apart,
    or of which one has a short form of the other's first name.
    """
    words_by_name = {name: _words(name) for name in names}
    by_words, by_typo = defaultdict(list), defaultdict(list)
    for name, words in words_by_name.items():
        as_written, in_order = "".join(words), "".join(sorted(words))
        by_words[as_written].append(name)
        if in_order != as_written:
            by_words[in_order].append(name)
        if typos:
            for key in sorted(typo_keys(as_written[:_LONGEST_NAME])):
                # One letter is too little to know a name by.
                if len(key) > 1:
                    by_typo[key].append(name)

    for alike in (*by_words.values(), *by_typo.values()):
        yield from combinations(alike[:_MOST_WITH_ONE_KEY], 2)
    for name, words in words_by_name.items():
        for part in _shorter_forms(words):
            for shorter_name in by_words.get(part, ()):
                yield shorter_name, name
    if typos:
        yield from _with_short_first_names(words_by_name)


def _is_short_for(short: str, full: str) -> bool:
    """Whether one first name is a part of the other, or its initial and some later letters.

    >>> [_is_short_for(*own.split()) for own in ("liz elizabeth", "tom thomas", "dan dora")]
    [True, True, False]
    """
    if not 2 < len(short) < len(full) or not (short + full).isalpha():
        return False
    stem = re.sub("(ie|y|e)$", "", short) if len(short) > 3 else short
    return short in full or bool(re.match(".*".join(stem), full)) or _NICKNAMES.get(short) == full


def _with_short_first_names(words_by_name: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    by_surname: dict[object, list[tuple[str, str]]] = defaultdict(list)
    for name, (first, *others) in words_by_name.items():
        by_surname[tuple(others) or first[:3]].append((name, first[:_LONGEST_FIRST_NAME]))
    for family in by_surname.values():
        for (name, first), (other, others_first) in permutations(family[:_MOST_WITH_ONE_KEY], 2):
            if _is_short_for(first, others_first):
                yield name, other


def _shorter_forms(words: list[str]) -> Iterator[str]:
    """Each way to leave out some of the words, or to cut one of two to its initial, joined."""
    if len(words) > 1 and min(len(words[0]), len(words[-1])) > 1:
        yield from (words[0] + words[-1][0], words[0][0] + words[-1])
    for size in range(1, min(len(words), _MOST_WORDS)):
        yield from map("".join, combinations(words[:_MOST_WORDS], size))
