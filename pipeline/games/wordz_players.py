"""Wordz players: one total and one level for each."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, bitmap, mask_of, with_validity
from pipeline.columns.keys import lookalikes
from pipeline.columns.numbers import LARGEST
from pipeline.games.level_formula import levels_of
from pipeline.summary.groups import leaders
from pipeline.summary.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Section
from pipeline.summary.spread import histogram, spread_findings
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
        np.count_nonzero(levels[: len(opening)] != opening.levels()) + np.count_nonzero(levels[len(opening) :])
    )
    named = np.flatnonzero(mask_of(pc.not_equal(players.names, "")))
    players, levels = players.take(named), levels[named]
    findings = spread_findings(histogram(levels[players.known]), "level", "Players at each level", "players")
    incomplete = np.flatnonzero(~(players.complete & players.known))
    findings.figures[:0] = [
        Figure("player_count", "Players", len(players)),
        Figure("incomplete_players", "Incomplete players", len(incomplete)),
    ]
    if len(opening):
        findings.figures.append(Figure("levels_changed", "Levels changed", changed))
    if len(incomplete):
        findings.alerts.append(f"{counted(len(incomplete), 'player')} may have too low a level")
    top = players.take(leaders(players.names, np.where(players.known, players.totals, NO_TOTAL), MOST_GROUPS)).table()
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
            "players", "Players", tuple(top.column_names), top.to_pylist(), len(players), rest, bars="total_points"
        ),
    ]
    findings.notices += lookalikes(players.names)
    findings.tables["players"] = players.table
    return findings
