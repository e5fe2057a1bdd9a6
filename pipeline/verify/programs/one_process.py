"""Gets all the answers from one run of a program (`--run`).

The cases go to a temporary file, which is the program's standard input and its `{input}`. Its
answers come on standard output or in `{output}`. Both are CSV, or both are JSON Lines. `keyed.py`
joins the answers to the cases.
"""

import json
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipeline.columns.matching import ColumnSpec
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import Job, Settings
from pipeline.engine.spill import Spool
from pipeline.errors import ScorepipeError
from pipeline.tables.batch import Scored
from pipeline.tables.locations import Location, failures
from pipeline.tables.sources import Source
from pipeline.tables.writing.sinks import open_sink
from pipeline.tables.writing.staging import Outputs
from pipeline.verify.comparison import ANSWERED, Verdict
from pipeline.verify.programs import child
from pipeline.verify.programs.answer_lines import split_csv_lines, split_json_lines, stray_notice
from pipeline.verify.programs.examples import Example, json_case
from pipeline.verify.programs.keyed import AnswerTable, Keyed, key_text
from pipeline.verify.programs.processes import Ending, split_command
from pipeline.verify.spec import CASE_ID
from pipeline.wording import counted

# The default time limit, and the limit on the size of the output.
_SECONDS, _SECONDS_PER_CASE = 60, 0.001
_BYTES, _BYTES_PER_CASE = 1 << 20, 512


class FromOneProcess(Keyed):
    """Speaks CSV."""

    can_be_asked = True
    _format = "csv"

    def __init__(
        self, job: Job[Any], settings: Settings, command: str, timeout: float | None
    ) -> None:
        super().__init__(job, settings)
        self._command, self._timeout = split_command(command), timeout

    def wanted(self, wanted: ColumnSpec) -> ColumnSpec:
        return replace(wanted, optional=(*wanted.optional, CASE_ID))

    def arguments(self, example: Example) -> dict[str, Any]:
        return {CASE_ID: 1, **super().arguments(example)}

    def fetch(self, spool: Spool[Scored], keys: list[pa.Array]) -> AnswerTable:
        with (
            failures("write", "a temporary file"),
            tempfile.TemporaryDirectory(prefix="scorepipe-") as folder,
        ):
            cases = Path(folder, f"cases.{self._format}")
            answers = Path(folder, f"answers.{self._format}")
            self._write_cases(cases, spool, keys)
            ending = self._run(cases, answers, sum(map(len, keys)))
            if ending.case_status == ANSWERED:
                return self._read_after_success(answers, spool, keys, ending)
            return self._read_after_failure(answers, spool, keys, ending)

    def _read_after_success(
        self, path: Path, spool: Spool[Scored], keys: list[pa.Array], ending: Ending
    ) -> AnswerTable:
        """Read the output of a program that exited with 0. If it is unreadable, say why."""
        try:
            table = self._read_output(path, spool, keys)
        except ScorepipeError as error:
            self.note_failure(ending)
            # The hint about --key does not apply to --run.
            cause = str(error).partition(" --key")[0]
            self.notices.append(f"{cause} {self._how_to_answer()}")
            return self._no_answers()
        # The error output may say why the program refused some cases.
        if ending.error_output and any(map(_has_empty_cell, table.columns.values())):
            self.note_failure(ending)
        return table

    def _read_after_failure(
        self, path: Path, spool: Spool[Scored], keys: list[pa.Array], ending: Ending
    ) -> AnswerTable:
        """Keep what the program answered before it crashed or hung. The rest get that verdict."""
        self.note_failure(ending)
        self.alerts.append(f"the program {ending.description}")
        table = self._no_answers()
        if not ending.flooded:
            with suppress(ScorepipeError):
                _trim_unfinished_line(path)
                table = self._read_output(path, spool, keys)
        answered = sum(map(len, table.keys))
        if ending.flooded:
            self.notices.append("Print anything that is no answer on standard error.")
        elif ending.status and 0 < answered < sum(map(len, keys)):
            self.notices.append(
                f"The program stopped after {counted(answered, 'answer')}, so the other cases "
                "count as crashed. Catch the error of each case, and refuse that case."
            )
        elif self._format == "csv" and "json" in ending.error_output.lower():
            self.notices.append("The cases were CSV. For JSON Lines, pass --run-format jsonl.")
        return replace(table, absent=Verdict(ending.case_status), why_absent=ending.detail)

    def _how_to_answer(self) -> str:
        return f"Answers must be CSV with the columns {CASE_ID} and {self.job.main}."

    def _read_output(self, path: Path, spool: Spool[Scored], keys: list[pa.Array]) -> AnswerTable:
        known_keys = {key for chunk in keys for key in chunk.to_pylist()}
        results = [result.name for result in self.job.adds]
        rows, stray = split_csv_lines(_lines_of(path), known_keys, results)
        if stray:
            self.notices.append(stray_notice(stray))
            path.write_bytes("".join(rows).encode(errors="surrogateescape"))
        source = Source(Location("The program's output", str(path)))
        return self.read([source], spool.get(0, again=True))

    def _no_answers(self) -> AnswerTable:
        return AnswerTable(columns={self.job.main: pa.array([], pa.string())})

    def _write_cases(self, path: Path, spool: Spool[Scored], keys: list[pa.Array]) -> None:
        with Outputs() as outputs:
            sink = open_sink(outputs.open(str(path)), raw_text=True)
            for number, batch_keys in enumerate(keys):
                columns = self.case_columns(spool.get(number, again=True))
                sink.write(sink.encode(pa.table({CASE_ID: batch_keys, **columns})))
            outputs.commit()

    def _run(self, cases: Path, answers: Path, count: int) -> Ending:
        command = [
            word.replace("{input}", str(cases)).replace("{output}", str(answers))
            for word in self._command
        ]
        has_output_file = any("{output}" in word for word in self._command)
        with (
            cases.open("rb") as stdin,
            open(os.devnull if has_output_file else answers, "wb") as stdout,
        ):
            return self.launcher.run(
                command,
                seconds=self._timeout or _SECONDS + _SECONDS_PER_CASE * count,
                stdin=stdin,
                stdout=None if has_output_file else stdout,
                most_bytes=_BYTES + _BYTES_PER_CASE * count + 2 * cases.stat().st_size,
                written=lambda: (
                    answers.stat().st_size if has_output_file and answers.exists() else 0
                ),
            )


