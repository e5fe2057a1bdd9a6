"""Aggregates by key: one pandas function, run on partitions of the rows, on all threads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, factorize_if_repetitive, to_arrow
from pipeline.columns.frames import frame_of, leaders, to_table
from pipeline.columns.groups import Groups, summable
from pipeline.columns.hashes import partition_numbers
from pipeline.columns.keys import MOST_NAMES_COMPARED, counting_keys, lookalikes
from pipeline.columns.matching import name_key, rename_collisions
from pipeline.columns.partitions import (
    PartitionedTable,
    partition_ranges,
    partitioned,
    stacked,
    with_row_order_shifted,
)
from pipeline.columns.text import compact_text, text_or_empty
from pipeline.report.model import MOST_GROUPS, Figure, Findings, Section
from pipeline.tables.batch import Scored
from pipeline.threads import in_order

_FEWEST_TO_REDUCE = 1 << 21
_MOST_PARTS = 1000


class Partial(TypedDict):
    table: pa.Table
    bounds: Ints


class KeyedState(TypedDict):
    input_rows: int
    parts: list[Partial]
    # How many rows the parts may hold before they are reduced again.
    room: int


@dataclass(frozen=True)
class ByKey:
    """Reduces rows by key, again and again, so that memory follows the keys."""

    key: str
    # A batch's rows, or None if the run lacks the key. Any ROW_ORDER counts from the batch's start.
    rows: Callable[[Scored], pd.DataFrame | None]
    # Takes rows that hold whole keys, in input order, and gives fewer of the same form.
    reduce: Callable[[pd.DataFrame], pd.DataFrame]
    # Takes the fully reduced rows, in one or more frames that share no key.
    describe: Callable[[list[pd.DataFrame]], Findings]
    # Of a longer input, it says nothing.
    most_rows: float = np.inf

    def measure(self, scored: Scored) -> KeyedState:
        rows = self.rows(scored)
        parts = [] if rows is None else [self._part(rows)]
        return {"input_rows": len(scored), "parts": parts, "room": _FEWEST_TO_REDUCE}

    def merge(self, earlier: KeyedState, later: KeyedState) -> KeyedState:
        parts = earlier["parts"] + [_moved(part, earlier["input_rows"]) for part in later["parts"]]
        room = earlier["room"]
        if _size(parts) > room or len(parts) > _MOST_PARTS:
            before = _size(parts)
            parts = list(in_order(partial(self._reduced_part, rows) for rows in _partitions(parts)))
            # Where keys seldom repeat, reducing again soon would gain nothing.
            growth = 16 if 2 * _size(parts) > before else 4
            room = max(room, growth * _size(parts))
        input_rows = earlier["input_rows"] + later["input_rows"]
        return {"input_rows": input_rows, "parts": parts, "room": room}

    def report(self, state: KeyedState) -> Findings:
        if not state["parts"] or state["input_rows"] > self.most_rows:
            return Findings()
        calls = (partial(self._reduced, rows) for rows in _partitions(state["parts"]))
        return self.describe(list(in_order(calls)))

    def _part(self, rows: pd.DataFrame) -> Partial:
        partitions = partitioned(rows, partition_numbers(to_arrow(rows[self.key])))
        return {"table": partitions.table, "bounds": partitions.bounds}

    def _reduced(self, tables: list[pa.Table]) -> pd.DataFrame:
        return self.reduce(stacked(tables))

    def _reduced_part(self, tables: list[pa.Table]) -> Partial:
        return self._part(self._reduced(tables))


def _size(parts: list[Partial]) -> int:
    return sum(len(part["table"]) for part in parts)


def _partitions(parts: list[Partial]) -> list[list[pa.Table]]:
    sizes = np.sum([np.diff(part["bounds"]) for part in parts], axis=0)
    tables = [PartitionedTable(**part) for part in parts]
    ranges = partition_ranges(sizes)
    return [[table.rows(partitions) for table in tables] for partitions in ranges]


def _moved(part: Partial, rows_before: int) -> Partial:
    return {"table": with_row_order_shifted(part["table"], rows_before), "bounds": part["bounds"]}


_TOTALS = {"rows": "sum", "refused": "sum", "total": "sum", "best": "max"}


def group_totals(source: str, label: str, column: str) -> ByKey:
    """The totals of a result `column` for each value of `source`, which the user calls `label`."""
    return ByKey(
        "key", partial(_group_rows, source, label, column), _add_up, partial(_report_groups, label)
    )


def _group_rows(source: str, label: str, column: str, scored: Scored) -> pd.DataFrame | None:
    keys = scored.batch.columns.get(source, scored.results.get(source))
    if keys is None:
        return None
    if name_key(label) in ("round", "game", "turn"):
        keys = counting_keys(keys)
    names, codes = factorize_if_repetitive(compact_text(keys))
    by_key = Groups(codes, len(names))
    of_scored = by_key.where(scored.good)
    values = scored.workings[column]
    sizes = by_key.size()
    rows = frame_of(
        {
            "key": text_or_empty(names),
            "rows": sizes,
            "refused": sizes - of_scored.size(),
            "total": of_scored.sum(summable(values.fillna(0) if values.hasnans else values)),
            "best": of_scored.max(values),
        }
    )
    return rows if sizes.all() else rows[sizes > 0]


def _add_up(rows: pd.DataFrame) -> pd.DataFrame:
    if rows["key"].is_unique:
        return rows
    rows = rows.assign(total=summable(rows["total"]))
    return rows.groupby("key", as_index=False, sort=False).agg(_TOTALS)


def _report_groups(label: str, partitions: list[pd.DataFrame]) -> Findings:
    count = sum(map(len, partitions))
    top = _highest_totals(label, partitions, MOST_GROUPS)
    if label == "player":
        plural, title = "Players", "Players' totals"
    else:
        plural, title = "Groups", f"Totals by {label}"
    rest = "--totals PATH writes them all"
    columns = tuple(top.column_names)
    findings = Findings(
        figures=[Figure("group_count", plural, count)],
        sections=[
            Section(
                "groups", title, columns, top.to_pylist(), count, rest, bars="total", is_main=True
            )
        ],
        tables={"totals": lambda: _highest_totals(label, partitions, count)},
    )
    if count <= MOST_NAMES_COMPARED:
        alike = lookalikes(pd.concat(rows["key"] for rows in partitions))
        findings.notices += alike
        findings.alerts += ["some totals may be split between two spellings"] * len(alike)
    return findings


def _highest_totals(label: str, partitions: list[pd.DataFrame], most: int) -> pa.Table:
    if len(partitions) > 1 and most <= MOST_GROUPS:
        calls = (partial(leaders, rows, "total", "key", most) for rows in partitions)
        partitions = list(in_order(calls))
    totals = pd.concat(rows.astype({"best": "Int64"}) for rows in partitions)
    (label,) = rename_collisions([label], _TOTALS)
    return to_table(leaders(totals, "total", "key", most)).rename_columns([label, *_TOTALS])
