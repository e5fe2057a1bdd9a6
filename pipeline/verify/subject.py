"""What a game tells `cases` and `verify` of one of its jobs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa
from numpy.random import Generator

from pipeline.engine.job import Job, Options
from pipeline.verify.fault_model import Model
from pipeline.verify.traits import Traits, column_traits

# Rows of a job's rule columns.
Cases = Iterable[tuple[Any, ...]]

NO_NUMBERS = ("", "true", "false", "six", "6.5", "inf", "NaN")


@dataclass(frozen=True)
class Subject:
    job: Job[Any]
    options: Options
    # The cases that tell one fault from another, smallest first.
    edge_cases: Callable[[], Cases]
    # So many valid cases, as one array for each rule column.
    random_cases: Callable[[Generator, int], Sequence[Any]]
    # The known ways of getting a result wrong.
    models: Sequence[type[Model]] = ()
    # By error code: the kind of fault that accepting such a case is, and what is then accepted.
    acceptances: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # By error code: names the kind of each such case, where a program may accept only some kinds.
    refusal_kinds: Mapping[str, Callable[[Mapping[str, pa.Array]], Any]] = field(
        default_factory=dict
    )
    # What may be said of valid cases, for patterns.
    traits: Callable[[pd.DataFrame], Traits] = column_traits
    # The columns that a program may lack, each with a pattern for the values that change nothing.
    unneeded: Mapping[str, str] = field(default_factory=dict)
    # Draws a case as lines of text.
    picture: Callable[[Mapping[str, Any]], list[str]] | None = None


def pick(random: Generator, choices: Sequence[Any], size: int) -> pa.Array:
    """A column of `size` random choices."""
    return pa.array(list(choices)).take(random.integers(len(choices), size=size))
