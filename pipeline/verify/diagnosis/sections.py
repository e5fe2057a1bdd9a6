"""Lays a diagnosis out as figures, sections and clauses of the headline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pipeline.report.model import Figure, Findings, Priority, Row, Section
from pipeline.wording import clipped, counted

_PATTERNS_SHOWN = 3
_KNOWN_FAULTS_SHOWN = 6
# The faults that another tile set accounts for.
_LETTER_FAULTS = ("letter_value", "letter_missing")


class Share(NamedTuple):
    """Some differences, and how many of them the faults explain."""

    rows: int = 0
    explained: int = 0


def _section(key: str, title: str, extent: str, rows: Sequence[Row]) -> Section:
    return Section(key, title, ("message", extent), rows, priority=Priority.CONCLUSION)


def diagnosis_findings(
    differences: Share,
    moved: Share | None = None,
    *,
    adapter: Sequence[Row] = (),
    faults: Sequence[Row] = (),
    patterns: Sequence[Row] = (),
) -> Findings:
    """`adapter` holds a mistake in the adapter, or else the option that the letter faults call for.

    JSON gets every row. People get the largest patterns, and that option in place of the letters.
    With a baseline, `moved` is what broke or changed, and people get the known faults in one line.
    """
    faults = sorted(faults, key=lambda row: (not row.get("new"), -row["explains"], row["message"]))
    advice = _section("adapter", "Adapter", "explains", adapter)
    all_faults = _section("diagnoses", "Diagnosis", "explains", faults)
    if adapter:
        faults = [*adapter, *(row for row in faults if row["kind"] not in _LETTER_FAULTS)]
    shown = [row for row in faults if row.get("new", True)]

    all_patterns = _section(
        "patterns", "What the unexplained differences share", "covers", patterns
    )
    largest = sorted(patterns, key=lambda row: -row["covers"])
    shown_patterns = replace(all_patterns, rows=largest[:_PATTERNS_SHOWN], count=len(patterns))

    unexplained = differences.rows - differences.explained
    findings = Findings(
        figures=[
            Figure("explained", "Explained", differences.explained),
            Figure("unexplained", "Unexplained", unexplained),
        ],
        sections=[
            replace(advice, for_people=replace(advice, rows=())),
            replace(all_faults, for_people=replace(all_faults, rows=_with_one_map(shown))),
            replace(all_patterns, for_people=shown_patterns),
        ],
    )
    if moved:
        known = [row for row in faults if not row["new"]]
        unnamed = (
            0 if adapter and not all_faults.rows else unexplained - moved.rows + moved.explained
        )
        findings.sections.append(_section("known", "", "explains", _in_one_line(known, unnamed)))
    if adapter and not all_faults.rows:
        findings.remarks.append("check the adapter first")
    else:
        findings.remarks += _remarks(moved or differences, len(shown), is_new=bool(moved))
    return findings


def _remarks(differences: Share, faults: int, *, is_new: bool) -> list[str]:
    unexplained, remarks = differences.rows - differences.explained, []
    if is_new and faults:
        remarks.append(counted(faults, "new fault"))
    elif is_new and differences.explained and not unexplained:
        remarks.append("the faults in the baseline explain this, so none of them is new")
    elif differences.explained and not is_new:
        share = counted(differences.explained, "difference") if unexplained else "every difference"
        remarks.append(f"{counted(faults, 'fault explains', 'faults explain')} {share}")
    if unexplained:
        remarks.append(f"{counted(unexplained, 'difference is', 'differences are')} unexplained")
    return remarks


def _with_one_map(rows: Sequence[Row]) -> list[Row]:
    """Every wrong square has the whole map, which is drawn once."""
    first = next((row for row in rows if "map" in row), None)
    return [row if row is first else {**row, "map": ()} for row in rows]


def _in_one_line(known: Sequence[Row], unexplained: int) -> list[Row]:
    said = [clipped(row["message"].split("; ")[0], 100) for row in known[:_KNOWN_FAULTS_SHOWN]]
    if len(known) > len(said):
        said.append(counted(len(known) - len(said), "more fault"))
    if unexplained:
        said.append(f"{counted(unexplained, 'difference has', 'differences have')} no named cause")
    return [{"kind": "known", "message": ". ".join(said), "known": True}] if said else []
