"""Asks the program about one case at a time: a Python function, or a new process for each case.

Each case can crash or time out alone, and the next is still asked. Only after many failures in a
row are the remaining cases given up.
"""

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

from pipeline.engine.job import Job, Settings, Task
from pipeline.errors import ScorepipeError
from pipeline.tables.batch import Scored
from pipeline.tables.locations import failures
from pipeline.threads import in_order
from pipeline.verify.comparison import ANSWERED, Answers, Verdict
from pipeline.verify.programs import child
from pipeline.verify.programs.answer_lines import split_printed, stray_notice
from pipeline.verify.programs.answerers import Answered, Answerer, records
from pipeline.verify.programs.examples import Example, python_test
from pipeline.verify.programs.processes import Ending, is_batch_file, split_command
from pipeline.wording import clipped

_SECONDS = 10
# How many failures in a row end the asking, by the kind of the last one.
_PATIENCE_BEFORE_ANY_ANSWER: dict[int, int] = {Verdict.timed_out: 4, Verdict.crashed: 100}
_PATIENCE_AFTER_AN_ANSWER: dict[int, int] = {Verdict.timed_out: 32, Verdict.crashed: 1000}

# One case's answer, its status (ANSWERED or a verdict), and any detail.
Reply = tuple[child.Answer, int, str | None]

# The most that a process may print for one case.
_MOST_BYTES = 1 << 16
_OBEYED_BY_CMD = re.compile(r'["%&<>^|\r\n]')
# The longest argument that Linux passes.
_LONGEST_ARGUMENT = (1 << 17) - 1


class PerCase(Answerer):
    can_be_asked = True

    def __init__(self, job: Job[Any], settings: Settings, timeout: float | None = None) -> None:
        super().__init__(job, settings)
        self.seconds = timeout or _SECONDS
        self._failures_in_a_row, self._ever_answered = 0, False
        # Once the program is given up, the reply for every case that is left.
        self._given_up: Reply | None = None
        # The results that the program gives.
        self._results: list[str] = []
        offered = [column.name for column in job.reads if column.is_offered]
        # What `child.Caller` needs to know of the job.
        self.signature = (list(job.rule_columns), offered)

    @abstractmethod
    def replies(self, scored: Scored) -> Iterator[Reply]:
        """Yield a reply for each case, in order. The caller may stop early."""

    def answered(self, cases: Iterable[Task]) -> Iterator[Answered]:
        for task in cases:
            scored = task()
            replies = self._replies_until_given_up(scored)
            answers = Answers(
                self._as_columns([answer for answer, _, _ in replies]),
                np.array([status for _, status, _ in replies], np.int8),
                pa.array([detail for _, _, detail in replies], pa.string()),
                not_run=np.array([reply is self._given_up for reply in replies], bool),
            )
            yield partial(_ready, scored, answers)

    def _replies_until_given_up(self, scored: Scored) -> list[Reply]:
        """A reply for every case of the batch, including any that were not run."""
        replies = []
        if not self._given_up:
            for reply in self.replies(scored):
                replies.append(reply)
                _, status, _ = reply
                self._count_failures(status)
                if self._given_up:
                    break
        if self._given_up:
            replies += [self._given_up] * (len(scored) - len(replies))
        return replies

    def _as_columns(self, answers: Sequence[child.Answer]) -> dict[str, pa.Array]:
        """Turn the answers into a text column for each result.

        The first batch settles which results there are, since the output has one schema.
        """
        main = self.job.main
        known = [result.name for result in self.job.adds]
        rows = []
        for answer in answers:
            if isinstance(answer, dict) and answer.keys() & known:
                rows.append(answer)
            else:
                rows.append({main: clipped(str(answer or ""), 200)})
        if not self._results:
            given = [name for name in known if any(row.get(name) for row in rows)]
            self._results = given or [main]
        return {
            name: pa.array([row.get(name, "") for row in rows], pa.string())
            for name in self._results
        }

    def _count_failures(self, status: int) -> None:
        """Count the failures in a row, and give the program up if there are too many."""
        if status == ANSWERED:
            self._ever_answered = True
        patience = _PATIENCE_AFTER_AN_ANSWER if self._ever_answered else _PATIENCE_BEFORE_ANY_ANSWER
        if status not in patience:
            self._failures_in_a_row = 0
            return
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= patience[status]:
            why = f"the program failed {self._failures_in_a_row} times in a row"
            self._given_up = ("", status, f"not run: {why}")
            self.alerts.append(f"{why}, so the other cases were not run")

    def failure(self, ending: Ending) -> Reply:
        """The reply for a case on which the program crashed or hung."""
        self.note_failure(ending)
        # Exiting with 0 before it has answered is a crash too.
        status = Verdict.crashed if ending.case_status == ANSWERED else ending.case_status
        return "", status, ending.detail


def _ready(scored: Scored, answers: Answers) -> tuple[Scored, Answers]:
    return scored, answers


class FromPython(PerCase):
    """The program is a Python function with this `name`."""

    name: str
    convention: child.Convention

    def columns_taken(self) -> Sequence[str]:
        return self.convention.columns

    def unfilled_parameters(self) -> Sequence[str]:
        return self.convention.unfilled

    def test_of(self, example: Example) -> str:
        (decimals,) = (own.decimals for own in self.job.adds if own.name == example.result)
        return python_test(example, self.arguments(example), self.name, self.convention, decimals)


