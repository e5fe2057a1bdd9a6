"""What makes a function part of the API: frames of any library, and messages in its own words."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import without_views
from pipeline.errors import ScorepipeError, reason
from pipeline.option_names import in_api

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def _about_column(name: str, kind: object) -> str:
    return (
        f'The column "{name}" has the type {kind}, which Arrow cannot take. '
        "Convert it to Int64 or String, or drop it."
    )


def _refuse_objects(frame: Any) -> None:
    """Polars hands over the addresses of Python objects, in place of their values."""
    if isinstance(schema := getattr(frame, "schema", None), Mapping):
        for name, kind in schema.items():
            if str(kind) == "Object":
                raise ScorepipeError(_about_column(name, kind))


def _why_unreadable(frame: Any, error: Exception) -> str:
    """Name the column at fault, which Arrow's own error does not."""
    for name in getattr(frame, "columns", ()):
        try:
            pa.chunked_array(frame[name])
        except pa.ArrowException:
            return _about_column(name, frame[name].dtype)
    return f"Arrow cannot read this table: {reason(error)}."


def _as_pandas(value: Any) -> Any:
    if isinstance(value, pd.DataFrame | pd.Series) or not hasattr(value, "__arrow_c_stream__"):
        return value
    _refuse_objects(value)
    try:
        stream = pa.chunked_array(value)
    except pa.ArrowException as error:
        raise ScorepipeError(_why_unreadable(value, error)) from error
    if not pa.types.is_struct(stream.type):
        return value
    table = pa.Table.from_struct_array(without_views(stream))
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def public(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Let the function take any frame that offers Arrow's stream interface.

    Its messages name its arguments, in place of the command's flags.
    """

    @functools.wraps(function)
    def wrapped(*given: Any, **named: Any) -> Returned:
        named = {name: _as_pandas(value) for name, value in named.items()}
        with in_api():
            return function(*map(_as_pandas, given), **named)

    return wrapped
