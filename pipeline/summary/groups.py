"""The tally of totals for each player, or for each value of the --by column."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import factorize_if_repetitive
from pipeline.columns.frames import frame_of, leaders, to_table
from pipeline.columns.groups import Groups
from pipeline.columns.keys import MOST_NAMES_COMPARED, counting_keys, lookalikes
from pipeline.columns.names import name_key
from pipeline.columns.renaming import rename_collisions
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
        if name_key(self.label) in ("round", "game", "turn"):
            keys = counting_keys(keys)
        names, codes = factorize_if_repetitive(compact_text(keys))
        by_key = Groups(codes, len(names))
        of_scored = by_key.where(scored.good)
        values = scored.workings[self.column]
        sizes, scored_rows = by_key.size(), of_scored.size()
        best = of_scored.max(values, NO_MAXIMUM)
        rows = frame_of(
            {
                "key": text_or_empty(names),
                "rows": sizes,
                "refused": sizes - scored_rows,
                "total": of_scored.sum(summable(values)),
                # A key whose every row is refused has no best.
                "best": pd.arrays.IntegerArray(best, scored_rows == 0),
            }
        )
        if not sizes.all():
            rows = rows[sizes > 0]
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
