"""Names that may be one person's."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, islice

import pandas as pd

from pipeline.games.scrabble import option_names as options
from pipeline.wording import clipped

# Past this many they are surely ids.
_MOST_NAMES = 5_000
_MOST_WORDS = 5
_LONGEST_NAME = 60
_MOST_WITH_ONE_KEY = 60
_MOST_SHOWN = 5
_MOST_PAIRS_TRIED = 50
# Accents, apostrophes, HTML tags and a terminal's colours.
_DECORATION = re.compile(r"[\u0300-\u036f'’]|</?[a-z]+>|\x1b\[[\d;]*m")
# \w would also cut words at the vowel signs of Indian scripts.
_WORD = re.compile(rf"[^\s{re.escape(string.punctuation)}‘“”„«»†–—]+")


def typo_keys(text: str) -> set[str]:
    """The text, and the text without each one character.

    Two texts share a key if one character is wrong, left out, added or swapped with the next.
    """
    return {text, *(text[:place] + text[place + 1 :] for place in range(len(text)))}


def _words(name: str) -> list[str]:
    """Without case, accents, punctuation and markup."""
    decomposed = unicodedata.normalize("NFKD", name)
    plain = _DECORATION.sub("", decomposed.casefold())
    return _WORD.findall(plain) or [name]


def alike_names(names: list[str], *, typos: bool = False) -> Iterator[tuple[str, str]]:
    """Pairs that have the same words in any order, or where one is words of the other.

    With `typos`, also those that are a typo apart. Only names that share a key are compared.
    """
    words = {name: _words(name) for name in names}
    by_key, by_typo = defaultdict(list), defaultdict(list)
    for name, own in words.items():
        for key in dict.fromkeys(["".join(own), "".join(sorted(own))]):
            by_key[key].append(name)
        for key in sorted(typo_keys("".join(own)[:_LONGEST_NAME])) if typos else ():
            by_typo[key].append(name)
    # What is left of a name must be enough to know it by.
    near = (same for key, same in by_typo.items() if len(key) > 1)
    for same in (*by_key.values(), *near):
        yield from combinations(same[:_MOST_WITH_ONE_KEY], 2)
    for name, own in words.items():
        for size in range(1, min(len(own), _MOST_WORDS)):
            for part in combinations(own[:_MOST_WORDS], size):
                yield from ((short, name) for short in by_key.get("".join(part), ()))


def lookalike_notices(seats: pd.DataFrame, players: pd.Series) -> list[str]:
    """A notice that points to --names. Two who played each other are two people."""
    if len(players) > _MOST_NAMES:
        return []
    pairs = []
    for pair in dict.fromkeys(islice(alike_names(players.unique().tolist()), _MOST_PAIRS_TRIED)):
        if not seats.loc[seats["player"].isin(pair), "game_id"].duplicated().any():
            pairs.append(" and ".join(f'"{clipped(name, 40)}"' for name in pair))
        if len(pairs) > _MOST_SHOWN:
            pairs[-1] = "and more"
            break
    if not pairs:
        return []
    return [
        (
            f"These may be one person, but were kept apart: {'; '.join(pairs)}. "
            f"{options.NAMES.with_placeholder()} joins them."
        )
    ]
