"""The summary on a terminal. Every cell is a Text, so that nothing in it is read as markup."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import IO

import pyarrow as pa
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pipeline.report.model import Priority, Row, Section, Summary
from pipeline.report.render.cells import (
    bar_shares,
    cell,
    conclusion,
    is_numeric,
    label,
    remainder,
    shared_file,
    shown_columns,
    split,
)
from pipeline.wording import visible

# For one screen: the rows shared among the lists that need action, and those of the main table.
_ROWS_TO_ACT_ON = 7
_MAIN_ROWS = 12
# For one screen: how many findings come with their test, and how long that may be.
_MOST_TESTS = 6
_LONGEST_TEST = 2000
_BAR_WIDTH = 24
_WIDTH_OF_A_LOG = 120


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit 1, which here means that a check failed."""
        self.quiet = True


def console_on(stream: IO[str]) -> Console:
    """A console that reads no markup, and that outlives a broken pipe."""
    console = _Console(file=stream, markup=False, emoji=False, highlight=False)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        console.width = _WIDTH_OF_A_LOG
    return console


def glyph(console: Console, fine: str, plain: str) -> str:
    """The `fine` character where the terminal can show it, else the `plain` one."""
    if console.encoding.startswith("utf"):
        return fine
    return plain


def print_rows(
    console: Console, section: Section, rows: Sequence[Row], *, is_brief: bool = False
) -> None:
    """Print rows as a table, or as a list where a table would not fit."""
    columns = shown_columns(section, rows)
    cells = [{name: Text(cell(row.get(name), name)) for name in columns} for row in rows]
    if section.drawing and section.drawing.restyle:
        for row, texts in zip(rows, cells, strict=True):
            section.drawing.restyle(console, row, texts)
    numeric = {name for name in columns if is_numeric(rows, name)}
    # Prose and paths may wrap. Numbers and names may not, or they would be misread.
    loose = {
        name
        for name in columns
        if name in ("file", "game") or max(texts[name].cell_len for texts in cells) > 28
    }
    widths = {
        name: max(
            *map(len, label(name).split() or [""]), *(texts[name].cell_len for texts in cells)
        )
        for name in columns
    }
    needed = sum(2 + (min(width, 24) if name in loose else width) for name, width in widths.items())
    if needed > console.width:
        for texts in cells:
            pairs = [
                Text.assemble((f"{label(name)}: ", "dim"), text)
                for name, text in texts.items()
                if text
            ]
            console.print(Text("- ") + Text(", ").join(pairs))
        return
    table = Table(
        box=None if is_brief else box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=not is_brief,
        header_style="dim",
    )
    roomy = sum(2 + max(width, len(label(name))) for name, width in widths.items()) <= console.width
    for name in columns:
        width = None if name in loose or roomy else widths[name]
        table.add_column(
            Text(label(name)),
            justify="right" if name in numeric else "left",
            overflow="fold",
            width=width,
        )
    has_bars = section.bars and len(rows) > 1 and roomy and needed + _BAR_WIDTH + 12 < console.width
    for texts, share in zip(cells, bar_shares(section, rows), strict=True):
        if has_bars:
            bar = Text(glyph(console, "▇", "#") * round(share * _BAR_WIDTH), "cyan")
            table.add_row(*texts.values(), bar)
        else:
            table.add_row(*texts.values())
    console.print(table)


def print_records(console: Console, rows: Sequence[Row]) -> None:
    """Print rows that belong to no section, with all their columns."""
    if rows:
        print_rows(console, Section("", "", tuple(rows[0]), rows), rows)


def has_tests(conclusions: Sequence[Section]) -> bool:
    """Whether they have any finding, besides the line on the faults that a baseline knows."""
    return any("test" in row for section in conclusions for row in section.rows)


def print_conclusions(
    console: Console, sections: Sequence[Section], *, is_brief: bool = False
) -> None:
    """Print each finding with its test. Only the first is drawn."""
    is_first = True
    for section in sections:
        if not has_tests([section]):
            console.print(Text(f"\n{conclusion(section.rows[0])[0]}.", "dim"), soft_wrap=True)
            continue
        console.print(Text.assemble("\n", (section.title, "bold")))
        has_more_tests = False
        for number, row in enumerate(section.rows, 1):
            heading, extent = conclusion(row)
            console.print(Text(f"{number}. {heading}.", "yellow"), soft_wrap=True)
            for line in row.get("map", ()):
                console.print(Text(f"   {line}"), soft_wrap=True)
                is_first = False
            if is_brief and (number > _MOST_TESTS or len(row["test"]) > _LONGEST_TEST):
                has_more_tests = True
                continue
            console.print(Text(f"   {extent}A test to paste:", "dim"))
            # Unwrapped and not indented, so that it can be copied as one line.
            console.print(Text(row["test"]), soft_wrap=True)
            for line in row.get("picture", ()) if is_first else ():
                console.print(Text(f"   {line}"), soft_wrap=True)
            is_first = False
        if has_more_tests:
            console.print(Text("--verbose gives a test for each.", "dim"))
        if note := remainder(section, len(section.rows)):
            console.print(Text(note, "dim"))


