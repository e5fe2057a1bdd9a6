"""Putting a theory to the test, and keeping the faults that pass.

A fault is tried on the cases that it touches: those whose answer would be another without it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, to_arrow
from pipeline.columns.frames import frame_of, to_frame
from pipeline.engine.job import Settings
from pipeline.verify.cases import Limits, Suite
from pipeline.verify.comparison import NO_WHOLE_NUMBER, REFUSAL
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.diagnosis.search import best_theory
from pipeline.verify.fault_model import Mistake, Model, Theory
from pipeline.verify.spec import VerifySpec

Fault = Mistake | int
_CANDIDATES = 1500
_ASKED_OF_A_FAULT = 8
# The fewest distinct cases that must bear a fault out, where there are that many.
_ENOUGH = 3
_ROUNDS = 2
# An unknown fault may favour the cases of one letter, and spoil this share more of them. It may
# also cancel a known one in a few. Where it spoils nearly everything, only a perfect fit counts.
_FURTHER_MISSES = 0.25
_CANCELLED = 0.15
_MOST_SPOILT = 0.8


@dataclass(frozen=True)
class Experiment:
    """How to ask the program about more cases."""

    spec: VerifySpec
    limits: Limits
    seed: int
    ask: Callable[[Mapping[str, pa.Array]], Outcomes]

    def candidates(self, theory: Theory, like: Outcomes, attempt: int) -> pd.DataFrame:
        """Valid cases from another seed, in the columns of `like`. Random ones come first."""
        spec, random = self.spec, np.random.default_rng([self.seed, attempt, 1])
        lacking = {
            name: {name: own} for name, own in spec.unneeded.items() if name not in like.cases
        }
        limits = replace(self.limits, without={**self.limits.without, **lacking})
        probes = list(spec.probes(theory, random))
        spec = replace(spec, edge_cases=lambda: [*probes, *self.spec.edge_cases()])
        suite = Suite(spec, _CANDIDATES + len(probes), int(random.integers(2**63)), True, limits)
        tables = [batch.table for batch in suite.batches()]
        cases = to_frame(pa.concat_tables(tables[::-1]))
        return cases[list(like.cases)].drop_duplicates(ignore_index=True)

    def run(self, model: Model, theory: Theory, like: Outcomes, attempt: int) -> Outcomes:
        """For each fault, the answers to cases that it touches with as few others as may be."""
        cases = self.candidates(theory, like, attempt)
        if cases.empty:
            return Outcomes(like.table[:0])
        predicted, mended = theory.predictions(type(model)(cases, model.settings))
        touched = np.array([predicted != otherwise for otherwise in mended.values()])
        order = np.argsort(touched.sum(axis=0), kind="stable")
        chosen = np.unique(
            np.concatenate([order[own[order]][:_ASKED_OF_A_FAULT] for own in touched])
        )
        if not len(chosen):
            return Outcomes(like.table[:0])
        return self.ask({name: to_arrow(column).take(chosen) for name, column in cases.items()})


@dataclass(frozen=True)
class _Trials:
    """Cases with the program's answers. Those from `fresh` on were asked for the last theory."""

    model: Model
    answers: Ints
    fresh: int
    # How many cases must bear a fault out, if none of them is fresh.
    enough: int = _ENOUGH

    def proven(self, theory: Theory) -> Theory:
        """The theory without its weakest fault, again and again, until all that are left pass."""
        while theory.faults and (failures := self._failures(theory)):
            theory = theory.without(min(failures, key=failures.__getitem__))
        return theory

    def _failures(self, theory: Theory) -> dict[Fault, float]:
        """The faults that do not pass, each with the share of its cases that bear it out."""
        predicted, mended = theory.predictions(self.model)
        met, failures = predicted == self.answers, {}
        # A refusal for some other reason says nothing of a fault.
        telling = met | (self.answers > NO_WHOLE_NUMBER)
        is_refused = self.answers == REFUSAL
        for fault, otherwise in mended.items():
            touched = (predicted != otherwise) & telling
            hits = touched & met
            if is_refused[~touched].sum() > (~touched).sum() / 2:
                # Where most cases are refused anyway, one more refusal shows nothing.
                hits &= ~is_refused
            refuting = touched & (self.answers == otherwise)
            answers_anyway = (touched & ~met & (predicted == REFUSAL)).any()
            # An unknown fault shows in the cases that this one does not touch.
            spoilt = (~met[~touched & telling]).sum() / max((~touched & telling).sum(), 1)
            may_miss = 0.0 if spoilt > _MOST_SPOILT else 2 * spoilt
            if self.model.has_letters and not isinstance(fault, Mistake):
                may_miss += _FURTHER_MISSES
            if (
                answers_anyway
                or refuting.sum() > _CANCELLED * spoilt * hits.sum()
                or (touched & ~met).sum() > may_miss * touched.sum()
                or not self._has_enough(touched, hits)
                or self._has_rival(theory, fault, met)
            ):
                failures[fault] = hits.sum() / (touched.sum() + 1)
        return failures

    def _has_enough(self, touched: Mask, hits: Mask) -> bool:
        if asked := touched[self.fresh :].sum():
            return bool(hits[self.fresh :].sum() >= min(_ENOUGH, asked) and hits.sum() > 1)
        return bool(hits.sum() >= (1 if self.model.is_table else self.enough))

    def _has_rival(self, theory: Theory, fault: Fault, met: Mask) -> bool:
        """Whether other values would fit as well: for another symbol, or for several together."""
        if isinstance(fault, Mistake):
            return False
        model = self.model
        matrix = model.terms(theory.ways).matrix(len(model.values))[met]
        own = matrix[:, fault]
        anchor = int(np.flatnonzero(own)[0])
        is_parallel = (matrix * own[anchor] == np.outer(own, matrix[anchor])).all(axis=0)
        # With hardly more rows than free values, any answers could be met.
        rows = matrix[:, list(theory.wrong_values)].any(axis=1).sum()
        is_overfitted = (
            self.enough > 1 and not model.is_table and rows < len(theory.wrong_values) + 2
        )
        return bool((is_parallel & (matrix[anchor] != 0)).sum() > 1 or is_overfitted)


