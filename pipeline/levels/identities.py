"""Finds the ids that may not be who they seem: respelt, unmatched, or a row of totals.

Each function takes the players of `changes.py`. An id is "unlisted" if --stored lacks it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    look_up,
    mask_from_indices,
    offsets_of,
    segment_sums,
    text_bytes,
    text_from_bytes,
    to_arrow,
)
from pipeline.columns.frames import as_column
from pipeline.columns.hashes import fingerprints, possible_repeats
from pipeline.columns.keys import folded_keys, is_printable_ascii
from pipeline.levels.doubts import OPEN, spelt_out
from pipeline.levels.ids import are_all_integers
from pipeline.threads import in_order

_EXAMPLES = 3
_FOLDED_AT_ONCE = 1 << 16
_SIGNS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_IS_KEPT = np.array([byte not in _SIGNS for byte in range(256)], np.uint8)
_LOWER_CASE = bytes(range(256)).lower()
# With fewer rows above it, a row is too often their sum by chance.
_FEWEST_ADDENDS = 3


def _letters_and_digits(names: pa.Array) -> pa.Array:
    """Reduce ids to what survives another program's spelling of them.

    >>> _letters_and_digits(pa.array(["1,001", "007", "Wren.", "55-0E", "??"])).to_pylist()
    ['1001', '7', 'wren', '550e', '??']
    """
    folded = letters = names
    if not is_printable_ascii(names):
        folded = folded_keys(names)
        letters = pc.replace_substring_regex(folded, r"[^\pL\pN\pM]", "")
    # ASCII signs go byte by byte, since the pattern takes several times as long.
    data, offsets = text_bytes(letters)
    lengths = segment_sums(look_up(_IS_KEPT, data), offsets)
    kept = data.tobytes().translate(_LOWER_CASE, _SIGNS)
    bare = pc.ascii_ltrim(text_from_bytes(kept, offsets_of(lengths)), "0")
    return pc.if_else(pc.equal(bare, ""), folded, bare)


def _fingerprints_after(fold: Callable[[pa.Array], pa.Array], names: pa.Array) -> Ints:
    """Give the fingerprint of each folded name, some thousands at a time."""

    def of_some(start: int) -> Ints:
        return fingerprints(fold(names[start : start + _FOLDED_AT_ONCE]))

    starts = range(0, len(names), _FOLDED_AT_ONCE)
    return np.concatenate(list(in_order(partial(of_some, start) for start in starts)))


def alike_players(players: pd.DataFrame, *, has_stored_table: bool) -> pd.DataFrame:
    """Select the players whose id is spelt almost as another, and add one such `other`.

    Two ids that --stored both lists are two players. Without --stored nothing vouches for an id, so
    only the nearest spellings are alike. `has_idle` marks those of a stored player without rows.
    """
    is_unlisted = ~players["in_stored"] & (players["may_have_played"] | players["in_opening"])
    names = to_arrow(players["player"])
    fold = _letters_and_digits if has_stored_table else folded_keys
    if not is_unlisted.any() or are_all_integers(pc.ascii_ltrim(names, "-")):
        return players[:0].assign(other="", has_idle=False)

    places = possible_repeats(_fingerprints_after(fold, names))
    alike = players.take(places)
    alike = alike.assign(key=as_column(fold(names.take(places))), is_unlisted=is_unlisted[places])
    alike = alike[alike["is_unlisted"] | alike["in_stored"]]
    alike = alike[alike.duplicated("key", keep=False)]
    alike = alike[alike.groupby("key")["is_unlisted"].transform("any")]
    by_key = alike.groupby("key")
    # Each quotes the first spelling, and the first quotes the last.
    first, last = by_key["player"].transform("first"), by_key["player"].transform("last")
    other = first.mask(first == alike["player"], last)
    return alike.assign(other=other, has_idle=by_key["is_idle"].transform("any"))


def unmatched_players(
    players: pd.DataFrame, alike: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Select the stored players without rows, and the unlisted ids that may be theirs.

    Both are empty unless there are some of each, and an unlisted id holds points.
    """
    has_known_gain = players["may_gain"].between(1, OPEN - 1)
    holds_points = (players["balance"] != players["opening_total"]) | has_known_gain
    holds_points |= players["opening_total"] != 0
    if not (holds_points & ~players["in_stored"]).any() or not players["is_idle"].any():
        return players[:0], players[:0]
    is_unlisted = ~players["in_stored"] & (holds_points | players["is_real"])
    # The best examples are the ids that look alike, and then the players with most to lose.
    players = players[["player", "stored_level", "is_idle"]]
    players = players.assign(is_alike=mask_from_indices(alike.index, len(players)))
    idle, unlisted = (
        players[chosen].sort_values(["is_alike", "stored_level"], ascending=False)
        for chosen in (players["is_idle"], is_unlisted)
    )
    return idle, unlisted


def examples_of(idle: pd.DataFrame, unlisted: pd.DataFrame) -> str:
    """Word how many unmatched ids there are of each kind, and show the first few."""

    def some(players: pd.DataFrame) -> str:
        return ", ".join(f'"{spelt_out(name)}"' for name in players["player"].head(_EXAMPLES))

    return (
        f"{len(idle):,} without rows, such as {some(idle)}; "
        f"{len(unlisted):,} without a stored level, such as {some(unlisted)}"
    )


def row_of_totals(players: pd.DataFrame) -> pd.DataFrame:
    """Select the last player, if they are unlisted and their one row is the sum of all others."""
    last = players.tail(1)
    last = last[~last["in_stored"] & ~last["in_opening"] & (last["counted"] == 1)]
    if last.empty or players["counted"].sum() <= _FEWEST_ADDENDS:
        return last[:0]
    earned = (players["balance"] - players["opening_total"]).to_numpy()
    is_sum = earned[-1] > 0 and earned[-1] == earned[:-1].sum()
    return last if is_sum and np.count_nonzero(earned) > 2 else last[:0]
