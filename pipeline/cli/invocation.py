"""From a command's options to a run, and from its summary to the terminal and an exit code."""

import re
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import typer

from pipeline.batch import BATCH_ROWS
from pipeline.cli.options import Reading, Results, Running
from pipeline.cli.progress import progress_bar
from pipeline.columns.numbers import Marks
from pipeline.errors import ScorepipeError
from pipeline.games.byes import NO_BYES, Byes
from pipeline.games.job import Job, Options
from pipeline.games.wordz_words import language_choice
from pipeline.render.terminal import console_on, print_notices, print_preview, print_summary
from pipeline.run.delivery import Targets
from pipeline.run.engine import available_cores
from pipeline.run.execute import Execution, ReaderLeft, run_files
from pipeline.run.plans import Plan
from pipeline.run.side_tables import load_byes, load_tile_set
from pipeline.summary.model import Summary
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.encodings import Encoding, codec_named
from pipeline.tables.writing.sinks import Preview
from pipeline.wording import counted, was

_PREVIEW_ROWS = 10


def pairs(given: Sequence[str] | None, flag: str, form: str, default_name: str | None = None) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in given or ():
        name, equals, value = item.partition("=")
        name, value = (name.strip(), value) if equals else (default_name or "", item)
        if not name or found.setdefault(name, value) != value:
            raise ScorepipeError(f'{flag} "{item}" must be {form}, with each name given once.')
    return found


def _most_errors(limit: str | None) -> Callable[[int], Fraction | int]:
    """From a run's rows to how many may be refused."""
    if limit is None:
        return lambda rows: rows
    if re.fullmatch(r"[0-9]{1,30}", limit):
        return lambda rows: int(limit)
    if re.fullmatch(r"[0-9]{0,3}\.?[0-9]{1,20}%", limit) and Fraction(limit[:-1]) <= 100:
        return lambda rows: rows * Fraction(limit[:-1]) / 100
    raise ScorepipeError(f'--max-errors "{limit}" must be a count such as 10, or a share such as 0.5%.')


class Invocation:
    def __init__(self, running: Running, reading: Reading | None = None, **tables: str | None) -> None:
        self.running, self.reading = running, reading or Reading()
        self.notices: list[str] = []
        # Files that are read beside the inputs, and files of text to write.
        self.protected: list[str] = []
        self.documents: dict[str, str] = {}
        named = {
            "output": running.output,
            "errors": running.errors,
            "mismatches": running.mismatches,
            "totals": self.reading.totals,
        }
        self.tables = {name: path for name, path in (named | tables).items() if path is not None}
        if empty := [name for name, path in self.tables.items() if not path]:
            raise ScorepipeError(f"--{empty[0]} needs a path.")
        self._most_errors = _most_errors(running.max_errors)

    def side_input(self, path: str | None) -> str | None:
        self.protected += [path] if path else []
        return path

    def options(self, *, tile_set: str | None = None, language: str | None = None, position_base: int = 0) -> Options:
        if self.reading.decimal not in (None, ".", ","):
            raise ScorepipeError(f'--decimal "{self.reading.decimal}" must be . or ,')
        if language:
            language_choice(language)
        tiles = load_tile_set(tile_set, self.notices) if tile_set else None
        self.side_input(tile_set if tiles and tiles.name == tile_set else None)
        return Options(self.reading.trim, Marks(self.reading.decimal), position_base, tiles, language)

    def byes(self, results: Results, options: Options) -> Byes:
        path = self.side_input(results.byes)
        return load_byes(path, options, self.notices) if path else NO_BYES

    def plan_settings(self, job: Job, needs: dict[str, str] | None = None) -> dict[str, Any]:
        """The fields that every plan takes from the options."""
        checks = {"--fail-on-mismatch": self.running.fail_on_mismatch, "--mismatches": self.running.mismatches}
        needs = dict(needs or {})
        for flag in (flag for flag, given in checks.items() if given):
            if not job.recorded:
                raise ScorepipeError(
                    f"{flag}: this job reads no recorded value. scorepipe verify --actual compares a column."
                )
            needs[job.recorded] = flag
        if self.reading.totals and not self.reading.by:
            if not job.totals_by_player:
                raise ScorepipeError("--totals needs --by COLUMN here. --players PATH writes each player's total.")
            needs["player"] = "--totals"
        return {
            "job": job,
            "headers": pairs(self.reading.column, "--column", "NAME=HEADER"),
            "by": self.reading.by,
            "needs": needs,
        }

    def read_options(self) -> ReadOptions:
        given = self.reading
        encoding = codec_named(given.encoding) if given.encoding else None
        return ReadOptions(
            Encoding(encoding),
            given.sheet,
            given.no_header,
            given.with_source,
            bool(given.decimal),
            given.batch_rows or BATCH_ROWS,
        )

    def score(self, plan: Plan, inputs: Sequence[str]) -> None:
        reading = self.read_options()
        self.run(
            lambda targets, execution: run_files(plan, inputs, reading, targets, execution, self.notices), plan.job
        )

    def run(self, start: Callable[[Targets, Execution], Summary], job: Job, *, must_be_clean: bool = False) -> None:
        given, console = self.running, console_on(sys.stderr)
        on_screen = sys.stdout is not None and sys.stdout.isatty()
        preview = Preview(_PREVIEW_ROWS) if on_screen and given.output is None and not must_be_clean else None
        takes_stdout = {"-", "/dev/stdout"} & {*self.tables.values(), *(given.report or ())}
        tables = self.tables if on_screen or takes_stdout else {"output": "-", **self.tables}
        has_checks = must_be_clean or given.fail_on_mismatch or given.max_errors is not None
        targets = Targets(
            tables, given.report or (), self.documents, given.raw_text, preview, self.protected, has_checks
        )
        try:
            with progress_bar(console, shown=not given.quiet) as progress:
                summary = start(
                    targets,
                    Execution(
                        given.threads or available_cores(), given.scheduler, given.resume, given.overwrite, progress
                    ),
                )
        except ReaderLeft:
            return
        if preview and preview.head is not None:
            print_preview(
                console_on(sys.stdout),
                preview.head,
                preview.rows,
                [job.rule_columns[0], job.main, "error_code", "player"],
            )
        print_notices(console, summary.notices) if given.quiet else print_summary(console, summary)
        if failures := self._failed_checks(summary, must_be_clean):
            console.print(
                f"{'' if given.quiet else chr(10)}Failed: {'; '.join(failures)}.", style="bold red", soft_wrap=True
            )
            raise typer.Exit(1)

    def _failed_checks(self, summary: Summary, must_be_clean: bool) -> list[str]:
        refused, mismatches, failures = summary.figure("refused"), summary.figure("mismatches"), []
        if refused > self._most_errors(summary.figure("rows")):
            failures.append(
                f"{counted(refused, 'row')} {was(refused)} refused, more than --max-errors {self.running.max_errors}"
            )
        if self.running.fail_on_mismatch and mismatches:
            failures.append(f"{counted(mismatches, 'recorded value differs', 'recorded values differ')} from ours")
        if must_be_clean and summary.needs_action:
            failures.append(summary.headline[:1].lower() + summary.headline[1:-1])
        return failures
