"""Cutting delimited text into blocks of whole records, which can then be parsed in any order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from pipeline.columns.arrays import Ints, Mask
from pipeline.tables import limits
from pipeline.tables.reading.headers import Layout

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


def _paired(data: Ints, layout: Layout, *, more_follows: bool) -> Quotes | None:
    """The quoted runs, if taking the quotes two by two makes sense."""
    places = np.flatnonzero(data == QUOTE)
    if len(places) % 2 and not more_follows:
        return None
    opens, closes = places[0::2], places[1::2]
    borders = np.zeros(256, bool)
    borders[[LF, CR, QUOTE, ord(layout.separator or "\n")]] = True
    if not (
        borders.take(data.take(opens - 1, mode="clip")).all()
        and borders.take(data.take(closes + 1, mode="clip")).all()
    ):
        return None
    return Quotes(opens, np.append(closes, len(data)) if len(places) % 2 else closes)


def _scanned(content: bytes, layout: Layout, *, more_follows: bool) -> Quotes:
    """The quoted runs among stray quotes. An unclosed one spoils its own line and no other."""
    separator = re.escape(layout.separator or "\n").encode()
    border = rb"[\r\n" + separator + rb"]"
    after_space = rb"|(?<=" + separator + rb' ")' if layout.padded else b""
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


def _quotes(content: bytes, data: Ints, layout: Layout, *, more_follows: bool) -> Quotes:
    if b'"' not in content:
        return Quotes()
    return _paired(data, layout, more_follows=more_follows) or _scanned(
        content, layout, more_follows=more_follows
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


def split_blocks(name: str, chunks: Iterator[bytes], layout: Layout) -> Iterator[Block]:
    """The file's data rows, in blocks that end where a record does."""
    line, content, to_skip = layout.first_line, b"", layout.skipped_bytes
    chunk = next(chunks, None)
    while chunk is not None:
        content += chunk[to_skip:]
        to_skip = max(0, to_skip - len(chunk))
        chunk = next(chunks, None)
        data = np.frombuffer(content, np.uint8)
        quotes = _quotes(content, data, layout, more_follows=chunk is not None)
        if chunk is None:
            end = len(content)
        else:
            end = _last_record_start(content, quotes)
        if not end and len(content) > limits.ROW_BYTES:
            # No row is this long, so a quote that is still open was never closed.
            quotes = _quotes(content, data, layout, more_follows=False)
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
