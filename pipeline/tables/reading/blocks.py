"""Delimited text in blocks of whole records, and the careful parsing of a block that Arrow refuses.

Blocks can be parsed in any order. A malformed row keeps its place, its line and its text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    expand_runs,
    mask_from_indices,
    offsets_of,
    segment_sums,
    text_bytes,
    text_from_bytes,
)
from pipeline.columns.bad_bytes import BAD_BYTES, repaired
from pipeline.columns.checks import Checks
from pipeline.tables import limits
from pipeline.tables.batch import Batch
from pipeline.tables.reading.header_row import Dialect

LF, CR, QUOTE, SPACE = b'\n\r" '


def _none() -> Ints:
    return np.zeros(0, np.intp)


@dataclass(frozen=True)
class Quotes:
    """The first and last quote of each quoted run.

    A doubled quote ends one run and starts the next.
    """

    opens: Ints = field(default_factory=_none)
    closes: Ints = field(default_factory=_none)
    # Quotes that start a cell and are never properly closed.
    unclosed: Ints = field(default_factory=_none)
    # Whether every quote is one of `opens` and `closes`.
    regular: bool = True

    def cover(self, places: Ints) -> Mask:
        """Which of these places lie inside quotes."""
        return np.searchsorted(self.opens, places) > np.searchsorted(self.closes, places)

    def before(self, end: int) -> "Quotes":
        """The quotes of the text up to `end`."""
        count = np.searchsorted(self.opens, end)
        return Quotes(
            self.opens[:count],
            self.closes[:count],
            self.unclosed[self.unclosed < end],
            self.regular,
        )


@dataclass(frozen=True)
class Block:
    data: Ints
    quotes: Quotes
    first_line: int
    line_count: int
    is_last: bool


def line_ends(data: Ints) -> Mask:
    """True at the last byte of each line break: LF, CRLF or CR."""
    ends = data == LF
    lone = data == CR
    lone[:-1] &= ~ends[1:]
    return ends | lone


def _paired(data: Ints, dialect: Dialect, *, more_follows: bool) -> Quotes | None:
    """The quoted runs, if taking the quotes two by two makes sense."""
    places = np.flatnonzero(data == QUOTE)
    if len(places) % 2 and not more_follows:
        return None
    opens, closes = places[0::2], places[1::2]
    borders = np.zeros(256, bool)
    borders[[LF, CR, QUOTE, ord(dialect.separator or "\n")]] = True
    if not (
        borders.take(data.take(opens - 1, mode="clip")).all()
        and borders.take(data.take(closes + 1, mode="clip")).all()
    ):
        return None
    return Quotes(opens, np.append(closes, len(data)) if len(places) % 2 else closes)


def _scanned(content: bytes, dialect: Dialect, *, more_follows: bool) -> Quotes:
    """The quoted runs among stray quotes. An unclosed one spoils its own line and no other."""
    separator = re.escape(dialect.separator or "\n").encode()
    border = rb"[\r\n" + separator + rb"]"
    after_space = rb"|(?<=" + separator + rb' ")' if dialect.padded else b""
    cell = re.compile(
        rb'"(?:(?<=\A")|(?<=' + border + rb'")' + after_space + rb")"
        rb'(?:(?P<quoted>(?:[^"]++|"")*+(?:"(?='
        + border
        + rb"|\Z)"
        + (rb"|\Z" if more_follows else b"")
        + rb"))"
        rb'|(?P<literal>[^"\r\n' + separator + rb']*+")|[^\r\n]*+)'
    )
    runs: list[int] = []
    unclosed = []
    for found in cell.finditer(content):
        if found["quoted"] is not None:
            start, end = found.span()
            inner = found["quoted"].count(b'"')
            runs += (
                [quote.start() + start for quote in re.finditer(b'"', found[0])]
                if inner != 1
                else [start, end - 1]
            )
        elif found["literal"] is None:
            unclosed.append(found.start())
    places = np.array(runs + [len(content)] * (len(runs) % 2), np.intp)
    return Quotes(places[0::2], places[1::2], np.array(unclosed, np.intp), regular=False)


def _quotes(content: bytes, data: Ints, dialect: Dialect, *, more_follows: bool) -> Quotes:
    if b'"' not in content:
        return Quotes()
    return _paired(data, dialect, more_follows=more_follows) or _scanned(
        content, dialect, more_follows=more_follows
    )


def _last_record_start(content: bytes, quotes: Quotes) -> int:
    """Where the last record that holds anything begins.

    It may be incomplete, so it waits for more.
    """
    tail = content[-4096:].rstrip(b"\r\n")
    if tail:
        end = max(0, len(content) - 4096) + len(tail)
    else:
        end = len(content.rstrip(b"\r\n"))
    while True:
        newline = content.rfind(b"\n", 0, end)
        end = max(newline, content.rfind(b"\r", newline + 1, end))
        run = int(np.searchsorted(quotes.opens, end)) - 1
        if run < 0 or quotes.closes[run] < end:
            return end + 1
        end = int(quotes.opens[run])


def split_blocks(name: str, chunks: Iterator[bytes], dialect: Dialect) -> Iterator[Block]:
    """The file's data rows, in blocks that end where a record does."""
    line, content, to_skip = dialect.first_line, b"", dialect.skipped_bytes
    chunk = next(chunks, None)
    while chunk is not None:
        content += chunk[to_skip:]
        to_skip = max(0, to_skip - len(chunk))
        chunk = next(chunks, None)
        data = np.frombuffer(content, np.uint8)
        quotes = _quotes(content, data, dialect, more_follows=chunk is not None)
        if chunk is None:
            end = len(content)
        else:
            end = _last_record_start(content, quotes)
        if not end and len(content) > limits.ROW_BYTES:
            # No row is this long, so a quote that is still open was never closed.
            quotes = _quotes(content, data, dialect, more_follows=False)
            end = _last_record_start(content, quotes) or (
                len(content) - 1 if content.endswith(b"\n\n") else 0
            )
        first_break = content.find(b"\n", 0, limits.ROW_BYTES + 1)
        if len(content) > limits.ROW_BYTES and (
            not end or (first_break < 0 and b"\r" not in content[: limits.ROW_BYTES])
        ):
            raise limits.row_too_long(name, line)
        if end:
            data = data[:end]
            breaks = line_ends(data) if b"\r" in content else data == LF
            count = int(np.count_nonzero(breaks)) + (not breaks[-1])
            yield Block(data, quotes.before(end), line, count, chunk is None)
            line, content = line + count, content[end:]


