"""The tally that puts the diagnosis in the summary.

While the batches pass, it only collects evidence. At the end it fits a theory to the sample, tries
that on every difference, and looks for patterns in those that stay unexplained.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from pipeline.columns.frames import frame_of
from pipeline.summary.model import Figure, Findings, Priority, Row, Section
from pipeline.threads import in_order
from pipeline.verify.comparison import Compared
from pipeline.verify.diagnosis.evidence import Evidence, Outcomes
from pipeline.verify.diagnosis.explanations import Accepted, Cause, Explanation, ModelFault, explain
from pipeline.verify.diagnosis.patterns import find_patterns
from pipeline.verify.diagnosis.proof import Experiment, find_theory
from pipeline.verify.fault_model import Mistake, Model, Theory
from pipeline.verify.spec import VerifySpec
from pipeline.wording import counted

# How many unexplained rows are searched for patterns.
_MOST_DESCRIBED = 20_000
# What every job's `VerifySpec.acceptances` starts from.
_ACCEPTED = {
    "boolean_value": ("boolean_coerced", "a boolean as a number"),
    "missing_value": ("empty_coerced", "an empty value as a number"),
}


@dataclass(frozen=True)
class Diagnoses:
    spec: VerifySpec
    has_baseline: bool = False
    experiment: Experiment | None = None

    def measure(self, scored: Compared) -> Evidence:
        return Evidence.of(scored, self.spec.job, self.spec.settings, self.spec.diagnosed_results)

    def merge(self, earlier: Evidence, later: Evidence) -> Evidence:
        earlier.add(later)
        return earlier

    def report(self, state: Evidence) -> Findings:
        if not state.has_answers:
            return _findings([], [], state.differences, 0)
        state.spool_newest()
        sample = state.sample()
        theories = {}
        for model in self.spec.models:
            if len(sample) and sample.has(model.column):
                theories[model] = find_theory(model, sample, self.spec.settings, self.experiment)
        explanations, explained, unexplained = self._explain_all(state, theories)

        rows = []
        for cause, explanation in explanations.items():
            if isinstance(cause, Accepted):
                row = _describe_accepted(self.spec, cause, explanation.rows, state.refusals)
            else:
                row = self._describe_fault(cause, theories[cause.model], sample)
            if self.has_baseline:
                row["new"] = explanation.is_new
            rows.append({**row, "explains": explanation.rows, "example": explanation.example})
        rows.sort(key=lambda row: (not row.get("new"), -row["explains"], row["message"]))
        patterns = self._patterns(unexplained, state)
        if self.spec.picture:
            for row in (*rows, *patterns):
                row["picture"] = self.spec.picture(row["example"])

        findings = _findings(rows, patterns, state.differences, explained)
        if sum(map(len, unexplained)) == _MOST_DESCRIBED:
            findings.notices.append(
                f"The patterns describe the first {_MOST_DESCRIBED:,} unexplained rows."
            )
        return findings

    def _explain_all(
        self, state: Evidence, theories: dict[type[Model], Theory]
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

    def _describe_fault(
        self, cause: ModelFault, theory: Theory, sample: Outcomes
    ) -> dict[str, Any]:
        """The fault's `kind`, `message` and particulars."""
        fault = cause.fault
        if isinstance(fault, Mistake):
            return {"kind": fault.kind, "message": fault.message, **dict(fault.particulars)}
        # A model words its wrong values, and needs some case to be built on.
        model = cause.model(frame_of(sample.cases).head(1), self.spec.settings)
        return model.wrong_value(int(fault), theory.wrong_values[fault])

    def _patterns(self, unexplained: list[pa.Table], state: Evidence) -> list[dict[str, Any]]:
        if not any(map(len, unexplained)):
            return []
        differing = Outcomes(pa.concat_tables(unexplained))
        agreeing = Outcomes(pa.concat_tables(part.table for part in state.right))
        return list(
            find_patterns(differing, agreeing, self.spec, is_sample=len(agreeing) < state.agreeing)
        )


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


def _findings(
    rows: Sequence[Row], patterns: Sequence[Row], differences: int, explained: int
) -> Findings:
    unexplained = differences - explained
    conclusion = partial(Section, priority=Priority.CONCLUSION)
    findings = Findings(
        figures=[
            Figure("explained", "Explained", explained),
            Figure("unexplained", "Unexplained", unexplained),
        ],
        sections=[
            conclusion("diagnoses", "Diagnosis", ("message", "explains", "example"), rows),
            conclusion(
                "patterns",
                "What the unexplained differences share",
                ("message", "covers", "example"),
                patterns,
            ),
        ],
    )
    if rows:
        share = f"{explained:,}" if unexplained else "every difference"
        findings.remarks.append(f"{counted(len(rows), 'fault explains', 'faults explain')} {share}")
    if unexplained:
        findings.remarks.append(
            f"{counted(unexplained, 'difference is', 'differences are')} unexplained"
        )
    return findings
