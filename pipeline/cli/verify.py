"""`scorepipe cases` and `scorepipe verify`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import (
    Language,
    PositionBase,
    Reading,
    Rules,
    RulesOption,
    Running,
    TileSet,
    command,
    option,
    path_option,
)
from pipeline.errors import ScorepipeError

if TYPE_CHECKING:
    from pipeline.games.job import Job, Options
    from pipeline.verify.answerers import Answerer
    from pipeline.verify.cases import Suite

app = typer.Typer()

JOB_NAMES = ("scrabble", "wordz-words", "wordz-rounds", "wordz-levels", "catan-tokens", "catan-corners")
JobName = Annotated[
    str,
    typer.Argument(
        metavar="JOB", help=", ".join(JOB_NAMES), show_default=False, autocompletion=lambda: list(JOB_NAMES)
    ),
]
_PANEL = "The other program"


@dataclass(frozen=True)
class Making:
    rows: Annotated[
        int | None, option("Cases", "--rows", metavar="N", min=0, help="How many cases to make. Default: 1,000.")
    ] = None
    seed: Annotated[
        int | None, option("Cases", "--seed", metavar="S", min=0, help="The seed of the random cases. Default: 0.")
    ] = None
    valid_only: Annotated[bool, option("Cases", "--valid-only", help="Leave out the cases that the rules refuse.")] = (
        False
    )

    def suite(self, job: "Job", options: "Options") -> "Suite":
        from pipeline.verify.cases import DEFAULT_ROWS, Suite

        return Suite(job, options, DEFAULT_ROWS if self.rows is None else self.rows, self.seed or 0, self.valid_only)


@dataclass(frozen=True)
class Program:
    actual: Annotated[
        list[str] | None,
        option(
            _PANEL, "--actual", metavar="RESULT=HEADER", help="Its answers are a column of the same file. Repeatable."
        ),
    ] = None
    results: Annotated[
        str | None, path_option("--results", help="Its answers are a second file, joined on --key.", panel=_PANEL)
    ] = None
    key: Annotated[
        str | None,
        option(
            _PANEL, "--key", metavar="COLUMN", help="The column that ties --results to the cases. Default: case_id."
        ),
    ] = None
    run: Annotated[
        str | None,
        option(_PANEL, "--run", metavar="CMD", help="One process: CSV in and out, or through {input} and {output}."),
    ] = None
    run_each: Annotated[
        str | None,
        option(
            _PANEL, "--run-each", metavar="CMD", help="One process for each case, with placeholders such as {word}."
        ),
    ] = None
    call: Annotated[
        str | None,
        option(
            _PANEL, "--call", metavar="MODULE:FUNCTION", help="A Python function that takes the job's columns by name."
        ),
    ] = None
    timeout: Annotated[
        float | None,
        option(
            _PANEL,
            "--timeout",
            metavar="SECONDS",
            min=0.001,
            help="For the whole of --run (default: 60 or more), or for each case (10).",
        ),
    ] = None

    def answerer(self, job: "Job", options: "Options") -> "Answerer":
        from pipeline.cli.invocation import pairs
        from pipeline.verify.answerers import FromColumns
        from pipeline.verify.cases import CASE_ID
        from pipeline.verify.keyed import FromResults
        from pipeline.verify.one_process import FromOneProcess
        from pipeline.verify.per_case import FromCall, FromProcessEach

        if (
            sum(form is not None for form in (self.actual or None, self.results, self.run, self.run_each, self.call))
            != 1
        ):
            raise ScorepipeError("Name the other program in one way: --actual, --results, --run, --run-each or --call.")
        if self.key and self.results is None:
            raise ScorepipeError("--key goes with --results.")
        if self.results is not None:
            return FromResults(job, options, self.results, self.key or CASE_ID)
        if self.run is not None:
            return FromOneProcess(job, options, self.run, self.timeout)
        if self.run_each is not None:
            return FromProcessEach(job, options, self.run_each, self.timeout)
        if self.call is not None:
            return FromCall(job, options, self.call, self.timeout)
        return FromColumns(job, options, pairs(self.actual, "--actual", "RESULT=HEADER", job.main))


@command(app, "cases scrabble -o cases.csv --rows 5000")
def cases(
    job: JobName,
    making: Making,
    output: Annotated[str, path_option("-o", "--output", help="The cases. Without it: CSV on standard output.")] = "-",
    rules: RulesOption = Rules.plain,
    tile_set: TileSet = None,
) -> None:
    """Write test cases, with their expected results, for another scoring program."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.catalog import job_named
    from pipeline.tables.locations import Location
    from pipeline.tables.writing.sinks import open_sink, write_table
    from pipeline.tables.writing.staging import Outputs

    call = Invocation(Running())
    suite = making.suite(job_named(job, rules), call.options(tile_set=tile_set))
    with Outputs(map(Location.of, call.protected)) as outputs:
        file = outputs.open(output)
        sink = open_sink(file)
        for table in suite.tables():
            write_table(sink, table)
            if file.reader_left:
                return
        sink.close()
        outputs.commit()


@command(app, "verify scrabble --run 'python my_scorer.py' --report junit.xml")
def verify(
    job: JobName,
    program: Program,
    making: Making,
    running: Running,
    reading: Reading,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CASES]...", help="Cases, or a log of your own. Without it, cases are made.", show_default=False
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        path_option("--baseline", help="Fail only on differences that this file does not know.", panel="Checks"),
    ] = None,
    save_baseline: Annotated[
        str | None, path_option("--save-baseline", help="Record today's differences as known.", panel="Checks")
    ] = None,
    rules: RulesOption = Rules.plain,
    tile_set: TileSet = None,
    language: Language = None,
    position_base: PositionBase = 0,
) -> None:
    """Test another scoring program, and say what is wrong with it. Exit 1 on any difference."""
    from pipeline.cli.invocation import Invocation, pairs
    from pipeline.games.catalog import job_named
    from pipeline.run.execute import run_files
    from pipeline.verify.baselines import Baseline
    from pipeline.verify.plan import Verify, run_suite

    chosen, call = job_named(job, rules), Invocation(running, reading)
    options = call.options(tile_set=tile_set, language=language, position_base=position_base)
    answerer = program.answerer(chosen, options)
    if not inputs and (program.actual or program.results or reading.by or position_base):
        raise ScorepipeError(f"Name the file of cases, as in: scorepipe verify {job} cases.csv ...")
    if inputs and replace(making, valid_only=False) != Making():
        raise ScorepipeError("--rows and --seed shape the cases that verify makes; leave out the file, or them.")
    call.side_input(program.results)
    call.documents |= {"save-baseline": save_baseline} if save_baseline else {}
    plan = Verify(
        chosen,
        options,
        pairs(reading.column, "--column", "NAME=HEADER"),
        reading.by,
        answerer=answerer,
        valid_only=making.valid_only,
        baseline=Baseline(baseline, chosen) if call.side_input(baseline) and baseline else None,
        saves_baseline=bool(save_baseline),
    )
    start = (
        partial(run_files, plan, inputs, call.read_options())
        if inputs
        else partial(run_suite, plan, making.suite(chosen, options))
    )
    try:
        call.run(partial(start, notices=call.notices), chosen, must_be_clean=True)
    finally:
        answerer.launcher.stop()
