"""`scorepipe catan`."""

from typing import Annotated

import typer

from pipeline.cli.options import (
    MAY_BE_NEGATIVE,
    AsJson,
    InputOptions,
    Paths,
    RunOptions,
    command,
    path_option,
)

app = typer.Typer(
    help="Score Catan number tokens and corners.", epilog="Example: scorepipe catan table"
)
explanations = typer.Typer()


@command(app, "catan tokens tokens.csv -o odds.csv", lacks="mismatches fail_on_mismatch")
def tokens(inputs: Paths, running: RunOptions, reading: InputOptions) -> None:
    """Pips and odds of tokens. Reads number."""
    from pipeline.cli.invocation import Invocation
    from pipeline.games.catan.score_tokens import CATAN_TOKENS

    call = Invocation(running, reading)
    call.score(call.setup.plan(CATAN_TOKENS), inputs)


@command(
    app, "catan corners corners.csv --report corners.html", lacks="mismatches fail_on_mismatch"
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
