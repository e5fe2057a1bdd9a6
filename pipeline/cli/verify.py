"""`scorepipe cases` and `scorepipe verify`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer

from pipeline.cli.verify_options import CaseOptions, Program
from pipeline.commands.options import InputOptions, RunOptions, command, option, path_option
from pipeline.errors import ScorepipeError
from pipeline.games import registry

JobName = Annotated[
    str,
    typer.Argument(
        metavar="JOB",
        help="The job whose rules apply.",
        show_default=False,
        autocompletion=registry.job_names,
    ),
]


def commands() -> typer.Typer:
    """`cases` and `verify`, with the jobs and the options of every registered game."""
    app = typer.Typer()
    examples: dict[Callable[..., None], str] = {
        cases: "cases scrabble -o cases.csv --rows 5000",
        verify: "verify scrabble --run 'python my_scorer.py' --report junit.xml",
    }
    for function, example in examples.items():
        summary = f"{function.__doc__}\n\nJOB is one of {', '.join(registry.job_names())}."
        command(app, example, more=registry.subject_parameters(), help=summary)(function)
    return app


def cases(
    job: JobName,
    case_options: CaseOptions,
    output: Annotated[
        str, path_option("-o", "--output", help="The cases. Without it: CSV on standard output.")
    ] = "-",
    **choices: Any,
) -> None:
    """Write test cases, with their expected results, for another scoring program."""
    from pipeline.commands.invocation import Invocation
    from pipeline.tables.locations import Location
    from pipeline.tables.writing.sinks import open_sink, write_table
    from pipeline.tables.writing.staging import Outputs

    call = Invocation(RunOptions())
    suite = case_options.suite(registry.subject_named(job, call.options, call.files, choices))
    with Outputs(map(Location.of, call.files.paths)) as outputs:
        file = outputs.open(output)
        sink = open_sink(file)
        for table in suite.tables():
            write_table(sink, table)
            if file.reader_left:
                return
        sink.close()
        outputs.commit()


def verify(
    job: JobName,
    program: Program,
    case_options: CaseOptions,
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
    **choices: Any,
) -> None:
    """Test another scoring program, and say what is wrong with it. Exit 1 on any difference."""
    from pipeline.commands.invocation import Invocation
    from pipeline.engine.files import run_files
    from pipeline.verify.baselines import Baseline
    from pipeline.verify.plan import Verify, run_suite

    call = Invocation(running, reading)
    subject = registry.subject_named(job, call.options, call.files, choices)
    answerer = program.answerer(subject.job, subject.options)
    needs_file = program.actual or program.results or reading.by or choices.get("position_base")
    if needs_file and not inputs:
        raise ScorepipeError(f"Name the file of cases, as in: scorepipe verify {job} cases.csv ...")
    if inputs and (case_options.rows, case_options.seed) != (None, None):
        raise ScorepipeError(
            "--rows and --seed shape the cases that verify makes; leave out the file, or them."
        )
    call.files.paths += filter(None, [program.results])
    if save_baseline:
        call.documents["save-baseline"] = save_baseline
    known = Baseline.load(baseline, against, subject.job, call.files)
    if allow_changed and not known:
        raise ScorepipeError("--allow-changed goes with --baseline.")
    suite = case_options.suite(subject, answerer)
    plan = Verify(
        subject.job,
        subject.options,
        call.headers,
        reading.by,
        subject=subject,
        answerer=answerer,
        valid_only=case_options.valid_only,
        baseline=known,
        allow_changed=allow_changed or bool(against),
        limits=suite.limits,
        saves_baseline=bool(save_baseline),
    )
    if inputs:
        start = partial(run_files, plan, inputs, call.read_options(subject.options))
    else:
        start = partial(run_suite, plan, suite)
    try:
        call.run(start, subject.job, must_be_clean=True)
    finally:
        answerer.launcher.stop()
