"""Parsing a block with malformed rows, so that each keeps its place, its line and its text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Batch
from pipeline.columns.arrays import (
    Ints,
    Mask,
    expand_runs,
    mask_from_indices,
    offsets_of,
    rows_holding,
    segment_sums,
    text_bytes,
    text_from_bytes,
)
from pipeline.columns.checks import Checks
from pipeline.tables.reading.blocks import CR, LF, SPACE, Block, line_ends
from pipeline.tables.reading.headers import Layout

MULTILINE_NOTICE = "Quoted cells ran over more than one line; a stray quote can look the same"
BAD_BYTES = (
    "holds bytes that are not valid text, shown as \\xNN; mend them, "
    "or name the file's encoding with --encoding"
)


def repaired(cells: pa.Array) -> tuple[pa.Array, Mask]:
    """The cells with invalid UTF-8 spelt out as escapes, and which those were."""
    broken = np.zeros(len(cells), bool)
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        data, offsets = text_bytes(cells)
        suspects = np.unique(rows_holding(np.flatnonzero(data >= 0x80), offsets))
        raw = cells.view(pa.binary()).take(suspects).to_pylist()
        mended = [cell and cell.decode("utf-8", "backslashreplace") for cell in raw]
        broken[suspects] = [
            bool(old) and new.encode() != old for old, new in zip(raw, mended, strict=True)
        ]
        cells = pc.replace_with_mask(
            cells, mask_from_indices(suspects, len(cells)), pa.array(mended, pa.string())
        )
    return cells, broken


def _flat_cells(block: Block, layout: Layout) -> tuple[pa.Array, Ints, Ints]:
    """Every cell in order, and a spare empty one; each record's number of cells; and its end."""
    data = np.append(block.data, np.uint8(LF)) if block.data[-1] not in (LF, CR) else block.data
    quotes = block.quotes
    is_end = line_ends(data)
    borders = np.flatnonzero(
        is_end | (data == ord(layout.separator)) if layout.separator else is_end
    )
    borders = borders[~quotes.cover(borders)] if len(quotes.opens) else borders
    closing = is_end.take(borders)
    ends = borders[closing]

    kept = np.ones(len(data), bool)
    kept[borders] = kept[quotes.opens] = False
    kept[quotes.closes] = np.isin(quotes.closes + 1, quotes.opens)
    kept[ends[(data.take(ends) == LF) & (data.take(ends - 1, mode="clip") == CR)] - 1] = False
    if layout.padded:
        spaces = borders[~closing] + 1
        kept[spaces[data.take(spaces) == SPACE]] = False
    bounds = np.concatenate(
        [[0], borders - np.searchsorted(np.flatnonzero(~kept), borders), [kept.sum()]]
    )
    return text_from_bytes(data[kept], bounds), np.diff(np.flatnonzero(closing), prepend=-1), ends


def parse_carefully(block: Block, layout: Layout, least_cells: int) -> Batch:
    """`least_cells` is how many cells a row needs to reach the last required column."""
    cells, counts, ends = _flat_cells(block, layout)
    cells, broken = repaired(cells)
    offsets, width = offsets_of(counts), len(layout.names)
    lengths = np.diff(text_bytes(cells)[1])
    breaks_before = np.searchsorted(np.flatnonzero(line_ends(block.data)), ends)
    lines = block.first_line + np.append(0, breaks_before[:-1] + 1)
    multiline = block.first_line + breaks_before > lines
    unclosed = mask_from_indices(np.searchsorted(ends, block.quotes.unclosed), len(ends))

    if layout.separator:
        written = (
            segment_sums(pc.binary_length(pc.ascii_trim_whitespace(cells)).to_numpy(), offsets) > 0
        )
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

    filled_before = offsets_of(lengths > 0)
    surplus = filled_before[starts + counts] > filled_before[starts + np.minimum(counts, width)]
    if surplus.any():
        extra = counts[surplus] - width + 1
        tails = pa.ListArray.from_arrays(
            offsets_of(extra), cells.take(expand_runs(starts[surplus] + width - 1, extra)[1])
        )
        columns[-1] = pc.replace_with_mask(
            columns[-1], surplus, pc.binary_join(tails, layout.separator)
        )

    checks = Checks(len(rows))
    why = "the row has a quote that is never closed; close it, or double it inside a quoted cell"
    checks.refuse(unclosed[rows], "malformed_row", None, why)
    sizes = (f"the header has {width} cells and this row has ", counts, "; ")
    why = (
        "the surplus is kept in the last column. Put quotes around a cell that holds the separator"
    )
    checks.refuse(surplus, "malformed_row", None, *sizes, why)
    checks.refuse(
        counts < least_cells,
        "malformed_row",
        None,
        *sizes,
        f'it ends before "{layout.names[least_cells - 1]}"',
    )
    if broken.any():
        owners, places = expand_runs(starts, counts)
        at_fault = np.minimum(places - starts[owners], width - 1)
        for place in np.unique(at_fault[broken[places]]):
            failing = mask_from_indices(owners[broken[places] & (at_fault == place)], len(rows))
            name = layout.names[place]
            checks.refuse(
                failing, "invalid_encoding", name, f'{name} "', columns[place], f'" {BAD_BYTES}'
            )
    checks.notice(MULTILINE_NOTICE, multiline)
    table = pa.Table.from_arrays(columns, names=list(layout.names))
    return Batch(
        table,
        lines=lines[rows],
        faults=checks.faults,
        blank_lines=len(ends) - len(rows),
        notices=checks.notices,
    )
