"""The aggregates that sum up a comparison: its cases, its verdicts, and the use of a baseline.

Each measures a `Compared` batch. A difference is a row whose verdict is not `match`. Against a
baseline it is known, changed (its case was wrong in another way) or new. An entry of the baseline
whose case now matches is fixed.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pipeline.columns.arrays import Mask
from pipeline.columns.text import value_text
from pipeline.engine.job import Job
from pipeline.report.aggregate import Counting, Counts, Listing, first_rows
from pipeline.report.counts import ALL_MISMATCHES, row_counts
from pipeline.report.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.verify.baselines import Baseline, baseline_text, differences
from pipeline.verify.comparison import NOT_COMPARED, VERDICTS, Compared, Verdict
from pipeline.verify.option_names import ALLOW_CHANGED
from pipeline.wording import clipped, counted


def case_counts(job: Job[Any]) -> Counting:
    """Count the cases. Invalid ones are there on purpose, so they call for no action."""
    rows = row_counts("case", job.main, {})
    labels = {"rows": "Cases", "scored": "Valid", "refused": "Refused by the rules"}

    def measure(scored: Compared) -> Counts:
        # Unexpected answers are no cases. They come in a batch of their own.
        if len(scored) and scored.verdicts[0] == Verdict.unexpected:
            return {}
        return rows.measure(scored)

    def report(state: Counts) -> Findings:
        found = rows.report(state)
        figures = [replace(one, label=labels.get(one.key, one.label)) for one in found.figures]
        title = "Cases that the rules refuse"
        refusals = replace(found.sections[0], title=title, priority=Priority.DETAIL)
        return Findings(figures=figures, sections=[refusals], notices=found.notices)

    return replace(rows, measure=measure, report=report)


def example_rows(scored: Compared, chosen: Mask, job: Job[Any]) -> Counts:
    """A listing's state for the chosen rows, with our results beside the answers that differ."""
    sides = []
    for name in scored.actual:
        sides += [name, f"actual_{name}"]
    state = first_rows(
        scored, chosen, (*job.rule_columns, "verdict", *sides, "error_code", "detail")
    )
    for example in state["examples"]:
        # An unexpected answer has the line 0.
        example["line"] = example["line"] or None
        for name in scored.actual:
            ours = example.pop(name)
            theirs = _text(example.pop(f"actual_{name}"))
            differs = example["verdict"] == "wrong_value" and _text(ours).lower() != theirs.lower()
            if name == job.main or differs:
                example |= {f"expected_{name}": ours, f"actual_{name}": theirs}
    return state


def example_columns(job: Job[Any]) -> tuple[str, ...]:
    """The columns that the rows of `example_rows` may have."""
    sides = []
    for result in job.adds:
        sides += [f"expected_{result.name}", f"actual_{result.name}"]
    return "file", "line", *job.shown_columns, "verdict", *sides, "error_code", "detail"


def verdict_counts(job: Job[Any], has_baseline: bool, coverage: str) -> Listing:
    """The verdicts, and the differences that no baseline knows. `coverage` follows "cases"."""

    def measure(scored: Compared) -> Counts:
        counts = np.bincount(scored.verdicts, minlength=len(VERDICTS)).tolist()
        return example_rows(scored, scored.is_new, job) | {
            "verdicts": dict(zip(VERDICTS, counts, strict=True)),
            "changed": int(scored.is_changed.sum()),
        }

    return Listing(
        "difference_examples",
        "New differences" if has_baseline else "Differences",
        example_columns(job),
        ALL_MISMATCHES,
        measure,
        partial(_describe_verdicts, has_baseline, coverage),
    )


