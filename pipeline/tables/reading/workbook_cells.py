"""A spreadsheet's cells as text, or as a typed column."""

import datetime
import re
from typing import Any

import pyarrow as pa

from pipeline.columns.text import value_text

# Spreadsheets keep 15 digits.
_EXACT_BELOW = 1e15


def _is_whole(cell: Any) -> bool:
    return type(cell) in (int, float) and abs(cell) < _EXACT_BELOW and cell == int(cell)


def cell_text(cell: Any) -> str:
    """What the cell would be in a CSV file."""
    if _is_whole(cell):
        return str(int(cell))
    if type(cell) in (int, float):
        # With exactly three decimals it could be taken for thousands.
        if abs(cell) >= _EXACT_BELOW:
            return f"{cell:.14E}"
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell))
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return value_text(cell) or ""


def typed_column(cells: list[Any]) -> pa.Array:
    """Typed where all the cells agree, and text otherwise."""
    values = [None if cell == "" else cell for cell in cells]
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if kinds and kinds <= {int, float} and max(map(abs, present)) < _EXACT_BELOW:
        floats = pa.array(values, pa.float64())
        if all(map(_is_whole, present)):
            return floats.cast(pa.int64())
        return floats
    if kinds in ({bool}, {datetime.date}, {datetime.datetime}):
        return pa.array(values)
    if kinds == {datetime.date, datetime.datetime}:
        # A time of midnight is read as a date.
        moments = [value and datetime.datetime.fromisoformat(value.isoformat()) for value in values]
        return pa.array(moments)
    return pa.array([None if value is None else cell_text(value) for value in values], pa.string())
