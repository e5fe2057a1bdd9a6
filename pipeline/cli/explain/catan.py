"""The working for one token, and the ten-token table as a result of its own."""

import sys
from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import typer
from rich.console import Console

from pipeline.cli.explain.working import Working, score_one
from pipeline.columns.matching import ColumnSpec
from pipeline.engine.delivery import Delivery, Targets
from pipeline.engine.job import Settings
from pipeline.games.catan.report import token_section
from pipeline.games.catan.score_tokens import CATAN_TOKENS
from pipeline.report.model import Figure, Findings, Section, summarize
from pipeline.report.render.reports import json_text
from pipeline.report.render.terminal import console_on, print_rows


def explain_token(number: str) -> Working:
    """A token's results, with the whole table."""
    scored, working = score_one(CATAN_TOKENS, {"number": number}, Settings())
    if scored.good[0]:
        working["number"] = int(scored.values("number")[0])
    return {**working, "table": token_section().rows}


def print_token(console: Console, working: Working) -> None:
    """Print a token's odds above the whole table."""
    odds = f"{working['ways']} of 36 rolls ({working['percent']}%)"
    console.print(
        f"Token {working['number']} comes up on {odds}, as does {working['complement']}.\n",
        style="bold",
    )
    print_rows(console, token_section(), working["table"])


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
    with Delivery(Targets(tables, reports), (), ColumnSpec(("number",))) as delivery:
        delivery.summarized([findings], (), partial(summarize, "catan-tokens", "Catan tokens"))
        delivery.commit()
    if as_json:
        typer.echo(json_text(section.rows), nl=False)
    else:
        print_rows(console_on(sys.stdout if on_screen else sys.stderr), section, section.rows)
