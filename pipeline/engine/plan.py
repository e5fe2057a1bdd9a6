"""A plan is a job with the options of one run.

It says which columns to read (`wanted`), how batches are scored (`tasks`), which tables are written
batch by batch (`extra_outputs`), and what the summary counts (`aggregates`). It opens no file
itself, so the command and the Python API share it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.keys import with_integer_keys
from pipeline.columns.matching import BY, ColumnSpec, FoundColumns
from pipeline.engine.grouped import GroupedJob, Passes, grouped_tasks
from pipeline.engine.job import ExtraOutput, Job, Settings, Task
from pipeline.engine.spill import spill_notices
from pipeline.report.aggregate import Aggregate, Fold
from pipeline.report.by_key import ByKey, group_totals
from pipeline.report.counts import RowsOfTotals, row_counts
from pipeline.report.model import Findings, Key, Row, Summary, summarize
from pipeline.tables.batch import Scored
from pipeline.tables.reading.base import Load

# Gives the input's batches, with only these of the run's columns.
Reader = Callable[[Collection[str]], Iterator[Load]]
# The keys that stay integers in every output, where the input has them so.
_KEYS = ("player", "opponent", "round")
# An integer as it is printed: no plus sign, and no leading zero.
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")


def _refused(scored: Scored) -> pa.Table:
    """The rows for --errors: the output's columns, then `file` and `line`."""
    return scored.located(scored.checks.refused)


def _mismatched(scored: Scored) -> pa.Table:
    """The rows for --mismatches: the output's columns, then `file` and `line`."""
    if scored.mismatched is None:
        return scored.located(np.zeros(len(scored), bool))
    return scored.located(scored.mismatched)


@dataclass
class Plan:
    """A job with the settings and the options of one run."""

    job: Job[Any]
    settings: Settings = field(default_factory=Settings)
    # From --column.
    headers: Mapping[str, str] = field(default_factory=dict)
    # From --by: the input column or result by which totals are grouped.
    by: str | None = None
    # Optional columns that this run cannot do without, and the option that needs each.
    needs: Mapping[str, str] = field(default_factory=dict)
    # False if no output repeats the input's own columns, which then need not be kept.
    copies_input: bool = True

    # Keys are compared as text. These came as integers, and get that type back in the outputs.
    integer_keys: dict[str, pa.DataType] = field(default_factory=dict, init=False)

    def loads(self, found: FoundColumns, read: Reader) -> Iterator[Load]:
        """Learn which columns the input has, and start to read it."""
        kinds = found.integers
        self.integer_keys = {name: kinds[name] for name in _KEYS if name in kinds}
        if self.by and BY in kinds:
            self.integer_keys[self.by] = kinds[BY]
        return read(found.headers)

    def why_unsplittable(self) -> str | None:
        """Why the rows cannot be scored in separate parts, if they cannot."""
        return self.job.unsplittable

    def wanted(self) -> ColumnSpec:
        """The columns to read: the job's own, and those that this run's options need."""
        wanted = self.job.wanted(self.settings, self.headers)
        also_required = {
            name: f'{option} needs "{name}".'
            for name, option in self.needs.items()
            if name not in wanted.required
        }
        wanted = replace(
            wanted,
            required=(*wanted.required, *also_required),
            hints={**wanted.hints, **also_required},
        )
        if self.by and self._by_source() == BY:
            return wanted.requiring(
                {BY: self.by}, "--by must name a column of the input, or a result."
            )
        return wanted

    def _by_source(self) -> str:
        """The column that --by groups by: a result, or else the input column that is read as BY."""
        results = [result.name for result in self.job.adds if not result.needs]
        if self.by and self.by in (*results, *ERROR_COLUMNS):
            return self.by
        return BY

    def aggregates(self) -> list[Aggregate[Any]]:
        """What the summary counts, in the order in which it is shown."""
        aggregates: list[Aggregate[Any]] = [
            row_counts(self.job.noun, self.job.main, self.job.skipped)
        ]
        aggregates += self.job.aggregates(self.settings)
        if self.job.summed_columns:
            aggregates.append(RowsOfTotals(self.job.summed_columns))
        if self.by:
            aggregates.append(self.totals_by(self.by))
        elif self.job.totals_by_player:
            aggregates.append(group_totals("player", "player", self.job.main))
        return aggregates

    def totals_by(self, by: str) -> ByKey:
        """The aggregate that --by asks for."""
        return group_totals(self._by_source(), by, self.job.main)

    def extra_outputs(self) -> dict[str, ExtraOutput]:
        """The tables that are written batch by batch, by the name of each one's option."""
        extra_outputs = {
            "output": ExtraOutput(methodcaller("table")),
            "errors": ExtraOutput(_refused),
            "mismatches": ExtraOutput(_mismatched),
        }
        for name, extra_output in self.job.extra_outputs(self.settings).items():
            extra_outputs[name] = replace(
                extra_output, table=partial(self._output_with_integers, extra_output)
            )
        return extra_outputs

    def _output_with_integers(self, extra_output: ExtraOutput, scored: Scored) -> pa.Table:
        return with_integer_keys(extra_output.table(scored), self.integer_keys)

    @property
    def passes(self) -> Passes | None:
        """The passes of a job whose groups span batches; None if each batch is scored alone."""
        if isinstance(self.job, GroupedJob) and self.job.key:
            return Passes(self.job, self.job.key, self.settings, self.copies_input)
        return None

    def tasks(self, loads: Iterable[Load]) -> Iterator[Task]:
        """Turn each load into a task: a call that returns the batch scored."""
        if self.passes:
            return grouped_tasks(self.passes, loads)
        return (partial(self._score, load) for load in loads)

    def _score(self, load: Load) -> Scored:
        return self.job.run(load(), self.settings)

    def findings(self, fold: Fold) -> list[Findings]:
        """Report the fold's aggregates once the tasks are done, with integer keys restored."""
        return list(map(self._findings_with_integers, fold.report()))

    def commit(self) -> None:
        """Do what cannot be undone, once the outputs are in place. A failure takes them back."""

    def _findings_with_integers(self, found: Findings) -> Findings:
        if not self.integer_keys:
            return found
        found.tables = {
            name: partial(self._table_with_integers, make_table)
            for name, make_table in found.tables.items()
        }
        found.sections = [
            replace(section, rows=list(map(self._row_with_integers, section.rows)))
            for section in found.sections
        ]
        if then := found.then:
            found.then = lambda: self._findings_with_integers(then())
        return found

    def _table_with_integers(self, make_table: Callable[[], pa.Table]) -> pa.Table:
        return with_integer_keys(make_table(), self.integer_keys)

    def _row_with_integers(self, row: Row) -> Row:
        restored = dict(row)
        for name in self.integer_keys:
            key = row.get(name)
            if isinstance(key, str) and _PLAIN_INTEGER.fullmatch(key):
                restored[name] = Key(key)
        return restored

    def summary(self, findings: Sequence[Findings], notices: Sequence[str]) -> Summary:
        """Put the findings and notices together under the job's title."""
        notices = [*notices, *spill_notices()]
        return summarize(self.job.name, self.job.title, findings, notices, self.job.key_figures)
