"""Wordz players: one total and one level for each, and the summary of a levels run."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, Mask, bitmap, mask_of, with_validity
from pipeline.columns.groups import Totals, grouped_order, is_time_to_merge, reduce_by, run_starts, stacked
from pipeline.columns.numbers import LARGEST
from pipeline.columns.text import filled
from pipeline.games.level_formula import levels_of
from pipeline.summary.groups import leaders
from pipeline.summary.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Section
from pipeline.summary.spread import Spread, histogram, spread_findings
from pipeline.wording import counted

NO_TOTAL = -1


@dataclass(frozen=True)
class Players:
    """Distinct names with their totals. A total is NO_TOTAL where unknown, and over 10^18 where out of range."""

    names: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    totals: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    complete: Mask = field(default_factory=lambda: np.zeros(0, bool))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def known(self) -> Mask:
        return (self.totals != NO_TOTAL) & (self.totals <= LARGEST)

    def take(self, rows: Ints) -> "Players":
        return Players(self.names.take(rows), self.totals[rows], self.complete[rows])

    def levels(self) -> Ints:
        return levels_of(self.totals * self.known)["level"].to_numpy()

    def table(self) -> pa.Table:
        levels, validity = levels_of(self.totals * self.known), bitmap(self.known)
        columns = {name: with_validity(levels[name], validity) for name in levels}
        return pa.table({"player": self.names, **columns, "complete": self.complete & self.known})


def player_findings(players: Players, opening: Players) -> Findings:
    """The players of `opening` come first in `players`, in the same order."""
    levels = players.levels()
    changed = int(
        np.count_nonzero(levels[: len(opening)] != opening.levels())
        + np.count_nonzero(levels[len(opening) :])
    )
    players = players.take(np.flatnonzero(mask_of(pc.not_equal(players.names, ""))))
    findings = spread_findings(
        histogram(players.levels()[players.known]), "level", "Players at each level", "players"
    )
    incomplete = np.flatnonzero(~(players.complete & players.known))
    findings.figures[:0] = [
        Figure("player_count", "Players", len(players)),
        Figure("incomplete_players", "Incomplete players", len(incomplete)),
    ]
    if len(opening):
        findings.figures.append(Figure("levels_changed", "Levels changed", changed))
    if len(incomplete):
        findings.alerts.append(f"{counted(len(incomplete), 'player')} may have too low a level")
    top = players.take(
        leaders(players.names, np.where(players.known, players.totals, NO_TOTAL), MOST_GROUPS)
    ).table()
    rest = "--players PATH writes them all"
    findings.sections += [
        Section(
            "incomplete",
            "Players with a refused row",
            ("player", "total_points", "level"),
            players.take(incomplete[:MOST_EXAMPLES]).table().to_pylist(),
            count=len(incomplete),
            rest=rest,
            urgent=True,
        ),
        Section(
            "players",
            "Players",
            tuple(top.column_names),
            top.to_pylist(),
            len(players),
            rest,
            bars="total_points",
        ),
    ]
    findings.tables["players"] = players.table
    return findings


class HighestTotals:
    """Each player's highest cumulative total, and how often a total was lower than the one before it."""

    _rows = Spread("level", "Rows at each level")

    def measure(self, scored: Scored) -> dict[str, Any]:
        if "player" not in scored.batch.columns:
            return {"rows": self._rows.measure(scored)}
        totals = np.where(scored.good, scored.values("total_points"), NO_TOTAL)
        part = {
            "key": filled(scored.batch.columns["player"]),
            "first": totals,
            "last": totals,
            "highest": totals,
        }
        return {
            "parts": [{**part, "drops": np.zeros(len(totals), np.int8), "refused": scored.checks.refused}]
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        if "rows" in earlier:
            return {"rows": self._rows.merge(earlier["rows"], later["rows"])}
        parts = earlier["parts"] + later["parts"]
        return {"parts": [self._combined(parts)] if is_time_to_merge(parts) else parts}

    def _combined(self, parts: list[Totals]) -> Totals:
        keys, ids, columns = stacked(parts)
        size = len(keys)
        order = grouped_order(ids)
        order = order[columns["first"].take(order) != NO_TOTAL]
        owners, firsts, lasts = ids.take(order), columns["first"].take(order), columns["last"].take(order)
        starts = run_starts(owners)
        ends = np.roll(starts, -1)
        first, last = np.full((2, size), NO_TOTAL)
        first[owners[starts]], last[owners[ends]] = firsts[starts], lasts[ends]
        dropped = owners[1:][~starts[1:] & (firsts[1:] < lasts[:-1])]
        return {
            "key": keys,
            "first": first,
            "last": last,
            "highest": reduce_by(ids, size, columns["highest"], "max"),
            "drops": reduce_by(ids, size, columns["drops"], "sum") + np.bincount(dropped, minlength=size),
            "refused": np.bincount(ids[columns["refused"]], minlength=size) > 0,
        }

    def report(self, state: dict[str, Any]) -> Findings:
        if "rows" in state:
            return self._rows.report(state["rows"])
        totals = self._combined(state["parts"])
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
