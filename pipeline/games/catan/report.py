"""What a summary shows of tokens: the table of ten, drawn."""

import numpy as np
from rich.console import Console
from rich.text import Text

from pipeline.columns.arrays import Ints
from pipeline.columns.frames import to_records
from pipeline.games.catan.rules import PIPS, RED_PIPS, TOKENS, token_odds
from pipeline.report.aggregate import Counting, Counts
from pipeline.report.model import Drawing, Figure, Findings, Row, Section
from pipeline.report.render.terminal import glyph
from pipeline.tables.batch import Scored


def _with_pips(console: Console, token: Row, cells: dict[str, Text]) -> None:
    cells["pips"] = Text(glyph(console, "•", "*") * token["pips"])
    if token["is_red"]:
        cells["number"].stylize("bold red")
        cells["pips"].stylize("bold red")


TOKEN_DRAWING = Drawing("pipeline.games.catan", "tokens", "above", restyle=_with_pips)


_COLUMNS = "number pips fraction probability percent is_red complement rank rows"


def token_section(counts: Ints | None = None) -> Section:
    """The ten-token table, with how often each number was seen."""
    tokens = token_odds(np.array(TOKENS))
    if counts is not None:
        tokens["rows"] = counts.take(TOKENS)
    columns = tuple(_COLUMNS.split())
    return Section("tokens", "The ten tokens", columns, to_records(tokens), drawing=TOKEN_DRAWING)


def _count_tokens(scored: Scored) -> Counts:
    return {"seen": np.bincount(scored.values("number") * scored.good, minlength=len(PIPS))}


def _report_tokens(state: Counts) -> Findings:
    reds = Figure("red_tokens", "Red tokens", int(state["seen"][PIPS == RED_PIPS].sum()))
    return Findings(figures=[reds], sections=[token_section(state["seen"])])


TOKEN_COUNTS = Counting(_count_tokens, _report_tokens)
