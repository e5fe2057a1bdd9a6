"""Answers from one run of a program: cases in as CSV, answers out as CSV."""

import os
import tempfile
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
            table = AnswerTable(columns={self.job.main: pa.array([], pa.string())})
            if ending.case_status != ANSWERED:
                self.note(ending)
                self.alerts.append(f"the program {ending.description}")
            try:
                if not ending.flooded:
                    if ending.case_status != ANSWERED:
                        _trim_unfinished_line(answers)
                    source = Source(Location("The program's output", str(answers)))
                    table = self.read([source], spool.get(0, again=True))
            except ScorepipeError as error:
                if ending.case_status == ANSWERED:
                    self.note(ending)
                    cause = str(error).partition(" --key")[0]
                    self.notices.append(
                        f"{cause} Answers must be CSV with the columns {CASE_ID} and "
                        f"{self.job.main}."
                    )
        if ending.case_status == ANSWERED:
            if ending.error_output and any(
                text_or_empty(own).index("").as_py() >= 0 for own in table.columns.values()
            ):
                self.note(ending)
            return table
        return replace(
            table,
            absent=Verdict(ending.case_status),
            why_absent=ending.detail,
        )

    def _write_cases(self, path: Path, spool: Spool[Scored], keys: list[pa.Array]) -> None:
        with Outputs() as outputs:
            sink = open_sink(outputs.open(str(path)), raw_text=True)
            for number, own in enumerate(keys):
                sink.write(
                    sink.encode(
                        pa.table({CASE_ID: own, **self.case_columns(spool.get(number, again=True))})
                    )
                )
            outputs.commit()

    def _run(self, cases: Path, answers: Path, count: int) -> Ending:
        command = [
            word.replace("{input}", str(cases)).replace("{output}", str(answers))
            for word in self._command
        ]
        by_path = any("{output}" in word for word in self._command)
        with cases.open("rb") as stdin, open(os.devnull if by_path else answers, "wb") as stdout:
            return self.launcher.run(
                command,
                seconds=self._timeout or _SECONDS + _SECONDS_PER_CASE * count,
                stdin=stdin,
                stdout=None if by_path else stdout,
                most_bytes=_BYTES + _BYTES_PER_CASE * count + 2 * cases.stat().st_size,
                written=lambda: answers.stat().st_size if by_path and answers.exists() else 0,
            )


def _trim_unfinished_line(path: Path) -> None:
    """A number that was cut short would pass for a wrong answer."""
    with failures("read", "the program's output"), path.open("r+b") as file:
        start = file.seek(max(0, path.stat().st_size - (1 << 16)))
        file.truncate(start + file.read().rfind(b"\n") + 1)
