"""The run that compares another program with the rules."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa

from pipeline.batch import Scored, take_rows
from pipeline.columns.arrays import to_arrow
from pipeline.columns.names import Wanted
from pipeline.engine.batches import Task
from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution, run_tasks
from pipeline.engine.plans import Plan
from pipeline.summary.counts import RowCounts
from pipeline.summary.model import Figure, Findings, Summary, summarize
from pipeline.summary.tally import Fold, Tally
from pipeline.tables.reading.base import Load
from pipeline.verify.answerers import Answered, Answerer
from pipeline.verify.baselines import Baseline
from pipeline.verify.cases import Suite
from pipeline.verify.comparison import Compared
from pipeline.verify.diagnosis.tally import Diagnoses
from pipeline.verify.subject import Subject
from pipeline.verify.tallies import CaseCounts, Mended, NewBaseline, Verdicts


@dataclass(kw_only=True)
class Verify(Plan):
    subject: Subject
    answerer: Answerer
    valid_only: bool = False
    baseline: Baseline | None = None
    saves_baseline: bool = False
    _left_out: list[int] = field(default_factory=list)

    def why_unsplittable(self) -> str:
        return "A diagnosis needs all the answers together"

    def wanted(self) -> Wanted:
        return self.answerer.wanted(super().wanted())

    def tallies(self) -> list[Tally]:
        tallies: list[Tally] = [
            CaseCounts(RowCounts("case", self.job.main)),
            Verdicts(self.job, bool(self.baseline)),
            Diagnoses(self.subject),
        ]
        if self.baseline:
            tallies.append(Mended(self.baseline))
        if self.saves_baseline:
            tallies.append(NewBaseline(self.job))
        if self.by:
            tallies.append(self.group_totals(self.by))
        return tallies

    def tasks(self, loads: Iterable[Load]) -> Iterator[Task]:
        cases = (partial(self._case_batch, load) for load in loads)
        return (partial(self._compare, answered) for answered in self.answerer.answered(cases))

    def _case_batch(self, load: Load) -> Scored:
        scored = self._score(load)
        if not self.valid_only or scored.good.all():
            return scored
        batch, rows = scored.batch, np.flatnonzero(scored.good)
        self._left_out.append(len(batch) - len(rows))
        self.answerer.leave_out(scored)
        columns = take_rows(pa.table(batch.columns), rows)
        valid = {
            name: to_arrow(column)
            for name, column in zip(columns.column_names, columns.columns, strict=True)
        }
        lines = np.asarray(batch.lines)[rows]
        return self.job.run(
            replace(
                batch, table=take_rows(batch.table, rows), columns=valid, lines=lines, faults=[]
            ),
            self.options,
        )

    def _compare(self, answered: Answered) -> Scored:
        compared = Compared(self.job, *answered())
        if self.baseline:
            known = self.baseline.known(compared)
            compared.mismatched = compared.differs & ~known
            compared.results["known"] = pa.array(known)
        return compared

    def findings(self, fold: Fold) -> list[Findings]:
        findings = Findings(alerts=self.answerer.alerts, notices=self.answerer.notices)
        if self._left_out:
            findings.figures.append(Figure("left_out", "Left out as invalid", sum(self._left_out)))
        return [*super().findings(fold), findings]

    def summary(self, findings: Sequence[Findings], notices: Sequence[str]) -> Summary:
        shown = (
            "compared",
            "differences",
            "new_differences",
            "mended_differences",
            "explained",
            "unexplained",
        )
        return summarize(
            self.job.name, f"Another program's {self.job.title}", findings, notices, shown
        )


def run_suite(
    plan: Verify, suite: Suite, targets: Targets, execution: Execution, notices: list[str]
) -> Summary:
    """Verify a program on cases that are made here."""
    loads = (partial(replace, batch) for batch in suite.batches())
    return run_tasks(plan, plan.tasks(loads), float, [], targets, execution, notices)
