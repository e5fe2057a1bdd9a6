"""The aggregate that puts the diagnosis in the summary.

While the batches pass, it only collects evidence. At the end it checks the adapter, finds the
faults, tries those on every difference, and looks for patterns in the ones that stay unexplained.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.columns.arrays import Mask
from pipeline.columns.frames import frame_of, to_records
from pipeline.report.model import Findings
from pipeline.threads import in_order
from pipeline.verify.comparison import Compared, are_numbers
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
from pipeline.verify.diagnosis.patterns import Pattern, Trials, find_patterns
from pipeline.verify.diagnosis.regression import new_faults
from pipeline.verify.diagnosis.sections import Share, diagnosis_findings
from pipeline.verify.diagnosis.shrinking import Illustration, is_right_alone, shrink
from pipeline.verify.fault_model import Fault, Model
from pipeline.verify.programs.examples import Example
from pipeline.verify.spec import VerifySpec

# How many unexplained rows are searched for patterns.
_MOST_DESCRIBED = 20_000
# How many fresh cases the patterns are tried on.
_FRESH = 500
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
_Finding = tuple[dict[str, Any], Illustration]
_Explanations = dict[Cause, Explanation]


@dataclass(frozen=True)
class Diagnoses:
    spec: VerifySpec
    # Words an example as a test to paste.
    test_of: Callable[[Example], str]
    has_baseline: bool = False
    is_classic: bool = False
    experiment: Experiment | None = None

    def measure(self, scored: Compared) -> Evidence:
        return Evidence.of(scored, self.spec)

    def merge(self, earlier: Evidence, later: Evidence) -> Evidence:
        earlier.add(later)
        return earlier

    def report(self, state: Evidence) -> Findings:
        differences = Share(state.differences)
        moved = Share(state.moved) if self.has_baseline else None
        if not state.differences:
            return diagnosis_findings(differences)
        state.spool_newest()
        sample = state.sample()
        if adapter := self._check_adapter(state, sample):
            return diagnosis_findings(differences, moved, adapter=self._rows(adapter))
        if not state.has_answers:
            return diagnosis_findings(differences)

        theories, new = self._theories(sample)
        first = state.spool.get(0, again=True) if len(state.spool) else sample
        explanations, counts, unexplained = self._explain_all(state, theories, new)
        is_as_recorded = self.is_classic and self._is_as_recorded(
            first, theories, explanations, state.moved - counts["moved"], unexplained
        )
        unexplained = unexplained.take([]) if is_as_recorded else unexplained
        explained = counts["explained"]
        faults = [
            self._fault(own, explanations, theories, state, explained) for own in explanations
        ]
        patterns = self._patterns(unexplained, theories, new, state)
        # A simpler case has no earlier answer.
        if self.experiment and not self.has_baseline:
            shrink([illustration for _, illustration in (*faults, *patterns)], self.experiment)
        for row, illustration in patterns:
            if self.experiment and is_right_alone(illustration, self.experiment):
                row["message"] += _ANOTHER_CASE

        findings = diagnosis_findings(
            Share(state.differences, explained),
            Share(state.moved, counts["moved"]) if self.has_baseline else None,
            adapter=self._rows(self._other_rules(theories, explanations, faults)),
            faults=self._rows(faults),
            patterns=self._rows(patterns),
        )
        findings.all_clear += ["no new fault"] * is_as_recorded
        if self.spec.misreadings and not self.experiment and len(unexplained) > state.agreeing:
            findings.notices.append(
                "Most answers are wrong, which is often the adapter's doing. "
                "With --run or --call, that is checked."
            )
        if len(unexplained) == _MOST_DESCRIBED:
            findings.notices.append(
                f"The patterns describe the first {_MOST_DESCRIBED:,} unexplained rows."
            )
        return findings

    def _is_as_recorded(
        self, own: Outcomes, theories: Theories, found: _Explanations, count: int, left: Outcomes
    ) -> bool:
        """Judge by a classic baseline's `own` cases. `count` other cases have no named cause."""
        unexplained, shown = explain(own.where(~own.is_moved), theories, set(), self.spec)
        for cause, explanation in found.items():
            explanation.is_new = explanation.fails = cause not in shown
        # The suites are of one size, so old faults leave about as many unexplained in each.
        is_usual = (
            count == are_numbers(left.answers(self.spec.job.main)).sum() <= 2 * len(unexplained)
        )
        return bool(is_usual and found.keys() <= shown.keys() and not own.is_moved.any())

    def _theories(self, sample: Outcomes) -> tuple[Theories, set[ModelFault]]:
        """Each model's faults, and those of them that are new since the baseline."""
        theories, all_new = Theories(), set[ModelFault]()
        for kind in self.spec.models:
            if not len(sample) or not sample.has(kind.column):
                continue
            model = kind(frame_of(sample.cases), self.spec.settings)
            theory, new = find_theory(model, sample, self.experiment), list[Fault]()
            if self.has_baseline:
                theory, new = new_faults(theory, model, sample)
            old = theory.without(*new)
            later = model.merged(theory.without(*old.faults))
            theories[kind] = replace(theory, mistakes=model.merged(old).mistakes + later.mistakes)
            all_new |= {ModelFault(kind, fault) for fault in later.faults}
        return theories, all_new

    def _rows(self, findings: list[_Finding]) -> list[dict[str, Any]]:
        """Give each finding its `example`, its `test` and any `picture`."""
        rows = []
        for row, illustration in findings:
            example = illustration.outcome.example(0, illustration.result)
            shown = {"example": example.described(), "test": self.test_of(example)}
            if self.spec.picture:
                shown["picture"] = self.spec.picture(example.case)
            rows.append(row | shown)
        return rows

    def _flags(self, *, is_new: bool, fails: bool) -> dict[str, bool]:
        """Whether a finding is `new`, and whether it is `known` and so does not fail the run."""
        return {"new": is_new, "known": not fails} if self.has_baseline else {}

    def _check_adapter(self, state: Evidence, sample: Outcomes) -> list[_Finding]:
        """The adapter's mistake, if a third of the answers or more are wrong and one fits."""
        if not self.experiment or not len(sample) or 2 * state.valid_differences < state.agreeing:
            return []
        # An old mistake of the adapter's must not hide what broke since.
        if 0 < 2 * state.moved < state.differences:
            return []
        misreading = find_misreading(sample, self.experiment)
        if not misreading:
            return []
        wrong = sample.where(sample.is_moved if sample.is_moved.any() else sample.differs)
        row = {"kind": misreading.kind, "message": misreading.message}
        flags = self._flags(is_new=bool(wrong.is_moved.any()), fails=bool(wrong.fails.any()))
        illustration = Illustration(
            wrong.take([wrong.smallest()]), self.spec.job.main, lambda _, own: own.differs
        )
        if not self.has_baseline:
            shrink([illustration], self.experiment)
        return [(row | flags, illustration)]

    def _other_rules(
        self, theories: Theories, explanations: _Explanations, faults: list[_Finding]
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
            explanation, (_, illustration) = min(
                wrong_values, key=lambda own: (not own[0].is_new, own[0].rank)
            )
            if row := self._model_of(model, explanation).other_rules(theory):
                flags = self._flags(
                    is_new=explanation.is_new, fails=any(own.fails for own, _ in wrong_values)
                )
                return [(row | flags, illustration)]
        return []

    def _explain_all(
        self, state: Evidence, theories: Theories, new: set[ModelFault]
    ) -> tuple[_Explanations, Counter[str], Outcomes]:
        """Try the theories on every spooled batch of differences, on threads.

        Returns each cause's explanation; how many rows are `explained`, and how many of those
        `moved`; and the first of the other rows that moved.
        """

        def explain_batch(rows: Outcomes) -> tuple[Outcomes, Outcomes, _Explanations]:
            return rows, *explain(rows, theories, new, self.spec)

        batches = map(state.spool.get, range(len(state.spool)))
        explanations, counts = _Explanations(), Counter[str]()
        unexplained = state.newest.take([])
        for rows, left, found in in_order(partial(explain_batch, rows) for rows in batches):
            counts["explained"] += len(rows) - len(left)
            counts["moved"] += int(rows.is_moved.sum() - left.is_moved.sum())
            room = _MOST_DESCRIBED - len(unexplained)
            unexplained += left.take(np.flatnonzero(left.is_moved)[:room])
            for cause, own in found.items():
                explanations[cause] = explanations[cause] + own if cause in explanations else own
        return explanations, counts, unexplained

    def _model_of(self, model: type[Model], explanation: Explanation) -> Model:
        """A model to word a finding with. It needs some case to be built on."""
        return model(frame_of(explanation.example.cases), self.spec.settings)

    def _fault(
        self, cause: Cause, found: _Explanations, theories: Theories, state: Evidence, count: int
    ) -> _Finding:
        """A fault's `kind`, `message`, particulars and `explains`. All explain `count` rows."""
        explanation, is_all_said = found[cause], count == state.differences
        if isinstance(cause, Accepted):
            row = _describe_accepted(self.spec, cause, explanation.rows, state.refusals)
        else:
            theory = theories[cause.model]
            # A fault that no case shows has no finding.
            is_all_said &= all(ModelFault(cause.model, own) in found for own in theory.faults)
            model = self._model_of(cause.model, explanation)
            row = model.described(cause.fault, theory, is_all_said)
        row |= self._flags(is_new=explanation.is_new, fails=explanation.fails)
        row["explains"] = explanation.rows
        result = self.spec.job.main if isinstance(cause, Accepted) else cause.model.column
        shows = partial(shows_cause, cause, theories, self.spec)
        return row, Illustration(explanation.example, result, shows)

    def _patterns(
        self, differing: Outcomes, theories: Theories, new: set[ModelFault], state: Evidence
    ) -> list[_Finding]:
        if not len(differing):
            return []
        spec, main = self.spec, self.spec.job.main

        def is_unexplained(outcomes: Outcomes) -> Mask:
            return outcomes.is_moved & ~is_explained(outcomes, theories, new, spec)

        def shows(pattern: Pattern, example: Outcomes, candidates: Outcomes) -> Mask:
            return is_unexplained(candidates) & pattern.fits(spec, both.thinned(), candidates)

        others = Outcomes(pa.concat_tables(part.table for part in (*state.right, *state.wrong)))
        is_sample = len(others) < state.agreeing + state.valid_differences
        both = differing + others.where(~is_unexplained(others))
        right = "answered as before" if self.has_baseline else "right"
        if is_sample:
            right += " in a sample"
        has_named_faults = new if self.has_baseline else both.differs[len(differing) :].any()
        if has_named_faults:
            right += ", apart from the faults that are named"
        cases = Trials(both, np.arange(len(both)) < len(differing))
        # A fresh case has no earlier answer.
        if self.experiment and not self.has_baseline:
            drawn = self.experiment.fresh_cases(differing.case_names).head(_FRESH)
            fresh = self.experiment.ask(to_records(drawn)) if len(drawn) else both.take([])
            differs = np.append(cases.differs, is_unexplained(fresh))
            cases = Trials(both + fresh, differs, len(fresh))

        findings = []
        for pattern in find_patterns(cases, spec, right, self.has_baseline):
            covered = pattern.covered
            flags = self._flags(is_new=True, fails=bool(covered.fails.any()))
            row: dict[str, Any] = {"message": pattern.message, **flags, "covers": len(covered)}
            was_right = covered.was_right(main) if covered.has(main) else covered.differs
            clearest = covered.where(was_right) if was_right.any() else covered
            if not was_right.any():
                row["message"] += ". All were wrong before too, so a fix may be the cause"
            example = clearest.take([clearest.smallest()])
            findings.append((row, Illustration(example, main, partial(shows, pattern))))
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
