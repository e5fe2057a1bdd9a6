"""Models that score cases as a faulty program would. Each game supplies its own.

Every result is written as a constant plus a weighted sum of values from a table. In a word game
the table holds the letters' values, and a letter's weight is the premium that it gets.

| Term    | Meaning                                                                 |
| ------- | ----------------------------------------------------------------------- |
| symbol  | An index into the table: one letter, or one token                       |
| mistake | A known error in a program's logic. It changes weights or the constant. |
| fault   | A mistake, or a symbol whose value is wrong in the program's table      |
| theory  | A set of faults that may explain the program's answers                  |

Mistakes come from a list. Wrong values are measured on the program, or else fitted to its answers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask, segment_sums
from pipeline.engine.job import Settings
from pipeline.verify.comparison import REFUSAL


@dataclass(frozen=True)
class Mistake:
    """One `way` to get a `step` of the rules wrong. A program has at most one for each step."""

    step: str
    way: str
    # What the report calls it, and what it says.
    kind: str
    message: str
    # Gives the options under which the rules accept what a program with this mistake accepts.
    accepts_as: Callable[[Any], Settings] | None = None
    # More keys for its row in the report.
    particulars: tuple[tuple[str, Any], ...] = ()
    # True if all that it does is to refuse valid cases.
    is_refusal: bool = False


def mistakes_of(step: str, kind: str, what: str, *ways: str, **more: Any) -> list[Mistake]:
    """The `ways` to get a step wrong that are reported alike. `what` follows "Your program"."""
    return [Mistake(step, way, kind, f"Your program {what}", **more) for way in ways]


# A mistake, or a symbol whose value is wrong.
Fault = Mistake | int
# The way in which each step goes wrong.
Ways = Mapping[str, str]
# In place of a value that the program's table lacks, so that it refuses every case that needs it.
LACKING = -(10**7)
# Fewer cases than this agree by chance.
SEVERAL = 3


def entry_of(fault: Fault) -> str | int:
    """The step or the symbol that is at fault."""
    return fault.step if isinstance(fault, Mistake) else fault


def wrapped(values: Ints) -> Ints:
    """The values as a signed 32-bit integer would hold them."""
    return values.astype(np.int32).astype(np.int64)


@dataclass(frozen=True)
class Terms:
    """Each case's result as a constant plus a weighted sum of symbols' values."""

    constants: Ints
    # Flat: the terms of row `i` are those from `offsets[i]` to `offsets[i + 1]`.
    symbols: Ints | None = None
    weights: Ints | None = None
    offsets: Ints | None = None
    # The cases that the program would refuse.
    refused: Mask | bool = False
    # Whether its results overflow at 32 bits.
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
        is_lacking = values == LACKING
        if is_lacking.any():
            weight_of_lacking = self.sums(np.where(is_lacking, 1, 0))
            refused = refused | (weight_of_lacking != 0)
        if self.wraps:
            results = wrapped(results)
        return np.where(refused, REFUSAL, results)

    def matrix(self, size: int) -> Ints:
        """The total weight of each symbol in each case, as a matrix of cases by `size` symbols."""
        rows = len(self.constants)
        if self.symbols is None or self.offsets is None:
            return np.zeros((rows, size), np.int64)
        flat_cells = np.repeat(np.arange(rows) * size, np.diff(self.offsets)) + self.symbols
        totals = np.bincount(flat_cells, weights=self.weights, minlength=rows * size)
        return totals.astype(np.int64).reshape(rows, size)


class Model(ABC):
    """Predicts one result of some cases, under any set of mistakes.

    `cases` holds valid cases only. It has the job's rule columns as text, but for any optional
    column that the input lacks.
    """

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

    def for_cases(self, cases: pd.DataFrame) -> Self:
        """The same model of other cases."""
        return type(self)(cases, self.settings)

    @abstractmethod
    def terms(self, ways: Ways) -> Terms:
        """How a program with these mistakes scores the cases."""

    def alike(self, fault: Fault) -> list[Mistake]:
        """The other ways to make this mistake, which have the same name."""
        name = (fault.step, fault.kind) if isinstance(fault, Mistake) else None
        return [own for own in self.mistakes if (own.step, own.kind) == name and own != fault]

    def further_mistakes(self, theory: "Theory", answers: Ints) -> list[Mistake]:
        """Mistakes too many to list, such as wrong squares, that these answers suggest."""
        return []

    def merged(self, theory: "Theory") -> "Theory":
        """The theory with mistakes that are alike as one."""
        return theory

    def described(self, fault: Fault, theory: "Theory", is_all_said: bool) -> dict[str, Any]:
        """A fault's row in a report. `is_all_said` if that names the cause of every difference."""
        if isinstance(fault, Mistake):
            return {"kind": fault.kind, "message": fault.message, **dict(fault.particulars)}
        return self.wrong_value(int(fault), theory.wrong_values[fault])

    def other_rules(self, theory: "Theory") -> dict[str, Any] | None:
        """The kind and message of an option under which the theory's values are right, if any."""
        return None

    def wrong_value(self, symbol: int, actual: int) -> dict[str, Any]:
        """The kind, message and particulars of a wrong table value."""
        raise NotImplementedError


@dataclass(frozen=True)
class Theory:
    mistakes: tuple[Mistake, ...] = ()
    # The symbols whose values are wrong, and what the program has for each.
    wrong_values: Mapping[int, int] = field(default_factory=dict)
    # The steps and symbols that were read off the program, whether right or wrong.
    measured: frozenset[str | int] = frozenset()

    @property
    def ways(self) -> Ways:
        """The way in which each step goes wrong."""
        return {mistake.step: mistake.way for mistake in self.mistakes}

    @property
    def faults(self) -> list[Fault]:
        """Its mistakes, and the symbols whose values are wrong."""
        return [*self.mistakes, *self.wrong_values]

    def without(self, *faults: Fault) -> "Theory":
        """The theory with these faults fixed."""
        values = {own: value for own, value in self.wrong_values.items() if own not in faults}
        mistakes = tuple(own for own in self.mistakes if own not in faults)
        return replace(self, mistakes=mistakes, wrong_values=values)

    def with_fault(self, fault: Fault, value: int = 0) -> "Theory":
        """The theory with one more mistake, or with that value for a symbol."""
        if isinstance(fault, Mistake):
            return replace(self, mistakes=(*self.mistakes, fault))
        return replace(self, wrong_values={**self.wrong_values, fault: value})

    @property
    def unmeasured(self) -> list[Fault]:
        """The faults that were only fitted, and so need proof."""
        return [fault for fault in self.faults if entry_of(fault) not in self.measured]

    def is_refusal(self, fault: Fault) -> bool:
        """Whether all that this fault does is to refuse valid cases."""
        if isinstance(fault, Mistake):
            return fault.is_refusal
        return self.wrong_values[fault] == LACKING

    def table(self, model: Model) -> Ints:
        """The program's value for each symbol."""
        values = model.values.copy()
        values[list(self.wrong_values)] = list(self.wrong_values.values())
        return values

    def predict(self, model: Model) -> Ints:
        """What the faulty program answers."""
        return model.terms(self.ways).predict(self.table(model))

    def predictions(
        self, model: Model, faults: Iterable[Fault] | None = None
    ) -> tuple[Ints, dict[Fault, Ints]]:
        """What the faulty program answers, and what it would answer with each one fault fixed."""
        faults = self.faults if faults is None else faults
        return self.predict(model), {own: self.without(own).predict(model) for own in faults}
