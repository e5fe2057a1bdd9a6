"""The summary of a comparison: its cases and its verdicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.columns.arrays import Ints
from pipeline.columns.text import value_text
from pipeline.engine.job import Job
from pipeline.summary.counts import RowCounts
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.summary.tally import added
from pipeline.verify.comparison import VERDICTS, Compared, Verdict
from pipeline.wording import clipped, counted


@dataclass(frozen=True)
class CaseCounts:
    """Cases that the rules refuse are there on purpose, so they call for no action."""

    counts: RowCounts

    def measure(self, scored: Compared) -> dict[str, Any]:
        if (scored.verdicts[:1] == Verdict.unexpected).any():
            return {}
        return self.counts.measure(scored)

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return self.counts.merge(earlier, later)

    def report(self, state: dict[str, Any]) -> Findings:
        found = self.counts.report(state)
        labels = {"rows": "Cases", "scored": "Valid", "refused": "Refused by the rules"}
        figures = [
            Figure(figure.key, labels.get(figure.key, figure.label), figure.value)
            for figure in found.figures
        ]
        errors = found.sections[0]
        refusals = Section(
            errors.key,
            "Cases that the rules refuse",
            errors.columns,
            errors.rows,
            bars="rows",
            as_counts=True,
        )
        return Findings(figures=figures, sections=[refusals], notices=found.notices)


def example_rows(scored: Compared, rows: Ints, job: Job[Any]) -> list[dict[str, Any]]:
    """The first of these rows, with our results beside the answers that differ."""
    sides = [side for name in scored.actual for side in (name, f"actual_{name}")]
    examples = scored.records(
        rows[:MOST_EXAMPLES],
        (*job.rule_columns, "verdict", *sides, "error_code", "detail"),
    )
    for example in examples:
        example["line"] = example["line"] or None
        for name in scored.actual:
            ours = example.pop(name)
            theirs = _text(example.pop(f"actual_{name}"))
            if name == job.main or (
                example["verdict"] == "wrong_value" and _text(ours).lower() != theirs.lower()
            ):
                example |= {f"expected_{name}": ours, f"actual_{name}": theirs}
    return examples


def example_columns(job: Job[Any]) -> tuple[str, ...]:
    """The columns that such rows may have."""
    sides = [f"{side}_{result.name}" for result in job.adds for side in ("expected", "actual")]
    return "file", "line", *job.rule_columns, "verdict", *sides, "error_code", "detail"


@dataclass(frozen=True)
class Verdicts:
    job: Job[Any]
    has_baseline: bool

    def measure(self, scored: Compared) -> dict[str, Any]:
        rows = np.flatnonzero(scored.is_new)
        counts = np.bincount(scored.verdicts, minlength=len(VERDICTS)).tolist()
        return {
            "verdicts": dict(zip(VERDICTS, counts, strict=True)),
            "new": len(rows),
            "changed": int(scored.is_changed.sum()),
            "examples": example_rows(scored, rows, self.job),
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, MOST_EXAMPLES)

    def report(self, state: dict[str, Any]) -> Findings:
        verdicts, new = state["verdicts"], state["new"]
        rows = sum(verdicts.values())
        compared = sum(verdicts[name] for name in VERDICTS[: Verdict.missing])
        differing = rows - verdicts["match"]
        known = differing - new - state["changed"]
        title = "New differences" if self.has_baseline else "Differences"
        counts = [{"verdict": name, "rows": count} for name, count in verdicts.items() if count]
        findings = Findings(
            figures=[
                Figure("compared", "Compared", compared),
                Figure("differences", "Differences", differing),
            ],
            sections=[
                Section(
                    "verdicts",
                    "Verdicts",
                    ("verdict", "rows"),
                    counts,
                    bars="rows",
                    priority=Priority.ACTION,
                    as_counts=True,
                ),
                Section(
                    "difference_examples",
                    title,
                    example_columns(self.job),
                    state["examples"],
                    new,
                    "--mismatches PATH writes them all",
                    priority=Priority.ACTION,
                ),
            ],
        )
        if self.has_baseline:
            findings.figures += [
                Figure("new_differences", "New", new),
                Figure("known_differences", "Known", known),
            ]
        if new:
            if self.has_baseline:
                how = "from the rules and the baseline"
            else:
                how = "from the rules"
            findings.alerts.append(
                f"{new:,} of {counted(rows, 'case')} {'differs' if new == 1 else 'differ'} {how}"
            )
        if not compared:
            findings.alerts.append("no answer was compared")
        elif not differing:
            findings.all_clear.append(
                f"the program agrees with the rules on {counted(rows, 'case')}"
            )
        elif not new:
            findings.all_clear.append(
                f"no new difference in {counted(rows, 'case')}, beside {known:,} known"
            )
        return findings


def _text(value: Any) -> str:
    return clipped(value_text(value) or "", 100)
