"""The tally that spots a spreadsheet's row of totals, which would be scored like any other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.batch import Scored
from pipeline.columns.numbers import Marks, read_numbers
from pipeline.columns.sums import exact_sum
from pipeline.summary.model import Findings
from pipeline.tables.limits import SHEET_ROWS

# By file and then by column: the sum, the values that are not 0, the last value, and its line.
State = dict[str, dict[str, list[int]]]


@dataclass(frozen=True)
class RowsOfTotals:
    columns: tuple[str, ...]

    def measure(self, scored: Scored) -> dict[str, Any]:
        batch = scored.batch
        if not len(batch):
            return {}
        files = batch.files()
        state: State = {file: {} for file in files}
        # No spreadsheet wrote a longer file.
        if batch.lines[-1] > SHEET_ROWS:
            return state
        for name in self.columns:
            if name in batch.columns:
                values = read_numbers(batch.columns[name], Marks(None, batch.semicolon_file)).values
                for file, rows in files.items():
                    own = values[rows]
                    line = int(batch.lines[rows.stop - 1])
                    state[file][name] = [
                        exact_sum(own),
                        int(np.count_nonzero(own)),
                        int(own[-1]),
                        line,
                    ]
        return state

    def merge(self, earlier: State, later: State) -> State:
        for file, columns in later.items():
            before = earlier.get(file, {})
            for name in columns.keys() & before.keys():
                columns[name][0] += before[name][0]
                columns[name][1] += before[name][1]
            earlier[file] = columns
        return earlier

    def report(self, state: State) -> Findings:
        notices = [
            f"{file}, line {line:,}: the last row's {name}, {last:,}, is the sum of those above. "
            "If it is a row of totals, delete it: it was counted like any other."
            for file, columns in state.items()
            for name, (total, addends, last, line) in columns.items()
            if last and total == 2 * last and addends > 2
        ]
        return Findings(notices=notices)
