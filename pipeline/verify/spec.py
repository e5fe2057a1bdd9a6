"""`VerifySpec`, in which a game tells `cases` and `verify` how to test one of its jobs.

Here too are the helpers for traits. A trait is a yes-or-no fact about a case, such as "have 8 or
more letters". `diagnosis/patterns.py` uses them to say what the wrong answers have in common.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from pipeline.columns.arrays import Ints, Mask, Values, factorize
from pipeline.columns.frames import frame_of
from pipeline.columns.numbers import NumberFormat, read_numbers
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import Job, Settings
from pipeline.verify.fault_model import Model, Theory
from pipeline.wording import clipped

# Each trait's mask over the cases. Its key is two phrases that follow "cases that": one for having
# the trait, and one for lacking it. The second is empty if that is not worth saying.
Traits = dict[tuple[str, str], Mask]

CASE_ID = "case_id"
_MOST_THRESHOLDS = 40
_MOST_VALUES = 16

# One case, as the text of each rule column that the run has.
Case = Mapping[str, str]
# Rows of a job's rule columns.
Cases = Iterable[tuple[Any, ...] | Case]
# Gets the program's main answers to some cases, as `Outcomes.answers` gives them.
Ask = Callable[[Sequence[Case]], Ints]

# Bad input for a whole-number column.
NO_NUMBERS = ("", "true", "false", "six", "6.5", "inf", "NaN")


def columns_of(cases: Sequence[Case]) -> dict[str, pa.Array]:
    """The rule columns of one case or more."""
    return {name: pa.array([case[name] for case in cases], pa.string()) for name in cases[0]}


def frame_of_cases(cases: Sequence[Case]) -> pd.DataFrame:
    """The cases as a model takes them."""
    return frame_of(columns_of(cases))


def at_least(phrase: str, counts: Ints) -> Traits:
    """Make the traits "N or more" and "exactly N" for values of a count.

    `phrase` has a gap for those words, as in "lay {} tiles".
    """
    values = np.unique(counts)
    if len(values) > _MOST_THRESHOLDS:
        quantiles = np.linspace(0, 1, _MOST_THRESHOLDS)
        values = np.unique(np.quantile(counts, quantiles, method="lower"))
    traits: Traits = {}
    for value in values[1:].tolist():
        having = phrase.format(f"{value:,} or more")
        lacking = phrase.format(f"fewer than {value:,}")
        traits[having, lacking] = counts >= value
    for value in values[:_MOST_VALUES].tolist():
        exactly = phrase.format(f"exactly {value:,}")
        traits[re.sub(r"(exactly 1 .*)s$", r"\1", exactly), ""] = counts == value
    return traits


def column_traits(cases: pd.DataFrame) -> Traits:
    """Make traits from every column of `cases`, knowing nothing of the game.

    A column of whole numbers gives its size and parity. Any other gives its values, if it has few.
    """
    traits: Traits = {}
    for name, column in cases.items():
        numbers = read_numbers(column, NumberFormat("."))
        values, codes = factorize(pc.utf8_lower(text_or_empty(column)))
        if numbers.readable.all():
            traits |= at_least(f"have {name} {{}}", numbers.values)
            traits[f"have an even {name}", f"have an odd {name}"] = numbers.values % 2 == 0
        elif len(values) <= _MOST_VALUES:
            for code, value in enumerate(values.to_pylist()):
                text = clipped(value, 40)
                having = f'have {name} "{text}"'
                lacking = f'have another {name} than "{text}"'
                traits[having, lacking] = codes == code
    return traits


def smaller_numbers(case: Case) -> Iterator[Case]:
    """The case with one of its numbers nearer to 0."""
    numbers = {name: int(text) for name, text in case.items() if re.fullmatch("[0-9]{1,19}", text)}
    for name, number in numbers.items():
        for smaller in sorted({0, 1, number // 10, number // 2, number - 1}):
            if 0 <= smaller < number:
                yield {**case, name: str(smaller)}


@dataclass(frozen=True)
class Misreading:
    """A mistake that an adapter may make in passing a case on."""

    # What the report calls it, and what it says.
    kind: str
    message: str
    # Rewrites a case so that such an adapter would pass on the original. None if it cannot.
    compensate: Callable[[Case], Case | None]


@dataclass(frozen=True)
class VerifySpec:
    job: Job[Any]
    settings: Settings
    # The cases that tell one fault from another, smallest first.
    edge_cases: Callable[[], Cases]
    # Draws the given number of valid cases, as one array for each rule column.
    random_cases: Callable[[Generator, int], Sequence[Values]]
    # The known ways of getting a result wrong.
    models: Sequence[type[Model]] = ()
    # By error code: the kind of fault that accepting such a case is, and what is then accepted.
    acceptances: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # By error code: names the kind of each such case, where a program may accept only some kinds.
    refusal_kinds: Mapping[str, Callable[[Mapping[str, pa.Array]], Any]] = field(
        default_factory=dict
    )
    # Gives the traits of a frame of valid cases, whose columns are the rule columns as text.
    traits: Callable[[pd.DataFrame], Traits] = column_traits
    # The columns that a program may lack, each with a regex for the values that change nothing.
    unneeded: Mapping[str, str] = field(default_factory=dict)
    # Other things that it may lack, such as blanks, each with such a regex for some columns.
    features: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # A program that takes the column in a key does not need the column in its value.
    alternatives: Mapping[str, str] = field(default_factory=dict)
    # Reads the model's tables off the program, allowing for any faults that are known already.
    measure: Callable[[Ask, Random, Theory], Theory] = lambda ask, random, known: Theory()
    # Gives cases that are simpler than a case in one thing. Some may be invalid.
    simplifications: Callable[[Case], Iterable[Case]] = smaller_numbers
    misreadings: Sequence[Misreading] = ()
    # For each column that holds a list or a boolean, reads its text as that, or raises ValueError.
    json_values: Mapping[str, Callable[[str], Any]] = field(default_factory=dict)
    # Gives phrases for what the suite has no case of.
    untried: Callable[[], Sequence[str]] = tuple
    # More edge cases. A baseline from before they were added does not know them.
    later_cases: Callable[[], Iterable[Case]] = tuple
    # A suite with more invalid cases.
    strict: "VerifySpec | None" = None
    # Set in that suite: the one column that shows what is wrong with those cases.
    strict_column: str = ""
    # Draws a case as lines of text.
    picture: Callable[[Mapping[str, Any]], list[str]] | None = None

    @cached_property
    def edge_columns(self) -> list[pa.Array]:
        """The edge cases, as text for each rule column."""
        cases = (*self.edge_cases(), *self.later_cases())
        rows = (own.values() if isinstance(own, Mapping) else own for own in cases)
        columns = zip(*rows, strict=True)
        return [pa.array(map(str, column), pa.string()) for column in columns]

    @property
    def unneeded_columns(self) -> dict[str, dict[str, str]]:
        """`unneeded` in the form of `features`."""
        return {name: {name: pattern} for name, pattern in self.unneeded.items()}

    @property
    def diagnosed_results(self) -> list[str]:
        """The results whose answers a diagnosis looks at."""
        return [self.job.main, *(kind.column for kind in self.models)]


def pick(random: Generator, choices: Sequence[Any], size: int) -> pa.Array:
    """A column of `size` random choices."""
    return pa.array(list(choices)).take(random.integers(len(choices), size=size))