def _flat_cells(block: Block, dialect: Dialect) -> tuple[pa.Array, Ints, Ints]:
    """Every cell in order, and a spare empty one; each record's number of cells; and its end."""
    data = np.append(block.data, np.uint8(LF)) if block.data[-1] not in (LF, CR) else block.data
    quotes = block.quotes
    is_end = line_ends(data)
    borders = np.flatnonzero(
        is_end | (data == ord(dialect.separator)) if dialect.separator else is_end
    )
    borders = borders[~quotes.cover(borders)] if len(quotes.opens) else borders
    closing = is_end.take(borders)
    ends = borders[closing]

    kept = np.ones(len(data), bool)
    kept[borders] = kept[quotes.opens] = False
    kept[quotes.closes] = np.isin(quotes.closes + 1, quotes.opens)
    kept[ends[(data.take(ends) == LF) & (data.take(ends - 1, mode="clip") == CR)] - 1] = False
    if dialect.padded:
        spaces = borders[~closing] + 1
        kept[spaces[data.take(spaces) == SPACE]] = False
    bounds = np.concatenate(
        [[0], borders - np.searchsorted(np.flatnonzero(~kept), borders), [kept.sum()]]
    )
    return text_from_bytes(data[kept], bounds), np.diff(np.flatnonzero(closing), prepend=-1), ends


def _count_in_each(places: Ints, stops: Ints) -> Ints:
    """How many of these places lie in each stretch of text, up to and with its stop."""
    return np.diff(np.searchsorted(places, stops, "right"), prepend=0)


def _swallows_rows(block: Block, dialect: Dialect, ends: Ints, least_cells: int) -> Mask:
    """Find the records, which end at `ends`, with several lines that could each be a row.

    In prose or JSON, a comma has white space after it. So such a one is taken for no separator.
    """
    line_stops = np.union1d(np.flatnonzero(line_ends(block.data)), ends)
    separators = np.flatnonzero(block.data == ord(dialect.separator or "\n"))
    if not dialect.padded:
        following = block.data.take(separators + 1, mode="clip")
        separators = separators[~np.isin(following, (SPACE, CR, LF))]
    enough = max(least_cells - 1, 1) if dialect.separator else 0
    whole_lines = line_stops[_count_in_each(separators, line_stops) >= enough]
    quoted = separators[block.quotes.cover(separators)]
    return (_count_in_each(whole_lines, ends) > 1) & (_count_in_each(quoted, ends) >= enough)


