"""The tally of totals for each player, or for each value of the --by column."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, exact_integers, narrowed, nullable
from pipeline.columns.groups import Reducer, Totals, combined, is_time_to_merge, reduce_by
from pipeline.columns.keys import key_ids, lookalikes
from pipeline.columns.names import beside
from pipeline.summary.model import MOST_GROUPS, Figure, Findings, Section
from pipeline.summary.spread import highest

_REDUCERS: dict[str, Reducer] = {"rows": "sum", "refused": "sum", "total": "sum", "best": "max"}
_NO_BEST = np.iinfo(np.int64).min


def leaders(keys: pa.Array, values: Ints, most: int) -> Ints:
    """The places of the highest values. Equals go by name, so that batch sizes leave no trace."""
    places = np.arange(min(len(values), most))
    if len(values) > most:
        floor = values[highest(values, most)[-1]]
        above, level = np.flatnonzero(values > floor), np.flatnonzero(values == floor)
        first_names = pc.select_k_unstable(keys.take(level), most - len(above), [("key", "ascending")])
        places = np.concatenate([above, level[first_names.to_numpy()]])
    places = places[pc.sort_indices(keys.take(places)).to_numpy()]
    return places[np.argsort(-values[places], kind="stable")]


@dataclass(frozen=True)
class GroupTotals:
    # The batch's name for the column, the user's name for it, and the result to add up.
    source: str
    label: str
    column: str

    def measure(self, scored: Scored) -> list[Totals]:
        keys = scored.batch.columns.get(self.source, scored.results.get(self.source))
        if keys is None:
            return []
        names, ids = key_ids(keys)
        size, values = len(names), scored.values(self.column)
        return [
            {
                "key": names,
                # With millions of players, these arrays are most of the run's memory.
                "rows": narrowed(np.bincount(ids, minlength=size)),
                "refused": narrowed(np.bincount(ids[scored.checks.refused], minlength=size)),
                "total": reduce_by(ids, size, values * scored.good, "sum"),
                "best": reduce_by(ids, size, np.where(scored.good, values, _NO_BEST), "max"),
            }
        ]

    def merge(self, earlier: list[Totals], later: list[Totals]) -> list[Totals]:
        parts = earlier + later
        return [combined(parts, _REDUCERS)] if parts and is_time_to_merge(parts) else parts

    def report(self, state: list[Totals]) -> Findings:
        if not state:
            return Findings()
        totals = combined(state, _REDUCERS)
        count = len(totals["key"])
        (label,) = beside([self.label], _REDUCERS)
        by_player = self.label == "player"

        def table(most: int = count) -> pa.Table:
            rows = leaders(totals["key"], totals["total"], most)
            best = totals["best"][rows]
            return pa.table(
                {
                    label: totals["key"].take(rows),
                    "rows": totals["rows"][rows].astype(np.int64),
                    "refused": totals["refused"][rows].astype(np.int64),
                    "total": exact_integers(totals["total"][rows]),
                    "best": nullable(best, best != _NO_BEST),
                }
            )

        top = table(MOST_GROUPS)
        return Findings(
            figures=[Figure("group_count", "Players" if by_player else "Groups", count)],
            sections=[
                Section(
                    "groups",
                    "Players' totals" if by_player else f"Totals by {self.label}",
                    tuple(top.column_names),
                    top.to_pylist(),
                    count=count,
                    rest="--totals PATH writes them all",
                    bars="total",
                )
            ],
            notices=lookalikes(totals["key"]),
            tables={"totals": table},
        )
