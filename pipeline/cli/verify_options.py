"""The options that say which cases to make, and how to reach the other program."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from pipeline.commands.options import option, path_option
from pipeline.errors import ScorepipeError

if TYPE_CHECKING:
    from pipeline.engine.job import Job, Options
    from pipeline.verify.answerers import Answerer
    from pipeline.verify.cases import Suite
    from pipeline.verify.subject import Subject

_PANEL = "The other program"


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
            help="Use only cases that do not need this column. Repeatable.",
        ),
    ] = None
    max_length: Annotated[
        int | None,
        option(
            "Cases", "--max-length", metavar="N", min=1, help="Use only words of at most N letters."
        ),
    ] = None

    def suite(self, subject: "Subject", answerer: "Answerer | None" = None) -> "Suite":
        """The cases that these options ask for."""
        from pipeline.verify.cases import DEFAULT_ROWS, Suite
        from pipeline.verify.limits import Limits

        rows = DEFAULT_ROWS if self.rows is None else self.rows
        limits = Limits.of(subject, self.without or [], self.max_length, answerer)
        return Suite(subject, rows, self.seed or 0, self.valid_only, limits)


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
            help="One process: CSV in and out, or through {input} and {output}.",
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

    def answerer(self, job: "Job[Any]", options: "Options") -> "Answerer":
        """The source of answers that these options name."""
        from pipeline.commands.invocation import pairs
        from pipeline.verify.answerers import FromColumns
        from pipeline.verify.calls import FromCall
        from pipeline.verify.cases import CASE_ID
        from pipeline.verify.keyed import FromResults
        from pipeline.verify.one_process import FromOneProcess
        from pipeline.verify.process_each import FromProcessEach

        forms = (self.actual or None, self.results, self.run, self.run_each, self.call)
        if sum(form is not None for form in forms) != 1:
            raise ScorepipeError(
                "Name the other program in one way: --actual, --results, --run, "
                "--run-each or --call."
            )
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
