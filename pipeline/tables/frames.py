"""DataFrames as batches, and results as DataFrames."""

import inspect
import math
import traceback
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.batch import BATCH_ROWS, Batch, Scored
from pipeline.columns.arrays import integer_type, to_arrow, without_dictionary
from pipeline.columns.locating import locate
from pipeline.columns.names import ColumnSpec, rename_collisions
from pipeline.columns.text import value_text
from pipeline.tables.reading.base import Load
from pipeline.wording import Detail


def warn_of(notices: Iterable[str]) -> None:
    """Warn of each notice that is no detail, from the line that called into this package."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    ours = takewhile(
        lambda frame: frame.f_globals.get("__name__", "").startswith("pipeline."), frames
    )
    depth = len(list(ours))
    for notice in notices:
        if not isinstance(notice, Detail):
            warnings.warn(notice, stacklevel=depth + 1)


def _cell_text(value: Any) -> str | None:
    if value is pd.NA or value is pd.NaT or (pd.api.types.is_float(value) and math.isnan(value)):
        return None
    if (
        pd.api.types.is_float(value)
        and getattr(value, "itemsize", 8) < 8
        and abs(value) >= 2 ** (8 * value.itemsize * 3 // 4 - 1)
    ):
        return f"{value:.2E}"
    text = value_text(value)
    # With exactly three decimals, a number could be taken for thousands.
    if text and pd.api.types.is_number(value) and text[-4:-3] == ".":
        return text + "0"
    return text and text.encode(errors="backslashreplace").decode()


def series_to_arrow(series: pd.Series) -> pa.Array:
    """A user's column of any dtype, with each value as it would be in a file."""
    # Left to Arrow, mixed objects would be coerced: true to 1, a large integer to a float.
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        return series_to_arrow(pd.Series(series.cat.categories)).take(
            pa.array(codes, mask=codes < 0)
        )
    if series.dtype != object or pd.api.types.infer_dtype(series, skipna=True) in (
        "string",
        "integer",
        "bytes",
    ):
        try:
            return to_arrow(pa.array(series, from_pandas=True))
        except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
            pass
    return pa.array(map(_cell_text, series), pa.string())


def _with_paths(frame: pd.DataFrame, wanted: ColumnSpec) -> pd.DataFrame:
    """The frame with a column for each wanted dotted path into its dicts or structs."""
    for path in wanted.headers.values():
        root, *names = path.split(".")
        if names and path not in frame and root in frame:
            values = frame[root].tolist()
            for key in names:
                values = [own.get(key) if isinstance(own, dict) else None for own in values]
            if any(own is not None for own in values):
                frame = frame.assign(**{path: pd.Series(values, frame.index, object)})
    return frame


def frame_loads(
    frame: pd.DataFrame, wanted: ColumnSpec, name: str = "The DataFrame"
) -> tuple[Iterator[Load], dict[str, pa.DataType]]:
    """The wanted columns of a DataFrame as batches to load, and the types of the integer ones."""
    if not isinstance(frame, pd.DataFrame):
        given = f"{type(frame).__module__}.{type(frame).__name__}".removeprefix("builtins.")
        raise TypeError(f"Expected a DataFrame, or a table with __arrow_c_stream__, not {given}.")
    frame = _with_paths(frame, wanted)
    notices: list[str] = []
    places = locate(wanted, list(map(str, frame.columns)), name, notices)
    warn_of(notices)

    heads = {key: series_to_arrow(frame.iloc[:0, place]) for key, place in places.items()}
    integers = {key: kind for key, head in heads.items() if (kind := integer_type([head.type]))}

    def load(start: int) -> Batch:
        columns = {
            key: wanted.as_read(key, series_to_arrow(frame.iloc[start : start + BATCH_ROWS, place]))
            for key, place in places.items()
        }
        table = pa.table(columns)
        lines = range(start + 1, start + 1 + len(table))
        return Batch(table, columns, name, lines)

    starts = range(0, max(len(frame), 1), BATCH_ROWS)
    return (partial(load, start) for start in starts), integers


def as_frame(table: pa.Table) -> pd.DataFrame:
    """A table as a DataFrame of Arrow types, without dictionaries."""
    columns = [
        pa.chunked_array(list(map(without_dictionary, column.chunks)))
        if column.chunks
        else without_dictionary(to_arrow(column))
        for column in table.columns
    ]
    return pa.table(columns, names=table.column_names).to_pandas(types_mapper=pd.ArrowDtype)


def with_results(frame: pd.DataFrame, batches: Sequence[Scored]) -> pd.DataFrame:
    """A new frame: the input's index and columns as they were, then the results."""
    results = as_frame(pa.concat_tables(pa.table(scored.results) for scored in batches))
    texts = list(map(str, frame.columns))
    renamed = zip(frame.columns, texts, rename_collisions(texts, results.columns), strict=True)
    joined = frame.set_axis(
        pd.Index(
            [label if old == new else new for label, old, new in renamed], tupleize_cols=False
        ),
        axis=1,
    )
    return joined.assign(**{name: results[name].array for name in results})
