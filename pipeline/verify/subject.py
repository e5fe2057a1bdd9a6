"""What a game tells `cases` and `verify` of one of its jobs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from numpy.random import Generator

from pipeline.engine.job import Job, Options
from pipeline.verify.fault_model import Model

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


def pick(random: Generator, choices: Sequence[Any], size: int) -> pa.Array:
    """A column of `size` random choices."""
    return pa.array(list(choices)).take(random.integers(len(choices), size=size))
