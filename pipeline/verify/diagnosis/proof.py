"""Tests a fitted theory, and keeps only the faults that the program's answers bear out.

A fault touches a case if the theory would predict another answer without that fault. Each fault is
judged on the cases that it touches. Where the program can be run, it is also asked fresh cases,
which the theory was not fitted to.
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
from pipeline.verify.comparison import REFUSAL, are_numbers
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.diagnosis.search import best_theory
from pipeline.verify.fault_model import Fault, Mistake, Model, Theory
from pipeline.verify.spec import VerifySpec

# How many fresh cases are made, and how many of them the program is asked for each fault.
_CANDIDATES = 1500
_ASKED_OF_A_FAULT = 8
# The fewest distinct cases that must bear a fault out, where there are that many.
_ENOUGH = 3
# How many times a theory is fitted and tested.
_ROUNDS = 2

# The program may also have a fault that no model knows, which spoils some predictions.
# It may favour the cases of one letter, and spoil this share more of them.
_FURTHER_MISSES = 0.25
# It may cancel a known fault, in this share of the cases that it spoils.
_CANCELLED = 0.15
# If it spoils more than this share of all cases, only a perfect fit counts.
_MOST_SPOILT = 0.8


@dataclass(frozen=True)
class Experiment:
    """How to ask the program about more cases."""

    spec: VerifySpec
    limits: Limits
    seed: int
    ask: Callable[[Mapping[str, pa.Array]], Outcomes]

    def candidates(self, theory: Theory, like: Outcomes, attempt: int) -> pd.DataFrame:
        """Make distinct valid cases from another seed, with the rule columns that `like` has.

        Random cases come first, and then the theory's probes and the edge cases.
        """
        random = np.random.default_rng([self.seed, attempt, 1])
        probes = list(self.spec.probes(theory, random))
        seed = int(random.integers(2**63))
        lacking = {
            name: patterns
            for name, patterns in self.spec.unneeded_columns.items()
            if name not in like.cases
        }
        suite = Suite(
            replace(self.spec, edge_cases=lambda: [*probes, *self.spec.edge_cases()]),
            rows=_CANDIDATES + len(probes),
            seed=seed,
            valid_only=True,
            limits=replace(self.limits, without={**self.limits.without, **lacking}),
        )
        tables = [batch.table for batch in suite.batches()]
        cases = to_frame(pa.concat_tables(tables[::-1]))
        return cases[list(like.cases)].drop_duplicates(ignore_index=True)

    def run(self, model: Model, theory: Theory, like: Outcomes, attempt: int) -> Outcomes:
        """Ask the program a few cases for each fault, preferring those that few faults touch."""
        cases = self.candidates(theory, like, attempt)
        if cases.empty:
            return Outcomes(like.table[:0])
        predicted, mended = theory.predictions(type(model)(cases, model.settings))
        touched_by_fault = [predicted != without for without in mended.values()]
        fewest_faults_first = np.argsort(np.sum(touched_by_fault, axis=0), kind="stable")
        picks = []
        for touched in touched_by_fault:
            rows = fewest_faults_first[touched[fewest_faults_first]]
            picks.append(rows[:_ASKED_OF_A_FAULT])
        chosen = np.unique(np.concatenate(picks))
        if not len(chosen):
            return Outcomes(like.table[:0])
        return self.ask({name: to_arrow(column).take(chosen) for name, column in cases.items()})


@dataclass(frozen=True)
class _Judge:
    """Judges faults by the program's `answers` to the model's cases."""

    model: Model
    answers: Ints
    # The rows from this one on are fresh: they were asked in order to test this theory.
    first_fresh: int
    # How many cases must bear a fault out, if it touches no fresh one.
    enough: int = _ENOUGH

    def proven(self, theory: Theory) -> Theory:
        """Drop the theory's weakest fault, again and again, until all that are left pass."""
        while theory.faults:
            failing = self._failing_faults(theory)
            if not failing:
                break
            weakest = min(failing, key=lambda fault: failing[fault])
            theory = theory.without(weakest)
        return theory

    def _failing_faults(self, theory: Theory) -> dict[Fault, float]:
        """The faults that do not pass, each with about the share of its cases that bear it out."""
        predicted, predicted_without_each = theory.predictions(self.model)
        met = predicted == self.answers
        # A refusal for some other reason says nothing of a fault.
        informative = met | are_numbers(self.answers)
        is_refused = self.answers == REFUSAL
        failing = {}
        for fault, predicted_without in predicted_without_each.items():
            touched = (predicted != predicted_without) & informative
            untouched = ~touched & informative
            misses = touched & ~met
            hits = touched & met
            # Unlike `untouched`, these include the refusals that no fault explains.
            others = ~touched
            if is_refused[others].sum() > others.sum() / 2:
                # Where most cases are refused anyway, one more refusal shows nothing.
                hits &= ~is_refused
            # An unknown fault shows in the cases that this one does not touch.
            spoilt_share = (untouched & ~met).sum() / max(untouched.sum(), 1)
            # These were answered just as if the program did not have the fault.
            refuting = touched & (self.answers == predicted_without)
            # An unknown fault may cancel this one in a few of the cases that would have been hits.
            excusable = _CANCELLED * spoilt_share * hits.sum()
            answered_instead_of_refused = misses & (predicted == REFUSAL)
            if (
                answered_instead_of_refused.any()
                or refuting.sum() > excusable
                or misses.sum() > self._share_that_may_miss(fault, spoilt_share) * touched.sum()
                or not self._has_enough(touched, hits)
                or self._has_rival(theory, fault, met)
            ):
                # The 1 ranks a fault with few cases below one with many.
                failing[fault] = hits.sum() / (touched.sum() + 1)
        return failing

    def _share_that_may_miss(self, fault: Fault, spoilt_share: float) -> float:
        """How many of a fault's cases may be mispredicted, and an unknown fault take the blame."""
        share = 0.0 if spoilt_share > _MOST_SPOILT else 2 * spoilt_share
        if self.model.has_letters and not isinstance(fault, Mistake):
            share += _FURTHER_MISSES
        return share

    def _has_enough(self, touched: Mask, hits: Mask) -> bool:
        """Whether enough cases bear the fault out. If it touches fresh ones, those must."""
        fresh_touched = touched[self.first_fresh :].sum()
        if fresh_touched:
            fresh_hits = hits[self.first_fresh :].sum()
            return bool(fresh_hits >= min(_ENOUGH, fresh_touched) and hits.sum() > 1)
        needed = 1 if self.model.is_table else self.enough
        return bool(hits.sum() >= needed)

    def _has_rival(self, theory: Theory, fault: Fault, met: Mask) -> bool:
        """Whether other values would fit as well: for another symbol, or for several together."""
        if isinstance(fault, Mistake):
            return False
        model = self.model
        matrix = model.terms(theory.ways).matrix(len(model.values))[met]
        # Two symbols cannot be told apart if their weights are proportional in every case, as when
        # Q and U only come together. Cross-multiplying with one case tests that without dividing.
        weights = matrix[:, fault]
        row = int(np.flatnonzero(weights)[0])
        is_proportional = (matrix * weights[row] == np.outer(weights, matrix[row])).all(axis=0)
        has_twin = (is_proportional & (matrix[row] != 0)).sum() > 1
        # With hardly more cases than free values, any answers could be met.
        cases = matrix[:, list(theory.wrong_values)].any(axis=1).sum()
        is_overfitted = (
            self.enough > 1 and not model.is_table and cases < len(theory.wrong_values) + 2
        )
        return bool(has_twin or is_overfitted)


