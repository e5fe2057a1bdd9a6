"""The aggregates of one result: how its values are spread, and which rows are best."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.columns.arrays import Ints, Mask
from pipeline.columns.groups import exact_sum
from pipeline.report.aggregate import Counting, Counts
from pipeline.report.model import Figure, Findings, Row, Section
from pipeline.tables.batch import Scored
from pipeline.wording import clipped

# Values are counted one by one below this size, and by their number of digits above it.
_EXACT_BELOW = 10_000
_POWERS = 10 ** np.arange(4, 19)
_MOST_BARS = 13

MOST_BEST = 10


def histogram(values: Ints) -> Counts:
    """Counts of the values, in a fixed amount of memory."""
    if not len(values):
        return {}
    low, high = int(values.min()), int(values.max())
    bins = values
    if low <= -_EXACT_BELOW or high >= _EXACT_BELOW:
        digits = np.searchsorted(_POWERS, abs(values), side="right")
        bins = np.where(digits > 0, np.sign(values) * (_EXACT_BELOW - 1 + digits), values)
    reach = _EXACT_BELOW + len(_POWERS)
    counts = np.bincount(bins + reach, minlength=2 * reach + 1)
    return {"counts": counts, "lowest": low, "highest": high, "sum": exact_sum(values)}


def _bin_range(place: int) -> tuple[int, int]:
    if abs(place) < _EXACT_BELOW:
        return place, place
    low = int(_POWERS[abs(place) - _EXACT_BELOW])
    if place > 0:
        return (low, 10 * low - 1)
    return (1 - 10 * low, -low)


def _bars(places: Ints, counts: Ints) -> list[tuple[int, int, int]]:
    """Ranges of one round width for the bulk of the values; a long tail gets widening ones."""
    running = np.cumsum(counts)
    if len(places) > _MOST_BARS:
        edges = np.searchsorted(running, [running[-1] * 0.01, running[-1] * 0.99])
    else:
        edges = np.array([0, -1])
    first, last = (
        int(value) for value in np.clip(places[edges], 1 - _EXACT_BELOW, _EXACT_BELOW - 1)
    )
    width = next(
        step * 10**power
        for power in range(5)
        for step in (1, 2, 5)
        if (last - first) // (step * 10**power) < _MOST_BARS
    )
    start, end = first // width * width, (last // width + 1) * width
    bars: dict[tuple[int, int], int] = {}
    for place, count in zip(places.tolist(), counts.tolist(), strict=True):
        if abs(place) >= _EXACT_BELOW:
            span = _bin_range(place)
        elif place < start:
            span = (max(int(places[0]), 1 - _EXACT_BELOW), start - 1)
        elif place >= end:
            span = (end, min(int(places[-1]), _EXACT_BELOW - 1))
        else:
            span = (place // width * width, place // width * width + width - 1)
        bars[span] = bars.get(span, 0) + count
    if len(bars) > 1 and width > 1:
        # An empty range in the middle is part of the shape.
        bars = {(low, low + width - 1): 0 for low in range(start, end, width)} | bars
    return sorted((low, high, count) for (low, high), count in bars.items())


def _label(start: int, end: int) -> str:
    return f"{start:,}" if start == end else f"{start:,} to {end:,}"


def side_by_side(name: str, **histograms: Counts) -> list[Row]:
    """One row for each range of `name`, with its count in each of the histograms."""
    together = np.sum([state["counts"] for state in histograms.values() if state], axis=0)
    places = np.flatnonzero(together)
    bins = places - len(together) // 2
    lows = np.array([_bin_range(place)[0] for place in bins.tolist()], object)
    rows: list[Row] = []
    for start, end, _ in _bars(bins, together[places]):
        own = places[(lows >= start) & (lows <= end)]
        counts = {
            key: int(state["counts"][own].sum()) if state else 0
            for key, state in histograms.items()
        }
        rows.append({name: _label(start, end), **counts, "from": start, "to": end})
    return rows


def spread_findings(state: Counts, name: str, title: str, unit: str) -> Findings:
    """The lowest, mean and highest `name`, and bars that count `unit`, from a histogram."""
    rows: list[Row] = []
    low = high = mean = None
    if state:
        places = np.flatnonzero(state["counts"])
        counts = state["counts"][places]
        for start, end, count in _bars(places - len(state["counts"]) // 2, counts):
            rows.append({name: _label(start, end), unit: count, "from": start, "to": end})
        low = state["lowest"]
        high = state["highest"]
        mean = round(state["sum"] / int(counts.sum()), 2)
    label = name.replace("_", " ")
    return Findings(
        figures=[
            Figure("lowest", f"Lowest {label}", low),
            Figure("mean", f"Mean {label}", mean),
            Figure("highest", f"Highest {label}", high),
        ],
        sections=[
            Section("spread", title, (name, unit), rows, bars=unit, rows_on_terminal=len(rows))
        ],
    )


def counting_rows(scored: Scored, among: str | None) -> Mask:
    """The good rows; with `among`, only those for which that column of the workings is true."""
    if among:
        return scored.good & scored.values(among)
    return scored.good


def spread_of(column: str, title: str, among: str | None = None) -> Counting:
    """The aggregate of a result's lowest, mean and highest value, and of its histogram."""
    return Counting(
        lambda scored: histogram(scored.values(column)[counting_rows(scored, among)]),
        lambda state: spread_findings(state, column, title, "rows"),
    )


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

    def merge(
        self, earlier: list[dict[str, Any]], later: list[dict[str, Any]]
    ) -> list[dict[str, Any]]:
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
