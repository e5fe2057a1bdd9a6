"""DataFrames as batches, and results as DataFrames."""

import inspect
import math
import traceback
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import integer_type, to_arrow, without_dictionary
from pipeline.columns.locating import locate
from pipeline.columns.matching import ColumnSpec, FoundColumns, rename_collisions
from pipeline.columns.text import value_text
from pipeline.tables.batch import BATCH_ROWS, Batch, Scored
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


def _with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a column for each named level of its index, as its file would have."""
    levels = {
        name: frame.index.get_level_values(place)
        for place, name in enumerate(frame.index.names)
        if isinstance(name, str) and name not in frame
    }
    return frame.assign(**levels) if levels else frame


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


class FrameInput:
    """The wanted columns of a DataFrame. `name` is what messages call it."""

    def __init__(
        self, frame: pd.DataFrame, wanted: ColumnSpec, name: str = "The DataFrame"
    ) -> None:
        if not isinstance(frame, pd.DataFrame):
            given = f"{type(frame).__module__}.{type(frame).__name__}".removeprefix("builtins.")
            raise TypeError(
                f"Expected a DataFrame, or a table with __arrow_c_stream__, not {given}."
            )
        self._frame = _with_paths(_with_named_index(frame), wanted)
        self._wanted, self._name = wanted, name
        headers = list(map(str, self._frame.columns))
        notices: list[str] = []
        self._places = locate(wanted, headers, name, notices)
        warn_of(notices)

        heads = self._columns(self._places, slice(0))
        integers = {key: kind for key, head in heads.items() if (kind := integer_type([head.type]))}
        self.found = FoundColumns({key: headers[at] for key, at in self._places.items()}, integers)

    def _columns(self, names: Collection[str], rows: slice) -> dict[str, pa.Array]:
        return {
            name: self._wanted.as_read(name, series_to_arrow(self._frame.iloc[rows, place]))
            for name, place in self._places.items()
            if name in names
        }

    def loads(self, names: Collection[str] | None = None) -> Iterator[Load]:
        """A load for each batch, with these of the columns that were found, or with all."""
        starts = range(0, max(len(self._frame), 1), BATCH_ROWS)
        return (partial(self._load, names or self._places, start) for start in starts)

    def _load(self, names: Collection[str], start: int) -> Batch:
        columns = self._columns(names, slice(start, start + BATCH_ROWS))
        table = pa.table(columns)
        return Batch(table, columns, self._name, range(start + 1, start + 1 + len(table)))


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
