"""`scorepipe catan`."""

import sys
from typing import Annotated

import typer

from pipeline.cli.options import AsJson, Paths, Reading, Running, command, path_option

app = typer.Typer(help="Score Catan number tokens and corners.", epilog="Example: scorepipe catan table")


def _score(name: str, inputs: list[str], running: Running, reading: Reading) -> None:
    from pipeline.cli.invocation import Invocation
    from pipeline.games.catalog import JOBS
    from pipeline.run.plans import Plan

    call = Invocation(running, reading)
    call.score(Plan(**call.plan_settings(JOBS[name]), options=call.options()), inputs)


@command(app, "catan tokens tokens.csv -o odds.csv")
def tokens(inputs: Paths, running: Running, reading: Reading) -> None:
    """Pips and odds of tokens. Reads number."""
    _score("catan-tokens", inputs, running, reading)


@command(app, "catan corners corners.csv --report corners.html")
def corners(inputs: Paths, running: Running, reading: Reading) -> None:
    """Pips and odds of corners. Reads numbers, such as 6-9-4."""
    _score("catan-corners", inputs, running, reading)


@command(app, "catan table -o tokens.csv")
def table(
    output: Annotated[
        str | None,
        path_option("-o", "--output", help="The table as data. Without it: CSV, or a drawing on a terminal."),
    ] = None,
    report: Annotated[
        list[str] | None, path_option("--report", help="The table as a report: .json, .md or .html. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """The ten tokens, with their pips and odds."""
    import pyarrow as pa

    from pipeline.games.catan import token_section
    from pipeline.render.data import json_text
    from pipeline.render.terminal import console_on, print_rows
    from pipeline.run.delivery import Delivery, Targets
    from pipeline.summary.model import Figure, Findings, Section, summarize

    section, on_screen = token_section(), sys.stdout.isatty()
    output = output or (None if on_screen or as_json else "-")
    counts = {
        "rows": len(section.rows),
        "scored": len(section.rows),
        "refused": 0,
        "total": sum(row["pips"] for row in section.rows),
    }
    found = Findings(
        remarks=["the ten tokens share 30 of the 36 rolls; the other 6 move the robber"],
        figures=[
            Figure(key, "Total pips" if key == "total" else key.capitalize(), count) for key, count in counts.items()
        ],
        sections=[section, Section("errors", "Errors by code", (), [], as_counts=True)],
        tables={"output": lambda: pa.Table.from_pylist(list(section.rows))},
    )
    with Delivery(Targets({"output": output} if output else {}, report or ()), ()) as delivery:
        delivery.summarized([found], (), lambda findings: summarize("catan-tokens", "Catan tokens", findings))
        delivery.commit()
    if as_json:
        typer.echo(json_text(section.rows), nl=False)
    else:
        print_rows(console_on(sys.stdout if on_screen else sys.stderr), section, section.rows)
