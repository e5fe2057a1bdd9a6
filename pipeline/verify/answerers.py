"""Where the other program's answers come from.

This is the simplest source: a column of the same file.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import Mask
from pipeline.columns.names import ColumnSpec
from pipeline.columns.numbers import NumberFormat
from pipeline.engine.job import Job, Settings, Task
from pipeline.errors import ScorepipeError
from pipeline.verify.comparison import Answers
from pipeline.verify.processes import Ending, Launcher
from pipeline.wording import listed

Answered = Callable[[], tuple[Scored, Answers]]


class Answerer(ABC):
    # False for answers that are stored.
    can_be_asked = False

    def __init__(self, job: Job[Any], settings: Settings) -> None:
        self.job, self.settings = job, settings
        self.launcher = Launcher()
        # Failures of the program as a whole, which no baseline excuses, and what it said.
        self.alerts: list[str] = []
        self.notices: list[str] = []

    def wanted(self, wanted: ColumnSpec) -> ColumnSpec:
        """The job's columns and any that this source needs."""
        return wanted

    @abstractmethod
    def answered(self, cases: Iterable[Task]) -> Iterator[Answered]:
        """Each batch of cases with its answers, in order."""

    def leave_out(self, scored: Scored, rows: Mask) -> None:  # noqa: B027
        """Told of the rows of a batch that will not be asked about."""

    def columns_taken(self) -> Sequence[str]:
        """The rule columns that the program reads, as far as can be told."""
        return self.job.rule_columns

    def note(self, ending: Ending) -> None:
        """Show what the program last said, the first time that it fails."""
        if not self.notices:
            if ending.error_output:
                said = f" Its error output ends:\n{ending.error_output}"
            else:
                said = ""
            self.notices.append(f"The program {ending.description}.{said}")

    def case_columns(self, scored: Scored) -> dict[str, pa.Array]:
        """What the other program is told of each case: the columns that the rules read."""
        given = self.settings.stand_ins()
        defaults = {
            column.name: str(given.get(column.name, column.default)) for column in self.job.reads
        }
        columns = scored.batch.columns
        return {
            name: columns[name] if name in columns else pa.repeat(defaults[name], len(scored))
            for name in self.job.rule_columns
            if name in columns or not self.job.column(name).is_offered
        }

    def number_format(self, semicolon_file: bool) -> NumberFormat:
        """How the other program writes numbers."""
        # Programs write a decimal point, unless their locale shows in the separator too.
        return NumberFormat(
            self.settings.number_format.decimal or (None if semicolon_file else "."), semicolon_file
        )


class FromColumns(Answerer):
    def __init__(self, job: Job[Any], settings: Settings, headers: Mapping[str, str]) -> None:
        super().__init__(job, settings)
        results = [result.name for result in job.adds]
        if unknown := [name for name in headers if name not in results]:
            raise ScorepipeError(
                f"--actual: {job.name} has no result {listed(unknown)}. "
                f"Its results are {listed(results)}."
            )
        self._headers = {f"--actual {name}": header for name, header in headers.items()}

    def wanted(self, wanted: ColumnSpec) -> ColumnSpec:
        needed = [
            result.needs
            for result in self.job.adds
            if result.needs and f"--actual {result.name}" in self._headers
        ]
        hint = "--actual RESULT=HEADER must name the column that holds the answers."
        return replace(wanted, required=(*wanted.required, *needed)).requiring(self._headers, hint)

    def answered(self, cases: Iterable[Task]) -> Iterator[Answered]:
        return (partial(self._beside, task) for task in cases)

    def _beside(self, task: Task) -> tuple[Scored, Answers]:
        scored = task()
        columns = {
            name.removeprefix("--actual "): scored.batch.columns[name] for name in self._headers
        }
        return scored, Answers(
            columns, number_format=self.number_format(scored.batch.semicolon_file)
        )
