"""The ways in which the mastery bonus goes wrong."""

import numpy as np
import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.numbers import read_numbers
from pipeline.engine.job import Options
from pipeline.games.wordz.faults.arithmetic import OVERFLOW, rounded, roundings
from pipeline.games.wordz.rounds import COUNTS, FULL_BONUS, MODES, OTHER, read_modes
from pipeline.verify.fault_model import Mistake, Model, Terms, Ways, wrapped


class RoundsModel(Model):
    column = "mastery_bonus"
    mistakes = (
        *roundings("bonus"),
        *(
            Mistake(
                "divide",
                way,
                "bonus_float_division",
                "Your program divides first, in floats, and so loses a point; multiply first",
            )
            for way in ("bonus", "share")
        ),
        Mistake(
            "other",
            "paid",
            "bonus_wrong_mode",
            "Your program pays the bonus in the mode other, which has none",
        ),
        *(
            Mistake(
                mode, "unpaid", "bonus_wrong_mode", f"Your program pays no bonus in the mode {mode}"
            )
            for mode in MODES[:OTHER]
        ),
        *(
            Mistake(
                "unfinished",
                way,
                "bonus_unfinished_round",
                "Your program pays a bonus for a round with required words missing",
            )
            for way in ("total", "found", "found of total")
        ),
        *(Mistake("width", way, "overflow", OVERFLOW) for way in ("floored", "truncated")),
    )

    def __init__(self, cases: pd.DataFrame, options: Options) -> None:
        super().__init__(cases, options)
        self._modes = read_modes(cases["mode"], Checks(len(cases)))
        self._counts = [read_numbers(cases[name], options.marks).values for name in COUNTS]

    def terms(self, ways: Ways) -> Terms:
        required, found, extra = self._counts
        if ways.get("unfinished", "").startswith("found"):
            share = found
        else:
            share = required
        words = np.maximum((found if ways.get("unfinished") == "found" else required) + extra, 1)
        if "width" in ways:
            product = wrapped(FULL_BONUS * share)
        else:
            product = FULL_BONUS * share
        if ways.get("divide") == "bonus":
            bonus = rounded(FULL_BONUS / words * share, ways.get("round"))
        elif ways.get("divide") == "share":
            bonus = rounded(FULL_BONUS * (share / words), ways.get("round"))
        elif "round" in ways:
            bonus = rounded(product / words, ways["round"])
        elif ways.get("width") == "truncated":
            bonus = np.sign(product) * (abs(product) // words)
        else:
            bonus = product // words
        pays = np.array([(mode in ways) == (mode == MODES[OTHER]) for mode in MODES])[self._modes]
        return Terms(bonus * pays * ((found == required) | ("unfinished" in ways)))
