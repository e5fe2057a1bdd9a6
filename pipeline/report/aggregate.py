"""How a summary is folded from batches: measured apart, merged in input order, reported once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from pipeline.columns.arrays import Mask
from pipeline.report.model import MOST_EXAMPLES, Drawing, Findings, Priority, Section
from pipeline.tables.batch import Scored

State = TypeVar("State")
# Numbers, lists and further counts, by name.
Counts = dict[str, Any]


class Aggregate(Protocol[State]):
    """A state holds only plain values and arrays, so that it can be sent and stored."""

    def measure(self, scored: Any, /) -> State:
        """The state of one batch: a Scored, or the plan's own kind of it."""

    def merge(self, earlier: State, later: State, /) -> State:
        """The state of two runs of rows, one after the other."""

    def report(self, state: State, /) -> Findings:
        """What the state of the whole run has to say. It may empty the state, to make room."""


class Fold:
    """The states of several aggregates over the batches seen so far."""

    def __init__(self, aggregates: Sequence[Aggregate[Any]]) -> None:
        self.aggregates = aggregates
        self.states: list[Any] = []

    def measure(self, scored: Scored) -> list[Any]:
        return [aggregate.measure(scored) for aggregate in self.aggregates]

    def add(self, later: list[Any]) -> None:
        """Merge in the states of the next batch."""
        if self.states:
            pairs = zip(self.aggregates, self.states, later, strict=True)
            later = [aggregate.merge(earlier, state) for aggregate, earlier, state in pairs]
        self.states = later

    def report(self) -> list[Findings]:
        return [
            aggregate.report(state)
            for aggregate, state in zip(self.aggregates, self.states, strict=True)
        ]


def added(earlier: Counts, later: Counts, most: int | None = MOST_EXAMPLES) -> Counts:
    """Numbers add up, `lowest` and `highest` keep the extreme, and lists keep `most` items."""
    merged = dict(earlier)
    for key, value in later.items():
        if key not in merged:
            merged[key] = value
        elif isinstance(value, dict):
            merged[key] = added(merged[key], value, most)
        elif isinstance(value, list):
            merged[key] = (merged[key] + value)[:most]
        elif key in ("lowest", "highest"):
            merged[key] = (min if key == "lowest" else max)(merged[key], value)
        else:
            merged[key] = merged[key] + value
    return merged


@dataclass(frozen=True)
class Counting:
    """The usual aggregate, whose states add up."""

    measure: Callable[[Any], Counts]
    report: Callable[[Counts], Findings]
    # How many items each list keeps. None keeps all.
    most: int | None = MOST_EXAMPLES

    def merge(self, earlier: Counts, later: Counts) -> Counts:
        return added(earlier, later, self.most)


@dataclass(frozen=True)
class Listing:
    """The aggregate that counts some rows, and shows the first few as a section."""

    key: str
    title: str
    columns: tuple[str, ...]
    # Where to find the rows that are left out.
    rest: str
    # Gives the rows' `count` and `examples`, and any other counts; or nothing, to say nothing.
    measure: Callable[[Any], Counts]
    # The figures and the headline's clauses.
    describe: Callable[[Counts], Findings]
    priority: Priority = Priority.ACTION
    drawing: Callable[[Counts], Drawing] | None = None

    def merge(self, earlier: Counts, later: Counts) -> Counts:
        return added(earlier, later)

    def report(self, state: Counts) -> Findings:
        if not state:
            return Findings()
        section = Section(
            self.key,
            self.title,
            self.columns,
            state["examples"],
            state["count"],
            self.rest,
            drawing=self.drawing(state) if self.drawing else None,
            priority=self.priority,
        )
        return self.describe(state) + Findings(sections=[section])


def first_rows(scored: Scored, chosen: Mask, names: tuple[str, ...]) -> Counts:
    """A listing's state for the chosen rows of a batch, with their places and these columns."""
    rows = np.flatnonzero(chosen)
    return {"count": len(rows), "examples": scored.records(rows[:MOST_EXAMPLES], names)}
