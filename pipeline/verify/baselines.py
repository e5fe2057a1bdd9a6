"""Known differences.

One is known by its case's values, its verdict and the answer, never by its place.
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
    """One string for each row.

    An empty cell leaves no trace, so a file without that column is the same.
    """
    texts = {name: text_or_empty(columns[name]) for name in sorted(columns)}
    return join_texts(
        *(
            pc.if_else(
                pc.equal(text, ""), "", join_texts(name, as_text(pc.utf8_length(text)), ":", text)
            )
            for name, text in texts.items()
        )
    )


def _parts(compared: Compared, job: Job[Any]) -> tuple[dict[str, pa.Array], dict[str, pa.Array]]:
    case = {
        name: compared.batch.columns[name]
        for name in job.rule_columns
        if name in compared.batch.columns
    }
    outcome = {
        "verdict": compared.results["verdict"],
        **{f"actual_{name}": column for name, column in compared.actual.items()},
    }
    return case, outcome


def differences(compared: Compared, job: Job[Any]) -> set[str]:
    """The batch's lines for a baseline file."""
    case, outcome = _parts(compared, job)
    table = pa.table(
        {
            name: text_or_empty(column.filter(compared.differs))
            for name, column in (case | outcome).items()
        }
    )
    return {
        json.dumps({name: value for name, value in row.items() if value}, ensure_ascii=False)
        for row in table.to_pylist()
    }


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


def _stored(location: Location, job: Job[Any]) -> "Baseline":
    stored = json.loads(location.read())
    version, name = stored["format_version"], stored["job"]
    if version != FORMAT_VERSION:
        raise ScorepipeError(
            f"{location.name} is a baseline of format {version}; "
            f"this scorepipe reads format {FORMAT_VERSION}."
        )
    if name != job.name:
        raise ScorepipeError(f"{location.name} is a baseline for {name}, not for {job.name}.")
    return Baseline(list(stored["differences"]), job, stored.get("with", ()))


def _differing(batch: Batch, checks: Checks) -> pd.DataFrame:
    """The rows of a verdicts file that are no match. A case's own faults are there on purpose."""
    checks.errors.clear()
    rows = frame_of({name: text_or_empty(column) for name, column in batch.columns.items()})
    return rows[rows["verdict"] != "match"]


class Baseline:
    def __init__(
        self, entries: Sequence[dict[str, str]], job: Job[Any], columns: Iterable[str]
    ) -> None:
        self.entries, self._job = entries, job
        self.is_classic = not set(_offered(job)) <= set(columns)
        names = {"verdict", *job.rule_columns, *(name for entry in entries for name in entry)}
        cells = {
            name: pa.array([entry.get(name) for entry in entries], pa.string()) for name in names
        }
        self._cases = _fingerprints({name: cells[name] for name in job.rule_columns})
        self._differences = _fingerprints(cells)

    @classmethod
    def load(
        cls, baseline: str | None, against: str | None, job: Job[Any], files: SideFiles
    ) -> "Baseline | None":
        """From a saved baseline, or from the verdicts of an earlier run, if either is given."""
        if baseline is not None and against is not None:
            raise ScorepipeError(f"Give {BASELINE} or {AGAINST}, not both.")
        if against is not None:
            answers = (f"actual_{result.name}" for result in job.adds)
            hint = f"{AGAINST} takes the file that an earlier scorepipe verify -o wrote."
            wanted = job.wanted(Settings())
            wanted = replace(
                wanted,
                required=("verdict",),
                optional=(*job.rule_columns, *answers),
                hints={"verdict": hint},
            )
            rows = files.read(against, wanted, _differing)
            entries = [{name: own for name, own in row.items() if own} for row in to_records(rows)]
            return cls(entries, job, rows.columns)
        if baseline is None:
            return None
        files.paths.append(baseline)
        location = Location.of(baseline)
        try:
            return _stored(location, job)
        except ScorepipeError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise ScorepipeError(
                f"{location.name} is no baseline. scorepipe verify --save-baseline PATH makes one."
            ) from error

    def known(self, compared: Compared) -> tuple[Mask, Mask]:
        """The rows that differ just as the baseline says, and all whose case it has."""
        case, outcome = (
            {name: column.filter(compared.differs) for name, column in part.items()}
            for part in _parts(compared, self._job)
        )
        known, was_wrong = np.zeros((2, len(compared)), bool)
        known[compared.differs] = to_mask(
            pc.is_in(_fingerprints(case | outcome), self._differences)
        )
        was_wrong[compared.differs] = to_mask(pc.is_in(_fingerprints(case), self._cases))
        return known, was_wrong

    def seen(self, compared: Compared) -> dict[str, Mask]:
        """For each entry: whether its case matched in this batch, and whether it differed."""
        cases = _fingerprints(_parts(compared, self._job)[0])
        matched = compared.verdicts == Verdict.match
        return {
            name: to_mask(pc.is_in(self._cases, cases.filter(rows)))
            for name, rows in (("matched", matched), ("differed", ~matched))
        }