def parse_carefully(block: Block, dialect: Dialect, least_cells: int) -> Batch:
    """`least_cells` is how many cells a row needs to reach the last required column."""
    cells, counts, ends = _flat_cells(block, dialect)
    cells, broken = repaired(cells)
    offsets, width = offsets_of(counts), len(dialect.names)
    lengths = np.diff(text_bytes(cells)[1])
    trimmed_lengths = pc.binary_length(pc.ascii_trim_whitespace(cells)).to_numpy()
    breaks_before = np.searchsorted(np.flatnonzero(line_ends(block.data)), ends)
    lines = block.first_line + np.append(0, breaks_before[:-1] + 1)
    unclosed = mask_from_indices(np.searchsorted(ends, block.quotes.unclosed), len(ends))

    if dialect.separator:
        written = segment_sums(trimmed_lengths, offsets) > 0
    else:
        # With one column, a blank line is an empty cell, unless only blank lines follow it.
        written = np.ones(len(ends), bool)
        if block.is_last:
            filled = (lengths[:-1] > 0) | mask_from_indices(
                np.searchsorted(ends, block.quotes.opens), len(ends)
            )
            written[np.flatnonzero(filled).max(initial=-1) + 1 :] = False
    rows = np.flatnonzero(written)
    starts, counts, spare = offsets[rows], counts[rows], len(cells) - 1
    columns = [
        cells.take(np.where(place < counts, starts + place, spare)) for place in range(width)
    ]

    filled_before = offsets_of(trimmed_lengths > 0)
    surplus = filled_before[starts + counts] > filled_before[starts + np.minimum(counts, width)]
    if surplus.any():
        extra = counts[surplus] - width + 1
        tails = pa.ListArray.from_arrays(
            offsets_of(extra), cells.take(expand_runs(starts[surplus] + width - 1, extra)[1])
        )
        columns[-1] = pc.replace_with_mask(
            columns[-1], surplus, pc.binary_join(tails, dialect.separator)
        )

    checks = Checks(len(rows))
    why = "the row has a quote that is never closed; close it, or double it inside a quoted cell"
    checks.refuse(unclosed[rows], "malformed_row", None, why)
    why = "a quoted cell swallows lines that look like rows; delete the stray quotes"
    swallows = _swallows_rows(block, dialect, ends, least_cells)[rows]
    checks.refuse(swallows, "malformed_row", None, why, may_hide_rows=True)
    named = f", {width} of them named," if dialect.header_width > width else ""
    sizes = (f"the header has {dialect.header_width} cells{named} and this row has ", counts, "; ")
    why = (
        "the surplus is kept in the last column. Put quotes around a cell that holds the separator"
    )
    two_rows = (
        "that is enough for two rows. Give each its own line, "
        "or put quotes around a cell that holds the separator"
    )
    # Where a line break was lost, the last cell of one row and the first of the next are one.
    is_doubled = surplus & (counts >= 2 * dialect.header_width - 1)
    is_doubled &= counts > dialect.header_width
    checks.refuse(is_doubled, "malformed_row", None, *sizes, two_rows, may_hide_rows=True)
    checks.refuse(surplus, "malformed_row", None, *sizes, why)
    checks.refuse(
        counts < least_cells,
        "malformed_row",
        None,
        *sizes,
        f'it ends before "{dialect.names[least_cells - 1]}"',
    )
    if broken.any():
        owners, places = expand_runs(starts, counts)
        at_fault = np.minimum(places - starts[owners], width - 1)
        for place in np.unique(at_fault[broken[places]]):
            failing = mask_from_indices(owners[broken[places] & (at_fault == place)], len(rows))
            name = dialect.names[place]
            checks.refuse(failing, "invalid_encoding", name, f"{name} {BAD_BYTES}")
    table = pa.Table.from_arrays(columns, names=list(dialect.names))
    return Batch(
        table,
        lines=lines[rows],
        errors=checks.errors,
        blank_lines=len(ends) - len(rows),
    )