def _is_all_alike(model: Model, theory: Theory) -> bool:
    """Whether most values are off by one factor or one amount, which has one cause, not many."""
    theirs = pd.Series(list(theory.wrong_values.values()), dtype="int64")
    ours = model.values[list(theory.wrong_values)]
    alike = [*(theirs - ours).value_counts(), *(theirs / ours).value_counts(), 0]
    return 2 * max(alike) > max(len(model.values), _ENOUGH)


def find_theory(
    kind: type[Model], sample: Outcomes, settings: Settings, experiment: Experiment | None
) -> Theory:
    """The faults that can be shown. A theory that fails its experiment is fitted once more."""
    model, proven = kind(frame_of(sample.cases), settings), Theory()
    for attempt in range(_ROUNDS):
        answers = sample.answers(kind.column)
        if (model.terms({}).predict(model.values) == answers).all():
            break
        theory = best_theory(model, answers)
        if _is_all_alike(model, theory):
            theory = Theory(theory.mistakes)
        # One case is reason enough to ask again.
        trials = _Trials(model, answers, len(sample), enough=1 if experiment else _ENOUGH)
        theory = proven = trials.proven(theory)
        if not experiment or not theory.faults:
            break
        asked = experiment.run(model, theory, sample, attempt)
        if not asked.has(kind.column):
            return Theory()
        fresh = len(sample)
        sample = Outcomes(pa.concat_tables([sample.table, asked.table], promote_options="default"))
        model = kind(frame_of(sample.cases), settings)
        proven = _Trials(model, sample.answers(kind.column), fresh).proven(theory)
        if proven == theory:
            break
    return model.merged(proven)