def _is_all_alike(model: Model, theory: Theory) -> bool:
    """Whether most values are off by one factor or one amount, which has one cause, not many."""
    theirs = pd.Series(list(theory.wrong_values.values()), dtype="int64")
    ours = model.values[list(theory.wrong_values)]
    same_amount = (theirs - ours).value_counts()
    same_factor = (theirs / ours).value_counts()
    most_alike = max([*same_amount, *same_factor], default=0)
    return 2 * most_alike > max(len(model.values), _ENOUGH)


def find_theory(
    model_type: type[Model], sample: Outcomes, settings: Settings, experiment: Experiment | None
) -> Theory:
    """Fit a theory to the sample, and return the part of it that can be proven.

    `experiment` is None if the program cannot be asked again. A theory that fails its experiment
    is fitted once more, with the fresh answers added to the sample.
    """
    result = model_type.column
    model = model_type(frame_of(sample.cases), settings)
    proven = Theory()
    for attempt in range(_ROUNDS):
        answers = sample.answers(result)
        right_answers = model.terms({}).predict(model.values)
        if (answers == right_answers).all():
            break
        fitted = best_theory(model, answers)
        if _is_all_alike(model, fitted):
            fitted = Theory(fitted.mistakes)
        first_fresh = len(sample)
        # One case is reason enough to ask again.
        enough = 1 if experiment else _ENOUGH
        plausible = _Judge(model, answers, first_fresh, enough).proven(fitted)
        if not experiment or not plausible.faults:
            return model.merged(plausible)

        fresh = experiment.run(model, plausible, sample, attempt)
        if not fresh.has(result):
            return Theory()
        sample = Outcomes(pa.concat_tables([sample.table, fresh.table], promote_options="default"))
        model = model_type(frame_of(sample.cases), settings)
        proven = _Judge(model, sample.answers(result), first_fresh).proven(plausible)
        if proven == plausible:
            break
    return model.merged(proven)