def _describe_verdicts(has_baseline: bool, coverage: str, state: Counts) -> Findings:
    verdicts, new = state["verdicts"], state["count"]
    rows = sum(verdicts.values())
    compared = rows - sum(verdicts[verdict.name] for verdict in NOT_COMPARED)
    differing = rows - verdicts["match"]
    known = differing - new - state["changed"]
    counts = [{"verdict": name, "rows": count} for name, count in verdicts.items() if count]
    section = Section("verdicts", "Verdicts", ("verdict", "rows"), counts, bars="rows")
    findings = Findings(sections=[replace(section, priority=Priority.ACTION, as_counts=True)])
    findings.figures.append(Figure("compared", "Compared", compared))
    findings.figures.append(Figure("differences", "Differences", differing))
    if has_baseline:
        findings.figures += [
            Figure("new_differences", "New", new),
            Figure("known_differences", "Known", known),
        ]
    if new:
        how = "from the rules and the baseline" if has_baseline else "from the rules"
        verb = "differs" if new == 1 else "differ"
        findings.alerts.append(f"{new:,} of {counted(rows, 'case')} {verb} {how}")
    if not compared:
        findings.alerts.append("no answer was compared")
    elif not differing:
        findings.all_clear.append(
            f"the program agrees with the rules on {counted(rows, 'case')}{coverage}"
        )
    elif not new:
        findings.all_clear.append(
            f"no new difference in {counted(rows, 'case')}{coverage}; "
            f"{counted(known, 'difference is', 'differences are')} in the baseline"
        )
    return findings


def _text(value: Any) -> str:
    return clipped(value_text(value) or "", 100)


def changed_cases(job: Job[Any], are_allowed: bool) -> Listing:
    """The cases that were wrong, and are now wrong in another way."""

    def describe(state: Counts) -> Findings:
        count = state["count"]
        findings = Findings(figures=[Figure("changed_differences", "Changed", count)])
        said = f"{counted(count, 'known difference has', 'known differences have')} changed"
        if count and are_allowed:
            findings.remarks.append(said)
        elif count:
            findings.alerts.append(said)
            findings.notices.append(
                "If you fixed a fault, save the baseline again. To ignore the cases that were "
                f"wrong already, pass {ALLOW_CHANGED.set_to(True)}."
            )
        return findings

    return Listing(
        "changed",
        "Wrong before, and wrong differently now",
        example_columns(job),
        "the column changed marks them all",
        lambda scored: example_rows(scored, scored.is_changed, job),
        describe,
    )


@dataclass(frozen=True)
class Fixed:
    """Counts the baseline's entries whose cases now match. Its state is `Baseline.seen`'s."""

    baseline: Baseline

    def measure(self, scored: Compared) -> dict[str, Mask]:
        return self.baseline.seen(scored)

    def merge(self, earlier: dict[str, Mask], later: dict[str, Mask]) -> dict[str, Mask]:
        return {name: earlier[name] | later[name] for name in earlier}

    def report(self, state: dict[str, Mask]) -> Findings:
        fixed = np.flatnonzero(state["matched"] & ~state["differed"])
        rows = [self.baseline.entries[place] for place in fixed[:MOST_EXAMPLES]]
        long = {column.name for column in self.baseline.job.reads if column.is_long}
        columns = tuple(dict.fromkeys(name for row in rows for name in row if name not in long))
        not_run = int((~state["matched"] & ~state["differed"]).sum())
        said = f"{counted(len(fixed), 'known difference is', 'known differences are')} fixed"
        return Findings(
            remarks=[said] if len(fixed) else [],
            figures=[
                Figure("mended_differences", "Fixed", len(fixed)),
                Figure("known_not_run", "Known but not run", not_run),
            ],
            sections=[
                Section(
                    "mended",
                    "Fixed since the baseline, with their old answers",
                    columns,
                    rows,
                    len(fixed),
                    "a new baseline's diff shows them all",
                )
            ],
        )


@dataclass(frozen=True)
class NewBaseline:
    """An aggregate that collects the differences for `--save-baseline`."""

    job: Job[Any]
    # See `Suite.options`.
    options: Mapping[str, int]

    def measure(self, scored: Compared) -> set[str]:
        return differences(scored, self.job)

    def merge(self, earlier: set[str], later: set[str]) -> set[str]:
        # In place, since a copy for each batch would take quadratic time.
        earlier |= later
        return earlier

    def report(self, state: set[str]) -> Findings:
        text = partial(baseline_text, self.job, self.options, state)
        return Findings(documents={"save-baseline": text})
