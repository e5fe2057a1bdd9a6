"""What a summary says of rounds."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Mask
from pipeline.columns.groups import Groups
from pipeline.games.wordz.rules import MODES, OTHER
from pipeline.report.aggregate import Counting, Counts
from pipeline.report.model import Figure, Findings, Section
from pipeline.tables.batch import Scored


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
