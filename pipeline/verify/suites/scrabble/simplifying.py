"""Small changes to a lone play, which make it simpler."""

import re
from collections.abc import Iterator

from pipeline.verify.spec import Case
from pipeline.verify.suites.words import kept_places, with_capitals

# The value of each column that changes nothing.
_PLAIN = {"word_multiplier": "1", "bingo": "false", "adjustment": "0"}
# The columns that list positions, as in `0:2;3:3` and `0;3`.
_BY_POSITION = ("letter_multipliers", "blanks")


def simpler_plays(first_position: int, case: Case) -> Iterator[Case]:
    """The play without one premium or extra; in capitals; and with fewer letters."""
    for name, plain in _PLAIN.items():
        if case.get(name, "") not in ("", plain):
            yield {**case, name: plain}
    for name in _BY_POSITION:
        items = list(filter(None, case.get(name, "").split(";")))
        for place in range(len(items)):
            yield {**case, name: ";".join(items[:place] + items[place + 1 :])}
    yield from with_capitals(case)
    word = case["word"]
    for places in kept_places(len(word)):
        renumbered = {old + first_position: new for new, old in enumerate(places, first_position)}
        lists = {name: _renumbered(case[name], renumbered) for name in _BY_POSITION if name in case}
        yield {**case, "word": "".join(word[place] for place in places), **lists}


def _renumbered(listing: str, positions: dict[int, int]) -> str:
    """Give each item its letter's new position. An item whose letter is gone goes too."""
    items = []
    for item in filter(None, listing.split(";")):
        parts = re.fullmatch(r"([0-9]{1,9})(:.*)?", item)
        if not parts:
            items.append(item)
        elif int(parts[1]) in positions:
            items.append(f"{positions[int(parts[1])]}{parts[2] or ''}")
    return ";".join(items)
