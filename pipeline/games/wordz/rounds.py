"""The Wordz mastery bonus."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, Mask, null_unless
from pipeline.columns.checks import Checks
from pipeline.columns.choices import UNKNOWN, read_choices
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.groups import Groups
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.engine.job import PLAYER, Column, Job, Options, Result
from pipeline.summary.model import Figure, Findings, Section
from pipeline.summary.tally import Tally, added

FULL_BONUS = 500
MODES = ("circle", "grid", "other")
OTHER = MODES.index("other")
# Small enough that 500 times a count fits 64 bits.
LARGEST_COUNT = 10**15
COUNTS = ("required_total", "required_found", "extra_found")


def read_modes(column: Any, checks: Checks) -> Ints:
    """Each row's place in MODES. An unknown mode is refused."""
    modes = read_choices(
        column, {"circle": 0, "cercle": 0, "grid": 1, "grille": 1, "other": 2, "autre": 2}
    )
    checks.refuse(
        modes == UNKNOWN,
        "unknown_mode",
        "mode",
        'mode "',
        column,
        '" is unknown; it must be circle, grid or other',
    )
    return modes


def mastery_bonuses(rounds: pd.DataFrame) -> pd.DataFrame:
    """Add `mastered` and `mastery_bonus` to rounds that have a `mode` and the COUNTS."""
    required = rounds["required_total"].to_numpy()
    mastered = (rounds["mode"] != OTHER) & (rounds["required_found"] == required)
    words = np.maximum(required + rounds["extra_found"].to_numpy(), 1)
    return rounds.assign(mastered=mastered, mastery_bonus=FULL_BONUS * required // words * mastered)


def impossible_counts(rounds: pd.DataFrame) -> tuple[Mask, Mask]:
    """The rounds that found more than they require, and the circles and grids that require none."""
    too_many = rounds["required_found"] > rounds["required_total"]
    none_required = (rounds["required_total"] == 0) & (rounds["mode"] != OTHER)
    return too_many.to_numpy(), none_required.to_numpy()


def score(frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
    """Each round's mastery bonus, and with `word_points` its total."""
    columns = {"mode": read_modes(frame["mode"], checks)}
    for name in COUNTS:
        columns[name] = whole_numbers(
            frame[name], name, checks, options.marks, 0, LARGEST_COUNT
        ).values
    rows = mastery_bonuses(frame_of(columns))
    if "word_points" in frame:
        points = whole_numbers(
            frame["word_points"], "word_points", checks, options.marks, 0, LARGEST, optional=True
        )
        totals = null_unless(points.values + rows["mastery_bonus"], ~points.missing)
        rows["round_points"] = as_column(totals)
    too_many, none_required = impossible_counts(rows)
    found, required = rows["required_found"], rows["required_total"]
    why = (
        "required_found is ",
        found,
        ", but it can be at most required_total, which is ",
        required,
    )
    checks.refuse(too_many, "inconsistent_counts", "required_found", *why)
    why_none = "required_total is 0, but a circle or grid round has at least one required word"
    checks.refuse(none_required, "inconsistent_counts", "required_total", why_none)
    return rows


class Mastery:
    """How often each mode's rounds are mastered."""

    def measure(self, scored: Scored) -> dict[str, Any]:
        return self.count(scored.workings, scored.good)

    def count(self, rounds: pd.DataFrame, played: Mask) -> dict[str, Any]:
        """The state of those rounds that were played."""
        by_mode = Groups(rounds["mode"].to_numpy(np.intp), len(MODES)).where(played)
        sizes = by_mode.size().tolist()
        mastered = by_mode.where(rounds["mastered"]).size().tolist()
        bonuses = by_mode.sum(rounds["mastery_bonus"]).tolist()
        return {
            mode: {"rounds": sizes[n], "mastered": mastered[n], "bonus": bonuses[n]}
            for n, mode in enumerate(MODES)
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later)

    def report(self, state: dict[str, Any]) -> Findings:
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


def _tallies(options: Options) -> Sequence[Tally]:
    return (Mastery(),)


ROUNDS = Job(
    name="wordz-rounds",
    title="Wordz rounds",
    noun="round",
    reads=(
        Column("mode", "`circle`, `grid` or `other`", aliases=("game_mode",)),
        Column(
            "required_total", "How many words the round requires", "whole number", is_summed=True
        ),
        Column("required_found", "How many of them were found", "whole number"),
        Column("extra_found", "How many other words were found", "whole number"),
        Column(
            "word_points",
            "The points of all the words found",
            "whole number",
            "rule",
            resembles="^(points|score|pts)$",
            is_summed=True,
        ),
        PLAYER,
    ),
    adds=(
        Result("mastery_bonus", "The bonus for finding every required word"),
        Result("round_points", "`word_points` plus the bonus", needs="word_points"),
    ),
    main="mastery_bonus",
    codes={
        "unknown_mode": "The mode is not circle, grid or other.",
        "inconsistent_counts": (
            "More required words were found than exist, or a circle or grid round requires none."
        ),
    },
    score=score,
    tallies=_tallies,
    key_figures=("rows", "refused", "mastered", "mastery_rate", "mean"),
)
