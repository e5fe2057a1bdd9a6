"""Wordz players: one total and one level for each."""

from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.frames import frame_of, leaders, to_records, to_table
from pipeline.columns.keys import MOST_NAMES_COMPARED, lookalikes
from pipeline.columns.numbers import LARGEST
from pipeline.columns.orders import order_texts
from pipeline.games.wordz.level_formula import levels_of
from pipeline.summary.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Priority, Section
from pipeline.summary.spread import histogram, merged_histograms, spread_findings
from pipeline.wording import counted

# Stand-ins for a total that is not known, and for one that has passed 10^18.
NO_TOTAL = -1
TOO_LARGE = LARGEST + 1


def _with_levels(players: pd.DataFrame) -> pd.DataFrame:
    known = players["total_points"].between(0, LARGEST).to_numpy()
    levels = levels_of(players["total_points"].to_numpy() * known)
    if not known.all():
        levels = levels.astype("Int64").where(pd.Series(known), axis=0)
    complete = players["complete"].to_numpy() & known
    return frame_of({"player": players["player"].array, **levels, "complete": complete})


def players_table(players: pd.DataFrame) -> pa.Table:
    """What --players writes, from each `player`'s `total_points` and `complete`."""
    table = to_table(_with_levels(players))
    if "order" in players:
        return table.append_column("counted_through", order_texts(players))
    return table


def players_view(scored: Scored) -> pa.Table:
    """The players who first appear in this batch."""
    return players_table(scored.groups["players"])


class PlayerCounts:
    """The tally of a table of players. With opening totals, that has `opening_total` too."""

    def measure(self, scored: Scored) -> dict[str, Any]:
        return self.count(scored.groups["players"])

    def count(self, players: pd.DataFrame) -> dict[str, Any]:
        """The state of some players who are in no other state."""
        table = _with_levels(players)
        incomplete = table[~table["complete"]]
        ranking = table["total_points"].fillna(NO_TOTAL).astype("int64")
        state = {
            "names": [players["player"]],
            "count": len(players),
            "levels": histogram(table["level"].dropna().to_numpy("int64")),
            "incomplete": len(incomplete),
            "examples": to_records(incomplete.head(MOST_EXAMPLES)),
            "top": leaders(table.assign(ranking=ranking), "ranking", "player", MOST_GROUPS),
        }
        if "opening_total" in players:
            before = levels_of(players["opening_total"].to_numpy())["level"]
            state["changed"] = int((table["level"].fillna(0) != before).sum())
        return state

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        if not later["count"]:
            return earlier
        counts = [name for name in ("count", "incomplete", "changed") if name in later]
        state = {name: earlier[name] + later[name] for name in counts}
        is_few = state["count"] <= MOST_NAMES_COMPARED
        return state | {
            "names": earlier["names"] + later["names"] if is_few else [],
            "levels": merged_histograms(earlier["levels"], later["levels"]),
            "examples": (earlier["examples"] + later["examples"])[:MOST_EXAMPLES],
            "top": leaders(
                pd.concat([earlier["top"], later["top"]]), "ranking", "player", MOST_GROUPS
            ),
        }

    def report(self, state: dict[str, Any]) -> Findings:
        count, incomplete = state["count"], state["incomplete"]
        findings = spread_findings(state["levels"], "level", "Players at each level", "players")
        findings.figures[:0] = [
            Figure("player_count", "Players", count),
            Figure("incomplete_players", "Incomplete players", incomplete),
        ]
        if "changed" in state:
            findings.figures.append(Figure("levels_changed", "Levels changed", state["changed"]))
        if incomplete:
            findings.alerts.append(f"{counted(incomplete, 'player')} may have too low a level")
        rest = "--players PATH writes them all"
        top = state["top"].drop(columns="ranking")
        findings.sections += [
            Section(
                "incomplete",
                "Players with a refused row",
                ("player", "total_points", "level"),
                state["examples"],
                incomplete,
                rest,
                priority=Priority.ACTION,
            ),
            Section(
                "players", "Players", tuple(top), to_records(top), count, rest, bars="total_points"
            ),
        ]
        if state["names"]:
            findings.notices += lookalikes(pd.concat(state["names"]))
        return findings
