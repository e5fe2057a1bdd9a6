"""The diagnosis in the summary: a theory is fitted to a sample, then checked against every row
that differs.
"""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from pipeline.columns.frames import frame_of
from pipeline.summary.model import Figure, Findings, Priority, Section
from pipeline.threads import in_order
from pipeline.verify.comparison import Compared
from pipeline.verify.diagnosis.evidence import Evidence
from pipeline.verify.diagnosis.explanations import Cause, Explanation, explain
from pipeline.verify.diagnosis.search import find_theory
from pipeline.verify.fault_model import Mistake
from pipeline.verify.subject import Subject
from pipeline.wording import counted

_ACCEPTED = {
    "boolean_value": ("boolean_coerced", "a boolean as a number"),
    "missing_value": ("empty_coerced", "an empty value as a number"),
}


@dataclass(frozen=True)
class Diagnoses:
    subject: Subject

    def measure(self, scored: Compared) -> Evidence:
        job, options = self.subject.job, self.subject.options
        return Evidence.of(
            scored, job, options, [job.main, *(kind.column for kind in self.subject.models)]
        )

    def merge(self, earlier: Evidence, later: Evidence) -> Evidence:
        earlier.add(later)
        return earlier

    def report(self, state: Evidence) -> Findings:
        state.spool_newest()
        sample = state.sample()
        fitting = [kind for kind in self.subject.models if len(sample) and sample.has(kind.column)]
        models = {kind: kind(frame_of(sample.cases), self.subject.options) for kind in fitting}
        theories = {
            kind: find_theory(model, sample.answers(kind.column)) for kind, model in models.items()
        }

        spooled = map(state.spool.get, range(len(state.spool)))
        checks = (
            partial(explain, rows, theories, self.subject.job, self.subject.options)
            for rows in spooled
        )
        explained, found = 0, dict[Cause, Explanation]()
        for count, explanations in in_order(checks):
            explained += count
            found |= {
                cause: found[cause] + more if cause in found else more
                for cause, more in explanations.items()
            }

        rows = []
        for cause, explanation in found.items():
            if isinstance(cause, str):
                named = _accepted(self.subject, cause, explanation.rows, state.refusals)
            elif isinstance(cause[1], Mistake):
                named = {"kind": cause[1].kind, "message": cause[1].message}
            else:
                named = models[cause[0]].wrong_value(
                    cause[1], theories[cause[0]].wrong_values[cause[1]]
                )
            rows.append({**named, "explains": explanation.rows, "example": explanation.example})
        return _findings(
            sorted(rows, key=lambda row: (-row["explains"], row["message"])),
            state.differences,
            explained,
        )


def _accepted(subject: Subject, code: str, rows: int, refusals: Counter[str]) -> dict[str, Any]:
    known = {**_ACCEPTED, **subject.acceptances}
    kind, what = known.get(code, ("bad_input_accepted", f"input that the rules refuse as {code}"))
    if rows == refusals[code]:
        share = ""
    else:
        share = f" ({rows:,} of {refusals[code]:,} such cases)"
    return {"kind": kind, "message": f"Your program accepts {what}{share}", "error_code": code}


def _findings(rows: list[dict[str, Any]], differences: int, explained: int) -> Findings:
    unexplained = differences - explained
    findings = Findings(
        figures=[
            Figure("explained", "Explained", explained),
            Figure("unexplained", "Unexplained", unexplained),
        ],
        sections=[
            Section(
                "diagnoses",
                "Diagnosis",
                ("message", "explains", "example"),
                rows,
                priority=Priority.CONCLUSION,
            )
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
