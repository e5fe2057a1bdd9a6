"""`scorepipe cases` and `scorepipe verify`."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import (
    ONLY_FOR_BULK,
    InputOptions,
    RunOptions,
    TileSetOption,
    command,
    option,
    path_option,
)
from pipeline.cli.scrabble_options import BingoBonus, BoardOption, PositionBase, RulesOption
from pipeline.cli.wordz import CurveOption, Language
from pipeline.errors import ScorepipeError
from pipeline.verify.suites import JOBS, verify_spec

if TYPE_CHECKING:
    from pipeline.verify.cases import Suite
    from pipeline.verify.programs.answerers import Answerer
    from pipeline.verify.spec import VerifySpec

JobName = Annotated[
    str,
    typer.Argument(
        metavar="JOB",
        help=f"The job whose rules apply: {', '.join(JOBS)}.",
        show_default=False,
        autocompletion=lambda: JOBS,
    ),
]

app = typer.Typer()

_PANEL = "The other program"


class RunFormat(StrEnum):
    csv = "csv"
    jsonl = "jsonl"


@dataclass(frozen=True)
class CaseOptions:
    rows: Annotated[
        int | None,
        option(
            "Cases", "--rows", metavar="N", min=0, help="How many cases to make. Default: 1,000."
        ),
    ] = None
    seed: Annotated[
        int | None,
        option(
            "Cases", "--seed", metavar="S", min=0, help="The seed of the random cases. Default: 0."
        ),
    ] = None
    valid_only: Annotated[
        bool, option("Cases", "--valid-only", help="Leave out the cases that the rules refuse.")
    ] = False
    without: Annotated[
        list[str] | None,
        option(
            "Cases",
            "--without",
            metavar="COLUMN",
            help="Use only cases that do not need this column, or blanks. Repeatable.",
        ),
    ] = None
    max_length: Annotated[
        int | None,
        option(
            "Cases", "--max-length", metavar="N", min=1, help="Use only words of at most N letters."
        ),
    ] = None

    suite: Annotated[
        str | None,
        option(
            "Cases",
            "--suite",
            metavar="games|strict",
            help="For board. strict adds plays that are bent, have a gap or are too long.",
        ),
    ] = None

    def cases(self, spec: "VerifySpec", answerer: "Answerer | None" = None) -> "Suite":
        """The cases that these options ask for."""
        from pipeline.verify.cases import DEFAULT_ROWS, Limits, Suite

        rows = DEFAULT_ROWS if self.rows is None else self.rows
        limits = Limits.of(spec, self.without or [], self.max_length, answerer)
        return Suite(spec, rows, self.seed or 0, self.valid_only, limits)


@dataclass(frozen=True)
class Program:
    actual: Annotated[
        list[str] | None,
        option(
            _PANEL,
            "--actual",
            metavar="RESULT=HEADER",
            help="Its answers are a column of the same file. Repeatable.",
        ),
    ] = None
    results: Annotated[
        str | None,
        path_option(
            "--results", help="Its answers are a second file, joined on --key.", panel=_PANEL
        ),
    ] = None
    key: Annotated[
        str | None,
        option(
            _PANEL,
            "--key",
            metavar="COLUMN",
            help="The column that ties --results to the cases. Default: case_id.",
        ),
    ] = None
    run: Annotated[
        str | None,
        option(
            _PANEL,
            "--run",
            metavar="CMD",
            help="One process: cases in and answers out, or through {input} and {output}.",
        ),
    ] = None
    run_format: Annotated[
        RunFormat | None,
        option(
            _PANEL,
            "--run-format",
            help="What --run reads and prints: csv (the default), or jsonl for JSON Lines.",
        ),
    ] = None
    run_each: Annotated[
        str | None,
        option(
            _PANEL,
            "--run-each",
            metavar="CMD",
            help="One process for each case, with placeholders such as {word}.",
        ),
    ] = None
    call: Annotated[
        str | None,
        option(
            _PANEL,
            "--call",
            metavar="MODULE:FUNCTION",
            help="A Python function that takes the job's columns by name.",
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

    def answerer(self, spec: "VerifySpec") -> "Answerer":
        """The source of answers that these options name."""
        from pipeline.cli.invocation import pairs
        from pipeline.verify.programs.answerers import FromColumns
        from pipeline.verify.programs.keyed import FromResults
        from pipeline.verify.programs.one_process import FromJsonLines, FromOneProcess
        from pipeline.verify.programs.per_case import FromCall, FromProcessEach
        from pipeline.verify.spec import CASE_ID

        forms = (self.actual or None, self.results, self.run, self.run_each, self.call)
        if sum(form is not None for form in forms) != 1:
            raise ScorepipeError(
                "Name the other program in one way: --actual, --results, --run, "
                "--run-each or --call."
            )
        if self.key and self.results is None:
            raise ScorepipeError("--key goes with --results.")
        if self.run_format and self.run is None:
            raise ScorepipeError("--run-format goes with --run.")
        job, settings = spec.job, spec.settings
        if self.results is not None:
            return FromResults(job, settings, self.results, self.key or CASE_ID)
        if self.run is not None and self.run_format == RunFormat.jsonl:
            return FromJsonLines(job, settings, self.run, self.timeout, spec.json_values)
        if self.run is not None:
            return FromOneProcess(job, settings, self.run, self.timeout)
        if self.run_each is not None:
            return FromProcessEach(job, settings, self.run_each, self.timeout)
        if self.call is not None:
            return FromCall(job, settings, self.call, self.timeout)
        return FromColumns(job, settings, pairs(self.actual, "--actual", "RESULT=HEADER", job.main))


@dataclass(frozen=True)
class RuleOptions:
    rules: RulesOption = None
    tile_set: TileSetOption = None
    board: BoardOption = None
    bingo_bonus: BingoBonus = 50
    position_base: PositionBase = 0
    language: Language = None
    curve: CurveOption = None


@command(app, "cases scrabble -o cases.csv --rows 5000")
def cases(
    job: JobName,
    case_options: CaseOptions,
    rules: RuleOptions,
    output: Annotated[
        str, path_option("-o", "--output", help="The cases. Without it: CSV on standard output.")
    ] = "-",
) -> None:
    """Write test cases, with their expected results, for another scoring program."""
    from pipeline.cli.invocation import Invocation
    from pipeline.engine.replacing import cautious_sink
    from pipeline.tables.locations import Location
    from pipeline.tables.writing.sinks import write_table
    from pipeline.tables.writing.staging import Outputs
    from pipeline.verify.cases import chosen_suite

    call = Invocation(RunOptions())
    spec = verify_spec(job, call.setup.settings, call.files, vars(rules))
    suite = case_options.cases(chosen_suite(spec, case_options.suite))
    with Outputs(map(Location.of, call.files.paths)) as outputs:
        file = outputs.open(output)
        sink = cautious_sink(file, spec.job.wanted(spec.settings))
        for table in suite.tables():
            write_table(sink, table)
            if file.reader_left:
                return
        sink.close()
        outputs.commit()


@command(
    app,
    "verify scrabble --run 'python my_scorer.py' --report junit.xml",
    lacks="resume scheduler",
    omits=ONLY_FOR_BULK,
)
def verify(
    job: JobName,
    program: Program,
    case_options: CaseOptions,
    rules: RuleOptions,
    running: RunOptions,
    reading: InputOptions,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CASES]...",
            help="Cases, or a log of your own. Without it, cases are made.",
            show_default=False,
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        path_option(
            "--baseline",
            help="Fail only on differences that this file does not know.",
            panel="Checks",
        ),
    ] = None,
    against: Annotated[
        str | None,
        path_option(
            "--against",
            help="An earlier run's verdicts. Fail only on what broke since.",
            panel="Checks",
        ),
    ] = None,
    allow_changed: Annotated[
        bool,
        option(
            "Checks",
            "--allow-changed",
            help="With --baseline, pass cases that were wrong and are wrong differently.",
        ),
    ] = False,
    save_baseline: Annotated[
        str | None,
        path_option("--save-baseline", help="Record today's differences as known.", panel="Checks"),
    ] = None,
) -> None:
    """Test another scoring program, and say what is wrong with it. Exit 1 on any difference."""
    from pipeline.cli.invocation import Invocation
    from pipeline.verify.baselines import Baseline
    from pipeline.verify.cases import chosen_suite
    from pipeline.verify.plan import Verify

    call = Invocation(running, reading)
    spec = verify_spec(job, call.setup.settings, call.files, vars(rules))
    spec = chosen_suite(spec, case_options.suite)
    known = Baseline.load(baseline, against, spec, call.files, bool(inputs))
    answerer = program.answerer(spec)
    if rules.position_base and not inputs:
        raise ScorepipeError(
            "--position-base describes a file of cases. Write one with scorepipe cases "
            f"{job} --position-base 1, and name it here."
        )
    if (program.actual or program.results or reading.by) and not inputs:
        raise ScorepipeError(f"Name the file of cases, as in: scorepipe verify {job} cases.csv ...")
    if inputs and (case_options.rows, case_options.seed) != (None, None):
        raise ScorepipeError(
            "--rows and --seed shape the cases that verify makes; leave out the file, or them."
        )
    if inputs and case_options.suite == "strict":
        raise ScorepipeError(
            "--suite strict adds to the cases that verify makes; leave out the file, or it."
        )
    call.files.paths += filter(None, [program.results])
    if save_baseline:
        call.documents["save-baseline"] = save_baseline
    if allow_changed and not known:
        raise ScorepipeError("--allow-changed goes with --baseline.")
    suite = replace(case_options.cases(spec, answerer), baseline=known)
    plan = Verify(
        spec.job,
        spec.settings,
        call.setup.headers,
        reading.by,
        suite=suite,
        answerer=answerer,
        allow_changed=allow_changed or bool(against),
        untried=() if inputs else suite.untried(),
        saves_baseline=bool(save_baseline),
        has_own_cases=bool(inputs),
    )
    source = call.table_input(plan, inputs) if inputs else suite.as_input()
    try:
        call.run(plan, source, must_be_clean=True)
    finally:
        answerer.launcher.stop()