class FromJsonLines(FromOneProcess):
    """Speaks JSON Lines. `json_values` is the spec's."""

    _format = "jsonl"

    def __init__(
        self,
        job: Job[Any],
        settings: Settings,
        command: str,
        timeout: float | None,
        json_values: Mapping[str, Callable[[str], Any]],
    ) -> None:
        super().__init__(job, settings, command, timeout)
        self._json_values = json_values

    def arguments(self, example: Example) -> dict[str, Any]:
        return json_case(super().arguments(example), self._json_values)

    def _write_cases(self, path: Path, spool: Spool[Scored], keys: list[pa.Array]) -> None:
        with path.open("w", encoding="ascii", newline="\n") as file:
            for number, batch_keys in enumerate(keys):
                cases = self.values(spool.get(number, again=True))
                for key, case in zip(batch_keys.to_pylist(), cases, strict=True):
                    # A longer number would lose digits in JavaScript.
                    case_id = int(key) if re.fullmatch("[1-9][0-9]{0,14}", key) else key
                    line = {CASE_ID: case_id, **json_case(case, self._json_values)}
                    file.write(json.dumps(line, separators=(",", ":")) + "\n")

    def _how_to_answer(self) -> str:
        return f'Each answer must be a line such as {{"{CASE_ID}": 1, "{self.job.main}": 5}}.'

    def _read_output(self, path: Path, spool: Spool[Scored], keys: list[pa.Array]) -> AnswerTable:
        results = [result.name for result in self.job.adds]
        answers, stray = split_json_lines(_lines_of(path), results)
        if stray:
            self.notices.append(stray_notice(stray))
        if not answers:
            raise ScorepipeError("The program's output holds no answer.")

        given = [name for name in results if any(name in answer for answer in answers)]
        # An error makes a refusal, whatever else the line has.
        accepted = [{} if answer.get("error") else answer for answer in answers]
        columns = {name: _column(accepted, name) for name in given or [self.job.main]}
        errors = [child.as_text(own["error"]) if own.get("error") else None for own in answers]
        details = pa.array(errors, pa.string())
        return AnswerTable([key_text(_column(answers, CASE_ID))], columns, details=details)


def _column(answers: list[dict[str, Any]], name: str) -> pa.Array:
    return pa.array([child.as_text(answer.get(name)) for answer in answers], pa.string())


def _lines_of(path: Path) -> list[str]:
    with failures("read", "the program's output"):
        lines = path.read_bytes().splitlines(keepends=True)
    return [line.decode(errors="surrogateescape") for line in lines]


def _has_empty_cell(column: pa.Array) -> bool:
    return text_or_empty(column).index("").as_py() >= 0


def _trim_unfinished_line(path: Path) -> None:
    """Cut the file after its last newline, since half a number would pass for a wrong answer."""
    with failures("read", "the program's output"), path.open("r+b") as file:
        start = file.seek(max(0, path.stat().st_size - (1 << 16)))
        file.truncate(start + file.read().rfind(b"\n") + 1)
