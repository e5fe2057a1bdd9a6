"""`scorepipe catan`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import (
    MAY_BE_NEGATIVE,
    AsJson,
    Game,
    InputOptions,
    Paths,
    RunOptions,
    command,
    group,
    path_option,
)

if TYPE_CHECKING:
    from pipeline.engine.job import Settings
    from pipeline.engine.side_files import SideFiles
    from pipeline.verify.spec import VerifySpec

app = typer.Typer(
    help="Score Catan number tokens and corners.", epilog="Example: scorepipe catan table"
)
explanations = typer.Typer()


@command(app, "catan tokens tokens.csv -o odds.csv", refuses="mismatches fail_on_mismatch")
def tokens(inputs: Paths, running: RunOptions, reading: InputOptions) -> None:
    """Pips and odds of tokens. Reads number."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.catan.score_tokens import CATAN_TOKENS

    call = Invocation(running, reading)
    call.score(call.setup.plan(CATAN_TOKENS), inputs)


@command(
    app, "catan corners corners.csv --report corners.html", refuses="mismatches fail_on_mismatch"
)
def corners(inputs: Paths, running: RunOptions, reading: InputOptions) -> None:
    """Pips and odds of corners. Reads numbers, such as 6-9-4."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.catan.score_corners import CATAN_CORNERS

    call = Invocation(running, reading)
    call.score(call.setup.plan(CATAN_CORNERS), inputs)


@command(app, "catan table -o tokens.csv")
def table(
    output: Annotated[
        str | None,
        path_option(
            "-o", "--output", help="The table as data. Without it: CSV, or a drawing on a terminal."
        ),
    ] = None,
    report: Annotated[
        list[str] | None,
        path_option("--report", help="The table as a report: .json, .md or .html. Repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """The ten tokens, with their pips and odds."""
    from pipeline.cli.explain.catan import write_token_table

    write_token_table(output, report or (), as_json)


@command(explanations, "explain catan 6", context_settings=MAY_BE_NEGATIVE)
def catan(
    number: Annotated[str, typer.Argument(metavar="NUMBER", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """A token's odds, with the whole table."""
    from pipeline.cli.explain.catan import explain_token, print_token
    from pipeline.cli.explain.working import show_working

    show_working(explain_token(number), print_token, as_json)


def _tokens_spec(settings: "Settings", files: "SideFiles") -> "VerifySpec":
    from pipeline.verify.suites.catan import tokens_spec

    return tokens_spec(settings)


def _corners_spec(settings: "Settings", files: "SideFiles") -> "VerifySpec":
    from pipeline.verify.suites.catan import corners_spec

    return corners_spec(settings)


CATAN = Game(
    [group("catan", app)],
    explanations,
    {"catan-tokens": _tokens_spec, "catan-corners": _corners_spec},
)
