"""The ways in which Catan tokens go wrong: a wrong table of pips, or of red numbers."""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.arrays import expand_runs, offsets_of
from pipeline.columns.numbers import read_numbers
from pipeline.engine.job import Settings
from pipeline.games.catan.rules import PIPS
from pipeline.games.catan.score_corners import corner_lists
from pipeline.verify.fault_model import Model, Terms, Ways, mistakes_of


class PipsModel(Model):
    column = "pips"
    values = PIPS

    def __init__(self, cases: pd.DataFrame, settings: Settings) -> None:
        super().__init__(cases, settings)
        if "number" in cases:
            self._tokens = read_numbers(cases["number"], settings.number_format).values
            self._offsets = np.arange(len(cases) + 1)
            # Each token is only one distinct case.
            self.is_table = True
        else:
            tokens, offsets, codes = corner_lists(cases["numbers"])
            counts = np.diff(offsets)[codes]
            self._tokens = read_numbers(tokens, settings.number_format).values[
                expand_runs(offsets[codes], counts)[1]
            ]
            self._offsets = offsets_of(counts)
            what = f"counts a repeated number once in {self.column}"
            self.mistakes = mistakes_of("repeats", "repeat_counted_once", what, "once")

    def terms(self, ways: Ways) -> Terms:
        size = len(self.cases)
        weights = np.ones(len(self._tokens), np.int64)
        if "repeats" in ways:
            corners = np.repeat(np.arange(size), np.diff(self._offsets))
            is_repeat = pd.DataFrame({"corner": corners, "token": self._tokens}).duplicated()
            weights[is_repeat] = 0
        return Terms(np.zeros(size, np.int64), self._tokens, weights, self._offsets)

    def wrong_value(self, symbol: int, actual: int) -> dict[str, Any]:
        message = f"Token {symbol} has {actual} pips in your program and should have {PIPS[symbol]}"
        return {
            "kind": "pips",
            "message": message,
            "number": symbol,
            "expected": int(PIPS[symbol]),
            "actual": actual,
        }


class RedModel(PipsModel):
    column = "is_red"
    values = (PIPS.max() == PIPS).astype(np.int64)

    def wrong_value(self, symbol: int, actual: int) -> dict[str, Any]:
        message = (
            f"Token {symbol} is {'' if actual else 'not '}red in your program; "
            "the red tokens are 6 and 8"
        )
        return {
            "kind": "red_token",
            "message": message,
            "number": symbol,
            "expected": bool(self.values[symbol]),
            "actual": bool(actual),
        }


class RedCountModel(RedModel):
    column = "red_tokens"
