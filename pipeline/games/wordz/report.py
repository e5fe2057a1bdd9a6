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
from pipeline.games.wordz.rules import MODES, OTHER, Curve, levels_of
from pipeline.summary.counts import mismatches
from pipeline.summary.model import MOST_EXAMPLES, MOST_GROUPS, Figure, Findings, Priority, Section
from pipeline.summary.spread import histogram, spread_findings
from pipeline.summary.tally import Counting, Counts, Listing, added, first_of
from pipeline.wording import counted

_ALL_PLAYERS = "--players PATH writes them all"
# How many batches' leaders wait to be merged at once.
_MOST_TOPS = 64
_COUNTED = ["player", "total_points", "level", "complete"]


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
    first = taken(players[_COUNTED], incomplete[:MOST_EXAMPLES])
    return {"count": len(incomplete), "examples": to_records(first)}


def _describe_incomplete(state: Counts) -> Findings:
    count = state["count"]
    return Findings(figures=[Figure("incomplete_players", "Incomplete players", count)])


_INCOMPLETE = Listing(
    "incomplete",
    "Players whose total is in doubt",
    ("player", "total_points", "level"),
    _ALL_PLAYERS,
    _incomplete,
    _describe_incomplete,
    Priority.DETAIL,
)


@dataclass(frozen=True)
class PlayerCounts:
    """Whose total is in doubt, how many players there are at each level, and who leads."""

    # Gives a batch's players, with the _COUNTED columns and perhaps an `opening_level`.
    players_of: Callable[[Any], pd.DataFrame]
    curve: Curve | None

    def measure(self, scored: Any) -> Counts:
        players = self.players_of(scored)
        counts = {
            "players": len(players),
            "levels": histogram(players["level"].dropna().to_numpy("int64")),
            "incomplete": _incomplete(players),
        }
        if "opening_level" in players:
            counts["changed"] = int((players["level"].fillna(0) != players["opening_level"]).sum())
        top = _leading(players[_COUNTED])
        return {"counts": counts, "names": [players["player"]], "tops": [top]}

    def merge(self, earlier: Counts, later: Counts) -> Counts:
        if not later["counts"]["players"]:
            return earlier
        counts = added(earlier["counts"], later["counts"])
        is_few = counts["players"] <= MOST_NAMES_COMPARED
        tops = earlier["tops"] + later["tops"]
        return {
            "counts": counts,
            "names": earlier["names"] + later["names"] if is_few else [],
            "tops": tops if len(tops) < _MOST_TOPS else [_leading(pd.concat(tops))],
        }

    def report(self, state: Counts) -> Findings:
        counts = state["counts"]
        top = self._in_full(to_records(_leading(pd.concat(state["tops"]))))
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
        incomplete = counts["incomplete"] | {
            "examples": self._in_full(counts["incomplete"]["examples"])
        }
        return _INCOMPLETE.report(incomplete) + findings

    def _in_full(self, few: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The players who are shown, with all the PLAYER_COLUMNS."""
        totals = pd.Series([player["total_points"] for player in few], dtype="Int64")
        levels = to_records(levels_of(totals, self.curve))
        return [
            {name: (player | own)[name] for name in PLAYER_COLUMNS}
            for player, own in zip(few, levels, strict=True)
        ]


def _leading(players: pd.DataFrame) -> pd.DataFrame:
    return leaders(players, "total_points", "player", MOST_GROUPS)


def players_findings(players: pd.DataFrame, curve: Curve | None) -> Findings:
    """What the tallies above say of a whole table of players who have cumulative totals."""
    tally = PlayerCounts(lambda own: own, curve)
    state = tally.measure(players)
    incomplete = state["counts"]["incomplete"]["count"]
    alerts = [f"{counted(incomplete, 'player')} may have too low a level"] if incomplete else []
    return FALLEN_TOTALS.report(_fallen(players)) + Findings(alerts=alerts) + tally.report(state)
