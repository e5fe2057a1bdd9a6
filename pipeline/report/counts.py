"""The aggregates that account for rows: scored, refused, recorded wrongly, or no data at all."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.columns.checks import RowError
from pipeline.columns.groups import exact_sum
from pipeline.columns.numbers import NumberFormat, read_numbers
from pipeline.report.aggregate import Counting, Counts, Listing, first_rows
from pipeline.report.model import Figure, Findings, Priority, Row, Section
from pipeline.tables.batch import Batch, Scored
from pipeline.tables.limits import SHEET_ROWS
from pipeline.wording import Detail, counted, was

ALL_MISMATCHES = "--mismatches PATH writes them all"
EXAMPLES_PER_CODE = 3

DOUBT_COLUMNS = ("code", "player", "message", "file", "line")


def doubts(measure: Callable[[Any], Counts]) -> Listing:
    """The conclusions that may be wrong. `measure` lists rows that have the DOUBT_COLUMNS."""

    def describe(state: Counts) -> Findings:
        return Findings(
            doubts=[counted(state["count"], "doubt")] if state["count"] else [],
            figures=[Figure("doubt_count", "Doubts", state["count"])],
        )

    columns = ("file", "line", "code", "message")
    rest = "--doubts PATH writes them all"
    return Listing("doubts", "Doubts", columns, rest, measure, describe, Priority.DOUBT)


def doubts_findings(first: Counts) -> Findings:
    """The same for doubts that show only once the whole run is counted."""
    return doubts(dict).report(first)


# By file and then by column: the sum, the values that are not 0, the last value, and its line.
_Sums = dict[str, dict[str, list[int]]]


def row_counts(noun: str, main: str, skipped: Mapping[str, str]) -> Counting:
    """The aggregate that every run has. A row is a `noun`, and its `main` result is added up.

    Rows with the codes of `skipped` are refused, but need no fixing. Each code has its noun.
    """
    report = partial(_report_rows, noun, main, skipped)
    return Counting(partial(_count_rows, main), report, EXAMPLES_PER_CODE)


def _count_rows(main: str, scored: Scored) -> Counts:
    errors: Counter[str] = Counter()
    examples: dict[str, list[tuple[int, Row]]] = {}
    for error in scored.checks.errors:
        errors[error.code] += len(error.rows)
        if scored.checks.refused[error.rows[0]]:
            examples.setdefault(error.code, []).extend(_first_examples(scored.batch, error))
    counts = {
        "rows": len(scored),
        "refused": int(np.count_nonzero(scored.checks.refused)),
        "blank_lines": scored.batch.blank_lines,
        "errors": dict(errors),
        "examples": {
            code: [row for _, row in sorted(rows, key=itemgetter(0))[:EXAMPLES_PER_CODE]]
            for code, rows in examples.items()
        },
        "notices": dict(scored.batch.notices + scored.checks.notices),
    }
    if main in scored.workings:
        counts["total"] = exact_sum(scored.workings[main].fillna(0).to_numpy() * scored.good)
    return counts


def _first_examples(batch: Batch, error: RowError) -> list[tuple[int, Row]]:
    """The first rows that have this error, each after its place in the batch."""
    rows = error.rows[:EXAMPLES_PER_CODE]
    found = pa.table(batch.places(rows)).to_pylist()
    for row, message in zip(found, error.messages, strict=False):
        row.update(error_code=error.code, error_column=error.column, error_message=message.as_py())
    return list(zip(rows.tolist(), found, strict=True))


def _refused_rows(state: Counts, codes: list[str], title: str, count: int) -> Section:
    # One example of every code comes before a second of any, so that a short list shows them
    # all.
    lists = [state["examples"].get(code, []) for code in codes]
    examples = [
        found[turn] for turn in range(EXAMPLES_PER_CODE) for found in lists if turn < len(found)
    ]
    examples[: len(lists)] = sorted(
        examples[: len(lists)], key=lambda row: (row["file"], row["line"])
    )
    columns = ("file", "line", "error_code", "error_message")
    rest = "--errors PATH writes them all"
    return Section(
        "error_examples", title, columns, examples, count, rest, priority=Priority.ACTION
    )


def _report_rows(noun: str, main: str, skipped: Mapping[str, str], state: Counts) -> Findings:
    rows, refused = state["rows"], state["refused"]
    errors = sorted(state["errors"].items(), key=lambda item: (-item[1], item[0]))
    codes = [code for code, _ in errors]
    examples = _refused_rows(state, codes, "Refused rows", refused)
    skips = {own: state["errors"].get(code, 0) for code, own in skipped.items()}
    to_fix = refused - sum(skips.values())
    if to_fix < refused:
        codes = [code for code in codes if code not in skipped]
        examples = replace(examples, for_people=_refused_rows(state, codes, "Rows to fix", to_fix))
    findings = Findings(
        figures=[
            Figure("rows", "Rows", rows),
            Figure("scored", "Scored", rows - refused),
            Figure("refused", "Refused", refused),
            Figure("total", f"Total {main.replace('_', ' ')}", state.get("total")),
        ],
        sections=[
            Section(
                "errors",
                "Errors by code",
                ("error_code", "rows"),
                [
                    {"error_code": code, "rows": count, "refuses": code in state["examples"]}
                    for code, count in errors
                ],
                bars="rows",
                priority=Priority.ACTION if to_fix or not refused else Priority.DETAIL,
                as_counts=True,
            ),
            examples,
        ],
        notices=[
            f"{text} ({counted(count, 'row')})." for text, count in sorted(state["notices"].items())
        ],
    )
    if state["blank_lines"]:
        findings.figures.append(Figure("blank_lines", "Blank lines skipped", state["blank_lines"]))
    for kind, count in skips.items():
        key = f"{kind.replace(' ', '_')}s"
        findings.figures.append(Figure(key, f"{kind.capitalize()}s", count))
        if count:
            findings.remarks.append(f"{counted(count, kind)} {was(count)} skipped")
    if skipped:
        findings.figures.append(Figure("rows_to_mend", "Rows to fix", to_fix))
    if to_fix:
        findings.alerts.append(f"{to_fix:,} of {counted(rows, 'row')} {was(to_fix)} refused")
    elif refused:
        findings.all_clear.append(f"{counted(rows - refused, noun)} {was(rows - refused)} counted")
    elif rows:
        findings.all_clear.append(f"{counted(rows, noun)} {was(rows)} scored")
    else:
        findings.all_clear.append("the input has no rows")
    return findings


def mismatches(noun: str, wrong: str, title: str, shown: tuple[str, ...], delta: str) -> Listing:
    """The rows whose recorded value differs from ours, as in "3 of 412 {noun}s were {wrong}"."""

    def measure(scored: Scored) -> Counts:
        if scored.unreadable is None:
            return {}
        unreadable = {"unreadable": int(np.count_nonzero(scored.unreadable))}
        if scored.mismatched is None:
            # The run has no results to compare them with.
            return unreadable | {"count": 0, "examples": []}
        deltas = scored.results[delta]
        compared = {"compared": len(deltas) - deltas.null_count}
        return first_rows(scored, scored.mismatched, shown) | compared | unreadable

    def describe(state: Counts) -> Findings:
        count, compared, unreadable = state["count"], state.get("compared"), state["unreadable"]
        findings = Findings(
            figures=[
                Figure("compared", "Compared", compared),
                Figure("mismatches", "Mismatches", None if compared is None else count),
                Figure("unreadable_recorded", "Unreadable records", unreadable),
            ]
        )
        if count and compared:
            findings.alerts.append(f"{count:,} of {counted(compared, noun)} {was(count)} {wrong}")
        elif compared:
            findings.all_clear.append(f"no {noun} was {wrong}")
        if compared is None:
            unchecked = f"The {noun} that each row records was not checked."
            findings.notices.append(Detail(f"{unchecked} Pass --mismatches PATH to check it."))
        if unreadable:
            findings.alerts.append(f"{counted(unreadable, 'recorded value')} could not be read")
        return findings

    columns = ("file", "line", *shown)
    return Listing("mismatch_examples", title, columns, ALL_MISMATCHES, measure, describe)


def _fits_a_sheet(batch: Batch) -> bool:
    """Whether a spreadsheet could have written the batch's file, as far as it has been read."""
    return not len(batch) or bool(batch.lines[-1] <= SHEET_ROWS)


