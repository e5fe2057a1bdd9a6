"""What a summary says of rounds and of players."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.aggregates import Groups
from pipeline.columns.arrays import Mask
from pipeline.columns.frames import leaders, taken, to_records
from pipeline.columns.keys import MOST_NAMES_COMPARED, lookalikes
from pipeline.games.wordz.players import PLAYER_COLUMNS
from pipeline.games.wordz.rules import MODES, OTHER
from pipeline.summary.counts import mismatches
from pipeline.summary.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Priority, Section
from pipeline.summary.spread import histogram, spread_findings
from pipeline.summary.tally import Counting, Counts, Listing, added, first_of
from pipeline.wording import counted

_ALL_PLAYERS = "--players PATH writes them all"


def _count_modes(rounds: pd.DataFrame, played: Mask) -> Counts:
    by_mode = Groups(rounds["mode"].to_numpy(np.intp), len(MODES)).where(played)
    sizes = by_mode.size().tolist()
    mastered = by_mode.where(rounds["mastered"]).size().tolist()
    bonuses = by_mode.sum(rounds["mastery_bonus"]).tolist()
    return {
        mode: {"rounds": sizes[n], "mastered": mastered[n], "bonus": bonuses[n]}
        for n, mode in enumerate(MODES)
    }


def _report_modes(state: Counts) -> Findings:
    with_bonus = sum(state[mode]["rounds"] for mode in MODES[:OTHER])
    mastered = sum(state[mode]["mastered"] for mode in MODES)
    rows = [{"mode": mode, **state[mode]} for mode in MODES if state[mode]["rounds"]]
    rate = round(100 * mastered / with_bonus, 1) if with_bonus else None
    return Findings(
        figures=[
            Figure("mastered", "Rounds mastered", mastered),
            Figure("mastery_rate", "Mastery rate, %", rate),
        ],
        sections=[
            Section(
                "modes",
                "Rounds by mode",
                ("mode", "rounds", "mastered", "bonus"),
                rows,
                bars="rounds",
            )
        ],
    )


def _count_rounds(scored: Scored) -> Counts:
    rounds = scored.groups["rounds"]
    return {
        "rounds": len(rounds),
        "incomplete": int((~rounds["complete"]).sum()),
        "modes": _count_modes(rounds, rounds["played"].to_numpy()),
    }


def _report_rounds(state: Counts) -> Findings:
    findings = _report_modes(state["modes"])
    bonus = sum(mode["bonus"] for mode in state["modes"].values())
    findings.figures[:0] = [
        Figure("round_count", "Rounds", state["rounds"]),
        Figure("incomplete_rounds", "Incomplete rounds", state["incomplete"]),
        Figure("mastery_bonus", "Total mastery bonus", bonus),
    ]
    return findings


MASTERY = Counting(lambda scored: _count_modes(scored.workings, scored.good), _report_modes)
REPLAYED_ROUNDS = Counting(_count_rounds, _report_rounds)

WRONG_LEVELS = mismatches(
    "stored level",
    "wrong",
    "Wrong stored levels",
    ("player", "total_points", "recorded_level", "level", "level_delta"),
    "level_delta",
)


def _fallen(players: pd.DataFrame) -> Counts:
    names = {"player": "player", "drops": "times", "highest": "highest_total", "last": "last_total"}
    fallen = players.loc[players["drops"] > 0, list(names)].rename(columns=names)
    return first_of(fallen) | {"drops": int(fallen["times"].sum())}


def _describe_fallen(state: Counts) -> Findings:
    drops = state["drops"]
    return Findings(
        alerts=[f"{counted(drops, 'total')} went down"] if drops else [],
        figures=[Figure("totals_decreased", "Totals that went down", drops)],
    )


FALLEN_TOTALS = Listing(
    "decreases",
    "Totals that went down",
    ("player", "times", "highest_total", "last_total"),
    "the results hold every row",
    lambda scored: _fallen(scored.groups["players"]),
    _describe_fallen,
)


def _incomplete(players: pd.DataFrame) -> Counts:
    incomplete = np.flatnonzero(~players["complete"])
    first = taken(players[PLAYER_COLUMNS], incomplete[:MOST_EXAMPLES])
    return {"count": len(incomplete), "examples": to_records(first)}


def _describe_incomplete(state: Counts) -> Findings:
    count = state["count"]
    return Findings(figures=[Figure("incomplete_players", "Incomplete players", count)])


def incomplete_players(players_of: Callable[[Any], pd.DataFrame]) -> Listing:
    """The tally of the players in doubt. `players_of` gives a batch's players."""
    return Listing(
        "incomplete",
        "Players whose total is in doubt",
        ("player", "total_points", "level"),
        _ALL_PLAYERS,
        lambda scored: _incomplete(players_of(scored)),
        _describe_incomplete,
        Priority.DETAIL,
    )


@dataclass(frozen=True)
class PlayerCounts:
    """How many players there are at each level, and who leads."""

    # Gives a batch's players.
    players_of: Callable[[Any], pd.DataFrame]

    def measure(self, scored: Any) -> Counts:
        players = self.players_of(scored)
        counts = {
            "players": len(players),
            "levels": histogram(players["level"].dropna().to_numpy("int64")),
        }
        if "opening_level" in players:
            counts["changed"] = int((players["level"].fillna(0) != players["opening_level"]).sum())
        top = _leading(players[PLAYER_COLUMNS])
        return {"counts": counts, "names": [players["player"]], "top": top}

    def merge(self, earlier: Counts, later: Counts) -> Counts:
        if not later["counts"]["players"]:
            return earlier
        counts = added(earlier["counts"], later["counts"])
        is_few = counts["players"] <= MOST_NAMES_COMPARED
        return {
            "counts": counts,
            "names": earlier["names"] + later["names"] if is_few else [],
            "top": _leading(pd.concat([earlier["top"], later["top"]])),
        }

    def report(self, state: Counts) -> Findings:
        counts, top = state["counts"], to_records(state["top"])
        findings = spread_findings(counts["levels"], "level", "Players at each level", "players")
        findings.figures.insert(0, Figure("player_count", "Players", counts["players"]))
        if "changed" in counts:
            findings.figures.append(Figure("levels_changed", "Levels changed", counts["changed"]))
        columns = tuple(PLAYER_COLUMNS)
        findings.sections.append(
            Section(
                "players",
                "Players",
                columns,
                top,
                counts["players"],
                _ALL_PLAYERS,
                bars="total_points",
            )
        )
        if state["names"]:
            findings.notices += lookalikes(pd.concat(state["names"]))
        return findings


def _leading(players: pd.DataFrame) -> pd.DataFrame:
    return leaders(players, "total_points", "player", MOST_GROUPS)


def players_findings(players: pd.DataFrame) -> Findings:
    """What the tallies above say of a whole table of players who have cumulative totals."""
    counts, listing = PlayerCounts(lambda own: own), incomplete_players(lambda own: own)
    incomplete = listing.measure(players)
    alerts = [f"{counted(incomplete['count'], 'player')} may have too low a level"]
    return (
        FALLEN_TOTALS.report(_fallen(players))
        + Findings(alerts=alerts if incomplete["count"] else [])
        + listing.report(incomplete)
        + counts.report(counts.measure(players))
    )
