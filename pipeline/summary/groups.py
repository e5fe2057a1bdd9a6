"""The tally of totals for each player, or for each value of the --by column."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import factorize_if_repetitive
from pipeline.columns.frames import as_column, as_groups, frame_of, leaders, to_table
from pipeline.columns.keys import MOST_NAMES_COMPARED, counting_keys, lookalikes
from pipeline.columns.names import name_key
from pipeline.columns.renaming import rename_collisions
from pipeline.columns.sums import summable
from pipeline.columns.text import compact_text, text_or_empty
from pipeline.summary.by_key import ByKey
from pipeline.summary.model import MOST_GROUPS, Figure, Findings, Section
from pipeline.threads import in_order

_TOTALS = {"rows": "sum", "refused": "sum", "total": "sum", "best": "max"}


def add_up(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each key, from rows with a `key` and the totals so far."""
    if rows["key"].is_unique:
        return rows
    rows = rows.assign(total=summable(rows["total"]))
    return rows.groupby("key", as_index=False, sort=False).agg(_TOTALS)


_BY_KEY = ByKey("key", add_up)


@dataclass(frozen=True)
class GroupTotals:
    # The batch's name for the column, the user's name for it, and the result to add up.
    source: str
    label: str
    column: str

    def measure(self, scored: Scored) -> dict[str, Any]:
        keys = scored.batch.columns.get(self.source, scored.results.get(self.source))
        if keys is None:
            return {}
        if name_key(self.label) in ("round", "game", "turn"):
            keys = counting_keys(keys)
        names, codes = factorize_if_repetitive(compact_text(keys))
        values = scored.workings[self.column]
        rows = frame_of(
            {
                "total": summable(values * scored.good),
                # A key whose every row is refused has no best.
                "best": pd.arrays.IntegerArray(values.to_numpy(), scored.checks.refused),
            }
        )
        if len(names) < len(rows):
            by_key = rows.groupby(as_groups(codes, len(names)), observed=False)
            rows = frame_of(
                {
                    "rows": by_key.size().to_numpy(),
                    "refused": np.bincount(codes[scored.checks.refused], minlength=len(names)),
                    "total": by_key["total"].sum().to_numpy(),
                    "best": by_key["best"].max().array,
                }
            )
            rows.insert(0, "key", as_column(text_or_empty(names)))
            rows = rows[rows["rows"] > 0]
        else:
            rows.insert(0, "refused", scored.checks.refused.astype(np.int64))
            rows.insert(0, "rows", 1)
            rows.insert(0, "key", as_column(text_or_empty(keys)))
        return {"totals": _BY_KEY.start(rows, len(scored))}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        if not earlier:
            return earlier
        return earlier | {"totals": _BY_KEY.merge(earlier["totals"], later["totals"])}

    def report(self, state: dict[str, Any]) -> Findings:
        if not state:
            return Findings()
        splits = _BY_KEY.finish(state["totals"])
        count = sum(map(len, splits))
        top = self._table(splits, MOST_GROUPS)
        if self.label == "player":
            plural, title = "Players", "Players' totals"
        else:
            plural, title = "Groups", f"Totals by {self.label}"
        rest = "--totals PATH writes them all"
        columns = tuple(top.column_names)
        findings = Findings(
            figures=[Figure("group_count", plural, count)],
            sections=[
                Section("groups", title, columns, top.to_pylist(), count, rest, bars="total")
            ],
            tables={"totals": lambda: self._table(splits, count)},
        )
        if count <= MOST_NAMES_COMPARED:
            findings.notices += lookalikes(pd.concat(split["key"] for split in splits))
        return findings

    def _table(self, splits: list[pd.DataFrame], most: int) -> pa.Table:
        """The `most` highest totals."""
        if len(splits) > 1 and most <= MOST_GROUPS:
            splits = list(
                in_order(partial(leaders, split, "total", "key", most) for split in splits)
            )
        totals = leaders(
            pd.concat(split.astype({"best": "Int64"}) for split in splits), "total", "key", most
        )
        (label,) = rename_collisions([self.label], _TOTALS)
        return to_table(totals).rename_columns([label, *_TOTALS])
