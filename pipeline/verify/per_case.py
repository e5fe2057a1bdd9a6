"""Answers that are asked for one case at a time, until the program has failed too often."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.numbers import read_numbers
from pipeline.columns.text import text_or_empty
from pipeline.engine.batches import Task
from pipeline.engine.job import Job, Options
from pipeline.verify import child
from pipeline.verify.answerers import Answered, Answerer
from pipeline.verify.comparison import ANSWERED, Answers, Verdict
from pipeline.verify.processes import Ending
from pipeline.wording import clipped

_SECONDS = 10
# How many failures in a row end the asking, before any answer and after one.
_PATIENCE = {Verdict.timed_out: (4, 32), Verdict.crashed: (100, 1000)}

# The answer, the case's fate, and any detail.
Reply = tuple[child.Answer, int, str | None]


class PerCase(Answerer):
    def __init__(self, job: Job[Any], options: Options, timeout: float | None = None) -> None:
        super().__init__(job, options)
        self.seconds = timeout or _SECONDS
        self._failures_in_a_row, self._ever_answered = 0, False
        self._given_up: Reply | None = None
        self._results: list[str] = []

    @abstractmethod
    def replies(self, scored: Scored) -> Iterator[Reply]:
        """One for each case, in order. The caller may stop early."""

    def answered(self, cases: Iterable[Task]) -> Iterator[Answered]:
        for task in cases:
            scored, replies = task(), []
            if not self._given_up:
                for reply in self.replies(scored):
                    replies.append(reply)
                    if self._loses_patience(reply[1]):
                        break
            if self._given_up:
                replies += [self._given_up] * (len(scored) - len(replies))
            values, statuses, details = zip(*replies, strict=True) if replies else ((), (), ())
            answers = Answers(
                self._as_columns(values),
                np.array(statuses, np.int8),
                pa.array(details, pa.string()),
            )
            yield partial(_ready, scored, answers)

    def _as_columns(self, answers: Sequence[child.Answer]) -> dict[str, pa.Array]:
        """The results that the first batch gives are those of the whole run."""
        main, known = self.job.main, [result.name for result in self.job.adds]
        rows = [
            answer
            if isinstance(answer, dict) and answer.keys() & known
            else {main: clipped(str(answer or ""), 200)}
            for answer in answers
        ]
        given = {name for row in rows for name, value in row.items() if value}
        self._results = self._results or [name for name in known if name in given] or [main]
        return {
            name: pa.array([row.get(name, "") for row in rows], pa.string())
            for name in self._results
        }

    def _loses_patience(self, case_status: int) -> bool:
        self._ever_answered |= case_status == ANSWERED
        self._failures_in_a_row = self._failures_in_a_row + 1 if case_status in _PATIENCE else 0
        if (
            case_status in _PATIENCE
            and self._failures_in_a_row >= _PATIENCE[Verdict(case_status)][self._ever_answered]
        ):
            why = f"the program failed {self._failures_in_a_row} times in a row"
            self._given_up = ("", case_status, f"not run: {why}")
            self.alerts.append(f"{why}, so the other cases were not run")
        return bool(self._given_up)

    def failure(self, ending: Ending) -> Reply:
        """The reply for a case on which the program crashed or hung."""
        self.note(ending)
        return "", ending.case_status or Verdict.crashed, f"the program {ending.description}"

    def texts(self, scored: Scored) -> dict[str, list[str]]:
        """The rule columns as plain text."""
        given = self.case_columns(scored)
        columns = (column for column in self.job.reads if column.name in given)
        return {
            column.name: text_or_empty(column.as_text(given[column.name])).to_pylist()
            for column in columns
        }

    def values(self, scored: Scored) -> list[dict[str, Any]]:
        """Plain Python values: int where a whole-number column holds one, else text."""
        columns: dict[str, list[Any]] = self.texts(scored)
        for column in self.job.reads:
            if column.kind == "whole number" and column.name in columns:
                numbers = read_numbers(
                    self.case_columns(scored)[column.name],
                    self.options.for_batch(scored.batch).marks,
                )
                cells = zip(
                    numbers.values.tolist(), numbers.readable, columns[column.name], strict=True
                )
                columns[column.name] = [
                    value if readable else _unreadable(text, column.default)
                    for value, readable, text in cells
                ]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _ready(scored: Scored, answers: Answers) -> tuple[Scored, Answers]:
    return scored, answers


def _unreadable(text: str, default: int | str) -> int | str:
    if re.fullmatch(r"-?[0-9]{19,99}", text):
        return int(text)
    return text or default
