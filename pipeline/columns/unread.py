"""Columns that a run does not read, though they would change its results. They stop the run."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from pipeline.columns.arrays import factorize
from pipeline.columns.text import compact_text, matches, text_or_empty
from pipeline.errors import ScorepipeError

# Starts the run's name for such a column, under which every reader hands it to `as_read`.
UNREAD = "unread\n"
_SAYS_NOTHING = r"(?i)^\s*(false|no?|none|-|\[\]|\{\})?\s*$"


class Unread(NamedTuple):
    """One kind of such column, as a job declares it."""

    # A pattern for the `name_key` of its header.
    header: str
    # Says what the user can do.
    ways_on: Callable[[], str]
    # A pattern for the cells that show it to be such a column.
    cells: str = ""
    # It is harmless if the run reads any of these.
    settled_by: tuple[str, ...] = ()


class Suspect(NamedTuple):
    """Such a column of one table. It is harmless while it holds nothing."""

    cells: str
    message: str

    @property
    def name(self) -> str:
        return f"{UNREAD}{self.cells}\n{self.message}"

    @classmethod
    def named(cls, name: str) -> "Suspect":
        return cls(*name.removeprefix(UNREAD).split("\n", 1))

    def refuse_unless_empty(self, cells: pa.Array) -> None:
        texts = text_or_empty(factorize(compact_text(cells))[0])
        if (matches(texts, self.cells) & ~matches(texts, _SAYS_NOTHING)).any():
            raise ScorepipeError(self.message)
