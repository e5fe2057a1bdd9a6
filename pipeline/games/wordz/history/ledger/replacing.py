"""Makes a ledger forget the players whose whole history comes again tonight.

Such a player starts again from their opening total. One who has no rows tonight is erased, and that
total with them. The empty name stands for the rows that name no player.
"""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, Values, to_arrow, to_integers, to_mask
from pipeline.columns.frames import frame_of
from pipeline.columns.orders import ORDER
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.history.ids import player_keys
from pipeline.games.wordz.history.ledger.sessions import RowGroup, Sessions
from pipeline.games.wordz.history.ordering import CUTOFF
from pipeline.threads import in_order
from pipeline.wording import counted, listed


def _keys(names: Values) -> pa.Array:
    return player_keys(to_arrow(names))


def _is_among(names: Values, keys: pa.Array) -> Mask:
    return to_mask(pc.is_in(_keys(names), keys))


@dataclass(frozen=True)
class Replacement:
    """The players of `--replace`. Opening tables are those that `opening.py` makes."""

    # The `player_keys` of all who are listed, and of those among them who have no rows tonight.
    replaced: pa.Array
    erased: pa.Array

    @classmethod
    def of(cls, names: Values, tonights: Values) -> "Replacement":
        """From the names that are listed, and the player of each of tonight's rows."""
        replaced = pc.unique(_keys(names))
        present = _keys(tonights).filter(_is_among(tonights, replaced))
        return cls(replaced, replaced.filter(pc.invert(pc.is_in(replaced, present))))

    def forget_rows(self, sessions: Sessions) -> set[str]:
        """Mark these players' rows as forgotten. Gives the keys of the erased who had any."""
        searches = [partial(self._forget_in, group) for group in sessions.groups]
        outcomes = list(in_order(searches))
        sessions.groups = [group for group, _ in outcomes]
        return {key for _, erased in outcomes for key in erased}

    def _forget_in(self, group: RowGroup) -> tuple[RowGroup, list[str]]:
        """The group with these players' rows forgotten, and the keys of the erased in it."""
        written = group.read(["player"])["player"]
        owners = group.owners(written)
        is_replaced = _is_among(owners, self.replaced)
        # A row that is nobody's may still hold an erased name.
        is_nobodys = to_mask(pc.equal(owners, ""))
        names = pa.concat_arrays([owners.filter(is_replaced), to_arrow(written.filter(is_nobodys))])
        found = pc.unique(_keys(names))
        erased = found.filter(pc.is_in(found, self.erased)).to_pylist()
        return group.forgetting(is_replaced, has_erased=bool(erased)), erased

    def restarted(self, players: pd.DataFrame, opening: pd.DataFrame | None) -> pd.DataFrame:
        """The ledger's players as an opening table, with the listed ones back at their start.

        `opening` is tonight's own, whose totals the listed players take in place of the ledger's.
        """
        is_replaced = _is_among(players["player"], self.replaced)
        own = players[is_replaced]
        own = own.assign(opening_total=own.get("first_total", own["opening_total"]))
        for order, cutoff in zip(ORDER, CUTOFF, strict=True):
            if order in own:
                own[order] = own.get(cutoff, 0)
        if opening is not None:
            own = _reopened(own, opening[_is_among(opening["player"], self.replaced)])
        own = own[~_is_among(own["player"], self.erased)]
        return _end_to_end(players[~is_replaced], own)

    def table(self, players: pd.DataFrame | None) -> pd.DataFrame:
        """Each listed `player`, whether they are erased, and what the opening table had of them.

        That is whether they `were_known`, and their `replaced_total`.
        """
        table = frame_of({"player": self.replaced})
        table["is_erased"] = _is_among(self.replaced, self.erased)
        if players is None:
            return table.assign(were_known=False, replaced_total=0)
        own = players[_is_among(players["player"], self.replaced)]
        totals = _looked_up(own, "opening_total", self.replaced)
        return table.assign(
            were_known=totals.notna(), replaced_total=totals.to_numpy("int64", na_value=0)
        )


def _looked_up(table: pd.DataFrame, column: str, names: Values) -> pd.Series:
    """The table's value for the `player` of each of these names, or NA if it has none."""
    places = pc.index_in(_keys(names), _keys(table["player"]))
    values = table[column].convert_dtypes().array
    return pd.Series(values.take(to_integers(places, null=-1), allow_fill=True))


def with_replacement(players: pd.DataFrame, replaced: pd.DataFrame) -> pd.DataFrame:
    """Add to the players `is_replaced`, and `is_erased` and `replaced_total` from that table."""
    is_erased = _looked_up(replaced, "is_erased", players["player"])
    totals = _looked_up(replaced, "replaced_total", players["player"])
    return players.assign(
        is_replaced=is_erased.notna(),
        is_erased=is_erased.to_numpy(bool, na_value=False),
        replaced_total=totals.to_numpy("int64", na_value=0),
    )


def erasure_notices(replaced: pd.DataFrame, had_rows: set[str]) -> list[str]:
    """Say what became of the players of that table who have no rows tonight."""
    erased = replaced[replaced["is_erased"]]
    is_known = erased["were_known"] | erased["player"].isin(had_rows)
    is_named = erased["player"] != ""
    notices = []
    if (is_known & ~is_named).any():
        notices.append("The ledger forgets its rows that name no player.")
    if count := int((is_known & is_named).sum()):
        whom = f"{counted(count, 'player')} in {options.REPLACE}"
        notices.append(f"{whom} had no rows, so this night erases them.")
    if len(unknown := erased.loc[~is_known & is_named, "player"]):
        notices.append(
            f"Neither the ledger nor the input has {listed(unknown, 5)} of {options.REPLACE}. "
            "That is as it should be if an earlier night erased them. Otherwise check the spelling."
        )
    return notices


def _end_to_end(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Two opening tables as one. Where one lacks an order, it has 0, which stands for none."""
    columns = first.columns.union(second.columns, sort=False)
    tables = [table.reindex(columns=columns, fill_value=0) for table in (first, second)]
    return pd.concat(tables, ignore_index=True)


def _reopened(players: pd.DataFrame, opening: pd.DataFrame) -> pd.DataFrame:
    """The replaced players, with the row of `opening` for those whom it lists.

    Their stored level stays the ledger's, which is the later.
    """
    stored = _looked_up(players, "stored_level", opening["player"]).astype("Int64").array
    opening = opening.filter([*players.columns, *ORDER, *CUTOFF]).assign(
        first_total=opening["opening_total"], stored_level=stored, has_stored=~stored.isna()
    )
    return _end_to_end(players[~_is_among(players["player"], _keys(opening["player"]))], opening)
