"""A baseline lists the differences that are already known, so that only new ones fail a run.

An entry is a dict of text: the case's rule columns, `verdict`, and `actual_<result>` for each
answer. Empty cells are left out. A row is matched to an entry by these values and never by its
position, so the cases may be reordered.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns import hashes
from pipeline.columns.arrays import Ints, Mask, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, to_records
from pipeline.columns.text import as_text, join_texts, text_or_empty
from pipeline.engine.job import Job, Settings
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.tables.batch import Batch
from pipeline.tables.locations import Location
from pipeline.verify.comparison import NOT_COMPARED, Compared, Verdict
from pipeline.verify.option_names import AGAINST, BASELINE
from pipeline.verify.spec import VerifySpec, columns_of

FORMAT_VERSION = 1
# A baseline with a lower number, or none, has not seen a spec's `later_cases`.
_SUITE = 2
_SAVE_AGAIN = "Save it again with --save-baseline, on a version of your program that you trust."
_NOT_IN_EARLIER_RUN = (
    "Some cases that differ were not in the earlier run, so may not be newly wrong"
)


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
    """The columns that a baseline of the classic suite lacks."""
    return [column.name for column in job.reads if column.is_offered]


def baseline_text(job: Job[Any], options: Mapping[str, int], lines: set[str]) -> str:
    """JSON with one sorted difference on each line, so that a change makes a small diff."""
    listing = ",\n".join(f"    {line}" for line in sorted(lines))
    head = f'{{\n  "format_version": {FORMAT_VERSION},\n  "job": "{job.name}",\n'
    if offered := _offered(job):
        head += f'  "with": {json.dumps(offered)},\n  "suite": {_SUITE},\n'
    if options:
        head += f'  "options": {json.dumps(options)},\n'
    return f'{head}  "differences": [\n{listing}\n  ]\n}}\n'


def _later_cases(spec: VerifySpec) -> pa.Array:
    cases = list(spec.later_cases())
    return _fingerprints(columns_of(cases)) if cases else pa.array([], pa.string())


def _read_saved(location: Location, spec: VerifySpec) -> "Baseline":
    """Read a file that `--save-baseline` wrote."""
    job = spec.job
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
        unseen = _later_cases(spec)[: 0 if saved.get("suite", 1) >= _SUITE else None]
        options = {name: int(value) for name, value in saved.get("options", {}).items()}
        return Baseline(list(saved["differences"]), job, saved.get("with", ()), unseen, options)
    except ScorepipeError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ScorepipeError(
            f"{location.name} is no baseline. scorepipe verify --save-baseline PATH makes one."
        ) from error


def _read_verdicts(path: str, spec: VerifySpec, files: SideFiles) -> "Baseline":
    """Make a baseline of the differences in an earlier run's output."""
    job, batches = spec.job, list[Mapping[str, pa.Array]]()
    answers = [f"actual_{result.name}" for result in job.adds]
    wanted = replace(
        job.wanted(Settings()),
        required=("verdict",),
        optional=(*job.rule_columns, *answers),
        hints={"verdict": f"{AGAINST} takes the file that an earlier scorepipe verify -o wrote."},
    )

    def differing(batch: Batch, checks: Checks) -> pd.DataFrame:
        # Some cases are bad on purpose, which is no reason to refuse the file.
        checks.errors.clear()
        cells = {name: text_or_empty(column) for name, column in batch.columns.items()}
        empty = pa.repeat("", len(batch))
        batches.append({name: cells.get(name, empty) for name in job.rule_columns})
        return frame_of(cells).query("verdict != 'match'")

    rows = files.read(path, wanted, differing)
    earlier, unseen = _EarlierCases(batches), _later_cases(spec)
    if len(unseen):
        unseen = unseen.filter(~earlier.holds(unseen))
    entries = [_entry(row) for row in to_records(rows)]
    return Baseline(entries, job, rows.columns, unseen, {}, earlier)


@dataclass
class _EarlierCases:
    """Every case of an earlier run. They are hashed only once some case must be looked up."""

    batches: Sequence[Mapping[str, pa.Array]]

    @cached_property
    def _hashes(self) -> Ints:
        parts = [hashes.fingerprints(_fingerprints(batch)) for batch in self.batches]
        return np.sort(np.concatenate(parts))

    def holds(self, cases: pa.Array) -> Mask:
        # `is_in` would build its table again for each batch, which takes quadratic time.
        wanted = hashes.fingerprints(cases)
        return self._hashes.searchsorted(wanted, "right") > self._hashes.searchsorted(wanted)