class FromCall(FromPython):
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
        self.name = target.rpartition(":")[2]
        self.convention = child.Convention([], {name: name for name in job.rule_columns}, [])
        self._has_started = False

    def columns_taken(self) -> Sequence[str]:
        """Start the child with no cases, if need be, to learn which columns the function takes."""
        if not self._has_started:
            self._call_on([])
        return self.convention.columns

    def replies(self, scored: Scored) -> Iterator[Reply]:
        lines = [json.dumps(case) + "\n" for case in self.values(scored)]
        while lines:
            replies, ending = self._call_on(lines)
            if len(replies) < len(lines):
                # The child died on the next case. A new one takes those after it.
                replies.append(self.failure(ending))
            yield from replies
            lines = lines[len(replies) :]

    def _call_on(self, lines: list[str]) -> tuple[list[Reply], Ending]:
        """Run `child.py` once on these cases. It gives fewer replies if it crashes or hangs."""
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
            finished_lines = answers.read_text().split("\n")[:-1]
        self._has_started = True
        replies: list[Reply] = []
        for line in map(json.loads, finished_lines):
            if isinstance(line, str):
                names = ", ".join(self.job.rule_columns)
                advice = " Name each parameter after its column." * ("argument" in line)
                raise ScorepipeError(f"Cannot call {self._target} with {names}: {line}.{advice}")
            if isinstance(line, dict):
                # A new child has seen no answer yet, and must not undo what the last one saw.
                returns = [*self.convention.returns, *line.pop("returns")]
                self.convention = child.Convention(**line, returns=sorted(set(returns)))
            else:
                value, detail = line
                replies.append((value, ANSWERED, detail))
        return replies, ending


class FromFunction(FromPython):
    """The function runs in this process."""

    def __init__(self, job: Job[Any], settings: Settings, function: Callable[..., Any]) -> None:
        super().__init__(job, settings)
        self._caller = child.Caller(function, *self.signature)
        name = getattr(function, "__name__", "")
        self.name = name if name.isidentifier() else "function"
        self.convention = self._caller.convention

    def replies(self, scored: Scored) -> Iterator[Reply]:
        for case in self.values(scored):
            value, detail = self._caller.answer(case)
            yield value, ANSWERED, detail


class FromProcessEach(PerCase):
    """A command runs once for each case, with cells in place of placeholders such as `{word}`."""

    def __init__(
        self, job: Job[Any], settings: Settings, command: str, timeout: float | None
    ) -> None:
        super().__init__(job, settings, timeout)
        self._command = split_command(command)
        # What the program printed beside its answers, in the present batch. Threads add to it.
        self._stray_lines: list[str] = []
        self._placeholder = re.compile(rf"\{{({'|'.join(job.rule_columns)})\}}")
        placeholders_at = [
            place for place, word in enumerate(self._command) if self._placeholder.search(word)
        ]
        if not placeholders_at:
            names = " ".join(f"{{{name}}}" for name in job.rule_columns)
            raise ScorepipeError(f"--run-each: the command names no column. It can use {names}.")
        if _is_run_as_code(self._command, placeholders_at[0]):
            raise ScorepipeError(
                "--run-each: a case's text would be run as a command. "
                "Pass it as an argument, as in: sh -c 'score \"$1\"' sh {word}"
            )

    def columns_taken(self) -> Sequence[str]:
        return self._placeholder.findall(" ".join(self._command))

    def replies(self, scored: Scored) -> Iterator[Reply]:
        cases = records(self.texts(scored))
        self._stray_lines = []
        yield from in_order(partial(self._ask, case) for case in cases)
        if self._stray_lines and not self.notices:
            self.notices.append(stray_notice(sorted(self._stray_lines)))

    def _ask(self, case: dict[str, str]) -> Reply:
        command = [
            self._placeholder.sub(lambda found: case.get(found[1], ""), word)
            for word in self._command
        ]
        if not all(map(_can_be_an_argument, command)):
            why = "not run: an argument cannot be this long, or hold a zero byte"
            return "", Verdict.missing, why
        cells = (case.get(name, "") for name in self.columns_taken())
        if is_batch_file(command[0]) and any(map(_OBEYED_BY_CMD.search, cells)):
            why = 'not run: a batch file would obey " % & < > ^ | or a line break in an argument'
            return "", Verdict.missing, why
        printed = io.BytesIO()
        ending = self.launcher.run(
            command, seconds=self.seconds, stdout=printed, most_bytes=_MOST_BYTES
        )
        if ending.flooded or ending.status is None or ending.status < 0:
            return self.failure(ending)
        if ending.status > 0:
            # This is how a command refuses a case.
            return "", ANSWERED, ending.complaint or ending.description
        text, stray_lines = split_printed(printed.getvalue().decode(errors="replace"))
        self._stray_lines += stray_lines
        return _printed_answer(text), ANSWERED, None


def _is_run_as_code(command: list[str], place: int) -> bool:
    """Whether the word at `place` is the program's name, or the script after `sh -c`."""
    if place == 0:
        return True
    is_shell = re.fullmatch(r"(ba|da|z|k|fi)?sh", os.path.basename(command[0]))
    return bool(is_shell and re.fullmatch(r"-[a-z]*c", command[place - 1]))


def _can_be_an_argument(word: str) -> bool:
    return "\0" not in word and len(word.encode(errors="replace")) <= _LONGEST_ARGUMENT


def _printed_answer(text: str) -> child.Answer:
    """One value, or a JSON object of results."""
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            return {name: child.as_text(value) for name, value in json.loads(text).items()}
    return clipped(text, 200)
