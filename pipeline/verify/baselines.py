"""A baseline lists the differences that are already known, so that only new ones fail a run.

An entry is a dict of text: the case's rule columns, `verdict`, and `actual_<result>` for each
answer. Empty cells are left out. A row is matched to an entry by these values and never by its
position, so the cases may be reordered.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Batch
from pipeline.columns.arrays import Mask, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, to_records
from pipeline.columns.text import as_text, join_texts, text_or_empty
from pipeline.engine.job import Job, Settings
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.tables.locations import Location
from pipeline.verify.comparison import Compared, Verdict
from pipeline.verify.option_names import AGAINST, BASELINE

FORMAT_VERSION = 1


def _fingerprints(columns: Mapping[str, pa.Array]) -> pa.Array:
    """Join each row's cells into one string, so that rows can be looked up with `is_in`.

    An empty cell adds nothing, so a file without that column gives the same string.
    """
    parts = []
    for name in sorted(columns):
        text = text_or_empty(columns[name])
        # The length keeps one cell's text from passing for the start of the next.
        labelled = join_texts(name, as_text(pc.utf8_length(text)), ":", text)
        parts.append(pc.if_else(pc.equal(text, ""), "", labelled))
    return join_texts(*parts)


def _case_columns(compared: Compared, job: Job[Any]) -> dict[str, pa.Array]:
    columns = compared.batch.columns
    return {name: columns[name] for name in job.rule_columns if name in columns}


def _outcome_columns(compared: Compared) -> dict[str, pa.Array]:
    answers = {f"actual_{name}": column for name, column in compared.actual.items()}
    return {"verdict": compared.results["verdict"], **answers}


def _filtered(columns: Mapping[str, pa.Array], rows: Mask) -> dict[str, pa.Array]:
    return {name: column.filter(rows) for name, column in columns.items()}


def _entry(row: Mapping[str, Any]) -> dict[str, str]:
    """A row without its empty cells."""
    return {name: value for name, value in row.items() if value}


def differences(compared: Compared, job: Job[Any]) -> set[str]:
    """An entry, as a line of JSON, for each row of the batch that differs."""
    columns = _case_columns(compared, job) | _outcome_columns(compared)
    differing = _filtered(columns, compared.differs)
    table = pa.table({name: text_or_empty(column) for name, column in differing.items()})
    return {json.dumps(_entry(row), ensure_ascii=False) for row in table.to_pylist()}


def _offered(job: Job[Any]) -> list[str]:
    """The columns that today's suite has and the classic one lacks."""
    return [column.name for column in job.reads if column.is_offered]


def baseline_text(job: Job[Any], lines: set[str]) -> str:
    """JSON with one sorted difference on each line, so that a change makes a small diff."""
    listing = ",\n".join(f"    {line}" for line in sorted(lines))
    head = f'{{\n  "format_version": {FORMAT_VERSION},\n  "job": "{job.name}",\n'
    if offered := _offered(job):
        head += f'  "with": {json.dumps(offered)},\n'
    return f'{head}  "differences": [\n{listing}\n  ]\n}}\n'


def _read_saved(location: Location, job: Job[Any]) -> "Baseline":
    """Read a file that `--save-baseline` wrote."""
    try:
        saved = json.loads(location.read())
        version, name = saved["format_version"], saved["job"]
        if version != FORMAT_VERSION:
            raise ScorepipeError(
                f"{location.name} is a baseline of format {version}; "
                f"this scorepipe reads format {FORMAT_VERSION}."
            )
        if name != job.name:
            raise ScorepipeError(f"{location.name} is a baseline for {name}, not for {job.name}.")
        return Baseline(list(saved["differences"]), job, saved.get("with", ()))
    except ScorepipeError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ScorepipeError(
            f"{location.name} is no baseline. scorepipe verify --save-baseline PATH makes one."
        ) from error


def _read_verdicts(path: str, job: Job[Any], files: SideFiles) -> "Baseline":
    """Make a baseline of the differences in an earlier run's output."""
    answers = [f"actual_{result.name}" for result in job.adds]
    wanted = replace(
        job.wanted(Settings()),
        required=("verdict",),
        optional=(*job.rule_columns, *answers),
        hints={"verdict": f"{AGAINST} takes the file that an earlier scorepipe verify -o wrote."},
    )
    rows = files.read(path, wanted, _differing)
    return Baseline([_entry(row) for row in to_records(rows)], job, rows.columns)


def _differing(batch: Batch, checks: Checks) -> pd.DataFrame:
    """The rows whose `verdict` is not `match`, with all the batch's columns as text."""
    # Some cases are bad on purpose, which is no reason to refuse the file.
    checks.errors.clear()
    rows = frame_of({name: text_or_empty(column) for name, column in batch.columns.items()})
    return rows[rows["verdict"] != "match"]


class Baseline:
    def __init__(
        self, entries: Sequence[dict[str, str]], job: Job[Any], columns: Iterable[str]
    ) -> None:
        self.entries, self.job = entries, job
        # `columns` are those of the cases that it was made from, which tell the suites apart.
        self.is_classic = not set(_offered(job)) <= set(columns)
        names = {"verdict", *job.rule_columns}.union(*entries)
        cells = {
            name: pa.array([entry.get(name) for entry in entries], pa.string()) for name in names
        }
        # Version 0.3 saved the cells as they were typed.
        wanted = job.wanted(Settings())
        cells = {name: wanted.as_read(name, column) for name, column in cells.items()}
        self._cases = _fingerprints({name: cells[name] for name in job.rule_columns})
        self._differences = _fingerprints(cells)

    @classmethod
    def load(
        cls, baseline: str | None, against: str | None, job: Job[Any], files: SideFiles
    ) -> "Baseline | None":
        """Read a saved baseline, or the verdicts of an earlier run. None if neither is given."""
        if baseline is not None and against is not None:
            raise ScorepipeError(f"Give {BASELINE} or {AGAINST}, not both.")
        if against is not None:
            return _read_verdicts(against, job, files)
        if baseline is None:
            return None
        files.paths.append(baseline)
        return _read_saved(Location.of(baseline), job)

    def known(self, compared: Compared) -> tuple[Mask, Mask]:
        """Look up the rows that differ, and return two masks over the batch.

        The first marks those with an entry for the same case, verdict and answers. The second
        marks those with an entry for the same case, whatever its outcome.
        """
        differs = compared.differs
        case = _filtered(_case_columns(compared, self.job), differs)
        outcome = _filtered(_outcome_columns(compared), differs)
        known = np.zeros(len(compared), bool)
        known[differs] = to_mask(pc.is_in(_fingerprints(case | outcome), self._differences))
        was_wrong = np.zeros(len(compared), bool)
        was_wrong[differs] = to_mask(pc.is_in(_fingerprints(case), self._cases))
        return known, was_wrong

    def seen(self, compared: Compared) -> dict[str, Mask]:
        """For each entry: whether its case `matched` in this batch, and whether it `differed`."""
        cases = _fingerprints(_case_columns(compared, self.job))
        matched = compared.verdicts == Verdict.match
        return {
            "matched": to_mask(pc.is_in(self._cases, cases.filter(matched))),
            "differed": to_mask(pc.is_in(self._cases, cases.filter(~matched))),
        }