class Baseline:
    def __init__(
        self,
        entries: Sequence[dict[str, str]],
        job: Job[Any],
        columns: Iterable[str],
        unseen: pa.Array,
        options: Mapping[str, int],
        earlier_cases: _EarlierCases | None = None,
    ) -> None:
        # Verdicts list the cases that were right too. A saved baseline does not.
        self._earlier_cases = earlier_cases
        self._has_own_cases = False
        # Those that chose its cases, if they are known. See `Suite.options`.
        self.options = options
        # The suite's cases that came after it. What they show cannot be said to have broken since.
        self._unseen = unseen
        self.entries, self.job = entries, job
        # `columns` are those of the cases that it was made from, which tell the suites apart.
        self.is_classic = not set(_offered(job)) <= set(columns)
        names = {"verdict", *job.rule_columns}.union(*entries)
        cells = {
            name: pa.array([entry.get(name) for entry in entries], pa.string()) for name in names
        }
        # A stored baseline may have the cells as they were typed.
        wanted = job.wanted(Settings())
        cells = {name: wanted.as_read(name, column) for name, column in cells.items()}
        self._cells = cells
        self._cases = _fingerprints({name: cells[name] for name in job.rule_columns})
        self._differences = _fingerprints(cells)

    @classmethod
    def load(
        cls,
        baseline: str | None,
        against: str | None,
        spec: VerifySpec,
        files: SideFiles,
        has_own_cases: bool,
    ) -> "Baseline | None":
        """Read a saved baseline, or the verdicts of an earlier run. None if neither is given."""
        if baseline is not None and against is not None:
            raise ScorepipeError(f"Give {BASELINE} or {AGAINST}, not both.")
        if against is not None:
            known = _read_verdicts(against, spec, files)
        elif baseline is not None:
            files.paths.append(baseline)
            known = _read_saved(Location.of(baseline), spec)
        else:
            return None
        if has_own_cases:
            known.is_classic, known._unseen = False, known._unseen[:0]
            known._has_own_cases = True
        elif known.is_classic:
            files.notices.append(
                f"The baseline is of the classic suite, which is gone. {_SAVE_AGAIN}"
            )
        elif len(known._unseen):
            files.notices.append(
                f"The baseline lacks {len(known._unseen)} of the suite's cases, so those "
                f"cannot fail the run. {_SAVE_AGAIN}"
            )
        return known

    def recorded_cases(self) -> list[pa.Array]:
        """The rule columns of its entries."""
        return [self._cells[name].fill_null("") for name in self.job.rule_columns]

    def compare(self, compared: Compared) -> None:
        """Set what is new and what has changed, and each case's earlier answers."""
        case = _case_columns(compared, self.job)
        cases, differs = _fingerprints(case), compared.differs
        places = pc.index_in(cases, self._cases)
        is_unseen = to_mask(pc.is_in(cases, self._unseen))
        outcomes = _fingerprints(_filtered(case | _outcome_columns(compared), differs))
        known = differs & is_unseen
        known[differs] |= to_mask(pc.is_in(outcomes, self._differences))
        is_recorded = to_mask(places.is_valid())
        compared.is_changed = differs & ~known & is_recorded
        compared.is_new = differs & ~known & ~compared.is_changed
        if self._earlier_cases and compared.is_new.any():
            compared.is_seen = self._earlier_cases.holds(cases)
            if count := int((compared.is_new & ~compared.is_seen).sum()):
                compared.batch.notices[_NOT_IN_EARLIER_RUN] += count
        elif self._has_own_cases and differs[is_recorded].all():
            # A log may have grown. But once a fault is fixed, a new one may fit the entries too.
            compared.is_seen = ~compared.is_new
        compared.results["known"] = pa.array(known)
        compared.results["changed"] = pa.array(compared.is_changed)

        unanswered = pa.array([verdict.name for verdict in NOT_COMPARED])
        had_no_answer = pc.is_in(self._cells["verdict"], unanswered)
        for name, actual in compared.actual.items():
            recorded = self._cells.get(f"actual_{name}", pa.nulls(len(self.entries), pa.string()))
            recorded = pc.if_else(had_no_answer, "no answer", recorded.fill_null(""))
            before = pc.coalesce(recorded.take(places), text_or_empty(compared.results[name]))
            compared.before[name] = pc.if_else(known, text_or_empty(actual), before)

    def seen(self, compared: Compared) -> dict[str, Mask]:
        """For each entry: whether its case `matched` in this batch, and whether it `differed`."""
        cases = _fingerprints(_case_columns(compared, self.job))
        matched = compared.verdicts == Verdict.match
        return {
            "matched": to_mask(pc.is_in(self._cases, cases.filter(matched))),
            "differed": to_mask(pc.is_in(self._cases, cases.filter(~matched))),
        }
