"""Cells whose bytes are not UTF-8, from any reader."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Mask,
    mask_from_indices,
    rows_holding,
    stored_bytes,
    text_bytes,
    to_arrow,
    without_dictionary,
)
from pipeline.columns.checks import Checks
from pipeline.columns.text import as_text, is_text

# The cell is not quoted, since it may be of a column that no report is to show.
BAD_BYTES = "holds bytes that are not valid text, shown as \\xNN; fix them, or save it as UTF-8"


def repaired(cells: pa.Array) -> tuple[pa.Array, Mask]:
    """The cells with invalid UTF-8 spelt out as escapes, and which those were."""
    broken = np.zeros(len(cells), bool)
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        data, offsets = text_bytes(cells)
        suspects = np.unique(rows_holding(np.flatnonzero(data >= 0x80), offsets))
        raw = cells.view(pa.binary()).take(suspects).to_pylist()
        fixed = [cell and cell.decode("utf-8", "backslashreplace") for cell in raw]
        broken[suspects] = [
            bool(old) and new.encode() != old for old, new in zip(raw, fixed, strict=True)
        ]
        cells = pc.replace_with_mask(
            cells, mask_from_indices(suspects, len(cells)), pa.array(fixed, pa.string())
        )
    return cells, broken


def with_bad_text_refused(column: pa.Array, name: str, checks: Checks) -> pa.Array:
    """Validate a column of any type, and refuse the rows whose text is not UTF-8."""
    is_plain_text = column.type in (pa.string(), pa.large_string())
    try:
        column.validate(full=not is_plain_text or stored_bytes(column).max(initial=0) >= 0x80)
    except pa.ArrowInvalid:
        plain = without_dictionary(column)
        if not is_text(plain.type):
            raise
        text, broken = repaired(as_text(plain))
        checks.refuse(broken, "invalid_encoding", name, f"{name} {BAD_BYTES}")
        return to_arrow(text.cast(column.type))
    return column
