"""Makes more cases for the program, and asks it about them. They get no verdicts in the run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask
from pipeline.columns.frames import to_frame
from pipeline.verify.cases import Suite, kept_cases
from pipeline.verify.comparison import NO_WHOLE_NUMBER
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.fault_model import Theory
from pipeline.verify.spec import Case, columns_of

_RANDOM_CASES = 500


class Experiment:
    """What it makes depends only on the seed and on the program's answers."""

    def __init__(self, suite: Suite, ask: Callable[[Mapping[str, pa.Array]], Outcomes]) -> None:
        self.spec, self.limits, self._ask = suite.spec, suite.limits, ask
        self.random, self._seed = Random(suite.seed), suite.seed
        self._answered: dict[tuple[str, ...], int] = {}

    def ask(self, cases: Sequence[Case]) -> Outcomes:
        """The program's answers to one case or more, in order. A repeated case is asked once."""
        keys = [tuple(case.values()) for case in cases]
        distinct = dict(zip(keys, cases, strict=True))
        rows = {key: row for row, key in enumerate(distinct)}
        return self._ask(columns_of(list(distinct.values()))).take([rows[key] for key in keys])

    def measured(self, known: Theory) -> Theory:
        """The program's tables. A second reading asks only what the first did not."""
        return self.spec.measure(self._answers, Random(self._seed), known)

    def _answers(self, cases: Sequence[Case]) -> Ints:
        """Its main answers, with NO_WHOLE_NUMBER for the cases that are beyond its limits."""
        new = [case for case in cases if tuple(case.values()) not in self._answered]
        if new := list(compress(new, self.allowed(new))):
            answers = self.ask(new).answers(self.spec.job.main)
            self._answered.update(zip((tuple(case.values()) for case in new), answers, strict=True))
        known = (self._answered.get(tuple(case.values()), NO_WHOLE_NUMBER) for case in cases)
        return np.fromiter(known, np.int64)

    def allowed(self, cases: Sequence[Case]) -> Mask:
        """Mark the cases that are within the program's limits."""
        if not cases:
            return np.zeros(0, bool)
        return self.limits.allow(columns_of(cases), len(cases))

    def usable(self, cases: Sequence[Case]) -> Mask:
        """Mark the cases that are also valid."""
        if not cases:
            return np.zeros(0, bool)
        is_valid = self.spec.job.run_columns(columns_of(cases), self.spec.settings).good
        return is_valid & self.allowed(cases)

    def fresh_cases(self, columns: Sequence[str]) -> pd.DataFrame:
        """Make distinct valid cases with these columns: random ones, and then edge cases."""
        generator = np.random.default_rng(self.random.getrandbits(63))
        spec = self.spec
        drafts = [spec.random_cases(generator, _RANDOM_CASES), spec.edge_columns]
        # A case that needs a column cannot be asked without it.
        lacking = {name: own for name, own in spec.unneeded_columns.items() if name not in columns}
        limits = replace(self.limits, without={**self.limits.without, **lacking})
        kept = [kept_cases(spec, draft, limits, valid_only=True) for draft in drafts]
        cases = to_frame(pa.concat_tables(map(pa.table, kept)))
        return cases[list(columns)].drop_duplicates(ignore_index=True)
