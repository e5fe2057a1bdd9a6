"""Finds the ids that may not be who they seem: respelt, unmatched, or a row of totals.

Each function takes the players of `changes.py`. An id is "unlisted" if --stored lacks it.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import to_arrow, to_mask
from pipeline.columns.frames import as_column
from pipeline.columns.hashes import fingerprints, possible_repeats
from pipeline.columns.keys import folded_keys
from pipeline.levels.doubts import OPEN, spelt_out
from pipeline.wording import counted

_EXAMPLES = 3
# With fewer rows above it, a row is too often their sum by chance.
_FEWEST_ADDENDS = 3


def _letters_and_digits(names: pa.Array) -> pa.Array:
    """Reduce ids to what survives another program's spelling of them.

    >>> _letters_and_digits(pa.array(["1,001", "007", "Wren.", "55-0E", "??"])).to_pylist()
    ['1001', '7', 'wren', '550e', '??']
    """
    folded = folded_keys(names)
    # UUIDs are common, and a pattern is slow, so their dashes go first.
    bare = pc.replace_substring(folded, "-", "")
    has_signs = pc.invert(pc.ascii_is_alnum(bare))
    without_signs = pc.replace_substring_regex(bare.filter(has_signs), r"[^\pL\pN\pM]", "")
    bare = pc.ascii_ltrim(pc.replace_with_mask(bare, has_signs, without_signs), "0")
    is_empty = pc.equal(bare, "")
    return pc.if_else(is_empty, folded, bare) if to_mask(is_empty).any() else bare


def alike_players(players: pd.DataFrame, *, has_stored_table: bool) -> pd.DataFrame:
    """Select the players whose id is spelt almost as another, and add one such `other`.

    Two ids that --stored both lists are two players. Without --stored nothing vouches for an id, so
    only the nearest spellings are alike. `has_idle` marks those of a stored player without rows.
    """
    is_unlisted = ~players["in_stored"] & (players["may_have_played"] | players["in_opening"])
    names = to_arrow(players["player"])
    keys = names
    if is_unlisted.any():
        keys = _letters_and_digits(names) if has_stored_table else folded_keys(names)
    if keys.equals(names):
        return players[:0].assign(other="", has_idle=False)

    places = possible_repeats(fingerprints(keys))
    alike = players.assign(key=as_column(keys), is_unlisted=is_unlisted).take(places)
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
    """Select the stored players without rows, and the unlisted ids whose points may be theirs.

    Both are empty unless there are some of each.
    """
    has_known_gain = players["may_gain"].between(1, OPEN - 1)
    holds_points = (players["balance"] != players["opening_total"]) | has_known_gain
    is_unlisted = ~players["in_stored"] & (holds_points | (players["opening_total"] > 0))
    if not is_unlisted.any() or not players["is_idle"].any():
        return players[:0], players[:0]
    # The best examples are the ids that look alike, and then the players with most to lose.
    players = players.assign(is_alike=players.index.isin(alike.index))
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
        f"{counted(len(idle), 'stored player')} such as {some(idle)}; "
        f"{counted(len(unlisted), 'unknown id')} such as {some(unlisted)}"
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
