"""How a summary is folded from batches: measured apart, merged in input order, reported once."""

from collections.abc import Sequence
from typing import Any, Protocol

from pipeline.batch import Scored
from pipeline.summary.model import Findings


class Tally(Protocol):
    """A state holds only plain values and arrays, so that it can be sent and stored."""

    def measure(self, scored: Any) -> Any:
        """The state of one batch: a Scored, or the plan's own kind of it."""

    def merge(self, earlier: Any, later: Any) -> Any:
        """The state of two runs of rows, one after the other."""

    def report(self, state: Any) -> Findings: ...


class Fold:
    """The states of several tallies over the batches seen so far."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        self.tallies = tallies
        self.states: list[Any] = []

    def measure(self, scored: Scored) -> list[Any]:
        return [tally.measure(scored) for tally in self.tallies]

    def add(self, later: list[Any]) -> None:
        """Merge in the states of the next batch."""
        if self.states:
            pairs = zip(self.tallies, self.states, later, strict=True)
            later = [tally.merge(earlier, state) for tally, earlier, state in pairs]
        self.states = later

    def report(self) -> list[Findings]:
        return [tally.report(state) for tally, state in zip(self.tallies, self.states, strict=True)]


def added(earlier: dict[str, Any], later: dict[str, Any], most: int = 0) -> dict[str, Any]:
    """Merge two states: numbers add up, lists keep `most` items, and dicts merge likewise."""
    merged = dict(earlier)
    for key, value in later.items():
        if key not in merged:
            merged[key] = value
        elif isinstance(value, dict):
            merged[key] = added(merged[key], value, most)
        elif isinstance(value, list):
            merged[key] = (merged[key] + value)[:most]
        else:
            merged[key] = merged[key] + value
    return merged