def print_section(console: Console, section: Section, *, is_brief: bool = False) -> None:
    """Print a section's title and its first rows."""
    if section.as_counts:
        rows = section.rows
    else:
        rows = section.rows[: section.rows_on_terminal]
    for title, part in split(replace(section, rows=rows)):
        heading = ": ".join(filter(None, [cell(section.title), title]))
        file = shared_file(part, rows)
        console.print(
            Text.assemble("\n", (heading, "bold"), (f" in {file}" if file else "", "dim"))
        )
        print_rows(console, part, part.rows, is_brief=is_brief)
    if note := remainder(section, len(rows)):
        console.print(Text(note, "dim"))
    if section.advice:
        console.print(Text(section.advice, "dim"), soft_wrap=True)


def print_notices(console: Console, notices: Sequence[str]) -> None:
    """Print each notice on a line of its own."""
    for notice in notices:
        lines = notice.split("\n")
        console.print(
            Text.assemble(("Note: ", "yellow"), "\n".join(map(visible, lines))), soft_wrap=True
        )


def _shortened(section: Section, most: int) -> Section:
    """The section with about so many rows, shared among its divisions."""
    parts = [part.rows for _, part in split(section)][:most]
    each = most if len(section.rows) <= most else most // len(parts)
    rows = [row for part in parts for row in part[:each]]
    rest = section.rest or "--verbose shows more"
    return replace(section, rows=rows, count=section.length, rest=rest, rows_on_terminal=len(rows))


def print_brief(console: Console, summary: Summary, written: Sequence[str]) -> None:
    """One screen: the headline, what needs action, the main table, and the files written."""
    _print_headline(console, summary)
    print_notices(console, summary.shown_notices)
    shown = [
        section for section in summary.shown_sections if section.rows and section.rows_on_terminal
    ]
    conclusions = [section for section in shown if section.priority == Priority.CONCLUSION]
    urgent = [
        own
        for own in shown
        if own.priority in (Priority.DOUBT, Priority.ACTION) and not own.as_counts
    ]
    others = [section for section in shown if section.priority > Priority.ACTION]
    main = sorted(others, key=lambda section: not section.is_main)[:1]
    if has_tests(conclusions):
        # A diagnosis says more than the rows that it is about.
        urgent, main = [], []
    urgent = [_shortened(section, max(2, _ROWS_TO_ACT_ON // len(urgent))) for section in urgent]
    print_conclusions(console, conclusions, is_brief=True)
    for section in (*urgent, *(_shortened(section, _MAIN_ROWS) for section in main)):
        print_section(console, section, is_brief=True)
    if written:
        console.print(Text(f"\nWrote {', '.join(map(visible, written))}."), soft_wrap=True)


def _print_headline(console: Console, summary: Summary) -> None:
    console.print(Text(summary.headline, "bold yellow" if summary.needs_action else "bold green"))


def print_summary(console: Console, summary: Summary) -> None:
    """Print the headline, the figures, the notices and the sections."""
    _print_headline(console, summary)
    line = Text()
    for figure in summary.shown_figures:
        item = Text.assemble((f"{figure.label} ", "dim"), cell(figure.value))
        if line and line.cell_len + item.cell_len + 3 > console.width:
            console.print(line)
            line = Text()
        line = Text("   ").join([line, item]) if line else item
    console.print(line)
    print_notices(console, summary.notices)
    shown = [own for own in summary.shown_sections if own.rows and own.rows_on_terminal]
    print_conclusions(console, [own for own in shown if own.priority == Priority.CONCLUSION])
    for section in shown:
        if section.priority != Priority.CONCLUSION:
            print_section(console, section)


def print_preview(console: Console, table: pa.Table, rows: int, leading: Sequence[str]) -> None:
    """The first results, with as many columns as fit, the `leading` ones first in line."""
    from pipeline.columns.text import shortened

    texts = {
        name: shortened(column).to_pylist()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
    room, kept = console.width, set[str]()
    for name in dict.fromkeys([*(name for name in leading if name in texts), *texts]):
        width = 2 + max(map(len, [name, *texts[name]]))
        if name != "error_message" and (width <= room or not kept):
            kept.add(name)
            room -= width
    head = [{name: texts[name][row] for name in texts} for row in range(len(table))]
    print_records(console, [{name: row[name] for name in texts if name in kept} for row in head])
    console.print(
        Text(
            f"Showing {len(head):,} of {rows:,} rows; -o PATH writes every row and column.\n", "dim"
        )
    )
