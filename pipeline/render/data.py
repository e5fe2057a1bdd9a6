"""The summary as JSON. It holds no clock time, so the same input gives the same bytes."""

import json
from typing import Any

from pipeline.summary.model import Summary

FORMAT_VERSION = 1


def as_data(summary: Summary) -> dict[str, Any]:
    """The summary as plain values, under the keys of the JSON report."""
    data: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "job": summary.job,
        "headline": summary.headline,
    }
    data |= {figure.key: figure.value for figure in summary.figures}
    for section in summary.sections:
        if section.as_counts:
            data[section.key] = {
                row[section.columns[0]]: row[section.columns[1]] for row in section.rows
            }
        else:
            data[section.key] = list(section.rows)
    data["omitted"] = {
        section.key: left
        for section in summary.sections
        if (left := section.length - len(section.rows))
    }
    data["notices"] = list(summary.notices)
    return data


def json_text(data: Any) -> str:
    """Plain values as indented JSON."""
    # Totals past 64 bits arrive as decimals. Escaping all but ASCII keeps controls from a terminal.
    return json.dumps(data, indent=2, default=int) + "\n"


def render_json(summary: Summary) -> str:
    """The JSON report."""
    return json_text(as_data(summary))
