"""What makes a function part of the API: frames of any library, and messages in its own words."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import without_views
from pipeline.option_names import in_api

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def _as_pandas(value: Any) -> Any:
    if isinstance(value, pd.DataFrame | pd.Series) or not hasattr(value, "__arrow_c_stream__"):
        return value
    stream = pa.chunked_array(value)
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
