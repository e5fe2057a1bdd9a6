"""The outputs of a run: which ones are wanted (`Targets`), and the writing of them (`Delivery`).

Every output is opened under a hidden name before the first row is scored, so a bad path fails
early. At the end they all take their real names together, so a failed run replaces nothing.
"""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pipeline import interrupts
from pipeline.columns.matching import ColumnSpec
from pipeline.engine.job import ExtraOutput
from pipeline.engine.replacing import cautious_sink, input_headers, would_replace_input
from pipeline.errors import ScorepipeError
from pipeline.report.model import Figure, Findings, Summary
from pipeline.report.render.paths import without_folders
from pipeline.report.render.reports import renderer_for
from pipeline.tables.locations import Location
from pipeline.tables.writing.sinks import Preview, Sink, write_table
from pipeline.tables.writing.staging import Outputs, remove_leftovers


@dataclass(frozen=True)
class Targets:
    """What a run is to write, and where."""

    # Paths by the name of the option that gave each: "output", "errors", "players" and so on.
    tables: Mapping[str, str] = field(default_factory=dict)
    reports: Sequence[str] = ()
    documents: Mapping[str, str] = field(default_factory=dict)
    raw_text: bool = False
    # Takes the results when they have no path.
    preview: Preview | None = None
    # Files that the run reads beside its inputs, and so must not write.
    protected: Sequence[str] = ()
    # Whether the run goes on even when nobody reads its rows any more, as for an exit code.
    must_finish: bool = False
    # False if no per-row results are written. A results folder then holds no parts.
    has_rows: bool = True
    # When the run began, for the reports that give its duration.
    started: float = field(default_factory=time.monotonic, compare=False)

    @property
    def folder(self) -> str | None:
        """The results folder, if -o names one."""
        output = self.tables.get("output", "")
        if output.endswith(("/", os.sep)):
            return output
        return None


def _silent(rows: int, share: float) -> None:
    """Shows no progress."""


@dataclass(frozen=True)
class Execution:
    """How to run. Nothing here changes a result."""

    scheduler: str | None = None
    resume: bool = False
    overwrite: bool = False
    # Called with the number of rows done, and the share of the input that they are, from 0 to 1.
    progress: Callable[[int, float], None] = _silent


class Delivery(Outputs):
    """The open outputs of one run.

    Entering the context opens them. The run then writes its batches to `sinks`, calls `summarized`
    to write the rest, and calls `deliver` to commit them all.
    """

    def __init__(self, targets: Targets, inputs: Iterable[Location], wanted: ColumnSpec) -> None:
        self._read = [*inputs, *map(Location.of, targets.protected)]
        super().__init__(self._read)
        self._targets, self._wanted = targets, wanted
        self.sinks: dict[str, Sink] = {}
        if targets.preview:
            self.sinks["output"] = targets.preview

    def __enter__(self) -> "Delivery":
        try:
            # Every report's format is checked before any file is opened.
            renderers = [(path, renderer_for(path)) for path in self._targets.reports]
            self._reports = [(self.open(path), render) for path, render in renderers]
            self._documents = {
                name: self.open(path) for name, path in self._targets.documents.items()
            }
            for output in self.opened:
                if input_headers(output, self._wanted):
                    raise would_replace_input(output)
            for name, path in self._targets.tables.items():
                if name == "output" and self._targets.folder:
                    # The folder opens its own parts.
                    continue
                self.sinks[name] = cautious_sink(
                    self.open(path), self._wanted, raw_text=self._targets.raw_text
                )
            remove_leftovers(self.opened)
        except BaseException:
            self.__exit__()
            raise
        return self

    def sinks_for(self, extra_outputs: Mapping[str, ExtraOutput]) -> list[tuple[ExtraOutput, Sink]]:
        """Each extra output that was asked for, with the sink that takes it."""
        return [
            (extra_outputs[name], sink)
            for name, sink in self.sinks.items()
            if name in extra_outputs
        ]

    @property
    def is_pointless(self) -> bool:
        """True once every output is a pipe that nobody reads, as after `| head`."""
        return (
            bool(self.opened)
            and all(output.reader_left for output in self.opened)
            and not self._targets.must_finish
        )

    def summarized(
        self,
        findings: Sequence[Findings],
        extra_outputs: Iterable[str],
        summarize: Callable[[Sequence[Findings]], Summary],
    ) -> Summary:
        """Write what only the whole run gives, then the reports, and return the summary.

        `extra_outputs` names the tables that were already written batch by batch.
        """
        self._keep_unless_filled([name for found in findings for name in found.empty])
        waiting = self.sinks.keys() - set(extra_outputs)
        for name in self.sinks.keys() - waiting:
            self.sinks[name].close()
        waiting -= self._write_final_tables(findings, waiting)
        findings = [found.then() if found.then else found for found in findings]
        waiting -= self._write_final_tables(findings, waiting)
        if waiting:
            raise ScorepipeError(
                f"--{min(waiting)} has nothing to write: the input has no player column, "
                "and --by names no other."
            )
        for found in findings:
            for name, make_text in found.documents.items():
                self._documents.pop(name).write(make_text().encode())
        # A document that a failed run does not give leaves any earlier one as it is.
        if any(found.failures for found in findings):
            for output in self._documents.values():
                self.opened.remove(output)
                output.clean_up()
        summary = summarize([*findings, *self._guarded_cell_findings()])
        summary = replace(summary, seconds=time.monotonic() - self._targets.started)
        for output, render in self._reports:
            output.write(render(self.as_stored(summary)).encode(errors="backslashreplace"))
        return summary

    def as_stored(self, summary: Summary) -> Summary:
        """The summary for a report or a manifest, which may be passed on."""
        return without_folders(summary, self._read)

    def _keep_unless_filled(self, empty: Sequence[str]) -> None:
        """Stop if one of the outputs that came out empty would replace an earlier one."""
        paths = {**self._targets.tables, **self._targets.documents}
        for location in (Location.of(paths[name]) for name in empty if name in paths):
            if location.is_file:
                raise ScorepipeError(
                    f"The input has no rows that count, so {location.name} was left as it was."
                )

    def _write_final_tables(self, findings: Sequence[Findings], names: set[str]) -> set[str]:
        """Write those of the named tables that the findings have, and say which they were."""
        tables = {name: table for found in findings for name, table in found.tables.items()}
        for name in names & tables.keys():
            write_table(self.sinks[name], tables[name]())
            self.sinks[name].close()
        return names & tables.keys()

    def _guarded_cell_findings(self) -> list[Findings]:
        """Report the cells that got a leading `'` against formulas, if any did."""
        counts = {name: getattr(sink, "guarded", 0) for name, sink in self.sinks.items()}
        # The other tables mostly repeat the results' cells, so they count only if those have none.
        guarded = counts.get("output") or sum(counts.values())
        if not guarded:
            return []
        figure = Figure("guarded_cells", "Cells guarded", guarded)
        notice = (
            "Cells that a spreadsheet would run as formulas got a leading '. "
            "--raw-text writes them as they are."
        )
        return [Findings(figures=[figure], notices=[notice])]

    def deliver(self, then: Callable[[], None] | None = None) -> None:
        """Put every output in place, as `commit` does. No signal can stop this halfway."""
        self.seal()
        interrupts.finish_regardless()
        self.commit(then)