@dataclass(frozen=True)
class RowsOfTotals:
    """Spots a spreadsheet's row of totals, which would be scored like any other."""

    columns: tuple[str, ...]

    def measure(self, scored: Scored) -> _Sums:
        batch = scored.batch
        if not len(batch):
            return {}
        files = batch.files()
        state: _Sums = {file: {} for file in files}
        if not _fits_a_sheet(batch):
            return state
        for name in self.columns:
            if name in batch.columns:
                values = read_numbers(
                    batch.columns[name], NumberFormat(None, batch.semicolon_file)
                ).values
                for file, rows in files.items():
                    own = values[rows]
                    line = int(batch.lines[rows.stop - 1])
                    state[file][name] = [
                        exact_sum(own),
                        int(np.count_nonzero(own)),
                        int(own[-1]),
                        line,
                    ]
        return state

    def merge(self, earlier: _Sums, later: _Sums) -> _Sums:
        for file, columns in later.items():
            before = earlier.get(file, {})
            for name in columns.keys() & before.keys():
                columns[name][0] += before[name][0]
                columns[name][1] += before[name][1]
            earlier[file] = columns
        return earlier

    def report(self, state: _Sums) -> Findings:
        notices = [
            f"{file}, line {line:,}: the last row's {name}, {last:,}, is the sum of those above. "
            "If it is a row of totals, delete it: it is read like any other row."
            for file, columns in state.items()
            for name, (total, addends, last, line) in columns.items()
            if last and total == 2 * last and addends > 2
        ]
        return Findings(alerts=["a row of totals may count"] if notices else [], notices=notices)
