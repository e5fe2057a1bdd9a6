"""The diagnosis in the summary: a theory is fitted to a sample, then tried on every difference."""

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
from pipeline.verify.diagnosis.explanations import Cause, Explanation, explain
from pipeline.verify.diagnosis.patterns import find_patterns
from pipeline.verify.diagnosis.proof import Experiment, find_theory
from pipeline.verify.fault_model import Mistake, Model, Theory
from pipeline.verify.spec import VerifySpec
from pipeline.wording import counted

_MOST_DESCRIBED = 20_000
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
        fitting = [kind for kind in self.spec.models if len(sample) and sample.has(kind.column)]
        settings = self.spec.settings
        theories = {kind: find_theory(kind, sample, settings, self.experiment) for kind in fitting}

        spooled = map(state.spool.get, range(len(state.spool)))
        checks = (partial(_checked, rows, theories, self.spec) for rows in spooled)
        explained = 0
        found = dict[Cause, Explanation]()
        left = list[pa.Table]()
        for count, unexplained, explanations in in_order(checks):
            explained += count - len(unexplained)
            left.append(unexplained.table.slice(0, _MOST_DESCRIBED - sum(map(len, left))))
            found |= {
                cause: found[cause] + more if cause in found else more
                for cause, more in explanations.items()
            }

        rows = []
        for (where, fault), explanation in found.items():
            if isinstance(where, str):
                named = _accepted(self.spec, where, str(fault), explanation.rows, state.refusals)
            elif isinstance(fault, Mistake):
                named = {"kind": fault.kind, "message": fault.message, **dict(fault.particulars)}
            else:
                named = where(frame_of(sample.cases).head(1), settings).wrong_value(
                    int(fault), theories[where].wrong_values[int(fault)]
                )
            if self.has_baseline:
                named["new"] = explanation.is_new
            rows.append({**named, "explains": explanation.rows, "example": explanation.example})
        rows.sort(key=lambda row: (not row.get("new"), -row["explains"], row["message"]))
        patterns = self._patterns(left, state)
        for row in (*rows, *patterns) if self.spec.picture else ():
            row["picture"] = self.spec.picture and self.spec.picture(row["example"])
        findings = _findings(rows, patterns, state.differences, explained)
        if sum(map(len, left)) == _MOST_DESCRIBED:
            findings.notices.append(
                f"The patterns describe the first {_MOST_DESCRIBED:,} unexplained rows."
            )
        return findings

    def _patterns(self, unexplained: list[pa.Table], state: Evidence) -> list[dict[str, Any]]:
        if not any(map(len, unexplained)):
            return []
        differing = Outcomes(pa.concat_tables(unexplained))
        agreeing = Outcomes(pa.concat_tables(part.table for part in state.right))
        return list(
            find_patterns(differing, agreeing, self.spec, is_sample=len(agreeing) < state.agreeing)
        )


def _checked(
    rows: Outcomes, theories: dict[type[Model], Theory], spec: VerifySpec
) -> tuple[int, Outcomes, dict[Cause, Explanation]]:
    return len(rows), *explain(rows, theories, spec)


def _accepted(
    spec: VerifySpec, code: str, sort: str, rows: int, refusals: Counter[str]
) -> dict[str, Any]:
    known = {**_ACCEPTED, **spec.acceptances}
    kind, what = known.get(code, ("bad_input_accepted", f"input that the rules refuse as {code}"))
    if sort:
        message = f"Your program accepts {sort}, which the rules refuse as {code}"
        return {"kind": kind, "message": message, "error_code": code, "accepts": sort}
    share = "" if rows == refusals[code] else f" ({rows:,} of {refusals[code]:,} such cases)"
    return {"kind": kind, "message": f"Your program accepts {what}{share}", "error_code": code}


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
