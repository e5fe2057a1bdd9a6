"""Known differences.

One is known by its case's values, its verdict and the answer, never by its place.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, to_mask
from pipeline.columns.text import as_text, join_texts, text_or_empty
from pipeline.engine.job import Job
from pipeline.errors import ScorepipeError
from pipeline.tables.locations import Location
from pipeline.verify.comparison import Compared, Verdict

FORMAT_VERSION = 1


def _fingerprints(columns: Mapping[str, Any]) -> pa.Array:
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


def _parts(compared: Compared, job: Job[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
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


def baseline_text(job: Job[Any], lines: set[str]) -> str:
    """JSON with one sorted difference on each line, so that a change shows as a few lines in a
    diff.
    """
    listing = ",\n".join(f"    {line}" for line in sorted(lines))
    head = f'{{\n  "format_version": {FORMAT_VERSION},\n  "job": "{job.name}",\n'
    return f'{head}  "differences": [\n{listing}\n  ]\n}}\n'


class Baseline:
    def __init__(self, path: str, job: Job[Any]) -> None:
        self._job, location = job, Location.of(path)
        try:
            stored = json.loads(location.read())
            version, name = stored["format_version"], stored["job"]
            if version != FORMAT_VERSION:
                raise ScorepipeError(
                    f"{location.name} is a baseline of format {version}; "
                    f"this scorepipe reads format {FORMAT_VERSION}."
                )
            self.entries: Sequence[dict[str, str]] = list(stored["differences"])
            names = {
                "verdict",
                *job.rule_columns,
                *(name for entry in self.entries for name in entry),
            }
            columns = {
                name: pa.array([entry.get(name) for entry in self.entries], pa.string())
                for name in names
            }
        except ScorepipeError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise ScorepipeError(
                f"{location.name} is no baseline. --save-baseline PATH makes one."
            ) from error
        if name != job.name:
            raise ScorepipeError(f"{location.name} is a baseline for {name}, not for {job.name}.")
        self._cases = _fingerprints({name: columns[name] for name in job.rule_columns})
        self._differences = _fingerprints(columns)

    def known(self, compared: Compared) -> Mask:
        """The rows that differ just as the baseline says that they do."""
        case, outcome = _parts(compared, self._job)
        known = np.zeros(len(compared), bool)
        found = _fingerprints(
            {name: column.filter(compared.differs) for name, column in (case | outcome).items()}
        )
        known[compared.differs] = to_mask(pc.is_in(found, self._differences))
        return known

    def seen(self, compared: Compared) -> dict[str, Mask]:
        """For each entry: whether its case matched in this batch, and whether it differed."""
        cases = _fingerprints(_parts(compared, self._job)[0])
        matched = compared.verdicts == Verdict.match
        return {
            name: to_mask(pc.is_in(self._cases, cases.filter(rows)))
            for name, rows in (("matched", matched), ("differed", ~matched))
        }
