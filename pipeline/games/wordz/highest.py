"""The tally of cumulative totals: each player's highest, and how often a total went down."""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.arrays import mask_from_indices
from pipeline.columns.frames import as_groups, frame_of
from pipeline.columns.splits import POSITION
from pipeline.columns.text import text_or_empty
from pipeline.games.wordz.players import NO_TOTAL, PlayerCounts, players_table
from pipeline.summary.by_key import ByKey
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.summary.spread import Spread
from pipeline.wording import counted


def follow_totals(stretches: pd.DataFrame) -> pd.DataFrame:
    """One row for each player, from consecutive stretches of their rows.

    A stretch has its `first`, `last` and `highest` total, its `drops`, and whether it is
    `complete`.
    """
    codes, names = pd.factorize(stretches["player"])
    by_player = stretches.groupby(as_groups(codes, len(names)), observed=False)
    players = frame_of(
        {
            "player": names.array,
            POSITION: by_player[POSITION].min().to_numpy(),
            "highest": by_player["highest"].max().to_numpy(),
            "complete": ~mask_from_indices(codes[~stretches["complete"]], len(names)),
        }
    )
    # Stretches without a total are left out, so the totals around them are neighbours.
    has_total = (stretches["first"] != NO_TOTAL).to_numpy()
    known = stretches.loc[has_total, ["first", "last", "drops"]].astype({"drops": "int64"})
    with_total = (players["highest"] != NO_TOTAL).to_numpy()
    groups = as_groups((np.cumsum(with_total) - 1).take(codes[has_total]), with_total.sum())
    by_player = known.groupby(groups, observed=False)
    fell = known["first"] < by_player["last"].shift(fill_value=0)
    course = {
        "first": by_player["first"].first(),
        "last": by_player["last"].last(),
        "drops": by_player["drops"].sum()
        + np.bincount(groups.codes[fell], minlength=with_total.sum()),
    }
    players = players.assign(first=NO_TOTAL, last=NO_TOTAL, drops=0)
    for name, values in course.items():
        players.loc[with_total, name] = values.to_numpy()
    return players


_BY_PLAYER = ByKey("player", follow_totals)
# For a file without players.
_SPREAD = Spread("level", "Rows at each level")


class HighestTotals:
    def measure(self, scored: Scored) -> dict[str, Any]:
        if "player" not in scored.batch.columns:
            return {"spread": _SPREAD.measure(scored)}
        totals = scored.workings["total_points"].where(scored.good, NO_TOTAL)
        stretches = {
            "player": text_or_empty(scored.batch.columns["player"]),
            POSITION: np.arange(len(scored)),
            **dict.fromkeys(("first", "last", "highest"), totals),
            "drops": np.zeros(len(scored), np.int8),
            "complete": scored.good,
        }
        return {"players": _BY_PLAYER.start(frame_of(stretches), len(scored))}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        if "spread" in earlier:
            return {"spread": _SPREAD.merge(earlier["spread"], later["spread"])}
        return earlier | {"players": _BY_PLAYER.merge(earlier["players"], later["players"])}

    def report(self, state: dict[str, Any]) -> Findings:
        if "spread" in state:
            return _SPREAD.report(state["spread"])
        players = pd.concat(_BY_PLAYER.finish(state["players"]))
        players = players[players["player"] != ""].sort_values(POSITION, ignore_index=True)
        players["total_points"] = players["highest"]
        findings = PlayerCounts().report(PlayerCounts().count(players))
        findings.tables["players"] = lambda: players_table(players)
        fallen = FallenTotals().report([players[players["drops"] > 0]])
        findings.figures += fallen.figures
        findings.sections += fallen.sections
        findings.alerts[:0] = fallen.alerts
        return findings


class FallenTotals:
    """The players whose total went down, from tables that `follow_totals` made."""

    def measure(self, scored: Scored) -> list[pd.DataFrame]:
        players = scored.groups["players"]
        return [players[players["drops"] > 0]]

    def merge(self, earlier: list[pd.DataFrame], later: list[pd.DataFrame]) -> list[pd.DataFrame]:
        return earlier + later

    def report(self, state: list[pd.DataFrame]) -> Findings:
        names = {
            "player": "player",
            "drops": "times",
            "highest": "highest_total",
            "last": "last_total",
        }
        fallen = pd.concat(state)[list(names)].rename(columns=names)
        drops = int(fallen["times"].sum())
        title, rest = "Totals that went down", "the results hold every row"
        return Findings(
            alerts=[f"{counted(drops, 'total')} went down"] if drops else [],
            figures=[Figure("totals_decreased", title, drops)],
            sections=[
                Section.of(
                    "decreases", title, fallen, MOST_EXAMPLES, rest=rest, priority=Priority.ACTION
                )
            ],
        )
