"""The Wordz mastery bonus."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, frame_of, nullable
from pipeline.columns.checks import Checks
from pipeline.columns.choices import UNKNOWN, read_choices
from pipeline.columns.groups import exact_sum
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.games.job import PLAYER, Column, Job, Options, Result
from pipeline.summary.model import Figure, Findings, Section
from pipeline.summary.tally import Tally, added

FULL_BONUS = 500
MODES = ("circle", "grid", "other")
OTHER = MODES.index("other")
# Small enough that 500 times a count fits 64 bits.
LARGEST_COUNT = 10**15
COUNTS = ("required_total", "required_found", "extra_found")


def read_modes(column: Any, checks: Checks) -> Ints:
    modes = read_choices(column, {"circle": 0, "cercle": 0, "grid": 1, "grille": 1, "other": 2, "autre": 2})
    checks.refuse(
        modes == UNKNOWN, "unknown_mode", "mode", 'mode "', column, '" is unknown; it must be circle, grid or other'
    )
    return modes


def score(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    modes = read_modes(frame["mode"], checks)
    required, found, extra = (
        whole_numbers(frame[name], name, checks, options.marks, 0, LARGEST_COUNT).values for name in COUNTS
    )
    rows = frame_of({"mode": modes, "mastered": (modes != OTHER) & (found == required)})
    rows["mastery_bonus"] = FULL_BONUS * required // np.maximum(required + extra, 1) * rows["mastered"]
    if "word_points" in frame:
        points = whole_numbers(frame["word_points"], "word_points", checks, options.marks, 0, LARGEST, optional=True)
        totals = nullable(points.values + rows["mastery_bonus"], ~points.missing)
        rows["round_points"] = pd.arrays.ArrowExtensionArray(totals)
    too_many = ("required_found is ", found, ", but it can be at most required_total, which is ", required)
    checks.refuse(found > required, "inconsistent_counts", "required_found", *too_many)
    none_required = "required_total is 0, but a circle or grid round has at least one required word"
    checks.refuse((required == 0) & (modes != OTHER), "inconsistent_counts", "required_total", none_required)
    return rows


class Mastery:
    """How often each mode's rounds are mastered."""

    def measure(self, scored: Scored) -> dict[str, Any]:
        state = {}
        for choice, mode in enumerate(MODES):
            played = scored.good & (scored.values("mode") == choice)
            state[mode] = {
                "rounds": int(np.count_nonzero(played)),
                "mastered": int(np.count_nonzero(played & scored.values("mastered"))),
                "bonus": exact_sum(scored.values("mastery_bonus") * played),
            }
        return state

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later)

    def report(self, state: dict[str, Any]) -> Findings:
        with_bonus = sum(state[mode]["rounds"] for mode in MODES[:OTHER])
        mastered = sum(state[mode]["mastered"] for mode in MODES)
        rows = [{"mode": mode, **state[mode]} for mode in MODES if state[mode]["rounds"]]
        rate = round(100 * mastered / with_bonus, 1) if with_bonus else None
        return Findings(
            figures=[Figure("mastered", "Rounds mastered", mastered), Figure("mastery_rate", "Mastery rate, %", rate)],
            sections=[Section("modes", "Rounds by mode", ("mode", "rounds", "mastered", "bonus"), rows, bars="rounds")],
        )


def _tallies(options: Options) -> Sequence[Tally]:
    return (Mastery(),)


ROUNDS = Job(
    name="wordz-rounds",
    title="Wordz rounds",
    noun="round",
    reads=(
        Column("mode", "`circle`, `grid` or `other`"),
        Column("required_total", "How many words the round requires", "whole number"),
        Column("required_found", "How many of them were found", "whole number"),
        Column("extra_found", "How many other words were found", "whole number"),
        Column("word_points", "The points of all the words found", "whole number", "rule"),
        PLAYER,
    ),
    adds=(
        Result("mastery_bonus", "The bonus for finding every required word"),
        Result("round_points", "`word_points` plus the bonus", needs="word_points"),
    ),
    main="mastery_bonus",
    codes={
        "unknown_mode": "The mode is not circle, grid or other.",
        "inconsistent_counts": "More required words were found than exist, or a circle or grid round requires none.",
    },
    score=score,
    tallies=_tallies,
)
