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

_OPTION = (
    r'(?<![\w"-])--(?P<name>[a-z][a-z-]+)'
    r'(?: "?(?P<column>\w+)=(?P<header>[^"]*(?=")|\w*)"?'
    r"| [A-Z]{4,}\b| (?P<value>\d+)\b)?"
)
# Messages quote the user's own text, which must stay as it is.
_QUOTED = r'"[^"]*"'
# A game adds the options whose counterpart in its API has another name or form.
REWORDED: dict[str, str] = {}


def _as_argument(found: re.Match[str]) -> str:
    if not found["name"]:
        return REWORDED.get(found[0], found[0])
    name, value = found["name"].replace("-", "_"), found["value"]
    if name == "column" and found["column"]:
        return f'columns={{"{found["column"]}": "{found["header"]}"}}'
    if value:
        return f"{name}={value}"
    return f"`{name}`"


def in_api_words(message: str) -> str:
    """The message with an argument in place of each of the command's options."""
    return re.sub("|".join([_QUOTED, *map(re.escape, REWORDED), _OPTION]), _as_argument, message)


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
