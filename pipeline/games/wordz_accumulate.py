"""Wordz levels from the points of each session: a running total for each player."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from pipeline.batch import Batch, Scored
from pipeline.columns.arrays import Ints, marked, offsets_of
from pipeline.columns.checks import Checks
from pipeline.columns.choices import TRUTH, UNKNOWN, read_choices
from pipeline.columns.groups import grouped_order, run_starts
from pipeline.columns.keys import merged_ids, read_keys
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.games.job import Column, Options, Result
from pipeline.games.wordz_levels import LEVELS, WRONG_LEVELS
from pipeline.games.wordz_players import Players

TOO_LARGE = LARGEST + 1

RUNNING_LEVELS = replace(
    LEVELS,
    reads=(
        Column("player", "Whose session it was"),
        Column("points", "The points earned in that session", "whole number"),
        LEVELS.reads[-1],
    ),
    adds=(Result("total_points", "The player's total after this session"), *LEVELS.adds),
    noun="session",
    tallies=lambda options: (WRONG_LEVELS,),
)


def read_opening(batch: Batch, options: Options) -> tuple[Players, Checks]:
    """Starting totals. A players file leaves a total empty only where it also says that it is incomplete."""
    checks = Checks(len(batch))
    names, ids = read_keys(batch.columns["player"], "player", checks)
    answers = np.ones(len(batch), np.int8)
    if "complete" in batch.columns:
        answers = read_choices(batch.columns["complete"], {**TRUTH, "": 1})
        checks.refuse(
            answers == UNKNOWN, "", "complete", 'complete "', batch.columns["complete"], '" must be true or false'
        )
    marks = options.for_batch(batch).marks
    totals = whole_numbers(batch.columns["total_points"], "total_points", checks, marks, 0, LARGEST, optional=True)
    checks.refuse(
        totals.missing & (answers == 1), "", "total_points", "total_points is empty; it must be a whole number"
    )
    return Players(names.take(ids), totals.values, answers == 1), checks


@dataclass(frozen=True)
class Sessions:
    """A batch of sessions, read and checked, that does not know its totals yet."""

    batch: Batch
    checks: Checks
    players: tuple[pa.Array, Ints]
    points: Ints

    @classmethod
    def read(cls, batch: Batch, options: Options) -> "Sessions":
        checks = Checks.after(batch.faults, len(batch))
        players = read_keys(batch.columns["player"], "player", checks)
        points = whole_numbers(batch.columns["points"], "points", checks, options.for_batch(batch).marks, 0, LARGEST)
        return cls(batch, checks, players, points.values * ~checks.refused)

    def scored(self, totals: Ints, options: Options) -> Scored:
        why = "the player's running total has passed 10^18, the largest that has a level"
        self.checks.refuse(totals > LARGEST, "out_of_range", "points", why)
        columns = {**self.batch.columns, "total_points": pa.array(totals)}
        return RUNNING_LEVELS.run(replace(self.batch, columns=columns, faults=self.checks.faults), options)


def accumulate(players: Players, batches: Sequence[Sessions]) -> tuple[Players, list[Ints]]:
    """The players after these sessions, and the running totals of each batch's rows."""
    known = len(players)
    names, ids = merged_ids([(players.names, np.arange(known)), *(batch.players for batch in batches)])
    points = np.concatenate([players.totals, *(batch.points for batch in batches)])
    refused = np.concatenate([~players.complete, *(batch.checks.refused for batch in batches)])
    order = grouped_order(ids)
    starts = run_starts(ids.take(order))
    sums = _running_sums(points.take(order), starts)
    totals = np.empty_like(sums)
    totals[order] = sums
    complete = ~marked(ids[refused], len(names))
    cuts = offsets_of(np.array([len(batch.points) for batch in batches]))[1:-1]
    return Players(names, sums[np.roll(starts, -1)], complete), np.split(totals[known:], cuts)


def _running_sums(points: Ints, starts: Ints) -> Ints:
    """Sums that restart at `starts`, and stay at TOO_LARGE once they pass 10^18."""
    places = np.arange(len(points))
    firsts = np.maximum.accumulate(places * starts)
    # Differences of wrapped sums are exact up to and including the first row that passes the limit.
    running = np.cumsum(points)
    sums = running - (running - points).take(firsts)
    passed = sums.view(np.uint64) > LARGEST
    if passed.any():
        sums[np.maximum.accumulate(np.where(passed, places, -1)) >= firsts] = TOO_LARGE
    return sums
