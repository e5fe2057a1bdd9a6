"""A plan says what a run reads, how batches become scored ones, and what its summary counts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

from pipeline.batch import Scored
from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.names import Wanted, name_key
from pipeline.games.job import Job, Options
from pipeline.run.engine import View, Work
from pipeline.summary.counts import RowCounts
from pipeline.summary.groups import GroupTotals
from pipeline.summary.model import Findings, Summary, summarize
from pipeline.summary.tally import Tally
from pipeline.tables.reading.base import Load

BY = "--by"


def _results(scored: Scored) -> object:
    return scored.table()


def _refused(scored: Scored) -> object:
    return scored.located(scored.checks.refused)


def _mismatched(scored: Scored) -> object:
    return scored.located(scored.good & False if scored.mismatched is None else scored.mismatched)


@dataclass
class Plan:
    """Scores each row on its own. Plans whose rows depend on each other override `works`."""

    job: Job
    options: Options = field(default_factory=Options)
    # From --column.
    headers: Mapping[str, str] = field(default_factory=dict)
    by: str | None = None
    # Optional columns that this run cannot do without, and the option that needs each.
    needs: Mapping[str, str] = field(default_factory=dict)
    # Tallies that follow the job's first one.
    extra_tallies: Sequence[Tally] = ()
    extra_views: Mapping[str, View] = field(default_factory=dict)

    # Why the rows cannot be scored in separate parts, if they cannot.
    unsplittable: ClassVar[str | None] = None

    def wanted(self) -> Wanted:
        wanted = self.job.wanted(self.options, self.headers)
        hints = {name: f'{option} needs it; --column "{name}=HEADER" names it.' for name, option in self.needs.items()}
        wanted = replace(wanted, required=(*wanted.required, *self.needs), hints={**wanted.hints, **hints})
        if self.by and self._by_source() == BY:
            return wanted.requiring({BY: self.by}, "--by must name a column of the input, or a result.")
        return wanted

    def _by_source(self) -> str:
        results = [result.name for result in self.job.adds if not result.needs]
        return next((name for name in (*results, *ERROR_COLUMNS) if name == self.by), BY)

    def tallies(self) -> list[Tally]:
        own = self.job.tallies(self.options)
        tallies = [RowCounts(self.job.noun, self.job.main), *own[:1], *self.extra_tallies, *own[1:]]
        if self.by:
            tallies.append(GroupTotals(self._by_source(), self.by, self.job.main))
        elif self.job.totals_by_player:
            tallies.append(GroupTotals("player", "player", self.job.main))
        return tallies

    def views(self) -> dict[str, View]:
        """The tables that can be written batch by batch, by the name of the option that asks for each."""
        return {
            "output": View(_results),
            "errors": View(_refused),
            "mismatches": View(_mismatched),
            **self.extra_views,
        }

    def works(self, loads: Iterable[Load], threads: int) -> Iterator[Work]:
        return (partial(self._score, load) for load in loads)

    def _score(self, load: Load) -> Scored:
        return self.job.run(load(), self.options)

    def findings(self) -> Sequence[Findings]:
        """What the plan itself learnt, once its works are done."""
        return ()

    def passed_over(self, headers: Sequence[str]) -> list[str]:
        advice = {name_key(name): text for name, text in self.job.passes_over.items()}
        return [
            f'The column "{name}" was not used; {advice[name_key(name)]}.'
            for name in headers
            if name_key(name) in advice
        ]

    def summary(self, findings: Sequence[Findings], notices: Sequence[str]) -> Summary:
        return summarize(self.job.name, self.job.title, findings, notices)
