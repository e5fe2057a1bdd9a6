"""The players who are known before the first row, and the way from an id to its player's number.

`KnownPlayers.table` has a row for each, whose position is the player's number:

player             The id as text, in its plain spelling.
spelling           Optional: the id as --stored spells it.
in_stored          Whether --stored lists them.
stored_row         If so: the position of their row there.
in_opening         Whether --opening gives them a total.
stored_level       The level that either gives, or NA.
has_stored         Whether it gives one, readable or not.
opening_total      The sum to start from, which may be below 0.
may_gain, may_lose How far that total may be wrong (see `doubts.py`).
ORDER              If --opening has `counted_through`: that time.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, Values, to_arrow, to_integers, to_mask
from pipeline.columns.frames import frame_of
from pipeline.columns.hashes import fingerprints
from pipeline.columns.text import text_or_empty
from pipeline.levels.ids import player_keys, split_ids

UNKNOWN_PLAYER = -1
# The values of a player whom a side table does not list.
UNLISTED = {
    "in_stored": False,
    "in_opening": False,
    "has_stored": False,
    "opening_total": 0,
    "may_gain": 0,
    "may_lose": 0,
}
# So few of the slots of a look-up table are used, that most keys get one to themselves.
_SLOTS_FOR_EACH_KEY = 4


class _Positions:
    """Finds the position of 64-bit keys among some others.

    A key's low bits name its slot in a table. Only the few keys that share a slot go to pandas'
    index, which alone would add a twelfth to a run on integer ids.
    """

    def __init__(self, keys: Ints, positions: Ints) -> None:
        """`positions` are those of the keys that are to be found. The others are left out."""
        self._keys = np.append(keys, np.uint64(0))
        size = 1 << (_SLOTS_FOR_EACH_KEY * len(positions)).bit_length()
        self._slots = np.full(size, UNKNOWN_PLAYER, np.int32)
        slots = self._slots_of(keys.take(positions))
        self._slots[slots] = positions
        displaced = positions[self._slots.take(slots) != positions]
        self._displaced = np.append(displaced, UNKNOWN_PLAYER)
        self._index = pd.Index(keys.take(displaced))
        rivals = self._keys.take(self._slots.take(self._slots_of(keys.take(displaced))))
        self.is_unique = self._index.is_unique and not (rivals == self._index).any()

    def _slots_of(self, keys: Ints) -> Ints:
        return keys.view(np.int64) & (len(self._slots) - 1)

    def of(self, keys: Ints) -> Ints:
        positions = self._slots.take(self._slots_of(keys))
        others = np.flatnonzero(self._keys.take(positions) != keys)
        positions[others] = self._displaced.take(self._index.get_indexer(keys.take(others)))
        return positions


class IdIndex:
    """Finds ids in a list of them. Two spellings of one id that it both lists are two ids."""

    def __init__(self, ids: Values) -> None:
        integers, is_integer, texts = split_ids(ids)
        self.has_texts = len(texts) > 0
        self._integers = _Positions(integers, np.flatnonzero(is_integer))
        self.is_unique = self._integers.is_unique
        if not self.has_texts:
            return
        texts = text_or_empty(ids)
        self._keys = player_keys(texts)
        prints = fingerprints(self._keys)
        self._prints = _Positions(prints, np.flatnonzero(~is_integer))
        # Texts that share a fingerprint are found only by their exact spelling.
        self._shared = np.zeros(0, np.intp)
        if not self._prints.is_unique:
            is_shared = pd.Index(prints).duplicated(keep=False)
            self._shared = np.flatnonzero(is_shared)
            self._prints = _Positions(prints, np.flatnonzero(~is_integer & ~is_shared))
        self._shared_texts = texts.take(self._shared)
        self.is_unique &= len(self._shared_texts.unique()) == len(self._shared)

    def positions(self, ids: Values) -> Ints:
        """Give each id's position in the list, or UNKNOWN_PLAYER."""
        return self.positions_of_split(*split_ids(ids))

    def positions_of_split(self, integers: Ints, is_integer: Mask, texts: pa.Array) -> Ints:
        """Likewise, for what `split_ids` gave."""
        if len(texts) == len(integers):
            return self._among_texts(texts)
        positions = self._integers.of(integers)
        if len(texts):
            positions[~is_integer] = self._among_texts(texts)
        return positions

    def _among_texts(self, texts: pa.Array) -> Ints:
        if not self.has_texts:
            return np.full(len(texts), UNKNOWN_PLAYER, np.int32)
        keys = player_keys(texts)
        found = self._prints.of(fingerprints(keys))
        # The fingerprint only finds the candidate. The id itself decides.
        candidates = pc.take(self._keys, np.maximum(found, 0), boundscheck=False)
        found[~to_mask(pc.equal(candidates, keys))] = UNKNOWN_PLAYER
        if len(self._shared):
            exact = to_integers(pc.index_in(texts, self._shared_texts), null=-1)
            found[exact >= 0] = self._shared.take(exact[exact >= 0])
        return found


def nobody_known() -> pd.DataFrame:
    """The table of known players, without rows."""
    columns = {name: np.full(0, value) for name, value in UNLISTED.items()}
    levels = pd.array([], "Int64")
    return frame_of({"player": pa.array([], pa.string()), "stored_level": levels, **columns})


@dataclass(frozen=True)
class KnownPlayers:
    table: pd.DataFrame = field(default_factory=nobody_known)
    index: IdIndex = field(default_factory=lambda: IdIndex(pa.array([], pa.string())))
    # The margins that the opening totals give every player.
    unclaimed: Mapping[str, int] = field(default_factory=dict)

    @property
    def nobody(self) -> int:
        """The number of the rows that name no player. It follows the last known player's."""
        return len(self.table)

    @cached_property
    def names(self) -> pa.Array:
        return to_arrow(self.table["player"])

    def as_stored(self, ids: pa.Array) -> pa.Array:
        """Spell each of these text ids as its known player's is written."""
        spellings = self.names
        if "spelling" in self.table:
            spellings = pc.coalesce(to_arrow(self.table["spelling"]), spellings)
        positions = self.index.positions(ids)
        return pc.coalesce(spellings.take(pa.array(positions, mask=positions < 0)), ids)

    @cached_property
    def has_stored_table(self) -> bool:
        return bool(self.table["in_stored"].any())

    @cached_property
    def has_opening_totals(self) -> bool:
        return bool(self.table["opening_total"].any())

    @property
    def has_cutoffs(self) -> bool:
        """Whether the opening totals say through which time they have counted."""
        return "order" in self.table
