"""All that one run writes: opened before it starts, and put in place together at its end."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from pipeline import interrupts
from pipeline.engine.job import View
from pipeline.errors import ScorepipeError
from pipeline.render.reports import renderer_for
from pipeline.summary.model import Figure, Findings, Summary
from pipeline.tables.locations import Location
from pipeline.tables.writing.sinks import Preview, Sink, open_sink, write_table
from pipeline.tables.writing.staging import Outputs


@dataclass(frozen=True)
class Targets:
    # Paths by the name of the option that gave each: "output", "errors", "players" and so on.
    tables: Mapping[str, str] = field(default_factory=dict)
    reports: Sequence[str] = ()
    documents: Mapping[str, str] = field(default_factory=dict)
    raw_text: bool = False
    # Takes the results when they have no path.
    preview: Preview | None = None
    # Take further views, by name, for files that the caller has opened.
    sinks: Mapping[str, Sink] = field(default_factory=dict)
    # Given the summary, this seals those files if they are to be committed with the others.
    stage: Callable[[Summary], Outputs | None] = lambda summary: None
    # Files that the run reads beside its inputs, and so must not write.
    protected: Sequence[str] = ()
    # Whether the run goes on even when nobody reads its rows any more, as for an exit code.
    must_finish: bool = False
    # False if no per-row results are written. A results folder then holds no parts.
    has_rows: bool = True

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
    # Told the rows done, and the share of the input that is behind them.
    progress: Callable[[int, float], None] = _silent


class Delivery(Outputs):
    def __init__(self, targets: Targets, inputs: Iterable[Location]) -> None:
        super().__init__([*inputs, *map(Location.of, targets.protected)])
        self._targets = targets
        self.sinks: dict[str, Sink] = {"output": targets.preview} if targets.preview else {}
        self.sinks |= targets.sinks

    def __enter__(self) -> "Delivery":
        try:
            renderers = [renderer_for(path) for path in self._targets.reports]
            self._reports = list(zip(map(self.open, self._targets.reports), renderers, strict=True))
            self._documents = {
                name: self.open(path) for name, path in self._targets.documents.items()
            }
            for name, path in self._targets.tables.items():
                if name != "output" or not self._targets.folder:
                    self.sinks[name] = open_sink(self.open(path), raw_text=self._targets.raw_text)
        except BaseException:
            self.__exit__()
            raise
        return self

    def sinks_for(self, views: Mapping[str, View]) -> list[tuple[View, Sink]]:
        """Each view that was asked for, with the sink that takes it."""
        return [(views[name], sink) for name, sink in self.sinks.items() if name in views]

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
        views: Iterable[str],
        summarize: Callable[[Sequence[Findings]], Summary],
    ) -> Summary:
        """Write the tables that only the whole run gives, and then the reports."""
        tables: dict[str, Callable[[], pa.Table]] = {
            name: table for found in findings for name, table in found.tables.items()
        }
        for name in self.sinks.keys() - set(views):
            if name not in tables:
                raise ScorepipeError(
                    f"--{name} has nothing to write: the input has no player column, "
                    "and --by names no other."
                )
            write_table(self.sinks[name], tables[name]())
        for name, text in (item for found in findings for item in found.documents.items()):
            self._documents[name].write(text().encode())
        for sink in self.sinks.values():
            sink.close()
        # The other tables mostly repeat the results' cells.
        marked = {name: getattr(sink, "guarded", 0) for name, sink in self.sinks.items()}
        if guarded := marked.get("output") or sum(marked.values()):
            notice = (
                "Cells that a spreadsheet would run as formulas got a leading '. "
                "--raw-text writes them as they are."
            )
            findings = [
                *findings,
                Findings(
                    figures=[Figure("guarded_cells", "Cells guarded", guarded)], notices=[notice]
                ),
            ]
        summary = summarize(findings)
        for output, render in self._reports:
            output.write(render(summary).encode(errors="backslashreplace"))
        self._following = self._targets.stage(summary)
        return summary

    def deliver(self) -> None:
        """Put every output in place. No signal can stop this halfway."""
        self.seal()
        interrupts.finish_regardless()
        self.commit(self._following)
