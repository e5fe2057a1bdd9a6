"""The ways in which levels go wrong."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.columns.numbers import read_numbers
from pipeline.engine.job import Options
from pipeline.games.wordz.faults.arithmetic import OVERFLOW, rounded, roundings
from pipeline.games.wordz.level_formula import levels_of
from pipeline.verify.fault_model import Mistake, Model, Terms, Ways, wrapped


class LevelsModel(Model):
    column = "level"
    mistakes = (
        *roundings("level"),
        Mistake(
            "offset",
            "+1",
            "level_off_by_one",
            "Your program's level is one too high; levels start at 0",
        ),
        *(
            Mistake("offset", way, "level_off_by_one", "Your program's level is one too low")
            for way in ("-1", "-1, at least 0")
        ),
        Mistake(
            "boundary",
            "late",
            "level_off_by_one",
            "Your program grants a level one point late; the threshold itself reaches it",
        ),
        Mistake(
            "boundary", "early", "level_off_by_one", "Your program grants a level one point early"
        ),
        *(
            Mistake(
                "root",
                way,
                "level_float_sqrt",
                (
                    "Your program takes the square root in floats, "
                    "which is wrong for large totals; use an integer root"
                ),
            )
            for way in (
                "then divide",
                "floor then divide",
                "of hundredths",
                "of whole hundredths",
                "single",
            )
        ),
        *(
            Mistake("width", way, "overflow", OVERFLOW)
            for way in ("negative refused", "negative is 0", "magnitude", "unsigned", "capped")
        ),
    )

    def __init__(self, cases: pd.DataFrame, options: Options) -> None:
        super().__init__(cases, options)
        self._totals = read_numbers(cases["total_points"], options.marks).values

    def terms(self, ways: Ways) -> Terms:
        totals, width = self._totals, ways.get("width", "")
        if width:
            narrowed = {
                "magnitude": abs(wrapped(totals)),
                "unsigned": totals & 0xFFFFFFFF,
                "capped": np.minimum(totals, 2**31 - 1),
            }
            totals = narrowed.get(width, wrapped(totals))
        refused = (totals < 0) & (width == "negative refused")
        totals = np.maximum(totals + {"late": -1, "early": 1}.get(ways.get("boundary", ""), 0), 0)
        if "root" in ways:
            levels = rounded(self._float_levels(totals, ways["root"]), ways.get("round"))
        else:
            levels = self._exact_levels(totals, ways.get("round"))
        levels += int(ways.get("offset", "0")[:2])
        if ways.get("offset") == "-1, at least 0":
            levels = np.maximum(levels, 0)
        return Terms(levels, refused=refused)

    def _exact_levels(self, totals: Ints, rounding: str | None) -> Ints:
        levels = levels_of(totals)["level"].to_numpy()
        half = (10 * levels + 5) ** 2
        even = (totals > half) | ((totals == half) & (levels % 2 == 1))
        return levels + {
            "half up": totals >= half,
            "half even": even,
            "up": totals > 100 * levels**2,
        }.get(rounding or "", 0)

    def _float_levels(self, totals: Ints, way: str) -> Ints:
        if way == "of whole hundredths":
            return np.sqrt(totals // 100)
        if way == "of hundredths":
            # Python divides whole numbers exactly and rounds once.
            return np.sqrt((totals.astype(np.longdouble) / 100).astype(float))
        roots = np.sqrt(totals.astype(np.float32 if way == "single" else float))
        if way.startswith("floor"):
            return roots // 10
        return roots / 10


class NextLevelModel(LevelsModel):
    column = "next_level_at"
    mistakes = (Mistake("width", "32", "overflow", f"{OVERFLOW} in next_level_at"),)

    def terms(self, ways: Ways) -> Terms:
        return Terms(levels_of(self._totals)["next_level_at"].to_numpy(), wraps="width" in ways)
