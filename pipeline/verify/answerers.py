"""An answerer gets the other program's answers to batches of cases.

There is one subclass of `Answerer` for each way to name the program:

| Used by         | Class             | Module           |
| --------------- | ----------------- | ---------------- |
| `--actual`      | `FromColumns`     | this one         |
| `--results`     | `FromResults`     | `keyed.py`       |
| `--run`         | `FromOneProcess`  | `one_process.py` |
| `--run-each`    | `FromProcessEach` | `per_case.py`    |
| `--call`        | `FromCall`        | `per_case.py`    |
| `assert_scorer` | `FromFunction`    | `per_case.py`    |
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

# Gives one batch of cases with its answers. It is a function so that a worker thread can run it.
Answered = Callable[[], tuple[Scored, Answers]]


class Answerer(ABC):
    # Whether the program can be given more cases. False where the answers come from a file.
    can_be_asked = False

    def __init__(self, job: Job[Any], settings: Settings) -> None:
        self.job, self.settings = job, settings
        self.launcher = Launcher()
        # Failures of the program as a whole, which no baseline excuses.
        self.alerts: list[str] = []
        # Other things to tell the user, such as the program's error output.
        self.notices: list[str] = []

    def wanted(self, wanted: ColumnSpec) -> ColumnSpec:
        """The job's columns and any that this source needs."""
        return wanted

    @abstractmethod
    def answered(self, cases: Iterable[Task]) -> Iterator[Answered]:
        """Each batch of cases with its answers, in order."""

    def leave_out(self, scored: Scored, rows: Mask) -> None:  # noqa: B027
        """Take note of the rows of a batch that the program will not be asked about."""

    def columns_taken(self) -> Sequence[str]:
        """The rule columns that the program reads, as far as can be told."""
        return self.job.rule_columns

    def note_failure(self, ending: Ending) -> None:
        """Add a notice of how the program ended, unless there is a notice already."""
        if self.notices:
            return
        notice = f"The program {ending.description}."
        if ending.error_output:
            notice += f" Its error output ends:\n{ending.error_output}"
        self.notices.append(notice)

    def case_columns(self, scored: Scored) -> dict[str, pa.Array]:
        """The columns to send to the program: those that the rules read.

        One that the input lacks is filled with its default. An offered column (an extra that a
        program may ask for, such as a board's `moves`) is left out instead.
        """
        stand_ins = self.settings.stand_ins()
        columns = {}
        for name in self.job.rule_columns:
            if name in scored.batch.columns:
                columns[name] = scored.batch.columns[name]
            elif not self.job.column(name).is_offered:
                default = stand_ins.get(name, self.job.column(name).default)
                columns[name] = pa.repeat(str(default), len(scored))
        return columns

    def number_format(self, semicolon_file: bool) -> NumberFormat:
        """How the other program writes numbers."""
        # Programs write a decimal point, unless their locale shows in the separator too.
        usual_decimal = None if semicolon_file else "."
        return NumberFormat(self.settings.number_format.decimal or usual_decimal, semicolon_file)


class FromColumns(Answerer):
    """The answers are columns of the file of cases. `headers` gives each result's column."""

    def __init__(self, job: Job[Any], settings: Settings, headers: Mapping[str, str]) -> None:
        super().__init__(job, settings)
        results = [result.name for result in job.adds]
        if unknown := [name for name in headers if name not in results]:
            raise ScorepipeError(
                f"--actual: {job.name} has no result {listed(unknown)}. "
                f"Its results are {listed(results)}."
            )
        # The prefix keeps these apart from the job's own columns in a batch.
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
        return (partial(self._with_answers, task) for task in cases)

    def _with_answers(self, task: Task) -> tuple[Scored, Answers]:
        scored = task()
        columns = {
            name.removeprefix("--actual "): scored.batch.columns[name] for name in self._headers
        }
        return scored, Answers(
            columns, number_format=self.number_format(scored.batch.semicolon_file)
        )
