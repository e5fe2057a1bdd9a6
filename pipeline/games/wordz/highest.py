"""The tally of cumulative totals: each player's highest, and how often a total went down."""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.arrays import mask_from_indices
from pipeline.columns.frames import as_groups, frame_of
from pipeline.columns.groups import Groups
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
    by_player = Groups(codes, len(names))
    # Stretches without a total are left out, so the totals around them are neighbours.
    has_total = stretches["first"].to_numpy() != NO_TOTAL
    with_total = by_player.where(has_total)
    neighbours = stretches["last"].groupby(
        as_groups(with_total.codes, len(names) + 1), observed=False
    )
    fell = has_total & (stretches["first"] < neighbours.shift(fill_value=0))
    return frame_of(
        {
            "player": names.array,
            POSITION: by_player.first(stretches[POSITION], 0),
            "highest": by_player.max(stretches["highest"], NO_TOTAL),
            "complete": ~mask_from_indices(codes[~stretches["complete"]], len(names)),
            "first": with_total.first(stretches["first"], NO_TOTAL),
            "last": with_total.last(stretches["last"], NO_TOTAL),
            "drops": by_player.sum(stretches["drops"].astype("int64") + fell),
        }
    )


_BY_PLAYER = ByKey("player", follow_totals)
# For a file without players.
_SPREAD = Spread("level", "Rows at each level")


class HighestTotals:
    def measure(self, scored: Scored) -> dict[str, Any]:
        if "player" not in scored.batch.columns:
            return {"spread": _SPREAD.measure(scored)}
        totals = np.where(scored.good, scored.values("total_points"), NO_TOTAL)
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
