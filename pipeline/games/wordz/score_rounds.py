"""The job that gives each round its mastery bonus."""

import pandas as pd

from pipeline.columns.arrays import Ints, Values, null_unless
from pipeline.columns.checks import Checks
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.text import UNKNOWN, read_choices
from pipeline.engine.job import PLAYER, Column, Result, RowJob, Settings
from pipeline.games.wordz.report import MASTERY
from pipeline.games.wordz.rules import COUNTS, LARGEST_COUNT, impossible_counts, mastery_bonuses

_SPELLINGS = {
    **dict.fromkeys(["circle", "cercle", "الدائرة", "دائرة"], 0),
    **dict.fromkeys(["grid", "grille", "الشبكة", "شبكة"], 1),
    **dict.fromkeys(["other", "autre", "أخرى"], 2),
}


def read_modes(column: Values, checks: Checks) -> Ints:
    """Each row's place in MODES. An unknown mode is refused."""
    modes = read_choices(column, _SPELLINGS)
    checks.refuse(
        modes == UNKNOWN,
        "unknown_mode",
        "mode",
        'mode "',
        column,
        '" is unknown; it must be circle, grid or other',
    )
    return modes


def score_rounds(frame: pd.DataFrame, checks: Checks, settings: Settings) -> pd.DataFrame:
    """Each round's mastery bonus, and with `word_points` its total."""
    columns = {"mode": read_modes(frame["mode"], checks)}
    for name in COUNTS:
        columns[name] = whole_numbers(
            frame[name], name, checks, settings.number_format, 0, LARGEST_COUNT
        ).values
    rows = mastery_bonuses(frame_of(columns))
    if "word_points" in frame:
        points = whole_numbers(
            frame["word_points"],
            "word_points",
            checks,
            settings.number_format,
            0,
            LARGEST,
            optional=True,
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


ROUNDS = RowJob(
    name="wordz-rounds",
    title="Wordz rounds",
    noun="round",
    reads=(
        Column("mode", "`circle`, `grid` or `other`", aliases=("game_mode",), is_notation=True),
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
            resembles="^(points|score|pts)$|نقاط",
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
    score=score_rounds,
    aggregates=lambda settings: [MASTERY],
    key_figures=("rows", "refused", "mastered", "mastery_rate", "mean"),
)
