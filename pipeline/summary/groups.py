"""The tally of totals for each player, or for each value of the --by column."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import factorize_if_repetitive
from pipeline.columns.frames import as_column, frame_of, leaders, to_table
from pipeline.columns.keys import MOST_NAMES_COMPARED, lookalikes
from pipeline.columns.names import rename_collisions
from pipeline.columns.sums import NO_MAXIMUM, summable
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
        names, codes = factorize_if_repetitive(compact_text(keys))
        values = scored.workings[self.column]
        rows = frame_of(
            {
                "refused": scored.checks.refused.astype(np.int64),
                "total": summable(values * scored.good),
                # Nullable, or a key that no row uses would turn the maxima into floats.
                "best": values.where(scored.good, NO_MAXIMUM).astype("Int64"),
            }
        )
        if len(names) < len(rows):
            # Grouping by ready-made codes spares pandas from hashing the keys again.
            groups = pd.Categorical.from_codes(codes, pd.RangeIndex(len(names)), validate=False)
            by_key = rows.groupby(groups, observed=False)
            rows = by_key[["refused", "total"]].sum()
            rows["best"] = by_key["best"].max()
            rows.insert(0, "rows", by_key.size())
            rows.insert(0, "key", as_column(text_or_empty(names)))
            rows = rows[rows["rows"] > 0]
        else:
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
        totals = leaders(pd.concat(splits), "total", "key", most)
        totals["best"] = totals["best"].astype("Int64").mask(totals["best"] == NO_MAXIMUM)
        (label,) = rename_collisions([self.label], _TOTALS)
        return to_table(totals).rename_columns([label, *_TOTALS])
