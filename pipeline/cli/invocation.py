"""From a command's options to a run, and from its summary to the terminal and an exit code."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

import typer
from rich.console import Console

from pipeline.cli.options import DoubtOptions, InputOptions, RunOptions
from pipeline.columns.numbers import NUMBER_CODES
from pipeline.engine.delivery import Execution, Targets
from pipeline.engine.inputs import Input, TableInput
from pipeline.engine.job import Job
from pipeline.engine.plan import Plan
from pipeline.engine.run import ReaderLeft, run
from pipeline.engine.setup import Setup
from pipeline.errors import ScorepipeError
from pipeline.report.limits import limit_of
from pipeline.report.model import Summary
from pipeline.report.render.terminal import (
    console_on,
    print_brief,
    print_notices,
    print_preview,
    print_summary,
)
from pipeline.tables.batch import BATCH_ROWS
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import FILE_CODES, ChooseSources, OwnFormat, ReadOptions
from pipeline.tables.reading.encodings import Encoding
from pipeline.tables.writing.sinks import Preview
from pipeline.threads import using_threads
from pipeline.wording import counted, listed, was

# Says why a finished run has failed, if it has.
Check = Callable[[Summary], str | None]
_PREVIEW_ROWS = 10

_SECONDS_BEFORE_SHOWING = 0.5


def pairs(
    given: Sequence[str] | None, flag: str, form: str, default_name: str | None = None
) -> dict[str, str]:
    """Repeated NAME=VALUE options as a mapping. A bare value goes under `default_name`."""
    found: dict[str, str] = {}
    for item in given or ():
        name, equals, value = item.partition("=")
        name, value = (name.strip(), value) if equals else (default_name or "", item)
        if not name or found.setdefault(name, value) != value:
            raise ScorepipeError(f'{flag} "{item}" must be {form}, with each name given once.')
    return found


def _few_errors(limit: str, allowed: Sequence[str]) -> Check:
    most = limit_of("--max-errors", limit)

    def check(summary: Summary) -> str | None:
        errors = summary.section("errors").rows
        refused = sum(
            row["rows"] for row in errors if row["refuses"] and row["error_code"] not in allowed
        )
        if refused > most(summary.figure("rows")):
            return (
                f"{counted(refused, 'row')} {was(refused)} refused, more than --max-errors {limit}"
            )
        return None

    return check


def _no_mismatch(summary: Summary) -> str | None:
    if count := summary.figure("mismatches"):
        return f"{counted(count, 'recorded value differs', 'recorded values differ')} from ours"
    figures = {figure.key: figure.value for figure in summary.figures}
    if figures.get("compared") == 0 and figures["rows"]:
        return "no recorded value could be compared"
    return None


def _no_doubt(summary: Summary) -> str | None:
    if count := summary.figure("doubt_count"):
        return f"there {'is' if count == 1 else 'are'} {counted(count, 'doubt')}"
    return None


def _nothing_to_do(summary: Summary) -> str | None:
    return summary.headline[:1].lower() + summary.headline[1:-1] if summary.needs_action else None


class Invocation:
    """One run of a command. `tables` are the paths of its own outputs, by the option's name."""

    def __init__(
        self, running: RunOptions, reading: InputOptions | None = None, **tables: str | None
    ) -> None:
        self.running = running
        self.reading = reading or InputOptions()
        self.setup = Setup.of(
            pairs(self.reading.column, "--column", "NAME=HEADER"),
            trim=self.reading.trim,
            decimal=self.reading.decimal,
            nulls=self.reading.null or (),
        )
        self.files = self.setup.files
        # Files of text to write, by the option's name.
        self.documents: dict[str, str] = {}
        self.own_formats: Mapping[str, OwnFormat] = {}
        self.choose_sources: ChooseSources | None = None
        self.reads_every_sheet = False
        common = {
            "output": running.output,
            "errors": running.errors,
            "mismatches": running.mismatches,
            "totals": self.reading.totals,
        }
        self.tables: dict[str, str] = {}
        self.add_tables(common | tables)
        if running.no_rows and running.output and not Targets(self.tables).folder:
            raise ScorepipeError(
                "--no-rows writes no per-row results, and -o names a file for them. Leave out one."
            )
        # Whether the run has work to do even if nobody reads its outputs.
        self.must_finish = False
        self.checks: list[Check] = []
        if running.fail_on_mismatch:
            self.checks.append(_no_mismatch)

    def add_tables(self, paths: Mapping[str, str | None]) -> None:
        """Take the paths of more outputs, by the name of the option that gave each."""
        self.tables |= {name: path for name, path in paths.items() if path is not None}

    def add_doubts(self, given: DoubtOptions) -> None:
        """Write the run's doubts, or fail on them, as these options say."""
        self.add_tables({"doubts": given.doubts})
        if given.fail_on_doubt:
            self.checks.append(_no_doubt)

    @property
    def has_report(self) -> bool:
        """Whether the summary is saved. A results folder keeps it in its manifest."""
        return bool(self.running.report or Targets(self.tables).folder)

    @property
    def needs_results(self) -> bool:
        """Whether the shared options ask for anything that takes each row's results."""
        given = self.running
        return bool(
            not given.no_rows or given.mismatches or given.fail_on_mismatch or self.reading.by
        )

    def read_options(self) -> ReadOptions:
        """How to read the inputs."""
        given = self.reading
        return ReadOptions(
            encoding=Encoding.named(given.encoding),
            nulls=self.files.nulls,
            sheets=tuple(given.sheet or ()),
            every_sheet=self.reads_every_sheet,
            no_header=given.no_header,
            with_source=given.with_source,
            decimal_known=bool(given.decimal),
            batch_rows=given.batch_rows or BATCH_ROWS,
            own_formats=self.own_formats,
            choose_sources=self.choose_sources,
        )

    def score(
        self, plan: Plan, inputs: Sequence[str], needs: Mapping[str, str] | None = None
    ) -> None:
        """Run a plan on tables. `needs` names optional columns, and the option that needs each."""
        job = plan.job
        plan.by, plan.needs = self.reading.by, {**(needs or {}), **self._needs(job)}
        given = self.running
        writes_rows = bool(not given.no_rows or given.errors or given.mismatches)
        plan.copies_input = writes_rows or job.looks_at_unread_columns
        source = self.table_input(plan, inputs)
        recorded = {column.name for column in job.reads if column.name.startswith("recorded_")}
        if self.running.fail_on_mismatch and recorded and not recorded & set(source.found):
            raise ScorepipeError(
                "--fail-on-mismatch has no recorded score to compare. "
                'If the file has one, pass --column "recorded_score=HEADER".'
            )
        self.run(plan, source)

    def table_input(self, plan: Plan, paths: Sequence[str]) -> TableInput:
        """The tables at these paths, read as the options say."""
        batch_rows = self.reading.batch_rows or plan.job.batch_rows
        options = replace(self.read_options(), batch_rows=batch_rows)
        own_files = [*self.tables.values(), *self.documents.values(), *self.files.paths]
        return TableInput(plan, paths, options, self.files.notices, own_files)

    def _needs(self, job: Job[Any]) -> dict[str, str]:
        needs = {}
        if job.recorded and self.running.mismatches:
            needs[job.recorded] = "--mismatches"
        if job.recorded and self.running.fail_on_mismatch:
            needs[job.recorded] = "--fail-on-mismatch"
        if self.reading.totals and not self.reading.by:
            if not job.totals_by_player:
                raise ScorepipeError("--totals needs --by COLUMN here.")
            needs["player"] = "--totals"
        return needs

    def run(self, plan: Plan, source: Input, *, must_be_clean: bool = False) -> None:
        """Run the plan, print its summary, and exit 1 if a check failed."""
        given, console = self.running, console_on(sys.stderr)
        codes = [*FILE_CODES, *NUMBER_CODES, "damaged_id", *plan.job.codes]
        if unknown := [code for code in given.allow_error or () if code not in codes]:
            raise ScorepipeError(
                f"--allow-error {listed(unknown)} is no code of this job. "
                f"It has {listed(codes, 40)}."
            )
        if given.max_errors is not None:
            allowed = [*(given.allow_error or ()), *plan.job.skipped]
            self.checks.insert(0, _few_errors(given.max_errors, allowed))
        if must_be_clean:
            self.checks.append(_nothing_to_do)
        targets = self._targets(must_be_clean)
        try:
            with (
                using_threads(given.threads),
                progress_bar(console, shown=not given.quiet) as progress,
            ):
                execution = Execution(given.scheduler, given.resume, given.overwrite, progress)
                summary = run(plan, source, targets, execution, self.files.notices)
        except ReaderLeft:
            return
        # The outputs are in place, which the exit code must say even if the log's disk is full.
        with suppress(OSError):
            self._print(console, plan.job, summary, targets)
        if self._failures(summary):
            raise typer.Exit(1)

    def _print(self, console: Console, job: Job[Any], summary: Summary, targets: Targets) -> None:
        given = self.running
        if targets.preview and targets.preview.head is not None:
            leading = [job.rule_columns[0], job.main, "error_code", "player"]
            print_preview(
                console_on(sys.stdout), targets.preview.head, targets.preview.rows, leading
            )
        if given.quiet:
            print_notices(console, [*summary.shown_notices, *summary.warnings])
        elif given.verbose:
            print_summary(console, summary)
        else:
            documents = (path for name, path in self.documents.items() if name in summary.documents)
            paths = [*targets.tables.values(), *targets.reports, *documents]
            print_brief(console, summary, [Location.of(path).name for path in paths if path != "-"])
        if failures := self._failures(summary):
            if not given.quiet:
                console.print()
            console.print(f"Failed: {'; '.join(failures)}.", style="bold red", soft_wrap=True)

    def _failures(self, summary: Summary) -> list[str]:
        failed = [failure for check in self.checks if (failure := check(summary))]
        return [*failed, *summary.failures]

    def _targets(self, must_be_clean: bool) -> Targets:
        given, tables, preview = self.running, self.tables, None
        reports = given.report or ()
        if given.output is None and not given.no_rows:
            if sys.stdout is not None and sys.stdout.isatty():
                preview = None if must_be_clean else Preview(_PREVIEW_ROWS)
            elif not {"-", "/dev/stdout"} & {*tables.values(), *reports}:
                tables = {"output": "-", **tables}
        return Targets(
            tables,
            reports,
            self.documents,
            given.raw_text,
            preview,
            self.files.paths,
            must_finish=self.must_finish or bool(self.checks),
            has_rows=not given.no_rows,
        )


@contextmanager
def progress_bar(console: Console, *, shown: bool) -> Iterator[Callable[[int, float], None]]:
    """Gives a function to tell of the rows done, and of the share of the input that they are."""
    if shown and console.file.isatty():
        due = time.monotonic() + _SECONDS_BEFORE_SHOWING
    else:
        due = float("inf")
    bar: Any = None

    def update(rows: int, share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > due:
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

            columns = (
                "{task.description}",
                BarColumn(),
                TaskProgressColumn(),
                TimeRemainingColumn(),
            )
            bar = stack.enter_context(
                Progress(
                    *columns,
                    console=console,
                    transient=True,
                    redirect_stdout=False,
                    refresh_per_second=4,
                )
            )
            bar.add_task("", total=None)
        if bar is not None:
            # A pipe has no known length.
            bar.update(0, description=f"{rows:,} rows", completed=share, total=1 if share else None)

    with ExitStack() as stack:
        yield update
