"""What makes a function part of the API: frames of any library, and messages in its own words."""

import functools
import re
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import without_views
from pipeline.errors import ScorepipeError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_OPTION = re.compile(
    r'(?<![\w"-])--(?P<name>[a-z][a-z-]+)'
    r'(?: "?(?P<column>\w+)=(?P<header>[^"]*(?=")|\w*)"?'
    r"| [A-Z]{4,}\b| (?P<value>\d+)\b)?"
)
# A game adds the options whose counterpart in its API has another name or form.
REWORDED: dict[str, str] = {}


def _as_argument(option: re.Match[str]) -> str:
    name, value = option["name"].replace("-", "_"), option["value"]
    if name == "column" and option["column"]:
        return f'columns={{"{option["column"]}": "{option["header"]}"}}'
    if value:
        return f"{name}={value}"
    return f"`{name}`"


def in_api_words(message: str) -> str:
    """The message with an argument in place of each of the command's options."""
    for option, argument in REWORDED.items():
        message = message.replace(option, argument)
    return _OPTION.sub(_as_argument, message)


def _as_pandas(value: Any) -> Any:
    if isinstance(value, pd.DataFrame | pd.Series) or not hasattr(value, "__arrow_c_stream__"):
        return value
    stream = pa.chunked_array(value)
    if not pa.types.is_struct(stream.type):
        return value
    table = pa.Table.from_struct_array(without_views(stream))
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def public(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Let the function take any frame that offers Arrow's stream interface."""

    @functools.wraps(function)
    def wrapped(*given: Any, **named: Any) -> Returned:
        named = {name: _as_pandas(value) for name, value in named.items()}
        try:
            return function(*map(_as_pandas, given), **named)
        except ScorepipeError as error:
            error.args = (in_api_words(str(error)),)
            raise

    return wrapped
