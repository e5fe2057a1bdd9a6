"""What the renderings for people share: which columns to show, and how a value reads."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pipeline.report.model import Key, Row, Section
from pipeline.wording import clipped, counted, visible

_LONGEST_NAME = 100
_LONGEST_MESSAGE = 500
_LABELS = {
    "error_message": "What is wrong",
    "error_code": "Code",
    "is_red": "Red",
    "score_delta": "Difference",
    "level_delta": "Difference",
    "win_percentage": "Win %",
    "mis_scored_plays": "Mis-scored plays",
}


def is_number(value: Any) -> bool:
    """Whether the value is a number, and no boolean or id."""
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool | Key)


def cell(value: Any, column: str = "") -> str:
    """A value as people read it: with thousands marks, cut short, and with controls spelt out."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if is_number(value):
        if column.endswith("_delta") and value:
            return f"{value:+,}"
        return f"{value:,}"
    text = str(value)
    if column == "file" and len(text) > _LONGEST_NAME:
        return visible("…" + text[1 - _LONGEST_NAME :])
    return clipped(
        visible(text[: _LONGEST_MESSAGE + 1]),
        _LONGEST_MESSAGE if column.endswith("message") else _LONGEST_NAME,
    )


def conclusion(row: Row) -> tuple[str, str]:
    """The heading of a diagnosis or a pattern, and any sentence on how many rows it is about."""
    heading = cell(row["message"], "message")
    if row.get("new"):
        heading = f"{'Changed' if row.get('known') else 'New'}: {heading}"
    elif row.get("known"):
        heading = f"Known: {heading}"
    if "covers" in row:
        return heading, f"Covers {counted(row['covers'], 'row')}. "
    if "explains" not in row:
        return heading, ""
    if not row["explains"]:
        return heading, "Another fault is at work in all its rows. "
    return heading, f"Explains {counted(row['explains'], 'row')}. "


def label(column: str) -> str:
    """A column's heading."""
    return cell(_LABELS.get(column) or column[:1].upper() + column[1:].replace("_", " "))


def shown_columns(section: Section, rows: Sequence[Row]) -> list[str]:
    """The columns that hold anything, without a file name that every row shares."""
    columns = [
        name for name in section.columns if any(row.get(name) not in (None, "") for row in rows)
    ]
    return [name for name in columns if name != "file" or not shared_file(section, rows)]


def shared_file(section: Section, rows: Sequence[Row]) -> str:
    """The file that all the rows are from, or nothing."""
    if "file" in section.columns:
        files = {row.get("file") for row in rows}
    else:
        files = set()
    if len(files) == 1:
        return cell(files.pop(), "file")
    return ""


def is_numeric(rows: Sequence[Row], column: str) -> bool:
    """Whether the column should be aligned to the right."""
    return any(is_number(row.get(column)) for row in rows) or all(
        str(row.get(column) or 0).lstrip("-").isdecimal() for row in rows
    )


def bar_shares(section: Section, rows: Sequence[Row]) -> list[float]:
    """The length of each row's bar, from 0 to 1."""
    values = [max(0.0, float(row.get(section.bars or "") or 0)) for row in rows]
    return [value / (max(values) or 1) for value in values]


def remainder(section: Section, shown: int) -> str:
    """Where the rest of a capped list is."""
    if shown >= section.length:
        return ""
    return (
        f"Showing {shown:,} of {section.length:,}; "
        f"{section.rest or 'the JSON report holds the rest'}."
    )


def split(section: Section) -> list[tuple[str, Section]]:
    """The section's tables, each with its own heading, which is empty if there is only one."""
    parts: dict[str, list[Row]] = {}
    for row in section.rows:
        values = (
            (f"{label(name)} ", cell(row[name])) for name in section.split_by if row.get(name)
        )
        names = (kind + value.removeprefix(kind) for kind, value in values)
        parts.setdefault(", ".join(names), []).append(row)
    columns = tuple(name for name in section.columns if name not in section.split_by)
    return [(title, replace(section, columns=columns, rows=rows)) for title, rows in parts.items()]
