"""Answers from one process for each case."""

import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from pipeline.batch import Scored
from pipeline.engine.job import Job, Options
from pipeline.errors import ScorepipeError
from pipeline.threads import in_order
from pipeline.verify import child
from pipeline.verify.comparison import ANSWERED, Verdict
from pipeline.verify.per_case import PerCase, Reply
from pipeline.verify.processes import split_command
from pipeline.wording import clipped

_MOST_BYTES = 1 << 16
# The longest argument that Linux passes.
_LONGEST_ARGUMENT = (1 << 17) - 1


class FromProcessEach(PerCase):
    def __init__(
        self, job: Job[Any], options: Options, command: str, timeout: float | None
    ) -> None:
        super().__init__(job, options, timeout)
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
            self._placeholder.sub(lambda found: case[found[1]], word) for word in self._command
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
                clipped(ending.error_output.rpartition("\n")[2], 200) or ending.description,
            )
        return _printed_answer(printed.getvalue().decode(errors="replace").strip()), ANSWERED, None


def _printed_answer(text: str) -> child.Answer:
    """One value, or a JSON object of results."""
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            return {name: child.as_text(value) for name, value in json.loads(text).items()}
    return clipped(text, 200)
