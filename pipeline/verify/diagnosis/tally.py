"""The tally that puts the diagnosis in the summary.

While the batches pass, it only collects evidence. At the end it checks the adapter, finds the
faults, tries those on every difference, and looks for patterns in the ones that stay unexplained.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.columns.arrays import Mask
from pipeline.columns.frames import frame_of
from pipeline.summary.model import Findings
from pipeline.threads import in_order
from pipeline.verify.comparison import Compared
from pipeline.verify.diagnosis.adapter import find_misreading
from pipeline.verify.diagnosis.evidence import Evidence, Outcomes
from pipeline.verify.diagnosis.experiment import Experiment
from pipeline.verify.diagnosis.explanations import (
    Accepted,
    Cause,
    Explanation,
    ModelFault,
    Theories,
    explain,
    is_explained,
    shows_cause,
)
from pipeline.verify.diagnosis.fitting import find_theory
from pipeline.verify.diagnosis.patterns import Pattern, find_patterns
from pipeline.verify.diagnosis.sections import diagnosis_findings
from pipeline.verify.diagnosis.shrinking import Witness, is_right_alone, shrink
from pipeline.verify.examples import Example
from pipeline.verify.fault_model import Mistake, Model
from pipeline.verify.spec import VerifySpec

# How many unexplained rows are searched for patterns.
_MOST_DESCRIBED = 20_000
# What every job's `VerifySpec.acceptances` starts from.
_ACCEPTED = {
    "boolean_value": ("boolean_coerced", "a boolean as a number"),
    "missing_value": ("empty_coerced", "an empty value as a number"),
}

_ANOTHER_CASE = (
    ". Asked alone, the example below is right. So the cause involves another case, as when a "
    "program keeps its board from one case to the next"
)

# A row of the report, and the example that it is still to be given.
_Finding = tuple[dict[str, Any], Witness]


@dataclass(frozen=True)
class Diagnoses:
    spec: VerifySpec
    # Words an example as a test to paste.
    test_of: Callable[[Example], str]
    has_baseline: bool = False
    experiment: Experiment | None = None

    def measure(self, scored: Compared) -> Evidence:
        return Evidence.of(scored, self.spec.job, self.spec.settings, self.spec.diagnosed_results)

    def merge(self, earlier: Evidence, later: Evidence) -> Evidence:
        earlier.add(later)
        return earlier

    def report(self, state: Evidence) -> Findings:
        if not state.differences:
            return diagnosis_findings(differences=0)
        state.spool_newest()
        sample = state.sample()
        if adapter := self._check_adapter(state, sample):
            return diagnosis_findings(state.differences, adapter=self._rows(adapter))
        if not state.has_answers:
            return diagnosis_findings(state.differences)

        theories = {
            model: find_theory(model, sample, self.spec.settings, self.experiment)
            for model in self.spec.models
            if len(sample) and sample.has(model.column)
        }
        explanations, explained, unexplained = self._explain_all(state, theories)
        faults = [
            self._fault(cause, explanation, theories, state.refusals)
            for cause, explanation in explanations.items()
        ]
        patterns = self._patterns(unexplained, theories, state)
        if self.experiment:
            shrink([witness for _, witness in (*faults, *patterns)], self.experiment)
            for row, witness in patterns:
                if is_right_alone(witness, self.experiment):
                    row["message"] += _ANOTHER_CASE

        findings = diagnosis_findings(
            state.differences,
            explained,
            adapter=self._rows(self._other_rules(theories, explanations, faults)),
            faults=self._rows(faults),
            patterns=self._rows(patterns),
        )
        if (
            self.spec.misreadings
            and not self.experiment
            and sum(map(len, unexplained)) > state.agreeing
        ):
            findings.notices.append(
                "Most answers are wrong, which is often the adapter's doing. "
                "With --run or --call, that is checked."
            )
        if sum(map(len, unexplained)) == _MOST_DESCRIBED:
            findings.notices.append(
                f"The patterns describe the first {_MOST_DESCRIBED:,} unexplained rows."
            )
        return findings

    def _rows(self, findings: list[_Finding]) -> list[dict[str, Any]]:
        """Give each finding its `example`, its `test` and any `picture`."""
        rows = []
        for row, witness in findings:
            example = witness.outcome.example(0, witness.result)
            shown = {"example": example.described(), "test": self.test_of(example)}
            if self.spec.picture:
                shown["picture"] = self.spec.picture(example.case)
            rows.append(row | shown)
        return rows

    def _baseline_flags(self, *differences: Outcomes | Explanation) -> dict[str, bool]:
        """Whether a finding is `new`, and whether it is `known` and so does not fail the run."""
        if not self.has_baseline:
            return {}
        return {
            "new": any(np.any(own.is_new) for own in differences),
            "known": not any(np.any(own.fails) for own in differences),
        }

    def _check_adapter(self, state: Evidence, sample: Outcomes) -> list[_Finding]:
        """The adapter's mistake, if a third of the answers or more are wrong and one fits."""
        if not self.experiment or not len(sample) or 2 * state.valid_differences < state.agreeing:
            return []
        misreading = find_misreading(sample, self.experiment)
        if not misreading:
            return []
        main = self.spec.job.main
        wrong = sample.take(np.flatnonzero(sample.answers(main) != sample.expected(main)))
        row = {"kind": misreading.kind, "message": misreading.message}
        flags = self._baseline_flags(wrong)
        witness = Witness(wrong.take([wrong.smallest()]), main, lambda _, own: own.differs)
        shrink([witness], self.experiment)
        return [(row | flags, witness)]

    def _other_rules(
        self, theories: Theories, explanations: dict[Cause, Explanation], faults: list[_Finding]
    ) -> list[_Finding]:
        """One finding in place of the wrong values, if they are right under another option."""
        for model, theory in theories.items():
            wrong_values = [
                (explanation, finding)
                for (cause, explanation), finding in zip(explanations.items(), faults, strict=True)
                if isinstance(cause, ModelFault) and cause.fault in theory.wrong_values
            ]
            if not wrong_values:
                continue
            explanation, (_, witness) = min(wrong_values, key=lambda own: own[0].rank)
            if row := self._model_of(model, explanation).other_rules(theory):
                flags = self._baseline_flags(*(own for own, _ in wrong_values))
                return [(row | flags, witness)]
        return []

    def _explain_all(
        self, state: Evidence, theories: Theories
    ) -> tuple[dict[Cause, Explanation], int, list[pa.Table]]:
        """Try the theories on every spooled batch of differences, on threads.

        Returns each cause's explanation, how many rows are explained, and the first of the other
        rows as tables of `Outcomes`.
        """

        def explain_batch(rows: Outcomes) -> tuple[int, Outcomes, dict[Cause, Explanation]]:
            left, found = explain(rows, theories, self.spec)
            return len(rows) - len(left), left, found

        batches = map(state.spool.get, range(len(state.spool)))
        explanations = dict[Cause, Explanation]()
        explained = 0
        unexplained = list[pa.Table]()
        for count, left, found in in_order(partial(explain_batch, rows) for rows in batches):
            explained += count
            room = _MOST_DESCRIBED - sum(map(len, unexplained))
            unexplained.append(left.table.slice(0, room))
            for cause, explanation in found.items():
                if cause in explanations:
                    explanations[cause] += explanation
                else:
                    explanations[cause] = explanation
        return explanations, explained, unexplained

    def _model_of(self, model: type[Model], explanation: Explanation) -> Model:
        """A model to word a finding with. It needs some case to be built on."""
        return model(frame_of(explanation.example.cases), self.spec.settings)

    def _fault(
        self, cause: Cause, explanation: Explanation, theories: Theories, refusals: Counter[str]
    ) -> _Finding:
        """A fault's `kind`, `message`, particulars and `explains`."""
        if isinstance(cause, Accepted):
            row = _describe_accepted(self.spec, cause, explanation.rows, refusals)
        elif isinstance(fault := cause.fault, Mistake):
            row = {"kind": fault.kind, "message": fault.message, **dict(fault.particulars)}
        else:
            value = theories[cause.model].wrong_values[fault]
            row = self._model_of(cause.model, explanation).wrong_value(int(fault), value)
        row |= self._baseline_flags(explanation)
        row["explains"] = explanation.rows
        result = self.spec.job.main if isinstance(cause, Accepted) else cause.model.column
        shows = partial(shows_cause, cause, theories, self.spec)
        return row, Witness(explanation.example, result, shows)

    def _patterns(
        self, unexplained: list[pa.Table], theories: Theories, state: Evidence
    ) -> list[_Finding]:
        if not any(map(len, unexplained)):
            return []
        differing = Outcomes(pa.concat_tables(unexplained))
        wrong = Outcomes(pa.concat_tables(part.table for part in state.wrong))
        agreeing = Outcomes(pa.concat_tables(part.table for part in state.right))
        is_sample = len(agreeing) + len(wrong) < state.agreeing + state.valid_differences
        agreeing += wrong.take(np.flatnonzero(is_explained(wrong, theories, self.spec)))
        sample = (differing + agreeing).thinned()

        def shows(pattern: Pattern, example: Outcomes, candidates: Outcomes) -> Mask:
            is_unexplained = ~is_explained(candidates, theories, self.spec)
            return is_unexplained & pattern.fits(self.spec, sample, candidates)

        findings = []
        for pattern in find_patterns(differing, agreeing, self.spec, is_sample=is_sample):
            covered = pattern.covered
            flags = self._baseline_flags(covered)
            row = {"message": pattern.message, **flags, "covers": len(covered)}
            example = covered.take([covered.smallest()])
            findings.append((row, Witness(example, self.spec.job.main, partial(shows, pattern))))
        return findings


def _describe_accepted(
    spec: VerifySpec, cause: Accepted, rows: int, refusals: Counter[str]
) -> dict[str, Any]:
    """The `kind`, `message` and particulars for bad input that was accepted in `rows` cases."""
    code = cause.error_code
    known = {**_ACCEPTED, **spec.acceptances}
    kind, what = known.get(code, ("bad_input_accepted", f"input that the rules refuse as {code}"))
    if cause.kind:
        message = f"Your program accepts {cause.kind}, which the rules refuse as {code}"
        return {"kind": kind, "message": message, "error_code": code, "accepts": cause.kind}
    message = f"Your program accepts {what}"
    if rows != refusals[code]:
        message += f" ({rows:,} of {refusals[code]:,} such cases)"
    return {"kind": kind, "message": message, "error_code": code}
