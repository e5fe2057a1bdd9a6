"""The tally of how the results are spread."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, Mask
from pipeline.columns.sums import exact_sum
from pipeline.summary.model import Figure, Findings, Row, Section

# Values are counted one by one below this size, and by their number of digits above it.
_EXACT_BELOW = 10_000
_POWERS = 10 ** np.arange(4, 19)
_MOST_BARS = 13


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


def merged_histograms(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """The histogram of the values of both."""
    if not earlier or not later:
        return earlier or later
    return {
        "counts": earlier["counts"] + later["counts"],
        "low": min(earlier["low"], later["low"]),
        "high": max(earlier["high"], later["high"]),
        "sum": earlier["sum"] + later["sum"],
    }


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


def side_by_side(name: str, **histograms: dict[str, Any]) -> list[Row]:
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


def spread_findings(state: dict[str, Any], name: str, title: str, unit: str) -> Findings:
    """The lowest, mean and highest `name`, and bars that count `unit`, from a histogram."""
    rows: list[Row] = []
    low = high = mean = None
    if state:
        places = np.flatnonzero(state["counts"])
        counts = state["counts"][places]
        for start, end, count in _bars(places - len(state["counts"]) // 2, counts):
            rows.append({name: _label(start, end), unit: count, "from": start, "to": end})
        low = state["low"]
        high = state["high"]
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


@dataclass(frozen=True)
class Spread:
    column: str
    title: str
    among: str | None = None

    def measure(self, scored: Scored) -> dict[str, Any]:
        return histogram(scored.values(self.column)[counting_rows(scored, self.among)])

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        return merged_histograms(earlier, later)

    def report(self, state: dict[str, Any]) -> Findings:
        return spread_findings(state, self.column, self.title, "rows")
