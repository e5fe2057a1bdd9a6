"""The plan of a `verify` run, which the engine carries out like any other.

Each batch of cases is scored by our rules, answered by the other program, and compared. Aggregates
then count the verdicts and make the diagnosis. The output has the columns that `Compared` adds,
and with a baseline also `known` and `changed`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.columns.matching import ColumnSpec
from pipeline.engine.job import Task
from pipeline.engine.plan import Plan
from pipeline.report.aggregate import Aggregate, Fold
from pipeline.report.model import Figure, Findings, Summary, summarize
from pipeline.tables.batch import Scored
from pipeline.tables.reading.base import Load
from pipeline.verify.cases import Suite
from pipeline.verify.comparison import ANSWERED, Answers, Compared, Verdict
from pipeline.verify.diagnosis.evidence import Outcomes
from pipeline.verify.diagnosis.experiment import Experiment
from pipeline.verify.diagnosis.steps import Diagnoses
from pipeline.verify.programs.answerers import Answered, Answerer
from pipeline.verify.report import Fixed, NewBaseline, case_counts, changed_cases, verdict_counts
from pipeline.wording import clipped, visible


@dataclass(kw_only=True)
class Verify(Plan):
    # Its limits and its baseline hold for cases of the user's own too.
    suite: Suite
    answerer: Answerer
    allow_changed: bool = False
    saves_baseline: bool = False
    has_own_cases: bool = False
    # Phrases for what a pass says nothing about, besides the limits.
    untried: Sequence[str] = ()
    # How many invalid cases `valid_only` dropped from each batch. Threads append to it.
    _left_out: list[int] = field(default_factory=list)

    def why_unsplittable(self) -> str:
        return "A diagnosis needs all the answers together"

    def wanted(self) -> ColumnSpec:
        results = [*(result.name for result in self.job.adds), "error_code"]
        ours = tuple(f"{whose}_{name}" for whose in ("expected", "actual") for name in results)
        labels = tuple(own.name for own in self.job.reads if own.need in ("extra", "label"))
        return self.answerer.wanted(replace(super().wanted(), never_inputs=ours, labels=labels))

    def aggregates(self) -> list[Aggregate[Any]]:
        has_baseline, test_of = self.suite.baseline is not None, self.answerer.test_of
        experiment = None
        if self.answerer.can_be_asked:
            experiment = Experiment(self.suite, self._ask)
        aggregates: list[Aggregate[Any]] = [
            case_counts(self.job),
            verdict_counts(self.job, has_baseline, self.suite.limits.coverage),
            Diagnoses(self.suite.spec, test_of, has_baseline, self.suite.is_classic, experiment),
        ]
        if self.suite.baseline:
            aggregates += [changed_cases(self.job, self.allow_changed), Fixed(self.suite.baseline)]
        if self.saves_baseline:
            aggregates.append(
                NewBaseline(self.job, {} if self.has_own_cases else self.suite.options)
            )
        if self.by:
            aggregates.append(self.totals_by(self.by))
        return aggregates

    def tasks(self, loads: Iterable[Load]) -> Iterator[Task]:
        cases = (partial(self._case_batch, load) for load in loads)
        answered = self.answerer.answered(cases)
        # Refusals count only from a program that can answer, so batches wait for its first answer.
        waiting: list[tuple[Scored, Answers]] = []
        for ask in answered:
            scored, answers = ask()
            waiting.append((scored, answers))
            if Compared(self.job, scored, answers).has_answers:
                break
        else:
            waiting = self._never_answered(waiting)
        for scored, answers in waiting:
            yield partial(self._compare, scored, answers)
        for ask in answered:
            yield partial(self._compare_answered, ask)

    def _ask(self, cases: Mapping[str, pa.Array]) -> Outcomes:
        """Ask the program about more cases, for the diagnosis. They get no verdicts in the run."""
        # A copy, so that a failure here adds no alert or notice to the run.
        answerer = copy(self.answerer)
        answerer.alerts, answerer.notices = [], []
        answered = answerer.answered([partial(self.job.run_columns, cases, self.settings)])
        ask = next(answered)
        compared = Compared(self.job, *ask())
        return Outcomes.of(compared, np.arange(len(compared)), self.suite.spec)

    def _never_answered(
        self, batches: list[tuple[Scored, Answers]]
    ) -> list[tuple[Scored, Answers]]:
        """Add an alert, and return the batches with each invalid case marked as `missing`.

        A program that refuses everything would otherwise match on those. If no case is valid,
        refusing them all is right, and nothing changes.
        """
        with_valid_cases = [(scored, answers) for scored, answers in batches if scored.good.any()]
        if not with_valid_cases:
            return batches
        scored, answers = with_valid_cases[0]
        alert = "the program never answered"
        if answers.details is not None:
            first_valid = int(scored.good.argmax())
            if detail := answers.details[first_valid].as_py():
                alert += f" ({clipped(visible(detail), 200)})"
        self.answerer.alerts.append(alert)

        marked = []
        for scored, answers in batches:
            statuses = ANSWERED if answers.statuses is None else answers.statuses
            is_unproven = ~scored.good & (statuses == ANSWERED)
            statuses = np.where(is_unproven, Verdict.missing, statuses).astype(np.int8)
            marked.append((scored, replace(answers, statuses=statuses)))
        return marked

    def _case_batch(self, load: Load) -> Scored:
        """Score a batch by our rules, without the cases that the program is not to be asked."""
        scored = self._score(load)
        batch = scored.batch
        kept = self.suite.limits.allow(batch.columns, len(batch))
        self.suite.limits.refuse_if_unfilled(batch.columns)
        if self.suite.valid_only:
            self._left_out.append(int((~scored.good).sum()))
            kept &= scored.good
        if kept.all():
            return scored
        self.answerer.leave_out(scored, ~kept)
        return self.job.run(batch.take(np.flatnonzero(kept)), self.settings)

    def _compare_answered(self, ask: Answered) -> Scored:
        return self._compare(*ask())

    def _compare(self, scored: Scored, answers: Answers) -> Scored:
        compared = Compared(self.job, scored, answers)
        if self.suite.baseline:
            self.suite.baseline.compare(compared)
            compared.mismatched = compared.is_new | (compared.is_changed & (not self.allow_changed))
        return compared

    def findings(self, fold: Fold) -> list[Findings]:
        counts, *others = super().findings(fold)
        answerer = self.answerer
        verdicts, diagnosis, *_ = others
        if diagnosis.all_clear:
            # A classic baseline has none of the suite's cases, but it shows the same faults.
            verdicts.remarks, verdicts.alerts, verdicts.sections = verdicts.alerts, [], []
        findings = Findings(alerts=answerer.alerts)
        if answerer.alerts or any(found.alerts for found in others):
            findings.notices += [
                *self.suite.limits.notices(),
                *filter(None, [answerer.first_failure]),
            ]
        else:
            findings.notices += self.suite.limits.notices(self.untried)
        findings.notices += answerer.notices
        if any(self._left_out):
            findings.figures.append(Figure("left_out", "Left out as invalid", sum(self._left_out)))
        # What is wrong with the program as a whole opens the headline.
        return [counts, findings, *others]

    def summary(self, findings: Sequence[Findings], notices: Sequence[str]) -> Summary:
        shown = (
            "compared",
            "differences",
            "new_differences",
            "changed_differences",
            "mended_differences",
            "explained",
            "unexplained",
        )
        return summarize(
            self.job.name, f"Another program's {self.job.title}", findings, notices, shown
        )
