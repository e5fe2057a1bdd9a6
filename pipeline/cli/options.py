"""What commands are declared with: their shared options, and the `command` decorator."""

import copy
import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand, TyperGroup

from pipeline.errors import ScorepipeError

# The words that stand for a path in a help page.
OF_A_PATH = "PATH|FILE|FOLDER|INPUT|CASES|DATABASE"
_NUMBER_TYPES = (int, int | None, float | None)
# Shared options that only --help-all lists: for most commands, and for those that are seldom run
# on millions of rows or by a program.
SELDOM_NEEDED = ("batch_rows", "with_source")
ONLY_FOR_BULK = (
    *SELDOM_NEEDED,
    *("threads", "scheduler", "overwrite", "no_rows", "raw_text", "allow_error"),
    *("null", "trim", "decimal", "by", "totals"),
)


def option(panel: str, *names: str, help: str, metavar: str | None = None, **settings: Any) -> Any:
    """A Typer option under that heading of the help page."""
    return typer.Option(
        *names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False, **settings
    )


def path_option(*names: str, help: str, panel: str = "Outputs") -> Any:
    """A Typer option that takes a path."""
    return option(panel, *names, help=help, metavar="PATH")


Paths = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="Files, folders, globs, s3:// addresses, or - for standard input.",
        show_default=False,
    ),
]
Word = Annotated[str, typer.Argument(metavar="WORD", show_default=False)]
# So that -5 is a value to refuse, and no option.
MAY_BE_NEGATIVE = {"ignore_unknown_options": True}
ColumnOption = Annotated[
    list[str] | None,
    option(
        "Reading",
        "--column",
        metavar="NAME=HEADER",
        help="Read the job's column NAME from HEADER. Repeatable.",
    ),
]
EncodingOption = Annotated[
    str | None,
    option(
        "Reading", "--encoding", metavar="NAME", help="The text's encoding, instead of a guess."
    ),
]
SheetOption = Annotated[
    list[str] | None,
    option(
        "Reading",
        "--sheet",
        metavar="NAME",
        help="A workbook's sheet, by name or number. Repeatable.",
    ),
]
TileSetOption = Annotated[
    str | None,
    option(
        "Rules",
        "--tile-set",
        metavar="NAME|FILE",
        help=(
            "A name such as english, french, german or polish, or a table of letter, "
            "value and count."
        ),
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the same as JSON.")]


@dataclass(frozen=True)
class InputOptions:
    column: ColumnOption = None
    null: Annotated[
        list[str] | None,
        option(
            "Reading",
            "--null",
            metavar="TEXT",
            help="Text that stands for an empty cell, such as \\N. Repeatable.",
        ),
    ] = None
    trim: Annotated[bool, option("Reading", "--trim", help="Drop spaces around words.")] = False
    encoding: EncodingOption = None
    decimal: Annotated[
        str | None,
        option(
            "Reading",
            "--decimal",
            metavar=".|,",
            help="The decimal mark, where 2.500 could go either way.",
        ),
    ] = None
    sheet: SheetOption = None
    no_header: Annotated[
        bool, option("Reading", "--no-header", help="One value on each line, and no header.")
    ] = False
    batch_rows: Annotated[
        int | None,
        option(
            "Running",
            "--batch-rows",
            metavar="N",
            min=1,
            max=1 << 22,
            help="About how many rows to score at once.",
        ),
    ] = None
    with_source: Annotated[
        bool,
        option("Outputs", "--with-source", help="Add source_file and source_line to each row."),
    ] = False
    by: Annotated[
        str | None,
        option(
            "Outputs",
            "--by",
            metavar="COLUMN",
            help="Group the summary by this column. Default: player.",
        ),
    ] = None
    totals: Annotated[str | None, path_option("--totals", help="Every group's totals.")] = None


@dataclass(frozen=True)
class RunOptions:
    output: Annotated[
        str | None,
        path_option(
            "-o",
            "--output",
            help=(
                "Per-row results: .csv, .tsv, .json, .jsonl, .parquet, .xlsx, "
                "or a folder/ of Parquet parts."
            ),
        ),
    ] = None
    no_rows: Annotated[
        bool,
        option("Outputs", "--no-rows", help="Write no per-row results, only the other outputs."),
    ] = False
    report: Annotated[
        list[str] | None,
        path_option(
            "--report", help="A summary: .json, .md, .html, or .xml for JUnit. Repeatable."
        ),
    ] = None
    errors: Annotated[
        str | None, path_option("--errors", help="The refused rows, with file and line.")
    ] = None
    mismatches: Annotated[
        str | None,
        path_option("--mismatches", help="The rows whose recorded value differs from ours."),
    ] = None
    raw_text: Annotated[
        bool,
        option("Outputs", "--raw-text", help="Do not guard CSV cells that look like formulas."),
    ] = False
    max_errors: Annotated[
        str | None,
        option("Checks", "--max-errors", metavar="N|N%", help="Exit 1 when more rows are refused."),
    ] = None
    allow_error: Annotated[
        list[str] | None,
        option(
            "Checks",
            "--allow-error",
            metavar="CODE",
            help="Leave this error code out of --max-errors. Repeatable.",
        ),
    ] = None
    fail_on_mismatch: Annotated[
        bool, option("Checks", "--fail-on-mismatch", help="Exit 1 when a recorded value differs.")
    ] = False
    threads: Annotated[
        int | None,
        option(
            "Running",
            "--threads",
            metavar="N",
            min=1,
            max=1024,
            help="Worker threads. Default: the cores available.",
        ),
    ] = None
    quiet: Annotated[
        bool, option("Running", "--quiet", "-q", help="No progress and no summary.")
    ] = False
    verbose: Annotated[
        bool, option("Running", "--verbose", "-v", help="Print every table of the summary.")
    ] = False
    scheduler: Annotated[
        str | None,
        option(
            "Running",
            "--scheduler",
            metavar="ADDRESS",
            help="Run on a Dask cluster, or `local`. Needs -o folder/.",
        ),
    ] = None
    resume: Annotated[
        bool, option("Running", "--resume", help="Skip the parts that -o folder/ already holds.")
    ] = False
    overwrite: Annotated[
        bool, option("Running", "--overwrite", help="Replace the earlier run in -o folder/.")
    ] = False


@dataclass(frozen=True)
class DoubtOptions:
    doubts: Annotated[
        str | None, path_option("--doubts", help="One row for each doubt, and what settles it.")
    ] = None
    fail_on_doubt: Annotated[
        bool, option("Checks", "--fail-on-doubt", help="Exit 1 when there is a doubt.")
    ] = False


def first_given(group: object) -> str | None:
    """The first option of a group that was given, as it is written."""
    given = (
        name for name, value in vars(group).items() if value is not None and value is not False
    )
    return next((f"--{name.replace('_', '-')}" for name in given), None)


def _without_types(parameters: list[Any]) -> list[Any]:
    """Typer would show `<bool>` beside a flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = " "
    return parameters


class PlainCommand(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Rewrite the digits of each option that takes a number. Typer reads only ASCII ones."""
        if all(map(str.isascii, args)):
            return super().parse_args(ctx, args)
        # Imported here, so that --help loads no pandas.
        from pipeline.columns.notation import text_in_ascii

        declared = inspect.get_annotations(self.callback) if self.callback else {}
        numbers = {name for name, own in declared.items() if get_args(own)[0] in _NUMBER_TYPES}
        flags = {flag for own in self.params if own.name in numbers for flag in own.opts}
        plain = [
            text_in_ascii(word) if flags & {before, word.partition("=")[0]} else word
            for before, word in pairwise(["", *args])
        ]
        return super().parse_args(ctx, plain)

    def invoke(self, ctx: Any) -> Any:
        """Refuse an empty path, as an unset shell variable gives, before anything is read."""
        for parameter in self.params:
            given = ctx.params.get(parameter.name)
            values = given if isinstance(given, list | tuple) else [given]
            if "" in values and re.search(OF_A_PATH, parameter.metavar or ""):
                is_option = parameter.param_type_name == "option"
                name = parameter.opts[0] if is_option else parameter.metavar
                raise ScorepipeError(f"{name} needs a path, and was given an empty one.")
        return super().invoke(ctx)


class PlainGroup(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


def _hidden(parameter: inspect.Parameter) -> inspect.Parameter:
    kind, declared = get_args(parameter.annotation)
    declared = copy.copy(declared)
    declared.hidden = True
    return parameter.replace(annotation=Annotated[kind, declared])


def _help_all(omitted: Collection[str]) -> inspect.Parameter:
    """The option that prints the help with the `omitted` options too."""

    def print_all(context: typer.Context, asked: bool) -> None:
        if not asked:
            return
        for parameter in context.command.params:
            if parameter.name in omitted:
                parameter.hidden = False  # type: ignore[attr-defined]
        typer.echo(context.get_help())
        raise typer.Exit

    declared = typer.Option(
        "--help-all",
        help="Also show the options for large runs and unusual files.",
        callback=print_all,
        is_eager=True,
    )
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter("help_all", kind, default=False, annotation=Annotated[bool, declared])


def _is_group(parameter: inspect.Parameter) -> bool:
    return dataclasses.is_dataclass(parameter.annotation)


def _flat_parameters(
    function: Callable[..., None], lacking: Collection[str]
) -> list[inspect.Parameter]:
    """The function's parameters, with each group's options in its place. Shared ones go last."""
    parameters: list[inspect.Parameter] = []
    for declared in inspect.signature(function).parameters.values():
        if _is_group(declared):
            of_group = inspect.signature(declared.annotation).parameters.values()
            parameters += [own for own in of_group if own.name not in lacking]
        else:
            parameters.append(declared)
    shared = [own.name for group in (RunOptions, InputOptions) for own in dataclasses.fields(group)]
    parameters.sort(key=lambda parameter: parameter.name in shared)
    return [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]


def command(
    app: typer.Typer,
    example: str,
    name: str | None = None,
    lacks: str = "",
    omits: Collection[str] = SELDOM_NEEDED,
    **settings: Any,
) -> Callable[[Callable[..., None]], None]:
    """Register a command.

    A parameter whose type is a dataclass becomes that group's options. Those that the command
    `lacks` keep their defaults, and only --help-all lists those that it `omits`.
    """

    def register(function: Callable[..., None]) -> None:
        groups = {
            key: declared.annotation
            for key, declared in inspect.signature(function).parameters.items()
            if _is_group(declared)
        }
        lacking = lacks.split()
        parameters = _flat_parameters(function, lacking)
        omitted = {own.name for own in parameters if own.name in omits}
        parameters = [_hidden(own) if own.name in omitted else own for own in parameters]
        if omitted:
            parameters.append(_help_all(omitted))

        @functools.wraps(function)
        def flat(help_all: bool = False, **values: Any) -> None:
            for key, group in groups.items():
                names = [own.name for own in dataclasses.fields(group) if own.name not in lacking]
                values[key] = group(**{name: values.pop(name) for name in names})
            function(**values)

        flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(
            name or function.__name__,
            cls=PlainCommand,
            epilog=f"Example: scorepipe {example}",
            **settings,
        )(flat)

    return register
