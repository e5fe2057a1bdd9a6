"""The summary as Markdown, short enough for a pull request."""

import re
from collections.abc import Iterable
from dataclasses import replace

from pipeline.report.model import Section, Summary
from pipeline.report.render.cells import (
    cell,
    conclusion,
    is_numeric,
    label,
    remainder,
    shared_file,
    shown_columns,
    split,
)

# Code hosts find mentions, issue numbers and emoji after removing backslashes, but not in code.
_MENTION = r"(?P<mention>(?:@[\w/-]+|#\d+|\bGH-\d+|:[a-z_+-]+:)+)"
_MARKUP = r"[\\`*\[\]<>|&~$#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]"
_ACTIVE = re.compile(f"{_MENTION}|{_MARKUP}", re.I)


def escaped(text: str) -> str:
    """The text with nothing left in it that Markdown would act on."""
    return _ACTIVE.sub(lambda found: f"`{found[0]}`" if found["mention"] else f"\\{found[0]}", text)


def table_row(cells: Iterable[str]) -> str:
    """One line of a table."""
    return f"| {' | '.join(cells)} |"


def _table(section: Section) -> list[str]:
    rows = [
        {**row, "message": conclusion(row)[0]} if "test" in row else row for row in section.rows
    ]
    columns = shown_columns(section, rows)
    file = shared_file(section, rows)
    table = [
        table_row(escaped(label(name)) for name in columns),
        table_row("--:" if is_numeric(rows, name) else "---" for name in columns),
    ]
    table += [table_row(escaped(cell(row.get(name), name)) for name in columns) for row in rows]
    return [f"In {escaped(file)}:" if file else "", "\n".join(table)]


def _section(section: Section) -> list[str]:
    rows = section.rows[: section.rows_in_markdown]
    if not rows:
        return []
    if not section.title:
        return [escaped(conclusion(row)[0]) for row in rows]
    blocks = [f"## {escaped(cell(section.title))}"]
    for title, part in split(replace(section, rows=rows)):
        blocks += [title and f"### {escaped(title)}", *_table(part)]
    # Indented lines are code, in which nothing needs escaping.
    tests = [row["test"] for row in rows if "test" in row]
    blocks += (
        ["A test to paste for each:", "\n".join(f"    {test}" for test in tests)] if tests else []
    )
    drawings = [rows[0].get("picture", ()), *(row.get("map", ()) for row in rows)]
    blocks += ["\n".join(f"    {line}" for line in lines) for lines in drawings]
    return [*blocks, escaped(remainder(section, len(rows))), escaped(section.advice)]


def render_markdown(summary: Summary) -> str:
    """The Markdown report."""
    figures = [table_row([figure.label, cell(figure.value)]) for figure in summary.shown_figures]
    blocks = [
        f"# {summary.title}",
        f"**{escaped(summary.headline)}**",
        "\n".join(["| Figure | Value |", "| --- | --: |", *figures]),
    ]
    blocks += [f"> Note: {escaped(cell(notice, 'message'))}" for notice in summary.shown_notices]
    blocks += [block for section in summary.shown_sections for block in _section(section)]
    return "\n\n".join(filter(None, blocks)) + "\n"
