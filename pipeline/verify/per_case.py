"""Answers that are asked for one case at a time: from a Python function, or a process for each."""

import io
import json
import os
import re
import sys
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.numbers import read_numbers
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import Job, Settings, Task
from pipeline.errors import ScorepipeError
from pipeline.tables.locations import failures
from pipeline.threads import in_order
from pipeline.verify import child
from pipeline.verify.answerers import Answered, Answerer
from pipeline.verify.comparison import ANSWERED, Answers, Verdict
from pipeline.verify.processes import Ending, split_command
from pipeline.wording import clipped

_SECONDS = 10
# How many failures in a row end the asking, before any answer and after one.
_PATIENCE = {Verdict.timed_out: (4, 32), Verdict.crashed: (100, 1000)}

# The answer, the case's fate, and any detail.
Reply = tuple[child.Answer, int, str | None]

_MOST_BYTES = 1 << 16
# The longest argument that Linux passes.
_LONGEST_ARGUMENT = (1 << 17) - 1


class PerCase(Answerer):
    can_be_asked = True

    def __init__(self, job: Job[Any], settings: Settings, timeout: float | None = None) -> None:
        super().__init__(job, settings)
        self.seconds = timeout or _SECONDS
        self._failures_in_a_row, self._ever_answered = 0, False
        self._given_up: Reply | None = None
        self._results: list[str] = []
        self.signature = (list(job.rule_columns), [own.name for own in job.reads if own.is_offered])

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
        return "", ending.case_status or Verdict.crashed, ending.detail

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
                    self.settings.for_batch(scored.batch).number_format,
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


class FromCall(PerCase):
    """The function runs in another process, which starts again after a crash or a hang."""

    def __init__(
        self, job: Job[Any], settings: Settings, target: str, timeout: float | None
    ) -> None:
        super().__init__(job, settings, timeout)
        if not re.fullmatch(r".+:[\w.]+", target):
            raise ScorepipeError(
                f'--call "{target}" must be module:function, or path/to/file.py:function.'
            )
        self._target = target
        self._columns: Sequence[str] = job.rule_columns

    def columns_taken(self) -> Sequence[str]:
        self._call_on([])
        return self._columns

    def replies(self, scored: Scored) -> Iterator[Reply]:
        lines = [json.dumps(case) + "\n" for case in self.values(scored)]
        while lines:
            replies, ending = self._call_on(lines)
            if len(replies) < len(lines):
                replies.append(self.failure(ending))
            yield from replies
            lines = lines[len(replies) :]

    def _call_on(self, lines: list[str]) -> tuple[list[Reply], Ending]:
        with (
            failures("write", "a temporary file"),
            tempfile.TemporaryDirectory(prefix="scorepipe-") as folder,
        ):
            cases = Path(folder, "cases")
            answers = Path(folder, "answers")
            cases.write_text(json.dumps(self.signature) + "\n" + "".join(lines))
            answers.touch()
            with cases.open("rb") as stdin:
                command = [sys.executable, "-P", child.__file__, self._target, str(answers)]
                ending = self.launcher.run(
                    command,
                    seconds=self.seconds,
                    stdin=stdin,
                    written=lambda: answers.stat().st_size,
                    timed_from_last_write=True,
                )
            said = [json.loads(line) for line in answers.read_text().split("\n")[:-1]]
        if said and isinstance(said[0], str):
            raise ScorepipeError(
                f"Cannot call {self._target} with {', '.join(self.job.rule_columns)}: {said[0]}."
            )
        self._columns = said[0] if said else self._columns
        return [(value, ANSWERED, detail) for value, detail in said[1:]], ending


class FromFunction(PerCase):
    """The function runs in this process."""

    def __init__(self, job: Job[Any], settings: Settings, function: Callable[..., Any]) -> None:
        super().__init__(job, settings)
        self._caller = child.Caller(function, *self.signature)

    def columns_taken(self) -> Sequence[str]:
        return self._caller.columns

    def replies(self, scored: Scored) -> Iterator[Reply]:
        for case in self.values(scored):
            value, detail = self._caller.answer(case)
            yield value, ANSWERED, detail


class FromProcessEach(PerCase):
    def __init__(
        self, job: Job[Any], settings: Settings, command: str, timeout: float | None
    ) -> None:
        super().__init__(job, settings, timeout)
        self._command = split_command(command)
        self._placeholder = re.compile(rf"\{{({'|'.join(job.rule_columns)})\}}")
        holders = [
            place for place, word in enumerate(self._command) if self._placeholder.search(word)
        ]
        if not holders:
            names = " ".join(f"{{{name}}}" for name in job.rule_columns)
            raise ScorepipeError(f"--run-each: the command names no column. It can use {names}.")
        is_shell = re.fullmatch(r"(ba|da|z|k|fi)?sh", os.path.basename(self._command[0]))
        if holders[0] == 0 or (
            is_shell and re.fullmatch(r"-[a-z]*c", self._command[holders[0] - 1])
        ):
            raise ScorepipeError(
                "--run-each: a case's text would be run as a command. "
                "Pass it as an argument, as in: sh -c 'score \"$1\"' sh {word}"
            )

    def columns_taken(self) -> Sequence[str]:
        return self._placeholder.findall(" ".join(self._command))

    def replies(self, scored: Scored) -> Iterator[Reply]:
        columns = self.texts(scored)
        cases = (
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        )
        return in_order(partial(self._ask, case) for case in cases)

    def _ask(self, case: dict[str, str]) -> Reply:
        command = [
            self._placeholder.sub(lambda found: case.get(found[1], ""), word)
            for word in self._command
        ]
        if any(
            "\0" in word or len(word.encode(errors="replace")) > _LONGEST_ARGUMENT
            for word in command
        ):
            return (
                "",
                Verdict.missing,
                "not run: an argument cannot be this long, or hold a zero byte",
            )
        printed = io.BytesIO()
        ending = self.launcher.run(
            command, seconds=self.seconds, stdout=printed, most_bytes=_MOST_BYTES
        )
        if ending.flooded or ending.status is None or ending.status < 0:
            return self.failure(ending)
        if ending.status:
            return (
                "",
                ANSWERED,
                ending.complaint or ending.description,
            )
        return _printed_answer(printed.getvalue().decode(errors="replace").strip()), ANSWERED, None


def _printed_answer(text: str) -> child.Answer:
    """One value, or a JSON object of results."""
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            return {name: child.as_text(value) for name, value in json.loads(text).items()}
    return clipped(text, 200)
