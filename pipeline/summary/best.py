"""The tally of the best rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints
from pipeline.summary.model import Findings, Row, Section
from pipeline.summary.spread import counting_rows
from pipeline.wording import clipped

MOST_BEST = 10


def highest(values: Ints, most: int) -> Ints:
    """The places of the highest values, best first, and the earliest first among equals."""
    places = np.arange(min(len(values), most))
    if len(values) > most:
        # The best of a sample is a cheap floor under the best of all.
        floor = np.sort(values[: max(most, len(values) // 32)])[-most]
        above = np.flatnonzero(values > floor)
        places = np.sort(np.concatenate([above, np.flatnonzero(values == floor)[:most]]))
    return places[np.argsort(-values[places], kind="stable")[:most]]


@dataclass(frozen=True)
class Best:
    """The rows with the highest `column`, each with its `shown` values."""

    column: str
    title: str
    shown: tuple[str, ...]
    among: str | None = None

    def best_rows(self, scored: Scored) -> Ints:
        """The batch's candidates, best first."""
        rows = np.flatnonzero(counting_rows(scored, self.among))
        return rows[highest(scored.values(self.column).take(rows), MOST_BEST)]

    def measure(self, scored: Scored) -> list[dict[str, Any]]:
        return scored.records(self.best_rows(scored), self.shown, whole=True)

    def merge(self, earlier: list[Any], later: list[Any]) -> list[Any]:
        return sorted(earlier + later, key=lambda row: -row[self.column])[:MOST_BEST]

    def report(self, state: list[dict[str, Any]]) -> Findings:
        return Findings(sections=[self.section(state)])

    def section(self, state: list[dict[str, Any]]) -> Section:
        """The best rows as a plain list."""
        columns = ("file", "line", *self.shown)
        rows: list[Row] = [
            {name: _short(row[name]) for name in columns if name in row} for row in state
        ]
        return Section("best", self.title, columns, rows)


def _short(value: Any) -> Any:
    if isinstance(value, str):
        return clipped(value, 100)
    return value
