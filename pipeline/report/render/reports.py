"""The JSON report, and which rendering a report's name asks for."""

import json
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from pipeline.errors import ScorepipeError
from pipeline.report.model import Summary
from pipeline.tables.locations import Location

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
    """The JSON report. It holds no clock time, so the same input gives the same bytes."""
    return json_text(as_data(summary))


def renderer_for(path: str) -> Callable[[Summary], str]:
    """The function that makes the report that this path's extension names."""
    location = Location.of(path)
    suffix = PurePath(location.name.lower()).suffix
    if suffix == ".md":
        from pipeline.report.render.markdown import render_markdown

        return render_markdown
    if suffix in (".html", ".htm"):
        from pipeline.report.render.html import render_html

        return render_html
    if suffix == ".xml":
        from pipeline.report.render.junit import render_junit

        return render_junit
    if suffix == ".json" or location.is_stream or location.path.startswith("/dev/"):
        return render_json
    raise ScorepipeError(
        f"{location.name}: a report's name must end in .json, .md, .html or, for JUnit, .xml."
    )
