"""The ten-token table, as a result of its own."""

import sys
from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import typer

from pipeline.engine.delivery import Delivery, Targets
from pipeline.games.catan.tokens import token_section
from pipeline.render.data import json_text
from pipeline.render.terminal import console_on, print_rows
from pipeline.summary.model import Figure, Findings, Section, summarize


def write_token_table(output: str | None, reports: Sequence[str], as_json: bool) -> None:
    """Write the table and its reports, and print it."""
    section, on_screen = token_section(), sys.stdout.isatty()
    tables = {}
    if output or not (on_screen or as_json):
        tables["output"] = output or "-"
    findings = Findings(
        remarks=["the ten tokens share 30 of the 36 rolls; the other 6 move the robber"],
        figures=[
            Figure("rows", "Rows", len(section.rows)),
            Figure("scored", "Scored", len(section.rows)),
            Figure("refused", "Refused", 0),
            Figure("total", "Total pips", sum(row["pips"] for row in section.rows)),
        ],
        sections=[section, Section("errors", "Errors by code", (), [], as_counts=True)],
        tables={"output": lambda: pa.Table.from_pylist(list(section.rows))},
    )
    with Delivery(Targets(tables, reports), ()) as delivery:
        delivery.summarized([findings], (), partial(summarize, "catan-tokens", "Catan tokens"))
        delivery.commit()
    if as_json:
        typer.echo(json_text(section.rows), nl=False)
    else:
        print_rows(console_on(sys.stdout if on_screen else sys.stderr), section, section.rows)
