"""Lays a diagnosis out as figures, sections and clauses of the headline."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.summary.model import Figure, Findings, Priority, Row, Section
from pipeline.wording import counted

_PATTERNS_SHOWN = 3
# The faults that another tile set accounts for.
_LETTER_FAULTS = ("letter_value", "letter_missing")


def _section(key: str, title: str, extent: str, rows: Sequence[Row]) -> Section:
    return Section(key, title, ("message", extent), rows, priority=Priority.CONCLUSION)


def diagnosis_findings(
    differences: int,
    explained: int = 0,
    *,
    adapter: Sequence[Row] = (),
    faults: Sequence[Row] = (),
    patterns: Sequence[Row] = (),
) -> Findings:
    """`adapter` holds a mistake in the adapter, or else the option that the letter faults call for.

    JSON gets every row. People get the largest patterns, and that option in place of the letters.
    """
    faults = sorted(faults, key=lambda row: (not row.get("new"), -row["explains"], row["message"]))
    advice = _section("adapter", "Adapter", "explains", adapter)
    all_faults = _section("diagnoses", "Diagnosis", "explains", faults)
    if adapter:
        faults = [*adapter, *(row for row in faults if row["kind"] not in _LETTER_FAULTS)]
    shown_faults = replace(all_faults, rows=faults)

    all_patterns = _section(
        "patterns", "What the unexplained differences share", "covers", patterns
    )
    largest = sorted(patterns, key=lambda row: (row.get("known", False), -row["covers"]))
    shown_patterns = replace(all_patterns, rows=largest[:_PATTERNS_SHOWN], count=len(patterns))

    unexplained = differences - explained
    findings = Findings(
        figures=[
            Figure("explained", "Explained", explained),
            Figure("unexplained", "Unexplained", unexplained),
        ],
        sections=[
            replace(advice, for_people=replace(advice, rows=())),
            replace(all_faults, for_people=shown_faults),
            replace(all_patterns, for_people=shown_patterns),
        ],
    )
    if adapter and not all_faults.rows:
        findings.remarks.append("check the adapter first")
        return findings
    if explained:
        share = f"{explained:,}" if unexplained else "every difference"
        findings.remarks.append(
            f"{counted(len(faults), 'fault explains', 'faults explain')} {share}"
        )
    if unexplained:
        findings.remarks.append(
            f"{counted(unexplained, 'difference is', 'differences are')} unexplained"
        )
    return findings
