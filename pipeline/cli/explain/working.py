"""What the `explain` commands share. The jobs themselves do the scoring."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import pyarrow as pa
import typer
from rich.console import Console

from pipeline.engine.job import GameSettings, Job
from pipeline.report.render.reports import json_text
from pipeline.report.render.terminal import console_on
from pipeline.tables.batch import Scored
from pipeline.wording import visible

# How one value came to its result, as `--json` prints it.
Working = dict[str, Any]


def score_one(
    job: Job[GameSettings], values: Mapping[str, str], settings: GameSettings
) -> tuple[Scored, Working]:
    """One row as a scored batch, and as its values, results and `refused`."""
    # An argument's bad bytes arrive as lone surrogates, which Arrow cannot hold.
    texts = {name: value.encode(errors="replace").decode() for name, value in values.items()}
    wanted = job.wanted(settings)
    cells = {name: wanted.as_read(name, pa.array([text])) for name, text in texts.items()}
    scored = job.run_columns(cells, settings)
    return scored, {**scored.table().to_pylist()[0], "refused": not scored.good[0]}


def show_working(
    working: Working,
    printer: Callable[[Console, Working], None],
    as_json: bool,
    *,
    even_if_refused: bool = False,
) -> None:
    """Print the working, and exit 1 if its value was refused."""
    if as_json:
        typer.echo(json_text(working), nl=False)
    elif even_if_refused or not working["refused"]:
        printer(console_on(sys.stdout), working)
    if working["refused"]:
        refusal = f"Refused ({working['error_code']}): {working['error_message']}."
        typer.echo(visible(refusal), err=True)
        raise typer.Exit(1)
