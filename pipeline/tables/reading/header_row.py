"""Finding the header among a file's first rows, and the separator under which it makes sense."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.columns.matching import ColumnSpec
from pipeline.errors import NoTable, ScorepipeError
from pipeline.tables import limits
from pipeline.tables.reading.base import HEAD_ROWS
from pipeline.tables.sources import no_table
from pipeline.wording import counted

SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 100
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MOST_LINES_SAMPLED = 2000


@dataclass(frozen=True)
class Dialect:
    names: tuple[str, ...]
    # None in a file of one column, where a line is a cell whatever it holds.
    separator: str | None
    # A space follows every separator.
    padded: bool = False
    # The cells that a row usually has, empty ones after the last column included.
    width: int = 1
    # The cells of the header, likewise.
    header_width: int = 1
    # Where the data starts.
    skipped_bytes: int = 0
    first_line: int = 1
    # The first rows, by which a copy of the file is known.
    head: tuple[list[str], ...] = ()


def headless_names(wanted: ColumnSpec) -> tuple[str, ...]:
    """The name that --no-header gives the file's one column."""
    needed = [own for own in wanted.required if wanted.excused_by.get(own) not in wanted.required]
    if len(needed) != 1:
        raise ScorepipeError(
            f"--no-header reads one column, but this run needs {', '.join(needed)}."
        )
    return (wanted.headers.get(needed[0]) or needed[0],)


def header_row(
    rows: Sequence[Sequence[str]], wanted: ColumnSpec
) -> tuple[int, tuple[bool, int, int]]:
    """The row that is most like a header, and how good a one it is.

    Only titles may lie above it.
    """
    best, best_merit = 0, (False, -1, 0)
    filled = [[cell for cell in row if cell.strip()] for row in rows[:MOST_TITLE_LINES]]
    for place, cells in enumerate(filled):
        found = wanted.found_in(cells)
        if not cells or (
            cells[0].startswith("#")
            and cells[0].strip() != "#"
            and not _is_last_comment(filled, place)
        ):
            continue
        merit = (
            found.issuperset(wanted.required),
            len(found),
            len(cells) if found or best_merit[1] < 0 else 0,
        )
        if merit[:2] > best_merit[:2] and all(
            _is_title(filled, above, len(cells)) for above in range(place)
        ):
            best, best_merit = place, merit
    return best, best_merit


def _is_last_comment(rows: Sequence[Sequence[str]], place: int) -> bool:
    """A header may itself start with `#`, as in `#id,word`; a comment has a space after it."""
    return len(rows[place]) > 1 and not rows[place][0].startswith("# ")


def _is_title(rows: Sequence[Sequence[str]], place: int, header_cells: int) -> bool:
    cells = rows[place]
    if not cells or cells[0].startswith("#") or len(cells) < header_cells or not rows[place + 1]:
        return True
    return place < 5 and " " in cells[0].strip()


def note_titles(name: str, titles: Sequence[Sequence[str]], notices: list[str]) -> None:
    """Add a notice if any text stood above the header."""
    if count := sum(any(cell.strip() for cell in row) for row in titles):
        notices.append(f"{name}: skipped {counted(count, 'line')} above the header.")


def check_width(name: str, count: int, most: int = limits.COLUMNS) -> None:
    """Stop if the file has more columns than the limit."""
    if count > most:
        raise ScorepipeError(f"{name} has {count:,} columns; the limit is {most:,}.")


def _cells(lines: Sequence[str], separator: str, *, padded: bool = True) -> tuple[list[str], int]:
    """The first record of these lines, and how many of them it takes."""
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
        return next(reader, []), reader.line_num
    except csv.Error:
        return lines[0].rstrip("\r\n").split(separator), 1


def find_dialect(name: str, head: bytes, wanted: ColumnSpec, notices: list[str]) -> Dialect:
    """The header and the separator that best fit the wanted columns, from the first lines."""
    lines = []
    for found in _LINE.finditer(head.decode("utf-8", "surrogateescape")):
        lines.append(found.group())
        if len(lines) == _MOST_LINES_SAMPLED:
            break
    if not any(line.strip() for line in lines):
        raise NoTable(
            f"{name} is empty. It needs at least a header with {', '.join(wanted.required)}."
        )
    stated = re.fullmatch(r'"?sep=([ -~\t])"?[,;\t|]*\s*', lines[0], re.I)
    start = 1 if stated and len(lines) > 1 else 0
    choices = []
    for separator in stated.group(1) if stated else SEPARATORS:
        places = range(start, min(len(lines), MOST_TITLE_LINES))
        rows = [_cells(lines[at : at + 10], separator)[0] for at in places]
        place, merit = header_row(rows, wanted)
        choices.append((merit, separator, start + place, rows[:place]))
    _, separator, place, titles = max(choices, key=lambda choice: choice[0])
    note_titles(name, titles, notices)

    names, taken = _cells(lines[place:], separator, padded=False)
    padded = len(names) > 1 and all(cell[:1] in (" ", "") for cell in names[1:]) and any(names[1:])
    if padded:
        names, taken = _cells(lines[place:], separator)
    check_width(name, len(names))
    if not wanted.found_in(names).issuperset(wanted.required):
        _explain_odd_header(name, lines[place], names, wanted)
    start = place + taken
    width, named = len(names), len(names)
    samples = [_cells([line], separator)[0] for line in lines[start:]]
    while (
        named > 1
        and not names[named - 1].strip()
        and not any("".join(row[named - 1 :]).strip() for row in samples)
    ):
        named -= 1
    if width > 1 and samples and not "".join(samples[0][named:]).strip():
        width = max(named, len(samples[0]))
    return Dialect(
        names=tuple(_readable(cell) for cell in names[:named]),
        separator=separator if len(names) > 1 else None,
        padded=padded,
        width=width,
        header_width=len(names),
        skipped_bytes=len("".join(lines[:start]).encode("utf-8", "surrogateescape")),
        first_line=start + 1,
        head=tuple(row[:named] for row in samples[:HEAD_ROWS] if any(row)),
    )


def _explain_odd_header(name: str, line: str, cells: Sequence[str], wanted: ColumnSpec) -> None:
    """Stop with the cause, where listing the header's cells would not show it."""
    if re.search("[\x00-\x08\x0e-\x1a\x1c-\x1f]", line):
        raise no_table(name)(
            f"{name} is no table that scorepipe can read: it starts with binary data. "
            "Save it as CSV in UTF-8, as Parquet or as .xlsx."
        )
    if len(cells) == 1 and re.search("[،؛]", line):
        raise ScorepipeError(
            f'{name} has "،" or "؛" between its columns. Put an ASCII comma there, or use .xlsx.'
        )
    is_one_quoted_cell = len(cells) == 1 and line.lstrip().startswith('"')
    inner_cells = (cell for separator in SEPARATORS for cell in _cells(cells, separator)[0])
    if is_one_quoted_cell and wanted.found_in(inner_cells):
        raise ScorepipeError(
            f"{name}: every line is one quoted cell, as when a spreadsheet opens a CSV file with "
            "the wrong separator and saves it again. Use the original, "
            "or split it with Text to Columns."
        )


def _readable(cell: str) -> str:
    return cell.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
