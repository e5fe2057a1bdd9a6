"""An answerer gets the other program's answers to batches of cases.

There is one subclass of `Answerer` for each way to name the program:

| Used by         | Class             | Module           |
| --------------- | ----------------- | ---------------- |
| `--actual`      | `FromColumns`     | this one         |
| `--results`     | `FromResults`     | `keyed.py`       |
| `--run`         | `FromOneProcess`  | `one_process.py` |
| `--run-format`  | `FromJsonLines`   | `one_process.py` |
| `--run-each`    | `FromProcessEach` | `per_case.py`    |
| `--call`        | `FromCall`        | `per_case.py`    |
| `assert_scorer` | `FromFunction`    | `per_case.py`    |
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from pipeline.columns.arrays import Mask
from pipeline.columns.matching import ColumnSpec
from pipeline.columns.numbers import NumberFormat, read_numbers
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import Job, Settings, Task
from pipeline.errors import ScorepipeError
from pipeline.tables.batch import Scored
from pipeline.verify.comparison import Answers
from pipeline.verify.programs.examples import Example, json_test
from pipeline.verify.programs.processes import Ending, Launcher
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
        # Other things to tell the user.
        self.notices: list[str] = []
        # How the program first failed, with its error output. A run that passes does not show it.
        self.first_failure = ""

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

    def unfilled_parameters(self) -> Sequence[str]:
        """The parameters of a function that get no column."""
        return ()

    def note_failure(self, ending: Ending) -> None:
        """Take note of how the program ended, unless it has failed before."""
        if self.first_failure:
            return
        self.first_failure = f"The program {ending.description}."
        if ending.error_output:
            self.first_failure += f" Its error output ends:\n{ending.error_output}"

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

    def texts(self, scored: Scored) -> dict[str, list[str]]:
        """The rule columns as plain text."""
        given = self.case_columns(scored)
        columns = (column for column in self.job.reads if column.name in given)
        return {
            column.name: text_or_empty(column.as_text(given[column.name])).to_pylist()
            for column in columns
        }

    def values(self, scored: Scored) -> list[dict[str, Any]]:
        """Each case as a dict: int where a whole-number column holds one, else text."""
        columns: dict[str, list[Any]] = self.texts(scored)
        given = self.case_columns(scored)
        number_format = self.settings.for_batch(scored.batch).number_format
        for column in self.job.reads:
            if column.kind == "whole number" and column.name in columns:
                numbers = read_numbers(given[column.name], number_format)
                texts = columns[column.name]
                cells = zip(numbers.values.tolist(), numbers.readable, texts, strict=True)
                columns[column.name] = [
                    value if readable else _unreadable(text, column.default)
                    for value, readable, text in cells
                ]
        return list(records(columns))

    def arguments(self, example: Example) -> dict[str, Any]:
        """What the program is given for this example."""
        columns = {name: pa.array([text], pa.string()) for name, text in example.case.items()}
        (values,) = self.values(self.job.run_columns(columns, self.settings))
        return {name: value for name, value in values.items() if name in self.columns_taken()}

    def test_of(self, example: Example) -> str:
        """The example as one line, to paste into the program's own tests."""
        return json_test(example, self.arguments(example), self.job.main)

    def number_format(self, semicolon_file: bool) -> NumberFormat:
        """How the other program writes numbers."""
        # Programs write a decimal point, unless their locale shows in the separator too.
        usual_decimal = None if semicolon_file else "."
        return NumberFormat(self.settings.number_format.decimal or usual_decimal, semicolon_file)


def records(columns: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    """Turn columns into one dict for each row."""
    for row in zip(*columns.values(), strict=True):
        yield dict(zip(columns, row, strict=True))


def _unreadable(text: str, default: int | str) -> int | str:
    """What a function gets for a cell that is no 64-bit integer: a big int, text or the default."""
    if re.fullmatch(r"-?[0-9]{19,99}", text):
        return int(text)
    return text or default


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
