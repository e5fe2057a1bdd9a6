"""The tallies that account for rows: scored, refused, and recorded wrongly."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.batch import Scored
from pipeline.columns.sums import exact_sum
from pipeline.summary.model import MOST_EXAMPLES, Figure, Findings, Priority, Section
from pipeline.summary.tally import added
from pipeline.wording import counted, was

EXAMPLES_PER_CODE = 3


@dataclass(frozen=True)
class RowCounts:
    noun: str
    main: str

    def measure(self, scored: Scored) -> dict[str, Any]:
        errors: Counter[str] = Counter()
        first_rows: dict[str, list[int]] = {}
        for fault in scored.checks.faults:
            errors[fault.code] += len(fault.rows)
            if scored.checks.refused[fault.rows[0]]:
                first_rows.setdefault(fault.code, []).extend(fault.rows[:EXAMPLES_PER_CODE])
        shown = ("error_code", "error_column", "error_message")
        return {
            "rows": len(scored),
            "refused": int(np.count_nonzero(scored.checks.refused)),
            "blank_lines": scored.batch.blank_lines,
            "total": exact_sum(scored.values(self.main) * scored.good),
            "errors": dict(errors),
            "examples": {
                code: scored.records(np.sort(rows)[:EXAMPLES_PER_CODE], shown)
                for code, rows in first_rows.items()
            },
            "notices": dict(scored.batch.notices + scored.checks.notices),
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, EXAMPLES_PER_CODE)

    def report(self, state: dict[str, Any]) -> Findings:
        rows, refused = state["rows"], state["refused"]
        errors = sorted(state["errors"].items(), key=lambda item: (-item[1], item[0]))
        # One example of every code comes before a second of any, so that a short list shows them
        # all.
        lists = [state["examples"].get(code, []) for code, _ in errors]
        examples = [
            found[turn] for turn in range(EXAMPLES_PER_CODE) for found in lists if turn < len(found)
        ]
        examples[: len(lists)] = sorted(
            examples[: len(lists)], key=lambda row: (row["file"], row["line"])
        )
        findings = Findings(
            figures=[
                Figure("rows", "Rows", rows),
                Figure("scored", "Scored", rows - refused),
                Figure("refused", "Refused", refused),
                Figure("total", f"Total {self.main.replace('_', ' ')}", state["total"]),
            ],
            sections=[
                Section(
                    "errors",
                    "Errors by code",
                    ("error_code", "rows"),
                    [{"error_code": code, "rows": count} for code, count in errors],
                    bars="rows",
                    priority=Priority.ACTION,
                    as_counts=True,
                ),
                Section(
                    "error_examples",
                    "Refused rows",
                    ("file", "line", "error_code", "error_message"),
                    examples,
                    count=refused,
                    rest="--errors PATH writes them all",
                    priority=Priority.ACTION,
                ),
            ],
            notices=[
                f"{text} ({counted(count, 'row')})."
                for text, count in sorted(state["notices"].items())
            ],
        )
        if state["blank_lines"]:
            findings.figures.append(
                Figure("blank_lines", "Blank lines skipped", state["blank_lines"])
            )
        if refused:
            findings.alerts.append(f"{refused:,} of {counted(rows, 'row')} {was(refused)} refused")
        elif rows:
            findings.all_clear.append(
                f"{counted(rows, self.noun)} {was(rows)} scored, none refused"
            )
        else:
            findings.all_clear.append("the input has no rows")
        return findings


@dataclass(frozen=True)
class Mismatches:
    """The rows whose recorded value differs from ours."""

    noun: str
    # As in "3 of 412 plays were mis-scored".
    wrong: str
    title: str
    shown: tuple[str, ...]
    delta: str

    def measure(self, scored: Scored) -> dict[str, Any]:
        if scored.mismatched is None or scored.unreadable is None:
            return {}
        deltas = scored.results[self.delta]
        rows = np.flatnonzero(scored.mismatched)
        return {
            "compared": len(deltas) - deltas.null_count,
            "mismatches": len(rows),
            "unreadable": int(np.count_nonzero(scored.unreadable)),
            "examples": scored.records(rows[:MOST_EXAMPLES], self.shown),
        }

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return added(earlier, later, MOST_EXAMPLES)

    def report(self, state: dict[str, Any]) -> Findings:
        if not state:
            return Findings()
        count, unreadable = state["mismatches"], state["unreadable"]
        findings = Findings(
            figures=[
                Figure("compared", "Compared", state["compared"]),
                Figure("mismatches", "Mismatches", count),
            ],
            sections=[
                Section(
                    "mismatch_examples",
                    self.title,
                    ("file", "line", *self.shown),
                    state["examples"],
                    count=count,
                    rest="--mismatches PATH writes them all",
                    priority=Priority.ACTION,
                )
            ],
        )
        if count:
            findings.alerts.append(
                f"{count:,} of {counted(state['compared'], self.noun)} {was(count)} {self.wrong}"
            )
        elif state["compared"]:
            findings.all_clear.append(f"no {self.noun} was {self.wrong}")
        findings.figures.append(Figure("unreadable_recorded", "Unreadable records", unreadable))
        if unreadable:
            findings.alerts.append(f"{counted(unreadable, 'recorded value')} could not be read")
        return findings
