"""A model scores cases as a faulty program would.

Every result is a weighted sum of table values (letters or pips) plus a constant. A mistake in the
logic changes the weights or the constant; a wrong table changes the values, and those can be
fitted.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask, segment_sums
from pipeline.engine.job import Settings
from pipeline.verify.comparison import REFUSAL


@dataclass(frozen=True)
class Mistake:
    """A program makes at most one of the mistakes that share a `step` of the rules."""

    step: str
    way: str
    kind: str
    message: str
    # Gives the options under which the rules accept what a program with this mistake accepts.
    accepts_as: Callable[[Any], Settings] | None = None
    # More keys for its row in the report.
    particulars: tuple[tuple[str, Any], ...] = ()


def mistakes_of(step: str, kind: str, ways: Mapping[str, str]) -> list[Mistake]:
    """One mistake for each way, from what "Your program" then does."""
    return [Mistake(step, way, kind, f"Your program {what}") for way, what in ways.items()]


# The way in which each step goes wrong.
Ways = Mapping[str, str]
# In place of a value that the program's table lacks, so that it refuses every case that needs it.
LACKING = -(10**7)


def wrapped(values: Ints) -> Ints:
    """The values as a signed 32-bit integer would hold them."""
    return values.astype(np.int32).astype(np.int64)


@dataclass(frozen=True)
class Terms:
    constants: Ints
    # Flat: the terms of row `i` are those from `offsets[i]` to `offsets[i + 1]`.
    symbols: Ints | None = None
    weights: Ints | None = None
    offsets: Ints | None = None
    refused: Mask | bool = False
    wraps: bool = False

    def sums(self, values: Ints) -> Ints:
        """Each row's weighted sum under this table of values."""
        if self.symbols is None or self.offsets is None:
            return np.zeros(len(self.constants), np.int64)
        return segment_sums(values.take(self.symbols) * self.weights, self.offsets)

    def predict(self, values: Ints) -> Ints:
        """Each row's answer under this table of values."""
        results = self.constants + self.sums(values)
        refused = self.refused
        if (values == LACKING).any():
            refused = refused | (self.sums((values == LACKING).astype(np.int64)) != 0)
        return np.where(refused, REFUSAL, wrapped(results) if self.wraps else results)

    def matrix(self, size: int) -> Ints:
        """The weight of each symbol in each row."""
        rows = len(self.constants)
        if self.symbols is None or self.offsets is None:
            return np.zeros((rows, size), np.int64)
        places = np.repeat(np.arange(rows) * size, np.diff(self.offsets)) + self.symbols
        return np.bincount(places, self.weights, rows * size).astype(np.int64).reshape(rows, size)


class Model(ABC):
    """Built on valid cases."""

    # The result that it predicts.
    column: str
    mistakes: Sequence[Mistake] = ()
    # The right value of each symbol.
    values: Ints = np.zeros(0, np.int64)
    # True where each value is a whole case, so that one case can show it.
    is_table = False
    # True for a table of letters: a program may lack one, and each is in many cases.
    has_letters = False

    def __init__(self, cases: pd.DataFrame, settings: Any) -> None:
        self.cases, self.settings = cases, settings

    @abstractmethod
    def terms(self, ways: Ways) -> Terms:
        """How a program with these mistakes scores the cases."""

    def further_mistakes(self, ways: Ways, table: Ints, answers: Ints) -> list[Mistake]:
        """Mistakes too many to list, such as wrong squares, that these answers suggest."""
        return []

    def merged(self, theory: "Theory") -> "Theory":
        """The theory with mistakes that are alike as one."""
        return theory

    def wrong_value(self, symbol: int, actual: int) -> dict[str, Any]:
        """The kind, message and particulars of a wrong table value."""
        raise NotImplementedError


@dataclass(frozen=True)
class Theory:
    mistakes: tuple[Mistake, ...] = ()
    # The symbols whose values are wrong, and what the program has for each.
    wrong_values: Mapping[int, int] = field(default_factory=dict)

    @property
    def ways(self) -> Ways:
        """The way in which each step goes wrong."""
        return {mistake.step: mistake.way for mistake in self.mistakes}

    @property
    def faults(self) -> list[Mistake | int]:
        """Its mistakes, and the symbols whose values are wrong."""
        return [*self.mistakes, *self.wrong_values]

    def without(self, fault: Mistake | int) -> "Theory":
        """The theory with one fault mended."""
        values = {symbol: value for symbol, value in self.wrong_values.items() if symbol != fault}
        return Theory(tuple(mistake for mistake in self.mistakes if mistake != fault), values)

    def table(self, model: Model) -> Ints:
        """The program's value for each symbol."""
        values = model.values.copy()
        values[list(self.wrong_values)] = list(self.wrong_values.values())
        return values

    def predictions(self, model: Model) -> tuple[Ints, dict[Mistake | int, Ints]]:
        """What the faulty program answers, and what it would answer with each one fault mended."""
        terms, table = model.terms(self.ways), self.table(model)
        mended: dict[Mistake | int, Ints] = {
            symbol: terms.predict(self.without(symbol).table(model)) for symbol in self.wrong_values
        }
        mended |= {
            mistake: model.terms(self.without(mistake).ways).predict(table)
            for mistake in self.mistakes
        }
        return terms.predict(table), mended
