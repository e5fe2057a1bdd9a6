"""Gets all the answers from one run of a program (`--run`).

The cases go to a temporary CSV file, which is the program's standard input and its `{input}`. Its
answers are CSV too, on standard output or in `{output}`. `keyed.py` joins them to the cases.
"""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.names import ColumnSpec
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import Job, Settings
from pipeline.engine.spill import Spool
from pipeline.errors import ScorepipeError
from pipeline.tables.locations import Location, failures
from pipeline.tables.sources import Source
from pipeline.tables.writing.sinks import open_sink
from pipeline.tables.writing.staging import Outputs
from pipeline.verify.cases import CASE_ID
from pipeline.verify.comparison import ANSWERED, Verdict
from pipeline.verify.keyed import AnswerTable, Keyed
from pipeline.verify.processes import Ending, split_command

# The default time limit, and the limit on the size of the output.
_SECONDS, _SECONDS_PER_CASE = 60, 0.001
_BYTES, _BYTES_PER_CASE = 1 << 20, 512


class FromOneProcess(Keyed):
    can_be_asked = True

    def __init__(
        self, job: Job[Any], settings: Settings, command: str, timeout: float | None
    ) -> None:
        super().__init__(job, settings)
        self._command, self._timeout = split_command(command), timeout

    def wanted(self, wanted: ColumnSpec) -> ColumnSpec:
        return replace(wanted, optional=(*wanted.optional, CASE_ID))

    def fetch(self, spool: Spool[Scored], keys: list[pa.Array]) -> AnswerTable:
        with (
            failures("write", "a temporary file"),
            tempfile.TemporaryDirectory(prefix="scorepipe-") as folder,
        ):
            cases = Path(folder, "cases.csv")
            answers = Path(folder, "answers.csv")
            self._write_cases(cases, spool, keys)
            ending = self._run(cases, answers, sum(map(len, keys)))
            if ending.case_status == ANSWERED:
                return self._read_after_success(answers, spool, ending)
            return self._read_after_failure(answers, spool, ending)

    def _read_after_success(self, path: Path, spool: Spool[Scored], ending: Ending) -> AnswerTable:
        """Read the output of a program that exited with 0. If it is unreadable, say why."""
        try:
            table = self._read_output(path, spool)
        except ScorepipeError as error:
            self.note_failure(ending)
            # The hint about --key does not apply to --run.
            cause = str(error).partition(" --key")[0]
            self.notices.append(
                f"{cause} Answers must be CSV with the columns {CASE_ID} and {self.job.main}."
            )
            return self._no_answers()
        # The error output may say why the program refused some cases.
        if ending.error_output and any(map(_has_empty_cell, table.columns.values())):
            self.note_failure(ending)
        return table

    def _read_after_failure(self, path: Path, spool: Spool[Scored], ending: Ending) -> AnswerTable:
        """Keep what the program answered before it crashed or hung. The rest get that verdict."""
        self.note_failure(ending)
        self.alerts.append(f"the program {ending.description}")
        table = self._no_answers()
        if not ending.flooded:
            with suppress(ScorepipeError):
                _trim_unfinished_line(path)
                table = self._read_output(path, spool)
        return replace(table, absent=Verdict(ending.case_status), why_absent=ending.detail)

    def _read_output(self, path: Path, spool: Spool[Scored]) -> AnswerTable:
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


def _has_empty_cell(column: pa.Array) -> bool:
    return text_or_empty(column).index("").as_py() >= 0


def _trim_unfinished_line(path: Path) -> None:
    """Cut the file after its last newline, since half a number would pass for a wrong answer."""
    with failures("read", "the program's output"), path.open("r+b") as file:
        start = file.seek(max(0, path.stat().st_size - (1 << 16)))
        file.truncate(start + file.read().rfind(b"\n") + 1)
