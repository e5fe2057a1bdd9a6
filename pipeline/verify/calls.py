"""Answers from a Python function, in another process or in this one."""

import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline.batch import Scored
from pipeline.engine.job import Job, Options
from pipeline.errors import ScorepipeError
from pipeline.tables.locations import failures
from pipeline.verify import child
from pipeline.verify.comparison import ANSWERED
from pipeline.verify.per_case import PerCase, Reply
from pipeline.verify.processes import Ending


class FromCall(PerCase):
    """The function runs in another process, which starts again after a crash or a hang."""

    def __init__(self, job: Job[Any], options: Options, target: str, timeout: float | None) -> None:
        super().__init__(job, options, timeout)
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
            cases.write_text(json.dumps(self.job.rule_columns) + "\n" + "".join(lines))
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

    def __init__(self, job: Job[Any], options: Options, function: Callable[..., Any]) -> None:
        super().__init__(job, options)
        self._caller = child.Caller(function, list(job.rule_columns))

    def columns_taken(self) -> Sequence[str]:
        return self._caller.columns

    def replies(self, scored: Scored) -> Iterator[Reply]:
        for case in self.values(scored):
            value, detail = self._caller.answer(case)
            yield value, ANSWERED, detail
