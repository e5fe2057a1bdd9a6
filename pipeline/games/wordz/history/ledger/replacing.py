"""Makes a ledger forget the players whose whole history comes again tonight.

Such a player starts again from their opening total. One who has no rows tonight is erased, and that
total with them. The empty name stands for the rows that name no player.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, Values, to_arrow, to_mask
from pipeline.columns.frames import as_column
from pipeline.columns.orders import ORDER
from pipeline.games.wordz.history.ids import player_keys
from pipeline.games.wordz.history.ledger.sessions import RowGroup, Sessions
from pipeline.games.wordz.history.ordering import CUTOFF
from pipeline.threads import in_order
from pipeline.wording import counted, listed, was

_OPENING = ["opening_total", "first_total", "opening_may_gain", "opening_may_lose", *ORDER, *CUTOFF]


def _keys(names: Values) -> pa.Array:
    return player_keys(to_arrow(names))


def _is_among(names: Values, keys: pa.Array) -> Mask:
    return to_mask(pc.is_in(_keys(names), keys))


@dataclass(frozen=True)
class Replacement:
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
        keys = _keys(group.read(["player"])["player"])
        is_replaced = to_mask(pc.is_in(keys, self.replaced))
        found = pc.unique(keys.filter(is_replaced))
        erased = found.filter(pc.is_in(found, self.erased)).to_pylist()
        return group.forgetting(is_replaced, has_erased=bool(erased)), erased

    def restarted(self, players: pd.DataFrame, opening: pd.DataFrame | None) -> pd.DataFrame:
        """The opening table, with the listed players as they were before their first session.

        `opening` is tonight's own, whose totals the listed players take in place of the ledger's.
        This adds `is_replaced`, `is_erased`, and the `replaced_total` that each had until tonight.
        """
        players = players.assign(
            first_total=players.get("first_total", players["opening_total"]),
            is_replaced=_is_among(players["player"], self.replaced),
            is_erased=False,
            replaced_total=0,
        )
        own = players[players["is_replaced"]]
        own = own.assign(replaced_total=own["opening_total"], opening_total=own["first_total"])
        for order, cutoff in zip(ORDER, CUTOFF, strict=True):
            if order in own:
                own[order] = own.get(cutoff, 0)
        if opening is not None:
            own = _reopened(own, opening[_is_among(opening["player"], self.replaced)])

        is_erased = _is_among(own["player"], self.erased)
        own.loc[is_erased, own.columns.intersection(_OPENING)] = 0
        own.loc[is_erased, ["is_erased", "is_listed", "has_stored"]] = True, False, False
        own["stored_level"] = own["stored_level"].astype("Int64").mask(is_erased)
        others = players[~players["is_replaced"]].reindex(columns=own.columns, fill_value=0)
        return pd.concat([others, own], ignore_index=True)

    def notices(self, had_rows: set[str], players: pd.DataFrame | None) -> list[str]:
        """Say what became of the listed players who have no rows tonight."""
        known = set(had_rows)
        if players is not None and "is_erased" in players:
            known |= set(_keys(players.loc[players["is_erased"], "player"]).to_pylist())
        notices = []
        if "" in known:
            notices.append("The ledger forgets its rows that name no player.")
        if count := len(known - {""}):
            notices.append(
                f"{counted(count, 'player')} in --replace had no rows, and {was(count)} erased."
            )
        if unknown := sorted(set(self.erased.to_pylist()) - known - {""}):
            notices.append(
                f"Neither the ledger nor the input has {listed(unknown, 5)} of --replace. "
                "That is as it should be if an earlier night erased them."
            )
        return notices


def _reopened(players: pd.DataFrame, opening: pd.DataFrame) -> pd.DataFrame:
    """The replaced players, with the totals of `opening` for those whom it lists.

    They keep the ledger's stored level, and their `replaced_total`.
    """
    opening = opening.filter(players.columns.union(_OPENING))
    opening = opening.assign(
        first_total=opening["opening_total"], is_replaced=True, is_erased=False
    )
    columns = players.columns.union(opening.columns, sort=False)
    both = pd.concat(
        [own.reindex(columns=columns, fill_value=0) for own in (players, opening)],
        ignore_index=True,
    )
    keys = pd.Series(as_column(_keys(both["player"])))
    # The ledger's row of a player comes first, and the opening table's last.
    firsts = pd.Series(np.arange(len(both))).groupby(keys).transform("first")
    for name in ("stored_level", "has_stored", "replaced_total"):
        both[name] = both[name].array.take(firsts)
    return both[~keys.duplicated(keep="last")]
