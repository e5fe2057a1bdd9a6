"""The tally of a levels run: each player's highest cumulative total, and how often a total went down."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, marked, mask_of
from pipeline.columns.groups import Totals, grouped_order, is_time_to_merge, reduce_by, run_starts, stacked
from pipeline.columns.text import filled
from pipeline.games.wordz_players import NO_TOTAL, Players, player_findings
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Section
from pipeline.summary.spread import Spread
from pipeline.wording import counted

# A stretch of rows is reduced to one entry for each player in it.
_ROWS_IN_STRETCH = 1 << 20


def _followed(ids: Ints, size: int, firsts: Ints, lasts: Ints) -> dict[str, Ints]:
    """Each player's first and last total, and the drops from one entry's last to the next one's first."""
    # Entries without a total sort to the end, and are cut off.
    known = firsts != NO_TOTAL
    order = grouped_order(np.where(known, ids, size))[: np.count_nonzero(known)]
    owners, entering = ids.take(order), firsts.take(order)
    leaving = entering if lasts is firsts else lasts.take(order)
    is_start = run_starts(owners)
    starts = np.flatnonzero(is_start)
    fell = (entering < np.roll(leaving, 1)) & ~is_start
    first, last, drops = np.full(size, NO_TOTAL), np.full(size, NO_TOTAL), np.zeros(size, np.int64)
    present = owners[starts]
    first[present], last[present] = entering[starts], leaving[np.roll(starts, -1) - 1]
    drops[present] = np.add.reduceat(fell, starts, dtype=np.int64)
    return {"first": first, "last": last, "drops": drops}


def _of_rows(batches: list[Totals]) -> list[Totals]:
    if not batches:
        return []
    keys, ids, columns = stacked(batches)
    size, totals = len(keys), columns["total"]
    summed = {"highest": reduce_by(ids, size, totals, "max"), "refused": marked(ids[totals == NO_TOTAL], size)}
    return [{"key": keys, **_followed(ids, size, totals, totals), **summed}]


def _of_stretches(stretches: list[Totals]) -> Totals:
    keys, ids, columns = stacked(stretches)
    size = len(keys)
    followed = _followed(ids, size, columns["first"], columns["last"])
    followed["drops"] += reduce_by(ids, size, columns["drops"], "sum")
    highest = reduce_by(ids, size, columns["highest"], "max")
    return {"key": keys, **followed, "highest": highest, "refused": marked(ids[columns["refused"]], size)}


class HighestTotals:
    # For a file without players.
    _spread = Spread("level", "Rows at each level")

    def measure(self, scored: Scored) -> dict[str, Any]:
        if "player" not in scored.batch.columns:
            return {"spread": self._spread.measure(scored)}
        totals = np.where(scored.good, scored.values("total_points"), NO_TOTAL)
        return {"stretches": [], "rows": [{"key": filled(scored.batch.columns["player"]), "total": totals}]}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        if "spread" in earlier:
            return {"spread": self._spread.merge(earlier["spread"], later["spread"])}
        stretches, rows = earlier["stretches"], earlier["rows"]
        if later["stretches"] or sum(len(batch["key"]) for batch in rows) >= _ROWS_IN_STRETCH:
            stretches, rows = stretches + _of_rows(rows) + later["stretches"], []
            stretches = [_of_stretches(stretches)] if is_time_to_merge(stretches) else stretches
        return {"stretches": stretches, "rows": rows + later["rows"]}

    def report(self, state: dict[str, Any]) -> Findings:
        if "spread" in state:
            return self._spread.report(state["spread"])
        totals = _of_stretches(state["stretches"] + _of_rows(state["rows"]))
        findings = player_findings(Players(totals["key"], totals["highest"], ~totals["refused"]), Players())
        drops = totals["drops"] * mask_of(pc.not_equal(totals["key"], ""))
        fallen = np.flatnonzero(drops)
        shown = fallen[:MOST_EXAMPLES]
        table = pa.table(
            {
                "player": totals["key"].take(shown),
                "times": drops[shown],
                "highest_total": totals["highest"][shown],
                "last_total": totals["last"][shown],
            }
        )
        findings.figures.append(Figure("totals_decreased", "Totals that went down", int(drops.sum())))
        findings.sections.append(
            Section(
                "decreases",
                "Totals that went down",
                tuple(table.column_names),
                table.to_pylist(),
                count=len(fallen),
                rest="the results hold every row",
                urgent=True,
            )
        )
        if len(fallen):
            findings.alerts.insert(0, f"{counted(int(drops.sum()), 'total')} went down")
        return findings
