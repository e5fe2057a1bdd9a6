"""The tally of cumulative totals: each player's highest, and how often a total went down."""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.frames import frame_of
from pipeline.columns.splits import POSITION
from pipeline.columns.text import text_or_empty
from pipeline.games.wordz.players import NO_TOTAL, PlayerCounts, players_table
from pipeline.summary.by_key import ByKey
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.summary.spread import Spread
from pipeline.wording import counted


def follow_totals(stretches: pd.DataFrame) -> pd.DataFrame:
    """One row for each player, from consecutive stretches of their rows.

    A stretch has its `first`, `last` and `highest` total, its `drops`, and whether it is `complete`.
    """
    codes, names = pd.factorize(stretches["player"])
    stretches = stretches.assign(player=pd.Categorical.from_codes(codes, range(len(names))))
    players = stretches.groupby("player", observed=False).agg(
        {POSITION: "first", "highest": "max", "complete": "all"}
    )
    known = stretches.loc[stretches["first"] != NO_TOTAL, ["player", "first", "last", "drops"]]
    total_before = known.groupby("player", observed=False)["last"].shift(fill_value=0)
    known["drops"] = known["drops"] + (known["first"] < total_before)
    course = known.groupby("player", observed=True).agg(
        {"first": "first", "last": "last", "drops": "sum"}
    )
    players[["first", "last"]] = course[["first", "last"]].reindex(
        players.index, fill_value=NO_TOTAL
    )
    players["drops"] = course["drops"].reindex(players.index, fill_value=0)
    return players.reset_index(drop=True).assign(player=names)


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
            "drops": np.zeros(len(scored), np.int32),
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

        names = {
            "player": "player",
            "drops": "times",
            "highest": "highest_total",
            "last": "last_total",
        }
        fallen = players.loc[players["drops"] > 0, list(names)].rename(columns=names)
        drops = int(fallen["times"].sum())
        title, rest = "Totals that went down", "the results hold every row"
        findings.figures.append(Figure("totals_decreased", title, drops))
        findings.sections.append(
            Section.of(
                "decreases", title, fallen, MOST_EXAMPLES, rest=rest, priority=Priority.ACTION
            )
        )
        if drops:
            findings.alerts.insert(0, f"{counted(drops, 'total')} went down")
        return findings
