"""Makes more cases for the program, and asks it about them. They get no verdicts in the run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Mask
from pipeline.columns.frames import frame_of, to_frame
from pipeline.verify.cases import Limits, kept_cases
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.fault_model import Theory
from pipeline.verify.spec import Case, VerifySpec

_RANDOM_CASES = 500


def columns_of(cases: Sequence[Case]) -> dict[str, pa.Array]:
    """The rule columns of one case or more."""
    return {name: pa.array([case[name] for case in cases], pa.string()) for name in cases[0]}


def frame_of_cases(cases: Sequence[Case]) -> pd.DataFrame:
    """The cases as a model takes them."""
    return frame_of(columns_of(cases))


class Experiment:
    """What it makes depends only on the seed and on the program's answers."""

    def __init__(
        self,
        spec: VerifySpec,
        limits: Limits,
        seed: int,
        ask: Callable[[Mapping[str, pa.Array]], Outcomes],
    ) -> None:
        self.spec, self.limits, self._ask = spec, limits, ask
        self.random = Random(seed)

    def ask(self, cases: Sequence[Case]) -> Outcomes:
        """The program's answers to one case or more, in order. A repeated case is asked once."""
        keys = [tuple(case.values()) for case in cases]
        distinct = dict(zip(keys, cases, strict=True))
        rows = {key: row for row, key in enumerate(distinct)}
        return self._ask(columns_of(list(distinct.values()))).take([rows[key] for key in keys])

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

    def related(
        self, cases: Iterable[Case], relatives_of: Callable[[Case], Iterable[Case]]
    ) -> tuple[list[int], list[Case]]:
        """List the usable relatives of all the cases, and for each the number of its own case."""
        owners, relatives = [], []
        for number, case in enumerate(cases):
            for relative in relatives_of(case):
                if relative != case:
                    owners.append(number)
                    relatives.append(relative)
        is_usable = self.usable(relatives)
        return list(compress(owners, is_usable)), list(compress(relatives, is_usable))

    def variations(self, case: Case) -> Iterable[Case]:
        """Cases that differ in one thing, and are as simple."""
        return self.spec.variations(case, self.random)

    def neighbours(self, case: Case) -> Iterable[Case]:
        """All the cases that differ in one thing, the mildest change first."""
        yield from self.variations(case)
        yield from self.spec.simplifications(case)

    def fresh_cases(self, theory: Theory, columns: Sequence[str]) -> pd.DataFrame:
        """Make distinct valid cases with these columns: probes, random cases, and edge cases."""
        generator = np.random.default_rng(self.random.getrandbits(63))
        spec = self.spec
        drafts = [spec.random_cases(generator, _RANDOM_CASES), spec.edge_columns]
        if probes := list(spec.probes(theory, generator)):
            drafts.insert(0, [pa.array(column) for column in zip(*probes, strict=True)])
        # A case that needs a column cannot be asked without it.
        lacking = {name: own for name, own in spec.unneeded_columns.items() if name not in columns}
        limits = replace(self.limits, without={**self.limits.without, **lacking})
        kept = [kept_cases(spec, draft, limits, valid_only=True) for draft in drafts]
        cases = to_frame(pa.concat_tables(map(pa.table, kept)))
        return cases[list(columns)].drop_duplicates(ignore_index=True)
