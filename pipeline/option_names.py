"""How a message names an option: as the command's flag, or as the API's argument.

A message is worded when it is needed, since only then is it known who will read it. So an `Option`
goes into text inside a function, and never into a constant.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

# True during a call of the API. `threads.py` hands it on to the workers.
IN_API = ContextVar("in_api", default=False)


@contextmanager
def in_api() -> Iterator[None]:
    """Within this, messages name the API's arguments."""
    token = IN_API.set(True)
    try:
        yield
    finally:
        IN_API.reset(token)


@dataclass(frozen=True)
class Option:
    """One of the user's choices.

    >>> order_by = Option("order_by")
    >>> f"{order_by}, as in {order_by.set_to('at')}"
    '--order-by, as in --order-by at'
    >>> with in_api():
    ...     f"{order_by}, as in {order_by.set_to('at')}"
    '`order_by`, as in order_by="at"'
    """

    argument: str
    # Follows the flag in advice, as FILE does in "--names FILE joins them".
    placeholder: str = ""
    # What the API's user is told, where that is not simply the argument.
    in_api: str = ""

    @property
    def flag(self) -> str:
        """As it is typed in a command."""
        return f"--{self.argument.replace('_', '-')}"

    def __str__(self) -> str:
        if IN_API.get():
            return self.in_api or f"`{self.argument}`"
        return self.flag

    def with_placeholder(self) -> str:
        """The option, and in a command the word that stands for its value."""
        return str(self) if IN_API.get() else f"{self.flag} {self.placeholder}"

    def set_to(self, value: str | int) -> str:
        """The option as it is given with this value. True is a flag that takes none."""
        if not IN_API.get():
            return self.flag if value is True else f"{self.flag} {value}"
        if isinstance(value, str):
            return f'{self.argument}="{value}"'
        return f"{self.argument}={value}"


def column_from(name: str, header: str = "HEADER") -> str:
    """The option that reads a job's column from that header."""
    return columns_from({name: header})


def columns_from(headers: Mapping[str, str]) -> str:
    """The options that read each of several columns from its header.

    The word HEADER stands for one that is not safe to paste.
    """
    # Those need no escaping in Python, nor between the quotes that a shell gets for them.
    is_safe = re.compile(r"[\w .'-]*|[\w .$-]*").fullmatch
    headers = {name: own if is_safe(own) else "HEADER" for name, own in headers.items()}
    if IN_API.get():
        pairs = ", ".join(f'"{name}": "{header}"' for name, header in headers.items())
        return f"columns={{{pairs}}}"
    quotes = {name: "'" if "$" in header else '"' for name, header in headers.items()}
    return " ".join(f"--column {mark}{name}={headers[name]}{mark}" for name, mark in quotes.items())


def other_job(command: str, function: str) -> str:
    """Another job: its command, or its function in the API."""
    return function if IN_API.get() else f"scorepipe {command}"


DECIMAL = Option("decimal")
ENCODING = Option("encoding")
SHEET = Option("sheet")
TILE_SET = Option("tile_set", "FILE")
