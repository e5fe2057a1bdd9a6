"""The tallies that describe the results: how they are spread, and the best of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, Mask
from pipeline.columns.groups import exact_sum
from pipeline.summary.model import Figure, Findings, Row, Section
from pipeline.wording import clipped

# Values are counted one by one below this size, and by their number of digits above it.
_EXACT_BELOW = 10_000
_POWERS = 10 ** np.arange(4, 19)
_MOST_BARS = 13
_BEST = 10


def histogram(values: Ints) -> dict[str, Any]:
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
    return {"counts": counts, "low": low, "high": high, "sum": exact_sum(values)}


def _bin_range(place: int) -> tuple[int, int]:
    if abs(place) < _EXACT_BELOW:
        return place, place
    low = int(_POWERS[abs(place) - _EXACT_BELOW])
    return (low, 10 * low - 1) if place > 0 else (1 - 10 * low, -low)


def _bars(places: Ints, counts: Ints) -> list[tuple[int, int, int]]:
    """Ranges of one round width for the bulk of the values; a long tail gets widening ones."""
    running = np.cumsum(counts)
    edges = np.searchsorted(running, [running[-1] * 0.01, running[-1] * 0.99]) if len(places) > _MOST_BARS else [0, -1]
    first, last = (int(value) for value in np.clip(places[edges], 1 - _EXACT_BELOW, _EXACT_BELOW - 1))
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


def spread_findings(state: dict[str, Any], name: str, title: str, unit: str) -> Findings:
    rows: list[Row] = []
    low = high = mean = None
    if state:
        places = np.flatnonzero(state["counts"])
        counts = state["counts"][places]
        for start, end, count in _bars(places - len(state["counts"]) // 2, counts):
            label = f"{start:,}" if start == end else f"{start:,} to {end:,}"
            rows.append({name: label, unit: count, "from": start, "to": end})
        low, high, mean = state["low"], state["high"], round(state["sum"] / int(counts.sum()), 2)
    label = name.replace("_", " ")
    return Findings(
        figures=[
            Figure("lowest", f"Lowest {label}", low),
            Figure("mean", f"Mean {label}", mean),
            Figure("highest", f"Highest {label}", high),
        ],
        sections=[Section("spread", title, (name, unit), rows, bars=unit)],
    )


def _counting(scored: Scored, among: str | None) -> Mask:
    """The good rows; with `among`, only those for which that column of the workings is true."""
    return scored.good & scored.values(among) if among else scored.good


@dataclass(frozen=True)
class Spread:
    column: str
    title: str
    among: str | None = None

    def measure(self, scored: Scored) -> dict[str, Any]:
        return histogram(scored.values(self.column)[_counting(scored, self.among)])

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        if not earlier or not later:
            return earlier or later
        return {
            "counts": earlier["counts"] + later["counts"],
            "low": min(earlier["low"], later["low"]),
            "high": max(earlier["high"], later["high"]),
            "sum": earlier["sum"] + later["sum"],
        }

    def report(self, state: dict[str, Any]) -> Findings:
        return spread_findings(state, self.column, self.title, "rows")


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
    column: str
    title: str
    shown: tuple[str, ...]
    # Inputs that `draw` needs, and the function from the best rows to each one's drawing.
    drawn_from: tuple[str, ...] = ()
    draw: Callable[[list[dict[str, Any]]], list[Any]] | None = None
    among: str | None = None

    def measure(self, scored: Scored) -> list[dict[str, Any]]:
        good = np.flatnonzero(_counting(scored, self.among))
        rows = good[highest(scored.values(self.column).take(good), _BEST)]
        return scored.records(rows, tuple(dict.fromkeys(self.shown + self.drawn_from)), whole=True)

    def merge(self, earlier: list[Any], later: list[Any]) -> list[Any]:
        return sorted(earlier + later, key=lambda row: -row[self.column])[:_BEST]

    def report(self, state: list[dict[str, Any]]) -> Findings:
        columns = ("file", "line", *self.shown)
        rows = [
            {name: _short(row[name]) for name in (*columns, "word_factor", "tiles") if name in row} for row in state
        ]
        if self.draw and rows:
            rows = [row | drawing for row, drawing in zip(rows, self.draw(state), strict=True)]
        return Findings(
            sections=[Section("best", self.title, columns, rows, drawing="tiles" if self.drawn_from else None)]
        )


def _short(value: Any) -> Any:
    return clipped(value, 100) if isinstance(value, str) else value
