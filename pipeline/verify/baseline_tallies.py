"""What a baseline makes of a comparison: the changed, the mended, and the next baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.engine.job import Job
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.summary.tally import added
from pipeline.verify.baselines import Baseline, baseline_text, differences
from pipeline.verify.comparison import Compared
from pipeline.verify.tallies import example_columns, example_rows
from pipeline.wording import counted


@dataclass(frozen=True)
class Changed:
    """The cases that were wrong, and are now wrong in another way."""

    job: Job[Any]
    is_allowed: bool

    def measure(self, scored: Compared) -> dict[str, Any]:
        rows = np.flatnonzero(scored.is_changed)
        return {"count": len(rows), "examples": example_rows(scored, rows, self.job)}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, MOST_EXAMPLES)

    def report(self, state: dict[str, Any]) -> Findings:
        count, rest = state["count"], "the column changed marks them all"
        title, columns = "Wrong before, and wrong differently now", example_columns(self.job)
        findings = Findings(
            figures=[Figure("changed_differences", "Changed", count)],
            sections=[
                Section(
                    "changed",
                    title,
                    columns,
                    state["examples"],
                    count,
                    rest,
                    priority=Priority.ACTION,
                )
            ],
        )
        said = f"{counted(count, 'known difference has', 'known differences have')} changed"
        if count and self.is_allowed:
            findings.remarks.append(said)
        elif count:
            findings.alerts.append(said)
            findings.notices.append("--allow-changed passes cases that were wrong already.")
        return findings


@dataclass(frozen=True)
class Mended:
    baseline: Baseline

    def measure(self, scored: Compared) -> dict[str, Any]:
        return self.baseline.seen(scored)

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return {name: earlier[name] | later[name] for name in earlier}

    def report(self, state: dict[str, Any]) -> Findings:
        mended = np.flatnonzero(state["matched"] & ~state["differed"])
        rows = [self.baseline.entries[place] for place in mended[:MOST_EXAMPLES]]
        columns = tuple(dict.fromkeys(name for row in rows for name in row))
        not_run = int((~state["matched"] & ~state["differed"]).sum())
        said = f"{counted(len(mended), 'known difference is', 'known differences are')} mended"
        return Findings(
            remarks=[said] if len(mended) else [],
            figures=[
                Figure("mended_differences", "Mended", len(mended)),
                Figure("known_not_run", "Known but not run", not_run),
            ],
            sections=[
                Section(
                    "mended",
                    "Mended since the baseline",
                    columns,
                    rows,
                    len(mended),
                    "a new baseline's diff shows them all",
                )
            ],
        )


@dataclass(frozen=True)
class NewBaseline:
    job: Job[Any]

    def measure(self, scored: Compared) -> set[str]:
        return differences(scored, self.job)

    def merge(self, earlier: set[str], later: set[str]) -> set[str]:
        earlier |= later
        return earlier

    def report(self, state: set[str]) -> Findings:
        return Findings(documents={"save-baseline": lambda: baseline_text(self.job, state)})
